"""The summed loss of all answers and its gradient, in one pass."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from .._data.answers import Answers
from .._data.arrays import Array, slices
from .._model.structure import Structure
from .blocks import AddTo, PairList, PairTable
from .distances import PairDistances
from .losses import LOSSES
from .runtime import to_tensor
from .sparse import distinct
from .threads import in_parallel

# Answers in a block, whose work should stay in cache.
_BLOCK = {"cpu": 2**16}
_ACCELERATOR_BLOCK = 2**24
# Past this many answers, memory counts for more than time.
_LEAN_FROM = {"cpu": 2**23}
_ACCELERATOR_LEAN_FROM = 2**27
# More blocks share one array, because arrays that stay would leave holes between those that go.
_BLOCKS_IN_ONE_PIECE = 8
# A table pays from this many dimensions, if it has at most this many cells for each answer.
_TABLE_DIM, _TABLE_CELLS = 8, 3.0
_SORTED_AT_ONCE = 2**22

# Slopes are summed as integers, in this many parts of the largest weight:
# integer adds commute, so the sum is repeatable where they are atomic.
_PARTS = 2.0**34

Block = PairList | PairTable


def answer_columns(
    answers: Answers, device: str, where: Array | None = None, place: Array | None = None
) -> tuple[Tensor, Tensor | None]:
    """Put the answers that ``where`` marks on a device, as columns with the closer pair first.

    ``place`` gives the row of the set vectors for each set that they name.
    """
    rows = to_tensor(answers.rows, np.int32, device)
    weights = None if answers.weights is None else to_tensor(answers.weights, np.float32, device)
    if answers.swapped is not None:
        other_way = rows[:, [0, 2, 1] if rows.shape[1] == 3 else [2, 3, 0, 1]]
        rows = torch.where(to_tensor(answers.swapped, bool, device)[:, None], other_way, rows)
    if where is not None:
        kept = to_tensor(where, bool, device).nonzero().flatten()
        rows, weights = rows.index_select(0, kept), None if weights is None else weights[kept]
    rows = rows.T.contiguous()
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
    """Cut answers into blocks of the layout that suits them."""
    kind = torch.device(device).type
    size = _BLOCK.get(kind, _ACCELERATOR_BLOCK)

    def parts(size: int) -> Iterator[tuple[Tensor, Tensor | None]]:
        for span in slices(len(answers), -(-len(answers) // max(1, round(len(answers) / size)))):
            rows, weights = answer_columns(
                answers.take(span), device, None if where is None else where[span], place
            )
            if rows.shape[1]:
                yield rows, weights

    if dim >= _TABLE_DIM and answers.rows.shape[1] == 3:
        n_options = len(np.unique(answers.rows[:: 1 + len(answers) // 20_000, 1:]))
        n_cells, at_once = n_sets * n_options, max(_SORTED_AT_ONCE, n_sets * n_options)
        if n_options < 10_000 and n_cells <= _TABLE_CELLS * len(answers):
            return [table for part in parts(at_once) for table in _tables(*part, n_sets, 2 * size)]

    # A list returns a gradient for every set, so it must outweigh them.
    size, blocks, store = max(size, min(4 * n_sets, 2**20), n_sets), [], None
    lean = len(answers) > _LEAN_FROM.get(kind, _ACCELERATOR_LEAN_FROM)
    if lean or len(answers) > _BLOCKS_IN_ONE_PIECE * size:
        most = (6 if lean else 12) * len(answers) + 3 * (n_sets + 1) * (1 + len(answers) // size)
        store = torch.empty(most, dtype=torch.int32, device=device)
    some = parts(size) if len(answers) > 2 * size else list(parts(size))
    for block in in_parallel(lambda part: PairList(*part, n_sets), some, torch.device(device)):
        store = None if store is None else block.move_into(store, lean=lean)
        blocks.append(block)
    return list(blocks)


def _tables(rows: Tensor, weights: Tensor | None, n_sets: int, size: int) -> Iterator[PairTable]:
    options, places = distinct(rows[1:].flatten(), n_sets)
    anchors, order = torch.sort(rows[0], stable=True)
    rows = torch.cat([anchors[None], places.view(2, -1).int().index_select(1, order)])
    for span in slices(len(order), size):
        yield PairTable(rows[:, span], None if weights is None else weights[order[span]], options)


class AnswerLoss:
    """The loss of fixed answers as a function of the set vectors ``[mu, sigma]``.

    ``largest_weight`` bounds the answers' weights.
    """

    def __init__(self, blocks: list[Block], largest_weight: float = 1.0) -> None:
        self.blocks, self._unit = blocks, largest_weight
        self._least_blocks = 2 if blocks[0].n_pairs > 2**17 else 4
        self._distances: dict[int, PairDistances] = {}

    def __call__(self, table: Tensor, structure: Structure) -> tuple[Tensor, Tensor]:
        """Return the loss, and its gradient by the set vectors in ``table``."""
        if (width := table.shape[1]) not in self._distances:
            most = max(block.n_pairs for block in self.blocks)
            self._distances[width] = PairDistances(most, table, keep_ties=False)
        # A pair (a, b) whose loss has the slope k by D**2 / 2 adds k * (x_a - x_b) to the
        # gradient at a. The column of ones sums k in the same product that sums k * x_b.
        padded = torch.constant_pad_nd(table, (0, 1), 1.0)
        sums, values = None, []
        for value, add_to in in_parallel(
            lambda b: self._pass(b, table, padded, structure),
            self.blocks,
            table.device,
            self._least_blocks,
        ):
            values.append(value)
            sums = add_to(sums)
        assert sums is not None
        total = (
            values[0] if len(values) == 1 else torch.stack(values).sum(dtype=torch.float64).float()
        )
        gradient = (table * sums[:, -1:]).sub_(sums[:, :-1])
        if self._unit == 1:
            return total, gradient
        return total * self._unit, gradient.mul_(self._unit)

    def _pass(
        self, block: Block, table: Tensor, padded: Tensor, structure: Structure
    ) -> tuple[Tensor, AddTo]:
        loss = LOSSES[structure.loss]
        squared, backward = block.forward(table, padded, self._distances[table.shape[1]])
        energy, divisor = loss.energy(squared, structure.dim)
        pair_of = None if block.pair_of is None else block.pair_of.long()
        near, far = (
            energy.view(2, -1) if pair_of is None else energy.expand(2, -1).gather(1, pair_of)
        )
        gap = far - near
        value, slope = loss.link(
            gap.sub_(structure.margin) if structure.margin else gap, structure.lapse
        )
        if block.weights is not None:
            weights = block.weights / self._unit
            value, slope = value.mul_(weights), slope.mul_(weights)

        if pair_of is None:
            by_pair = torch.cat([slope, -slope])
        else:
            parts = slope.mul_(_PARTS).long()
            sums = parts.new_zeros(len(energy)).scatter_add_(0, pair_of[0], parts)
            by_pair = sums.scatter_add_(0, pair_of[1], parts.neg_()).float().mul_(1 / _PARTS)
        return value.sum(), backward(by_pair.div_(divisor))
