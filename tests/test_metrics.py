import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from scipy.stats import ortho_group
from sklearn.model_selection import cross_val_score

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, metrics


def test_triplet_error_by_hand():
    # Right, wrong, a predicted tie, and an answered tie.
    points, triplets = [[0], [2], [4], [10]], [[0, 1, 2], [0, 1, 3], [1, 0, 2], [0, 2, 3]]
    labels = [1, -1, 1, 0]
    assert metrics.triplet_error(points, triplets, labels) == pytest.approx(2 / 3)
    assert metrics.triplet_error(points, triplets, labels, sample_weight=[6, 1, 1, 9]) == 0.25
    assert metrics.triplet_error(points, triplets) == 0.25


def test_triplet_error_and_distances_are_the_estimators(toy, fitted):
    mu, var = fitted.transform_distribution(toy.sets)
    error = metrics.triplet_error(np.hstack([mu, np.sqrt(var)]), toy.comparisons)
    assert error == fitted.triplet_error(toy.comparisons)
    table = metrics.wasserstein_distance(mu[:, None], var[:, None], mu, var)
    assert_allclose(table, fitted.pairwise_distances(toy.sets))


@given(arrays(float, (4, 3), elements=st.floats(0.01, 10)))
def test_wasserstein_distance_is_the_bures_formula(values):
    a, var_a, b, var_b = values
    # In another basis the covariances are full, and the distance is the same.
    turn = ortho_group.rvs(3, random_state=0)
    A, B = turn @ np.diag(var_a) @ turn.T, turn @ np.diag(var_b) @ turn.T
    bures = np.trace(A + B - 2 * sqrtm(sqrtm(A) @ B @ sqrtm(A))).real
    found = metrics.wasserstein_distance(a, var_a, b, var_b)
    assert found**2 == pytest.approx(np.sum((a - b) ** 2) + bures, abs=1e-8)


def test_procrustes_distance_ignores_similarity_transforms():
    points = np.random.default_rng(0).normal(size=(20, 2))
    moved = 3 * points @ ortho_group.rvs(4, random_state=0)[:2] + 7
    assert metrics.procrustes_distance(points, moved) == pytest.approx(0, abs=1e-12)


def test_procrustes_distance_by_hand():
    # The best line through a square keeps half of its sum of squares.
    square = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    assert metrics.procrustes_distance(square, [[1], [1], [0], [0]]) == pytest.approx(0.5)


def odd_ones(points, n, seed=0):
    rng = np.random.default_rng(seed)
    rows = np.array([rng.choice(len(points), 3, replace=False) for _ in range(n)])
    apart = np.linalg.norm(points[rows[:, [1, 0, 0]]] - points[rows[:, [2, 2, 1]]], axis=2)
    return Comparisons.from_odd_one_out(None, rows, choice=apart.argmin(axis=1))


def test_choice_accuracy_runs_from_a_third_to_one():
    truth, guess = np.random.default_rng(0).normal(size=(2, 200, 2))
    data = odd_ones(truth, 5000)
    assert metrics.choice_accuracy(truth, data) == 1
    assert metrics.choice_accuracy(guess, data) == pytest.approx(1 / 3, abs=0.03)
    assert metrics.triplet_error(guess, data) == pytest.approx(1 / 2, abs=0.03)


def test_choice_accuracy_scores_a_search():
    data = odd_ones(np.random.default_rng(0).normal(size=(20, 2)), 900)
    est = SetOrdinalEmbedding(random_state=0)
    assert cross_val_score(est, data, scoring=metrics.choice_accuracy, cv=2).min() > 0.85


def test_choice_accuracy_weighs_questions_and_counts_votes():
    line = [[0], [1], [3], [7]]
    ranked = Comparisons.from_rankings(None, [0, 0], [[1, 2, 3], [1, 3, 2]], weights=[3, 1])
    assert metrics.choice_accuracy(line, ranked) == 0.75
    votes = Comparisons.from_votes(None, [[0, 1, 2], [0, 3, 2]], [[4, 1, 9], [3, 2, 0]])
    assert metrics.choice_accuracy(line, votes) == 0.6
    with pytest.raises(ValueError, match="not choices"):
        metrics.choice_accuracy(line, Comparisons.from_distances(None, [[0, 1], [2, 3]], [1, 2]))


def test_triplet_budget_by_hand():
    assert metrics.triplet_budget(1000, 2) == 13_816
    assert metrics.triplet_budget(np.int8(100), np.int8(3), 0.5) == 691


@pytest.mark.parametrize(
    ("name", "args", "message"),
    [
        ("triplet_error", ([[0], [1], [2]], [[1, 2, 3]]), "subtract 1"),
        ("triplet_error", ([[0], [np.nan], [2]], [[0, 1, 2]]), "embedding contains NaN"),
        ("procrustes_distance", (np.eye(3), np.eye(4)), "3 points and embedding 4"),
        ("wasserstein_distance", ([0], [-1], [0], [1]), "0 or more"),
        ("wasserstein_distance", ([0, 0], [1], [0, 0], [1, 1]), "same last axis"),
        ("triplet_budget", (0, 2), "^n must be"),
    ],
)
def test_bad_input_is_refused(name, args, message):
    with pytest.raises(ValueError, match=message):
        getattr(metrics, name)(*args)
