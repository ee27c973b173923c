"""Blocks of answers, in layouts that give the same loss at different costs.

A block lists pairs of sets, and for each answer its near and its far pair. It computes the pairs'
squared distances, and takes the loss's slope at each pair back to the sets.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

from .distances import PairDistances, table_of_squared_distances
from .sparse import SparseMatrix, distinct, row_starts

# Adds a block's share to the sums over each set's pairs of slope * the other set's row.
# None stands for sums that are still zero.
AddTo = Callable[[Tensor | None], Tensor]


class PairList:
    """Lists pairs of sets in the order of their first ends, which lie in one run of sets.

    Without ``pair_of``, each answer has two pairs of its own, with its anchor as the first end of
    both: all near pairs, and then all far ones. A lean list holds about half as many bytes, and
    works out the rest in each pass.
    """

    def __init__(
        self,
        first: Tensor,
        second: Tensor,
        pair_of: Tensor | None,
        weights: Tensor | None,
        n_sets: int,
        run: slice | None = None,
    ) -> None:
        self.pair_of, self.weights, self.n_pairs = pair_of, weights, len(second)
        self._first: Tensor | None = first
        self._second, self._run = second, run
        self._order = torch.argsort(second, stable=True).int()
        self._by_second = row_starts(second, n_sets)
        self._by_first = (
            row_starts(first, n_sets)
            if run is None
            else row_starts(first - run.start, run.stop - run.start)
        )
        if pair_of is None:  # the far pairs get rows of their own, below the near ones
            self._by_first = torch.cat([self._by_first[:-1], self._by_first + len(first)])
        self._kept: tuple[Tensor, Tensor] | None = None

    @classmethod
    def of_distinct_pairs(cls, rows: Tensor, weights: Tensor | None, n_sets: int) -> PairList:
        """List each pair once. ``rows`` has a column for each answer."""
        bits = n_sets.bit_length()
        keys, pair_of = distinct(_pair_keys(rows, bits).flatten(), n_sets << bits)
        first, second = (keys >> bits).int(), (keys & (2**bits - 1)).int()
        return cls(first, second, pair_of.view(2, -1), weights, n_sets)

    @classmethod
    def of_sorted(
        cls, rows: Tensor, weights: Tensor | None, n_sets: int, run: slice | None = None
    ) -> PairList:
        """List both pairs of each triplet. The columns of ``rows`` are sorted by anchor."""
        return cls(rows[0], rows[1:].flatten(), None, weights, n_sets, run)

    @classmethod
    def for_one_pass(cls, rows: Tensor, weights: Tensor | None, n_sets: int) -> PairList:
        """List the pairs in the quickest way."""
        if len(rows) == 3:
            return cls.of_sorted(*by_anchor(rows, weights), n_sets)
        return cls.of_distinct_pairs(rows, weights, n_sets)

    def complete(self) -> PairList:
        """Work out once what a lean list works out in each pass."""
        self._kept = self._ends(), self._firsts_by_second()
        return self

    def in_one_piece(self) -> PairList:
        """Copy the needed indices into one array, so that a worker thread's heap can be reused."""
        self._first, names = None, ["pair_of", "_order", "_second", "_by_first", "_by_second"]
        own = {name: indices for name in names if (indices := getattr(self, name)) is not None}
        arrays = [*own.values(), *(self._kept or ())]
        joined = torch.cat([indices.int().flatten() for indices in arrays])
        parts = joined.split_with_sizes([indices.numel() for indices in arrays])
        for (name, indices), part in zip(own.items(), parts, strict=False):
            setattr(self, name, part.view_as(indices))
        self._kept = self._kept and (parts[-2], parts[-1])
        return self

    def _firsts(self) -> Tensor:
        """Return the first end of each pair, or of each answer's two."""
        if self._first is not None:
            return self._first
        counts = self._by_first.diff().chunk(2 if self.pair_of is None else 1)[0]
        size = self.n_pairs // (2 if self.pair_of is None else 1)
        first = torch.repeat_interleave(counts, output_size=size)
        return first if self._run is None else first.add_(self._run.start)

    def _ends(self) -> Tensor:
        """Return both ends of each pair in turn."""
        first = self._firsts()
        ends = self._second.new_empty(self.n_pairs // len(first), len(first), 2)
        ends[..., 0], ends[..., 1] = first, self._second.view(len(ends), -1)
        return ends.flatten()

    def _firsts_by_second(self) -> Tensor:
        first = self._firsts()
        first = first if self.pair_of is not None else torch.cat([first, first])
        return first.index_select(0, self._order)

    def squared_distances(self, table: Tensor, distances: PairDistances) -> Tensor:
        return distances(table, self._kept[0] if self._kept else self._ends())

    def products(self, slopes: Tensor, rows: Tensor) -> AddTo:
        firsts = self._kept[1] if self._kept else self._firsts_by_second()
        of_first = SparseMatrix(self._second, self._by_first, slopes) @ rows
        total = SparseMatrix(firsts, self._by_second, slopes.index_select(0, self._order)) @ rows
        in_run = total if self._run is None else total[self._run]
        for part in of_first.chunk(2) if self.pair_of is None else [of_first]:
            in_run.add_(part)
        return lambda sums: total if sums is None else sums.add_(total)


def _pair_keys(rows: Tensor, bits: int) -> Tensor:
    """Return a number for each answer's near pair and far pair, whichever end comes first."""
    rows = rows.long() if bits > 15 else rows
    one, other = (rows[:1], rows[1:]) if len(rows) == 3 else (rows[::2], rows[1::2])
    first = torch.minimum(one, other)
    return (first << bits).bitwise_or_(first ^ one ^ other)


def few_pairs_repeat(rows: Tensor, n_sets: int, block_size: int) -> bool:
    """Grids and small studies repeat their pairs, within a few thousand rows."""
    if n_sets**2 < 4 * block_size:
        return False
    keys = _pair_keys(rows[:, :8192], n_sets.bit_length())
    n_repeats = keys.numel() - len(torch.unique(keys))
    # Repeats that come by chance grow with the square of the number of rows.
    return n_repeats * block_size < 0.6 * keys.numel() * keys.shape[1]


def by_anchor(rows: Tensor, weights: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """Sort the triplets in the columns of ``rows`` by their anchors."""
    order = torch.argsort(rows[0], stable=True)
    found = torch.empty_like(rows)
    for row, into in zip(rows, found, strict=True):  # several times faster than all at once
        torch.index_select(row, 0, order, out=into)
    return found, None if weights is None else weights.index_select(0, order)


def run_of_anchors(rows: Tensor) -> slice:
    return slice(int(rows[0, 0]), int(rows[0, -1]) + 1)


class PairTable:
    """Lists all pairs of a run of anchors with the sets in ``options``.

    Where sets are few beside the answers, and have many dimensions, a matrix product gives all
    their distances faster than gathering those that occur.
    """

    def __init__(self, rows: Tensor, weights: Tensor | None, options: Tensor) -> None:
        """``rows`` has a column for each answer, sorted by anchor, and places in ``options``."""
        self._anchors, self._options = run_of_anchors(rows), options
        self.pair_of: Tensor | None = rows[1:] + (rows[0] - self._anchors.start) * len(options)
        self.weights = weights
        self.n_pairs = (self._anchors.stop - self._anchors.start) * len(options)

    def squared_distances(self, table: Tensor, distances: PairDistances) -> Tensor:
        options = table.index_select(0, self._options)
        return table_of_squared_distances(table[self._anchors], options).view(-1)

    def products(self, slopes: Tensor, rows: Tensor) -> AddTo:
        slopes = slopes.view(-1, len(self._options))
        of_anchors = slopes @ rows.index_select(0, self._options)
        of_options = slopes.T @ rows[self._anchors]

        def add_to(sums: Tensor | None) -> Tensor:
            sums = torch.zeros_like(rows) if sums is None else sums
            sums[self._anchors].add_(of_anchors)
            return sums.index_add_(0, self._options, of_options)

        return add_to


Block = PairList | PairTable
