"""One whole fit: the search, the run on all answers, further starts, and calibration."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from scipy.sparse import csr_array

from .._backend.inference import distance_gaps
from .._backend.parts.spread import MemberSpread
from .._backend.problem import Problem
from .._backend.study import Study
from .._data.answers import Answers
from .._data.arrays import Array
from .._data.features import Features
from .._data.keys import set_keys
from .._data.storage import Ratings
from .._data.targets import Targets
from .._model import tuning
from .._model.calibration import Calibration
from .._model.history import History
from .._model.model import Model, Solution
from .._model.settings import Settings
from .folds import can_fit_folds_together
from .holdout import hold_out
from .likely_starts import likely_starts
from .new_sets import may_be_less_sure, with_new_sets
from .progress import Progress
from .prototypes import with_prototypes, without_prototypes
from .ratings import with_rating_scale
from .scoring import HeldOutScorer, fit_temperature_and_floor
from .search import Choice, Search
from .starts import Start, new_model
from .training import Trainer, learns_spread
from .warm_start import (
    check_earlier_answers,
    needs_new_search,
    remembered_questions,
    resume,
    tightness,
    under_new_settings,
    would_lose_items,
)


def fit_model(
    membership: csr_array,
    said: Answers | Targets,
    features: Features | None,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
    *,
    previous: Model | None = None,
    init: Array | None = None,
    ratings: Ratings | None = None,
) -> Solution:
    """Fit all that was ``said``, going on from the ``previous`` model if there is one."""
    n_items, targets = membership.shape[1], None
    if isinstance(said, Targets) and said.kind == "multiclass" and settings.solver.full_batch:
        targets, solver = said, settings.solver
        settings = replace(
            settings, solver=replace(solver, tol=solver.tol * tuning.CLASSES_TOL_FACTOR)
        )
        membership, features, said = with_prototypes(membership, features, targets)
    answers = said.draw(rng) if isinstance(said, Targets) else said
    if not answers.touch_an_item(membership[:, :n_items] if targets else membership):
        raise ValueError("All the sets that are compared are empty. Pass their items.")
    study = Study(membership, answers, None, features, device=settings.device)
    fit = _Fit(membership, study, _suited_to(study, settings), progress, init, targets)

    if previous is not None:
        check_earlier_answers(previous, membership, study)
        previous = under_new_settings(previous, settings, study)
    lacks_scale = ratings is not None and previous is not None and previous.rating_scale is None
    if previous is not None and not needs_new_search(previous, study) and not lacks_scale:
        solution, choice = fit.resumed(previous, rng), None
        model = replace(solution.model, rating_scale=previous.rating_scale)
    else:
        choice = fit.search(rng)
        if previous is None:
            solution = fit.with_further_starts(fit.on_all_answers(choice, rng), choice, rng)
        else:
            solution = fit.resumed_as_chosen(previous, choice, rng)
        choice = choice and choice._replace(problem=None)  # its memory may be needed next
        calibration = fit.calibration(solution.model, choice, rng)
        history = History(len(answers), tightness(solution.model))
        model = replace(solution.model, calibration=calibration, history=history)
    model = with_rating_scale(model, membership, ratings, answers, choice)
    return replace(solution, model=without_prototypes(fit.remembering(model), n_items))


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
    init: Array | None
    classes: Targets | None  # if the answers are about their prototypes

    @property
    def _shown(self) -> Settings:
        """The settings, with a solver that reports its steps."""
        return replace(
            self.settings, solver=replace(self.settings.solver, on_step=self.progress.step)
        )

    @property
    def _first_start(self) -> Start:
        return Start(
            self.settings.structure,
            "alpha" not in self.settings.auto,
            embedding=self.init,
            separable=self.classes is not None,
            by_items_alone=self.classes is not None and self.study.features is None,
        )

    @property
    def _is_plain_recipe(self) -> bool:
        """With nothing to choose, mini-batches run as published. Their trial only calibrates."""
        return not (self.settings.solver.full_batch or self.settings.auto)

    def resumed(self, previous: Model, rng: np.random.Generator) -> Solution:
        self.progress.stage("fitting all answers")
        return resume(_trainer(self.study, self._shown, rng), previous, self.settings)

    def resumed_as_chosen(
        self, previous: Model, choice: Choice | None, rng: np.random.Generator
    ) -> Solution:
        """Go on with the new search's penalties, unless a new map is clearly better."""
        if choice is None or not self.settings.solver.full_batch:
            return self.resumed(previous, rng)
        chosen, trainer = choice.start.structure, _trainer(self.study, self._shown, rng)
        may_replace = not would_lose_items(previous, self.study)
        if chosen.pooling != previous.structure.pooling:
            return self.on_all_answers(choice, rng) if may_replace else self.resumed(previous, rng)
        model = previous.changed(alpha=chosen.alpha)
        for part in chosen.parts:
            model = model.with_part(part) if part.paths() else model
        kept = trainer.converge(model)
        if may_replace:
            new = self.on_all_answers(choice, rng)
            margin = (
                tuning.NEW_MAP_MARGIN * kept.curve[-1]
                + tuning.NEW_MAP_EVIDENCE * self.study.mean_weight
            )
            if new.curve[-1] < kept.curve[-1] - margin:
                return new
        return kept

    def search(self, rng: np.random.Generator) -> Choice | None:
        """Return what held-out answers choose, or None if there are too few to hold any out."""
        study, rng = self.study, rng.spawn(1)[0] if self._is_plain_recipe else rng
        several = can_fit_folds_together(self.settings, study)
        if not (
            splits := hold_out(self.membership, study.answers, several=several, device=study.device)
        ):
            return None
        starts = likely_starts(self._first_start, study, self.settings.solver.full_batch)
        return Search(self.membership, study, splits, starts, self._shown, rng, self.progress).run()

    def on_all_answers(self, choice: Choice | None, rng: np.random.Generator) -> Solution:
        """Converge from the model of the fold that suits all answers best."""
        self.progress.stage("fitting all answers")
        if choice is None or self._is_plain_recipe:
            return _from_new_model(
                self.study, self._shown, choice.start if choice else self._first_start, rng
            )
        trainer, models = _trainer(self.study, self._shown, rng), choice.models
        if choice.problem is not None:
            n_coordinates = len(self.study.items) * self.settings.structure.dim
            scale = tuning.LOSS_OF_A_COORDINATE * n_coordinates * self.study.mean_weight
            solver = replace(
                trainer.solver,
                window=tuning.LARGE_STUDY_WINDOW,
                least_scale=0.0 if self.classes else scale,
            )
            trainer = Trainer(choice.problem.with_the_rest(), solver, rng)
        if len(models) > 1:
            models = [min(map(trainer.initialised, models), key=trainer.problem.objective)]
        return trainer.converge(models[0])

    def with_further_starts(
        self, best: Solution, choice: Choice | None, rng: np.random.Generator
    ) -> Solution:
        if self.settings.n_init > 1:
            self.progress.stage("further starts")
            # A spectral start is nearly the same each time.
            start = replace(choice.start, spectral=False) if choice else self._first_start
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
        """Calibrate on the search's held-out answers, or without any on training answers."""
        study, answers = self.study, self.study.answers
        if choice is None:
            sample = rng.choice(
                len(answers), min(len(answers), tuning.MOST_HELD_OUT), replace=False
            )
            scorer = HeldOutScorer(self.membership, answers.take(sample))
            return scorer.calibrate(scorer.gaps(model))
        if self.classes is not None and (found := self._among_sets(self.classes, choice, rng)):
            return found
        calibration = choice.scorer.calibrate(choice.gaps)
        if self._is_plain_recipe or model.structure.loss == "hinge":
            # The last run has widened the gaps. Under a converged likelihood that is all
            # evidence; here, about half of it is only scale.
            before, after = (np.abs(gaps).mean() for gaps in (choice.gaps, choice.gaps_of(model)))
            growth = float(np.sqrt(after / before)) if before and after else 1.0
            calibration = replace(calibration, temperature=calibration.temperature * growth)
        if may_be_less_sure(study):
            self.progress.stage("calibrating for new sets")
            several = can_fit_folds_together(self.settings, study)
            return with_new_sets(
                calibration, study, choice, self.settings, rng.spawn(1)[0], several=several
            )
        return calibration

    def _among_sets(
        self, classes: Targets, choice: Choice, rng: np.random.Generator
    ) -> Calibration | None:
        """Calibrate on triplets of sets, which is what users ask about, with held-out anchors."""
        gaps = []
        for model, split in zip(choice.models, choice.splits, strict=True):
            rows = classes.about(np.unique(split.test.rows[:, 0]), rng)
            gaps.append(distance_gaps(model, self.membership, rows))
        found = np.concatenate(gaps)
        return (
            fit_temperature_and_floor(found, np.full(len(found), 1 / len(found)))
            if len(found)
            else None
        )

    def remembering(self, model: Model) -> Model:
        """Note which questions and sets the model has seen."""
        history = replace(
            model.history, question_keys=remembered_questions(self.membership, self.study.answers)
        )
        if model.calibration.new_set_temperature or model.calibration.new_set_floor:
            history = replace(history, set_keys=np.unique(set_keys(self.study.members())))
        return replace(model, history=history)


def _trainer(study: Study, settings: Settings, rng: np.random.Generator) -> Trainer:
    return Trainer(Problem(study, settings.structure.dim), settings.solver, rng)


def _from_new_model(
    study: Study, settings: Settings, start: Start, rng: np.random.Generator
) -> Solution:
    trainer = _trainer(study, settings, rng)
    return trainer.converge(new_model(trainer, start).model)
