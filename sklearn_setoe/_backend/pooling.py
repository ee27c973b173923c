"""From item vectors to each set's ``[mu, sigma]``, and the gradient back."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._records import Model, renumber
from .runtime import to_tensor
from .sparse import SparseMatrix

# Maps the features' gradient to those of the item vectors and the spread weight.
Pullback = Callable[[Tensor], tuple[Tensor, Tensor | None]]


class Pooling:
    """Pools fixed sets, of whose members it takes the vectors in ``items`` order.

    A set with no member has ``mu = 0`` and no spread.
    """

    def __init__(self, membership: csr_array, dtype: type, device: str) -> None:
        self._dtype, self._device = dtype, device
        self.items, columns = renumber(membership.indices, membership.shape[1])
        self.totals = membership.sum(axis=1)
        sizes = np.diff(membership.indptr)
        self.has_spread = bool(sizes.max() > 1)
        self.shares = csr_array(
            (membership.data / np.repeat(self.totals, sizes), columns, membership.indptr),
            shape=(len(sizes), len(self.items)),
        )
        self._mean = SparseMatrix.from_scipy(self.shares, dtype, device)
        self._totals = to_tensor(self.totals[:, None], dtype, device)

    @cached_property
    def _mean_transposed(self) -> SparseMatrix:
        return SparseMatrix.from_scipy(self.shares.T.tocsr(), self._dtype, self._device)

    def __call__(
        self, vectors: Tensor, weight: Tensor | None, model: Model, smoothing: float
    ) -> tuple[Tensor, Pullback]:
        """Return ``[mu, sigma]``, or ``mu`` alone if there is no spread ``weight``."""
        dim = vectors.shape[1]

        def scaled(mean: Tensor) -> Tensor:
            return mean * self._totals if model.pooling == "sum" else mean

        if weight is None:
            return (
                scaled(self._mean @ vectors),
                lambda gradient: (self._mean_transposed @ scaled(gradient), None),
            )

        moments = self._mean @ torch.cat([vectors, vectors.square()], dim=1)
        mean = moments[:, :dim]
        variance = (moments[:, dim:] - mean.square()).clamp_(min=0.0)
        deviation = variance.add_(smoothing**2).sqrt_()
        sigma = deviation * weight.abs()
        bound = None if model.max_variance is None else model.max_variance**0.5
        if bound is not None:
            sigma.clamp_(max=bound)

        def pullback(gradient: Tensor) -> tuple[Tensor, Tensor]:
            by_mu, by_sigma = gradient[:, :dim], gradient[:, dim:]
            if bound is not None:
                by_sigma = by_sigma * (sigma < bound)
            # d sigma / d x = weight * share * (x - mean) / deviation
            rate = (by_sigma / deviation).mul_(weight.abs())
            back = self._mean_transposed @ torch.cat(
                [scaled(by_mu).addcmul(rate, mean, value=-1.0), rate], dim=1
            )
            return (
                back[:, :dim].addcmul(back[:, dim:], vectors),
                (by_sigma * deviation).sum() * weight.sign(),
            )

        return torch.cat([scaled(mean), sigma], dim=1), pullback
