"""Studies as people collect them: accuracy on ratings and votes, and the cost of input."""

import tempfile
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sklearn_setoe import CentroidBaseline, Comparisons, SetOrdinalEmbedding, UnknownItemWarning
from sklearn_setoe.datasets import fetch_material, fetch_odour
from sklearn_setoe.io import read_comparisons

from ._common import fastest, show

N_SEEDS = 5


def odour(model: type, seed: int) -> float:
    data, found = fetch_odour(), []
    for fold in range(5):
        test = data.fold == fold
        est = model(dim=16, random_state=seed).fit(data.comparisons[~test])
        predicted = est.pairwise_distances(data.sets)[tuple(data.pairs[test].T)]
        found.append(np.corrcoef(predicted, data.distances[test])[0, 1])
    return float(np.mean(found))


def material(dim: int, seed: int) -> float:
    data = fetch_material()
    told = data.comparisons.metadata
    est = SetOrdinalEmbedding(dim, random_state=seed).fit(data.train)
    return est.score(None, data.triplets[told["is_test"] & ~told["is_tied"]])


def accuracy() -> None:
    work = {
        "odour, Pearson r": partial(odour, SetOrdinalEmbedding),
        "odour, CentroidBaseline": partial(odour, CentroidBaseline),
        "material, dim 2": partial(material, 2),
        "material, dim 10": partial(material, 10),
    }
    table = []
    for name, measure in work.items():
        try:
            found = list(map(measure, range(N_SEEDS)))
        except OSError as missing:
            print(f"Skipped {name}: {missing}")
            continue
        table.append([name, f"{np.mean(found):.3f}", f"{min(found):.3f} to {max(found):.3f}"])
    show(["Work", "Mean", "Range"], table)


def distinct_rows(n: int, width: int, n_sets: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    steps = rng.integers(1, n_sets // width, (n, width))
    return (rng.integers(n_sets, size=(n, 1)) + steps.cumsum(axis=1)) % n_sets


def reading() -> None:
    n, rng = 1_000_000, np.random.default_rng(0)
    rows = distinct_rows(n, 3, 1000)
    items = np.array([f"stimulus_{i}.png" for i in range(1000)], dtype=object)
    names = items[rows]
    export = pd.DataFrame(names, columns=["Center", "Left", "Right"]).assign(
        Answer=names[np.arange(n), rng.integers(1, 3, n)],
        participant=[f"p{i // 200}" for i in range(n)],
        rt=rng.random(n).round(4),
    )
    odd = pd.DataFrame(names, columns=["first", "second", "third"])
    odd["odd"] = names[np.arange(n), rng.integers(3, size=n)]
    rated = odd[["first", "second"]].assign(rating=rng.random(n))
    ranked = pd.DataFrame(items[distinct_rows(n, 4, 1000)], columns=["top", *odd.columns[:3]])

    def listed(shown: np.ndarray) -> pd.DataFrame:
        options = [f'["{left}","{right}"]' for left, right in shown[:, 1:]]
        return pd.DataFrame({"top": shown[:, 0], "options": options, "key": rows[:, 0] % 2})

    lists = {"columns": ["top", "options", "key"]}
    files: dict[str, tuple[pd.DataFrame, dict[str, Any]]] = {
        "Names, participant and time": (export, {}),
        "Numbers under a header": (pd.DataFrame(rows, columns=["head", "winner", "loser"]), {}),
        "As to_frame writes it": (Comparisons(None, rows).to_frame(), {}),
        "Bare numbers": (pd.DataFrame(rows), {}),
        "Odd ones out": (odd, {"kind": "odd_one_out"}),
        "Rankings of three": (ranked, {"kind": "ranking"}),
        "Ratings, all different": (rated, {"kind": "similarity"}),
        "Lists in a cell, 100 items": (listed(items[distinct_rows(n, 3, 100)]), lists),
        "Lists in a cell, 1,000 items": (listed(names), lists),
    }
    table = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        for name, (frame, options) in files.items():
            frame.to_csv(path, index=False, header=name != "Bare numbers")
            ours, theirs = (
                fastest(read, path, repeat=5)
                for read in (partial(read_comparisons, **options), partial(pd.read_csv, dtype=str))
            )
            table.append([name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}"])
    show(["A million answers", "Our seconds", "read_csv's", "Ratio"], table)


def constructors_at(n: int) -> dict[str, Callable[[], Any]]:
    n_sets, rng = n // 20, np.random.default_rng(0)
    sets = distinct_rows(n_sets, 4, n_sets).tolist()
    rows = distinct_rows(n, 7, n_sets)
    anchors, three, choice = rows[:, 0], rows[:, :3], rng.integers(3, size=n)
    picked, others = rows[:, 1:3].tolist(), rows[:, 3:].tolist()
    tuples = [[sets[i] for i in row] for row in three.tolist()]
    votes, ratings = rng.integers(5, size=(n, 2)), rng.random(n)
    return {
        "from_odd_one_out": lambda: Comparisons.from_odd_one_out(sets, three, choice=choice),
        "from_most_central": lambda: Comparisons.from_most_central(sets, three, choice=choice),
        "from_selections": lambda: Comparisons.from_selections(sets, anchors, picked, others),
        "from_rankings": lambda: Comparisons.from_rankings(sets, anchors, rows[:, 1:]),
        "from_votes": lambda: Comparisons.from_votes(sets, three, votes),
        "from_distances": lambda: Comparisons.from_distances(sets, rows[:, :2], ratings).triplets,
        "from_tuples": lambda: Comparisons.from_tuples(tuples),
    }


def cost(call: Callable[[], Any]) -> np.ndarray:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([fastest(call, repeat=5), peak])


def constructors() -> None:
    small, large = (
        {name: cost(call) for name, call in constructors_at(n).items()} for n in (20_000, 200_000)
    )
    table = [
        [name, f"{1000 * small[name][0]:.1f}", *(f"{r:.1f}" for r in large[name] / small[name])]
        for name in small
    ]
    show(["Constructor", "Milliseconds", "Time at ten times", "Memory at ten times"], table)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UnknownItemWarning)
    accuracy()
    reading()
    constructors()
