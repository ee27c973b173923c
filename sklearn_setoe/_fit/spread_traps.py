"""Ways out of the local minima that the spread makes.

A set's spread hardly changes if a member is mirrored about the centre, but it does on the way
there. So where the spread counts, an item can be stuck on the wrong side of an axis.
"""

from __future__ import annotations

import numpy as np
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


def with_items_mirrored(model: Model, study: Study) -> Model | None:
    """Mirror the items whose answers that makes more often right. Return None if there is none."""
    if not _can_be_trapped(model, study):
        return None
    rows = study.sample(10_000 + tuning.ANSWERS_TO_FIND_STUCK_ITEMS * len(study.items)).rows
    members, embedding = study.members(), model.embedding.copy()

    def wrong(rows: Array) -> Array:
        asked, places = renumber(rows, members.shape[0])
        return np.asarray(
            distance_gaps(model.with_embedding(embedding), members[asked], places) <= 0
        )

    def by_item(values: Array) -> Array:
        by_set = np.bincount(rows.ravel(), np.repeat(values, rows.shape[1]), members.shape[0])
        return sum_by_item(members, by_set)

    # Suspects are in far more wrong answers than chance would give them.
    errors = wrong(rows)
    excess = by_item(errors - errors.mean()) / np.sqrt(
        np.maximum(by_item(np.ones(len(rows))) * errors.var(), 1)
    )
    suspects = np.argsort(-excess)[: tuning.MOST_SUSPECTS]
    centre = embedding[study.items].mean(axis=0)
    suspects = suspects[excess[suspects] > tuning.STUCK_ITEM_SIGMAS]
    if spread_weight(model) > tuning.LARGE_SPREAD:
        # An outlier's sets are far from all others either way, so few of its answers are wrong.
        furthest = np.argsort(-np.abs(embedding[study.items] - centre).max(axis=1))
        suspects = np.concatenate([suspects, study.items[furthest[: tuning.MOST_SUSPECTS]]])
    for item in dict.fromkeys(suspects.tolist()):
        own = rows[(members @ (np.arange(len(embedding)) == item) > 0)[rows].any(axis=1)]
        before = wrong(own)
        for axis in np.argsort(-np.abs(embedding[item] - centre))[:3]:  # where it lies furthest out
            kept, embedding[item, axis] = (
                embedding[item, axis],
                2 * centre[axis] - embedding[item, axis],
            )
            after = wrong(own)
            if before.sum() - after.sum() > tuning.MIRROR_SIGMAS * np.sqrt(np.sum(before != after)):
                before = after
            else:
                embedding[item, axis] = kept
    return None if (embedding == model.embedding).all() else model.with_embedding(embedding)
