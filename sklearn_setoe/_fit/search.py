"""Resolving each "auto", by short fits that are scored on held-out answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._backend.inference import set_vectors
from .._backend.parts.base import Path
from .._backend.parts.residual import ResidualNetwork
from .._backend.parts.spread import MemberSpread, spread_weight
from .._backend.problem import Problem
from .._backend.study import Study
from .._data.answers import Answers
from .._data.arrays import Array
from .._data.membership import of_one_size
from .._model import tuning
from .._model.model import Model
from .._model.settings import Settings
from .design import has_few_sets
from .folds import repeated, separated, side_by_side
from .holdout import Split
from .likely_starts import unfolded
from .progress import Progress
from .scoring import HeldOutScorer
from .starts import NewModel, Start, as_sum, new_model
from .training import Trainer, learns_spread
from .warm_start import tightness


class Trial(NamedTuple):
    """A model of all folds, its held-out gaps, and what each held-out unit adds to its loss."""

    model: Model
    start: Start
    gaps: Array
    losses: Array
    temperature: float  # by how much the gaps overstate the held-out odds; 1 if they are no odds
    new: NewModel | None = None  # if this is the first trial from its start

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    def beats(self, other: Trial, margin: float = 0.0) -> bool:
        """Whether its loss is lower by the share ``margin`` and half a standard error."""
        gains = other.losses - self.losses
        noise = gains.std() * np.sqrt(len(gains))
        return bool(gains.sum() > margin * other.loss + noise / 2)


Step = Callable[[Trial, float], Trial]  # goes on from a trial, with another value of a field


class Choice(NamedTuple):
    """What the search found: each fold's model, how to start another like them, and their gaps."""

    models: list[Model]
    start: Start
    gaps: Array
    scorer: HeldOutScorer
    splits: list[Split]
    problem: Problem | None  # of a large study: all training answers, ready on the device

    def gaps_of(self, model: Model) -> Array:
        """Return the gaps that a model of the whole study gives the held-out answers."""
        return self.scorer.gaps(repeated(model, len(self.models)))


class Search:
    """Fits on the training parts of some splits, scored on the rest."""

    def __init__(
        self,
        membership: csr_array,
        study: Study,
        splits: list[Split],
        starts: list[Start],
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        answers, features, dim = study.answers, study.features, settings.structure.dim
        self._auto, self._progress, self._splits = settings.auto, progress, splits
        self._starts = starts
        self._has_targets, solver = answers.unit == "set", settings.solver
        redundancy = answers.redundancy(splits[0].train)
        membership, answers, features, split = side_by_side(membership, answers, features, splits)
        self._scorer = HeldOutScorer(membership, split.test)
        self._units = np.unique(split.test_units, return_inverse=True)[1]

        # In a large study, held-out answers are too few to change which sets and items there are.
        self._is_large = (
            len(answers) + study.sets.nnz > tuning.LARGE_STUDY
            and solver.full_batch
            and len(splits) == 1
        )
        self._on_all = Problem(study, dim).without(~split.train) if self._is_large else None
        problem = self._on_all
        needs_sample = self._is_large and not (starts[0].spectral and dim >= tuning.HIGH_DIM)
        sample = _sample_for_search(study, split.train, dim) if needs_sample else None
        if problem is None or sample is not None:
            used, where = (answers, split.train) if sample is None else (sample, None)
            problem = Problem(
                Study(membership, used, where, features, redundancy, study.device), dim
            )
        if self._is_large:
            solver = replace(
                solver, window=tuning.LARGE_STUDY_WINDOW, trial_tol=tuning.LARGE_STUDY_TOL
            )
        self._study, self._trainer = problem.study, Trainer(problem, solver, rng, len(splits))

    def run(self) -> Choice:
        """Choose the kind of model, and then the strength of each penalty."""
        best = self._choose_kind(self._starts)
        first_alpha, dim = best.model.structure.alpha, best.model.structure.dim
        too_few = not _shows_penalties(self._study, dim)
        if too_few or best.loss > tuning.LOSS_NEAR_CHANCE:
            best = self._on_all_training_answers(best)
        if "alpha" in self._auto:
            best = self._follow(best, self._alpha_path(best), Model.changed)
        for part in best.model.structure.parts:
            for path in part.paths():
                best = self._follow(best, path, partial(_with_changed_part, type(part)))
        if (on_all := self._on_all_training_answers(best)) is not best:
            best = self._relaxed(on_all, first_alpha) if "alpha" in self._auto else on_all
        structure = self._starts[0].structure
        if learns_spread(structure) and structure.max_variance is None and not self._has_targets:
            best = self._with_network(best)
        again = replace(best.start, structure=best.model.structure, own_alpha=True)
        return Choice(
            separated(best.model, self._trainer.n_folds),
            again,
            best.gaps,
            self._scorer,
            self._splits,
            self._on_all,
        )

    def _on_all_training_answers(self, best: Trial) -> Trial:
        """Go on from a sample of the training answers to all of them."""
        if self._on_all is None or self._on_all is self._trainer.problem:
            return best
        self._progress.stage("going on with all training answers")
        self._study, self._trainer = (
            self._on_all.study,
            replace(self._trainer, problem=self._on_all),
        )
        return self._trial(self._trainer.initialised(best.model), best.start)

    def _relaxed(self, trial: Trial, first_alpha: float) -> Trial:
        """Lower the sample's penalty, if all answers are nearly exact or show finer detail."""
        path = self._alpha_path(trial)._replace(up=())
        if not (path.down_first or trial.loss < tuning.LOSS_OF_NOISY_ANSWERS):
            return trial
        best = self._follow(trial, path, Model.changed)
        if best is trial or trial.model.structure.alpha <= first_alpha:
            return best
        # The sample took that detail for noise, and may have got parts of the map mirrored.
        structure = best.model.structure
        again = self._first_trial(replace(best.start, structure=structure, own_alpha=True))
        return min(best, again._replace(start=best.start), key=lambda one: one.loss)

    def _alpha_path(self, trial: Trial) -> Path:
        """A penalty that already holds the items far tighter than they lie need not be raised."""
        model, alpha = trial.model, trial.model.structure.alpha
        # Among few sets, a stronger penalty is worth trying even so, for the sake of new ones.
        skip_up = self._is_tight(model) and not (
            self._study.has_spread and has_few_sets(self._study)
        )
        down = np.multiply(alpha, tuning.WEAKER_ALPHAS)
        if trial.start.separable:
            up, margin = (
                np.multiply(alpha, tuning.CLASSES_STRONGER_ALPHAS),
                tuning.CLASSES_ALPHA_MARGIN,
            )
            return Path("alpha", up, down, margin, self._study.has_spread, up_margin=margin)
        up = np.multiply(alpha, () if skip_up else tuning.STRONGER_ALPHAS)
        path = Path("alpha", up, down, tuning.WEAKER_ALPHA_MARGIN, self._study.has_spread)
        too_modest = trial.temperature < tuning.MODEST_TEMPERATURE
        return path._replace(down_first=too_modest and not path.prefer_up)

    def _is_tight(self, model: Model) -> bool:
        limit = tuning.TIGHT * self._study.mean_weight * self._study.redundancy
        return (
            model.structure.loss == "logistic"
            and not self._has_targets
            and tightness(model) > limit
        )

    def _choose_kind(self, starts: list[Start]) -> Trial:
        """Choose the pooling, whether the spread counts, and the start."""

        def challenged(best: Trial, other: Start, margin: float) -> Trial:
            trial = self._first_trial(other)
            return trial if trial.beats(best, margin) else best

        start, *others = starts
        structure = start.structure
        spread_in_doubt = self._has_targets and learns_spread(structure)
        plain = structure.without(MemberSpread) if spread_in_doubt else structure
        best = self._first_trial(replace(start, structure=plain))
        if others and (again := unfolded(best.start, best.model)):
            best = challenged(best, again, 0.0)
        for other in others:
            best = challenged(best, replace(other, structure=plain), 0.0)
        start = replace(best.start, structure=structure)
        if "pooling" in self._auto and not of_one_size(self._study.totals):
            best = self._or_the_sum(best, replace(start, structure=replace(plain, pooling="sum")))
        if spread_in_doubt and best.loss > tuning.CENTROIDS_SUFFICE:
            best = challenged(best, start, tuning.MARGIN_WITH_TARGETS)
        for part in structure.parts:
            for variant, margin in part.other_starts():
                varied = replace(best.start.structure.with_part(variant), pooling=structure.pooling)
                best = challenged(best, replace(start, structure=varied), margin)
        if self._may_be_tangled(best):
            best = challenged(best, replace(best.start, wide=True), 0.0)
        return best

    def _or_the_sum(self, mean: Trial, start: Start) -> Trial:
        """Return a trial from ``start``, which has sum pooling, if it clearly beats the mean."""
        must_halve = start.by_items_alone
        margin, trial = tuning.MARGIN_WITH_TARGETS if must_halve else tuning.SUM_MARGIN, None
        # A few steps from the mean's map, without the spread, mostly settle it.
        if self._trainer.solver.full_batch and (model := as_sum(mean.model, self._study)):
            probe = self._trial(model, start, tuning.PROBE_ITER)
            if must_halve:
                trial = self._trial(probe.model, start) if probe.beats(mean) else probe
            elif probe.loss >= tuning.SUM_GIVEN_UP * mean.loss:
                return mean
        trial = trial or self._first_trial(start)
        return trial if trial.beats(mean, margin) else mean

    def _may_be_tangled(self, trial: Trial) -> bool:
        """Whether the spread counts, and it or the sets are large, or the projection cost much."""
        weight, new = spread_weight(trial.model), trial.new
        if not (new and new.lifted and learns_spread(trial.start.structure)):
            return False
        if trial.start.wide or weight < tuning.SPREAD_THAT_TRAPS:
            return False
        has_large_sets = self._study.set_variance("mean") < 1 / tuning.LARGE_SET
        if weight > tuning.LARGE_SPREAD or (has_large_sets and not self._is_large):
            return True
        objective = self._trainer.problem.objective
        flat = new.model.changed(alpha=new.lifted.structure.alpha)
        return objective(flat) > (1 + tuning.LOST_IN_PROJECTION) * objective(new.lifted)

    def _with_network(self, best: Trial) -> Trial:
        """Add the residual network if the study is large enough, and it clearly wins."""
        study, n_sets = self._study, len(self._study.totals)
        least = max(tuning.NETWORK_LEAST_SETS, tuning.NETWORK_SETS_PER_ITEM * len(study.items))
        if n_sets < least or self._trainer.n_folds > 1 or not self._trainer.solver.full_batch:
            return best
        self._progress.stage("trying a network")
        scale = float(set_vectors(best.model, study.members()[:1000], spread=False).std()) or 1.0
        network = ResidualNetwork(scale, tuning.NETWORK_PENALTY * study.mean_weight)
        trial = self._trial(self._trainer.initialised(best.model.with_part(network)), best.start)
        return trial if trial.beats(best, tuning.NETWORK_MARGIN) else best

    def _first_trial(self, start: Start) -> Trial:
        self._progress.stage(f"starting with the {start.structure.pooling}")
        new = new_model(self._trainer, start)
        return self._trial(new.model, start)._replace(new=new)

    def _trial(self, model: Model, start: Start, n_iter: int = tuning.TRIAL_ITER) -> Trial:
        model = self._trainer.improve(model, n_iter)
        gaps = self._scorer.gaps(model)
        temperature = self._scorer.temperature(gaps)
        losses = np.bincount(self._units, self._scorer.losses(gaps, temperature))
        is_odds = model.structure.loss == "logistic"
        trial = Trial(model, start, gaps, losses, temperature if is_odds else 1.0)
        shown = {"alpha": model.structure.alpha, "spread_weight": spread_weight(model)}
        for part in model.structure.parts:
            shown |= {path.field: asdict(part)[path.field] for path in part.paths()}
        values = "".join(f", {name}={value:.3g}" for name, value in shown.items() if value)
        self._progress.note(f"{model.structure.pooling}{values}: held-out loss {trial.loss:.4f}")
        return trial

    def _follow(self, first: Trial, path: Path, change: Callable[..., Model]) -> Trial:
        def step(last: Trial, value: float) -> Trial:
            self._progress.stage(f"trying {path.field}={value:.3g}")
            n_iter = tuning.CLASSES_TRIAL_ITER if last.start.separable else tuning.TRIAL_ITER
            return self._trial(change(last.model, **{path.field: float(value)}), last.start, n_iter)

        ways = [self._go_down, self._go_up] if path.down_first else [self._go_up, self._go_down]
        chosen = ways[0](first, path, step)
        return ways[1](first, path, step) if chosen is first else chosen

    def _go_up(self, first: Trial, path: Path, step: Step) -> Trial:
        last = lowest = first
        for value in path.up:
            trial = step(last, value)
            if np.abs(trial.gaps).mean() < tuning.LEAST_MEAN_GAP:
                break
            # Far into overfitting, the held-out loss is flat, and a small rise says nothing.
            if lowest.beats(trial) and trial.temperature < tuning.OVERFIT_TEMPERATURE:
                break
            last, lowest = trial, min(lowest, trial, key=lambda t: t.loss)
        chosen = last if path.prefer_up else lowest
        return chosen if path.up_margin is None or chosen.beats(first, path.up_margin) else first

    def _go_down(self, chosen: Trial, path: Path, step: Step) -> Trial:
        for value in path.down:
            trial = step(chosen, value)
            if not trial.beats(chosen, path.margin):
                break
            chosen, gain = trial, 1 - trial.loss / chosen.loss
            is_loose = path.field == "alpha" and not self._is_tight(chosen.model)
            settled = self._is_large and is_loose and chosen.loss > tuning.LOSS_OF_NOISY_ANSWERS
            if gain < (tuning.LAST_GAIN_IF_SETTLED if settled else tuning.LAST_GAIN):
                break
        return chosen


def _with_changed_part(kind: Any, model: Model, **fields: float) -> Model:
    return model.with_part(replace(model.structure.find(kind), **fields))  # type: ignore[type-var]


def _shows_penalties(sample: Study, dim: int) -> bool:
    """Whether a sample is large enough to want about the same penalties as all answers."""
    n_items = len(sample.items)
    return bool(len(sample.answers) >= tuning.SEARCH_BUDGET * n_items * dim * np.log(n_items + 1))


def _sample_for_search(study: Study, train: Array, dim: int) -> Answers | None:
    """Return enough training answers to fix the map, or None if that is most of them."""
    n_items = len(study.items)
    each = tuning.SAMPLE_TO_UNTANGLE * np.log(n_items + 1) + tuning.SAMPLE_PER_DIM * dim
    enough = max(tuning.LARGE_STUDY / 3, n_items * each)
    if len(train) < 2 * enough or study.answers.unit != "question":
        return None
    # In runs, which keep most of a question's triplets together.
    firsts = np.linspace(0, len(train) - 64, int(enough / 64), dtype=np.int64)
    positions = (firsts[:, None] + np.arange(64)).ravel()
    return study.answers.take(positions[train[positions]])
