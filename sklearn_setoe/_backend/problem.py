"""One training set, and the minimisation of a model's objective on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._records import PER_ITEM, Answers, Array, Features, Model, Solution, Solver, renumber, slices
from .batch import Batch, encode, mentions
from .inference import placed_by_features
from .lbfgs import minimize
from .networks import Tensors
from .objective import AnswerLoss
from .penalty import Penalty
from .pooling import Pooling
from .prior import Prior
from .runtime import isolated, to_tensor
from .stochastic import MiniBatch, descend

# Typical curvature that one answer adds along one coordinate of a set.
_CURVATURE = 0.03
_HIDDEN_PENALTY = 0.03
_ENCODER_FIT = Solver("lbfgs", 200, 1e-5)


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
        self,
        membership: csr_array,
        answers: Answers,
        device: str,
        where: Array | None = None,
        features: Features | None = None,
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
        self.features = features
        self._own_features = None if features is None else features.values[self.items]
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
        fixed = {"codes", "hidden_unit"} | (set() if learn_spread else {"spread_weight"})
        with isolated(self._device):
            params = self._parameters(model)
            encoder = [name for name in params if name.startswith("prior.")]
            names = [name for name in params if name not in fixed]
            free = [name for name in names if model.alpha or name not in encoder]
            self._fit_encoder(model, params, encoder)
            if solver.name == "lbfgs":
                steps = {name: self._step_sizes(model, name) for name in free}
                curve, converged = _lbfgs(
                    lambda: self._all.evaluate(model, params), params, steps, solver
                )
            else:
                curve, converged = descend(
                    lambda: self._epoch(solver.batch_size, rng), model, params, free, solver
                )
            self._fit_encoder(model, params, encoder)
            found = {name: params[name].cpu().numpy() for name in names}
            found["embedding"] = encode(params)[0].cpu().numpy()
        model = model.updated(self.items, found)
        if self.features is not None:
            model = placed_by_features(model, self.features)
        return Solution(model, curve, converged)

    def _fit_encoder(self, model: Model, params: Tensors, names: list[str]) -> None:
        """Fit the features' encoder to the vectors as they stand.

        It adds so little to the objective that the main run would leave it unfinished.
        """

        def evaluate() -> tuple[Tensor, Tensors]:
            size, halves = self._penalty.size(model, params["embedding"], params)
            return size / 2, halves

        if names:
            steps = {name: self._encoder_curvature(model, name) ** -0.5 for name in names}
            _lbfgs(evaluate, params, steps, _ENCODER_FIT)

    def _parameters(self, model: Model) -> Tensors:
        arrays = model.parameters(self.items, spread=self.has_spread and model.has_spread)
        if model.prior == "mlp":
            arrays["hidden_unit"] = np.array(
                _HIDDEN_PENALTY * np.square(arrays["embedding"]).mean()
            )
        return {k: to_tensor(v, np.float32, self._device).clone() for k, v in arrays.items()}

    def _epoch(self, size: int, rng: np.random.Generator) -> Iterator[MiniBatch]:
        where = self._where
        order = rng.permutation(len(self._answers) if where is None else np.flatnonzero(where))
        whole = mentions(self._sets, self._times_asked), len(order)
        for span in slices(len(order), size):
            answers = self._answers.take(order[span]).renumbered(self._place)
            batch = Batch.part(self._sets, answers, self._device, whole, self._own_features)
            if len(batch.items):
                yield MiniBatch(batch, len(answers) * self.mean_weight)

    @cached_property
    def _pooling(self) -> Pooling:
        with isolated(self._device):
            return Pooling(self._sets, np.float32, self._device)

    @cached_property
    def _all(self) -> Batch:
        loss = AnswerLoss(self._answers, len(self.totals), self._device, self._where, self._place)
        return Batch(self._pooling, loss, self._penalty)

    @cached_property
    def _penalty(self) -> Penalty:
        own = self._own_features
        return Penalty(None if own is None else Prior(own, np.float32, self._device))

    def _exposure(self, pooling: str) -> Array:
        """Sum for each item, over its answers, the square of its share in the set."""
        if pooling not in self._exposures:
            shares = self._pooling.shares
            by_set = self._times_asked * (self.totals**2 if pooling == "sum" else 1.0)
            by_member = np.repeat(by_set, np.diff(shares.indptr)) * shares.data**2
            self._exposures[pooling] = np.bincount(shares.indices, by_member)
        return self._exposures[pooling]

    def _step_sizes(self, model: Model, name: str) -> Array:
        """Estimate ``1 / sqrt(curvature)`` for the entries of one parameter.

        Salt is in a hundred times more answers than saffron; without this, the
        step that suits one would leave the other where it started.
        """
        of_all, pull = _CURVATURE * self._times_asked.sum(), 2 * model.alpha
        if name in PER_ITEM:
            curvature = _CURVATURE * self._exposure(model.pooling)[:, None]
            if name == "log_weight":
                curvature = curvature * np.square(model.embedding[self.items]).mean() * model.dim
            own = {"log_weight": 2 * model.weight_penalty, "embedding": pull / (1 - model.trust)}
            curvature += own.get(name, pull)
        elif name == "spread_weight":
            squares = np.square(model.embedding[self.items])
            curvature = 0.1 * of_all * squares.mean() + pull * squares.sum() + self.mean_weight
        elif name.startswith("prior."):
            curvature = pull * self._encoder_curvature(model, name)
        else:
            curvature = of_all + pull
        return np.asarray(curvature**-0.5)

    def _encoder_curvature(self, model: Model, name: str) -> Array:
        inputs = np.array(len(self.items) * 0.1)
        if self._own_features is not None and name in ("prior.w", "prior.w1"):
            own = self._own_features
            inputs = np.bincount(own.indices, np.square(own.data), own.shape[1])[:, None]
        return np.asarray(inputs / (1 - model.trust) + 1 / model.trust)


def _lbfgs(
    evaluate: Callable[[], tuple[Tensor, Tensors]],
    params: Tensors,
    steps: dict[str, Array],
    solver: Solver,
) -> tuple[list[float], bool]:
    """Replace the ``params`` that have ``steps``. L-BFGS sees one vector, in those units."""
    origin = torch.cat([params[name].flatten() for name in steps])
    sizes = [np.broadcast_to(step, params[name].shape).ravel() for name, step in steps.items()]
    unit = to_tensor(np.concatenate(sizes), np.float32, origin.device)
    moved = torch.empty_like(origin)
    for name, part in zip(steps, moved.split_with_sizes(list(map(len, sizes))), strict=True):
        params[name] = part.view_as(params[name])

    def objective(x: Tensor) -> tuple[Tensor, Tensor]:
        torch.addcmul(origin, x, unit, out=moved)
        value, gradients = evaluate()
        parts = [gradients[name].flatten() for name in steps]
        return value, (torch.cat(parts) if len(parts) > 1 else parts[0]).mul_(unit)

    x, curve, converged = minimize(objective, torch.zeros_like(origin), solver)
    torch.addcmul(origin, x, unit, out=moved)
    return curve, converged
