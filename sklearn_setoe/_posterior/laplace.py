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
    """The posterior of the item vectors, given the answers passed to ``add``.

    Everything else, such as the spread weight and the items' weights, is held fixed.
    """

    def __init__(self, model: Model, membership: csr_array, prior_variance: float) -> None:
        self._model, self._prior_precision = model, 1 / prior_variance
        self.set_vectors, self.jacobian = set_vectors_with_jacobian(model, membership)
        # If a dense precision is too large, each call of add stores sparse (A, B), of shapes
        # (answers, pairs) and (pairs, set coordinates). Its Fisher information is (AB).T @ (AB).
        self._terms: list[tuple[csr_array, csr_array]] = []
        self._precision: Array | None = None
        if self.jacobian.shape[1] <= _MOST_DENSE:
            self._precision = self._prior_precision * np.eye(self.jacobian.shape[1])

    def pair_distances(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Return each pair's distance in logits, and its gradient for the first set's vector.

        The distance is as the loss transforms it, divided by the calibrated temperature.
        """
        table, temperature = self.set_vectors, self._model.calibration.temperature
        differences = table.take(first, axis=0) - table.take(second, axis=0)
        distances, gradient = evidence_with_gradient(self._model.structure, differences)
        return distances / temperature, gradient / temperature

    def information(self, logits: Array) -> Array:
        """Return the Fisher information of one answer about its logit."""
        floor, s = self._model.calibration.floor, expit(logits.clip(-30, 30))
        p = with_guessing(s, floor)
        return np.asarray(np.square((1 - 2 * floor) * s * (1 - s)) / (p * (1 - p)))

    def add(self, answers: Answers, information: Array | None = None) -> None:
        """Add answers to the precision. ``information`` overrides that of their logits."""
        n_sets, width = self.set_vectors.shape
        ends = answers.rows[:, pair_columns(answers.rows)].reshape(-1, 2).astype(np.int64)
        keys, pair_of = np.unique(ends.min(axis=1) * n_sets + ends.max(axis=1), return_inverse=True)
        first, second = np.divmod(keys, n_sets)
        distances, gradient = self.pair_distances(first, second)
        pair_jacobian = csr_array(
            (
                np.hstack([gradient, -gradient]).ravel(),
                (np.stack([first, second], axis=1)[:, :, None] * width + np.arange(width)).ravel(),
                2 * width * np.arange(len(keys) + 1),
            ),
            shape=(len(keys), n_sets * width),
        )
        incidence = csr_array(
            (np.tile([-1.0, 1.0], len(answers)), pair_of, 2 * np.arange(len(answers) + 1)),
            shape=(len(answers), len(keys)),
        )
        if information is None:
            logits = incidence @ distances
            information = self.information(logits) * (
                1 if answers.weights is None else answers.weights
            )
            information /= self._design_effect(answers, logits, incidence, pair_jacobian)
        incidence.data *= np.sqrt(information).repeat(2)
        if self._precision is None:
            self._terms.append((incidence, pair_jacobian))
        else:
            set_information = pair_jacobian.T @ ((incidence.T @ incidence) @ pair_jacobian)
            change = (self.jacobian.T @ (set_information @ self.jacobian)).tocoo()
            self._precision[change.row, change.col] += change.data

    def _design_effect(
        self, answers: Answers, logits: Array, incidence: csr_array, pair_jacobian: csr_array
    ) -> float:
        """Return the factor by which correlated triplets overstate their information.

        The triplets of one question are not independent. The factor is the variance of the score
        (the log likelihood's gradient) summed by question, over that of independent triplets.
        """
        if answers.question is None:
            return 1.0
        wrong = expit(-answers.agreement(logits.copy()))
        scores = answers.agreement(wrong * (1 if answers.weights is None else answers.weights))
        each = np.arange(len(answers))
        question_scores = csr_array((scores, (answers.question, each))) @ incidence
        triplet_scores = csr_array((scores, (each, each))) @ incidence
        # Both variances are estimated along eight random directions.
        probes = pair_jacobian @ np.random.default_rng(0).normal(size=(pair_jacobian.shape[1], 8))
        sums, singles = (
            np.square(matrix @ probes).sum() for matrix in (question_scores, triplet_scores)
        )
        return max(1.0, float(sums / singles)) if singles else 1.0

    def factor(self, n_draws: int, rng: np.random.Generator, *, exact_up_to: int) -> Array:
        """Return ``Z``, with a row for each parameter. It is exact if they are few enough."""
        if self._precision is None:
            return sampled_factor(self.jacobian, self._terms, self._prior_precision, n_draws, rng)
        return dense_factor(
            self._precision, None if len(self._precision) <= exact_up_to else n_draws, rng
        )
