"""The summed loss of all answers and its gradient, in one pass."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .._data.answers import Answers, pair_columns
from .._data.arrays import Array, slices
from .._model.structure import Structure
from .distances import PairDistances
from .losses import LOSSES
from .runtime import to_tensor
from .sparse import SparseMatrix
from .threads import in_parallel

# Answers in a block. Distinct pairs are found block by block, because one table
# for all of them outgrows the input, and a block's work stays in cache.
_BLOCK = {"cpu": 2**17}
_ACCELERATOR_BLOCK = 2**24
# Past this many answers, memory counts for more than time.
_LEAN_FROM = {"cpu": 2**23}
_ACCELERATOR_LEAN_FROM = 2**27

# Slopes are summed as integers, in this many parts of the largest weight:
# integer adds commute, so the sum is repeatable where they are atomic.
_PARTS = 2.0**34


def _distinct(keys: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """Return the sorted distinct ``keys``, all below ``bound``, and each key's place."""
    if bound > 16 * len(keys):
        found: tuple[Tensor, Tensor] = torch.unique(keys, return_inverse=True)
        return found
    present = keys.new_zeros(bound, dtype=torch.bool).index_fill_(0, keys.long(), True)
    values = present.nonzero().flatten()
    place = values.new_empty(bound)
    place[values] = torch.arange(len(values), device=keys.device)
    return values.to(keys.dtype), place.index_select(0, keys)


def _indptr(rows: Tensor, n_rows: int) -> Tensor:
    return torch.bincount(rows + 1, minlength=n_rows + 1).cumsum(0).int()


class _Graph(NamedTuple):
    ends: Tensor  # of each pair in turn
    firsts: Tensor  # the pairs' first ends, in the order of their second ones


class _Block:
    """Answers as two pairs of sets each, with every distinct pair listed once.

    It holds 20 bytes for each pair and 16 for each answer. A lean one holds 8 and 8,
    and works out the rest in each pass.
    """

    def __init__(self, answers: Answers, n_sets: int, unit: float, device: str) -> None:
        bits = n_sets.bit_length()
        rows = to_tensor(answers.rows, np.int32, device).T[pair_columns(answers.rows)]
        one, other = (rows.long() if bits > 15 else rows).view(2, 2, -1).unbind(1)
        # Either end comes first about as often, so that threads get even shares of the graph.
        first = torch.minimum(one, other)
        either = one ^ other
        first ^= either * (either & 1)
        keys = (first << bits).bitwise_or_(first ^ either)
        if answers.swapped is not None:
            keys = torch.where(to_tensor(answers.swapped, bool, device), keys.flip(0), keys)
        keys, pair_of = _distinct(keys.flatten(), n_sets << bits)
        self.pair_of = pair_of.view(2, -1)  # each answer's near pair, and its far pair
        self.weights = None
        if answers.weights is not None:
            self.weights = to_tensor(answers.weights / unit, np.float32, device)

        first, second = (keys >> bits).int(), (keys & (2**bits - 1)).int()
        self.n_pairs, self._order = len(keys), torch.argsort(second, stable=True).int()
        self._by_first, self._by_second = _indptr(first, n_sets), _indptr(second, n_sets)
        self._second = second
        self._graph: _Graph | None = self._graph_of(first)

    def move_into(self, store: Tensor) -> Tensor:
        """Become lean, with all indices at the start of ``store``; return the rest of it."""
        parts = [self.pair_of.flatten(), self._order, self._second, self._by_first, self._by_second]
        sizes = [len(part) for part in parts]
        *places, rest = store.split_with_sizes([*sizes, len(store) - sum(sizes)])
        moved = map(Tensor.copy_, places, parts)
        pair_of, self._order, self._second, self._by_first, self._by_second = moved
        self.pair_of, self._graph = pair_of.view(2, -1), None
        return rest

    def graph(self) -> _Graph:
        return self._graph or self._graph_of(
            torch.repeat_interleave(self._by_first.diff(), output_size=self.n_pairs)
        )

    def _graph_of(self, first: Tensor) -> _Graph:
        ends = torch.stack([first, self._second], dim=1).flatten()
        return _Graph(ends, first.index_select(0, self._order))

    def neighbour_sums(self, graph: _Graph, table: Tensor, by_pair: Tensor) -> Tensor:
        """Sum for each set the rows of the sets that it is paired with, weighted."""
        forth = SparseMatrix(self._second, self._by_first, by_pair)
        back = SparseMatrix(graph.firsts, self._by_second, by_pair.index_select(0, self._order))
        return (forth @ table).add_(back @ table)


class AnswerLoss:
    """Loss of fixed answers as a function of the set vectors ``[mu, sigma]``.

    It reads the answers that ``where`` marks, a block at a time, and ``place`` gives
    the row of the set vectors for each set that they name.
    """

    def __init__(
        self,
        answers: Answers,
        n_sets: int,
        device: str,
        where: Array | None = None,
        place: Array | None = None,
    ) -> None:
        self._unit = 1.0 if answers.weights is None else float(answers.weights.max())
        kind = torch.device(device).type
        # A block returns a gradient for every set, so it must outweigh them.
        size = max(_BLOCK.get(kind, _ACCELERATOR_BLOCK), min(4 * n_sets, 2**20), n_sets)
        n_blocks = max(1, round(len(answers) / size))
        self._blocks, store = [], None
        if len(answers) > _LEAN_FROM.get(kind, _ACCELERATOR_LEAN_FROM):
            # One piece, because arrays that stay would leave holes between those that go.
            most = 6 * len(answers) + 2 * (n_sets + 1) * n_blocks
            store = torch.empty(most, dtype=torch.int32, device=device)
        for span in slices(len(answers), -(-len(answers) // n_blocks)):
            part = answers.take(span)
            if where is not None:
                part = part.select(where[span])
            if len(part):
                part = part.renumbered(place)
                self._blocks.append(_Block(part, n_sets, self._unit, device))
                if store is not None:
                    store = self._blocks[-1].move_into(store)
        self._distances: dict[int, PairDistances] = {}

    def __call__(self, table: Tensor, structure: Structure) -> tuple[Tensor, Tensor]:
        """Return the loss, and its gradient by the set vectors in ``table``."""
        # A pair (a, b) whose loss has the slope k by D**2 / 2 adds k * (x_a - x_b) to the
        # gradient at a. The column of ones sums k in the same product that sums k * x_b.
        padded = torch.constant_pad_nd(table, (0, 1), 1.0)
        if (width := table.shape[1]) not in self._distances:
            most = max(block.n_pairs for block in self._blocks)
            self._distances[width] = PairDistances(most, table, keep_ties=False)
        passes = in_parallel(
            lambda block: self._pass(block, table, padded, structure), self._blocks, table.device
        )
        total, sums = next(passes)
        for value, more in passes:
            total, sums = total + value.double(), sums.add_(more)
        gradient = (table * sums[:, -1:]).sub_(sums[:, :-1]).mul_(self._unit / _PARTS)
        return total.float() if self._unit == 1 else total.float() * self._unit, gradient

    def _pass(
        self, block: _Block, table: Tensor, padded: Tensor, structure: Structure
    ) -> tuple[Tensor, Tensor]:
        loss, pair_of, graph = LOSSES[structure.loss], block.pair_of.long(), block.graph()
        energy, divisor = loss.energy(
            self._distances[table.shape[1]](table, graph.ends), structure.dim
        )
        near, far = energy.expand(2, -1).gather(1, pair_of).unbind()
        gap = far.sub_(near)
        value, slope = loss.link(
            gap.sub_(structure.margin) if structure.margin else gap, structure.lapse
        )
        if block.weights is not None:
            value.mul_(block.weights)
            slope.mul_(block.weights)

        parts = slope.mul_(_PARTS).long().expand(2, -1)
        as_near, as_far = parts.new_zeros(2, len(energy)).scatter_add_(1, pair_of, parts).unbind()
        by_pair = as_near.sub_(as_far).float().div_(divisor)
        return value.sum(), block.neighbour_sums(graph, padded, by_pair)
