"""Resolving each "auto" on held-out answers, and the final fit on all of them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy.sparse import csr_array

from ._backend import Problem, distance_gaps
from ._holdout import MOST_HELD_OUT, Split, calibrate, hold_out, side_by_side
from ._records import Answers, Array, Model, Solution
from ._training import Settings, Trainer

# The path of penalties starts in the middle: a start at a strong one collapses.
_MIDDLE_ALPHA = 0.1
_MIDDLE_FOR_SETS = 0.03  # at more, a small study loses its spread for good
_STRONGER = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_WEAKER = (1e-1, 1e-2, 1e-3, 1e-4)
_TRIAL_ITER = 40

# Known sets hardly care about near ties, but new sets do better with the stronger
# penalty and the mean. The others must win by this share of the held-out loss.
_WEAKER_MUST_WIN_BY = 0.002
_SUM_MUST_WIN_BY = 0.05
# A fit to targets feeds its centroids to the next step of a pipeline. A spread that
# wins narrowly takes with it what they would have said.
_SPREAD_MUST_WIN_BY = 0.5
# Past this weight, the usual start often ends in a poor minimum, and a wider one is tried.
_LARGE_SPREAD = 1.1


class _Judge:
    """Calibrates and scores models on fixed answers."""

    def __init__(self, membership: csr_array, answers: Answers) -> None:
        asked, answers = answers.compact(membership.shape[0])
        self._sets = membership[asked] if len(asked) < membership.shape[0] else membership
        self._rows = answers.in_order().rows
        weights = np.ones(len(answers)) if answers.weights is None else answers.weights
        self._weights = weights / weights.sum()

    def __call__(self, model: Model) -> tuple[Model, Array]:
        """Return the calibrated model, and what each answer adds to its mean log loss."""
        gaps = distance_gaps(model, self._sets, self._rows)
        temperature, losses = calibrate(gaps, self._weights)
        return replace(model, temperature=temperature), losses * self._weights


class _Trial(NamedTuple):
    """A model, and what each held-out unit adds to its mean log loss."""

    model: Model
    settings: Settings
    losses: Array

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    def beats(self, other: _Trial, by: float = 0.0) -> bool:
        """Whether its loss is lower by the share ``by`` and half a standard error."""
        gains = other.losses - self.losses
        noise = gains.std() * np.sqrt(len(gains))
        return bool(gains.sum() > by * other.loss + noise / 2)


class _Search:
    """Fits on the training part of a split, judged on the rest."""

    def __init__(
        self,
        membership: csr_array,
        answers: Answers,
        splits: list[Split],
        device: str,
        rng: np.random.Generator,
    ) -> None:
        self._n_copies, self._redundancy = len(splits), answers.redundancy(splits[0].train)
        membership, answers, split = side_by_side(membership, answers, splits)
        self._problem = Problem(membership, answers, device, split.train)
        self._judge = _Judge(membership, split.test)
        self._units = np.unique(split.test_units, return_inverse=True)[1]
        self._rng = rng

    def run(self, settings: Settings, *, prefer_centroids: bool) -> _Trial:
        """Choose the pooling, whether the spread counts, the start, and the penalty."""
        spread_in_doubt = prefer_centroids and self._trainer(settings).learns_spread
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
        widens = self._trainer(best.settings).learns_spread and settings.solver.name == "lbfgs"
        if widens and best.model.spread_weight > _LARGE_SPREAD:
            wide = self._first_trial(replace(best.settings, wide_start=True), best.model.pooling)
            if wide.beats(best):
                best = wide
        return self._walk(best) if settings.alpha is None else best

    def _trainer(self, settings: Settings) -> Trainer:
        return Trainer(self._problem, settings, self._rng, self._n_copies)

    def _first_trial(self, settings: Settings, pooling: str) -> _Trial:
        return self._trial(
            _first_model(self._trainer(settings), pooling, self._redundancy), settings
        )

    def _trial(self, model: Model, settings: Settings) -> _Trial:
        model, losses = self._judge(self._trainer(settings).improve(model, _TRIAL_ITER))
        settings.report(
            f"pooling={model.pooling}, spread_weight={model.spread_weight:.2f}, "
            f"alpha={model.alpha:.3g}: held-out loss {losses.sum():.4f}"
        )
        return _Trial(model, settings, np.bincount(self._units, losses))

    def _walk(self, middle: _Trial) -> _Trial:
        """Raise the penalty while that costs nothing, or else lower it while it pays."""

        def step(last: _Trial, factor: float) -> _Trial:
            alpha = middle.model.alpha * factor
            return self._trial(replace(last.model, alpha=alpha), last.settings)

        chosen = lowest = middle
        for factor in _STRONGER:
            trial = step(chosen, factor)
            near_ties_matter = self._problem.has_spread
            if lowest.beats(trial) if near_ties_matter else not trial.loss < lowest.loss:
                break
            chosen, lowest = trial, min(lowest, trial, key=lambda t: t.loss)
        if chosen is middle:
            for factor in _WEAKER:
                trial = step(chosen, factor)
                if not trial.beats(chosen, _WEAKER_MUST_WIN_BY):
                    break
                chosen = trial
        return chosen


def _first_model(trainer: Trainer, pooling: str, redundancy: float) -> Model:
    """Start at the given penalty, or in the middle of the path."""
    alpha, problem = trainer.settings.alpha, trainer.problem
    if alpha is None:
        # Among sets of this size, the sum then starts as the very same model as the mean.
        size = float(problem.totals.mean()) if pooling == "sum" else 1.0
        middle = _MIDDLE_FOR_SETS if trainer.learns_spread and redundancy == 1 else _MIDDLE_ALPHA
        alpha = middle * size**2 * problem.mean_weight * redundancy
    return trainer.start(alpha, pooling)


def fit_model(
    membership: csr_array,
    answers: Answers,
    settings: Settings,
    rng: np.random.Generator,
    *,
    previous: Model | None,
) -> Solution:
    """Fit all ``answers``."""
    if not answers.touch_an_item(membership):
        raise ValueError("All the sets that are compared are empty. Pass their items.")
    if previous is not None:
        # No search: the last fit may have seen whatever could be held out.
        trainer = Trainer(Problem(membership, answers, settings.device), settings, rng)
        return trainer.converge(trainer.resume(previous))

    # For L-BFGS a trial is a cheap first leg of the fit, and worth its temperature
    # alone. Mini-batches run one only when there is something to choose.
    tuned = None
    searches = settings.solver.name == "lbfgs" or None in (settings.alpha, settings.pooling)
    # Copies of a study would share a network, and so each other's held-out answers.
    copyable = (settings.encoder, settings.variance, settings.solver.name) == (
        "table",
        "empirical",
        "lbfgs",
    )
    if searches and (splits := hold_out(membership, answers, rng, several=copyable)):
        search = _Search(membership, answers, splits, settings.device, rng)
        tuned, settings, _ = search.run(settings, prefer_centroids=answers.unit == "set")
        settings = replace(settings, alpha=tuned.alpha, pooling=tuned.pooling)
        del search, splits

    best = _run(membership, answers, settings, rng, tuned)
    if settings.n_init > 1:
        others = Parallel(settings.n_jobs)(
            delayed(_run)(membership, answers, settings, child, None)
            for child in rng.spawn(settings.n_init - 1)
        )
        best = min(best, *others, key=lambda solution: solution.curve[-1])
    if tuned is not None:
        return replace(best, model=replace(best.model, temperature=tuned.temperature))
    seen = answers.take(rng.choice(len(answers), min(len(answers), MOST_HELD_OUT), replace=False))
    return replace(best, model=_Judge(membership, seen)(best.model)[0])


def _run(
    membership: csr_array,
    answers: Answers,
    settings: Settings,
    rng: np.random.Generator,
    start: Model | None,
) -> Solution:
    """Fit all answers, from ``start`` or from a new one."""
    trainer = Trainer(Problem(membership, answers, settings.device), settings, rng)
    if start is None:
        start = _first_model(trainer, settings.pooling or "mean", answers.redundancy())
    return trainer.converge(trainer.best_copy(start))
