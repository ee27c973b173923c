"""The paper's models, and its experiments at a small size."""

import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from sklearn_setoe import PAPER_PARAMS, CentroidBaseline, Comparisons, SetOrdinalEmbedding
from sklearn_setoe.datasets import (
    make_digit_sums,
    make_poker,
    make_set_triplets,
    make_shapes,
)
from sklearn_setoe.metrics import procrustes_distance

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def fit(data, **params):
    return SetOrdinalEmbedding(**{"random_state": 0} | params).fit(data)


def one_step(solver):
    """Step once on (I, J, K) = ({0, 1}, {2}, {3}), from items at 0, 2, 4 and 3."""
    data = Comparisons([[0, 1], [2], [3]], [[0, 1, 2]])
    algorithm_1 = {"loss": "hinge", "alpha": 0, "spread_weight": 1, "pooling": "mean"}
    est = fit(data, dim=1, solver=solver, batch_size=1, max_iter=1, **algorithm_1)
    est.embedding_[:, 0] = [0, 2, 4, 3]
    return est.set_params(warm_start=True, learning_rate=0.1).fit(data)


def test_one_step_of_algorithm_1_by_hand():
    # I has mu = 1 and sigma = 1, so E_IJ = 9 + 1, E_IK = 4 + 1 and the loss is 6. Its
    # gradient is -2 at mu_I, 0 at sigma_I, 6 at J and -4 at K.
    est = one_step("sgd")
    assert est.loss_curve_ == pytest.approx([6])
    assert_allclose(est.embedding_[:, 0], [0.1, 2.1, 3.4, 3.4], atol=1e-5)


def test_a_step_of_algorithm_1_moves_the_spread_by_hand():
    # All centroids are 0, and sigma is 1, 3 and 2: the loss is 1 + 4 - 1, with the
    # gradients -2, 4 and -2 at the sigmas, each shared by two members.
    data = Comparisons([[0, 1], [2, 3], [4, 5]], [[0, 1, 2]])
    est = clone(one_step("sgd")).fit(data)
    est.embedding_[:, 0] = [-1, 1, -3, 3, -2, 2]
    assert est.fit(data).loss_curve_ == pytest.approx([4], abs=1e-3)
    assert_allclose(est.embedding_[:, 0], [-1.1, 1.1, -2.8, 2.8, -2.1, 2.1], atol=1e-4)


def test_adams_first_step_is_the_rate_against_the_gradient():
    assert_allclose(one_step("adam").embedding_[:, 0], [0.1, 2.1, 3.9, 3.1], atol=1e-5)


COMBINATIONS = [
    parts
    for parts in product(
        ["table", "mlp"],
        ["empirical", "network", "item"],
        ["mean", "sum", "min", "max"],
        ["lbfgs", "adam"],
    )
    if not (parts[1] == "item" and parts[2] in ("min", "max"))
]


@pytest.mark.parametrize(("encoder", "variance", "pooling", "solver"), COMBINATIONS)
def test_every_combination_learns_and_pickles(toy, encoder, variance, pooling, solver):
    parts = {"encoder": encoder, "variance": variance, "pooling": pooling, "solver": solver}
    est = fit(toy.comparisons[:1500], alpha=0.01, max_iter=20, C=4, output="gaussian", **parts)
    assert est.score(toy.comparisons[1500:]) > 0.62
    features = pickle.loads(pickle.dumps(est)).transform(toy.sets)
    pooled = [getattr(est.embedding_[s], pooling)(axis=0) for s in toy.sets]
    assert_allclose(features[:, :2], pooled, atol=1e-12)
    assert 0 < features[:, 2:].max() <= 2
    assert_array_equal(est.set_params(output="centroid").transform(toy.sets), features[:, :2])
    assert not est.transform([[]]).any()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (
            {"variance": "network", "spread_weight": 0.5},
            "spread_weight=0.5.*variance='network'",
        ),
        ({"variance": "item", "spread_weight": 0}, "spread_weight=0.*variance='item'"),
        ({"variance": "item", "pooling": "max"}, "pooling='max'.*variance='item'"),
    ],
)
def test_a_combination_that_means_nothing_is_refused(toy, params, message):
    with pytest.raises(ValueError, match=message):
        fit(toy.comparisons, **params)


def test_an_extreme_of_weighted_members_is_refused(toy, membership):
    with pytest.raises(ValueError, match="pooling='min' has no meaning for weighted"):
        fit(Comparisons(csr_array(membership * 0.5), toy.triplets), pooling="min")


def test_a_network_of_mu_cannot_see_the_spread(toy):
    est = fit(toy.comparisons, variance="network", pooling="mean")
    est.embedding_[:3] = [[-2, 0], [4, 2], [1, 1]]
    assert est.pairwise_distances([[0, 1]], [[2]]) == 0
    assert est.transform_distribution([[2]])[1].max() > 0


def test_items_have_their_own_gaussians():
    # Points in a half-plane are Gaussians on a line, and do not fit on the line itself.
    data = make_set_triplets(30, 30, 6000, set_size=1, random_state=0).comparisons
    own, plain = (fit(data[:4000], dim=1, variance=v, n_init=3) for v in ("item", "empirical"))
    assert own.triplet_error(data[4000:]) < 0.05 < 0.15 < plain.triplet_error(data[4000:])
    sigma = np.sqrt(own.transform_distribution([[0], [1], [0, 1]])[1])
    assert sigma[2] == pytest.approx(sigma[:2].mean())


def test_hidden_size_bounds_what_the_encoder_can_say(toy):
    narrow, wide = (fit(toy.comparisons, encoder="mlp", hidden_size=h) for h in (1, 64))
    ranks = [np.linalg.matrix_rank(e.embedding_ - e.embedding_[0], 1e-3) for e in (narrow, wide)]
    assert ranks == [1, 2]


def test_learning_rate_and_batch_size_set_the_pace(toy):
    def after_three_epochs(**params):
        fixed = {"solver": "adam", "alpha": 0, "pooling": "mean", "max_iter": 3}
        return CentroidBaseline(random_state=0, **fixed, **params).fit(toy.comparisons)

    slow = after_three_epochs(learning_rate=1e-3)
    assert slow.n_iter_ == 3
    for faster in ({"learning_rate": 0.05}, {"learning_rate": 1e-3, "batch_size": 8}):
        assert after_three_epochs(**faster).loss_curve_[-1] < 0.98 * slow.loss_curve_[-1]


def test_adam_stops_near_the_optimum_of_lbfgs(toy):
    adam, lbfgs = (
        fit(toy.comparisons, solver=s, alpha=0.1, pooling="mean") for s in ("adam", "lbfgs")
    )
    assert adam.n_iter_ < 1000
    assert adam.loss_curve_[-1] == pytest.approx(lbfgs.loss_curve_[-1], rel=0.03)


def test_the_student_loss_is_that_of_t_ste():
    data = make_set_triplets(20, 20, 1000, set_size=1, noise=0.3, random_state=0)
    est = fit(data.comparisons, loss="student", alpha=0)
    kernel, (i, j, k) = 1 / (1 + est.pairwise_distances(None) ** 2), data.triplets.T
    p = kernel[i, j] / (kernel[i, j] + kernel[i, k])
    loss = -np.log(np.where(data.labels > 0, p, 1 - p)).sum()
    assert est.loss_curve_[-1] == pytest.approx(loss, rel=1e-4)


@pytest.mark.parametrize("params", [PAPER_PARAMS, {"variance": "item", "encoder": "mlp"}])
def test_a_warm_start_keeps_networks_and_takes_new_items(toy, params):
    est = fit(toy.comparisons, **params, max_iter=30, warm_start=True)
    before = est.embedding_
    sets = [[*members, 20] if row < 3 else members for row, members in enumerate(toy.sets)]
    est.set_params(max_iter=1).fit(sets, toy.triplets, toy.labels)
    assert est.embedding_[20].all()
    assert procrustes_distance(before, est.embedding_[:20]) < 0.02
    for name, value in [("hidden_size", 8), ("encoder", "table")]:
        with pytest.raises(ValueError, match=f"{name} is {value!r}, but warm_start"):
            est.set_params(**{name: value}).fit(toy.comparisons)


def test_the_papers_recipe_learns_but_less_than_the_defaults(toy):
    train, test = toy.comparisons[:1500], toy.comparisons[1500:]
    paper = fit(train, **PAPER_PARAMS)
    assert (paper.alpha_, paper.pooling_, paper.spread_weight_) == (0, "mean", 1)
    assert fit(train).triplet_error(test) < paper.triplet_error(test) < 0.3


def recovered(points, classes):
    return cross_val_score(KNeighborsClassifier(), points, classes, cv=3).mean()


@pytest.mark.parametrize("shape", ["blobs", "circles", "spirals", "moons"])
def test_shapes_are_recovered(shape):
    data = make_shapes(shape, random_state=0)
    distance = procrustes_distance(data.means, fit(data.comparisons).transform(data.sets))
    assert distance <= (0.01 if shape == "blobs" else 0.005)


def test_digits_are_recovered_from_their_sums():
    data = make_digit_sums(1200, 2000, random_state=0)
    assert recovered(fit(data.comparisons).embedding_, data.digits) >= 0.97


def test_poker_is_learned():
    train, fresh = (
        make_poker(10_000, n_player_cards=1, n_community_cards=4, random_state=seed)
        for seed in (0, 1)
    )
    assert fit(train.comparisons, dim=16).triplet_error(fresh.comparisons) <= 0.05


@pytest.mark.filterwarnings("ignore:The least populated class", "ignore:.*left out of")
def test_reuters_categories_are_recovered(reuters):
    sets, target = reuters.sets[::4], reuters.target[::4]
    assert recovered(SetOrdinalEmbedding(random_state=0).fit_transform(sets, target), target) > 0.93
