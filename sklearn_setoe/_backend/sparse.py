"""Sparse-dense products, as forward calls of ``embedding_bag``.

Unlike ``torch.sparse``, its cost hardly grows with the width of the dense side,
and it sums each row in a fixed order, with no atomic adds.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from .runtime import to_tensor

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
        return self.reduce(dense, "sum")

    def maximum(self, dense: Tensor) -> Tensor:
        """Return for each row the maximum of the rows of ``dense`` that it names."""
        return self.reduce(dense, "max")

    def reduce(self, dense: Tensor, mode: str) -> Tensor:
        rows = embedding_bag(
            self.indices,
            dense,
            self.indptr,
            mode=mode,
            per_sample_weights=self.data if mode == "sum" else None,
            include_last_offset=True,
        )
        return rows if self.then is None else self.then.reduce(rows, mode)


class LinearMap:
    """A fixed sparse matrix, through whose products autograd can pass."""

    def __init__(self, matrix: csr_array, dtype: type, device: str) -> None:
        self._source, self._dtype, self._device = matrix, dtype, device

    @cached_property
    def matrix(self) -> SparseMatrix:
        return SparseMatrix.from_scipy(self._source, self._dtype, self._device)

    @cached_property
    def transposed(self) -> SparseMatrix:
        return SparseMatrix.from_scipy(self._source.T.tocsr(), self._dtype, self._device)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if not dense.requires_grad:
            return self.matrix @ dense
        return _Product.apply(dense, self)  # type: ignore[no-untyped-call, no-any-return]


class _Product(torch.autograd.Function):
    """The gradient is a product with the stored transpose. Torch's own would add atomically."""

    @staticmethod
    def forward(ctx: Any, dense: Tensor, linear: LinearMap) -> Tensor:
        ctx.linear = linear
        return linear.matrix @ dense.detach()

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, None]:
        return ctx.linear.transposed @ grad_output.contiguous(), None
