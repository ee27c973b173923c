"""From differences of distances to probabilities."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from .._data.arrays import Array


def with_guessing(probability: Any, floor: Any) -> Any:
    """Mix a probability with a coin toss, so that it stays ``floor`` away from 0 and 1.

    A lapse rate is twice the floor. This takes arrays and tensors alike.
    """
    return probability * (1 - 2 * floor) + floor


@dataclass(frozen=True)
class Calibration:
    """What held-out answers said about a model.

    Attributes
    ----------
    temperature, floor : float
        ``P(J is closer)`` is ``sigmoid((D_IK - D_IJ) / temperature)``, with that floor.
    new_set_temperature, new_set_floor : float
        What each set that training never saw adds to them. Temperatures add as squares.
    """

    temperature: float = 1.0
    floor: float = 0.0
    new_set_temperature: float = 0.0
    new_set_floor: float = 0.0

    def probability(self, gaps: Array, n_new_sets: Array | int = 0) -> Array:
        temperature = np.sqrt(self.temperature**2 + n_new_sets * self.new_set_temperature**2)
        floor = np.minimum(self.floor + n_new_sets * self.new_set_floor, 0.45)
        return np.asarray(with_guessing(expit(gaps / temperature), floor))
