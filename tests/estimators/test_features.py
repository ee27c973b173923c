"""Item features and learned weights."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, csr_matrix
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline

from sklearn_setoe import (
    CentroidBaseline,
    Comparisons,
    MissingFeaturesWarning,
    SetOrdinalEmbedding,
    SetOrdinalEmbeddingCV,
    UnknownItemWarning,
)
from sklearn_setoe.datasets import make_set_triplets
from sklearn_setoe.metrics import triplet_error

RNG = np.random.default_rng(0)
GIVEN = RNG.normal(size=(150, 5)).clip(min=0)
TRUTH = GIVEN @ RNG.normal(size=(5, 2))
NAMES = [f"i{i}" for i in range(150)]


def answered(points, rows):
    i, j, k = points[rows.T]
    return np.linalg.norm(i - j, axis=1) < np.linalg.norm(i - k, axis=1)


ROWS, NEW_ROWS = (
    RNG.integers(100, size=(2000, 3)),
    RNG.permuted(np.tile(np.arange(50), (3000, 1)), axis=1)[:, :3],
)
LABELS, NEW_LABELS = answered(TRUTH, ROWS), answered(TRUTH[100:], NEW_ROWS)
SETS, NEW_SETS = [[name] for name in NAMES[:100]], [[name] for name in NAMES[100:]]


def fit(features, sets=None, **params):
    est = SetOrdinalEmbedding(**{"random_state": 0} | params)
    return est.fit(sets, ROWS, LABELS, item_features=features)


@pytest.fixture(scope="module")
def linear():
    return fit(GIVEN)


@pytest.mark.parametrize(
    "params",
    [{}, {"encoder": "mlp"}, {"solver": "adam", "tol": 0.1}, {"n_init": 2}],
    ids=str,
)
def test_items_that_were_never_compared_are_placed(params):
    assert triplet_error(fit(GIVEN, **params).embedding_[100:], NEW_ROWS, NEW_LABELS) < 0.05


def test_features_place_items_with_no_penalty_too():
    assert triplet_error(fit(GIVEN, alpha=0).embedding_[100:], NEW_ROWS, NEW_LABELS) < 0.15


def test_the_table_ignores_features():
    assert_array_equal(fit(GIVEN, encoder="table").embedding_, fit(None).embedding_)


def test_items_that_arrive_later_are_placed_for_that_call():
    frame = pd.DataFrame(GIVEN, NAMES, list("abcde"))
    est = fit(frame[:100], SETS)
    later = {"item_features": frame[:99:-1]}
    assert triplet_error(est.transform(NEW_SETS, **later), NEW_ROWS, NEW_LABELS) < 0.05
    assert est.score(NEW_SETS, NEW_ROWS, NEW_LABELS, **later) > 0.95
    assert_array_equal(est.transform(SETS, item_features=frame + 1), est.transform(SETS))
    with pytest.warns(UnknownItemWarning):
        est.transform(NEW_SETS)
    with pytest.raises(ValueError, match="columns that it had in fit"):
        est.transform(NEW_SETS, item_features=frame[list("edcba")])


@pytest.mark.parametrize(
    ("features", "named"),
    [
        (csr_matrix(GIVEN), False),
        (GIVEN.tolist(), False),
        (pd.DataFrame(GIVEN)[::-1], False),
        (dict(enumerate(GIVEN)), False),
        (pd.DataFrame(GIVEN, NAMES)[::-1], True),
        (pd.DataFrame(GIVEN, NAMES).astype(pd.SparseDtype(float, 0)), True),
        (dict(zip(NAMES, csr_matrix(GIVEN), strict=True)), True),
        (np.c_[GIVEN * [1e6, 1, 1e-6, 1, 1], np.full(150, 7)], False),
    ],
    ids=range(8),
)
def test_every_form_and_unit_of_features_gives_one_model(linear, features, named):
    found = fit(features, SETS if named else None).pairwise_distances(None)
    assert np.corrcoef(found.ravel(), linear.pairwise_distances(None).ravel())[0, 1] > 0.9995


def test_answers_overrule_features_that_say_nothing():
    noise = np.random.default_rng(1).normal(size=(100, 5))
    rows = np.random.default_rng(1).integers(100, size=(20_000, 3))
    table, misled = (fit(f).triplet_error(None, rows, answered(TRUTH, rows)) for f in (None, noise))
    assert misled < table + 0.003


def test_a_warm_start_takes_new_items_with_features():
    est = fit(GIVEN[:120], warm_start=True)
    est.fit(None, ROWS, LABELS, item_features=GIVEN)
    assert triplet_error(est.embedding_[100:], NEW_ROWS, NEW_LABELS) < 0.05
    with pytest.raises(ValueError, match="both or neither"):
        est.fit(None, ROWS, LABELS)


@pytest.mark.parametrize("routing", [False, True])
def test_features_pass_through_a_pipeline(routing):
    sets, y = [[i] for i in range(150)], TRUTH[:, 0]
    pipe = Pipeline([("oe", SetOrdinalEmbedding(random_state=0)), ("fit", Ridge())])
    with sklearn.config_context(enable_metadata_routing=routing):
        pipe.fit(
            sets[:100], y[:100], **{"item_features" if routing else "oe__item_features": GIVEN}
        )
        assert pipe.score(sets[100:], y[100:]) > 0.95


@pytest.mark.parametrize(
    "params", [{}, {"encoder": "mlp"}, {"solver": "adam", "tol": 0.1}], ids=str
)
def test_items_that_keyed_features_omit_are_placed_by_their_answers(params):
    with pytest.warns(MissingFeaturesWarning, match="no row for 20 of the 100 items") as caught:
        est = fit(pd.DataFrame(GIVEN, NAMES)[20:], SETS, **params)
    assert len(caught) == 1
    omitted = NEW_ROWS[(NEW_ROWS < 20).all(axis=1)]
    assert triplet_error(est.embedding_, omitted, answered(TRUTH, omitted)) < 0.12
    assert triplet_error(est.embedding_[100:], NEW_ROWS, NEW_LABELS) < 0.06


def test_a_search_warns_once_of_omitted_items():
    search = SetOrdinalEmbeddingCV({"alpha": [0.1]}, cv=2, random_state=0)
    with pytest.warns(MissingFeaturesWarning) as caught:
        search.fit(None, ROWS, LABELS, item_features=dict(enumerate(GIVEN[:90])))
    assert len(caught) == 1


@pytest.mark.parametrize("named", [False, True])
def test_features_that_cross_validation_cut_are_refused(named):
    data = Comparisons([[NAMES[i] if named else i] for i in range(150)], ROWS[:150])
    features = pd.DataFrame(GIVEN, NAMES) if named else GIVEN
    with pytest.raises(ValueError, match=r"too few rows: 120.*Cross-validation cuts"):
        cross_val_score(
            SetOrdinalEmbedding(), data, params={"item_features": features}, error_score="raise"
        )


@pytest.mark.parametrize(
    ("features", "sets", "message"),
    [
        (GIVEN, SETS, "must say whose each row is"),
        (pd.DataFrame(GIVEN, NAMES), None, "keyed by strings"),
        (pd.DataFrame(GIVEN[:99]), [[i] for i in range(100)], r"none for 1 item\(s\): \[99\]"),
        (pd.DataFrame(GIVEN, [*NAMES[:149], "i0"]), SETS, "two rows for one item"),
        (GIVEN * np.nan, None, "finite numbers"),
        (GIVEN[:, 0], None, "equally long row"),
        ({0: [1], 1: [1, 2]}, None, "equally long row"),
    ],
    ids=range(7),
)
def test_bad_features_are_refused(features, sets, message):
    with pytest.raises(ValueError, match=message):
        fit(features, sets)


def test_an_encoder_and_features_need_each_other(fitted):
    with pytest.raises(ValueError, match="Pass item_features to fit"):
        fit(None, encoder="linear")
    with pytest.raises(ValueError, match="fitted without item_features"):
        fitted.transform([[0]], item_features=csr_array(GIVEN))


@pytest.mark.parametrize("model", [SetOrdinalEmbedding, CentroidBaseline])
def test_heavy_items_are_found(model):
    sim = make_set_triplets(50, 500, 15_000, random_state=0)
    weights = np.where(np.arange(50) < 5, 10.0, 1.0)
    means = np.array([np.average(sim.embedding[s], 0, weights[s]) for s in sim.sets])
    data = Comparisons(sim.sets, sim.triplets, answered(means, sim.triplets))
    plain, est = (
        model(learn_weights=learn, random_state=0).fit(data[:10_000]) for learn in (False, True)
    )
    assert est.triplet_error(data[10_000:]) < plain.triplet_error(data[10_000:]) / 4
    found = est.item_weights_
    assert found[:5].mean() / found[5:].mean() == pytest.approx(10, rel=0.2)
    by_hand = np.average(est.embedding_[[0, 9]], 0, found[[0, 9]])
    assert_allclose(est.transform([[0, 9]])[0], by_hand, rtol=1e-6)
    assert not hasattr(plain, "item_weights_")


def test_weights_stay_near_1_where_items_count_alike(toy):
    est = SetOrdinalEmbedding(learn_weights=True, random_state=0).fit(toy.comparisons)
    assert_allclose(est.item_weights_, 1, atol=0.15)
    with pytest.raises(ValueError, match="learn_weights has no meaning"):
        est.set_params(pooling="max").fit(toy.comparisons)
