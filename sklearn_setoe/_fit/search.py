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
from .._backend.parts.encoders import ItemTable
from .._backend.parts.residual import ResidualNetwork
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
    splits: list[Split]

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
        self._auto, self._progress, self._splits = settings.auto, progress, splits

    def run(self, starts: list[Start]) -> Choice:
        """Choose the kind of model, and then the strength of each penalty."""
        best = self._choose_kind(starts)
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
        structure = starts[0].structure
        if learns_spread(structure) and structure.max_variance is None and not self._has_targets:
            best = self._with_network(best)
        again = replace(best.start, structure=best.model.structure, own_alpha=True)
        return Choice(
            separated(best.model, self._trainer.n_folds),
            again,
            best.gaps,
            self._scorer,
            self._splits,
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
        for other in others:
            best = challenged(best, replace(other, structure=plain), tuning.OTHER_START_MARGIN)
        start = replace(best.start, structure=structure)
        if "pooling" in self._auto and self._sum_may_win(best):
            summed = replace(start, structure=replace(plain, pooling="sum"))
            best = challenged(best, summed, tuning.SUM_MARGIN)
        if spread_in_doubt:
            best = challenged(best, start, tuning.SPREAD_MARGIN_WITH_TARGETS)
        for part in structure.parts:
            for variant, margin in part.other_starts():
                varied = replace(best.start.structure.with_part(variant), pooling=structure.pooling)
                best = challenged(best, replace(start, structure=varied), margin)
        widens = learns_spread(best.start.structure) and self._trainer.solver.full_batch
        if widens and spread_weight(best.model) > tuning.LARGE_SPREAD:
            best = challenged(best, replace(best.start, wide=True), 0.0)
        return best

    def _sum_may_win(self, by_mean: Trial) -> bool:
        """Try the sum briefly from the mean's vectors, which costs less than a start of its own."""
        study, model = self._study, by_mean.model
        if of_one_size(study.totals):
            return False
        if model.structure.find(ItemTable) is None or not self._trainer.solver.full_batch:
            return True
        ratio = study.set_variance("sum") / study.set_variance("mean")
        alpha = model.structure.alpha * (ratio if "alpha" in self._auto else 1)
        model = model.changed(pooling="sum", alpha=alpha).with_embedding(
            model.embedding / np.sqrt(ratio)
        )
        self._progress.stage("trying the sum")
        return (
            self._trial(model, by_mean.start, tuning.SUM_PROBE_ITER).loss
            < tuning.SUM_GIVEN_UP * by_mean.loss
        )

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
        return self._trial(new_model(self._trainer, start), start)

    def _trial(self, model: Model, start: Start, n_iter: int = 0) -> Trial:
        model = self._trainer.improve(model, n_iter or tuning.TRIAL_ITER)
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

        tried = [lowest := first]
        for value in path.up:
            trial = step(tried[-1], value)
            if lowest.beats(trial) or np.abs(trial.gaps).mean() < tuning.LEAST_MEAN_GAP:
                break
            tried.append(trial)
            lowest = min(lowest, trial, key=lambda t: t.loss)
        chosen = tried[-1] if path.prefer_up else lowest
        if chosen is first:
            for value in path.down:
                trial = step(chosen, value)
                if not trial.beats(chosen, path.margin):
                    break
                chosen = trial
        return chosen


def _with_changed_part(kind: Any, model: Model, **fields: float) -> Model:
    return model.with_part(replace(model.structure.find(kind), **fields))  # type: ignore[type-var]
