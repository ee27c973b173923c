"""One whole fit: the search, the run on all answers, restarts, and calibration."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from scipy.sparse import csr_array

from ._backend import Problem
from ._holdout import MOST_HELD_OUT, hold_out
from ._judging import Judge
from ._progress import Progress
from ._records import Answers, Features, Model, Solution
from ._search import Search
from ._training import Settings, Trainer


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
    """Fit all ``answers``."""
    if not answers.touch_an_item(membership):
        raise ValueError("All the sets that are compared are empty. Pass their items.")
    silent = settings.solver
    settings = replace(settings, solver=replace(silent, on_step=progress.step))
    if previous is not None:
        problem = Problem(membership, answers, settings.device, None, features)
        trainer = Trainer(problem, settings, rng)
        resumed = trainer.resumed(previous)
        if settings.alpha is not None or not _outgrown(resumed, problem, len(answers)):
            progress.stage("fitting all answers")
            return trainer.go_on(resumed)
        del problem, trainer

    start, trial = None, None
    # Copies of a study would share a network, and so each other's held-out answers.
    parts = {settings.encoder, settings.prior, settings.variance, settings.solver.name}
    several = parts <= {"table", "linear", None, "empirical", "lbfgs"}
    # With nothing to choose, mini-batches are a plain recipe. Its trial only calibrates it.
    plain = settings.solver.name != "lbfgs" and None not in (settings.alpha, settings.pooling)
    draws = rng.spawn(1)[0] if plain else rng
    if splits := hold_out(membership, answers, draws, several=several):
        search = Search(membership, answers, features, splits, settings.device, draws, progress)
        trial, judge = search.run(settings, prefer_centroids=answers.unit == "set"), search.judge
        start, settings = None if plain else trial.model, search.chosen(trial)
        del search, splits

    progress.stage("fitting all answers")
    best = _run(membership, answers, features, settings, rng, start)
    if settings.n_init > 1:
        progress.stage("further starts")
        settings = replace(settings, solver=silent)
        for other in Parallel(settings.n_jobs, return_as="generator")(
            delayed(_run)(membership, answers, features, settings, child, None)
            for child in rng.spawn(settings.n_init - 1)
        ):
            best = min(best, other, key=lambda solution: solution.curve[-1])
            progress.step(best.curve[-1], count=len(other.curve))

    model = replace(best.model, chosen_on=len(answers), chosen_tightness=best.model.tightness)
    best = replace(best, model=model)
    if trial is None:
        sample = rng.choice(len(answers), min(len(answers), MOST_HELD_OUT), replace=False)
        judge = Judge(membership, answers.take(sample))
        return replace(best, model=judge.calibrated(best.model, judge.gaps(best.model)))
    growth = 1.0
    if plain or settings.loss == "hinge":
        # The last run has widened the gaps. Under a converged likelihood that is all evidence;
        # here, about half of it is only scale.
        as_copies = best.model.only(np.arange(len(trial.model.known)) % len(best.model.known))
        before, after = (np.abs(gaps).mean() for gaps in (trial.gaps, judge.gaps(as_copies)))
        growth = float(np.sqrt(after / before)) if before and after else 1.0
    return replace(best, model=judge.calibrated(best.model, trial.gaps, growth))


def _outgrown(model: Model, problem: Problem, n_answers: int) -> bool:
    """Whether ``model`` was chosen on too few answers to build on, and there are now many more.

    Such a start may have the wrong pooling, or be collapsed, which no later run would undo.
    """
    n_known = int(model.known.sum())
    few = model.chosen_on < 2 * n_known * model.dim * np.log(n_known)
    lost = model.usable.copy()  # the items that a new start would not place
    if problem.features is not None:
        lost &= model.known | ~problem.features.given
    lost[problem.items] = False
    return bool(few and n_answers > 2 * model.chosen_on and not lost.any())


def _run(
    membership: csr_array,
    answers: Answers,
    features: Features | None,
    settings: Settings,
    rng: np.random.Generator,
    start: Model | None,
) -> Solution:
    """Fit all answers, from ``start`` or from a new one."""
    trainer = Trainer(Problem(membership, answers, settings.device, None, features), settings, rng)
    if start is None:
        start = trainer.start(settings.pooling or "mean", answers.redundancy())
    return trainer.converge(trainer.best_copy(start))
