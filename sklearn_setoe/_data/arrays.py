"""Arithmetic on arrays of indices."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROWS_AT_ONCE = 2**20  # passes over the answers work in chunks, so as not to copy them all


def slices(length: int, size: int = ROWS_AT_ONCE) -> Iterator[slice]:
    """Cut ``range(length)`` into runs of ``size``."""
    return (slice(start, start + size) for start in range(0, length, size))


def in_use(indices: Array, size: int) -> Array:
    """Return the values of ``range(size)`` that ``indices`` holds."""
    used = np.zeros(size, dtype=bool)
    for span in slices(len(indices), max(2**12, size)):
        used[indices[span]] = True
        if used.all():
            break
    return np.flatnonzero(used)


def renumber(indices: Array, size: int) -> tuple[Array, Array]:
    """Return the values of ``range(size)`` in use, and ``indices`` into those."""
    if 16 * indices.size < size:  # a mini-batch must not pay for the whole table
        values, places = np.unique(indices, return_inverse=True)
        return values, places.reshape(indices.shape)
    values = in_use(indices, size)
    if len(values) == size:
        return values, indices
    place = np.zeros(size, dtype=np.int32)
    place[values] = np.arange(len(values))
    return values, place[indices]
