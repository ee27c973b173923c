"""Resolving each "auto", by short fits that are judged on held-out answers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ._backend import Problem
from ._holdout import Split, diagonal_copies, side_by_side
from ._judging import Judge
from ._progress import Progress
from ._records import Answers, Array, Features, Model, of_one_size
from ._training import Settings, Trainer

_TRIAL_ITER = 40
# Factors on the first value of alpha and of the item weights' penalty, and values of trust.
_STRONGER, _WEAKER = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0), (1e-1, 1e-2, 1e-3, 1e-4)
_LOOSER = (1e-1, 1e-2, 1e-3)
_MORE_TRUST, _LESS_TRUST = (0.9, 0.99), (0.1, 0.01)

# Known sets hardly care about near ties, but new sets do better with the stronger
# penalties and the mean. The others must win by this share of the held-out loss.
_WEAKER_MUST_WIN_BY = 0.002
_SUM_MUST_WIN_BY = 0.05
_LOOSER_MUST_WIN_BY = 0.05
# Item weights start nearly fixed: free from the first step, they take the spread's place.
_FREE_WEIGHTS, _FREE_MUST_WIN_BY = 1.0, 0.2
# A fit to targets feeds its centroids to the next step of a pipeline. A spread that
# wins narrowly takes with it what they would have said.
_SPREAD_MUST_WIN_BY = 0.5
# Past this weight, the usual start often ends in a poor minimum, and a wider one is tried.
_LARGE_SPREAD = 1.1


class Trial(NamedTuple):
    """A model, its held-out gaps, and what each held-out unit adds to its mean log loss."""

    model: Model
    settings: Settings
    gaps: Array
    losses: Array

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    def beats(self, other: Trial, by: float = 0.0) -> bool:
        """Whether its loss is lower by the share ``by`` and half a standard error."""
        gains = other.losses - self.losses
        noise = gains.std() * np.sqrt(len(gains))
        return bool(gains.sum() > by * other.loss + noise / 2)


class Search:
    """Fits on the training parts of some splits, judged on the rest."""

    def __init__(
        self,
        membership: csr_array,
        answers: Answers,
        features: Features | None,
        splits: list[Split],
        device: str,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        self._n_copies, self._redundancy = len(splits), answers.redundancy(splits[0].train)
        membership, answers, split = side_by_side(membership, answers, splits)
        if features is not None and len(splits) > 1:
            values = diagonal_copies(features.values, len(splits))
            features = Features(values, np.tile(features.given, len(splits)))
        self._problem = Problem(membership, answers, device, split.train, features)
        self.judge = Judge(membership, split.test)
        self._units = np.unique(split.test_units, return_inverse=True)[1]
        self._rng, self._progress = rng, progress

    def run(self, settings: Settings, *, prefer_centroids: bool) -> Trial:
        """Choose the kind of model, and then the strength of each penalty."""
        best = self._choose_kind(settings, prefer_centroids)
        if settings.alpha is None:
            up, down = (np.multiply(best.model.alpha, by) for by in (_STRONGER, _WEAKER))
            ties = self._problem.has_spread
            best = self._walk(best, "alpha", up, down, ties, _WEAKER_MUST_WIN_BY)
        if settings.prior:
            best = self._walk(best, "trust", _MORE_TRUST, _LESS_TRUST, False, 0.0)
        if settings.learn_weights:
            down = np.multiply(best.model.weight_penalty, _LOOSER)
            best = self._walk(best, "weight_penalty", (), down, False, _LOOSER_MUST_WIN_BY)
        return best

    def chosen(self, trial: Trial) -> Settings:
        """Return the settings with which a new start would fit as ``trial`` did."""
        model = trial.model
        return replace(
            trial.settings,
            alpha=model.alpha,
            pooling=model.pooling,
            trust=model.trust,
            weight_penalty=model.weight_penalty / (self._problem.mean_weight * self._redundancy),
        )

    def _choose_kind(self, settings: Settings, prefer_centroids: bool) -> Trial:
        """Choose the pooling, whether the spread and weights count, and the start."""
        spread_in_doubt = prefer_centroids and self._trainer(settings).learns_spread
        plain = replace(settings, spread_weight=0.0) if spread_in_doubt else settings
        best = self._first_trial(plain, settings.pooling or "mean")
        if settings.pooling is None and not of_one_size(self._problem.totals):
            by_sum = self._first_trial(plain, "sum")
            if by_sum.beats(best, _SUM_MUST_WIN_BY):
                best = by_sum
        if spread_in_doubt:
            with_spread = self._first_trial(settings, settings.pooling or "mean")
            if with_spread.beats(best, _SPREAD_MUST_WIN_BY):
                best = with_spread
        if settings.learn_weights:
            loose = replace(best.settings, weight_penalty=_FREE_WEIGHTS)
            free = self._first_trial(loose, settings.pooling or "mean")
            if free.beats(best, _FREE_MUST_WIN_BY):
                best = free
        widens = self._trainer(best.settings).learns_spread and settings.solver.name == "lbfgs"
        if widens and best.model.spread_weight > _LARGE_SPREAD:
            wide = self._first_trial(replace(best.settings, wide_start=True), best.model.pooling)
            if wide.beats(best):
                best = wide
        return best

    def _trainer(self, settings: Settings) -> Trainer:
        return Trainer(self._problem, settings, self._rng, self._n_copies)

    def _first_trial(self, settings: Settings, pooling: str) -> Trial:
        self._progress.stage(f"starting with the {pooling}")
        return self._trial(self._trainer(settings).start(pooling, self._redundancy), settings)

    def _trial(self, model: Model, settings: Settings) -> Trial:
        model = self._trainer(settings).improve(model, _TRIAL_ITER)
        gaps = self.judge.gaps(model)
        trial = Trial(model, settings, gaps, np.bincount(self._units, self.judge.losses(gaps)))
        shown = ("alpha", "spread_weight", "trust", "weight_penalty")
        values = [f"{name}={getattr(model, name):.3g}" for name in shown if getattr(model, name)]
        self._progress.note(
            f"{', '.join([model.pooling, *values])}: held-out loss {trial.loss:.4f}"
        )
        return trial

    def _walk(
        self,
        middle: Trial,
        name: str,
        up: Iterable[float],
        down: Iterable[float],
        ties_go_up: bool,
        down_must_win: float,
    ) -> Trial:
        """Raise a value while that costs nothing, or else lower it while it pays."""

        def step(last: Trial, value: float) -> Trial:
            self._progress.stage(f"trying {name}={value:.3g}")
            change: dict[str, Any] = {name: float(value)}
            return self._trial(replace(last.model, **change), last.settings)

        chosen = lowest = middle
        for value in up:
            trial = step(chosen, value)
            if lowest.beats(trial):
                break
            chosen, lowest = trial, min(lowest, trial, key=lambda t: t.loss)
        chosen = chosen if ties_go_up else lowest
        if chosen is middle:
            for value in down:
                trial = step(chosen, value)
                if not trial.beats(chosen, down_must_win):
                    break
                chosen = trial
        return chosen
