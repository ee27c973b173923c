"""Cutting answers into blocks of the layout that suits them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from .._data.answers import Answers
from .._data.arrays import Array, slices
from .blocks import Block, PairList, PairTable, by_anchor, few_pairs_repeat, run_of_anchors
from .runtime import to_tensor
from .sparse import distinct
from .threads import in_parallel

# Answers in a block, whose work should stay in cache.
_BLOCK = {"cpu": 2**16}
_ACCELERATOR_BLOCK = 2**24
# This many blocks are sorted together, so that each has only its share of the anchors.
_BLOCKS_SORTED_TOGETHER = {"cpu": 4}
# Past this many answers, memory counts for more than time.
_LEAN_FROM = {"cpu": 2**21}
_ACCELERATOR_LEAN_FROM = 2**27
# A table pays from this many dimensions, if it has at most this many cells for each answer.
_TABLE_DIM, _TABLE_CELLS = 8, 3.0
_SORTED_FOR_TABLES = 2**22

Columns = tuple[Tensor, Tensor | None]


def answer_columns(
    answers: Answers, device: str, where: Array | None = None, place: Array | None = None
) -> Columns:
    """Put the answers that ``where`` marks on a device, as columns with the closer pair first.

    ``place`` gives the row of the set vectors for each set that they name. Their weights come too.
    """
    rows = to_tensor(answers.rows, np.int32, device)
    weights = None if answers.weights is None else to_tensor(answers.weights, np.float32, device)
    if answers.swapped is not None:
        other_way = rows[:, [0, 2, 1] if rows.shape[1] == 3 else [2, 3, 0, 1]]
        rows = torch.where(to_tensor(answers.swapped, bool, device)[:, None], other_way, rows)
    if where is not None:
        kept = to_tensor(where, bool, device).nonzero().flatten()
        rows, weights = rows.index_select(0, kept), None if weights is None else weights[kept]
    rows = torch.stack(rows.unbind(1))  # several times faster than copying the transpose
    if place is not None:
        rows = to_tensor(place, np.int32, device).index_select(0, rows.flatten()).view_as(rows)
    return rows, weights


def blocks_of(
    answers: Answers,
    n_sets: int,
    dim: int,
    device: str,
    where: Array | None = None,
    place: Array | None = None,
) -> list[Block]:
    """Lay out the answers that ``where`` marks. ``place`` is as in :func:`answer_columns`."""
    kind = torch.device(device).type
    size = _BLOCK.get(kind, _ACCELERATOR_BLOCK)

    def columns(span: slice) -> Columns:
        return answer_columns(
            answers.take(span), device, None if where is None else where[span], place
        )

    if dim >= _TABLE_DIM and answers.rows.shape[1] == 3:
        n_options = len(np.unique(answers.rows[:: 1 + len(answers) // 20_000, 1:]))
        if n_options < 10_000 and (n_cells := n_sets * n_options) <= _TABLE_CELLS * len(answers):
            spans = _even_slices(len(answers), max(_SORTED_FOR_TABLES, n_cells))
            return [table for span in spans for table in _tables(columns(span), n_sets, 2 * size)]

    # A list returns a gradient for every set, so it must outweigh them.
    size = max(size, min(4 * n_sets, 2**20), n_sets)
    lean = len(answers) > _LEAN_FROM.get(kind, _ACCELERATOR_LEAN_FROM)
    spans = _even_slices(len(answers), size * _BLOCKS_SORTED_TOGETHER.get(kind, 1))

    def built(build: Callable[[], PairList]) -> PairList:
        return build() if lean else build().complete()

    # Only one span is sorted at a time, so that little memory is needed beside the blocks.
    builders = chain.from_iterable(_list_builders(columns(span), n_sets, size) for span in spans)
    some = builders if len(spans) > 1 else [*builders]
    blocks = in_parallel(built, some, torch.device(device))
    return [block.in_one_piece() if len(answers) > 2 * size else block for block in blocks]


def _even_slices(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into equal runs of about ``size``."""
    return list(slices(length, max(1, -(-length // max(1, round(length / size))))))


def _pieces(columns: Columns, size: int) -> Iterator[Columns]:
    rows, weights = columns
    for span in _even_slices(rows.shape[1], size):
        yield rows[:, span], None if weights is None else weights[span]


def _list_builders(columns: Columns, n_sets: int, size: int) -> list[Callable[[], PairList]]:
    rows = columns[0]
    if len(rows) == 3 and few_pairs_repeat(rows, n_sets, min(size, rows.shape[1])):
        return [
            partial(PairList.of_sorted, rows, weights, n_sets, run_of_anchors(rows))
            for rows, weights in _pieces(by_anchor(*columns), size)
        ]
    return [partial(PairList.of_distinct_pairs, *piece, n_sets) for piece in _pieces(columns, size)]


def _tables(columns: Columns, n_sets: int, size: int) -> Iterator[PairTable]:
    rows, weights = by_anchor(*columns)
    options, places = distinct(rows[1:].flatten(), n_sets)
    rows[1:] = places.view(2, -1)
    return (PairTable(*piece, options) for piece in _pieces((rows, weights), size))
