"""Sets and answers in one object that scikit-learn can split."""

from __future__ import annotations

import copy
import reprlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any, Self

import numpy as np

from . import questions
from .answers import Answers, flipped
from .arrays import Array
from .columns import (
    as_column,
    as_numbers,
    check_length,
    count_rows,
    read_labels,
    read_sample_weight,
    read_weights,
)
from .keys import first_of_each, set_keys
from .membership import Sets, check_entries, singletons
from .merging import as_input, merge_columns, merge_rows, merge_sets
from .participants import find_participants, number_participants
from .references import SetLookup
from .sets import read_sets
from .storage import Choices, Ratings, rating_scales
from .summary import Summary, summarise
from .triplets import read_pairs, read_triplets


class Comparisons:
    """Answers about sets, with one row for each question.

    A question, such as a grid or a ranking, may imply several triplets. Indexing
    selects whole questions and keeps all the sets, so scikit-learn's splitters and
    searches work on this object, and none of them can cut a question in two. The
    ``from_*`` methods take other kinds of question, and
    :func:`~sklearn_setoe.io.read_comparisons` takes files.

    Parameters
    ----------
    sets : collection of sets or None
        The sets, in any form of :ref:`sets`. None makes each item its own set.
    triplets : array-like of shape (n_triplets, 3) or (n_triplets, 4)
        Rows (I, J, K) of row numbers of ``sets``, or of :ref:`names <names>`. Rows
        (I, J, K, L) compare the pair I-J with the pair K-L. They are copied, unless they
        are a read-only memory map.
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
        The object that was passed. For None with names, a set of one item for each name.
    metadata : dict of str to ndarray of shape (n_questions,)
        The columns, by name.
    names : ndarray of shape (n_sets,) or None
        The name of each set, if the sets or the questions gave names.
    left_out : dict of str to DataFrame
        The rows of the file that was read which are not answers to fit, by reason.

    Examples
    --------
    >>> from sklearn_setoe import Comparisons
    >>> sets = [["rice", "egg"], ["rice", "pea"], ["flour", "sugar"], ["sugar"]]
    >>> data = Comparisons(sets, [[0, 1, 2], [0, 1, 3], [2, 3, 0]], question=[7, 7, 8])
    >>> data
    Comparisons(2 questions, 3 triplets, 4 sets of 5 items)
    >>> data[:1].triplets.tolist()
    [[0, 1, 2], [0, 1, 3]]
    """

    sets: Any
    metadata: dict[str, Array]
    names: Array | None
    left_out: dict[str, Any]
    _ids: Array | None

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
        lookup = SetLookup(sets)
        rows = read_triplets(triplets, lookup, labelled=labels is not None)
        if weights is not None:
            weights = read_weights(weights, "weights", len(rows), "triplet")
        ids, row = (None, None) if question is None else _number_questions(question, len(rows))
        self._assemble(
            lookup, Choices(rows, read_labels(labels, len(rows)), weights, row), metadata
        )
        self._ids = ids

    def _assemble(self, lookup: SetLookup, rows: Choices | Ratings, metadata: Any) -> None:
        read = lookup.sets or singletons(int(rows.shown.max()) + 1)
        self.sets, self._sets, self._stored = lookup.given, read, rows
        self._raters: Array | None = None  # the column from which ratings have their scales
        self.metadata = {}
        self.names, self.left_out, self._ids = read.set_names, {}, None
        columns = () if metadata is None else getattr(metadata, "columns", metadata)
        self.metadata = {name: self._per_question(name, metadata[name]) for name in columns}

    @property
    def _rows(self) -> Choices | Ratings:
        """The stored rows. Ratings follow ``metadata["participant"]``, which may be set later."""
        raters = self.metadata.get("participant")
        if isinstance(self._stored, Ratings) and raters is not self._raters:
            scale = None
            if raters is not None:
                check_length(np.asarray(raters), "metadata['participant']", len(self), "question")
                scale = rating_scales(number_participants(raters)[1])
            self._stored, self._raters = replace(self._stored, scale=scale), raters
        return self._stored

    @classmethod
    def _new(
        cls, lookup: SetLookup, rows: Choices | Ratings, weights: Any = None, metadata: Any = None
    ) -> Self:
        """Wrap validated rows. ``weights`` and ``metadata`` are by question."""
        if weights is not None:
            rows = rows.reweighted(read_weights(weights, "weights", rows.n_rows, "question"))
        new = cls.__new__(cls)
        new._assemble(lookup, rows, metadata)
        return new

    @classmethod
    def from_odd_one_out(
        cls, sets: Any, rows: Any, *, choice: Any, weights: Any = None, metadata: Any = None
    ) -> Self:
        """Make comparisons from answers to "which is least like the others?".

        Any two of the others are closer to each other than to the odd one.

        Parameters
        ----------
        sets : collection of sets or None
            The sets. None makes each item its own set.
        rows : array-like of shape (n_questions, n_shown)
            Row numbers or names of the three or more sets that each question showed.
        choice : int, str or array-like of shape (n_questions,)
            The chosen column of ``rows``, from 0, or the name of the chosen set: one for
            all, or one for each.
        weights : array-like of shape (n_questions,), default=None
            How much each question counts.
        metadata : dict or DataFrame, default=None
            Columns with one value for each question.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> from sklearn_setoe import Comparisons
        >>> Comparisons.from_odd_one_out(None, [[4, 5, 6]], choice=0).triplets.tolist()
        [[5, 6, 4], [6, 5, 4]]
        """
        lookup = SetLookup(sets)
        choices = questions.by_choice(rows, choice, lookup, odd=True)
        return cls._new(lookup, choices, weights, metadata)

    @classmethod
    def from_most_central(
        cls, sets: Any, rows: Any, *, choice: Any, weights: Any = None, metadata: Any = None
    ) -> Self:
        """Make comparisons from answers to "which lies between the others?".

        Each of the others is closer to the central one than to the rest.

        Parameters
        ----------
        sets, rows, choice, weights, metadata
            As in :meth:`from_odd_one_out`.

        Returns
        -------
        Comparisons
        """
        lookup = SetLookup(sets)
        choices = questions.by_choice(rows, choice, lookup, odd=False)
        return cls._new(lookup, choices, weights, metadata)

    @classmethod
    def from_selections(
        cls,
        sets: Any,
        anchors: Any,
        picked: Any,
        not_picked: Any,
        *,
        weights: Any = None,
        metadata: Any = None,
    ) -> Self:
        """Make comparisons from grids: "pick those most like the anchor".

        Parameters
        ----------
        sets : collection of sets or None
            The sets. None makes each item its own set.
        anchors : array-like of shape (n_questions,)
            Row numbers or names of ``sets``.
        picked, not_picked : sequence of lists, or 2-D array
            For each question, the row numbers or names of the sets that were picked and
            of those that were left. Their number may vary.
        weights, metadata
            As in :meth:`from_odd_one_out`.

        Returns
        -------
        Comparisons
        """
        lookup = SetLookup(sets)
        choices = questions.by_selection(anchors, picked, not_picked, lookup)
        return cls._new(lookup, choices, weights, metadata)

    @classmethod
    def from_rankings(
        cls,
        sets: Any,
        anchors: Any,
        rankings: Any,
        *,
        weights: Any = None,
        metadata: Any = None,
    ) -> Self:
        """Make comparisons from answers to "order these by likeness to the anchor".

        Parameters
        ----------
        sets : collection of sets or None
            The sets. None makes each item its own set.
        anchors : array-like of shape (n_questions,)
            Row numbers or names of ``sets``.
        rankings : sequence of lists, or 2-D array
            For each question, row numbers or names of ``sets``, from the closest on.
        weights, metadata
            As in :meth:`from_odd_one_out`.

        Returns
        -------
        Comparisons
        """
        lookup = SetLookup(sets)
        choices = questions.by_ranking(anchors, rankings, lookup)
        return cls._new(lookup, choices, weights, metadata)

    @classmethod
    def from_votes(
        cls,
        sets: Any,
        triplets: Any,
        votes: Any,
        *,
        weights: Any = None,
        metadata: Any = None,
    ) -> Self:
        """Make comparisons from the votes of several people on each triplet.

        Each vote counts as one answer in fitting and scoring, even votes included.

        Parameters
        ----------
        sets : collection of sets or None
            The sets. None makes each item its own set.
        triplets : array-like of shape (n_questions, 3) or (n_questions, 4)
            Rows (I, J, K) of row numbers or names of ``sets``.
        votes : array-like of shape (n_questions, 2) or (n_questions, 3)
            How many said that J is closer, that K is, and optionally that neither is.
        weights, metadata
            As in :meth:`from_odd_one_out`.

        Returns
        -------
        Comparisons
        """
        lookup = SetLookup(sets)
        choices = questions.by_votes(triplets, votes, lookup)
        return cls._new(lookup, choices, weights, metadata)

    @classmethod
    def from_distances(
        cls,
        sets: Any,
        pairs: Any,
        distances: Any,
        *,
        similarity: bool = False,
        weights: Any = None,
        metadata: Any = None,
    ) -> Self:
        """Make comparisons from rated pairs. Only the order of the ratings counts.

        A row is one rated pair. Rows of four, "I-J is closer than K-L", are drawn
        among the rows present, so a fold's comparisons hold nothing of another's
        ratings. Up to 707 rows all are drawn; past that, 250,000 or 30 for each
        row. Equal ratings are not compared. With ``metadata["participant"]``, ratings are
        compared :ref:`within each person <ratings_within>`.

        Parameters
        ----------
        sets : collection of sets or None
            The sets. None makes each item its own set.
        pairs : array-like of shape (n_pairs, 2)
            Row numbers or names of ``sets``.
        distances : array-like of shape (n_pairs,)
            The ratings, on one scale for each participant.
        similarity : bool, default=False
            Whether a higher rating means closer.
        weights, metadata
            As in :meth:`from_odd_one_out`.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> from sklearn_setoe import Comparisons
        >>> Comparisons.from_distances(None, [[0, 1], [2, 3]], [9, 4]).triplets.tolist()
        [[2, 3, 0, 1]]
        """
        lookup = SetLookup(sets)
        rated = read_pairs(pairs, lookup)
        values = as_numbers(distances, "distances", "numbers").astype(np.float64)
        check_length(values, "distances", len(rated), "pair")
        sign = -1 if similarity else 1
        ratings = Ratings(rated, sign * values, None, sign=sign)
        return cls._new(lookup, ratings, weights, metadata)

    @classmethod
    def from_tuples(
        cls, tuples: Any, labels: Any = None, *, weights: Any = None, metadata: Any = None
    ) -> Self:
        """Make comparisons from triplets that spell out their sets.

        Equal sets become one row of ``sets``, in the order of first appearance.

        Parameters
        ----------
        tuples : iterable of (I, J, K) or of (I, J, K, L)
            Each of I, J, K and L is a collection of items, or a dict of their amounts.
        labels : array-like of shape (n_questions,), default=None
            As in :class:`Comparisons`.
        weights, metadata
            As in :meth:`from_odd_one_out`.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> from sklearn_setoe import Comparisons
        >>> Comparisons.from_tuples([(["egg", "rice"], ["rice"], ["jam"])]).sets
        [['egg', 'rice'], ['rice'], ['jam']]
        """
        check_entries(3 * count_rows(tuples, "tuples"), 0)
        rows = list(np.asarray(tuples) if hasattr(tuples, "columns") else tuples)
        widths = set(map(len, rows))
        if widths not in ({3}, {4}):
            raise ValueError(
                f"tuples must hold (I, J, K) for each question, got rows of {sorted(widths)} "
                "sets. For three lists, pass zip(anchors, closer, farther)."
            )
        flat = list(chain.from_iterable(rows))
        read = read_sets(flat)
        first, row_of = first_of_each(set_keys(read.matrix))
        triplets = row_of.reshape(len(rows), -1).astype(np.int32)
        choices = Choices(triplets, read_labels(labels, len(rows)), None, None)
        return cls._new(
            SetLookup([flat[i] for i in first], read.take(first)), choices, weights, metadata
        )

    @property
    def triplets(self) -> Array:
        """The triplets of all questions, of shape (n_triplets, 3) or (n_triplets, 4)."""
        return self._rows.choices.triplets

    @property
    def labels(self) -> Array:
        """The label of each triplet: +1, -1 or 0."""
        return self._rows.choices.labels

    @property
    def weights(self) -> Array | None:
        """The weight of each triplet, or None if all are 1."""
        return self._rows.choices.weights

    @property
    def question(self) -> Array:
        """The id of each triplet's question. For rated pairs, that of the closer pair."""
        return self._rows.choices.per_triplet(self._question_ids())

    @property
    def shape(self) -> tuple[int]:
        """``(n_questions,)``."""
        return (len(self),)

    def __len__(self) -> int:
        return self._stored.n_rows

    def __repr__(self) -> str:
        if isinstance(self._rows, Ratings):
            parts = [f"{len(self)} rated pairs"]
        else:
            kind = "triplets" if self.triplets.shape[1] == 3 else "rows of four"
            parts = [f"{len(self)} questions", f"{len(self.triplets)} {kind}"]
        n_sets, n_items = self._sets.matrix.shape
        single = self._sets.matrix.nnz == n_sets == n_items
        parts.append(f"{n_items} items" if single else f"{n_sets} sets of {n_items} items")
        if self._rows.weights is not None:
            parts.append("weighted")
        if self.metadata:
            parts.append(f"metadata {reprlib.repr(list(self.metadata))}")
        return f"Comparisons({', '.join(parts)})"

    def __getitem__(self, key: Any) -> Comparisons:
        """Select questions by position, slice, array of positions or mask."""
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        rows = _positions(key, len(self))
        part = copy.copy(self)
        part._stored = self._rows.take(rows)
        part._ids = rows if self._ids is None else self._ids[rows]
        part.metadata = {name: column[rows] for name, column in self.metadata.items()}
        part._raters = part.metadata.get("participant")
        return part

    def __add__(self, other: Comparisons) -> Comparisons:
        if not isinstance(other, Comparisons):
            return NotImplemented
        return self.concatenate([self, other])

    @classmethod
    def concatenate(cls, waves: Iterable[Comparisons]) -> Comparisons:
        """Join the waves of a study. ``first + second`` does the same for two.

        The first wave's sets keep their row numbers. Later sets are matched to them
        by name, or without one by their items, and new ones appended. If any wave has
        ``names``, a set that has none is named by its items, as "egg + rice". Questions
        stay apart: if ids collide, all are numbered anew. A metadata column that a wave
        lacks is missing there.

        Parameters
        ----------
        waves : iterable of Comparisons
            At least one.

        Returns
        -------
        Comparisons
        """
        parts = list(waves)
        if not parts or not all(isinstance(part, Comparisons) for part in parts):
            raise TypeError("concatenate takes a list of one or more Comparisons.")
        read, row_of = merge_sets([sets_of(part) for part in parts])
        rows = merge_rows([part._rows for part in parts], row_of)
        lengths = list(map(len, parts))
        metadata = {
            name: merge_columns([part.metadata.get(name) for part in parts], lengths)
            for name in dict.fromkeys(name for part in parts for name in part.metadata)
        }
        joined = cls._new(SetLookup(as_input(read), read), rows, None, metadata)
        ids = merge_columns([part._question_ids() for part in parts], lengths)
        if len(set(ids.tolist())) == len(ids):
            joined._ids = ids
        for reason in dict.fromkeys(reason for part in parts for reason in part.left_out):
            import pandas as pd

            # The slices of one study share its table, which counts as often as any one of them.
            times = Counter(part for part in parts if reason in part.left_out)
            tables = {
                id(part.left_out[reason]): [part.left_out[reason]] * n for part, n in times.items()
            }
            joined.left_out[reason] = pd.concat(chain.from_iterable(tables.values()))
        return joined

    def summary(self) -> Summary:
        """Count what a careful researcher checks before fitting.

        Returns
        -------
        Summary
            Counts, items that are seldom or never compared, parts that no answer
            connects, contradictions, and questions that repeat a set.
        """
        left_out = {reason: len(rows) for reason, rows in self.left_out.items()}
        return summarise(self._sets, self._rows, left_out)

    def to_frame(self) -> Any:
        """Convert to a pandas DataFrame with one row for each triplet, or rated pair.

        Returns
        -------
        DataFrame
            The columns are ``question``; ``anchor``, ``closer`` and ``farther`` (for
            rows of four ``closer_1`` to ``farther_2``; for rated pairs ``first``,
            ``second`` and ``distance``, which for similarities is the negative of a further
            column ``similarity``); ``tie`` and ``answer_weight`` if there are any; and the
            metadata. Sets are given by ``names`` if there are any, and else by row number.
            :func:`~sklearn_setoe.io.read_comparisons` reads the frame back.
        """
        import pandas as pd

        stored, row = self._rows, np.arange(len(self))
        if isinstance(stored, Ratings):
            roles, shown, more = ["first", "second"], stored.pairs, {"distance": stored.distances}
            if stored.sign < 0:
                more["similarity"] = -stored.distances
        else:
            shown, row = flipped(stored.triplets, stored.labels < 0), stored.per_triplet(row)
            roles = ["anchor", "closer", "farther"]
            if shown.shape[1] == 4:
                roles = ["closer_1", "closer_2", "farther_1", "farther_2"]
            more = {} if stored.labels.all() else {"tie": stored.labels == 0}
        columns = {"question": self._question_ids()[row]}
        columns.update(
            zip(roles, (shown if self.names is None else self.names[shown]).T, strict=True)
        )
        columns |= more
        if stored.weights is not None:
            columns["answer_weight"] = stored.weights
        for name, values in self.metadata.items():
            taken = name in columns or name in ("tie", "answer_weight")
            columns[f"metadata_{name}" if taken else name] = values[row]
        return pd.DataFrame(columns)

    def _question_ids(self) -> Array:
        return np.arange(len(self)) if self._ids is None else self._ids

    def _per_question(self, name: str, column: Any) -> Array:
        values, stored = as_column(column), self._rows
        if (
            isinstance(stored, Choices)
            and stored.row is not None
            and values.shape == stored.row.shape
        ):
            each = np.empty(len(self), dtype=values.dtype)
            each[stored.row] = values
            differs = each[stored.row] != values
            # NaN != NaN, so compare those values as strings.
            if (each[stored.row[differs]].astype(str) != values[differs].astype(str)).any():
                raise ValueError(
                    f"metadata[{name!r}] differs between the triplets of one question. "
                    "Pass one value for each question, or question ids that tell "
                    "them apart."
                )
            return each
        check_length(values, f"metadata[{name!r}]", len(self), "question")
        return values


# The rest of the package reaches the private members of Comparisons only through these.


def sets_of(data: Comparisons) -> Sets:
    """Return the sets as they were read, with their present names."""
    if data.names is data._sets.set_names:
        return data._sets
    return replace(data._sets, set_names=None if data.names is None else np.asarray(data.names))


def stored_rows(data: Comparisons) -> Choices | Ratings:
    return data._rows


def question_ids(data: Comparisons) -> Array:
    """Return the id of each row."""
    return data._question_ids()


def ratings_of(said: Any) -> Ratings | None:
    """Return the rated pairs, if that is what was said."""
    rows = said._rows if isinstance(said, Comparisons) else None
    return rows if isinstance(rows, Ratings) else None


def participants_of(data: Comparisons, known: list[Any] | None) -> Array | None:
    """Return the place in ``known`` of each question's participant, or -1; None without either."""
    if known is None or "participant" not in data.metadata:
        return None
    column = np.asarray(data.metadata["participant"])
    check_length(column, "metadata['participant']", len(data), "question")
    return find_participants(column, known)


def answers_of(
    data: Comparisons, *, ties: bool, sample_weight: Any = None, known: list[Any] | None = None
) -> Answers:
    """Return the answers: with ``ties`` for fitting, and without for scoring.

    With the names of ``known`` participants, they say which of those gave them.
    """
    rows = data._rows
    if sample_weight is not None:
        rows = rows.reweighted(read_sample_weight(sample_weight, len(data), "question"))
    return rows.answers(ties=ties, participant=participants_of(data, known))


def from_stored(sets: Any, rows: Choices | Ratings, ids: Array | None = None) -> Comparisons:
    """Make a Comparisons of rows that are already checked, with an id for each question."""
    data = Comparisons._new(SetLookup(sets), rows)
    data._ids = ids
    return data


def for_one_call(sets: Sets | None, triplets: Any, labels: Any = None) -> Comparisons:
    """Make a Comparisons that serves a single call, and so need not copy the triplets."""
    lookup = SetLookup(sets)
    rows = read_triplets(triplets, lookup, labelled=labels is not None, borrow=True)
    return Comparisons._new(lookup, Choices(rows, read_labels(labels, len(rows)), None, None))


def check_comparisons(comparisons: Any) -> None:
    if not isinstance(comparisons, Comparisons):
        raise TypeError(
            f"comparisons must be a Comparisons, got a {type(comparisons).__name__}. Pass "
            "Comparisons(sets, triplets, labels), which carries its own sets."
        )


def _positions(key: Any, length: int) -> Array:
    """Return what ``np.arange(length)[key]`` holds, without building the whole range."""
    if isinstance(key, slice):
        return np.arange(*key.indices(length))
    asked = np.asarray(key) if isinstance(key, list | int | np.integer | np.ndarray) else None
    if asked is not None and asked.dtype.kind == "i" and asked.size:
        if asked.min() < -length or asked.max() >= length:
            raise IndexError(f"An index is out of bounds for {length} questions.")
        rows = np.atleast_1d(asked).astype(np.intp)
        rows[rows < 0] += length
    else:
        rows = np.atleast_1d(np.arange(length)[key])
    if rows.ndim != 1:
        raise IndexError("Comparisons has one axis: index it by question.")
    return rows


def _number_questions(question: Any, n_triplets: int) -> tuple[Array, Array]:
    """Return the ids in order of appearance, and each triplet's place among them."""
    ids = as_column(question)
    check_length(ids, "question", n_triplets, "triplet")
    try:
        if (ids != ids).any():
            raise TypeError("NaN")
        first, row = first_of_each(ids)
    except TypeError as error:
        raise ValueError(
            "question holds missing ids (NaN, None) or ids of mixed types. Give each "
            "triplet an id: all numbers, or all strings."
        ) from error
    return ids[first], row
