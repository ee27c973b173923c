"""The constructors of Comparisons, one for each kind of question."""

from __future__ import annotations

from itertools import chain
from typing import Any, Self

import numpy as np

from . import questions
from .columns import as_numbers, check_length, count_rows, read_labels, read_weights
from .keys import first_of_each, set_keys
from .membership import Sets, check_entries
from .references import SetLookup
from .sets import read_sets
from .storage import Choices, Ratings


class Constructors:
    """Each makes one row of each question, so ``weights`` and ``metadata`` follow those."""

    def _assemble(
        self, sets: Any, read: Sets | None, rows: Choices | Ratings, metadata: Any
    ) -> None:
        raise NotImplementedError

    @classmethod
    def _new(
        cls,
        sets: Any,
        read: Sets | None,
        rows: Choices | Ratings,
        weights: Any,
        metadata: Any,
    ) -> Self:
        if weights is not None:
            rows = rows.reweighted(read_weights(weights, "weights", rows.n_rows, "question"))
        new = cls.__new__(cls)
        new._assemble(sets, read, rows, metadata)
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
        return cls._new(lookup.given, lookup.sets, choices, weights, metadata)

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
        return cls._new(lookup.given, lookup.sets, choices, weights, metadata)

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
        return cls._new(lookup.given, lookup.sets, choices, weights, metadata)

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
        return cls._new(lookup.given, lookup.sets, choices, weights, metadata)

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
        return cls._new(lookup.given, lookup.sets, choices, weights, metadata)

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
        row. Equal ratings are not compared.

        Parameters
        ----------
        sets : collection of sets or None
            The sets. None makes each item its own set.
        pairs : array-like of shape (n_pairs, 2)
            Row numbers or names of ``sets``.
        distances : array-like of shape (n_pairs,)
            The ratings, all on one scale.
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
        (rated,) = lookup.rows(pairs=pairs)
        if rated.ndim != 2 or rated.shape[1] != 2:
            raise ValueError(f"pairs must have shape (n_pairs, 2), got {rated.shape}.")
        values = as_numbers(distances, "distances", "numbers").astype(np.float64)
        check_length(values, "distances", len(rated), "pair")
        ratings = Ratings(rated, -values if similarity else values, None)
        return cls._new(lookup.given, lookup.sets, ratings, weights, metadata)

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
        return cls._new([flat[i] for i in first], read.take(first), choices, weights, metadata)
