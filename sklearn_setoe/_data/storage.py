"""The two ways in which a Comparisons holds its rows: choices, and rated pairs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .answers import COMPARISONS_PER_RATING, Answers, flipped
from .arrays import Array

# Comparisons among rated pairs: all of them up to this number, and past it a sample.
_MAX_EXHAUSTIVE = 250_000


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

    def answers(self, *, ties: bool) -> Answers:
        """Orient the triplets. A tie counts both ways at half weight, or not at all."""
        swapped = self.labels < 0
        if self.labels.all():
            mask = swapped if swapped.any() else None
            return Answers(self.triplets, self.weights, self.row, self.unit, mask).counted()
        rows, tied = flipped(self.triplets, swapped), self.labels == 0
        # Which way a tie was written must not matter.
        rows = flipped(rows, tied & (rows[:, 1] > rows[:, -1]))
        share = np.where(tied, 0.5 if ties else 0.0, 1.0)
        weights = share if self.weights is None else share * self.weights
        source = np.repeat(np.arange(len(rows)), 1 + tied)
        both = Answers(rows, weights, self.row).take(source)
        second = np.diff(source, prepend=-1) == 0
        return replace(both, rows=flipped(both.rows, second)).counted()


@dataclass(frozen=True)
class Ratings:
    """Pairs of sets, each with a distance. They are compared only when needed."""

    pairs: Array
    distances: Array
    weights: Array | None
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
        n = self.n_rows
        wanted = max(_MAX_EXHAUSTIVE, COMPARISONS_PER_RATING * n)
        if n * (n - 1) // 2 <= wanted:
            first, second = np.triu_indices(n, 1)
        else:
            first = np.arange(wanted) % n
            second = (first + np.random.default_rng(0).integers(1, n, wanted)) % n
        gap = self.distances[second] - self.distances[first]
        near = np.where(gap > 0, first, second)[gap != 0]
        far = np.where(gap > 0, second, first)[gap != 0]
        rows = np.hstack([self.pairs.take(near, axis=0), self.pairs.take(far, axis=0)])
        weights = None if self.weights is None else self.weights[near] * self.weights[far]
        return Choices(rows, np.ones(len(rows), dtype=np.int8), weights, near)

    def take(self, rows: Array) -> Ratings:
        weights = _pick(self.weights, rows)
        return replace(
            self, pairs=self.pairs[rows], distances=self.distances[rows], weights=weights
        )

    def reweighted(self, row_weights: Array) -> Ratings:
        return replace(self, weights=row_weights * (1.0 if self.weights is None else self.weights))

    def answers(self, *, ties: bool) -> Answers:
        return replace(self.choices.answers(ties=ties), unit="pair")
