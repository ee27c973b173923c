"""From the model's distances to ratings."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._data.arrays import Array


@dataclass(frozen=True)
class RatingScale:
    """Two increasing maps, one after the other, and the errors that they left.

    Between them, ratings are in a standard form: they grow with distance, from 0 to 1 over the
    range of the training ratings. Each map is an array of shape (2, n_knots).

    Attributes
    ----------
    training_map : ndarray
        From a distance to the rating of the training pairs at that distance.
    correction : ndarray
        From that to the rating of held-out pairs, whose distances say less.
    errors : ndarray
        Sorted absolute errors on held-out pairs, or evenly spaced quantiles of many.
    ends : ndarray of shape (2,)
        The user's ratings for 0 and for 1. The first is the higher for similarities.
    """

    training_map: Array
    correction: Array
    errors: Array
    ends: Array

    def predict(self, distances: Array) -> Array:
        standard = through(self.correction, through(self.training_map, distances))
        return self._within_ends(self.ends[0] + standard * (self.ends[1] - self.ends[0]))

    def interval(self, ratings: Array, level: float) -> tuple[Array, Array]:
        """Return the ends of the conformal interval around predicted ``ratings``."""
        n = len(self.errors)
        if (rank := math.ceil(level * (n + 1) - 1e-9)) > n:
            raise ValueError(
                f"The errors of {n} held-out pairs are too few for an interval of {level:g}. Ask "
                "for a lower level, or fit more rated pairs."
            )
        width = self.errors[rank - 1] * np.ptp(self.ends)
        return self._within_ends(ratings - width), self._within_ends(ratings + width)

    def _within_ends(self, ratings: Array) -> Array:
        return np.asarray(np.clip(ratings, self.ends.min(), self.ends.max()))


def through(knots: Array, values: Array) -> Array:
    """Apply the map that is linear between its ``knots``, and level outside them."""
    return np.asarray(np.interp(values, knots[0], knots[1]))
