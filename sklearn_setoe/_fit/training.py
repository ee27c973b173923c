"""Runs of a solver: short ones for starts and trials, and the last one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .._backend.parts.spread import MemberSpread, spread_weight, with_spread_weight
from .._backend.problem import Problem, declared_parameters
from .._model import tuning
from .._model.model import Model, Solution
from .._model.settings import Solver
from .._model.structure import Structure
from .spread_traps import with_items_from_means, with_stuck_items_moved


def learns_spread(structure: Structure) -> bool:
    part = structure.find(MemberSpread)
    return part is not None and part.learned


@dataclass(frozen=True)
class Trainer:
    """Improves models on one problem, which may hold ``n_folds`` folds side by side."""

    problem: Problem
    solver: Solver
    rng: np.random.Generator
    n_folds: int = 1

    def initialised(self, model: Model) -> Model:
        """Draw the parameters that ``model`` lacks, and the rows of items that are new to it."""
        study, parameters = self.problem.study, model.parameters
        new_items = study.items[~parameters.usable[study.items]]
        for name, declared in declared_parameters(model, study).items():
            if declared.axis == "item":
                rows = new_items if name in parameters.arrays else study.items
                blank = np.zeros((study.n_items, *declared.shape), np.float32)
                values = parameters.arrays.get(name, blank).copy()
                values[rows] = declared.start(self.rng, (len(rows), *declared.shape))
            elif name not in parameters.arrays:
                values = declared.start(self.rng, declared.shape)
            else:
                continue
            parameters = parameters.with_array(name, values, declared.axis)
        return replace(model, parameters=parameters)

    def converge(self, model: Model) -> Solution:
        """Run until ``tol`` is met or ``max_iter`` is spent."""
        solution = self.problem.solve(self.initialised(model), self.solver, self.rng)
        if self.solver.full_batch:
            for escape in (self._from_means, self._stuck_items_moved, self._without_lapses):
                solution = self._escaped(solution, escape)
        return solution

    def _escaped(self, solution: Solution, escape: Callable[[Solution], Model | None]) -> Solution:
        """Converge again from where ``escape`` leads, for as long as that clearly pays."""
        while (left := self.solver.max_iter - len(solution.curve)) and (model := escape(solution)):
            more, before = (
                self.problem.solve(model, replace(self.solver, max_iter=left), self.rng),
                solution.curve[-1],
            )
            if more.curve[-1] < before:
                lower = [value for value in more.curve if value < before]
                solution = replace(more, curve=solution.curve + lower)
            if more.curve[-1] > (1 - tuning.LEAST_ESCAPE_GAIN) * before:
                break
        return solution

    def _from_means(self, solution: Solution) -> Model | None:
        if self._mean_loss(solution) > tuning.LOSS_TO_PLACE_BY_SPREAD:
            return None
        return with_items_from_means(solution.model, self.problem.study)

    def _mean_loss(self, solution: Solution) -> float:
        study = self.problem.study
        return solution.curve[-1] / (len(study.answers) * study.mean_weight)

    def _stuck_items_moved(self, solution: Solution) -> Model | None:
        return with_stuck_items_moved(solution.model, self.problem.study)

    def _without_lapses(self, solution: Solution) -> Model | None:
        """Let every answer pull for a while, if the answers are nearly exact.

        The map is then so large that an answer on the wrong side passes for a lapse, and no longer
        pulls its items back.
        """
        study, model, (fewest, most) = (
            self.problem.study,
            solution.model,
            tuning.ANSWERS_TO_PULL_BACK,
        )
        if (
            not (model.structure.lapse and fewest <= len(study.answers) <= most)
            or study.answers.unit != "question"
        ):
            return None
        if self._mean_loss(solution) > tuning.LOSS_OF_NOISY_ANSWERS:
            return None
        return self.improve(model.changed(lapse=0.0), tuning.START_ITER).changed(
            lapse=model.structure.lapse
        )

    def improve(self, model: Model, n_iter: int, *, hold_spread: bool = False) -> Model:
        """Run for at most ``n_iter`` iterations, to a loose tolerance."""
        solver = replace(
            self.solver,
            max_iter=min(n_iter, self.solver.max_iter),
            tol=max(self.solver.trial_tol, min(self.solver.tol, tuning.LOOSEST_TRIAL_TOL)),
        )
        if not learns_spread(model.structure):
            return self.problem.solve(model, solver, self.rng).model
        model = with_spread_weight(model, spread_weight(model), learned=not hold_spread)
        model = self.problem.solve(model, solver, self.rng).model
        weight = spread_weight(model)
        return with_spread_weight(
            model, weight * (weight >= tuning.NEGLIGIBLE_SPREAD), learned=True
        )
