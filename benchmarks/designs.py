"""Simulated studies on which a fit can end in a poor local minimum."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from sklearn_setoe import Comparisons


class Design(NamedTuple):
    train: Comparisons
    test: Comparisons
    truth: np.ndarray


def gaussians(truth: np.ndarray, sets: Any, spread: float) -> np.ndarray:
    return np.array([[*truth[s].mean(axis=0), *(spread * truth[s].std(axis=0))] for s in sets])


def answered(
    rng: Any, truth: np.ndarray, rows: np.ndarray, noise: float, sets: Any = None, spread: float = 1
) -> Design:
    """Answer ``rows`` with logistic noise, in units of the median gap. A fifth is held out."""
    points = truth if sets is None else gaussians(truth, sets, spread)
    i, j, k, m = points[rows[:, [0, 1, 0, 2] if rows.shape[1] == 3 else slice(None)].T]
    gaps = np.linalg.norm(k - m, axis=1) - np.linalg.norm(i - j, axis=1)
    labels = gaps + noise * np.median(abs(gaps)) * rng.logistic(size=len(rows)) > 0
    data = Comparisons([[i] for i in range(len(truth))] if sets is None else sets, rows, labels)
    return Design(data[: len(rows) * 4 // 5], data[len(rows) * 4 // 5 :], truth)


def any_three(rng: Any, n: int, n_answers: int) -> np.ndarray:
    rows = rng.integers(n, size=(2 * n_answers, 3))
    return rows[np.diff(np.sort(rows), axis=1).all(axis=1)][:n_answers]


def among_nearest(rng: Any, points: np.ndarray, k: int, n_answers: int) -> np.ndarray:
    nearest = np.argsort(cdist(points, points), axis=1)[:, 1 : k + 1]
    anchors = rng.integers(len(points), size=n_answers)
    options = any_three(rng, k, n_answers)[:, :2]
    return np.column_stack([anchors, nearest[anchors[:, None], options]])


def neighbours(seed: int, n: int = 80, dim: int = 2, noise: float = 0.0, k: int = 15) -> Design:
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(n, dim))
    return answered(rng, truth, among_nearest(rng, truth, k, n * 375 // 4), noise)


def chain(seed: int) -> Design:
    """A long, narrow strip, with questions among neighbours."""
    rng = np.random.default_rng(seed)
    truth = rng.random((100, 2)) * [6, 1]
    return answered(rng, truth, among_nearest(rng, truth, 20, 10_000), 0.1)


def clusters(seed: int) -> Design:
    rng = np.random.default_rng(seed)
    truth = 4 * rng.normal(size=(5, 2))[np.arange(100) % 5] + rng.normal(size=(100, 2))
    return answered(rng, truth, any_three(rng, 100, 6000), 0.1)


def uniform(seed: int, n: int, dim: int, n_answers: int, noise: float) -> Design:
    rng = np.random.default_rng(seed)
    return answered(rng, rng.normal(size=(n, dim)), any_three(rng, n, n_answers), noise)


def large(seed: int, width: float = 1.0, gap: float = 0.0, nearest: int = 0) -> Design:
    """2,000 items, with a second axis of this ``width``, in two clusters ``gap`` apart."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(2000, 2)) * [1, width]
    truth[::2, 0] += gap
    rows = among_nearest(rng, truth, nearest, 250_000) if nearest else any_three(rng, 2000, 250_000)
    return answered(rng, truth, rows, 0.1)


def difference_scaling(seed: int, *, shuffled: bool = False) -> Design:
    """Ordered quadruples on a compressive scale, whose levels may be numbered in any order."""
    rng = np.random.default_rng(seed)
    levels = np.linspace(0, 1, 10)[:, None] ** rng.uniform(0.5, 1.5)
    number = rng.permutation(10) if shuffled else np.arange(10)
    rows = rng.permutation(np.tile(list(combinations(range(10), 4)), (3, 1)))
    return answered(rng, levels[np.argsort(number)], number[rows], 0.25)


def of_sets(
    seed: int,
    sizes: tuple[int, int],
    n_items: int,
    n_sets: int,
    n_answers: int,
    *,
    zipf: bool = False,
    spread: float = 1,
    noise: float = 0.0,
    nearest: int = 0,
) -> Design:
    rng = np.random.default_rng(seed)
    truth, often = rng.normal(size=(n_items, 2)), 1 / np.arange(1, n_items + 1) ** zipf
    counts = rng.integers(*sizes, n_sets, endpoint=True)
    sets = [rng.choice(n_items, n, replace=False, p=often / often.sum()) for n in counts]
    if nearest:
        rows = among_nearest(rng, gaussians(truth, sets, spread), nearest, n_answers)
    else:
        rows = any_three(rng, n_sets, n_answers)
    return answered(rng, truth, rows, noise, sets, spread)


DESIGNS: dict[str, Callable[[int], Design]] = {
    "15 nearest": neighbours,
    "15 nearest, noisy": partial(neighbours, noise=0.3),
    "25 nearest, 3-D": partial(neighbours, n=150, dim=3, noise=0.1, k=25),
    "chain": chain,
    "clusters": clusters,
    "sparse": partial(uniform, n=200, dim=2, n_answers=2500, noise=0.1),
    "line": partial(uniform, n=40, dim=1, n_answers=1000, noise=0.2),
    "difference scaling": difference_scaling,
    "the same, shuffled": partial(difference_scaling, shuffled=True),
    "small sets": partial(of_sets, sizes=(2, 6), n_items=50, n_sets=200, n_answers=3000, noise=0.1),
    "nearest sets": partial(
        of_sets, sizes=(2, 6), n_items=60, n_sets=300, n_answers=10_000, noise=0.1, nearest=20
    ),
    "large sets": partial(of_sets, sizes=(30, 60), n_items=300, n_sets=200, n_answers=12_500),
    "large sets, noisy": partial(
        of_sets, sizes=(30, 60), n_items=300, n_sets=200, n_answers=12_500, noise=0.1
    ),
    "Zipf sets": partial(
        of_sets, sizes=(3, 10), n_items=100, n_sets=400, n_answers=12_500, zipf=True, noise=0.1
    ),
    "strong spread": partial(
        of_sets, sizes=(2, 8), n_items=100, n_sets=500, n_answers=12_500, spread=2.5
    ),
    "2,000 items, narrow": partial(large, width=0.3),
    "2,000 items, two clusters": partial(large, gap=10.0),
    "2,000 items, 600 nearest": partial(large, nearest=600),
}
