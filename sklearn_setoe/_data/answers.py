"""Answers as a fit sees them: rows of set numbers, each with the pair that was called closer."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .arrays import ROWS_AT_ONCE, Array, renumber, slices

COMPARISONS_PER_RATING = 30


@dataclass(frozen=True)
class Answers:
    """Comparisons, each with the pair that was called closer.

    Attributes
    ----------
    rows : ndarray of shape (n_answers, 3) or (n_answers, 4)
        Anchor, closer and farther set, or the closer and the farther pair, as row
        numbers of a membership matrix.
    weights : ndarray of shape (n_answers,) or None
        Positive weights. None means that all are 1.
    question : ndarray of shape (n_answers,) or None
        Number of the question behind each row. None means that it is unknown.
    unit : {"question", "set", "pair"}
        What was observed, and so must be held out whole: questions, the sets'
        targets, or the pairs' ratings.
    swapped : ndarray of shape (n_answers,), dtype=bool, or None
        Rows that hold the farther pair first. This avoids a copy of the caller's array.
    participant : ndarray of shape (n_answers,) or None
        Number of the person behind each row, or -1. None unless a caller has asked for it.
    """

    rows: Array
    weights: Array | None = None
    question: Array | None = None
    unit: str = "question"
    swapped: Array | None = None
    participant: Array | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, mask: Array) -> Answers:
        """Keep the rows where ``mask`` is true."""
        return self.take(np.flatnonzero(mask))

    def counted(self) -> Answers:
        """Drop the rows of weight 0. Raise if none is left."""
        kept = self if self.weights is None or self.weights.all() else self.select(self.weights > 0)
        if len(kept) == 0:
            raise ValueError("No answer is left: there are none, or all are ties or weigh 0.")
        return kept

    def take(self, which: Array | slice) -> Answers:
        """Keep the rows at these positions."""
        rows = self.rows[which] if isinstance(which, slice) else self.rows.take(which, axis=0)
        weights, question, swapped, participant = (
            None if column is None else column[which]
            for column in (self.weights, self.question, self.swapped, self.participant)
        )
        return Answers(rows, weights, question, self.unit, swapped, participant)

    def renumbered(self, place: Array | None) -> Answers:
        """Give set ``i`` the number ``place[i]``. None changes nothing."""
        return self if place is None else replace(self, rows=place.take(self.rows))

    def in_order(self) -> Answers:
        """Put the closer pair first in every row."""
        if self.swapped is None:
            return self
        return replace(self, rows=flipped(self.rows, self.swapped), swapped=None)

    def agreement(self, gaps: Array) -> Array:
        """Flip the sign of ``D_IK - D_IJ`` in swapped rows, in place: positive then means right."""
        if self.swapped is not None:
            gaps *= 1 - 2 * self.swapped.view(np.int8)
        return gaps

    def error(self, gaps: Array) -> float:
        """Return the weighted share of answers that ``gaps`` gets wrong. Overwrites ``gaps``."""
        return float(np.average(self.agreement(gaps) <= 0, weights=self.weights))

    def times_asked(self, n_sets: int, where: Array | None = None) -> Array:
        """Return the weighted count of each set in the rows, or those in the mask ``where``."""
        total = np.zeros(n_sets)
        for span in slices(len(self), max(ROWS_AT_ONCE, n_sets)):
            part = self.take(span) if where is None else self.take(span).select(where[span])
            weights = None if part.weights is None else part.weights.repeat(part.rows.shape[1])
            total += np.bincount(part.rows.ravel(), weights, n_sets)
        return total

    def redundancy(self, where: Array | None = None) -> float:
        """Return the number of rows in the mask ``where`` over their effective sample size.

        A rating can be compared with every other, but says no more than about
        ``COMPARISONS_PER_RATING`` independent answers would.
        """
        if self.unit != "pair" or self.question is None:
            return 1.0
        rating = self.question if where is None else self.question[where]
        n_ratings = int(np.count_nonzero(np.bincount(rating)))
        return max(1.0, len(rating) / n_ratings / COMPARISONS_PER_RATING)

    def touch_an_item(self, membership: csr_array, where: Array | None = None) -> bool:
        """Whether any set in the rows in the mask ``where`` has a member."""
        nonempty = np.diff(membership.indptr) > 0
        if nonempty.all():
            return len(self) > 0 and (where is None or bool(where.any()))
        return bool(self.times_asked(len(nonempty), where)[nonempty].any())

    def compact(self, n_sets: int) -> tuple[Array, Answers]:
        """Return the sets that are asked about, and answers that index those."""
        asked, rows = renumber(self.rows, n_sets)
        return asked, replace(self, rows=rows)


def pair_columns(rows: Any) -> list[int]:
    """Return the columns of the near pair, then of the far pair, in rows of 3 or 4."""
    return [0, 1, 0, 2] if rows.shape[1] == 3 else [0, 1, 2, 3]


def flipped(rows: Array, where: Array) -> Array:
    """Exchange the two pairs of the rows in the mask ``where``."""
    other_way = [0, 2, 1] if rows.shape[1] == 3 else [2, 3, 0, 1]
    return np.where(where[:, None], rows[:, other_way], rows) if where.any() else rows
