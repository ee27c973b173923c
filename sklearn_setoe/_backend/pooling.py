"""Statistics of each set's members, each with the map that takes a gradient back."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._records import renumber
from .networks import Tensors
from .runtime import to_tensor
from .sparse import SparseMatrix

# Takes a statistic's gradient, stores that of any item weights, and returns the vectors'.
Pullback = Callable[[Tensor, Tensors], Tensor]


class Pooling:
    """Pools fixed sets, of whose members it takes the vectors in ``items`` order.

    Every statistic of a set with no member is 0.
    """

    def __init__(self, membership: csr_array, dtype: type, device: str) -> None:
        self._dtype, self._device = dtype, device
        self.items, columns = renumber(membership.indices, membership.shape[1])
        self.totals = membership.sum(axis=1)
        self._sizes = sizes = np.diff(membership.indptr)
        self._weighted = bool((membership.data != 1).any())
        self.shares = csr_array(
            (membership.data / np.repeat(self.totals, sizes), columns, membership.indptr),
            shape=(len(sizes), len(self.items)),
        )
        self._totals = to_tensor(self.totals[:, None], dtype, device)
        self._is_identity = (
            not self._weighted
            and bool((sizes == 1).all())
            and np.array_equal(columns, np.arange(len(sizes)))
        )

    def _on_device(self, matrix: csr_array) -> SparseMatrix:
        return SparseMatrix.from_scipy(matrix, self._dtype, self._device)

    @cached_property
    def _mean(self) -> SparseMatrix:
        return self._on_device(self.shares)

    @cached_property
    def _mean_transposed(self) -> SparseMatrix:
        return self._on_device(self.shares.T.tocsr())

    @cached_property
    def _members(self) -> tuple[Tensor, SparseMatrix, SparseMatrix]:
        """Each membership's set, and the sums of memberships by set and by item."""
        n = self.shares.nnz
        ones, each = np.ones(n), np.arange(n)
        by_set = csr_array((ones, each, self.shares.indptr), (len(self._sizes), n))
        by_item = csr_array((ones, (self.shares.indices, each)), (len(self.items), n))
        owner = np.repeat(np.arange(len(self._sizes)), self._sizes)
        return (
            to_tensor(owner, np.int32, self._device),
            self._on_device(by_set),
            self._on_device(by_item),
        )

    def pool(self, vectors: Tensor, kind: str, params: Tensors) -> tuple[Tensor, Pullback]:
        """Return the members' mean, sum, min or max."""
        if self._is_identity and "log_weight" not in params:
            return vectors, lambda gradient, _: gradient
        if kind in ("min", "max"):
            return self._extreme(vectors, kind)
        mean, size, back = self._average(vectors, params)
        if kind == "mean":
            return mean, lambda gradient, found: back(gradient, None, found)
        return mean * size, lambda by_sum, found: back(by_sum * size, by_sum * mean, found)

    def pool_with_deviation(
        self, vectors: Tensor, kind: str, params: Tensors, smoothing: float
    ) -> tuple[Tensor, Tensor, Callable[[Tensor, Tensor, Tensors], Tensor]]:
        """Return :meth:`pool` and the members' standard deviation, from one product."""
        dim = vectors.shape[1]
        moments, size, back = self._average(torch.cat([vectors, vectors.square()], dim=1), params)
        mean = moments[:, :dim]
        variance = (moments[:, dim:] - mean.square()).clamp_(min=0.0)
        deviation = variance.add_(smoothing**2).sqrt_()
        pooled, unpool = mean * size if kind == "sum" else mean, None
        if kind in ("min", "max"):
            pooled, unpool = self._extreme(vectors, kind)

        def pullback(by_pooled: Tensor, by_deviation: Tensor, found: Tensors) -> Tensor:
            # deviation**2 is the mean square less the squared mean.
            rate = by_deviation / deviation
            by_mean = 0.0 if unpool else by_pooled * size if kind == "sum" else by_pooled
            by_moments = torch.cat([by_mean - rate * mean, rate.mul_(0.5)], dim=1)
            both = back(by_moments, by_pooled * mean if kind == "sum" else None, found)
            by_vectors = both[:, :dim].addcmul(both[:, dim:], vectors, value=2.0)
            return by_vectors.add_(unpool(by_pooled, found)) if unpool else by_vectors

        return pooled, deviation, pullback

    def _average(
        self, values: Tensor, params: Tensors
    ) -> tuple[Tensor, Tensor, Callable[[Tensor, Tensor | None, Tensors], Tensor]]:
        """Return each set's mean of ``values``, its summed weight, and their pullback.

        That takes the gradient of the mean, and columns that add up to that of the weight.
        """
        if "log_weight" not in params:
            return self._mean @ values, self._totals, lambda by, *_: self._mean_transposed @ by
        weights = params["log_weight"].exp()
        padded = torch.constant_pad_nd(values, (0, 1), 1.0)
        sums = self._mean @ (padded * weights)
        total = sums[:, -1:].clamp(min=1e-30)  # of an empty set
        mean = sums[:, :-1] / total

        def pullback(by_mean: Tensor, by_size: Tensor | None, found: Tensors) -> Tensor:
            by_sums = by_mean / total
            by_total = -(by_sums * mean).sum(1, keepdim=True)
            if by_size is not None:
                by_total += by_size.sum(1, keepdim=True) * self._totals
            back = (self._mean_transposed @ torch.cat([by_sums, by_total], dim=1)).mul_(weights)
            found["log_weight"] = (back * padded).sum(1, keepdim=True)
            return back[:, :-1].contiguous()

        return mean, total * self._totals, pullback

    def _extreme(self, vectors: Tensor, kind: str) -> tuple[Tensor, Pullback]:
        if self._weighted:
            raise ValueError(
                f"pooling={kind!r} has no meaning for weighted members. Pass sets > 0, "
                "or use pooling='mean' or 'sum'."
            )
        sign, indices = 1.0 if kind == "max" else -1.0, self._mean.indices
        pooled = sign * self._mean.maximum(sign * vectors)

        def pullback(gradient: Tensor, found: Tensors) -> Tensor:
            # Members that tie for the extreme share its gradient.
            owner, by_set, by_item = self._members
            wins = vectors.index_select(0, indices).eq_(pooled.index_select(0, owner))
            share = gradient / (by_set @ wins).clamp_(min=1.0)
            return by_item @ wins.mul_(share.index_select(0, owner))

        return pooled, pullback
