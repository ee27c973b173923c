"""Sparse, non-negative axes that a reader can name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.extmath import randomized_svd

from .._data.arguments import integer_in, local_generator
from .._data.arrays import Array, slices
from .._estimators.points import read_points

_MOST_LANDMARKS, _MOST_AXES = 2000, 256
_BACKGROUND = 0.2  # this quantile of the similarities counts as none, which makes the axes sparse
_N_STARTS, _N_ITER = 8, 600


def readable_axes(estimator: Any, n_axes: int, *, random_state: Any = 0) -> Any:
    """Describe each item by its weights on a few sparse, non-negative axes.

    The axes of a map mean nothing, because any rotation fits as well. These do not depend on
    the rotation: they are a non-negative factorisation of the items' similarities, so each
    gathers items that are alike. Name them by their top items, which
    :func:`~sklearn_setoe.plotting.top_items` draws. It needs pandas. See :doc:`/axes`.

    Parameters
    ----------
    estimator : fitted estimator, or DataFrame or array-like of shape (n_items, dim)
        The map. Items that it could not place are left out.
    n_axes : int
        Number of axes, at most 256 and the number of items. It may exceed ``dim``.
    random_state : int, RandomState or None, default=0
        The seed of the start. Past 2,000 items, it also picks that many to compare all with.

    Returns
    -------
    DataFrame of shape (n_items, n_axes)
        Indexed by item, with the columns ``axis_0``, ``axis_1``..., the heaviest first. The
        largest weight is 1.

    Examples
    --------
    >>> from sklearn_setoe.inspection import readable_axes
    >>> readable_axes([[0.0], [0.1], [0.2], [5.0], [5.1]], 2).idxmax(axis=1).tolist()
    ['axis_0', 'axis_0', 'axis_0', 'axis_1', 'axis_1']
    """
    import pandas as pd

    values, labels, placed = read_points(estimator, "estimator")
    points, rng = values[placed], local_generator(random_state)
    integer_in(1, min(len(points), _MOST_AXES)).check("n_axes", n_axes)
    if not np.ptp(points, axis=0).any():
        raise ValueError("All items lie at one point, so there are no axes to find.")
    points = points - points.mean(axis=0)
    points = (points / np.abs(points).max()).astype(np.float32)
    landmarks = points[np.sort(rng.permutation(len(points))[:_MOST_LANDMARKS])]
    unit = euclidean_distances(landmarks).mean() or 1.0

    def similarities(some: Array) -> Array:
        squared = euclidean_distances(some, landmarks, squared=True)
        return np.asarray(np.exp(-squared / unit**2))

    among = similarities(landmarks)
    floor = np.float32(np.quantile(among, _BACKGROUND))
    weights = _symmetric_factor((among - floor).clip(min=0), n_axes, rng)
    if len(points) > len(landmarks):
        parts = (similarities(points[span]) - floor for span in slices(len(points), 2**11))
        weights = np.vstack([_weights_beside(weights, part.clip(min=0)) for part in parts])
    weights = weights[:, np.argsort(-weights.sum(axis=0), kind="stable")] / weights.max()
    index = pd.Index(range(len(values)) if labels is None else labels)[placed].rename("item")
    return pd.DataFrame(weights, index=index).add_prefix("axis_")


def _symmetric_factor(similarities: Array, n_axes: int, rng: np.random.Generator) -> Array:
    """Return the non-negative ``W`` for which ``W @ W.T`` is nearest to ``similarities``.

    scikit-learn's ``NMF`` has two unrelated factors, and its axes are less often the ones that
    people name. A truncated SVD stands in for the matrix, which makes each step cheap.
    """
    rank, seed = min(len(similarities), 3 * n_axes + 16), int(rng.integers(2**31))
    left, values, right = randomized_svd(similarities, rank, n_iter=2, random_state=seed)
    left *= values

    def step(weights: Array) -> Array:
        gram = weights.T @ weights
        gradient = weights @ gram - left @ (right @ weights)
        return np.asarray(gradient / (2 * np.linalg.eigvalsh(gram)[-1] + 1e-30))

    def error(weights: Array) -> float:
        fit = np.vdot(left.T @ weights, right @ weights)
        return float(np.square(weights.T @ weights).sum() - 2 * fit)

    size = 2 * np.sqrt(similarities.mean() / n_axes)
    starts = (size * rng.random((len(left), n_axes), np.float32) for _ in range(_N_STARTS))
    return min((_descend(step, start.astype(np.float32)) for start in starts), key=error)


def _weights_beside(landmarks: Array, similarities: Array) -> Array:
    """Return the weights that best give these similarities to landmarks of known weights."""
    gram, target = landmarks.T @ landmarks, similarities @ landmarks
    curvature = np.linalg.eigvalsh(gram)[-1]
    return _descend(lambda weights: (weights @ gram - target) / curvature, 0 * target, _N_ITER // 3)


def _descend(step: Callable[[Array], Array], weights: Array, n_iter: int = _N_ITER) -> Array:
    """Run Nesterov's gradient descent, with negative weights set to 0."""
    ahead = weights
    for i in range(n_iter):
        last, weights = weights, np.maximum(ahead - step(ahead), 0)
        ahead = weights + i / (i + 3) * (weights - last)
    return weights
