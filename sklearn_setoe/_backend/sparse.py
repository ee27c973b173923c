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

from .runtime import to_tensor

# One thread sums a row. Longer rows are summed in pieces, which also loses fewer digits.
_LONGEST_ROW = 4096


def distinct(keys: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """Return the sorted distinct ``keys``, all below ``bound``, and each key's place."""
    if bound > 16 * len(keys):
        found: tuple[Tensor, Tensor] = torch.unique(keys, return_inverse=True)
        return found
    present = keys.new_zeros(bound, dtype=torch.bool).index_fill_(0, keys.long(), True)
    return present.nonzero().flatten().to(keys.dtype), present.cumsum(0).sub_(1).index_select(
        0, keys
    )


def row_starts(rows: Tensor, n_rows: int) -> Tensor:
    """Return the ``indptr`` of a matrix whose entries are in these ``rows``."""
    return torch.bincount(rows + 1, minlength=n_rows + 1).cumsum(0).int()


class SparseMatrix(NamedTuple):
    """A CSR matrix on a device. If there is a ``then``, it adds up pieces of rows."""

    indices: Tensor
    indptr: Tensor
    data: Tensor
    then: SparseMatrix | None = None

    @classmethod
    def whole(cls, matrix: csr_array, dtype: type, device: str) -> SparseMatrix:
        indices, indptr = (to_tensor(a, np.int32, device) for a in (matrix.indices, matrix.indptr))
        return cls(indices, indptr, to_tensor(matrix.data, dtype, device))

    @classmethod
    def from_scipy(cls, matrix: csr_array, dtype: type, device: str) -> SparseMatrix:
        return cls.whole(matrix, dtype, device).in_pieces()

    def in_pieces(self) -> SparseMatrix:
        """Cut long rows. Cuts count from a row's start, so that equal rows have equal sums."""
        if len(self.indices) <= _LONGEST_ROW or (sizes := self.indptr.diff()).max() <= _LONGEST_ROW:
            return self
        counts = (sizes + (_LONGEST_ROW - 1)) // _LONGEST_ROW
        ends = torch.constant_pad_nd(counts.cumsum(0), (1, 0)).int()
        starts = torch.repeat_interleave(self.indptr[:-1] - _LONGEST_ROW * ends[:-1].long(), counts)
        each = torch.arange(len(starts), dtype=torch.int32, device=starts.device)
        indptr = torch.cat([(starts + _LONGEST_ROW * each.long()).int(), self.indptr[-1:]])
        then = SparseMatrix(each, ends, self.data.new_ones(len(each)))
        return SparseMatrix(self.indices, indptr, self.data, then.in_pieces())

    def rows_of_entries(self) -> Tensor:
        return torch.repeat_interleave(self.indptr.diff(), output_size=len(self.indices))

    def transposed(self, n_columns: int) -> SparseMatrix:
        order = torch.argsort(self.indices, stable=True)
        return SparseMatrix(
            self.rows_of_entries()[order], row_starts(self.indices, n_columns), self.data[order]
        )

    def take(self, rows: Tensor) -> SparseMatrix:
        starts = self.indptr[rows]
        sizes = self.indptr[rows + 1] - starts
        indptr = torch.constant_pad_nd(sizes.cumsum(0), (1, 0)).int()
        places = torch.repeat_interleave(starts - indptr[:-1], sizes)
        places += torch.arange(len(places), dtype=torch.int32, device=places.device)
        return SparseMatrix(self.indices[places], indptr, self.data[places])

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self.reduce(dense, "sum")

    def maximum(self, dense: Tensor) -> Tensor:
        """Return for each row the maximum of the rows of ``dense`` that it names."""
        return self.reduce(dense, "max")

    def reduce(self, dense: Tensor, mode: str) -> Tensor:
        # The operator itself. Its wrapper in torch.nn takes longer than a small product does.
        weights, code = (self.data, 0) if mode == "sum" else (None, 2)
        rows = torch.embedding_bag(
            dense, self.indices, self.indptr, False, code, False, weights, True
        )[0]
        return rows if self.then is None else self.then.reduce(rows, mode)


class LinearMap:
    """A fixed sparse matrix, through whose products autograd can pass."""

    def __init__(self, matrix: SparseMatrix, n_columns: int) -> None:
        self._whole, self._n_columns, self.matrix = matrix, n_columns, matrix.in_pieces()

    @cached_property
    def transposed(self) -> SparseMatrix:
        return self._whole.transposed(self._n_columns).in_pieces()

    def take(self, rows: Tensor) -> LinearMap:
        return LinearMap(self._whole.take(rows), self._n_columns)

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
