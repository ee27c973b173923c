"""Factors ``Z`` of a covariance, with ``covariance = Z @ Z.T``, from its inverse."""

from __future__ import annotations

import math

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._data.arrays import Array, slices
from .runtime import isolated, to_tensor
from .sparse import SparseMatrix

_NUMBERS_AT_ONCE = 2**26
_CG_ITER, _CG_TOL = 300, 0.003


@isolated("cpu", math.inf)
def dense_factor(precision: Array, n_draws: int | None, rng: np.random.Generator) -> Array:
    """Return the exact factor, or one of ``n_draws`` random draws."""
    noise = (
        np.eye(len(precision)) if n_draws is None else _noise(rng, len(precision), n_draws, n_draws)
    )
    lower, right = (
        torch.linalg.cholesky(torch.from_numpy(precision)),
        to_tensor(noise, np.float64, "cpu"),
    )
    return np.asarray(torch.linalg.solve_triangular(lower.T, right, upper=True).numpy())


@isolated("cpu", math.inf)
def sampled_factor(
    jacobian: csr_array,
    roots: list[tuple[csr_array, csr_array]],
    prior_precision: float,
    n_draws: int,
    rng: np.random.Generator,
) -> Array:
    """Solve ``precision @ z = b`` by conjugate gradients, for random ``b`` of that covariance.

    The precision is the prior's plus ``R.T @ R``, for each ``R = A @ B @ jacobian`` of ``roots``.
    """

    def both_ways(matrix: csr_array) -> list[SparseMatrix]:
        return [SparseMatrix.from_scipy(m, np.float32, "cpu") for m in (matrix, matrix.T.tocsr())]

    to_sets, from_sets = both_ways(jacobian)
    terms = [(*both_ways(by_pair), *both_ways(by_set)) for by_pair, by_set in roots]

    def back(by_answer: list[Tensor]) -> Tensor:
        parts = [t[3] @ (t[1] @ values) for t, values in zip(terms, by_answer, strict=True)]
        return from_sets @ sum(parts[1:], parts[0])

    def precision(z: Tensor) -> Tensor:
        by_set = to_sets @ z
        return back([t[0] @ (t[2] @ by_set) for t in terms]).add_(z, alpha=prior_precision)

    size, lengths = jacobian.shape[1], [pair.shape[0] for pair, _ in roots]
    at_once = min(n_draws, max(16, _NUMBERS_AT_ONCE // max(2 * max(lengths), size)))
    found = np.empty((size, n_draws), dtype=np.float32)
    for span in slices(n_draws, at_once):
        *noise, prior = (
            torch.from_numpy(_noise(rng, n, found[:, span].shape[1], n_draws))
            for n in (*lengths, size)
        )
        residual = back(noise).add_(prior, alpha=prior_precision**0.5)
        if span.start == 0:  # the variance of b is the precision's diagonal
            scale = residual.square().mean(1, keepdim=True).reciprocal_()
        z, direction = torch.zeros_like(residual), residual * scale
        left = first = (residual * direction).sum(0)
        for _ in range(_CG_ITER):
            pushed = precision(direction)
            step = left / (direction * pushed).sum(0).clamp_(min=1e-30)
            z.addcmul_(direction, step)
            scaled = residual.addcmul_(pushed, step, value=-1.0) * scale
            last, left = left, (residual * scaled).sum(0)
            if left.sum() < _CG_TOL**2 * first.sum():
                break
            direction = scaled.addcmul_(direction, left / last.clamp(min=1e-30))
        found[:, span] = z.numpy()
    return found


def _noise(rng: np.random.Generator, n_rows: int, n_columns: int, n_draws: int) -> Array:
    """Return some columns of ``n_draws``, whose outer products add up to about the identity."""
    return rng.standard_normal((n_rows, n_columns), dtype=np.float32) * np.float32(n_draws**-0.5)
