"""Statistics of each set's members."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._data.arrays import renumber
from .runtime import to_tensor
from .sparse import LinearMap


class Pooling:
    """Pools fixed sets, of whose members it takes the vectors in ``items`` order.

    Every statistic of a set with no member is 0. ``weights`` is a column with a learned weight
    for each item, or None.
    """

    def __init__(self, membership: csr_array, dtype: type, device: str) -> None:
        self._dtype, self._device = dtype, device
        self.items, columns = renumber(membership.indices, membership.shape[1])
        totals, sizes = membership.sum(axis=1), np.diff(membership.indptr)
        self._has_amounts = bool((membership.data != 1).any())
        self.shares = csr_array(
            (membership.data / np.repeat(totals, sizes), columns, membership.indptr),
            shape=(len(sizes), len(self.items)),
        )
        self.mean = LinearMap(self.shares, dtype, device)
        self._totals = to_tensor(totals[:, None], dtype, device)
        self._is_identity = (
            not self._has_amounts
            and bool((sizes == 1).all())
            and np.array_equal(columns, np.arange(len(sizes)))
        )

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
        n, sizes = self.shares.nnz, np.diff(self.shares.indptr)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        of_set, of_item = (
            LinearMap(
                csr_array((np.ones(n), rows, np.arange(n + 1)), (n, size)),
                self._dtype,
                self._device,
            )
            for rows, size in zip((owners, self.shares.indices), self.shares.shape, strict=True)
        )
        return of_set, of_item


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
