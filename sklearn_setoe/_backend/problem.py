"""The minimisation of a model's objective on one training set."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .._data.arrays import Array
from .._model import tuning
from .._model.model import Model, Solution
from .._model.settings import Solver
from .._model.structure import Structure
from .answer_loss import AnswerLoss
from .blocks import Block
from .inference import placed_by_features
from .layout import blocks_of
from .lbfgs import minimize
from .mini_batches import epoch
from .objective import Batch, Slopes, gradients
from .parts.base import Parameter, Stage
from .pooling import Pooling
from .runtime import isolated, to_tensor
from .sparse import LinearMap, SparseMatrix
from .spectral import leading_axes
from .stochastic import descend
from .study import Study

_SIZE_SOLVER = Solver("lbfgs", 200, 1e-5)


def declared_parameters(model: Model, study: Study) -> dict[str, Parameter]:
    return {
        k: v for part in model.structure.parts for k, v in part.parameters(model, study).items()
    }


class Problem:
    """A study on a device. It stays fixed from one run of a solver to the next."""

    def __init__(self, study: Study, dim: int) -> None:
        self.study, self._device, self._dim, self._where = study, study.device, dim, study.where
        self._ready: list[Block] = []

    def without(self, held_out: Array) -> Problem:
        """Return the problem on the other answers, with the same sets and items."""
        problem = copy.copy(self)
        problem._where = ~held_out  # noqa: SLF001
        return problem

    def with_the_rest(self) -> Problem:
        """Undo :meth:`without`, and keep the work that went into laying the answers out."""
        assert self._where is not None and self._all.loss is not None
        problem = Problem(self.study, self._dim)
        problem._where, problem._ready = ~self._where, self._all.loss.blocks
        return problem

    def objective(self, model: Model) -> float:
        """Return the objective of ``model`` as it stands."""
        with self._isolated(model):
            return float(self._all.objective(*self._prepared(model))[0])

    def spectral_map(self, width: int, rng: np.random.Generator) -> Array:
        """Return a rough vector for each of the study's sets; see ``spectral.py``."""
        study, device = self.study, self._device
        with isolated(device, len(study.totals) * width):
            assert self._all.loss is not None
            start = to_tensor(rng.normal(size=(len(study.totals), width)), np.float32, device)
            times = to_tensor(study.times_asked[:, None] / study.mean_weight, np.float32, device)
            votes = self._all.loss.votes
            return leading_axes(votes, times, start, tuning.SPECTRAL_ROUNDS).cpu().numpy()

    def solve(self, model: Model, solver: Solver, rng: np.random.Generator) -> Solution:
        """Minimise the objective of ``model``, starting from its parameters."""
        study, alpha = self.study, model.structure.alpha
        with self._isolated(model):
            structure, declared, params = self._prepared(model)
            trained = {name: one for name, one in declared.items() if one.trained}
            free = {name: one for name, one in trained.items() if alpha or not one.only_in_size}
            self._minimise_size(structure, trained, params)
            if solver.full_batch:
                batch = self._all
                curvatures = {name: self._curvature(structure, one) for name, one in free.items()}
                curve, converged = _lbfgs(
                    lambda: batch.objective(structure, declared, params),
                    params,
                    curvatures,
                    solver,
                    self._zoom_curvature(model) if "embedding" in free else None,
                )
            else:
                curve, converged = descend(
                    lambda: epoch(study, self._all_sets, self._where, solver.batch_size, rng),
                    structure,
                    declared,
                    params,
                    list(free),
                    solver,
                )
            self._minimise_size(structure, trained, params)
            found = {name: params[name] for name in trained}
            found["embedding"] = self._all_sets.forward(structure, params, Stage.ENCODE).vectors
            arrays = {name: values.detach().cpu().numpy() for name, values in found.items()}
        parameters = model.parameters.updated(study.items, arrays).knowing(study.items)
        model = replace(model, parameters=parameters)
        if study.features is not None:
            model = placed_by_features(model, study.features)
        return Solution(model, curve, converged)

    def _isolated(self, model: Model) -> AbstractContextManager[None]:
        sets = self.study.sets
        # Only pooling goes over all members. Most operations are on a row for each set or item.
        return isolated(self._device, max(sets.nnz / 8, *sets.shape) * model.structure.dim)

    def _prepared(self, model: Model) -> tuple[Structure, dict[str, Parameter], dict[str, Tensor]]:
        """Return the structure for one run, its declarations, and copies of their values."""
        parts = (part.for_run(model, self.study) for part in model.structure.parts)
        model = model.changed(parts=tuple(filter(None, parts)))
        declared, params = declared_parameters(model, self.study), {}
        for name in dict.fromkeys(["embedding", *declared]):
            values = model.parameters.arrays[name]
            if model.parameters.axes[name] == "item":
                values = values[self.study.items]
            params[name] = to_tensor(values, np.float32, self._device).clone()
        return model.structure, declared, params

    def _curvature(self, structure: Structure, parameter: Parameter) -> Array:
        if parameter.curvature is not None:
            return np.asarray(
                parameter.curvature() * (2 * structure.alpha if parameter.only_in_size else 1)
            )
        study, penalty = (
            self.study,
            structure.alpha if parameter.penalty is None else parameter.penalty,
        )
        answers = (
            study.exposure(structure.pooling)
            if parameter.axis == "item"
            else study.times_asked.sum()
        )
        return np.asarray(tuning.CURVATURE * answers + 2 * penalty)

    def _zoom_curvature(self, model: Model) -> float:
        size = np.square(model.embedding[self.study.items]).sum()
        return float(
            tuning.ZOOM_CURVATURE * self.study.times_asked.sum() + 4 * model.structure.alpha * size
        )

    def _minimise_size(
        self, structure: Structure, trained: dict[str, Parameter], params: dict[str, Tensor]
    ) -> None:
        """Fit the parameters that only enter the size, to the item vectors as they stand."""
        if own := {k: v.curvature() for k, v in trained.items() if v.only_in_size and v.curvature}:
            batch = self._all_sets
            _lbfgs(lambda: batch.half_size(structure, params), params, own, _SIZE_SOLVER)

    @cached_property
    def _all_sets(self) -> Batch:
        """All the sets, without the answers, which a mini-batch solver never holds at once."""
        values, features = self.study.item_features, None
        if values is not None:
            features = LinearMap(
                SparseMatrix.whole(values, np.float32, self._device), values.shape[1]
            )
        marks = self.study.has_features
        return Batch(
            Pooling.of(self.study.sets, np.float32, self._device)[0],
            None,
            features,
            has_features=None if marks is None else to_tensor(marks, np.float32, self._device),
        )

    @cached_property
    def _all(self) -> Batch:
        study, answers, where = self.study, self.study.answers, self._where
        if self._ready and where is not None:
            answers, where = answers.select(where), None
        blocks = blocks_of(answers, len(study.totals), self._dim, self._device, where, study.place)
        return replace(
            self._all_sets, loss=AnswerLoss([*self._ready, *blocks], study.largest_weight)
        )


def _lbfgs(
    objective: Callable[[], tuple[Tensor, Slopes]],
    params: dict[str, Tensor],
    curvatures: dict[str, Array],
    solver: Solver,
    zoom_curvature: float | None = None,
) -> tuple[list[float], bool]:
    """Replace the ``params`` that have ``curvatures`` by those that minimise ``objective``.

    L-BFGS sees them as one vector, in units in which each has a curvature of about 1. With a
    ``zoom_curvature``, its last entry is the logarithm of a factor on the first parameter. Item by
    item, a map grows slowly, and a long one buckles as it does.
    """
    first = params[next(iter(curvatures))]
    origin = torch.cat([*(params[name].flatten() for name in curvatures), first.new_zeros(1)])
    steps = [np.broadcast_to(c**-0.5, params[name].shape).ravel() for name, c in curvatures.items()]
    steps.append(np.array([zoom_curvature**-0.5 if zoom_curvature else 0.0]))
    unit, moved = (
        to_tensor(np.concatenate(steps), np.float32, origin.device),
        torch.empty_like(origin),
    )
    *parts, zoom = moved.split_with_sizes(list(map(len, steps)))
    views = {name: part.view_as(params[name]) for name, part in zip(curvatures, parts, strict=True)}
    leaves = {name: view.detach().requires_grad_() for name, view in views.items()}

    def move(x: Tensor) -> None:
        torch.addcmul(origin, x, unit, out=moved)
        parts[0].mul_(zoom.exp_())

    def evaluate(x: Tensor) -> tuple[Tensor, Tensor]:
        move(x)
        value, slopes = objective()
        head, *rest = (gradient.flatten() for gradient in gradients(slopes, list(leaves.values())))
        return value, torch.cat([head * zoom, *rest, head.dot(parts[0]).view(1)]).mul_(unit)

    params.update(leaves)
    with torch.inference_mode():  # in which each small operation costs less
        x, curve, converged = minimize(evaluate, torch.zeros_like(origin), solver)
    move(x)
    params.update(views)
    return curve, converged
