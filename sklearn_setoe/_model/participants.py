"""How each participant departs from the group."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.arrays import Array
from .calibration import Calibration, with_guessing


@dataclass(frozen=True)
class Participants:
    """Each person's own model.

    Attributes
    ----------
    names : list
    weights : ndarray of shape (n_participants, dim)
        Factors on the axes of the group's map. Each row has a mean square of 1.
    lapse : ndarray of shape (n_participants,)
        The share of each person's answers that are guesses.
    penalty : float or None
        The penalty that held the weights toward 1. None if held-out answers asked for no weights.
    calibration : Calibration
        Of the answers that are not guesses.
    """

    names: list[Any]
    weights: Array
    lapse: Array
    penalty: float | None
    calibration: Calibration

    def to_array(self) -> Array:
        numbers = all(isinstance(name, int | float) for name in self.names)
        return np.array(self.names) if numbers else np.fromiter(self.names, object)

    def probability(self, gaps: Array, n_new_sets: Array, who: Array) -> Array:
        attentive = self.calibration.probability(gaps, n_new_sets)
        return np.asarray(with_guessing(attentive, self.lapse[who] / 2))
