"""Ways out of the local minima that the spread makes.

A set's spread hardly changes if a member is mirrored about the centre, but it does on the way
there. So where the spread counts, an item can be stuck on the wrong side of an axis.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsmr

from .._backend.inference import distance_gaps
from .._backend.parts.encoders import ItemTable
from .._backend.parts.spread import MemberSpread, spread_weight
from .._backend.study import Study, sum_by_item
from .._data.arrays import Array, renumber
from .._model import tuning
from .._model.model import Model


def _can_be_trapped(model: Model, study: Study) -> bool:
    has_parts = model.structure.find(ItemTable) and model.structure.find(MemberSpread)
    return bool(has_parts and study.has_spread) and spread_weight(model) >= tuning.SPREAD_THAT_TRAPS


def with_items_from_means(model: Model, study: Study) -> Model | None:
    """Return the shortest item vectors that give the sets their means, if the means leave a choice.

    With fewer sets than items, only the spreads place the items fully, and many can be stuck
    together. The means are right even so, and from them the spreads pull the items the right way.
    """
    if not _can_be_trapped(model, study) or len(study.totals) >= len(study.items):
        return None
    embedding = model.embedding.copy()
    centre = embedding[study.items].mean(axis=0)
    sums = study.sets @ (embedding[study.items] - centre)
    shortest = [lsmr(study.sets, axis, atol=1e-3, btol=1e-3, maxiter=30)[0] for axis in sums.T]
    embedding[study.items] = centre + np.column_stack(shortest)
    return model.with_embedding(embedding)


def with_stuck_items_moved(model: Model, study: Study) -> Model | None:
    """Move items that are in many wrong answers along an axis, if that makes more of them right."""
    if not _can_be_trapped(model, study):
        return None
    rows = study.sample(10_000 + tuning.ANSWERS_TO_FIND_STUCK_ITEMS * len(study.items)).rows
    members, embedding = study.members(), model.embedding.copy()
    for item in _suspects(model, members, rows):
        own = rows[(members @ (np.arange(len(embedding)) == item) > 0)[rows].any(axis=1)]
        places = _places_along_axes(embedding[item], embedding[study.items])
        own = own[:: 1 + len(own) // tuning.ANSWERS_TO_PLACE_AN_ITEM]
        errors = _errors_at(places, item, model.with_embedding(embedding), members, own)
        if errors.min() < (1 - tuning.LEAST_GAIN_OF_A_MOVE) * errors[0]:
            embedding[item] = places[errors.argmin()]
    return None if (embedding == model.embedding).all() else model.with_embedding(embedding)


def _suspects(model: Model, members: csr_array, rows: Array) -> Array:
    """Return the items that are in far more wrong answers than chance would give them."""

    def by_item(values: Array) -> Array:
        by_set = np.bincount(rows.ravel(), np.repeat(values, rows.shape[1]), members.shape[0])
        return sum_by_item(members, by_set)

    wrong = distance_gaps(model, members, rows) <= 0
    variance = np.maximum(by_item(np.ones(len(rows))) * wrong.var(), 1)
    excess = by_item(wrong - wrong.mean()) / np.sqrt(variance)
    worst = np.argsort(-excess)[: tuning.MOST_SUSPECTS]
    return np.asarray(worst[excess[worst] > tuning.STUCK_ITEM_SIGMAS])


def _places_along_axes(vector: Array, others: Array) -> Array:
    """Return ``vector``, and places that differ from it clearly in one coordinate."""
    places, centre, deviations = [vector], others.mean(axis=0), others.std(axis=0)
    reach = np.abs(others - centre).max(axis=0)
    for axis in np.argsort(-np.abs(vector - centre))[:3]:  # where it lies furthest out
        values = centre[axis] + reach[axis] * np.linspace(-1, 1, tuning.PLACES_ON_AN_AXIS)
        values = values[np.abs(values - vector[axis]) > deviations[axis] / 2]
        places += list(np.where(np.arange(len(vector)) == axis, values[:, None], vector))
    return np.array(places)


def _errors_at(places: Array, item: int, model: Model, members: csr_array, rows: Array) -> Array:
    """Count the wrong answers among ``rows`` with ``item`` at each of ``places``, all at once."""
    asked, rows = renumber(rows, members.shape[0])
    sets, n_items, n_places = members[asked], members.shape[1], len(places)
    holds = sets @ (np.arange(n_items) == item) > 0
    # Each place is a copy of the item, in its own copies of the sets that hold the item.
    table = sets[np.concatenate([np.arange(len(asked)), np.tile(np.flatnonzero(holds), n_places)])]
    table.resize((table.shape[0], n_items + n_places))
    copied = table.indices[sets.nnz :]
    copied[copied == item] = np.repeat(n_items + np.arange(n_places), holds.sum())
    first_copy = len(asked) + holds.sum() * np.arange(n_places)[:, None]
    row_of = np.where(holds, first_copy + np.cumsum(holds) - 1, np.arange(len(asked)))

    parameters = model.parameters.map_rows(lambda a: np.concatenate([a, a[[item] * n_places]]))
    model = replace(model, parameters=parameters).with_embedding(
        np.vstack([model.embedding, places])
    )
    gaps = distance_gaps(model, table, row_of[:, rows].reshape(-1, rows.shape[1]))
    return np.asarray((gaps.reshape(n_places, -1) <= 0).sum(axis=1))
