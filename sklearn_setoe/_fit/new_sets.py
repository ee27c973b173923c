"""How much less sure the model is about sets that no answer showed.

A set that was asked about is placed by its own answers. A new one is placed only by its members,
so its distances are less sure than held-out questions suggest. A short fit without some sets
measures by how much.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from .._backend.inference import distance_gaps
from .._backend.problem import Problem
from .._backend.study import Study
from .._data.arrays import Array
from .._data.keys import set_keys
from .._model import tuning
from .._model.calibration import Calibration
from .._model.settings import Settings
from .design import has_few_sets
from .folds import side_by_side
from .holdout import Split
from .search import Choice
from .starts import new_model
from .training import Trainer


def may_be_less_sure(study: Study) -> bool:
    """Whether new sets can be placed at all, and differ from those of held-out questions."""
    n_sets = len(study.totals)
    shares_items = study.sets.nnz > len(study.items) or study.features is not None
    asked_often = len(study.answers) >= tuning.ANSWERS_OF_A_KNOWN_SET * n_sets
    return study.answers.unit != "set" and shares_items and asked_often and has_few_sets(study)


def with_new_sets(
    calibration: Calibration,
    study: Study,
    choice: Choice,
    settings: Settings,
    rng: np.random.Generator,
    *,
    several: bool,
) -> Calibration:
    """Add to ``calibration`` what each new set in a question takes from its certainty."""
    members, n_sets, parts = study.members(), len(study.totals), tuning.NEW_SET_PARTS
    n_folds = int(np.clip(np.ceil(tuning.ENOUGH_NEW_SETS * parts / n_sets), 1, 5)) if several else 1
    answers = study.sample(
        max(tuning.NEW_SET_ANSWERS // n_folds, tuning.NEW_SET_ANSWERS_EACH * n_sets)
    )
    # Equal sets are held out together. So are some answers about the others, for comparison.
    part_of_set = np.unique(set_keys(members), return_inverse=True)[1] % parts
    splits = []
    for k in range(n_folds):
        n_new = np.count_nonzero((part_of_set == k)[answers.rows], axis=1)
        held = (n_new > 0) | (np.arange(len(answers)) % parts == k)
        splits.append(Split(~held, answers.select(held), n_new[held]))
    if not all(s.test_units.any() and answers.touch_an_item(members, s.train) for s in splits):
        return calibration

    members, joined, features, split = side_by_side(members, answers, study.features, splits)
    problem = Problem(
        Study(members, joined, split.train, features, device=study.device), settings.structure.dim
    )
    trainer = Trainer(problem, settings.solver, rng, n_folds)
    # The penalty keeps its strength beside the answers.
    structure = choice.start.structure
    structure = replace(structure, alpha=structure.alpha * len(answers) / len(study.answers))
    model = trainer.improve(
        new_model(trainer, replace(choice.start, structure=structure)).model, tuning.START_ITER
    )

    # The short fit's map has a scale of its own, so gaps are measured by their mean.
    gaps, n_new = distance_gaps(model, members, split.test.rows), split.test_units
    if n_new.all() or not (unit := np.abs(gaps[n_new == 0]).mean()):
        return calibration
    step = slice(None, None, 1 + len(gaps) // 5000)
    weights = None if split.test.weights is None else split.test.weights[step]
    temperature, floor = _fit_excess(gaps[step] / unit, n_new[step], weights, calibration.floor)
    # The real model has more sets to go by than the short fit had.
    temperature *= float(np.abs(choice.gaps).mean()) * (1 - 1 / parts)
    return replace(
        calibration, new_set_temperature=temperature, new_set_floor=floor * (1 - 1 / parts)
    )


def _fit_excess(
    gaps: Array, n_new: Array, weights: Array | None, floor: float
) -> tuple[float, float]:
    """Fit a ``Calibration``, and return what it adds for each new set."""

    def loss(point: Array) -> float:
        probabilities = Calibration(point[0], floor, point[1], point[2] / 10).probability(
            gaps, n_new
        )
        return float(np.average(-np.log(probabilities + 1e-9), weights=weights))

    bounds = [(1e-3, 30), (0, 30), (0, 1)]
    found = minimize(loss, [0.3, 0.3, 0.1], method="SLSQP", bounds=bounds, tol=1e-4).x
    return float(found[1]), float(found[2] / 10)
