"""Random studies, written as people save them, read back equal or are refused."""

import csv
import io

import numpy as np
import pytest

from sklearn_setoe import Comparisons
from sklearn_setoe.io import read_comparisons, read_sets

N_STUDIES = 150
ODD_NAMES = [
    *("007", "7", "NA", "1e3", "2.5", "-1", "é", "日本", "left", "head", "a", "b", "True", "#1"),
    *("red apple", "salt, fine", "a;b", "x|y", '5" nail', "it's", "[sic]", "=1+1", "img/1.png"),
]


def draw_names(rng, n):
    style = rng.integers(4)
    if style == 0:
        return np.array([str(i + 1) for i in range(n)], dtype=object)
    names = [f"{['w', 'stimulus ', 'w'][style - 1]}{i}" for i in range(n)]
    if style == 3:
        names[: n // 2] = rng.choice(ODD_NAMES, n // 2, replace=False).tolist()
    return np.array(names, dtype=object)


def written(rng, header, rows):
    """Write a table with a random separator, quoting, line end, title and empty rows."""
    file = io.StringIO()
    end = str(rng.choice(["\n", "\r\n"]))
    quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][rng.integers(2)]
    writer = csv.writer(file, delimiter=rng.choice([*",;\t|"]), lineterminator=end, quoting=quoting)
    if rng.random() < 0.2:
        writer.writerows([["Study 2"], []])
    if header and rng.random() < 0.2:
        header, rows = ["", *header], [[i, *row] for i, row in enumerate(rows)]
    for row in [header, *rows] if header else rows:
        writer.writerows([row, []] if rng.random() < 0.02 else [row])
    return io.BytesIO(file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"])))


def draw_study(rng, kind):
    """Return the cells, the arguments that explain them, and what they should give."""
    names, n = draw_names(rng, rng.integers(6, 30)), rng.integers(8, 80)
    width = {"quadruple": 4, "selection": 5, "ranking": 4, "distance": 2, "similarity": 2}
    shown = np.array([rng.permutation(len(names))[: width.get(kind, 3)] for _ in range(n)])
    sets, cells, options = names[:, None].tolist(), names[shown].tolist(), {}
    choice, answers = rng.integers(2, size=n), None
    if kind in ("distance", "similarity"):
        answers = rng.integers(1, 8, n) / rng.choice([1, 4])
        truth = Comparisons.from_distances(sets, shown, answers, similarity=kind == "similarity")
        answers = [f"{rating:g}" for rating in answers]
    elif kind == "ranking":
        truth = Comparisons.from_rankings(sets, shown[:, 0], shown[:, 1:])
    elif kind == "selection":
        truth = Comparisons.from_selections(sets, shown[:, 0], shown[:, 2:4], shown[:, [1, 4]])
        answers = [str(row[2:4]) for row in cells]
        cells = [[row[0], str(row[1:])] for row in cells]
    elif kind in ("odd_one_out", "most_central"):
        truth = getattr(Comparisons, f"from_{kind}")(sets, shown, choice=choice)
        answers = names[shown[np.arange(n), choice]]
    elif rng.random() < 0.4:
        truth = Comparisons(sets, shown, np.ones(n))
    else:
        truth = Comparisons(sets, shown, choice == 0)
        answers, options = choice + 1, {"sides": (1, 2)}
    truth.names = names
    if answers is not None:
        cells = [[*row, answer] for row, answer in zip(cells, answers, strict=True)]
    return cells, options, truth


@pytest.mark.parametrize(
    "kind",
    [
        "triplet",
        "quadruple",
        "odd_one_out",
        "most_central",
        "selection",
        "ranking",
        "distance",
        "similarity",
    ],
)
def test_answers_read_back_equal_or_are_refused(kind):
    rng, refusals = np.random.default_rng(0), []
    for _ in range(N_STUDIES):
        cells, options, truth = draw_study(rng, kind)
        width, header = len(cells[0]), None
        options["columns"] = list(range(width))
        if rng.random() < 0.7:
            options["columns"] = [f"Col {i}" for i in range(width)]
            extra = rng.integers(4)
            notes = ["", "fine", "so, so; well", 'a "hard" one', "two\nlines"]
            cells = [
                [*r, *[f"p{i // 9}", rng.random(), rng.choice(notes)][:extra]]
                for i, r in enumerate(cells)
            ]
            header = [*options["columns"], *["who", "rt", "note"][:extra]]
            order = rng.permutation(len(header))
            header, cells = (
                [header[c].upper() for c in order],
                [[r[c] for c in order] for r in cells],
            )
        elif not options.get("sides") and kind != "selection":
            del options["columns"]
        try:
            data = read_comparisons(written(rng, header, cells), kind=kind, **options)
        except ValueError as refusal:
            refusals.append(str(refusal))
            continue
        expected = truth.to_frame()
        assert data.to_frame()[expected.columns].to_numpy().tolist() == expected.to_numpy().tolist()
    assert len(refusals) < 0.05 * N_STUDIES, refusals


@pytest.mark.parametrize("layout", ["long", "long amounts", "wide", "marks", "amounts"])
def test_sets_read_back_equal_or_are_refused(layout):
    rng, refusals = np.random.default_rng(0), []
    for _ in range(N_STUDIES):
        names = draw_names(rng, rng.integers(6, 20))
        truth = {
            f"dish {i}": {
                item: rng.integers(1, 99) / 8
                for item in rng.permutation(names)[: rng.integers(1, 5)]
            }
            for i in range(rng.integers(5, 30))
        }
        title = str(rng.choice(["Dish", "set", "recipe_id", "food"]))
        if layout.startswith("long"):
            header = [title, str(rng.choice(["ingredient", "Item"])), "grams"]
            rows = [[name, *pair] for name, own in truth.items() for pair in own.items()]
            if layout == "long":
                header, rows = header[:2], [row[:2] for row in rows]
        elif layout == "wide":
            header = [title, *(f"item{i + 1}" for i in range(4))] if rng.random() < 0.7 else None
            rows = [[name, *own] for name, own in truth.items()]
        else:
            yes, no = [("1", "0"), ("Y", "N"), ("x", ""), ("TRUE", "FALSE")][rng.integers(4)]
            header = [title, *names]
            rows = [
                [
                    name,
                    *(
                        (yes if i in own else no) if layout == "marks" else own.get(i, 0)
                        for i in names
                    ),
                ]
                for name, own in truth.items()
            ]
        try:
            found = read_sets(written(rng, header, rows)).to_dict()
        except ValueError as refusal:
            refusals.append(str(refusal))
            continue
        if not layout.endswith("amounts"):
            found, truth = ({k: set(v) for k, v in sets.items()} for sets in (found, truth))
        assert found == truth
    assert len(refusals) < 0.05 * N_STUDIES, refusals
