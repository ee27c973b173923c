"""Going on from an earlier fit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .._backend.parts.spread import MemberSpread, Spread, spread_weight, with_spread_weight
from .._backend.study import Study
from .._model import tuning
from .._model.model import Model, Solution
from .._model.settings import Settings
from .._model.structure import Structure
from .training import Trainer


def tightness(model: Model) -> float:
    """Return the items' mean square, over the variance that the penalty allows as a prior."""
    squares = float(np.square(model.embedding[model.parameters.known]).mean())
    return 2 * model.structure.alpha * (1 + spread_weight(model) ** 2) * squares


def resume(trainer: Trainer, previous: Model, settings: Settings) -> Solution | None:
    """Converge from ``previous``, or return None if the fit should start anew.

    An "auto" penalty is lowered as more answers spread the items. Otherwise the one that suited
    the first few answers would hold back all later ones.
    """
    model = _under_new_settings(previous, settings, trainer.problem.study)
    if "alpha" not in settings.auto:
        return trainer.converge(model)
    if _is_outgrown(model, trainer.problem.study):
        return None
    limit = max(model.calibration.tightness, tuning.LEAST_TIGHTNESS)
    excess = max(1.0, tightness(model) / limit)
    for _ in range(tuning.MOST_RELAXATIONS):
        solution = trainer.converge(model.changed(alpha=model.structure.alpha / excess))
        model = solution.model
        # The items spread by about the cube root of what alpha gives up.
        if (excess := (tightness(model) / limit) ** 1.5) < tuning.EXCESS_TIGHTNESS:
            break
    return solution


def _user_parameters(structure: Structure) -> dict[str, Any]:
    found = {
        "dim": structure.dim,
        "encoder": "table",
        "variance": "empirical",
        "learn_weights": False,
    }
    for part in structure.parts:
        found |= part.user_parameters()
    return found


def _under_new_settings(previous: Model, settings: Settings, study: Study) -> Model:
    """Keep the parts of ``previous`` and what "auto" chose, and make room for new items."""
    wanted, old = settings.structure, previous.structure
    now = _user_parameters(wanted)
    for name, before in _user_parameters(old).items():
        if now.get(name, before) != before:
            raise ValueError(
                f"{name} is {now[name]!r}, but warm_start goes on from a "
                f"fit with {name}={before!r}. Set warm_start=False to change it."
            )
    kept = {name: getattr(old, name) for name in ("parts", *settings.auto)}
    model = Model(
        replace(wanted, **kept), previous.parameters.with_items(study.n_items), previous.calibration
    )
    if (part := wanted.find(MemberSpread)) is None:
        return model if wanted.find(Spread) else with_spread_weight(model, 0.0, learned=False)
    least = tuning.LEAST_WARM_SPREAD * study.has_spread
    weight = max(spread_weight(previous), least) if part.learned else part.first_weight
    return with_spread_weight(model, weight, learned=part.learned)


def _is_outgrown(model: Model, study: Study) -> bool:
    """Whether ``model`` was chosen on too few answers to build on, and there are now many more.

    Such a start may have the wrong pooling, or be collapsed, which no later run would undo.
    """
    parameters, chosen_on = model.parameters, model.calibration.n_answers
    n_known = int(parameters.known.sum())
    few = chosen_on < 2 * n_known * model.structure.dim * np.log(n_known)
    lost = parameters.usable.copy()  # the items that a new start would not place
    if study.features is not None:
        lost &= parameters.known | ~study.features.given
    lost[study.items] = False
    return bool(few and len(study.answers) > 2 * chosen_on and not lost.any())
