"""Ellipses around points: how large to draw them, and the drawing."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection

from .._data.arrays import Array

_ROUND_SIZES = np.outer(10.0 ** -np.arange(3), [1, 0.5, 0.2]).ravel()
_MOST_COVERED = 1.0  # other centres within an ellipse, on average
_SAMPLE = 200  # ellipses that are looked at


def clear_size(centres: Array, covariances: Array) -> float:
    """Return the most standard deviations, up to 1, at which ellipses leave their centres clear."""
    # Equal sets are one point, and no size would part them.
    centres, first = np.unique(centres, axis=0, return_index=True)
    drawn = np.isfinite(centres).all(axis=1)
    centres, covariances = centres[drawn], covariances[first[drawn]]
    step = len(centres) // _SAMPLE + 1
    covered: list[Array] = [np.zeros(len(_ROUND_SIZES))] * (len(centres) == 0)
    for centre, covariance in zip(centres[::step], covariances[::step], strict=True):
        gaps = centres - centre
        precision = np.linalg.inv(covariance + (1e-9 * np.trace(covariance) + 1e-30) * np.eye(2))
        squares = np.sort(((gaps @ precision) * gaps).sum(axis=1))
        covered.append(np.searchsorted(squares, _ROUND_SIZES**2) - 1)
    clear = np.mean(covered, axis=0) <= _MOST_COVERED
    return float(_ROUND_SIZES[clear.argmax() if clear.any() else -1])


def draw_ellipses(ax: Any, centres: Array, covariances: Array, **style: Any) -> Any:
    """Draw each covariance's ellipse of one standard deviation, and keep it in view."""
    variances, directions = np.linalg.eigh(covariances)
    minor, major = 2 * np.sqrt(variances.clip(min=0)).T
    angles = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1]))
    ellipses = EllipseCollection(
        major, minor, angles, units="xy", offsets=centres, offset_transform=ax.transData
    )
    ellipses.set(**style)
    ax.update_datalim(corners(centres, covariances))
    return ax.add_collection(ellipses, autolim=False)


def corners(centres: Array, covariances: Array) -> Array:
    """Return two opposite corners of the box around each ellipse."""
    reach = np.sqrt(covariances.diagonal(axis1=1, axis2=2).clip(min=0))
    return np.vstack([centres - reach, centres + reach])
