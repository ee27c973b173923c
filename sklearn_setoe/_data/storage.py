"""The two ways in which a Comparisons holds its rows: choices, and rated pairs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .answers import COMPARISONS_PER_RATING, Answers, flipped
from .arrays import Array

# Comparisons among rated pairs: all of them up to this number, and past it a sample.
_MAX_EXHAUSTIVE = 250_000
# Among this many people with one or two ratings each, comparing within a person wastes too much.
_CROWD = 10


def spans(starts: Array, sizes: Array) -> tuple[Array, Array]:
    """Concatenate each ``range(start, start + size)``; return range numbers and values."""
    span = np.repeat(np.arange(len(sizes)), sizes)
    return span, np.arange(len(span)) + (starts - (np.cumsum(sizes) - sizes))[span]


def _pick(values: Array | None, positions: Array) -> Array | None:
    return None if values is None else values[positions]


@dataclass(frozen=True)
class Choices:
    """Labelled triplets. ``row`` is each one's question, None if each is its own."""

    triplets: Array
    labels: Array
    weights: Array | None
    row: Array | None
    unit: str = "question"  # "set" if they were drawn from targets

    def __post_init__(self) -> None:
        # Input is checked once, so what was checked must not change.
        for array in (self.triplets, self.labels, self.weights):
            if array is not None:
                array.flags.writeable = False

    @cached_property
    def n_rows(self) -> int:
        return len(self.triplets) if self.row is None else int(self.row.max(initial=-1)) + 1

    @property
    def choices(self) -> Choices:
        return self

    @property
    def shown(self) -> Array:
        return self.triplets

    @property
    def question_of_shown(self) -> Array:
        return self.per_triplet(np.arange(self.n_rows))

    def per_triplet(self, values: Array) -> Array:
        return values if self.row is None else values[self.row]

    @cached_property
    def _by_row(self) -> tuple[Array, Array, Array]:
        """Where each question starts, and its size, in the order that sorts them."""
        row = np.asarray(self.row)
        sizes = np.bincount(row)
        return np.cumsum(sizes) - sizes, sizes, np.argsort(row, kind="stable")

    def take(self, rows: Array) -> Choices:
        row, picked = None, rows
        if self.row is not None:
            starts, sizes, order = self._by_row
            row, places = spans(starts[rows], sizes[rows])
            picked = order[places]
        triplets = self.triplets.take(picked, axis=0)
        return Choices(triplets, self.labels[picked], _pick(self.weights, picked), row, self.unit)

    def reweighted(self, row_weights: Array) -> Choices:
        own = 1.0 if self.weights is None else self.weights
        return replace(self, weights=self.per_triplet(row_weights) * own)

    def answers(self, *, ties: bool, participant: Array | None = None) -> Answers:
        """Orient the triplets. A tie counts both ways at half weight, or not at all.

        ``participant`` has a number for each question.
        """
        swapped = self.labels < 0
        who = None if participant is None else self.per_triplet(participant)
        if self.labels.all():
            mask = swapped if swapped.any() else None
            return Answers(self.triplets, self.weights, self.row, self.unit, mask, who).counted()
        rows, tied = flipped(self.triplets, swapped), self.labels == 0
        # Which way a tie was written must not matter.
        rows = flipped(rows, tied & (rows[:, 1] > rows[:, -1]))
        share = np.where(tied, 0.5 if ties else 0.0, 1.0)
        weights = share if self.weights is None else share * self.weights
        source = np.repeat(np.arange(len(rows)), 1 + tied)
        both = Answers(rows, weights, self.row, participant=who).take(source)
        second = np.diff(source, prepend=-1) == 0
        return replace(both, rows=flipped(both.rows, second)).counted()


@dataclass(frozen=True)
class Ratings:
    """Pairs of sets, each with a distance. They are compared only when needed.

    Only ratings with the same number in ``scale`` are compared. None stands for one scale.
    """

    pairs: Array
    distances: Array
    weights: Array | None
    scale: Array | None = None
    # The user's ratings are sign * distances: -1 for similarities, and 0 if both kinds were joined.
    sign: int = field(default=1, kw_only=True)

    @property
    def n_rows(self) -> int:
        return len(self.pairs)

    @property
    def shown(self) -> Array:
        return self.pairs

    @property
    def question_of_shown(self) -> Array:
        return np.arange(self.n_rows)

    @cached_property
    def choices(self) -> Choices:
        """Rows (closer pair, farther pair), which weigh the product of the two weights."""
        scale = np.zeros(self.n_rows, np.int32) if self.scale is None else self.scale
        first, second = _pairs_within(scale)
        if len(first) == 0:  # a slice with one rating of each person
            first, second = _pairs_within(0 * scale)
        gap = self.distances[second] - self.distances[first]
        near = np.where(gap > 0, first, second)[gap != 0]
        far = np.where(gap > 0, second, first)[gap != 0]
        rows = np.hstack([self.pairs.take(near, axis=0), self.pairs.take(far, axis=0)])
        weights = None if self.weights is None else self.weights[near] * self.weights[far]
        return Choices(rows, np.ones(len(rows), dtype=np.int8), weights, near)

    def take(self, rows: Array) -> Ratings:
        weights, scale = _pick(self.weights, rows), _pick(self.scale, rows)
        return Ratings(self.pairs[rows], self.distances[rows], weights, scale, sign=self.sign)

    def reweighted(self, row_weights: Array) -> Ratings:
        return replace(self, weights=row_weights * (1.0 if self.weights is None else self.weights))

    def answers(self, *, ties: bool, participant: Array | None = None) -> Answers:
        return replace(self.choices.answers(ties=ties, participant=participant), unit="pair")


def rating_scales(rater: Array) -> Array:
    """Give each rater's ratings a scale of their own, unless they are too few to compare.

    Those, and the ratings of unknown raters, who are -1, share the scale 0.
    """
    counts = np.bincount(rater + 1)
    is_crowd = np.count_nonzero(counts[1:] <= 2) >= _CROWD
    return np.where(counts[rater + 1] > 1 + is_crowd, rater + 1, 0)


def _pairs_within(group: Array) -> tuple[Array, Array]:
    """Return all pairs of positions within each group, or a sample of those of large groups."""
    n, order, sizes = len(group), np.argsort(group, kind="stable"), np.bincount(group)
    size, start = np.repeat(sizes, sizes), np.repeat(np.cumsum(sizes) - sizes, sizes)
    wanted = max(_MAX_EXHAUSTIVE, COMPARISONS_PER_RATING * n)
    is_small = ((size - 1).sum() <= 2 * wanted) | ((size - 1) * n <= 2 * wanted)
    each = np.arange(n)
    first, second = spans(each + 1, (start + size - 1 - each) * is_small)
    if len(large := np.flatnonzero(~is_small)):
        drawn = large[np.arange(wanted * len(large) // n) % len(large)]
        size, start = size[drawn], start[drawn]
        other = start + (drawn - start + np.random.default_rng(0).integers(1, size)) % size
        first, second = np.concatenate([first, drawn]), np.concatenate([second, other])
    return order[first], order[second]
