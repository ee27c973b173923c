"""A Gaussian around the fitted item vectors: Laplace's approximation, on the CPU.

Its precision is the answers' Fisher information plus a prior. Its covariance is only ever
held as a factor ``Z`` with ``covariance = Z @ Z.T``, exact or made of random draws.
"""

from __future__ import annotations

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.special import expit
from torch import Tensor

from .._records import Answers, Array, Model, pair_columns, slices
from .gaussians import set_features
from .inference import as_table
from .losses import LOSSES, SMOOTHING
from .pooling import Pooling
from .runtime import isolated, to_tensor
from .sparse import SparseMatrix

_MOST_DENSE = 2500  # parameters whose precision is factored as a dense matrix
_NUMBERS_AT_ONCE = 2**26
_CG_ITER, _CG_TOL = 300, 0.003


def linearised(model: Model, membership: csr_array) -> tuple[Array, csr_array]:
    """Return the sets' features, and their Jacobian by the item vectors, both flattened."""
    n_sets, members, dim = membership.shape[0], membership.indices, model.dim
    # With a vector of its own for each membership, one pullback gives a column for every set.
    apart = csr_array((membership.data, np.arange(len(members)), membership.indptr))
    arrays = as_table(model).parameters(members, spread=model.has_spread)
    with isolated("cpu"):
        params = {name: to_tensor(values, np.float64, "cpu") for name, values in arrays.items()}
        pooling = Pooling(apart, np.float64, "cpu")
        features, pullback = set_features(pooling, model, params["embedding"], params, SMOOTHING)
        width, parts = features.shape[1], []
        owner = np.repeat(np.arange(n_sets), np.diff(membership.indptr))
        for column, unit in enumerate(torch.eye(width, dtype=torch.float64, device="cpu")):
            slopes = pullback(unit.repeat(n_sets, 1), {}).numpy()
            member, axis = np.nonzero(slopes)
            parts.append(
                (slopes[member, axis], owner[member] * width + column, members[member] * dim + axis)
            )
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    shape = n_sets * width, membership.shape[1] * dim
    return features.numpy(), csr_array((values, (rows, columns)), shape)


class Posterior:
    """What is known of the item vectors, given the answers that were added.

    Everything else, such as the spread weight and the items' weights, counts as known.
    """

    def __init__(self, model: Model, membership: csr_array, prior_variance: float) -> None:
        self._model, self._prior = model, 1 / prior_variance
        self.features, self.jacobian = linearised(model, membership)
        # For each batch of answers, a root of its information: answers by pairs by features.
        self._terms: list[tuple[csr_array, csr_array]] = []
        self._dense: Array | None = None
        if self.jacobian.shape[1] <= _MOST_DENSE:
            self._dense = self._prior * np.eye(self.jacobian.shape[1])

    def pairs(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Return each pair's evidence in logits, and its gradient by the first set's features."""
        model = self._model
        difference = self.features.take(first, axis=0) - self.features.take(second, axis=0)
        distance = np.sqrt(np.einsum("ni,ni->n", difference, difference) + SMOOTHING**2)
        with isolated("cpu"):
            near = torch.from_numpy(distance * np.array([[1.0], [1 + 1e-6]]))
            here, beyond = LOSSES[model.loss].evidence(near, model.dim).numpy() / model.temperature
        return here, difference * ((beyond - here) / (1e-6 * distance**2))[:, None]

    def information(self, logits: Array) -> Array:
        """Return what one answer tells of its logit."""
        floor, s = self._model.floor, expit(logits.clip(-30, 30))
        p = floor + (1 - 2 * floor) * s
        return np.asarray(np.square((1 - 2 * floor) * s * (1 - s)) / (p * (1 - p)))

    def add(self, answers: Answers, information: Array | None = None) -> None:
        """Take in answers, each with its ``information`` or else with that of its logit."""
        n_sets, width = self.features.shape
        ends = answers.rows[:, pair_columns(answers.rows)].reshape(-1, 2).astype(np.int64)
        keys, pair_of = np.unique(ends.min(axis=1) * n_sets + ends.max(axis=1), return_inverse=True)
        first, second = np.divmod(keys, n_sets)
        evidence, slopes = self.pairs(first, second)
        by_set = csr_array(
            (
                np.hstack([slopes, -slopes]).ravel(),
                (np.stack([first, second], axis=1)[:, :, None] * width + np.arange(width)).ravel(),
                2 * width * np.arange(len(keys) + 1),
            ),
            shape=(len(keys), n_sets * width),
        )
        by_pair = csr_array(
            (np.tile([-1.0, 1.0], len(answers)), pair_of, 2 * np.arange(len(answers) + 1)),
            shape=(len(answers), len(keys)),
        )
        if information is None:
            logits = by_pair @ evidence
            information = self.information(logits) * (
                1 if answers.weights is None else answers.weights
            )
            information /= self._overstatement(answers, logits, by_pair, by_set)
        by_pair.data *= np.sqrt(information).repeat(2)
        if self._dense is None:
            self._terms.append((by_pair, by_set))
        else:
            among_sets = by_set.T @ ((by_pair.T @ by_pair) @ by_set)
            change = (self.jacobian.T @ (among_sets @ self.jacobian)).tocoo()
            self._dense[change.row, change.col] += change.data

    def _overstatement(
        self, answers: Answers, logits: Array, by_pair: csr_array, by_set: csr_array
    ) -> float:
        """Say how many times over the triplets of one question repeat each other.

        It is the variance of the questions' scores, beside that of independent triplets.
        """
        if answers.question is None:
            return 1.0
        wrong = expit(-answers.agreement(logits.copy()))
        scores = answers.agreement(wrong * (1 if answers.weights is None else answers.weights))
        each = np.arange(len(answers))
        together = csr_array((scores, (answers.question, each))) @ by_pair
        apart = csr_array((scores, (each, each))) @ by_pair
        # Along a few random directions of the sets' features.
        probes = by_set @ np.random.default_rng(0).normal(size=(by_set.shape[1], 8))
        sums, singles = (np.square(matrix @ probes).sum() for matrix in (together, apart))
        return max(1.0, float(sums / singles)) if singles else 1.0

    def factor(self, n_draws: int, rng: np.random.Generator, *, exact_up_to: int) -> Array:
        """Return ``Z``, with a row for each parameter. It is exact if they are few enough."""
        size = self.jacobian.shape[1]
        with isolated("cpu"):
            if self._dense is not None:
                noise = np.eye(size) if size <= exact_up_to else _noise(rng, size, n_draws, n_draws)
                lower = torch.linalg.cholesky(torch.from_numpy(self._dense))
                right = to_tensor(noise, np.float64, "cpu")
                return np.asarray(torch.linalg.solve_triangular(lower.T, right, upper=True).numpy())
            return self._draws(n_draws, rng)

    def _draws(self, n_draws: int, rng: np.random.Generator) -> Array:
        """Solve ``precision @ z = b`` by conjugate gradients, for ``b`` of that covariance."""

        def both_ways(matrix: csr_array) -> list[SparseMatrix]:
            return [
                SparseMatrix.from_scipy(m, np.float32, "cpu") for m in (matrix, matrix.T.tocsr())
            ]

        to_sets, from_sets = both_ways(self.jacobian)
        terms = [(*both_ways(by_pair), *both_ways(by_set)) for by_pair, by_set in self._terms]

        def back(by_answer: list[Tensor]) -> Tensor:
            parts = [t[3] @ (t[1] @ values) for t, values in zip(terms, by_answer, strict=True)]
            return from_sets @ sum(parts[1:], parts[0])

        def precision(z: Tensor) -> Tensor:
            by_set = to_sets @ z
            return back([t[0] @ (t[2] @ by_set) for t in terms]).add_(z, alpha=self._prior)

        size, lengths = self.jacobian.shape[1], [pair.shape[0] for pair, _ in self._terms]
        at_once = min(n_draws, max(16, _NUMBERS_AT_ONCE // max(2 * max(lengths), size)))
        found = np.empty((size, n_draws), dtype=np.float32)
        for span in slices(n_draws, at_once):
            *noise, prior = (
                torch.from_numpy(_noise(rng, n, found[:, span].shape[1], n_draws))
                for n in (*lengths, size)
            )
            residual = back(noise).add_(prior, alpha=self._prior**0.5)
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
