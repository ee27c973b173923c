"""The questions from which the next ones are chosen."""

from __future__ import annotations

import numpy as np

from .._data.answers import flipped
from .._data.arrays import Array
from .._data.keys import pair_keys
from .._data.targets import random_triplets

_FEW = 40_000  # with no more orders of three sets than this, all questions are listed


class Pool:
    """The questions that may still be chosen. Sets with the same members count as one."""

    def __init__(
        self, keys: Array, filled: Array, candidates: Array | None, n: int, rng: np.random.Generator
    ) -> None:
        self._keys, self._rng, self._taken = keys, rng, np.empty(0, dtype=np.uint64)
        _, first, self._twin = np.unique(keys, return_index=True, return_inverse=True)
        self._twin = first[self._twin]
        self._sets = sets = np.sort(first[filled[first]])
        self._listed = candidates
        if candidates is not None:
            if candidates.shape[1] != 3:
                raise ValueError("candidates must have shape (n_candidates, 3).")
        elif len(sets) ** 3 < 8 * n + _FEW:
            i, j, k = np.indices((len(sets),) * 3).reshape(3, -1)
            rows = sets[np.column_stack([i, j, k])[(j < k) & (i != j) & (i != k)]]
            self._listed = flipped(rows, rng.random(len(rows)) < 0.5)
        if self._listed is not None:
            self._listed = self._listed[self.first_fresh(self._listed)]
            if len(self._listed) < n:
                raise ValueError(
                    f"n is {n}, but there are only {len(self._listed)} different questions."
                )

    def untouched(self, asked: Array) -> Array:
        """Mark the sets that could be asked about and were not, nor any equal set."""
        marks = np.zeros(len(asked), dtype=bool)
        marks[self._sets if self._listed is None else self._listed] = True
        return np.asarray(marks & ~np.isin(self._twin, self._twin[asked]))

    def draw(self, size: int, untouched: Array) -> Array:
        """Draw about ``size`` questions, among them some about ``untouched`` sets."""
        rng, listed = self._rng, self._listed
        if listed is None:
            anchors = rng.integers(len(self._sets), size=size)
            if len(new := np.flatnonzero(untouched[self._sets])):
                anchors[::4] = rng.choice(new, len(anchors[::4]))
            return np.asarray(self._sets[random_triplets(anchors, len(self._sets), rng)])
        keep = rng.random(len(listed)) < size / len(listed)
        if untouched.any():
            about = np.flatnonzero(untouched[listed].any(axis=1))
            keep[rng.permutation(about)[:size]] = True
        return np.asarray(listed[keep])

    def first_fresh(self, rows: Array) -> Array:
        """Return where each question that is not yet taken first appears."""
        keys, first = np.unique(self._key(rows), return_index=True)
        return np.sort(first[~np.isin(keys, self._taken)])

    def take(self, rows: Array) -> None:
        self._taken = np.concatenate([self._taken, self._key(rows)])
        if self._listed is not None:
            self._listed = self._listed[~np.isin(self._key(self._listed), self._key(rows))]

    def _key(self, rows: Array) -> Array:
        return np.asarray(np.add(*pair_keys(self._keys, rows)))
