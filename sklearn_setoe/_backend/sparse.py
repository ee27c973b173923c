"""Sparse-dense products, as forward calls of ``embedding_bag``.

Unlike ``torch.sparse``, its cost hardly grows with the width of the dense side,
and it sums each row in a fixed order, with no atomic adds.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .runtime import to_tensor

# Differences are formed this many numbers at a time, so that they stay in cache.
_CHUNK = {"cpu": 2**19}
_ACCELERATOR_CHUNK = 2**26
# One thread sums a row. Longer rows are summed in pieces, which also loses fewer digits.
_LONGEST_ROW = 4096


class SparseMatrix(NamedTuple):
    """A CSR matrix on a device. If there is a ``then``, it adds up pieces of rows."""

    indices: Tensor
    indptr: Tensor
    data: Tensor
    then: SparseMatrix | None = None

    @classmethod
    def from_scipy(cls, matrix: csr_array, dtype: type, device: str) -> SparseMatrix:
        indptr, then = matrix.indptr, None
        if matrix.nnz > _LONGEST_ROW and (sizes := np.diff(indptr)).max() > _LONGEST_ROW:
            # Cuts count from a row's start, so that equal rows have equal sums.
            counts = -(-sizes // _LONGEST_ROW)
            ends = np.concatenate([[0], np.cumsum(counts)])
            each = np.arange(ends[-1])
            starts = np.repeat(indptr[:-1] - _LONGEST_ROW * ends[:-1], counts)
            indptr = np.append(starts + _LONGEST_ROW * each, matrix.nnz)
            then = cls.from_scipy(csr_array((np.ones(len(each)), each, ends)), dtype, device)
        return cls(
            to_tensor(matrix.indices, np.int32, device),
            to_tensor(indptr, np.int32, device),
            to_tensor(matrix.data, dtype, device),
            then,
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self._reduce(dense, 0)

    def maximum(self, dense: Tensor) -> Tensor:
        """Return for each row the maximum of the rows of ``dense`` that it names."""
        return self._reduce(dense, 2)

    def _reduce(self, dense: Tensor, mode: int) -> Tensor:
        # The operator itself: on small inputs, its wrapper's checks cost as much as it does.
        weights = None if mode else self.data
        rows = torch.embedding_bag(
            dense, self.indices, self.indptr, False, mode, False, weights, True
        )[0]
        return rows if self.then is None else self.then._reduce(rows, mode)


class PairDifferences:
    """Differences between listed pairs of rows of a table."""

    def __init__(self, max_pairs: int, table: Tensor) -> None:
        chunk = _CHUNK.get(table.device.type, _ACCELERATOR_CHUNK) // table.shape[1]
        self._chunk = n = max(1, min(max_pairs, chunk))
        self._indptr = torch.arange(0, 2 * n + 1, 2, dtype=torch.int32, device=table.device)
        self._signs = table.new_ones(2 * n)
        self._signs[1::2] = -1.0

    def __call__(self, table: Tensor, ends: Tensor) -> Iterator[Tensor]:
        """Yield row ``ends[2 * i]`` less row ``ends[2 * i + 1]``, a chunk at a time."""
        for start in range(0, ends.shape[0], 2 * self._chunk):
            part = ends[start : start + 2 * self._chunk]
            n = part.shape[0]
            yield SparseMatrix(part, self._indptr[: n // 2 + 1], self._signs[:n]) @ table
