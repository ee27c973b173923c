"""What a fitted model computes, recomputed from its embedding."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from sklearn_setoe import (
    CentroidBaseline,
    Comparisons,
    SetOrdinalEmbedding,
    UnknownItemWarning,
)
from sklearn_setoe.datasets import make_set_triplets


@pytest.fixture
def line():
    """A model of four items on a line, at 0, 2, 4 and 10."""
    est = SetOrdinalEmbedding(dim=1, spread_weight=1, pooling="mean", random_state=0)
    est.fit([[0, 1], [2], [3]], [[0, 1, 2]])
    est.embedding_[:, 0] = [0, 2, 4, 10]
    return est


def test_distributions_and_distances_by_hand(line):
    sets = [[0, 2], [1], [1, 3]]
    means, variances = line.transform_distribution(sets)
    assert_allclose(means, [[2], [2], [6]])
    assert_allclose(variances, [[4], [0], [16]])
    assert_allclose(line.pairwise_distances(sets)[0], [0, 2, np.sqrt(16 + 4)])
    assert_allclose(line.pairwise_distances(sets, [[3]]), np.sqrt([[68], [64], [32]]))


def test_sparse_values_weigh_the_members(line):
    means, variances = line.transform_distribution(csr_array([[3.0, 0, 1, 0]]))
    assert_allclose([means[0, 0], variances[0, 0]], [1, (3 * 1 + 9) / 4])


def test_error_by_hand(line):
    # Right, wrong, a predicted tie, and an answered tie.
    triplets, labels = [[0, 1, 2], [0, 1, 3], [1, 0, 2], [0, 2, 3]], [1, -1, 1, 0]
    assert line.triplet_error(None, triplets, labels) == pytest.approx(2 / 3)
    assert line.score(None, triplets, labels) == pytest.approx(1 / 3)
    assert line.score(None, triplets, labels, sample_weight=[6, 1, 1, 9]) == 0.75
    assert line.predict_triplets(None, triplets).tolist() == [1, 1, -1, 1]
    assert line.predict_triplets_proba(None, triplets)[2] == 0.5

    data = Comparisons(None, triplets, labels, weights=[3, 1, 1, 1], question=[0, 0, 1, 1])
    assert line.score(data) == pytest.approx(3 / 5)
    assert line.score(data, sample_weight=[1, 2]) == pytest.approx(3 / 6)
    assert line.score([[0]], comparisons=data) == line.score(data)
    assert line.predict_triplets(data).tolist() == [1, 1, -1, 1]


def test_error_on_targets_by_hand(line):
    sets = [[0], [1], [2], [3]]
    assert line.triplet_error(sets, [0.5, 2.5, 4.5, 10.5]) == 0
    assert line.triplet_error(sets, ["a", "b", "b", "a"]) > 0.5
    assert line.triplet_error(sets, ["a", "a", "a", "b"]) == 0
    assert line.triplet_error(sets, ["a", "a", "b", "c"]) > 0  # 1 lies between 0 and 2
    assert line.triplet_error(sets, ["a", "a", "b", "c"], sample_weight=[1, 1, 0, 1]) == 0


def test_no_triplets_get_no_predictions(toy, fitted):
    assert fitted.predict_triplets(toy.comparisons[:0]).shape == (0,)


def test_only_ties_cannot_be_scored(line):
    data = Comparisons(None, [[0, 1, 2], [0, 1, 3]], [0, -1])
    with pytest.raises(ValueError, match="all are ties"):
        line.score(data[:1])


def test_gaussian_output_has_the_models_distances(toy):
    est = SetOrdinalEmbedding(output="gaussian", random_state=0).fit(toy.comparisons)
    features = est.transform(toy.sets)
    assert_allclose(cdist(features, features), est.pairwise_distances(toy.sets))
    spread = [est.embedding_[members].std(axis=0) for members in toy.sets]
    assert_allclose(features[:, 2:], est.spread_weight_ * np.array(spread))


def test_the_baseline_is_the_model_without_spread(toy):
    base = CentroidBaseline(random_state=0).fit(toy.comparisons)
    flat = SetOrdinalEmbedding(spread_weight=0, pooling="mean", random_state=0)
    assert_array_equal(flat.fit(toy.comparisons).embedding_, base.embedding_)
    assert not base.transform_distribution(toy.sets)[1].any()


def test_loss_curve_ends_at_the_objective_of_the_embedding(toy, fitted):
    distances = fitted.pairwise_distances(toy.sets)
    i, j, k = toy.triplets.T
    right = 1 / (1 + np.exp(toy.labels * (distances[i, j] - distances[i, k])))
    loss = -np.log((0.075 + 0.85 * right) / 0.925).sum()
    penalty = fitted.alpha_ * (1 + fitted.spread_weight_**2) * (fitted.embedding_**2).sum()
    assert fitted.loss_curve_[-1] == pytest.approx(loss + penalty, rel=1e-4)
    assert len(fitted.loss_curve_) == fitted.n_iter_
    assert (np.diff(fitted.loss_curve_) < 0).all()


@pytest.mark.parametrize(
    "params", [{}, {"loss": "hinge"}, {"loss": "student"}, {"alpha": 10.0}], ids=str
)
def test_probabilities_are_calibrated_on_fresh_answers(params):
    data = make_set_triplets(30, 200, 40_000, noise=0.3, random_state=1).comparisons
    est = SetOrdinalEmbedding(random_state=0, **params).fit(data[:20_000])
    test = data[20_000:]
    p = est.predict_triplets_proba(test.sets, test.triplets)
    bins = (p * 5).astype(int).clip(max=4)
    assert np.abs(np.bincount(bins, p - (test.labels > 0)) / np.bincount(bins)).max() < 0.04


def test_unknown_items_are_left_out_with_one_warning():
    sets = [["a", "b"], ["b"], ["c"], ["never asked"]]
    est = SetOrdinalEmbedding(random_state=0).fit(sets, [[0, 1, 2]])
    assert not est.embedding_[3].any()
    with pytest.warns(UnknownItemWarning, match="^2 item") as caught:
        out = est.transform([["a", "b", "new", "never asked"], ["new"], []])
    assert len(caught) == 1
    assert_array_equal(out, [est.transform([["a", "b"]])[0], [0, 0], [0, 0]])
    with pytest.warns(UnknownItemWarning, match="^2 item") as caught:
        assert est.pairwise_distances([["x"]], [["x", "y"]]) == 0
    assert len(caught) == 1


def test_score_counts_sets_with_no_known_item(line):
    with pytest.warns(UnknownItemWarning, match="^2 item"):
        assert line.score(None, [[7, 1, 2], [7, 2, 1], [1, 7, 8], [7, 0, 3]]) == 0.5
    with pytest.warns(UnknownItemWarning, match="^1 item"):
        assert line.transform([[3, 10**12]]) == 10


def test_sets_that_a_score_does_not_ask_about_do_not_warn(line):
    assert line.score([[0], [1], [99], [3]], [[0, 1, 3]]) == 1


def test_singletons_equal_sets_and_repeats_stay_finite():
    sets = [[0], [0], [1, 1, 1], [0, 1], [1, 0], [2], []]
    triplets = [[0, 1, 2], [3, 4, 5], [0, 0, 5], [2, 3, 3], [5, 2, 0], [6, 0, 5]]
    for loss in ("logistic", "hinge"):
        est = SetOrdinalEmbedding(loss=loss, output="gaussian", random_state=0)
        out = est.fit_transform(sets, triplets)
        assert np.isfinite(out).all()
        assert not out[:3, 2:].any()
        assert est.pairwise_distances(sets)[3, 4] == 0
        assert est.score(sets, triplets[:3]) == 1


def test_no_sets_means_single_items():
    data = make_set_triplets(15, 15, 600, set_size=1, random_state=0)
    est = SetOrdinalEmbedding(random_state=0)
    assert_array_equal(est.fit_transform(None, data.triplets, data.labels), est.embedding_)
    assert est.spread_weight_ == 0
    listed = SetOrdinalEmbedding(random_state=0).fit(data.comparisons)
    assert_array_equal(listed.embedding_, est.embedding_)
