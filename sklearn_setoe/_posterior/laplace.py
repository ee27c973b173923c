"""A Gaussian around the fitted item vectors: Laplace's approximation, on the CPU.

Its precision is the answers' Fisher information plus a prior. Its covariance is only ever
held as a factor ``Z`` with ``covariance = Z @ Z.T``, exact or made of random draws.
"""

from __future__ import annotations

from functools import reduce
from operator import matmul

import numpy as np
from scipy.sparse import bsr_array, csc_array, csr_array
from scipy.special import expit

from .._backend.gaussian_draws import Sampler, dense_factor
from .._backend.inference import evidence_with_gradient, set_vectors_with_jacobian
from .._data.answers import Answers, pair_columns
from .._data.arrays import Array, slices
from .._model.calibration import with_guessing
from .._model.model import Model

_MOST_DENSE = 2500  # parameters whose precision is factored as a dense matrix
DRAWS_AT_ONCE = 32
_ANSWERS_AT_ONCE, _NUMBERS_AT_ONCE = 2**14, 2**19  # few enough to stay in the processor's cache


class Posterior:
    """The posterior of the item vectors, given the answers passed to ``add``.

    Everything else, such as the spread weight and the items' weights, is held fixed.
    """

    def __init__(self, model: Model, membership: csr_array, prior_variance: float) -> None:
        self._model, self._prior_precision = model, 1 / prior_variance
        self.set_vectors, self.jacobian = set_vectors_with_jacobian(model, membership)
        # If a dense precision is too large, its diagonal blocks are kept, one for each item, and
        # its roots. A root is a product R of sparse matrices, of shape (answers, set coordinates),
        # whose answers' Fisher information is R.T @ R.
        self._roots: list[list[csr_array]] = []
        self.is_dense = self.jacobian.shape[1] <= _MOST_DENSE
        if self.is_dense:
            self._precision = self._prior_precision * np.eye(self.jacobian.shape[1])
        else:
            n_items, dim = model.embedding.shape
            self._blocks = np.tile(self._prior_precision * np.eye(dim), (n_items, 1, 1))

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
        incidence, pair_jacobian = self._root(answers, information)
        if self.is_dense:
            set_information = pair_jacobian.T @ ((incidence.T @ incidence) @ pair_jacobian)
            change = (self.jacobian.T @ (set_information @ self.jacobian)).tocoo()
            self._precision[change.row, change.col] += change.data
            return
        roots = [[incidence, pair_jacobian]]
        if pair_jacobian.shape[0] > len(answers):  # few answers share a pair, so multiply out
            spans = slices(len(answers), max(_ANSWERS_AT_ONCE, pair_jacobian.shape[1]))
            roots = [[incidence[span] @ pair_jacobian] for span in spans]
        self._roots += roots
        per_answer = 3 * self.jacobian.nnz // len(self.set_vectors) + 1
        for first, *rest in roots:
            for span in slices(first.shape[0], _NUMBERS_AT_ONCE // per_answer + 1):
                self._add_to_blocks(reduce(matmul, [first[span], *rest, self.jacobian]))

    def _add_to_blocks(self, slopes: csr_array) -> None:
        """Add the diagonal blocks of ``slopes.T @ slopes``."""
        dim = self._blocks.shape[1]
        by_item = slopes.tobsr((1, dim))
        touched = np.bincount(by_item.indices, minlength=len(self._blocks)) > 0
        vectors, place = by_item.data[:, 0], (dim * (touched.cumsum() - 1))[by_item.indices]
        rows, ends = place[:, None] + np.arange(dim), dim * np.arange(len(vectors) + 1)
        shape = dim * touched.sum(), len(vectors)
        products = csc_array((vectors.ravel(), rows.ravel(), ends), shape) @ vectors
        self._blocks[touched] += products.reshape(-1, dim, dim)

    def _root(self, answers: Answers, information: Array | None) -> tuple[csr_array, csr_array]:
        """Return a root as two matrices: (answers, pairs) and (pairs, set coordinates)."""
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
        return incidence, pair_jacobian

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
        size = self.jacobian.shape[1]
        if self.is_dense:
            return dense_factor(self._precision, None if size <= exact_up_to else n_draws, rng)
        sampler, factor = self.sampler()[0], np.empty((size, n_draws), dtype=np.float32)
        for span in slices(n_draws, DRAWS_AT_ONCE):
            draws = sampler.draw(factor[:, span].shape[1], rng)[0]
            factor[:, span] = draws.reshape(size, -1) * n_draws**-0.5
        return factor

    def sampler(self) -> tuple[Sampler, Array]:
        """Return a source of draws, and each item's covariance if all the others were known."""
        alone = np.linalg.inv(self._blocks)
        return Sampler(self.jacobian, self._roots, self._prior_precision, alone), alone

    def add_and_shrink(
        self, answers: Answers, information: Array, factor: Array, rng: np.random.Generator
    ) -> None:
        """Add a few answers to a large posterior, and shrink its ``factor`` in place to match.

        This is a Kalman filter's step for each draw, in which only the answers' own items move.
        """
        dim = self._blocks.shape[1]
        slopes = reduce(matmul, [*self._root(answers, information), self.jacobian])
        items = np.unique(slopes.indices // dim)
        rows, each = (items[:, None] * dim + np.arange(dim)).ravel(), np.arange(len(items) + 1)
        slopes, shape = slopes[:, rows], (len(rows), len(rows))
        gain = bsr_array((np.linalg.inv(self._blocks[items]), each[:-1], each), shape) @ slopes.T
        n_draws = factor.shape[1]
        surprise = rng.normal(0, n_draws**-0.5, (len(answers), n_draws)) - slopes @ factor[rows]
        variance = np.eye(len(answers)) + (slopes @ gain).toarray()
        factor[rows] += gain @ np.linalg.solve(variance, surprise)
        self.add(answers, information)
