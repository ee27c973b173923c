"""The questions from which the next ones are chosen."""

from __future__ import annotations

import numpy as np

from .._data.answers import flipped
from .._data.arrays import Array
from .._data.keys import pair_keys
from .._data.targets import random_triplets

_LIST_ALL_BELOW = 40_000  # with about this few ordered triples of sets, list them; do not sample


class CandidatePool:
    """The questions that may still be chosen, as a full list or else sampled on demand.

    ``keys`` holds a hash of each set. Sets with the same members count as one, and the first of
    them is their representative. ``n`` questions will be chosen in all. Each shows ``n_shown``
    sets, whose order does not matter unless the first is an anchor.
    """

    def __init__(
        self,
        keys: Array,
        nonempty: Array,
        candidates: Array | None,
        n: int,
        rng: np.random.Generator,
        *,
        n_shown: int = 3,
        anchored: bool = True,
    ) -> None:
        self._n_shown, self._anchored = n_shown, anchored
        self._keys, self._rng, self._chosen_keys = keys, rng, np.empty(0, dtype=np.uint64)
        _, first, self._representative = np.unique(keys, return_index=True, return_inverse=True)
        self._representative = first[self._representative]
        self._sets = sets = np.sort(first[nonempty[first]])
        self._listed = candidates
        if candidates is not None:
            if candidates.shape[1:] != (n_shown,):
                raise ValueError(f"candidates must have shape (n_candidates, {n_shown}).")
        elif len(sets) ** n_shown < 8 * n + _LIST_ALL_BELOW:
            rows = np.indices((len(sets),) * n_shown).reshape(n_shown, -1).T
            in_order = (np.diff(rows[:, int(anchored) :]) > 0).all(axis=1)
            rows = sets[rows[in_order & (rows[:, 1:] != rows[:, :1]).all(axis=1)]]
            if anchored:
                self._listed = flipped(rows, rng.random(len(rows)) < 0.5)
            else:
                self._listed = rng.permuted(rows, axis=1)
        if self._listed is not None:
            self._listed = self._listed[self.first_unchosen(self._listed)]
            if len(self._listed) < n:
                raise ValueError(
                    f"n is {n}, but there are only {len(self._listed)} different questions."
                )

    def unasked(self, asked: Array) -> Array:
        """Return a mask of the eligible sets that no answer mentions, even as a duplicate."""
        eligible = np.zeros(len(asked), dtype=bool)
        eligible[self._sets if self._listed is None else self._listed] = True
        return np.asarray(eligible & ~np.isin(self._representative, self._representative[asked]))

    def draw(self, size: int, unasked: Array) -> Array:
        """Draw about ``size`` questions, among them some about ``unasked`` sets."""
        rng, listed = self._rng, self._listed
        if listed is None:
            anchors = rng.integers(len(self._sets), size=size)
            if len(new := np.flatnonzero(unasked[self._sets])):
                anchors[::4] = rng.choice(new, len(anchors[::4]))
            rows = random_triplets(anchors, len(self._sets), rng)[:, : self._n_shown]
            return np.asarray(self._sets[rows])
        keep = rng.random(len(listed)) < size / len(listed)
        if unasked.any():
            about = np.flatnonzero(unasked[listed].any(axis=1))
            keep[rng.permutation(about)[:size]] = True
        return np.asarray(listed[keep])

    def first_unchosen(self, rows: Array) -> Array:
        """Return the first position in ``rows`` of each question that is not yet chosen."""
        keys, first = np.unique(self._key(rows), return_index=True)
        return np.sort(first[~np.isin(keys, self._chosen_keys)])

    def mark_chosen(self, rows: Array) -> None:
        self._chosen_keys = np.concatenate([self._chosen_keys, self._key(rows)])
        if self._listed is not None:
            self._listed = self._listed[~np.isin(self._key(self._listed), self._key(rows))]

    def _key(self, rows: Array) -> Array:
        """Hash each question, so that the order of its options does not matter."""
        if not self._anchored:
            return np.asarray(self._keys[rows].sum(axis=1))
        return np.asarray(np.add(*pair_keys(self._keys, rows)))
