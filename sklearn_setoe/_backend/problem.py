"""One training set, and the minimisation of a model's objective on it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._records import PER_ITEM, Answers, Array, Model, Solution, Solver, renumber
from .batch import Batch, encode, mentions
from .lbfgs import minimize
from .networks import Tensors
from .runtime import isolated, to_tensor
from .stochastic import MiniBatch, descend

# Typical curvature that one answer adds along one coordinate of a set.
_CURVATURE = 0.03


class Problem:
    """Everything about one training set that stays fixed between solves.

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
    redundancy : float
        How many times over the answers repeat what was observed, roughly.
    """

    def __init__(self, membership: csr_array, answers: Answers, device: str) -> None:
        self._device = device
        self.n_items = membership.shape[1]
        asked, self._answers = answers.compact(membership.shape[0])
        sets = membership[asked]
        self.items, columns = renumber(sets.indices, self.n_items)
        shape = len(asked), len(self.items)
        self._sets = csr_array((sets.data, columns, sets.indptr), shape)
        self.has_spread = bool(np.diff(sets.indptr).max() > 1)
        self.totals = sets.sum(axis=1)
        self.mean_weight = 1.0 if answers.weights is None else float(answers.weights.mean())
        self.redundancy = answers.redundancy()

    def solve(
        self, model: Model, solver: Solver, rng: np.random.Generator, *, learn_spread: bool
    ) -> Solution:
        """Minimise the objective of ``model``, starting from its parameters."""
        arrays = model.parameters(self.items, spread=self.has_spread and model.has_spread)
        fixed = {"codes"} if learn_spread else {"codes", "spread_weight"}
        free = [name for name in arrays if name not in fixed]
        with isolated(self._device):
            params = {k: to_tensor(v, np.float32, self._device) for k, v in arrays.items()}
            params = {k: v.clone() for k, v in params.items()}
            if solver.name == "lbfgs":
                curve, converged = self._lbfgs(model, params, free, solver)
            else:
                curve, converged = descend(
                    lambda: self._epoch(solver.batch_size, rng), model, params, free, solver
                )
            found = {name: params[name].cpu().numpy() for name in free}
            found["embedding"] = encode(params)[0].cpu().numpy()
        return Solution(model.updated(self.items, found), curve, converged)

    def _epoch(self, size: int, rng: np.random.Generator) -> Iterator[MiniBatch]:
        whole = self._mentions, len(self._answers)
        order = rng.permutation(len(self._answers))
        for start in range(0, len(order), size):
            answers = self._answers.take(order[start : start + size])
            batch = Batch(self._sets, answers, self._device, whole)
            if len(batch.items):
                yield MiniBatch(batch, len(answers) * self.mean_weight)

    @cached_property
    def _mentions(self) -> Array:
        return mentions(self._sets, self._answers)

    @cached_property
    def _all(self) -> Batch:
        return Batch(self._sets, self._answers, self._device)

    @cached_property
    def _times_asked(self) -> Array:
        rows, weights = self._answers.rows, self._answers.weights
        return np.asarray(sum(np.bincount(c, weights, len(self.totals)) for c in rows.T))

    def _lbfgs(
        self, model: Model, params: Tensors, free: list[str], solver: Solver
    ) -> tuple[list[float], bool]:
        """Replace the ``free`` ``params``, which L-BFGS sees as one vector of steps."""
        shapes = [params[name].shape for name in free]
        sizes = [shape.numel() for shape in shapes]
        origin = torch.cat([params[name].flatten() for name in free])
        steps = [self._step_sizes(model, name, params[name]).ravel() for name in free]
        unit = to_tensor(np.concatenate(steps), np.float32, self._device)

        def move_to(x: Tensor) -> None:
            parts = origin.addcmul(x, unit).split_with_sizes(sizes)
            params.update(zip(free, map(Tensor.view, parts, shapes), strict=True))

        def objective(x: Tensor) -> tuple[Tensor, Tensor]:
            move_to(x)
            value, gradients = self._all.evaluate(model, params)
            return value, torch.cat([gradients[name].flatten() for name in free]).mul_(unit)

        x, curve, converged = minimize(
            objective, torch.zeros_like(origin), solver.max_iter, solver.tol
        )
        move_to(x)
        return curve, converged

    def _step_sizes(self, model: Model, name: str, values: Tensor) -> Array:
        """Estimate ``1 / sqrt(curvature)`` for each entry of one parameter.

        Salt is in a hundred times more answers than saffron; without this, the
        step that suits one would leave the other where it started.
        """
        by_set = _CURVATURE * self._times_asked
        reach = self.totals**2 if model.pooling == "sum" else 1.0
        if name in PER_ITEM:
            by_item = self._all.pooling.shares.power(2).T @ (by_set * reach)
            curvature = by_item[:, None] + 2 * model.alpha
        elif name == "spread_weight":
            squares = np.square(model.embedding[self.items])
            curvature = 0.1 * by_set.sum() * squares.mean() + 2 * model.alpha * squares.sum()
            curvature += self.mean_weight
        else:
            curvature = by_set.sum() + 2 * model.alpha
        return np.broadcast_to(curvature**-0.5, tuple(values.shape))
