"""The summed loss of all answers and its gradient, in one pass."""

from __future__ import annotations

import torch
from torch import Tensor

from .._model.structure import Structure
from .blocks import AddTo, Block
from .distances import PairDistances
from .losses import LOSSES
from .threads import in_parallel

# Where adds are atomic, slopes are summed as integers, in this many parts of the largest weight.
# Integer adds commute, so the sum is repeatable.
_PARTS = 2.0**34
_ADDS_IN_ORDER = {"cpu"}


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
        of_others, of_ones = sums.split_with_sizes([width, 1], 1)
        gradient = (table * of_ones).sub_(of_others)
        if self._unit == 1:
            return total, gradient
        return total * self._unit, gradient.mul_(self._unit)

    def votes(self, rows: Tensor) -> Tensor:
        """Multiply ``rows`` by a symmetric matrix that has a row and a column for each set.

        For each pair of sets it holds how often that was the near pair, less how often the far one,
        in units of the largest weight.
        """

        def of_block(block: Block) -> AddTo:
            n_answers = block.n_pairs // 2 if block.pair_of is None else block.pair_of.shape[1]
            return block.products(self._by_pair(block, rows.new_ones(n_answers)), rows)

        sums = None
        for add_to in in_parallel(of_block, self.blocks, rows.device, self._least_blocks):
            sums = add_to(sums)
        assert sums is not None
        return sums

    def _pass(
        self, block: Block, table: Tensor, padded: Tensor, structure: Structure
    ) -> tuple[Tensor, AddTo]:
        loss, pair_of = LOSSES[structure.loss], block.pair_of
        squared = block.squared_distances(table, self._distances[table.shape[1]])
        energy, divisor = loss.energy(squared, structure.dim)
        if pair_of is not None:
            energy = energy.index_select(0, pair_of.view(-1))
        near, far = energy.chunk(2)
        gap = far - near
        value, slope = loss.link(
            gap.sub_(structure.margin) if structure.margin else gap, structure.lapse
        )
        if block.weights is not None:
            value = value.mul_(block.weights / self._unit)
        return value.sum(), block.products(self._by_pair(block, slope).div_(divisor), padded)

    def _by_pair(self, block: Block, slope: Tensor) -> Tensor:
        """Give each answer's weighted ``slope`` to its near pair, and minus that to its far one."""
        if block.weights is not None:
            slope = slope.mul_(block.weights / self._unit)
        both = torch.cat([slope, -slope])
        if block.pair_of is None:
            return both
        pairs = block.pair_of.view(-1).long()
        if slope.device.type in _ADDS_IN_ORDER:
            return both.new_zeros(block.n_pairs).scatter_add_(0, pairs, both)
        parts = both.mul_(_PARTS).long()
        return parts.new_zeros(block.n_pairs).scatter_add_(0, pairs, parts).float().mul_(1 / _PARTS)
