"""Survey plans, and their way back through a file."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.active import plan_survey, select_pairs, write_plan
from sklearn_setoe.io import LeftOutWarning, read_comparisons
from sklearn_setoe.metrics import noise_ceiling

KINDS = ["triplet", "odd_one_out", "similarity"]
AWKWARD = ["007", "7", "NA", "=1+1", "a,b", "a", "b", 'say "x"', "#N/A", "é", "1.0", "[1, 2]"]


def shown(plan):
    return plan.loc[:, "trial":"purpose"].iloc[:, 1:-1]


def keys(plan):
    anchored = int("anchor" in plan)
    rows = shown(plan).to_numpy().tolist()
    return pd.Series([(*r[:anchored], *sorted(r[anchored:])) for r in rows], plan.index)


def answered(plan, kind, place):
    """Answer without noise, for items at ``place`` on a line."""
    names = shown(plan).to_numpy()
    x = np.vectorize(place.get)(names)
    if kind in ("similarity", "distance"):
        return plan.assign(answer=abs(x[:, 0] - x[:, 1]) * (1 if kind == "distance" else -1))
    if kind == "triplet":
        column = 1 + abs(x[:, 1:] - x[:, :1]).argmin(axis=1)
    else:
        column = abs(x - np.median(x, axis=1, keepdims=True)).argmax(axis=1)
    return plan.assign(answer=names[np.arange(len(names)), column])


def read(source, kind):
    with pytest.warns(LeftOutWarning, match="attention checks"):
        return read_comparisons(source, kind=kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_items", [12, 40, 500])
def test_exposure_and_sides_are_balanced_and_repeats_go_to_several_people(kind, n_items):
    plan = plan_survey(n_items, 10, 50, kind=kind, n_repeats=7, n_checks=3, random_state=0)
    counts = pd.crosstab(plan["participant"], plan["purpose"])
    assert (counts[["question", "repeat", "attention check"]] == [40, 7, 3]).all(axis=None)
    real = plan[plan["purpose"] != "attention check"]
    assert (shown(real).nunique(axis=1) == shown(real).shape[1]).all()
    places = shown(real).apply(pd.Series.value_counts).fillna(0)
    assert len(places) == n_items
    assert np.ptp(places.sum(axis=1)) <= 3
    assert np.ptp(places.iloc[:, int(kind == "triplet") :], axis=1).max() <= 3
    people = real.groupby(keys(real))["participant"]
    assert (people.nunique() == people.size()).all()
    assert people.transform("size")[real["purpose"] == "repeat"].min() >= 3
    if n_items > 12:
        assert people.transform("size")[real["purpose"] == "question"].max() == 1


def test_everybody_can_rate_every_pair():
    plan = plan_survey(8, 7, 28, kind="distance", n_checks=0, random_state=0)
    assert keys(plan).value_counts().tolist() == [7] * 28


def test_checks_are_spread_and_their_answer_changes_sides():
    plan = plan_survey(20, 5, 100, random_state=0)
    checks = plan[plan["purpose"] == "attention check"]
    assert [(checks["anchor"] == checks[side]).sum() for side in ("left", "right")] == [10, 10]
    assert abs(checks["trial"].to_numpy().reshape(5, 4) - [13, 38, 63, 88]).max() <= 14
    assert plan.equals(plan_survey(20, 5, 100, random_state=0))
    assert not plan.equals(plan_survey(20, 5, 100, random_state=1))


@pytest.mark.parametrize("kind", [*KINDS, "distance"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("names", [AWKWARD, ["1.0", "1.5", "2.0", "007", "3", "4.0", "1e3"]])
def test_a_filled_in_plan_is_read_back(kind, suffix, names, tmp_path):
    plan = plan_survey(names, ["01", "02", "NA"], 28, kind=kind, n_checks=8, random_state=0)
    place = {name: 2**i for i, name in enumerate(names)}
    write_plan(answered(plan, kind, place), path := tmp_path / f"plan.{suffix}")
    data = read(path, kind)
    assert sorted(data.names) == sorted(names)
    assert {why: len(rows) for why, rows in data.left_out.items()} == {"attention checks": 24}
    assert data.metadata["participant"].tolist() == ["01"] * 20 + ["02"] * 20 + ["NA"] * 20
    x = np.array([place[name] for name in data.names])[data.triplets]
    assert (abs(x[:, 0] - x[:, 1]) < abs(x[:, -1] - x[:, -3 if x.shape[1] == 3 else 2])).all()


@pytest.mark.parametrize(("kind", "failed"), [("similarity", [0, 1]), ("distance", [1, 0])])
def test_a_rated_check_fails_on_the_far_side_of_the_median(kind, failed):
    frame = pd.DataFrame(
        {"first": list("abcab"), "second": list("bcaab"), "answer": [2, 4, 6, 7, 1]}
    )
    frame["purpose"] = ["question"] * 3 + ["attention check"] * 2
    assert read(frame, kind).left_out["attention checks"]["failed_check"].tolist() == failed


def test_a_fourth_option_is_not_dropped():
    frame = pd.DataFrame([list("abcda"), list("bcdeb")])
    frame.columns = ["first", "second", "third", "fourth", "answer"]
    with pytest.raises(ValueError, match="columns="):
        read_comparisons(frame, kind="odd_one_out")


def test_a_workbook_holds_text(tmp_path):
    write_plan(plan_survey(AWKWARD, 2, 20, random_state=0), tmp_path / "plan.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "plan.xlsx").active
    cells = [cell for row in sheet["C2:E41"] for cell in row]
    assert {cell.value for cell in cells} == set(AWKWARD)
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert sheet.column_dimensions["G"].number_format == "@"
    with pytest.raises(ValueError, match="must end in"):
        write_plan(pd.DataFrame(), tmp_path / "plan.xls")


def test_the_default_repeats_give_a_noise_ceiling():
    plan = plan_survey(30, 40, 100, random_state=0)
    # With chances spread evenly from 0 to 1, the best answer is right three times in four.
    rng, question = np.random.default_rng(0), keys(plan).factorize()[0]
    first = rng.random(len(plan)) < rng.random(len(plan))[question]
    options = np.sort(plan[["left", "right"]], axis=1)
    data = read(plan.assign(answer=np.where(first, *options.T)), "triplet")
    assert noise_ceiling(data) == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize("kind", KINDS)
def test_a_later_round_asks_new_people_about_new_items(kind):
    place = dict(zip("abcdefghijklmnop", np.random.default_rng(0).random(16), strict=True))
    first = answered(plan_survey(list(place)[:-1], 3, 40, kind=kind, random_state=0), kind, place)
    with pytest.warns(LeftOutWarning):
        data = read_comparisons(first, kind=kind, sets={name: [name] for name in place})
    est = SetOrdinalEmbedding(random_state=0).fit(data)
    plan = plan_survey(data, 2, 10, kind=kind, estimator=est, random_state=0)
    assert plan["participant"].unique().tolist() == ["p004", "p005"]
    real = plan[plan["purpose"] != "attention check"]
    times_shown = shown(real).stack().value_counts()
    assert times_shown["p"] > 2 * times_shown.sum() / len(place)
    assert keys(real).nunique() == 16
    assert len(data + read(answered(plan, kind, place), kind)) == len(data) + 18
    many = plan_survey(data, 8, 100, kind=kind, estimator=est, n_checks=0, random_state=0)
    assert (keys(many).groupby(many["participant"]).nunique() == 100).all()


def test_pairs_are_chosen_where_ratings_are_few():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(12, 2))
    pairs = np.vstack([np.column_stack(np.triu_indices(11, 1))] * 3 + [[[0, 11]]])
    ratings = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    data = Comparisons.from_distances(None, pairs, ratings + rng.normal(0, 0.2, len(pairs)))
    est = SetOrdinalEmbedding(random_state=0).fit(data)
    assert (select_pairs(est, data, 2, random_state=0) == 11).any(axis=1).all()
    assert len({frozenset(pair) for pair in select_pairs(est, data, 66).tolist()}) == 66
    assert select_pairs(est, data, 1, candidates=[[1, 2], [3, 11]]).tolist() == [[3, 11]]
    with pytest.raises(ValueError, match="only 66 different"):
        select_pairs(est, data, 67)
    with pytest.raises(ValueError, match=r"shape \(n_candidates, 2\)"):
        select_pairs(est, data, 1, candidates=[[1, 2, 3]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"items": ["a", "b", "a"]}, "'a' 2 times"),
        ({"items": ["a ", "b", "c"]}, "would not be read back"),
        ({"items": [["a"], ["b"], ["c"]]}, "a dict by name"),
        ({"items": 3}, "only 3 different"),
        ({"kind": "ranking"}, "kind must be"),
        ({"participants": 1, "n_repeats": 2}, "several people"),
        ({"n_checks": 20}, "n_checks must be"),
        ({"n_questions": 10**9}, "past the limit"),
        ({"estimator": SetOrdinalEmbedding()}, "must be the Comparisons"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plan_survey(**{"items": 10, "participants": 3, "n_questions": 20} | arguments)
