"""Resolving each "auto", by short fits that are scored on held-out answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._backend.parts.base import Path
from .._backend.parts.spread import MemberSpread, spread_weight
from .._backend.problem import Problem
from .._backend.study import Study
from .._data.answers import Answers
from .._data.arrays import Array
from .._data.features import Features
from .._data.membership import of_one_size
from .._model import tuning
from .._model.model import Model
from .._model.settings import Settings
from .folds import repeated, separated, side_by_side
from .holdout import Split
from .progress import Progress
from .scoring import HeldOutScorer
from .starts import Start, new_model
from .training import Trainer, learns_spread


class Trial(NamedTuple):
    """A model of all folds, its held-out gaps, and what each held-out unit adds to its loss."""

    model: Model
    start: Start
    gaps: Array
    losses: Array

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    def beats(self, other: Trial, margin: float = 0.0) -> bool:
        """Whether its loss is lower by the share ``margin`` and half a standard error."""
        gains = other.losses - self.losses
        noise = gains.std() * np.sqrt(len(gains))
        return bool(gains.sum() > margin * other.loss + noise / 2)


class Choice(NamedTuple):
    """What the search found: each fold's model, how to start another like them, and their gaps."""

    models: list[Model]
    start: Start
    gaps: Array
    scorer: HeldOutScorer

    def gaps_of(self, model: Model) -> Array:
        """Return the gaps that a model of the whole study gives the held-out answers."""
        return self.scorer.gaps(repeated(model, len(self.models)))


class Search:
    """Fits on the training parts of some splits, scored on the rest."""

    def __init__(
        self,
        membership: csr_array,
        answers: Answers,
        features: Features | None,
        splits: list[Split],
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        redundancy, self._has_targets = answers.redundancy(splits[0].train), answers.unit == "set"
        membership, answers, features, split = side_by_side(membership, answers, features, splits)
        self._study = Study(membership, answers, split.train, features, redundancy)
        self._trainer = Trainer(
            Problem(self._study, settings.device), settings.solver, rng, len(splits)
        )
        self._scorer = HeldOutScorer(membership, split.test)
        self._units = np.unique(split.test_units, return_inverse=True)[1]
        self._auto, self._progress = settings.auto, progress

    def run(self, start: Start) -> Choice:
        """Choose the kind of model, and then the strength of each penalty."""
        best = self._choose_kind(start)
        if "alpha" in self._auto:
            alpha = best.model.structure.alpha
            up, down = (
                np.multiply(alpha, by) for by in (tuning.STRONGER_ALPHAS, tuning.WEAKER_ALPHAS)
            )
            path = Path("alpha", up, down, tuning.WEAKER_ALPHA_MARGIN, self._study.has_spread)
            best = self._follow(best, path, Model.changed)
        for part in best.model.structure.parts:
            for path in part.paths():
                best = self._follow(best, path, partial(_with_changed_part, type(part)))
        again = Start(best.model.structure, own_alpha=True, wide=best.start.wide)
        return Choice(separated(best.model, self._trainer.n_folds), again, best.gaps, self._scorer)

    def _choose_kind(self, start: Start) -> Trial:
        """Choose the pooling, whether the spread counts, and the start."""

        def challenged(best: Trial, other: Start, margin: float) -> Trial:
            trial = self._first_trial(other)
            return trial if trial.beats(best, margin) else best

        structure = start.structure
        spread_in_doubt = self._has_targets and learns_spread(structure)
        plain = structure.without(MemberSpread) if spread_in_doubt else structure
        best = self._first_trial(replace(start, structure=plain))
        if "pooling" in self._auto and not of_one_size(self._study.totals):
            summed = replace(start, structure=replace(plain, pooling="sum"))
            best = challenged(best, summed, tuning.SUM_MARGIN)
        if spread_in_doubt:
            best = challenged(best, start, tuning.SPREAD_MARGIN_WITH_TARGETS)
        for part in structure.parts:
            for variant, margin in part.other_starts():
                other = replace(best.start.structure.with_part(variant), pooling=structure.pooling)
                best = challenged(best, replace(start, structure=other), margin)
        widens = learns_spread(best.start.structure) and self._trainer.solver.full_batch
        if widens and spread_weight(best.model) > tuning.LARGE_SPREAD:
            best = challenged(best, replace(best.start, wide=True), 0.0)
        return best

    def _first_trial(self, start: Start) -> Trial:
        self._progress.stage(f"starting with the {start.structure.pooling}")
        return self._trial(new_model(self._trainer, start), start)

    def _trial(self, model: Model, start: Start) -> Trial:
        model = self._trainer.improve(model, tuning.TRIAL_ITER)
        gaps = self._scorer.gaps(model)
        trial = Trial(model, start, gaps, np.bincount(self._units, self._scorer.losses(gaps)))
        shown = {"alpha": model.structure.alpha, "spread_weight": spread_weight(model)}
        for part in model.structure.parts:
            shown |= {path.field: asdict(part)[path.field] for path in part.paths()}
        values = "".join(f", {name}={value:.3g}" for name, value in shown.items() if value)
        self._progress.note(f"{model.structure.pooling}{values}: held-out loss {trial.loss:.4f}")
        return trial

    def _follow(self, first: Trial, path: Path, change: Callable[..., Model]) -> Trial:
        def step(last: Trial, value: float) -> Trial:
            self._progress.stage(f"trying {path.field}={value:.3g}")
            return self._trial(change(last.model, **{path.field: float(value)}), last.start)

        chosen = lowest = first
        for value in path.up:
            trial = step(chosen, value)
            if lowest.beats(trial):
                break
            chosen, lowest = trial, min(lowest, trial, key=lambda t: t.loss)
        chosen = chosen if path.prefer_up else lowest
        if chosen is first:
            for value in path.down:
                trial = step(chosen, value)
                if not trial.beats(chosen, path.margin):
                    break
                chosen = trial
        return chosen


def _with_changed_part(kind: Any, model: Model, **fields: float) -> Model:
    return model.with_part(replace(model.structure.find(kind), **fields))  # type: ignore[type-var]
