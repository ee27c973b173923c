"""The distance between two sets: the Euclidean distance between their ``[mu, sigma]``."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from .._data.arrays import Array
from .runtime import isolated, to_tensor
from .sparse import SparseMatrix

# Differences are formed this many numbers at a time, so that they stay in cache.
_CHUNK = {"cpu": 2**17}
_ACCELERATOR_CHUNK = 2**26


def squared_lengths(differences: Tensor, ones: Tensor | None = None) -> Tensor:
    """Sum the squares of each row.

    A product with ``ones`` is several times faster on few columns. It overwrites ``differences``,
    and may round equal rows differently, so it serves training alone.
    """
    return differences.square().sum(-1) if ones is None else differences.square_().mv(ones)


def table_of_squared_distances(first: Tensor, second: Tensor) -> Tensor:
    """Return them for every pair of rows, by one product. Short ones lose some digits."""
    lengths = squared_lengths(first)[:, None] + squared_lengths(second)
    return lengths.addmm_(first, second.T, alpha=-2.0).clamp_(min=0.0)


def distances_between(first: Array, second: Array) -> Array:
    """Return the distances along the last axis. Leading axes broadcast."""
    with isolated("cpu"):
        return squared_lengths(to_tensor(first - second, np.float64, "cpu")).sqrt().numpy()


class PairDistances:
    """Squared distances between listed pairs of rows of tables like ``table``."""

    def __init__(self, max_pairs: int, table: Tensor, *, keep_ties: bool) -> None:
        chunk = _CHUNK.get(table.device.type, _ACCELERATOR_CHUNK) // table.shape[1]
        self._chunk = n = max(1, min(max_pairs, chunk))
        self._indptr = torch.arange(0, 2 * n + 1, 2, dtype=torch.int32, device=table.device)
        self._signs = table.new_ones(2 * n)
        self._signs[1::2] = -1.0
        self._ones = None if keep_ties else table.new_ones(table.shape[1])

    def __call__(self, table: Tensor, ends: Tensor) -> Tensor:
        """Return the squared distance of rows ``ends[2 * i]`` and ``ends[2 * i + 1]``."""
        found = []
        for start in range(0, ends.shape[0], 2 * self._chunk):
            part = ends[start : start + 2 * self._chunk]
            n = part.shape[0]
            subtract = SparseMatrix(part, self._indptr[: n // 2 + 1], self._signs[:n])
            found.append(squared_lengths(subtract @ table, self._ones))
        return found[0] if len(found) == 1 else torch.cat(found)
