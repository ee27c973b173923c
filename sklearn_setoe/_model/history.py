"""What a model remembers of the answers that it was fitted on."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .._data.arrays import Array


def _no_keys() -> Array:
    return np.zeros(0, dtype=np.uint64)


@dataclass(frozen=True)
class History:
    """Counts and hashes. The answers themselves are not kept.

    Attributes
    ----------
    n_searched : int
        How many answers the last search had.
    tightness : float
        How hard the penalty that it chose held the items; see ``_fit/warm_start.py``.
    question_keys : ndarray
        Hashes of what a few of the questions showed, by which a warm start knows them again.
    set_keys : ndarray
        Sorted hashes of the sets that were asked about, if others are placed less surely.
    """

    n_searched: int = 0
    tightness: float = 0.0
    question_keys: Array = field(default_factory=_no_keys)
    set_keys: Array = field(default_factory=_no_keys)
