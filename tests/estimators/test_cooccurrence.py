"""Vectors from sets with no answers, and their way into other fits."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sklearn_setoe import (
    Comparisons,
    CooccurrenceEmbedding,
    SetOrdinalEmbedding,
    UnknownItemWarning,
    load,
)
from sklearn_setoe.uncertainty import item_covariances

# Item i belongs to group i % 3, and each set draws four items from one group.
RNG = np.random.default_rng(0)
Y = np.arange(900) % 3
ROWS = 3 * RNG.permuted(np.tile(np.arange(60), (900, 1)), axis=1)[:, :4] + Y[:, None]
NAMES = np.array([f"i{i}" for i in range(180)], dtype=object)
SETS = NAMES[ROWS].tolist()
TABLE = np.eye(180)[ROWS].sum(axis=1)


def fit(sets, **params):
    return CooccurrenceEmbedding(**{"dim": 4, "random_state": 0} | params).fit(sets)


@pytest.fixture(scope="module")
def co():
    return fit(SETS)


@pytest.mark.filterwarnings("ignore::UserWarning")  # the checks' rows repeat items
def test_check_estimator():
    results = check_estimator(CooccurrenceEmbedding(), on_skip=None)
    others = [r["check_name"] for r in results if r["status"] != "passed"]
    assert len(results) - len(others) >= 45
    assert set(others) <= {"check_array_api_input"}  # needs SCIPY_ARRAY_API set


def test_items_of_a_group_are_closer_than_any_others(co):
    distances = co.pairwise_distances(None)
    same = np.subtract.outer(np.arange(180), np.arange(180)) % 3 == 0
    assert distances[same].max() < distances[~same].min()
    assert co.triplet_error(SETS, [[0, 3, 1], [1, 4, 2]]) == 0


def test_an_item_of_every_set_hardly_counts():
    lengths = np.linalg.norm(fit([[*s, "salt"] for s in SETS]).embedding_, axis=1)
    assert lengths[-1] < lengths[:-1].min() / 10


@pytest.mark.parametrize(
    "sets",
    [
        ROWS,
        csr_array(TABLE),
        pd.DataFrame(TABLE, columns=NAMES),
        [dict.fromkeys(s, 10.0 ** (i % 7)) for i, s in enumerate(SETS)],
        {f"s{i}": set(s) for i, s in enumerate(SETS)},
        Comparisons(SETS, [[0, 3, 1]]),
        [*SETS, [], ["i0"]],
    ],
    ids=range(7),
)
def test_every_form_and_unit_gives_one_model(co, sets):
    assert_allclose(fit(sets).pairwise_distances(None), co.pairwise_distances(None), atol=0.02)


def test_amounts_say_where_an_item_belongs():
    for group in (0, 1):
        amounts = np.where(group == Y, 1.0, 0.01)
        sets = [dict.fromkeys(s, 1.0) | {"x": a} for s, a in zip(SETS, amounts, strict=True)]
        assert fit(sets).pairwise_distances([["x"]], SETS[:3]).argmin() == group


def test_a_set_is_the_mean_of_its_items_at_one_length(co):
    means = co.embedding_[ROWS].mean(axis=1)
    assert_allclose(fit(SETS, normalize=False).transform(SETS), means, atol=1e-5)
    directions = means / np.linalg.norm(means, axis=1, keepdims=True)
    assert_allclose(co.transform(SETS), 4.5 * directions, atol=1e-5)


def test_the_seed_fixes_the_result(co):
    assert_array_equal(fit(SETS).embedding_, co.embedding_)
    assert not np.array_equal(fit(SETS, random_state=1).embedding_, co.embedding_)


@pytest.mark.parametrize("sets", [[[0, 1]], [[0, 1, 2]] * 5, [[0, 1], [2, 3]], [[0, 1], [1, 2]]])
def test_axes_that_the_sets_cannot_fill_are_zero(sets):
    found = fit(sets, dim=8).embedding_
    assert found.shape[1] == 8
    assert np.isfinite(found).all()
    assert not found[:, len(set(map(tuple, sets))) - 1 :].any()


def test_items_that_shared_no_set_are_left_out():
    co = fit([*SETS, ["lone"]])
    with pytest.warns(UnknownItemWarning, match=r"2 item\(s\) that shared no set"):
        found = co.transform([["lone"], ["new", "i0"], ["i0"]])
    assert_array_equal(found[:2], [np.zeros(4), found[2]])


def test_a_huge_set_costs_no_pairs_and_drowns_nothing():
    tracemalloc.start()
    co = fit([*ROWS, np.arange(100_000)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert co.score(ROWS, [[i, i + 3, i + 1] for i in range(300)]) == 1


def test_the_corpus_is_not_kept(co):
    assert len(pickle.dumps(fit(SETS * 10))) <= len(pickle.dumps(fit(SETS))) + 100


@pytest.mark.parametrize("normalize", [True, False])
def test_a_saved_model_is_the_same(tmp_path, normalize):
    co = fit(SETS, normalize=normalize)
    co.save(tmp_path / "co.setoe")
    loaded = load(tmp_path / "co.setoe")
    assert loaded.get_params() == co.get_params()
    assert vars(loaded).keys() == vars(co).keys()
    assert_array_equal(loaded.transform(SETS), co.transform(SETS))
    pd.testing.assert_frame_equal(loaded.to_frame(), co.to_frame())


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnknownItemWarning")
@pytest.mark.parametrize("routing", [False, True])
def test_few_labels_suffice_with_the_corpus(co, routing):
    pipe = Pipeline([("oe", SetOrdinalEmbedding(random_state=0)), ("clf", LogisticRegression())])
    params = {"item_features" if routing else "oe__item_features": co.to_frame()}
    with sklearn.config_context(enable_metadata_routing=routing):
        assert cross_val_score(pipe, SETS[:30], Y[:30], cv=2, params=params).mean() > 0.95
        for step in (FrozenEstimator(co), CooccurrenceEmbedding(random_state=0)):
            n = 30 if isinstance(step, FrozenEstimator) else 900
            alone = make_pipeline(step, LogisticRegression())
            assert cross_val_score(alone, SETS[:n], Y[:n], cv=2).mean() > 0.95
    assert cross_val_score(pipe, SETS[:30], Y[:30], cv=2).mean() < 0.9


@pytest.mark.parametrize(
    ("sets", "params", "message"),
    [
        ([["a b"], ["c"]], {}, "no items occur together"),
        (SETS, {"dim": 0}, "dim must be"),
        (SETS, {"normalize": "yes"}, "normalize must be"),
        ([[0, 10**6]], {"dim": 1024}, "past the limit"),
    ],
    ids=range(4),
)
def test_bad_input_is_refused(sets, params, message):
    with pytest.raises(ValueError, match=message):
        fit(sets, **params)


def test_what_needs_answers_is_refused(co):
    assert not hasattr(co, "predict_triplets_proba")
    assert not hasattr(co, "alpha_")
    with pytest.raises(ValueError, match="fitted without answers"):
        item_covariances(co, Comparisons(SETS, [[0, 3, 1]]))
