"""Statistics of each set's members."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._data.arrays import Array, renumber
from .runtime import to_tensor
from .sparse import LinearMap, SparseMatrix, distinct


class Pooling:
    """Pools fixed sets, on a device.

    Every statistic of a set with no member is 0. ``weights`` is a column with a learned weight
    for each item, or None.
    """

    def __init__(self, sets: SparseMatrix, n_items: int) -> None:
        """``sets`` holds the members' amounts."""
        self._sets, self._n_items = sets, n_items
        amounts = sets._replace(indices=torch.zeros_like(sets.indices)).in_pieces()
        self._totals = amounts @ sets.data.new_ones(1, 1)
        self._owners = sets.rows_of_entries()
        self.mean = LinearMap(
            sets._replace(data=sets.data / self._totals.view(-1).index_select(0, self._owners)),
            n_items,
        )
        each = torch.arange(n_items, dtype=torch.int32, device=sets.data.device)
        self._is_identity = (
            len(self._totals) == len(sets.indices) == n_items
            and torch.equal(sets.indices, each)
            and torch.equal(self._owners, each)
            and bool((sets.data == 1).all())
        )

    @classmethod
    def of(cls, membership: csr_array, dtype: type, device: str) -> tuple[Pooling, Array]:
        """Return the pooling of these sets, and the items whose vectors it takes."""
        items, columns = renumber(membership.indices, membership.shape[1])
        indices, indptr = (to_tensor(a, np.int32, device) for a in (columns, membership.indptr))
        return cls(
            SparseMatrix(indices, indptr, to_tensor(membership.data, dtype, device)), len(items)
        ), items

    def take(self, rows: Tensor) -> tuple[Pooling, Tensor]:
        """Return the pooling of some sets, and the items whose vectors it takes."""
        sets = self._sets.take(rows)
        items, columns = distinct(sets.indices, self._n_items)
        return Pooling(sets._replace(indices=columns.int()), len(items)), items

    def sum_by_item(self, by_set: Tensor) -> Tensor:
        """Sum a column with a value for each set, over the sets that hold each item."""
        pattern = self.mean.transposed
        return pattern._replace(data=torch.ones_like(pattern.data)) @ by_set

    def pool(self, vectors: Tensor, kind: str, weights: Tensor | None) -> Tensor:
        """Return the members' mean, sum, min or max."""
        if self._is_identity and weights is None:
            return vectors
        if kind in ("min", "max"):
            return self._extreme(vectors, kind)
        mean, total = self._average(vectors, weights)
        return mean if kind == "mean" else mean * total

    def with_gradient(
        self, vectors: Tensor, summed: bool, factor: Tensor | None, smoothing: float
    ) -> tuple[Tensor, Callable[[Tensor], list[Tensor]]]:
        """Return the default model's set vectors, and the map from their gradient to the inputs'.

        They are the mean or sum, and with a ``factor`` the standard deviation times its size.
        Left to autograd, this makes a small fit take 1.7 times as long.
        """

        def scaled(values: Tensor) -> Tensor:
            return values * self._totals if summed else values

        if factor is None:
            if self._is_identity:
                return vectors, lambda gradient: [gradient]
            return scaled(self.mean @ vectors), lambda grad: [self.mean.transposed @ scaled(grad)]
        (mean, deviation, _), size = self.moments(vectors, None, smoothing), factor.abs()

        def backward(gradient: Tensor) -> list[Tensor]:
            grad_mu, grad_sigma = gradient.chunk(2, dim=1)
            # deviation**2 is the mean square less the squared mean.
            rate = (grad_sigma * size).div_(deviation)
            grad_moments = torch.cat([scaled(grad_mu).addcmul(rate, mean, value=-1.0), rate], 1)
            direct, through_squares = (self.mean.transposed @ grad_moments).chunk(2, dim=1)
            return [
                direct.addcmul(through_squares, vectors),
                (grad_sigma * deviation).sum() * factor.sign(),
            ]

        return torch.cat([scaled(mean), deviation * size], dim=1), backward

    def moments(
        self, vectors: Tensor, weights: Tensor | None, smoothing: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the members' mean, standard deviation and summed weight, from one product."""
        both, total = self._average(torch.cat([vectors, vectors * vectors], dim=1), weights)
        mean, mean_square = both.chunk(2, dim=1)
        return (
            mean,
            (mean_square.addcmul(mean, mean, value=-1.0).relu() + smoothing**2).sqrt(),
            total,
        )

    def _average(self, values: Tensor, weights: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return each set's mean of ``values``, and its members' summed weight."""
        if weights is None:
            return self.mean @ values, self._totals
        both = self.mean @ torch.cat([values * weights, weights], dim=1)
        sums, total = both.split_with_sizes([values.shape[1], 1], dim=1)
        total = total.clamp(min=1e-18)  # of an empty set
        return sums / total, total * self._totals

    @cached_property
    def _has_amounts(self) -> bool:
        return bool((self._sets.data != 1).any())

    def _extreme(self, vectors: Tensor, kind: str) -> Tensor:
        if self._has_amounts:
            raise ValueError(
                f"pooling={kind!r} has no meaning for weighted members. Pass sets > 0, "
                "or use pooling='mean' or 'sum'."
            )
        sign = 1.0 if kind == "max" else -1.0
        pooled: Tensor = _Maximum.apply(sign * vectors, self)  # type: ignore[no-untyped-call]
        return sign * pooled

    @cached_property
    def memberships(self) -> tuple[LinearMap, LinearMap]:
        """The maps that copy a set's row, and an item's, to each membership."""
        data = self._sets.data
        each = torch.arange(len(data) + 1, dtype=torch.int32, device=data.device)
        of_set = LinearMap(
            SparseMatrix(self._owners, each, torch.ones_like(data)), len(self._totals)
        )
        return of_set, LinearMap(
            SparseMatrix(self._sets.indices, each, torch.ones_like(data)), self._n_items
        )


class _Maximum(torch.autograd.Function):
    """Members that tie for the maximum share its gradient. Torch's own would add atomically."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor, pooling: Pooling) -> Tensor:
        pooled = pooling.mean.matrix.maximum(vectors)
        ctx.save_for_backward(vectors, pooled)
        ctx.pooling = pooling
        return pooled

    @staticmethod
    def backward(ctx: Any, grad_pooled: Tensor) -> tuple[Tensor, None]:
        (vectors, pooled), (of_set, of_item) = ctx.saved_tensors, ctx.pooling.memberships
        wins = (of_item.matrix @ vectors).eq_(of_set.matrix @ pooled)
        share = grad_pooled / (of_set.transposed @ wins).clamp_(min=1.0)
        return of_item.transposed @ wins.mul_(of_set.matrix @ share), None
