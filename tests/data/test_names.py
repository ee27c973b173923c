"""Amounts and names work in every call, and the order of columns and rows means nothing."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.active import select_triplets
from sklearn_setoe.metrics import (
    choice_accuracy,
    procrustes_distance,
    triplet_error,
    wasserstein_distance,
)

DISHES = {"soup": ["leek", "salt"], "stew": ["leek", "salt"], "toast": ["bread"], "tea": ["mint"]}
MIXES = [{"egg": 90, "rice": 10}, {"egg": 10, "rice": 90, "jam": 0}, ["jam", "egg", "jam"]]
ROWS = [[0, 1, 2], [2, 0, 1]]


def fit(*args, **params):
    return SetOrdinalEmbedding(random_state=0, **params).fit(*args)


def spelled(data):
    return data.names[data.triplets].tolist()


@pytest.mark.parametrize("form", [list, pd.Series, lambda sets: pd.DataFrame({"mix": sets})])
def test_amounts_weigh_the_members(form):
    est = fit(form(MIXES), ROWS, pooling="mean")
    egg, jam, rice = est.embedding_.astype(float)
    expected = [0.9 * egg + 0.1 * rice, 0.1 * egg + 0.9 * rice, (egg + jam) / 2]
    assert_allclose(est.transform(form(MIXES)), expected)


def test_integer_items_take_amounts_too():
    matrix = csr_array([[2.0, 1, 0], [0, 1, 3], [0, 0, 1]])
    as_dicts = fit([{0: 2, 1: 1}, {2: 3, 1: 1}, [2]], ROWS)
    assert_array_equal(as_dicts.embedding_, fit(matrix, ROWS).embedding_)


def test_tuples_and_waves_keep_amounts():
    data = Comparisons.from_tuples([MIXES, [{"rice": 10, "egg": 90}, MIXES[2], MIXES[1]]])
    assert (data.sets, data.triplets.tolist()) == (MIXES, [[0, 1, 2], [0, 2, 1]])
    both = data + Comparisons([{"egg": 50, "rice": 50}, ["egg", "jam"], MIXES[0]], [[0, 1, 2]])
    assert both.triplets[-1].tolist() == [3, 2, 0]
    assert both.sets == [
        {"egg": 90, "rice": 10},
        {"egg": 10, "rice": 90},
        {"egg": 1, "jam": 1},
        {"egg": 50, "rice": 50},
    ]


FRAMES = {
    "integers": lambda frame: frame,
    "booleans": lambda frame: frame > 0,
    "fractions": lambda frame: frame / 4,
    "nullable": lambda frame: frame.astype("Int64"),
    "nullable booleans": lambda frame: frame.astype("boolean"),
    "mixed": lambda frame: frame.astype({"m3": bool, "m4": float}),
    "sparse": lambda frame: frame.astype(pd.SparseDtype(int, 0)),
    "sparse booleans": lambda frame: frame.astype(pd.SparseDtype(bool, False)),
    "ids": lambda frame: frame.set_axis(range(5, 105, 5), axis=1),
    "row numbers": lambda frame: frame.set_axis(range(20), axis=1),
}


@pytest.mark.parametrize("form", FRAMES)
def test_columns_name_the_items_in_any_order(toy, fitted, membership, form):
    frame = FRAMES[form](pd.DataFrame(membership).add_prefix("m"))
    backward = frame.iloc[:, ::-1]
    est = fit(backward, toy.triplets, toy.labels)
    assert list(map(str, est.items_)) == list(map(str, frame.columns))
    assert_allclose(est.transform(frame), est.transform(backward))
    score = est.score(Comparisons(frame, toy.triplets, toy.labels))
    assert score == pytest.approx(fitted.score(toy.comparisons), abs=0.01)


def test_a_bare_array_has_the_columns_of_the_fitted_frame():
    frame = pd.DataFrame([[1, 1, 0], [0, 1, 1], [0, 0, 1]], columns=["salt", "egg", "rice"])
    est = fit(frame, ROWS)
    expected = est.transform([["salt", "egg"], ["egg", "rice"], ["rice"]])
    assert_array_equal(est.transform(frame.to_numpy()), expected)
    assert_array_equal(est.transform(frame.iloc[1:, 1:]), expected[1:])


QUESTIONS = {
    "triplets": lambda sets, a, b, c: Comparisons(sets, [[a, b, c]]),
    "frame": lambda sets, a, b, c: Comparisons(sets, pd.DataFrame([[a, b, c]])),
    "array": lambda sets, a, b, c: Comparisons(sets, np.array([[a, b, c]])),
    "odd": lambda sets, a, b, c: Comparisons.from_odd_one_out(sets, [[a, c, b]], choice=1),
    "odd by name": lambda sets, a, b, c: Comparisons.from_odd_one_out(
        sets, [[c, a, b]], choice=[c]
    ),
    "central": lambda sets, a, b, c: Comparisons.from_most_central(sets, [[a, b, c]], choice=b),
    "grid": lambda sets, a, b, c: Comparisons.from_selections(sets, [a], [b], [[c]]),
    "ranking": lambda sets, a, b, c: Comparisons.from_rankings(sets, pd.Series([a]), [[b, c]]),
    "votes": lambda sets, a, b, c: Comparisons.from_votes(sets, [[a, b, c]], [[2, 0]]),
}


@pytest.mark.parametrize("kind", QUESTIONS)
@pytest.mark.parametrize(
    "sets",
    [None, DISHES, pd.Series(DISHES), pd.DataFrame(np.eye(4), list(DISHES), list("abcd"))],
    ids=["none", "dict", "series", "frame"],
)
def test_questions_take_names(kind, sets):
    data = QUESTIONS[kind](sets, "tea", "stew", "soup")
    assert spelled(data)[0] == ["tea", "stew", "soup"]
    assert data.names.tolist() == (["soup", "stew", "tea"] if sets is None else list(DISHES))


def test_names_in_ratings_fits_and_candidates():
    rated = Comparisons.from_distances(None, [["10", "2"], ["2", "b"]], [5, 1])
    assert (rated.sets, spelled(rated)) == ([["2"], ["10"], ["b"]], [["2", "b", "10", "2"]])
    rows = [["tea", "toast", "soup"]]
    est = fit(DISHES, rows)
    assert_array_equal(est.embedding_, fit(list(DISHES.values()), [[3, 2, 0]]).embedding_)
    assert (est.score(DISHES, rows), est.predict_triplets(DISHES, rows)) == (1, [1])
    chosen = select_triplets(est, Comparisons(DISHES, rows), 1, candidates=rows)
    assert chosen.tolist() == [[3, 2, 0]]
    assert fit(None, rows).items_.tolist() == ["soup", "tea", "toast"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Comparisons(DISHES, [["tea", "pie", "soup"]]), r"lacks: \['pie'\]"),
        (lambda: Comparisons(None, [["tea", 1, "soup"]]), "mixes names with 1"),
        (lambda: Comparisons(None, [["tea", np.nan, "soup"]]), "mixes names with nan"),
        (lambda: Comparisons(None, [["tea", "", "soup"]]), "empty name"),
        (lambda: Comparisons.from_rankings(None, [0], [["a", "b"]]), "but anchors does not"),
        (lambda: Comparisons.from_rankings(None, ["c"], [["a", "a"]]), "Set 'a' is twice"),
        (
            lambda: Comparisons.from_odd_one_out(DISHES, [[0, 1, 2]], choice=["tea"]),
            "not among the sets that it showed",
        ),
    ],
)
def test_names_that_do_not_fit_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_joining_keeps_names():
    data = Comparisons(DISHES, [["stew", "soup", "tea"]])
    unnamed = Comparisons(list(DISHES.values()), [[1, 2, 0]])
    assert spelled(data + unnamed) == [["stew", "soup", "tea"], ["stew", "toast", "soup"]]
    assert spelled(unnamed + data) == [["stew", "toast", "soup"], ["stew", "soup", "tea"]]

    later = {"broth": ["salt", "leek"], "stew": ["salt", "leek"], "tea": ["mint"]}
    both = data + Comparisons(later, [["broth", "stew", "tea"]])
    assert both.names.tolist() == [*DISHES, "broth"]
    assert spelled(both)[1] == ["broth", "stew", "tea"]

    new = data + Comparisons([["mint"], ["egg", "rice"], {"tea": 1}], [[0, 1, 2]])
    assert spelled(new)[1] == ["tea", "egg + rice", "tea (row 5)"]
    with pytest.raises(ValueError, match="'tea' has other members"):
        data + Comparisons(later | {"tea": ["sage"]}, [[0, 1, 2]])


def test_the_slices_of_a_study_join_to_the_study(toy):
    data = Comparisons(toy.sets, toy.triplets, toy.labels)
    data.left_out = {"unanswered": pd.DataFrame({"line": [4]})}
    slices = [data[start : start + 100] for start in range(0, 2000, 100)]
    assert Comparisons.concatenate(slices).summary() == data.summary()
    apart = Comparisons.concatenate(pickle.loads(pickle.dumps(part)) for part in slices)
    assert_array_equal(apart.triplets, data.triplets)


POINTS = pd.DataFrame([[0.0, 0], [1, 0], [5, 1], [9, 4]], index=list(DISHES))


@pytest.mark.parametrize("metric", [triplet_error, choice_accuracy])
def test_metrics_find_the_sets_in_a_frame(metric):
    rows = [["soup", "stew", "toast"], ["tea", "toast", "soup"], ["soup", "stew", "tea"]]
    numbers = [[0, 1, 2], [3, 2, 0], [0, 1, 3]]
    by_number = POINTS.reset_index(drop=True)
    own_index = pd.Series(list(DISHES.values()), index=[7, 3, 9, 0])
    shifted = np.add(numbers, 1).astype(str)
    for frame, data in [
        (POINTS, Comparisons(DISHES, rows)),
        (POINTS, Comparisons(None, rows)),
        (POINTS, Comparisons([[name] for name in DISHES], numbers)),
        (by_number, Comparisons(DISHES, rows)),
        (by_number, Comparisons(None, numbers)),
        (by_number.rename_axis("item"), Comparisons([[3], [0], [1], [2]], [[1, 2, 3]])),
        (POINTS.set_axis(own_index.index), Comparisons(own_index, numbers)),
        (POINTS.set_axis([1, 2, 3, 4]), Comparisons(None, shifted)),
    ]:
        assert metric(frame.iloc[[1, 3, 0, 2]], data) == (metric is choice_accuracy)
    with pytest.raises(ValueError, match=r"lacks \['soup'\].*to_numpy"):
        metric(POINTS.iloc[1:], Comparisons(DISHES, rows))
    with pytest.raises(ValueError, match="a row for each item"):
        metric(by_number.rename_axis("item"), Comparisons(list(DISHES.values()), numbers))


def test_triplet_error_takes_names_and_estimators(toy, fitted):
    assert (
        triplet_error(POINTS.iloc[::-1], [["soup", "stew", "tea"], ["tea", "soup", "stew"]]) == 0.5
    )
    assert triplet_error(fitted, toy.comparisons) == fitted.triplet_error(toy.comparisons)


def test_procrustes_matches_by_index(fitted):
    frame = fitted.to_frame()
    for pair in [
        (POINTS, POINTS.iloc[::-1]),
        (POINTS.iloc[:0:-1], POINTS),
        (frame, frame.iloc[::-1]),
        (fitted.embedding_, frame.iloc[::-1]),
        (fitted, frame.iloc[::-1]),
        (fitted, fitted),
    ]:
        assert procrustes_distance(*pair) == pytest.approx(0, abs=1e-12)
    with pytest.raises(ValueError, match="matched by its index"):
        procrustes_distance(POINTS, POINTS.reset_index(drop=True))


def test_wasserstein_matches_by_index():
    backward = POINTS.iloc[::-1]
    moved = wasserstein_distance(POINTS, backward, backward + np.array([3, 4]), POINTS)
    assert moved.tolist() == [5] * 4
