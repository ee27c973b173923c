"""Sets and answers in one object that scikit-learn can split."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from .._records import Answers, Array
from .sets import Sets, read_sets, singletons
from .triplets import as_column, check_length, read_labels, read_triplets, read_weights


class Comparisons:
    """Answers about sets, with one row for each question.

    A question, such as a grid or a ranking, may imply several triplets. Indexing
    selects whole questions and keeps all the sets, so scikit-learn's splitters and
    searches work on this object, and none of them can cut a question in two.

    Parameters
    ----------
    sets : collection of sets or None
        The sets, in any form of :ref:`sets`. None makes each item its own set.
    triplets : array-like of shape (n_triplets, 3)
        Rows (I, J, K) of row numbers of ``sets``.
    labels : array-like of shape (n_triplets,), default=None
        +1 or True where J is closer to I than K is, -1 or False where K is closer,
        0 for a tie. By default each row is anchor, closer, farther.
    weights : array-like of shape (n_triplets,), default=None
        How much each triplet counts in fitting and scoring. A weight of 2 stands
        for the same answer given twice.
    question : array-like of shape (n_triplets,), default=None
        The id of each triplet's question. Questions become rows in the order in
        which they first appear. By default each triplet is its own question.
    metadata : dict or DataFrame, default=None
        Columns with one value for each question, such as the participant. A column
        may also repeat its question's value for each triplet.

    Attributes
    ----------
    sets : collection of sets or None
        The object that was passed.
    triplets : ndarray of shape (n_triplets, 3)
        The triplets of all questions.
    labels : ndarray of shape (n_triplets,)
        +1, -1 or 0.
    weights : ndarray of shape (n_triplets,) or None
        The weights, if any were given.
    question : ndarray of shape (n_triplets,)
        The id of each triplet's question.
    metadata : dict of str to ndarray of shape (n_questions,)
        The columns, by name.

    Examples
    --------
    >>> from sklearn_setoe import Comparisons
    >>> sets = [["rice", "egg"], ["rice", "pea"], ["flour", "sugar"], ["sugar"]]
    >>> data = Comparisons(sets, [[0, 1, 2], [0, 1, 3], [2, 3, 0]], question=[7, 7, 8])
    >>> data
    Comparisons(2 questions, 3 triplets, 4 sets)
    >>> data[:1].triplets.tolist()
    [[0, 1, 2], [0, 1, 3]]
    """

    def __init__(
        self,
        sets: Any,
        triplets: Any,
        labels: Any = None,
        *,
        weights: Any = None,
        question: Any = None,
        metadata: Any = None,
    ) -> None:
        self.sets = sets
        if sets is None:
            self.triplets = read_triplets(triplets, None)
            self._sets = singletons(int(self.triplets.max()) + 1)
        else:
            self._sets = sets if isinstance(sets, Sets) else read_sets(sets)
            self.triplets = read_triplets(triplets, len(self._sets))
        n_triplets = len(self.triplets)
        self.labels = read_labels(labels, n_triplets)
        self.weights: Array | None = None
        if weights is not None:
            self.weights = read_weights(weights, "weights", n_triplets, "triplet")

        # _row is each triplet's row of this object, None where the two coincide.
        self._row: Array | None = None
        self._ids: Array | None = None
        if question is not None:
            self._ids, self._row = _number_questions(question, n_triplets)
        columns = () if metadata is None else getattr(metadata, "columns", metadata)
        self.metadata = {name: self._per_question(name, metadata[name]) for name in columns}
        self._freeze()

    @property
    def question(self) -> Array:
        ids = np.arange(len(self)) if self._ids is None else self._ids
        return self._per_triplet(ids)

    @property
    def shape(self) -> tuple[int]:
        """``(n_questions,)``."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.triplets if self._ids is None else self._ids)

    def __repr__(self) -> str:
        return (
            f"Comparisons({len(self)} questions, {len(self.triplets)} triplets, "
            f"{len(self._sets)} sets)"
        )

    def __getitem__(self, key: Any) -> Comparisons:
        """Select questions by position, slice, array of positions or mask."""
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        rows = np.atleast_1d(np.arange(len(self))[key])
        if rows.ndim != 1:
            raise IndexError("Comparisons has one axis: index it by question.")

        part = copy.copy(self)
        part._ids = rows if self._ids is None else self._ids[rows]
        part.metadata = {name: column[rows] for name, column in self.metadata.items()}
        picked = rows
        if self._row is not None:
            sizes = np.bincount(self._row, minlength=len(self))
            starts, sizes = (np.cumsum(sizes) - sizes)[rows], sizes[rows]
            part._row = np.repeat(np.arange(len(rows)), sizes)
            shift = starts - (np.cumsum(sizes) - sizes)
            order = np.argsort(self._row, kind="stable")
            picked = order[np.arange(len(part._row)) + shift[part._row]]
        part.triplets = self.triplets.take(picked, axis=0)
        part.labels = self.labels[picked]
        part.weights = None if self.weights is None else self.weights[picked]
        part._freeze()
        return part

    def _freeze(self) -> None:
        """Input is checked once, so what was checked must not change."""
        for array in (self.triplets, self.labels, self.weights, self._ids):
            if array is not None:
                array.flags.writeable = False

    def _per_triplet(self, values: Array) -> Array:
        return values if self._row is None else values[self._row]

    def _per_question(self, name: str, column: Any) -> Array:
        values = as_column(column)
        if self._row is not None and values.shape == self._row.shape:
            each = np.empty(len(self), dtype=values.dtype)
            each[self._row] = values
            spread = each[self._row]
            # A missing value differs from itself, but not in print.
            if not np.array_equal(spread.astype(str), values.astype(str)):
                raise ValueError(
                    f"metadata[{name!r}] differs between the triplets of one question. "
                    "Pass one value for each question, or question ids that tell "
                    "them apart."
                )
            return each
        check_length(values, f"metadata[{name!r}]", len(self), "question")
        return values

    def _answers(self, *, ties: bool, sample_weight: Any = None) -> Answers:
        """Orient the triplets. A tie counts both ways at half weight, or not at all."""
        weights = self.weights
        if sample_weight is not None:
            extra = read_weights(sample_weight, "sample_weight", len(self), "question")
            weights = self._per_triplet(extra) * (1.0 if weights is None else weights)
        rows, question, tied = self.triplets, self._row, self.labels == 0
        if (flip := self.labels < 0).any():
            rows = np.where(flip[:, None], rows[:, [0, 2, 1]], rows)
        if tied.any():
            share = np.where(tied, 0.5 if ties else 0.0, 1.0)
            source = np.repeat(np.arange(len(rows)), 1 + tied)
            rows = rows[source]
            rows[tied[source], 1:] = np.sort(rows[tied[source], 1:], axis=1)
            second = np.flatnonzero(np.diff(source) == 0) + 1
            rows[second] = rows[second][:, [0, 2, 1]]
            weights = (share if weights is None else share * weights)[source]
            question = None if question is None else question[source]
        return Answers(rows, weights, question).counted()


def _number_questions(question: Any, n_triplets: int) -> tuple[Array, Array | None]:
    """Return the ids in order of appearance, and each triplet's place among them."""
    ids = as_column(question)
    check_length(ids, "question", n_triplets, "triplet")
    try:
        if (ids != ids).any():
            raise TypeError("NaN")
        _, first, code = np.unique(ids, return_index=True, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            "question holds missing ids (NaN, None) or ids of mixed types. Give each "
            "triplet an id: all numbers, or all strings."
        ) from error
    order = np.argsort(first)
    return ids[first[order]], np.argsort(order)[code]
