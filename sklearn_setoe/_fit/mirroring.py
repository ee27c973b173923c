"""Freeing items that are stuck on the wrong side of an axis.

A set's spread hardly changes if a member is mirrored about the centre, but it does on the way
there. So where the spread counts, the mirror image of an outlying item is a local minimum.
"""

from __future__ import annotations

import numpy as np

from .._backend.inference import distance_gaps
from .._backend.parts.encoders import ItemTable
from .._backend.parts.spread import MemberSpread, spread_weight
from .._backend.study import Study, sum_by_item
from .._data.arrays import Array
from .._model import tuning
from .._model.model import Model


def with_items_mirrored(model: Model, study: Study) -> Model | None:
    """Mirror the items whose answers that makes more often right. Return None if there is none."""
    structure = model.structure
    if not (structure.find(ItemTable) and structure.find(MemberSpread) and study.has_spread):
        return None
    if spread_weight(model) < tuning.SPREAD_THAT_TRAPS:
        return None
    rows = study.sample(10_000 + tuning.ANSWERS_TO_FIND_STUCK_ITEMS * len(study.items)).rows
    members = study.members()

    def wrong(embedding: Array, rows: Array) -> Array:
        return np.asarray(distance_gaps(model.with_embedding(embedding), members, rows) <= 0)

    def by_item(rows: Array, values: Array) -> Array:
        by_set = np.bincount(rows.ravel(), np.repeat(values, rows.shape[1]), members.shape[0])
        return sum_by_item(members, by_set)

    # Suspects are in far more wrong answers than chance would give them.
    errors, counts = wrong(model.embedding, rows), by_item(rows, np.ones(len(rows)))
    excess = by_item(rows, errors - errors.mean()) / np.sqrt(np.maximum(counts * errors.var(), 1))
    suspect = excess > tuning.STUCK_ITEM_SIGMAS
    if not suspect.any():
        return None
    alone = (members.astype(bool) @ suspect.astype(int))[rows].sum(axis=1) == 1
    rows, errors, embedding = rows[alone], errors[alone], model.embedding.copy()
    if len(rows) == 0:
        return None
    mirrored = 2 * embedding[study.items].mean(axis=0) - embedding
    for axis in range(structure.dim):
        tried = model.embedding.copy()
        tried[suspect, axis] = mirrored[suspect, axis]
        gain = errors.astype(float) - wrong(tried, rows)
        better = suspect & (by_item(rows, gain) > np.sqrt(by_item(rows, gain**2)))
        embedding[better, axis] = mirrored[better, axis]
    return None if (embedding == model.embedding).all() else model.with_embedding(embedding)
