"""Sets and answers on a device, and the minimisation of a model's objective."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._records import Answers, Array, Model, Solution
from .lbfgs import minimize
from .losses import LOSSES, SMOOTHING
from .objective import AnswerLoss
from .pooling import Pooling
from .runtime import isolated, to_tensor

# Typical curvature that one answer adds along one coordinate of a set.
_CURVATURE = 0.03


class Problem:
    """Everything about one training set that stays fixed between solves.

    The objective is the weighted sum of the answers' losses plus
    ``alpha * (1 + spread_weight**2) * ||embedding||**2``. Without the middle
    factor, a large spread weight on small vectors would dodge the penalty.

    Attributes
    ----------
    n_items : int
        Rows of a model's embedding.
    items : ndarray
        The items that an answer touches. Only these are moved.
    has_spread : bool
        Whether any set that is asked about has two members.
    totals : ndarray
        The summed member weights of each set that is asked about.
    mean_weight : float
        The mean weight of an answer.
    """

    def __init__(self, membership: csr_array, answers: Answers, device: str) -> None:
        self._device = device
        self.n_items = membership.shape[1]
        asked, answers = answers.compact(membership.shape[0])
        if len(asked) < membership.shape[0]:
            membership = membership[asked]
        with isolated(device):
            self._pooling = Pooling(membership, np.float32, device)
            self._loss = AnswerLoss(answers, len(asked), device)
        self.items = self._pooling.items
        self.has_spread = self._pooling.has_spread
        self.totals = self._pooling.totals
        self.mean_weight = 1.0 if answers.weights is None else float(answers.weights.mean())
        self._times_asked = sum(
            np.bincount(column, answers.weights, len(asked)) for column in answers.rows.T
        )

    def evaluate(
        self, model: Model, vectors: Tensor, weight: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return the objective and its gradients by ``vectors`` and ``weight``."""
        features, pullback = self._pooling(vectors, weight, model, SMOOTHING)
        value, by_features = self._loss(features, LOSSES[model.loss], model.margin)
        by_vectors, by_weight = pullback(by_features)
        size = vectors.square().sum()
        if weight is not None and by_weight is not None:
            by_weight.addcmul_(weight, size, value=2 * model.alpha)
            factor = weight.square().add_(1.0)
            size, vectors = size * factor, vectors * factor
        value.add_(size, alpha=model.alpha)
        return value, by_vectors.add_(vectors, alpha=2 * model.alpha), by_weight

    def solve(
        self, model: Model, *, learn_spread: bool, max_iter: int, tol: float
    ) -> Solution:
        """Minimise the objective of ``model``, starting from its embedding."""
        start = model.embedding[self.items]
        spread = self.has_spread and model.spread_weight > 0
        steps = self._step_sizes(model, start)
        steps[-1] *= learn_spread

        # The solver sees each parameter in units of its step size.
        with isolated(self._device):
            origin, unit = (
                to_tensor(array, np.float32, self._device)
                for array in (np.append(start, model.spread_weight), steps)
            )
            no_gradient = origin.new_zeros(1)

            def objective(x: Tensor) -> tuple[Tensor, Tensor]:
                flat = origin.addcmul(x, unit)
                value, by_vectors, by_weight = self.evaluate(
                    model, flat[:-1].view(start.shape), flat[-1] if spread else None
                )
                last = no_gradient if by_weight is None else by_weight.view(1)
                return value, torch.cat([by_vectors.view(-1), last]).mul_(unit)

            x, curve, converged = minimize(
                objective, torch.zeros_like(origin), max_iter, tol
            )
            flat = origin.addcmul(x, unit).cpu().numpy()

        embedding, known = model.embedding.copy(), model.known.copy()
        embedding[self.items] = flat[:-1].reshape(start.shape)
        known[self.items] = True
        weight = abs(float(flat[-1])) if learn_spread else model.spread_weight
        model = replace(model, embedding=embedding, known=known, spread_weight=weight)
        return Solution(model, curve, converged)

    def _step_sizes(self, model: Model, vectors: Array) -> Array:
        """Return ``1 / sqrt(curvature)`` of each coordinate, then the spread weight.

        Salt is in a hundred times more answers than saffron; without this, the
        step that suits one would leave the other where it started.
        """
        by_set = _CURVATURE * self._times_asked
        reach = self.totals**2 if model.pooling == "sum" else 1.0
        by_item = self._pooling.shares.power(2).T @ (by_set * reach) + 2 * model.alpha
        size = np.square(vectors).sum()
        by_weight = 0.1 * np.sum(by_set) * size / vectors.size + 2 * model.alpha * size
        curvature = np.append(np.repeat(by_item, model.dim), by_weight + self.mean_weight)
        return np.asarray(curvature**-0.5)
