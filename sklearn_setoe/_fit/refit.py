"""Fitting a model again, to the same questions under other weights."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from .._backend.problem import Problem
from .._backend.study import Study
from .._data.answers import Answers
from .._data.arrays import Array
from .._data.comparisons import Comparisons, answers_of, stored_rows
from .._data.features import Features
from .._data.keys import first_of_each, pair_keys, scramble
from .._data.storage import Ratings
from .._data.units import Units
from .._model.model import Model
from .._model.settings import Settings


class Refitter:
    """Converges from ``model`` under its chosen structure, with no search and no calibration."""

    def __init__(
        self,
        model: Model,
        membership: csr_array,
        data: Comparisons,
        features: Features | None,
        settings: Settings,
        units: Units,
    ) -> None:
        self.model, self._membership, self._features = model, membership, features
        self._settings, self._units = settings, units
        self._ratings = data if isinstance(stored_rows(data), Ratings) else None
        if self._ratings is None:
            self._rows, self._tally = _distinct_answers(data, membership.shape[0])

    def study(self, counts: Array) -> Study:
        """Return the study in which each question counts so many times."""
        if self._ratings is None:
            answers = Answers(self._rows, self._tally @ counts).counted()
        else:
            # A comparison weighs the product of its two ratings. Where both are one person's, it
            # must count as often as that person, and not the square of it.
            kept, unit = counts > 0, self._units.of_question
            weights = np.where(np.bincount(unit)[unit] > 2, np.sqrt(counts), counts)[kept]
            answers = answers_of(self._ratings[kept], ties=True, sample_weight=weights)
        return Study(self._membership, answers, None, self._features, device=self._settings.device)

    def refit(self, study: Study, rng: np.random.Generator) -> Model:
        """Items that ``study`` does not touch stay where they were."""
        problem = Problem(study, self.model.structure.dim)
        return problem.solve(self.model, self._settings.solver, rng).model

    def gain(self, study: Study, rng: np.random.Generator) -> float:
        """Return the share of the objective that a refit takes off."""
        problem = Problem(study, self.model.structure.dim)
        return 1 - problem.objective(self.refit(study, rng)) / (problem.objective(self.model) or 1)


def _distinct_answers(data: Comparisons, n_sets: int) -> tuple[Array, csr_array]:
    """Return the distinct answers, and the weight that each question gives to each of them."""
    stored = stored_rows(data).choices
    answers = replace(stored, row=stored.question_of_shown).answers(ties=True).in_order()
    near, far = pair_keys(scramble(np.arange(1, n_sets + 1, dtype=np.uint64)), answers.rows)
    first, place = first_of_each(near + scramble(far))
    weights = np.ones(len(answers)) if answers.weights is None else answers.weights
    tally = csr_array((weights, (place, answers.question)), shape=(len(first), len(data)))
    return answers.rows[first], tally
