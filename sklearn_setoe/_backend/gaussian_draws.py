"""Factors ``Z`` of a covariance, with ``covariance = Z @ Z.T``, from its inverse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._data.arrays import Array
from .runtime import isolated, to_tensor
from .sparse import SparseMatrix
from .threads import in_parallel

_CG_ITER, _CG_TOL = 300, 0.003


def dense_factor(precision: Array, n_draws: int | None, rng: np.random.Generator) -> Array:
    """Return the exact factor, or one of ``n_draws`` random draws."""
    size = len(precision)
    noise: Array
    if n_draws is None:
        noise = np.eye(size)
    else:
        noise = rng.standard_normal((size, n_draws), dtype=np.float32) * np.float32(n_draws**-0.5)
    with isolated("cpu", precision.size):
        lower = torch.linalg.cholesky(torch.from_numpy(precision))
        right = to_tensor(noise, np.float64, "cpu")
        return np.asarray(torch.linalg.solve_triangular(lower.T, right, upper=True).numpy())


class _Product:
    """A product of sparse matrices that is never multiplied out."""

    def __init__(self, matrices: Sequence[csr_array]) -> None:
        self.n_rows = matrices[0].shape[0]
        self._forth = [SparseMatrix.from_scipy(m, np.float32, "cpu") for m in matrices[::-1]]
        self._back = [SparseMatrix.from_scipy(m.T.tocsr(), np.float32, "cpu") for m in matrices]

    def times(self, dense: Tensor) -> Tensor:
        return reduce(lambda x, matrix: matrix @ x, self._forth, dense)

    def transposed_times(self, dense: Tensor) -> Tensor:
        return reduce(lambda x, matrix: matrix @ x, self._back, dense)


class Sampler:
    """Draws from a Gaussian whose precision is too large to be factored.

    The precision is the prior's plus ``R.T @ R``, for each ``R = root @ jacobian``. Each of
    ``roots`` is a product of matrices. ``inverse_blocks``, of shape (n_items, dim, dim), holds the
    inverses of the precision's diagonal blocks.
    """

    def __init__(
        self,
        jacobian: csr_array,
        roots: Sequence[Sequence[csr_array]],
        prior_precision: float,
        inverse_blocks: Array,
    ) -> None:
        self._jacobian, self._roots = _Product([jacobian]), [_Product(root) for root in roots]
        self._prior_precision, self._size = prior_precision, jacobian.shape[1]
        self._inverse_blocks = to_tensor(inverse_blocks, np.float32, "cpu")

    def draw(self, n_draws: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return draws, and each item's own part of them, both of shape (n_items, dim, n_draws).

        A draw solves ``precision @ z = b``, for a random ``b`` whose covariance is the precision.
        An item's own part is how far it lies from where the other items' draws would put it.
        """

        def noise(n_rows: int, seed: int) -> Tensor:
            shape = n_rows, n_draws
            return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape, np.float32))

        *seeds, prior_seed = rng.integers(2**63, size=len(self._roots) + 1).tolist()
        with isolated("cpu", self._size * n_draws):
            right = self._to_items(
                in_parallel(
                    lambda job: job[0].transposed_times(noise(job[0].n_rows, job[1])),
                    list(zip(self._roots, seeds, strict=True)),
                    self._inverse_blocks.device,
                )
            )
            right.add_(noise(self._size, prior_seed), alpha=self._prior_precision**0.5)
            own, shape = self._by_blocks(right), (len(self._inverse_blocks), -1, n_draws)
            return self._solve(right).view(shape).numpy(), own.view(shape).numpy()

    def _to_items(self, by_set: Iterator[Tensor]) -> Tensor:
        return self._jacobian.transposed_times(reduce(Tensor.add_, by_set))

    def _by_precision(self, z: Tensor) -> Tensor:
        by_set = self._jacobian.times(z)
        parts = in_parallel(lambda r: r.transposed_times(r.times(by_set)), self._roots, z.device)
        return self._to_items(parts).add_(z, alpha=self._prior_precision)

    def _by_blocks(self, z: Tensor) -> Tensor:
        blocks = self._inverse_blocks
        return torch.bmm(blocks, z.view(*blocks.shape[:2], -1)).view_as(z)

    def _solve(self, residual: Tensor) -> Tensor:
        """Run conjugate gradients, preconditioned by the blocks. ``residual`` is overwritten."""
        z, direction = torch.zeros_like(residual), self._by_blocks(residual)
        left = first = (residual * direction).sum(0)
        for _ in range(_CG_ITER):
            pushed = self._by_precision(direction)
            step = left / (direction * pushed).sum(0).clamp_(min=1e-30)
            z.addcmul_(direction, step)
            scaled = self._by_blocks(residual.addcmul_(pushed, step, value=-1.0))
            last, left = left, (residual * scaled).sum(0)
            if left.sum() < _CG_TOL**2 * first.sum():
                break
            direction = scaled.addcmul_(direction, left / last.clamp(min=1e-30))
        return z
