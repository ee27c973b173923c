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
    n_answers : int
        How many answers the last search had.
    tightness : float
        How hard the penalty that it chose held the items; see ``_fit/warm_start.py``.
    """

    temperature: float = 1.0
    floor: float = 0.0
    n_answers: int = 0
    tightness: float = 0.0

    def probability(self, gaps: Array) -> Array:
        return np.asarray(with_guessing(expit(gaps / self.temperature), self.floor))
