"""Which starts suit the design of a study."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from .._backend.parts.encoders import ItemTable
from .._backend.study import Study
from .._data.arrays import Array
from .._model import tuning
from .._model.model import Model
from .design import graph_embedding, is_local
from .starts import Start
from .training import learns_spread


def likely_starts(first: Start, study: Study, full_batch: bool) -> list[Start]:
    """Return the starts that suit this design, the most trusted first."""
    structure = first.structure
    if (
        first.embedding is not None
        or not full_batch
        or structure.find(ItemTable) is None
        or study.answers.unit == "set"
    ):
        return [first]
    # On a line, items cannot pass each other, and extra dimensions do not always help.
    on_a_line = structure.dim == 1 and not study.has_spread
    is_large = study.has_single_items and len(study.answers) > tuning.LARGE_STUDY
    local = (is_large or not on_a_line) and is_local(study)
    if is_large and not local and not (on_a_line and study.answers.rows.shape[1] == 4):
        return [replace(first, spectral=True)]
    if on_a_line:
        maps = [_order_of_levels(study)[:, None], graph_embedding(study, 1)]
    elif local:
        maps = [graph_embedding(study, structure.dim + tuning.EXTRA_DIMS * study.has_single_items)]
        # The graph of sets mixes their means and spreads, so the other start matters more. Not so
        # with ratings, whose graph has their own lengths.
        if learns_spread(structure) and study.answers.unit == "question":
            return [replace(first, embedding=maps[0]), replace(first, wide=True)]
    else:
        maps = []
    return [*(replace(first, embedding=m) for m in maps), first]


def _order_of_levels(study: Study) -> Array:
    """Guess each item's rank in a series of stimuli.

    Difference scaling writes the lower level of each pair first. Otherwise the levels are usually
    numbered in their order.
    """
    ranks, rows = np.arange(study.n_items, dtype=float), study.sample(1000).rows
    if rows.shape[1] == 4 and study.has_single_items:
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for lower, higher in study.members().indices[rows.reshape(-1, 2)].tolist():
            sorter.add(higher, lower)
        with suppress(CycleError):  # the pairs are written in no one order
            order = list(sorter.static_order())
            ranks[order] = np.sort(order)
    return ranks


def unfolded(start: Start, model: Model) -> Start | None:
    """If a fit on a line has folded the order that it started from, lay its steps end to end."""
    if start.embedding is None or start.structure.dim > 1:
        return None
    order = np.argsort(start.embedding[:, 0])
    steps = np.diff(model.embedding.reshape(-1, len(order))[:, order])  # a row for each fold
    if (steps >= 0).all():
        return None
    line = np.cumsum([0, *np.abs(steps).mean(axis=0)])
    return replace(start, embedding=line[np.argsort(order), None])
