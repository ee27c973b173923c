"""A Gaussian around the fitted item vectors: Laplace's approximation, on the CPU.

Its precision is the answers' Fisher information plus a prior. Its covariance is only ever
held as a factor ``Z`` with ``covariance = Z @ Z.T``, exact or made of random draws.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from .._backend.gaussian_draws import dense_factor, sampled_factor
from .._backend.inference import evidence_with_gradient, set_vectors_with_jacobian
from .._data.answers import Answers, pair_columns
from .._data.arrays import Array
from .._model.calibration import with_guessing
from .._model.model import Model

_MOST_DENSE = 2500  # parameters whose precision is factored as a dense matrix


class Posterior:
    """What is known of the item vectors, given the answers that were added.

    Everything else, such as the spread weight and the items' weights, counts as known.
    """

    def __init__(self, model: Model, membership: csr_array, prior_variance: float) -> None:
        self._model, self._prior = model, 1 / prior_variance
        self.set_vectors, self.jacobian = set_vectors_with_jacobian(model, membership)
        # For each batch of answers, a root of its information: answers by pairs by set vectors.
        self._terms: list[tuple[csr_array, csr_array]] = []
        self._dense: Array | None = None
        if self.jacobian.shape[1] <= _MOST_DENSE:
            self._dense = self._prior * np.eye(self.jacobian.shape[1])

    def pairs(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Return each pair's evidence in logits, and its gradient by the first set's vector."""
        table, temperature = self.set_vectors, self._model.calibration.temperature
        differences = table.take(first, axis=0) - table.take(second, axis=0)
        evidence, gradient = evidence_with_gradient(self._model.structure, differences)
        return evidence / temperature, gradient / temperature

    def information(self, logits: Array) -> Array:
        """Return what one answer tells of its logit."""
        floor, s = self._model.calibration.floor, expit(logits.clip(-30, 30))
        p = with_guessing(s, floor)
        return np.asarray(np.square((1 - 2 * floor) * s * (1 - s)) / (p * (1 - p)))

    def add(self, answers: Answers, information: Array | None = None) -> None:
        """Take in answers, each with its ``information`` or else with that of its logit."""
        n_sets, width = self.set_vectors.shape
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
        # Along a few random directions of the set vectors.
        probes = by_set @ np.random.default_rng(0).normal(size=(by_set.shape[1], 8))
        sums, singles = (np.square(matrix @ probes).sum() for matrix in (together, apart))
        return max(1.0, float(sums / singles)) if singles else 1.0

    def factor(self, n_draws: int, rng: np.random.Generator, *, exact_up_to: int) -> Array:
        """Return ``Z``, with a row for each parameter. It is exact if they are few enough."""
        if self._dense is None:
            return sampled_factor(self.jacobian, self._terms, self._prior, n_draws, rng)
        return dense_factor(self._dense, None if len(self._dense) <= exact_up_to else n_draws, rng)
