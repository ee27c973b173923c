"""One training set, and the minimisation of a model's objective on it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._records import PER_ITEM, Answers, Array, Model, Solution, Solver, renumber, slices
from .batch import Batch, encode, mentions
from .lbfgs import minimize
from .networks import Tensors
from .objective import AnswerLoss
from .pooling import Pooling
from .runtime import isolated, to_tensor
from .stochastic import MiniBatch, descend

# Typical curvature that one answer adds along one coordinate of a set.
_CURVATURE = 0.03


class Problem:
    """Everything about one training set that stays fixed between solves.

    It is the ``answers`` that ``where`` marks, or all. They are not copied.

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

    def __init__(
        self, membership: csr_array, answers: Answers, device: str, where: Array | None = None
    ) -> None:
        self._answers, self._where, self._device = answers, where, device
        self.n_items = membership.shape[1]
        times = answers.times_asked(membership.shape[0], where)
        asked, self._place = np.flatnonzero(times), None
        if len(asked) < len(times):
            membership, self._place = membership[asked], np.cumsum(times > 0, dtype=np.int32) - 1
        self._sets, self._times_asked = membership, times[asked]
        self.items, columns = renumber(membership.indices, self.n_items)
        if len(self.items) < self.n_items:
            shape = len(asked), len(self.items)
            self._sets = csr_array((membership.data, columns, membership.indptr), shape)
        self.has_spread = bool(np.diff(membership.indptr).max() > 1)
        self.totals = self._pooling.totals
        self._exposures: dict[str, Array] = {}
        self.mean_weight = 1.0 if answers.weights is None else float(answers.weights.mean())

    def objective(self, model: Model) -> float:
        """Return the objective of ``model`` as it stands."""
        with isolated(self._device):
            return float(self._all.evaluate(model, self._parameters(model))[0])

    def solve(
        self, model: Model, solver: Solver, rng: np.random.Generator, *, learn_spread: bool
    ) -> Solution:
        """Minimise the objective of ``model``, starting from its parameters."""
        fixed = {"codes"} if learn_spread else {"codes", "spread_weight"}
        with isolated(self._device):
            params = self._parameters(model)
            free = [name for name in params if name not in fixed]
            if solver.name == "lbfgs":
                curve, converged = self._lbfgs(model, params, free, solver)
            else:
                curve, converged = descend(
                    lambda: self._epoch(solver.batch_size, rng), model, params, free, solver
                )
            found = {name: params[name].cpu().numpy() for name in free}
            found["embedding"] = encode(params)[0].cpu().numpy()
        return Solution(model.updated(self.items, found), curve, converged)

    def _parameters(self, model: Model) -> Tensors:
        arrays = model.parameters(self.items, spread=self.has_spread and model.has_spread)
        return {k: to_tensor(v, np.float32, self._device).clone() for k, v in arrays.items()}

    def _epoch(self, size: int, rng: np.random.Generator) -> Iterator[MiniBatch]:
        where = self._where
        order = rng.permutation(len(self._answers) if where is None else np.flatnonzero(where))
        whole = mentions(self._sets, self._times_asked), len(order)
        for span in slices(len(order), size):
            answers = self._answers.take(order[span]).renumbered(self._place)
            batch = Batch.part(self._sets, answers, self._device, whole)
            if len(batch.items):
                yield MiniBatch(batch, len(answers) * self.mean_weight)

    @cached_property
    def _pooling(self) -> Pooling:
        with isolated(self._device):
            return Pooling(self._sets, np.float32, self._device)

    @cached_property
    def _all(self) -> Batch:
        loss = AnswerLoss(self._answers, len(self.totals), self._device, self._where, self._place)
        return Batch(self._pooling, loss)

    def _exposure(self, pooling: str) -> Array:
        """Sum for each item, over its answers, the square of its share in the set."""
        if pooling not in self._exposures:
            shares = self._pooling.shares
            by_set = self._times_asked * (self.totals**2 if pooling == "sum" else 1.0)
            by_member = np.repeat(by_set, np.diff(shares.indptr)) * shares.data**2
            self._exposures[pooling] = np.bincount(shares.indices, by_member)
        return self._exposures[pooling]

    def _lbfgs(
        self, model: Model, params: Tensors, free: list[str], solver: Solver
    ) -> tuple[list[float], bool]:
        """Replace the ``free`` ``params``, which L-BFGS sees as one vector of steps."""
        sizes = [params[name].numel() for name in free]
        origin = torch.cat([params[name].flatten() for name in free])
        steps = [self._step_sizes(model, name, params[name]).ravel() for name in free]
        unit = to_tensor(np.concatenate(steps), np.float32, self._device)
        moved = torch.empty_like(origin)
        for name, part in zip(free, moved.split_with_sizes(sizes), strict=True):
            params[name] = part.view_as(params[name])

        def objective(x: Tensor) -> tuple[Tensor, Tensor]:
            torch.addcmul(origin, x, unit, out=moved)
            value, gradients = self._all.evaluate(model, params)
            parts = [gradients[name].flatten() for name in free]
            return value, (torch.cat(parts) if len(parts) > 1 else parts[0]).mul_(unit)

        x, curve, converged = minimize(
            objective, torch.zeros_like(origin), solver.max_iter, solver.tol
        )
        torch.addcmul(origin, x, unit, out=moved)
        return curve, converged

    def _step_sizes(self, model: Model, name: str, values: Tensor) -> Array:
        """Estimate ``1 / sqrt(curvature)`` for each entry of one parameter.

        Salt is in a hundred times more answers than saffron; without this, the
        step that suits one would leave the other where it started.
        """
        by_set = _CURVATURE * self._times_asked
        if name in PER_ITEM:
            curvature = _CURVATURE * self._exposure(model.pooling)[:, None] + 2 * model.alpha
        elif name == "spread_weight":
            squares = np.square(model.embedding[self.items])
            curvature = 0.1 * by_set.sum() * squares.mean() + 2 * model.alpha * squares.sum()
            curvature += self.mean_weight
        else:
            curvature = by_set.sum() + 2 * model.alpha
        return np.broadcast_to(curvature**-0.5, tuple(values.shape))
