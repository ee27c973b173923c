"""Splitters that keep whole questions, or whole sets, out of training."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from ._data.answers import Answers
from ._data.arguments import integer_in, local_generator
from ._data.arrays import Array
from ._data.comparisons import Comparisons, check_comparisons, sets_of, stored_rows
from ._data.keys import first_of_each, question_keys, scramble, set_keys
from ._data.sets import read_sets
from ._data.storage import Ratings

__all__ = ["QuestionKFold", "SetKFold"]


class _KeyedKFold(BaseCrossValidator):
    """K folds, in which rows with equal hash keys stay together."""

    def __init__(self, n_splits: int = 5, *, random_state: Any = 0) -> None:
        integer_in(2).check("n_splits", n_splits)
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return ``n_splits``. The arguments are ignored."""
        return self.n_splits

    def _assign_folds(self, keys: Array, units: str) -> Array:
        """Return a random fold for each of ``keys``. Equal keys get the same fold."""
        first, code = first_of_each(keys)
        if len(first) < self.n_splits:
            raise ValueError(
                f"There are {len(first)} different {units}, too few for {self.n_splits} folds."
            )
        order = local_generator(self.random_state).permutation(len(first))
        return np.asarray(order[code] % self.n_splits)


class QuestionKFold(_KeyedKFold):
    """Hold out whole questions with their repeats, as the penalty search does.

    Questions that show the same sets stay together, whatever their order or answer, and
    so do repeated ratings of a pair. Among triplets without question ids, a run of rows
    with one anchor counts as a question. See :doc:`/cross_validation`.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds.
    random_state : int, RandomState or None, default=0
        Seed of the folds.

    Examples
    --------
    >>> from sklearn_setoe import Comparisons
    >>> from sklearn_setoe.model_selection import QuestionKFold
    >>> data = Comparisons(None, [[0, 1, 2], [3, 4, 5], [0, 2, 1]])
    >>> sorted(test.tolist() for _, test in QuestionKFold(2).split(data))
    [[0, 2], [1]]
    """

    def split(
        self, X: Comparisons, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the positions in ``X``, a ``Comparisons``, to train and to test on."""
        check_comparisons(X)
        stored, set_hashes = stored_rows(X), set_keys(sets_of(X).matrix)
        if isinstance(stored, Ratings):
            keys = scramble(set_hashes[stored.pairs].sum(axis=1))
        else:
            keys = np.empty(len(X), dtype=np.uint64)
            triplet_keys = question_keys(set_hashes, Answers(stored.triplets, None, stored.row))
            keys[stored.per_triplet(np.arange(len(X)))] = triplet_keys
        fold = self._assign_folds(keys, "questions")
        for k in range(self.n_splits):
            yield np.flatnonzero(fold != k), np.flatnonzero(fold == k)


class SetKFold(_KeyedKFold):
    """Hold out whole sets, to measure how well new sets are placed.

    Each fold trains on the questions that show none of its sets, and tests on all the
    others. Sets with the same members count as one. With five folds, half of the triplets
    are left to train on. A grid shows so many sets that few grids are: pass those as bare
    triplets. See :doc:`/cross_validation`.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds.
    random_state : int, RandomState or None, default=0
        Seed of the folds.

    Examples
    --------
    >>> from sklearn_setoe.datasets import make_set_triplets
    >>> from sklearn_setoe.model_selection import SetKFold
    >>> data = make_set_triplets(20, 50, 1000, random_state=0).comparisons
    >>> train, test = next(SetKFold().split(data))
    >>> len(set(data[train].triplets.ravel()))
    40
    """

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Yield the positions in ``X``, a ``Comparisons`` or sets, to train and to test on."""
        if not isinstance(X, Comparisons):
            keys = set_keys(read_sets(X).matrix)
            shown, n_rows = np.arange(len(keys))[:, None], len(keys)
            row = np.arange(n_rows)
        else:
            keys, stored, n_rows = set_keys(sets_of(X).matrix), stored_rows(X), len(X)
            shown, row = stored.shown, stored.question_of_shown
        asked = np.flatnonzero(np.bincount(shown.ravel()))
        fold = np.full(len(keys), -1)
        fold[asked] = self._assign_folds(keys[asked], "sets")
        for k in range(self.n_splits):
            test = np.bincount(row, (fold == k)[shown].any(axis=1), n_rows) > 0
            if test.all():
                raise ValueError(
                    "Every question shows a held-out set, so none is left to train on. Raise "
                    "n_splits, or pass Comparisons(data.sets, data.triplets, data.labels)."
                )
            yield np.flatnonzero(~test), np.flatnonzero(test)
