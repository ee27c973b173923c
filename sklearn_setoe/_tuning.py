"""Resolving each "auto" on held-out answers, and the final fit on all of them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy.sparse import csr_array

from ._backend import Problem, distance_gaps
from ._holdout import Split, calibrate, hold_out
from ._records import Answers, Array, Model, Solution
from ._training import Settings, converge, lifted_start, place_new_items, resumed

# The path of penalties starts in the middle: a start at a strong one collapses.
_MIDDLE_ALPHA = 0.1
_STRONGER = (3.0, 10.0, 30.0, 100.0, 300.0)
_WEAKER = (1e-1, 1e-2, 1e-3, 1e-4)
_TRIAL_ITER = 40
_TRIAL_TOL = 1e-4

# Known sets hardly care about near ties, but new sets do better with the stronger
# penalty and the mean. The others must win by this share of the held-out loss.
_WEAKER_MUST_WIN_BY = 0.002
_SUM_MUST_WIN_BY = 0.05
# A fit to targets feeds its centroids to the next step of a pipeline. A spread that
# wins narrowly takes with it what they would have said.
_SPREAD_MUST_WIN_BY = 0.5


class _Trial(NamedTuple):
    """A model, and what each held-out unit adds to its mean log loss."""

    model: Model
    settings: Settings
    losses: Array

    def beats(self, other: _Trial, by: float = 0.0) -> bool:
        """Whether its loss is lower by the share ``by`` and half a standard error."""
        gains = other.losses - self.losses
        noise = gains.std() * np.sqrt(len(gains))
        return bool(gains.sum() > by * other.losses.sum() + noise / 2)


class _Search:
    """Fits on the training part of a split, judged on the rest."""

    def __init__(
        self, membership: csr_array, split: Split, device: str, rng: np.random.Generator
    ) -> None:
        self._problem = Problem(membership, split.train, device)
        asked, self._test = split.test.compact(membership.shape[0])
        self._test_sets = membership[asked]
        self._units = split.test_units
        self._rng = rng

    def run(self, settings: Settings, *, prefer_centroids: bool) -> _Trial:
        """Choose the pooling, then whether the spread counts, then the penalty."""
        spread_in_doubt = prefer_centroids and settings.learns_spread(self._problem)
        plain = replace(settings, spread_weight=0.0) if spread_in_doubt else settings
        best = self._first_trial(plain, settings.pooling or "mean")
        # Among sets of one size, the sum is the mean at another scale.
        totals = self._problem.totals
        if settings.pooling is None and not np.allclose(totals, totals[0], atol=0):
            by_sum = self._first_trial(plain, "sum")
            if by_sum.beats(best, _SUM_MUST_WIN_BY):
                best = by_sum
        if spread_in_doubt:
            with_spread = self._first_trial(settings, settings.pooling or "mean")
            if with_spread.beats(best, _SPREAD_MUST_WIN_BY):
                best = with_spread
        return self._walk(best) if settings.alpha is None else best

    def _first_trial(self, settings: Settings, pooling: str) -> _Trial:
        alpha = _first_alpha(self._problem, pooling, settings)
        start = lifted_start(self._problem, alpha, pooling, settings, self._rng)
        return self._trial(start, settings)

    def _trial(self, model: Model, settings: Settings) -> _Trial:
        """Fit on from ``model``, and score by the calibrated held-out log loss."""
        model = self._problem.solve(
            model,
            learn_spread=settings.learns_spread(self._problem),
            max_iter=_TRIAL_ITER,
            tol=_TRIAL_TOL,
        ).model
        gaps = distance_gaps(model, self._test_sets, self._test.rows)
        weights = np.ones(len(gaps)) if self._test.weights is None else self._test.weights
        temperature, losses = calibrate(gaps, weights)
        losses = np.bincount(self._units, losses * weights) / weights.sum()
        settings.report(
            f"pooling={model.pooling}, spread_weight={model.spread_weight:.2f}, "
            f"alpha={model.alpha:.3g}: held-out loss {losses.sum():.4f}"
        )
        return _Trial(replace(model, temperature=temperature), settings, losses)

    def _walk(self, middle: _Trial) -> _Trial:
        """Raise the penalty while that costs nothing, or else lower it while it pays."""

        def step(last: _Trial, factor: float) -> _Trial:
            alpha = middle.model.alpha * factor
            return self._trial(replace(last.model, alpha=alpha), last.settings)

        chosen = lowest = middle
        for factor in _STRONGER:
            trial = step(chosen, factor)
            if lowest.beats(trial):
                break
            chosen, lowest = trial, min(lowest, trial, key=lambda t: t.losses.sum())
        if chosen is middle:
            for factor in _WEAKER:
                trial = step(chosen, factor)
                if not trial.beats(chosen, _WEAKER_MUST_WIN_BY):
                    break
                chosen = trial
        return chosen


def _first_alpha(problem: Problem, pooling: str, settings: Settings) -> float:
    if settings.alpha is not None:
        return settings.alpha
    # Summed vectors are shorter than averaged ones, so they need a larger factor.
    size = float(problem.totals.mean()) if pooling == "sum" else 1.0
    return _MIDDLE_ALPHA * size * problem.mean_weight


def fit_model(
    membership: csr_array,
    answers: Answers,
    settings: Settings,
    rng: np.random.Generator,
    *,
    by_set: bool,
    previous: Model | None,
) -> Solution:
    """Fit all ``answers``. ``by_set`` says that whole sets are the unit to hold out."""
    if not answers.touch_an_item(membership):
        raise ValueError("All the sets that are compared are empty. Pass their items.")
    start = None
    # A warm start has no search: the last fit may have seen what could be held out.
    if previous is None and (split := hold_out(membership, answers, rng, by_set=by_set)):
        search = _Search(membership, split, settings.device, rng)
        start, settings, _ = search.run(settings, prefer_centroids=by_set)
        del search, split

    problem = Problem(membership, answers, settings.device)
    if previous is not None:
        start = resumed(problem, previous, settings)
    elif start is None:
        pooling = settings.pooling or "mean"
        alpha = _first_alpha(problem, pooling, settings)
        start = lifted_start(problem, alpha, pooling, settings, rng)
    best = converge(problem, place_new_items(problem, start, rng), settings)
    del problem

    if settings.n_init > 1 and previous is None:
        others = Parallel(settings.n_jobs)(
            delayed(_restart)(membership, answers, start, settings, child)
            for child in rng.spawn(settings.n_init - 1)
        )
        best = min(best, *others, key=lambda solution: solution.curve[-1])
    settings.report(f"objective {best.curve[-1]:.6g} after {len(best.curve)} iterations")
    return best


def _restart(
    membership: csr_array,
    answers: Answers,
    tuned: Model,
    settings: Settings,
    rng: np.random.Generator,
) -> Solution:
    """Fit from a new start, with what the search chose for ``tuned``."""
    problem = Problem(membership, answers, settings.device)
    start = lifted_start(problem, tuned.alpha, tuned.pooling, settings, rng)
    return converge(problem, replace(start, temperature=tuned.temperature), settings)
