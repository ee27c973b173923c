"""Blocks of answers, in two layouts that give the same loss at different costs.

A block lists pairs of sets, and for each answer its near and its far pair. It computes the pairs'
squared distances, and takes the loss's slope at each pair back to the sets.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

from .distances import PairDistances, table_of_squared_distances
from .sparse import SparseMatrix, distinct, row_starts

# Adds a block's share to the sums over each set's pairs of slope * [the other set's vector, 1].
# None stands for sums that are still zero.
AddTo = Callable[[Tensor | None], Tensor]


class PairList:
    """Lists the pairs that occur, each once unless few repeat.

    It holds 20 bytes for each pair and 16 for each answer. A lean one holds 8 and 8, and works out
    the rest in each pass.
    """

    pair_of: (
        Tensor | None
    )  # None if each answer has two pairs of its own: all near ones, then all far ones

    def __init__(
        self, rows: Tensor, weights: Tensor | None, n_sets: int, *, used_once: bool = False
    ) -> None:
        """``rows`` has a column for each answer. If it is ``used_once``, repeats are not sought."""
        self.weights, n_rows = weights, n_sets
        if len(rows) == 3 and (used_once or _few_pairs_repeat(rows, n_sets)):
            anchors, order = torch.sort(rows[0], stable=True)
            # The far pairs get rows of their own, below the near ones.
            first, n_rows = torch.cat([anchors, anchors + n_sets]), 2 * n_sets
            second = rows[1:].gather(1, order.expand(2, -1)).flatten()
            self.pair_of, self.weights = None, None if weights is None else weights[order]
        else:
            bits = n_sets.bit_length()
            keys, pair_of = distinct(_pair_keys(rows, bits).flatten(), n_sets << bits)
            first, second = (keys >> bits).int(), (keys & (2**bits - 1)).int()
            self.pair_of = pair_of.view(2, -1)
        self.n_pairs, self._second = len(second), second
        self._order = torch.argsort(second, stable=True).int()
        self._by_first, self._by_second = row_starts(first, n_rows), row_starts(second, n_sets)
        self._kept: tuple[Tensor, Tensor] | None = self._ends(first)

    def move_into(self, store: Tensor, *, lean: bool) -> Tensor:
        """Put all indices at the start of ``store``, and return the rest of it."""

        def moved(indices: Tensor) -> Tensor:
            nonlocal store
            place, store = store[: indices.numel()], store[indices.numel() :]
            return place.view_as(indices).copy_(indices)

        self._kept = None if lean else self._kept and (moved(self._kept[0]), moved(self._kept[1]))
        for name in ("pair_of", "_order", "_second", "_by_first", "_by_second"):
            if (indices := getattr(self, name)) is not None:
                setattr(self, name, moved(indices))
        return store

    def _ends(self, first: Tensor) -> tuple[Tensor, Tensor]:
        """Return both ends of each pair in turn, and the first ends in the order of the second."""
        n_sets = len(self._by_second) - 1
        first = (
            first if self.pair_of is not None else first.sub_((first >= n_sets).int(), alpha=n_sets)
        )
        return torch.stack([first, self._second], dim=1).flatten(), first.index_select(
            0, self._order
        )

    def forward(
        self, table: Tensor, padded: Tensor, distances: PairDistances
    ) -> tuple[Tensor, Callable[[Tensor], AddTo]]:
        ends, firsts = self._kept or self._ends(
            torch.repeat_interleave(self._by_first.diff(), output_size=self.n_pairs)
        )

        def backward(slopes: Tensor) -> AddTo:
            forth = SparseMatrix(self._second, self._by_first, slopes) @ padded
            back = SparseMatrix(firsts, self._by_second, slopes.index_select(0, self._order))
            total = (back @ padded).add_(
                forth if self.pair_of is not None else forth.view(2, *padded.shape).sum(0)
            )
            return lambda sums: total if sums is None else sums.add_(total)

        return distances(table, ends), backward


def _pair_keys(rows: Tensor, bits: int) -> Tensor:
    """Return a number for each answer's near pair and far pair, whichever end comes first."""
    rows = rows.long() if bits > 15 else rows
    one, other = (rows[:1], rows[1:]) if len(rows) == 3 else (rows[::2], rows[1::2])
    first = torch.minimum(one, other)
    return (first << bits).bitwise_or_(first ^ one ^ other)


def _few_pairs_repeat(rows: Tensor, n_sets: int) -> bool:
    """Grids and small studies repeat their pairs, within a few thousand rows."""
    if n_sets**2 < 4 * rows.shape[1]:
        return False
    keys = _pair_keys(rows[:, :8192], n_sets.bit_length())
    n_repeats = keys.numel() - len(torch.unique(keys))
    # Repeats that come by chance grow with the square of the number of rows.
    return n_repeats * rows.shape[1] < 0.6 * keys.numel() * keys.shape[1]


class PairTable:
    """Lists all pairs of a run of anchors with the sets in ``options``.

    Where sets are few beside the answers, and have many dimensions, a matrix product gives all
    their distances faster than gathering those that occur.
    """

    def __init__(self, rows: Tensor, weights: Tensor | None, options: Tensor) -> None:
        """``rows`` has a column for each answer, sorted by anchor, and places in ``options``."""
        self._anchors, self._options = slice(int(rows[0, 0]), int(rows[0, -1]) + 1), options
        self.pair_of: Tensor | None = rows[1:] + (rows[0] - self._anchors.start) * len(options)
        self.weights, self.n_pairs = weights, 0

    def forward(
        self, table: Tensor, padded: Tensor, distances: PairDistances
    ) -> tuple[Tensor, Callable[[Tensor], AddTo]]:
        anchors, options = padded[self._anchors], padded.index_select(0, self._options)

        def backward(slopes: Tensor) -> AddTo:
            slopes = slopes.view(len(anchors), len(options))
            of_anchors, of_options = slopes @ options, slopes.T @ anchors

            def add_to(sums: Tensor | None) -> Tensor:
                sums = torch.zeros_like(padded) if sums is None else sums
                sums[self._anchors].add_(of_anchors)
                return sums.index_add_(0, self._options, of_options)

            return add_to

        return table_of_squared_distances(anchors[:, :-1], options[:, :-1]).view(-1), backward
