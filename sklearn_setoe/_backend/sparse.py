"""Sparse-dense products, as forward calls of ``embedding_bag``.

Unlike ``torch.sparse``, its cost hardly grows with the width of the dense side,
and it sums each row in a fixed order, with no atomic adds.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from .runtime import to_tensor

# Differences are formed this many numbers at a time, so that they stay in cache.
_CHUNK = {"cpu": 2**19}
_ACCELERATOR_CHUNK = 2**26


class SparseMatrix(NamedTuple):
    """A CSR matrix on a device."""

    indices: Tensor
    indptr: Tensor
    data: Tensor

    @classmethod
    def from_scipy(cls, matrix: csr_array, dtype: type, device: str) -> SparseMatrix:
        return cls(
            to_tensor(matrix.indices, np.int32, device),
            to_tensor(matrix.indptr, np.int32, device),
            to_tensor(matrix.data, dtype, device),
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        return embedding_bag(
            self.indices,
            dense,
            self.indptr,
            mode="sum",
            per_sample_weights=self.data,
            include_last_offset=True,
        )


class PairDistances:
    """Euclidean distances between listed pairs of rows of a table."""

    def __init__(self, max_pairs: int, table: Tensor) -> None:
        chunk = _CHUNK.get(table.device.type, _ACCELERATOR_CHUNK) // table.shape[1]
        self._chunk = n = max(1, min(max_pairs, chunk))
        self._indptr = 2 * torch.arange(n + 1, dtype=torch.int32, device=table.device)
        self._signs = table.new_tensor([1.0, -1.0]).repeat(n)

    def __call__(self, table: Tensor, ends: Tensor) -> Tensor:
        """Return the distance between rows ``ends[2 * i]`` and ``ends[2 * i + 1]``."""
        distances = table.new_empty(len(ends) // 2)
        for start in range(0, distances.shape[0], self._chunk):
            out = distances[start : start + self._chunk]
            n = out.shape[0]
            difference = SparseMatrix(
                ends[2 * start : 2 * (start + n)],
                self._indptr[: n + 1],
                self._signs[: 2 * n],
            )
            torch.linalg.vector_norm(difference @ table, dim=1, out=out)
        return distances
