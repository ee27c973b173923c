"""Going on from an earlier fit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._backend.parts.spread import MemberSpread, Spread, spread_weight, with_spread_weight
from .._backend.study import Study
from .._data.answers import Answers
from .._data.arrays import Array, renumber, slices
from .._data.keys import scramble, set_keys
from .._model import tuning
from .._model.model import Model, Solution
from .._model.settings import Settings
from .._model.structure import Structure
from .training import Trainer


def tightness(model: Model) -> float:
    """Return the items' mean square, over the variance that the penalty allows as a prior."""
    squares = float(np.square(model.embedding[model.parameters.known]).mean())
    return 2 * model.structure.alpha * (1 + spread_weight(model) ** 2) * squares


def resume(trainer: Trainer, model: Model, settings: Settings) -> Solution:
    """Converge from a model that is ``under_new_settings``.

    An "auto" penalty is lowered as more answers spread the items. Otherwise the one that suited
    the first few answers would hold back all later ones.
    """
    if "alpha" not in settings.auto:
        return trainer.converge(model)
    limit = max(model.history.tightness, tuning.LEAST_TIGHTNESS)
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


def under_new_settings(previous: Model, settings: Settings, study: Study) -> Model:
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
        replace(wanted, **kept),
        previous.parameters.with_items(study.n_items),
        previous.calibration,
        previous.history,
    )
    if (part := wanted.find(MemberSpread)) is None:
        return model if wanted.find(Spread) else with_spread_weight(model, 0.0, learned=False)
    least = tuning.LEAST_WARM_SPREAD * study.has_spread
    weight = max(spread_weight(previous), least) if part.learned else part.first_weight
    return with_spread_weight(model, weight, learned=part.learned)


def needs_new_search(model: Model, study: Study) -> bool:
    """Whether the choices and the calibration of ``model`` rest on far fewer answers."""
    return len(study.answers) > tuning.GROWTH_TO_SEARCH_AGAIN * model.history.n_searched


def would_lose_items(model: Model, study: Study) -> bool:
    """Whether ``model`` places an item that a new start would not."""
    lost = model.parameters.usable.copy()
    if study.features is not None:
        lost &= model.parameters.known | ~study.features.given
    lost[study.items] = False
    return bool(lost.any())


def _observation_keys(membership: csr_array, answers: Answers, rows: Array) -> Array:
    """Hash what was observed in each of ``rows``: the sets shown, a rated pair, or a target."""
    shown = rows[:, : {"set": 1, "pair": 2}.get(answers.unit)]
    asked, places = renumber(shown, membership.shape[0])
    return scramble(set_keys(membership[asked])[places].sum(axis=1))


def remembered_questions(membership: csr_array, answers: Answers) -> Array:
    sample = np.linspace(0, len(answers) - 1, tuning.REMEMBERED_QUESTIONS).astype(int)
    return _observation_keys(membership, answers, answers.rows[sample])


def check_earlier_answers(previous: Model, membership: csr_array, study: Study) -> None:
    """Refuse to fit known items to a part of their answers, which would undo the others."""
    answers, known = study.answers, np.flatnonzero(previous.parameters.known)
    if not np.isin(study.items, known).any():
        return
    earlier = previous.history.question_keys
    found = np.zeros(len(earlier), dtype=bool)
    for span in slices(len(answers)):
        if found.all():
            break
        found |= np.isin(earlier, _observation_keys(membership, answers, answers.rows[span]))
    # A model from an older file remembers only how many answers there were.
    share = found.mean() if len(found) else len(answers) / max(previous.history.n_searched, 1)
    if share < tuning.LEAST_SHARE_AGAIN:
        raise ValueError(
            f"Only about {share:.0%} of the answers of the last fit are among these, and a warm "
            "start would forget the others. Pass all answers, old and new, as in fit(old + new). "
            "To fit these alone, set warm_start=False, and to start from the last map, pass "
            "init=est.to_frame()."
        )
