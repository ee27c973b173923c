"""One whole fit: the search, the run on all answers, further starts, and calibration."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from scipy.sparse import csr_array

from .._backend.parts.spread import MemberSpread
from .._backend.problem import Problem
from .._backend.study import Study
from .._data.answers import Answers
from .._data.features import Features
from .._model import tuning
from .._model.calibration import Calibration
from .._model.model import Model, Solution
from .._model.settings import Settings
from .folds import can_fit_folds_together
from .holdout import hold_out
from .progress import Progress
from .scoring import HeldOutScorer
from .search import Choice, Search
from .starts import Start, new_model
from .training import Trainer, learns_spread
from .warm_start import resume, tightness


def fit_model(
    membership: csr_array,
    answers: Answers,
    features: Features | None,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
    *,
    previous: Model | None,
) -> Solution:
    """Fit all ``answers``, going on from the ``previous`` model if there is one."""
    if not answers.touch_an_item(membership):
        raise ValueError("All the sets that are compared are empty. Pass their items.")
    study = Study(membership, answers, None, features)
    fit = _Fit(membership, study, _suited_to(study, settings), progress)
    if previous is not None and (solution := fit.warm_start(previous, settings, rng)):
        return solution
    choice = fit.search(rng)
    solution = fit.on_all_answers(choice, rng)
    solution = fit.with_further_starts(solution, choice, rng)
    calibration = fit.calibration(solution.model, choice, rng)
    return replace(solution, model=replace(solution.model, calibration=calibration))


def _suited_to(study: Study, settings: Settings) -> Settings:
    """Scale the parts' penalties to the answers' weights. Single items have no spread to learn."""
    weight, structure = study.mean_weight * study.redundancy, settings.structure
    structure = replace(structure, parts=tuple(part.for_weight(weight) for part in structure.parts))
    if learns_spread(structure) and not study.has_spread:
        structure = structure.without(MemberSpread)
    return replace(settings, structure=structure)


@dataclass(frozen=True)
class _Fit:
    membership: csr_array
    study: Study
    settings: Settings
    progress: Progress

    @property
    def _shown(self) -> Settings:
        """The settings, with a solver that reports its steps."""
        return replace(
            self.settings, solver=replace(self.settings.solver, on_step=self.progress.step)
        )

    @property
    def _first_start(self) -> Start:
        return Start(self.settings.structure, own_alpha="alpha" not in self.settings.auto)

    @property
    def _is_plain_recipe(self) -> bool:
        """With nothing to choose, mini-batches run as published. Their trial only calibrates."""
        return not (self.settings.solver.full_batch or self.settings.auto)

    def warm_start(
        self, previous: Model, settings: Settings, rng: np.random.Generator
    ) -> Solution | None:
        self.progress.stage("fitting all answers")
        return resume(_trainer(self.study, self._shown, rng), previous, settings)

    def search(self, rng: np.random.Generator) -> Choice | None:
        """Return what held-out answers choose, or None if there are too few to hold any out."""
        study, rng = self.study, rng.spawn(1)[0] if self._is_plain_recipe else rng
        several = can_fit_folds_together(self.settings, study)
        if not (splits := hold_out(self.membership, study.answers, rng, several=several)):
            return None
        search = Search(
            self.membership, study.answers, study.features, splits, self._shown, rng, self.progress
        )
        return search.run(self._first_start)

    def on_all_answers(self, choice: Choice | None, rng: np.random.Generator) -> Solution:
        """Converge from the model of the fold that suits all answers best."""
        self.progress.stage("fitting all answers")
        if choice is None or self._is_plain_recipe:
            return _from_new_model(
                self.study, self._shown, choice.start if choice else self._first_start, rng
            )
        trainer, models = _trainer(self.study, self._shown, rng), choice.models
        if len(models) > 1:
            models = [min(map(trainer.initialised, models), key=trainer.problem.objective)]
        return trainer.converge(models[0])

    def with_further_starts(
        self, best: Solution, choice: Choice | None, rng: np.random.Generator
    ) -> Solution:
        if self.settings.n_init > 1:
            self.progress.stage("further starts")
            start = choice.start if choice else self._first_start
            for other in Parallel(self.settings.n_jobs, return_as="generator")(
                delayed(_from_new_model)(self.study, self.settings, start, child)
                for child in rng.spawn(self.settings.n_init - 1)
            ):
                best = min(best, other, key=lambda solution: solution.curve[-1])
                self.progress.step(best.curve[-1], count=len(other.curve))
        return best

    def calibration(
        self, model: Model, choice: Choice | None, rng: np.random.Generator
    ) -> Calibration:
        answers, growth = self.study.answers, 1.0
        if choice is None:
            sample = rng.choice(
                len(answers), min(len(answers), tuning.MOST_HELD_OUT), replace=False
            )
            scorer = HeldOutScorer(self.membership, answers.take(sample))
            temperature, floor = scorer.calibrate(scorer.gaps(model))
        else:
            temperature, floor = choice.scorer.calibrate(choice.gaps)
            if self._is_plain_recipe or model.structure.loss == "hinge":
                # The last run has widened the gaps. Under a converged likelihood that is all
                # evidence; here, about half of it is only scale.
                before, after = (
                    np.abs(gaps).mean() for gaps in (choice.gaps, choice.gaps_of(model))
                )
                growth = float(np.sqrt(after / before)) if before and after else 1.0
        return Calibration(temperature * growth, floor, len(answers), tightness(model))


def _trainer(study: Study, settings: Settings, rng: np.random.Generator) -> Trainer:
    return Trainer(Problem(study, settings.device), settings.solver, rng)


def _from_new_model(
    study: Study, settings: Settings, start: Start, rng: np.random.Generator
) -> Solution:
    trainer = _trainer(study, settings, rng)
    return trainer.converge(new_model(trainer, start))
