"""Moving a refit onto the map from which it started."""

from __future__ import annotations

import numpy as np
from scipy.linalg import orthogonal_procrustes

from .._data.arrays import Array


def aligned(points: Array, target: Array, n_rounds: int = 1) -> Array:
    """Shift, turn and scale ``points`` onto ``target``, by least squares.

    Each further round heeds less the points that the last one left far off.
    """
    weights = np.ones(len(points))
    for _ in range(n_rounds):
        ours, centre = points - np.average(points, 0, weights), np.average(target, 0, weights)
        turn, fit = orthogonal_procrustes(ours * weights[:, None], target - centre)
        moved = ours @ turn * (fit / (weights @ np.square(ours).sum(axis=1) + 1e-300)) + centre
        errors = np.square(moved - target).sum(axis=1)
        weights = 1 / (1 + errors / (4 * np.median(errors) + 1e-12))
    return np.asarray(moved)
