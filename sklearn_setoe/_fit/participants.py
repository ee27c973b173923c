"""After the group's fit: each participant's axis weights, as far as held-out answers ask."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from .._backend.inference import distance_gaps, personal_gaps, set_vectors
from .._backend.parts.axis_weights import axis_weights, turned, with_axis_weights
from .._backend.parts.priors import FeaturePrior
from .._backend.personal_loss import PersonalProblem
from .._backend.problem import declared_parameters
from .._backend.study import Study
from .._data.answers import Answers
from .._data.arrays import Array
from .._data.features import Features
from .._data.participants import places_among
from .._model import tuning
from .._model.calibration import Calibration, with_guessing
from .._model.model import Model, Solution
from .._model.participants import Participants
from .._model.settings import Settings, Solver
from .guessing import guess_rates
from .holdout import hold_out
from .progress import Progress
from .scoring import fit_temperature_and_floor


def fit_participants(
    group: Solution,
    membership: csr_array,
    answers: Answers,
    features: Features | None,
    names: list[Any],
    settings: Settings,
    progress: Progress,
    *,
    previous: Participants | None = None,
) -> tuple[Solution, Participants]:
    """Return the group's map, and each person's model. Without weights, the map stays as it is.

    The penalty and the calibration of ``previous`` are kept, if it has weights.
    """
    model, weights = group.model, np.ones((len(names), group.model.structure.dim))
    solver = replace(settings.solver, name="lbfgs", on_step=progress.step)
    if len(answers) <= tuning.ANSWERS_TO_CHOOSE_WEIGHTS:
        solver = replace(solver, tol=solver.tol * tuning.AXIS_TOL_FACTOR)
    stage = _Stage(membership, features, len(names), solver, settings.device, progress)
    if previous is not None and previous.penalty is not None:
        earlier = places_among(names, previous.names)
        weights[earlier >= 0] = previous.weights[earlier[earlier >= 0]]
        start = with_axis_weights(model, weights, previous.penalty)
        choice = _Choice(start, previous.penalty, model.calibration, previous.calibration)
    else:
        choice = stage.search(model, answers, free_alpha="alpha" in settings.auto)

    if choice.penalty is not None:
        progress.stage("fitting all participants")
        group, weights = stage.on_all_answers(choice, answers, model)
    lapse = stage.rates(group.model, weights, answers)[1:]
    return group, Participants(names, weights, lapse, choice.penalty, choice.personal)


class _Choice(NamedTuple):
    """A model to go on from, its weights' penalty, and calibrations without and with them."""

    model: Model
    penalty: float | None
    group: Calibration
    personal: Calibration


class _Fold(NamedTuple):
    problem: PersonalProblem
    test: Answers
    units: Array


class _Trial(NamedTuple):
    """A model for each fold, its calibration, and what each held-out unit adds to its loss."""

    models: list[Model]
    penalty: float
    calibration: Calibration
    losses: Array

    def beats(self, other: _Trial, n_errors: float = 0.0) -> bool:
        gains = other.losses - self.losses
        return bool(gains.sum() > n_errors * gains.std() * np.sqrt(len(gains)))


@dataclass(frozen=True)
class _Stage:
    membership: csr_array
    features: Features | None
    n_participants: int
    solver: Solver
    device: str
    progress: Progress

    def search(self, group: Model, answers: Answers, *, free_alpha: bool) -> _Choice:
        """Choose the weights' penalty. They must clearly beat the same fit without them."""
        sample = self._sample(answers, group)
        folds = []
        for split in hold_out(self.membership, sample, several=True, device=self.device):
            problem = self._problem(group, None, sample.select(split.train))
            folds.append(_Fold(problem, sample.select(~split.train), split.test_units))
        if not folds:
            return _Choice(group, None, group.calibration, replace(group.calibration, floor=0.0))

        # The penalty on the items keeps its strength beside the answers.
        start = group.changed(alpha=group.structure.alpha * len(sample) / len(answers))
        equal = np.ones((self.n_participants, group.structure.dim))
        unit = folds[0].problem.study.mean_weight * folds[0].problem.study.redundancy
        starts = [with_axis_weights(start, equal, 0.0)] * len(folds)
        best = pooled = self._trial(folds, starts, unit * tuning.NO_AXIS_WEIGHTS)
        if group.structure.dim > 1:
            best = first = self._trial(folds, pooled.models, unit * tuning.AXIS_PENALTY)
            weaker = tuning.WEAKER_AXIS_PENALTIES if first.beats(pooled) else ()
            for factors in (weaker, tuning.STRONGER_AXIS_PENALTIES):
                for factor in factors if best is first else ():
                    trial = self._trial(folds, best.models, first.penalty * factor)
                    if not trial.beats(best):
                        break
                    best = trial
        if not best.beats(pooled, tuning.AXIS_WEIGHTS_ERRORS):
            # The trial's map may have another scale than the one that is kept.
            kept, tried = (
                float(np.abs(self._agreement(model, None, folds[0].test)).mean()) or 1.0
                for model in (group, pooled.models[0])
            )
            temperature = pooled.calibration.temperature * kept / tried
            personal = replace(pooled.calibration, temperature=temperature)
            return _Choice(group, None, group.calibration, _rescaled(group.calibration, personal))

        alpha = group.structure.alpha
        if free_alpha:
            factor = tuning.ALPHA_WITH_AXIS_WEIGHTS
            looser = [model.changed(alpha=model.structure.alpha * factor) for model in best.models]
            if (trial := self._trial(folds, looser, best.penalty)).beats(best):
                best, alpha = trial, alpha * factor

        pairs = list(zip(best.models, folds, strict=True))
        gaps = np.concatenate([self._agreement(model, None, fold.test) for model, fold in pairs])
        of_group = fit_temperature_and_floor(gaps, _shares(folds))
        return _Choice(
            best.models[0].changed(alpha=alpha),
            best.penalty,
            _rescaled(group.calibration, of_group),
            _rescaled(group.calibration, best.calibration),
        )

    def on_all_answers(
        self, choice: _Choice, answers: Answers, group: Model
    ) -> tuple[Solution, Array]:
        model, solver = choice.model, self.solver
        if len(answers) > tuning.ANSWERS_TO_CHOOSE_WEIGHTS:
            solver = replace(solver, window=tuning.LARGE_STUDY_WINDOW)
        problem = self._problem(model, axis_weights(model), answers)
        solution = problem.solve(model, solver, np.random.default_rng(0))
        weights = axis_weights(solution.model)
        model = turned(solution.model, declared_parameters(group, problem.study))
        if model.structure.find(FeaturePrior):  # which must learn where the items now lie
            model = problem.with_prior_refitted(model)
        return replace(solution, model=replace(model, calibration=choice.group)), weights

    def rates(self, model: Model, weights: Array | None, answers: Answers) -> Array:
        return guess_rates(self._agreement(model, weights, answers), answers, self.n_participants)

    def _agreement(self, model: Model, weights: Array | None, answers: Answers) -> Array:
        if weights is None or answers.participant is None:
            return answers.agreement(distance_gaps(model, self.membership, answers.rows))
        table = set_vectors(model, self.membership)
        return answers.agreement(
            personal_gaps(table, answers.rows, model.structure, weights, answers.participant)
        )

    def _sample(self, answers: Answers, model: Model) -> Answers:
        """Keep all answers of enough people to fix the map and choose the penalty."""
        assert answers.participant is not None
        enough = max(
            tuning.ANSWERS_TO_CHOOSE_WEIGHTS,
            tuning.ANSWERS_FOR_A_COORDINATE * model.embedding[model.parameters.known].size,
        )
        share = max(enough / len(answers), tuning.PEOPLE_TO_CHOOSE_WEIGHTS / self.n_participants)
        kept = np.random.default_rng(0).random(self.n_participants + 1) < share
        return answers if kept.all() else answers.select(kept[answers.participant])

    def _problem(self, model: Model, weights: Array | None, answers: Answers) -> PersonalProblem:
        """Guessers count for less in it."""
        lapse = np.clip(self.rates(model, weights, answers), 0, tuning.MOST_TRAINING_LAPSE)
        study = Study(self.membership, answers, None, self.features, device=self.device)
        return PersonalProblem(study, model.structure.dim, lapse.clip(min=model.structure.lapse))

    def _trial(self, folds: list[_Fold], models: list[Model], penalty: float) -> _Trial:
        self.progress.stage("weighing each participant's axes")
        solver = replace(self.solver, max_iter=min(self.solver.max_iter, tuning.AXIS_TRIAL_ITER))
        found, gaps, floors = [], [], []
        for (problem, test, _), last in zip(folds, models, strict=True):
            assert test.participant is not None
            start = with_axis_weights(last, axis_weights(last), penalty)
            model = problem.solve(start, solver, np.random.default_rng(0)).model
            weights = axis_weights(model)
            found.append(model)
            gaps.append(self._agreement(model, weights, test))
            rates = self.rates(model, weights, problem.study.answers)
            floors.append(rates[test.participant + 1] / 2)
        calibration, losses = _calibrated(
            np.concatenate(gaps), np.concatenate(floors), _shares(folds)
        )
        self.progress.note(f"axis weights, penalty={penalty:.3g}: held-out loss {losses.sum():.4f}")
        units = np.unique(np.concatenate([fold.units for fold in folds]), return_inverse=True)[1]
        return _Trial(found, penalty, calibration, np.bincount(units, losses))


def _shares(folds: list[_Fold]) -> Array:
    tests = [fold.test for fold in folds]
    weights = np.concatenate([np.ones(len(t)) if t.weights is None else t.weights for t in tests])
    return np.asarray(weights / weights.sum())


def _calibrated(gaps: Array, floors: Array, shares: Array) -> tuple[Calibration, Array]:
    """Calibrate beneath each person's own floor. Return each answer's part of the loss too."""
    scale = float(np.abs(gaps).mean()) or 1.0

    def losses(point: Array) -> Array:
        attentive = with_guessing(expit(gaps * (np.exp(point[0]) / scale)), point[1] / 20)
        return np.asarray(-shares * np.log(with_guessing(attentive, floors)))

    point = minimize(
        lambda point: losses(point).sum(), [1.0, 0.1], bounds=[(-7, 5), (0, 5)], tol=1e-6
    ).x
    return Calibration(scale / float(np.exp(point[0])), float(point[1] / 20)), losses(point)


def _rescaled(group: Calibration, found: Calibration) -> Calibration:
    """Return ``found``, with the doubt about new sets that ``group`` has."""
    doubt = group.new_set_temperature * found.temperature / group.temperature
    return replace(found, new_set_temperature=doubt, new_set_floor=group.new_set_floor)
