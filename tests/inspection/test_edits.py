"""Reasons, edits and neighbours, checked against the model's own distances."""

import gc
import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.exceptions import ConvergenceWarning

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, UnknownItemWarning
from sklearn_setoe.inspection import _doubt, explain_distance, nearest_sets, suggest_edits

KINDS = [
    {"pooling": "mean"},
    {"pooling": "sum", "learn_weights": True},
    {"pooling": "mean", "learn_weights": True, "C": 0.01},
    {"pooling": "max"},
    {"pooling": "min"},
    {"pooling": "sum", "variance": "item"},
    {"pooling": "mean", "variance": "network", "hidden_size": 4},
]


@pytest.fixture(scope="module", params=KINDS, ids=str)
def any_model(request, toy):
    est = SetOrdinalEmbedding(alpha=0.1, max_iter=5, random_state=0, **request.param)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return est.fit(toy.comparisons[:300])


@pytest.fixture(scope="module")
def named(toy):
    """The toy study by name, with six items that share one set and one answer."""
    sets = {f"s{i}": [f"i{m}" for m in members] for i, members in enumerate(toy.sets)}
    sets["odd"] = [f"rare{i}" for i in range(6)]
    data = Comparisons(sets, [*toy.triplets.tolist(), [80, 0, 1]], [*toy.labels, 1])
    return SetOrdinalEmbedding(random_state=0).fit(data), data


def two_sets(est):
    if est.pooling_ in ("min", "max"):
        return dict.fromkeys([0, 1, 2], 1.0), dict.fromkeys([2, 5, 6, 7], 1.0)
    return {0: 3.0, 1: 1.0, 2: 0.5}, {2: 2.0, 5: 1.0, 6: 1.0, 7: 4.0}


def test_each_edit_has_the_distance_of_the_edited_set(any_model, toy):
    source, target = two_sets(any_model)
    found = suggest_edits(any_model, source, target, 1000)
    assert found["edit"].value_counts().to_dict() == {"swap": 51, "add": 17, "remove": 3}
    edited = [
        {k: v for k, v in (source | {row.add: row.amount}).items() if k not in (row.remove, None)}
        for row in found.itertuples()
    ]
    before, *after = any_model.pairwise_distances([source, *edited], [target])[:, 0]
    assert_allclose(found["distance"], after, atol=1e-6)
    assert_allclose(found["gain"], before - np.array(after), atol=1e-6)
    assert found["gain"].is_monotonic_decreasing
    assert found["gain_std"].isna().all()
    unsure = suggest_edits(any_model, source, target, comparisons=toy.comparisons[:300])
    assert unsure["score"].is_monotonic_decreasing
    assert np.isfinite(unsure["gain_std"]).all()


@pytest.mark.parametrize("large", [False, True])
def test_contributions_add_up_to_the_distance_either_way_round(any_model, large):
    a, b = (list(range(12)), list(range(9, 20))) if large else two_sets(any_model)
    found, back = (explain_distance(any_model, *p).set_index("item") for p in [(a, b), (b, a)])
    assert_allclose(found["contribution"].sum(), any_model.pairwise_distances([a], [b]), atol=1e-6)
    assert_allclose(found["share"], back["share"][found.index], atol=1e-6)


def test_the_one_item_that_differs_has_the_whole_share(fitted):
    found = explain_distance(fitted, [0, 1, 2], [0, 1])
    assert found["item"].tolist() == [2, 0, 1]
    assert found["set"].tolist() == ["a", "both", "both"]
    assert_allclose(found["share"], [1, 0, 0])
    assert not explain_distance(fitted, {0: 1, 1: 3}, {0: 100, 1: 300})["share"].any()


def test_the_swap_that_reaches_the_target_comes_first(named):
    est, data = named
    for answers in (None, data):
        best = suggest_edits(est, ["i0", "i1"], ["i0", "i7"], comparisons=answers).iloc[0]
        assert (best["edit"], best["remove"], best["add"]) == ("swap", "i1", "i7")
        assert best["distance"] == pytest.approx(0, abs=1e-6)


def test_options_limit_the_edits(fitted):
    found = suggest_edits(fitted, [0, 1], [5], allowed=[1, 8], keep=[0], amount=2)
    assert set(zip(found["remove"], found["add"], found["amount"], strict=True)) == {
        (1, None, 0),
        (1, 8, 1),
        (None, 8, 2),
    }
    assert set(suggest_edits(fitted, [0, 1], [5], kinds="add")["edit"]) == {"add"}
    assert suggest_edits(fitted, [0], [5], allowed=[]).empty
    assert set(suggest_edits(fitted, [], [5])["edit"]) == {"add"}


def test_a_poorly_fixed_item_is_less_sure_and_loses_rank(named):
    est, data = named
    found = suggest_edits(est, ["i0", "i1"], ["i5"], 99, kinds="add", comparisons=data)
    rare = found["add"].str.startswith("rare").to_numpy(bool)
    assert found["gain_std"][rare].min() > 2 * found["gain_std"][~rare].max()
    assert found.index[rare].to_numpy().mean() > found["gain"].rank(ascending=False)[rare].mean()


def test_sets_of_unknown_or_poorly_fixed_items_are_flagged(named):
    est, data = named
    found = suggest_edits(est, ["rare0", "rare1", "i0"], "s3", comparisons=data)
    assert found["source_flagged"].all()
    assert not found["target_flagged"].any()
    with pytest.warns(UnknownItemWarning):
        reasons = explain_distance(est, ["i0"], ["new", "newer", "i1"]).set_index("item")
    assert reasons.loc["new", ["share", "known", "a_flagged", "b_flagged"]].tolist() == [0, 0, 0, 1]
    near = nearest_sets(est, "s0", data, 100, comparisons=data)
    assert near["set"][near["flagged"]].tolist() == ["odd"]


def test_neighbours_follow_the_distances_and_leave_out_the_named_query(named):
    est, data = named
    distances = est.pairwise_distances(data)[0, 1:]
    found = nearest_sets(est, "s0", data.sets, 3)
    assert found["set"].tolist() == data.names[1:][np.argsort(distances)[:3]].tolist()
    assert_allclose(found["distance"], np.sort(distances)[:3])
    assert nearest_sets(est, ["i4"], None, 1)["set"].tolist() == ["i4"]


def test_draws_are_kept_only_for_the_same_fit_and_answers(toy):
    data, few = toy.comparisons, toy.comparisons[:200]
    est = SetOrdinalEmbedding(alpha=0.1, random_state=0).fit(few)
    est.transform([[0]])  # which itself caches a mask
    pickled = pickle.dumps(est)
    first = suggest_edits(est, [0, 1], [5], comparisons=few)
    assert pickle.dumps(est) == pickled
    more = suggest_edits(est, [0, 1], [5], comparisons=data)
    assert more["gain_std"].mean() < first["gain_std"].mean()
    copy = pickle.loads(pickle.dumps(est.fit(data)))
    assert_frame_equal(*(suggest_edits(e, [0, 1], [5], comparisons=data) for e in (est, copy)))
    gc.collect()
    n_kept = len(_doubt._CACHE)
    del copy
    gc.collect()
    assert len(_doubt._CACHE) == n_kept - 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "egg"}, "no set that was passed has this name"),
        ({"source": 3}, "must be one set"),
        ({"target": [[1], [2]]}, "collection of sets"),
        ({"kinds": "mix"}, "kinds must"),
        ({"amount": 0}, "amount must"),
        ({"n": 0}, "n must"),
        ({"comparisons": [[0, 1, 2]]}, "must be a Comparisons"),
    ],
)
def test_bad_input_is_refused(fitted, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        suggest_edits(fitted, **{"source": [0], "target": [1]} | arguments)
