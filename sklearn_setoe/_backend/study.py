"""One training set, and the counts from which parts size their starts and steps."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._data.answers import Answers
from .._data.arrays import Array, renumber
from .._data.features import Features
from .._model import tuning
from .._model.structure import Structure
from .scans import times_asked


def sum_by_item(sets: csr_array, by_set: Array, by_member: Array | float = 1.0) -> Array:
    """Sum for each item, over the sets that hold it, the set's value times the member's."""
    values = np.repeat(by_set, np.diff(sets.indptr)) * by_member
    return np.bincount(sets.indices, values, sets.shape[1])


class Study:
    """The ``answers`` that ``where`` marks, or all. They are not copied.

    Attributes
    ----------
    n_items : int
        Rows of a model's embedding.
    items : ndarray
        The items that an answer touches. Only these are moved.
    sets : csr_array
        The members, among ``items``, of the sets that are asked about.
    place : ndarray or None
        The row in ``sets`` of each set that the answers name, unless that is its own number.
    times_asked, totals : ndarray
        For each of ``sets``, the summed weights of its answers, and of its members.
    has_spread : bool
        Whether any of them has two members.
    mean_weight : float
        The mean weight of an answer.
    redundancy : float
        How far the number of rows overstates the evidence; see ``Answers.redundancy``.
    """

    def __init__(
        self,
        membership: csr_array,
        answers: Answers,
        where: Array | None = None,
        features: Features | None = None,
        redundancy: float | None = None,
        device: str = "cpu",
    ) -> None:
        self.answers, self.where, self.features = answers, where, features
        self.n_items, self.device = membership.shape[1], device
        times = times_asked(answers, membership.shape[0], device, where)
        asked, self.place = np.flatnonzero(times), None
        if len(asked) < len(times):
            membership, self.place = membership[asked], np.cumsum(times > 0, dtype=np.int32) - 1
        self.sets, self.times_asked = membership, times[asked]
        self.items, columns = renumber(membership.indices, self.n_items)
        if len(self.items) < self.n_items:
            shape = len(asked), len(self.items)
            self.sets = csr_array((membership.data, columns, membership.indptr), shape)
        self.item_features = None if features is None else features.values[self.items]
        self.has_features = None  # a column with a mark for each of the items, unless all have them
        if features is not None and not (given := features.given[self.items]).all():
            self.has_features = given[:, None]
        self.totals = self.sets.sum(axis=1)
        self.has_spread = bool(np.diff(membership.indptr).max() > 1)
        self.mean_weight = 1.0 if answers.weights is None else float(answers.weights.mean())
        self.largest_weight = 1.0 if answers.weights is None else float(answers.weights.max())
        self.redundancy = redundancy or answers.redundancy(where)
        self._exposures: dict[bool, Array] = {}

    def sample(self, size: int) -> Answers:
        """Return about ``size`` evenly spaced answers, closer pair first, as rows of ``sets``."""
        span = slice(None, None, max(1, len(self.answers) // size))
        answers = self.answers.take(span)
        if self.where is not None and self.where[span].any():
            answers = answers.select(self.where[span])
        return answers.renumbered(self.place).in_order()

    def members(self) -> csr_array:
        """Return ``sets`` with a column for every item of the model."""
        sets = self.sets
        return csr_array(
            (sets.data, self.items[sets.indices], sets.indptr), (sets.shape[0], self.n_items)
        )

    @property
    def has_single_items(self) -> bool:
        """Whether each set has exactly one member."""
        return not self.has_spread and self.sets.nnz == len(self.totals)

    def items_by_fold(self, n_folds: int) -> list[Array]:
        """Split ``items`` among the folds that lie side by side in this study."""
        firsts = np.arange(1, n_folds) * (self.n_items // n_folds)
        return np.split(self.items, np.searchsorted(self.items, firsts))

    def exposure(self, pooling: str) -> Array:
        """Sum for each item, over its answers, the square of its share in the set.

        Salt is in a hundred times more answers than saffron; without this, the step that suits
        one would leave the other where it started.
        """
        if (summed := pooling == "sum") not in self._exposures:
            by_set = self.times_asked / (1.0 if summed else np.maximum(self.totals, 1e-30) ** 2)
            self._exposures[summed] = sum_by_item(self.sets, by_set, self.sets.data**2)[:, None]
        return self._exposures[summed]

    @cached_property
    def feature_squares(self) -> Array:
        """The sum of each feature's squares over ``items``, as a column."""
        assert self.item_features is not None
        values = self.item_features
        return np.bincount(values.indices, np.square(values.data), values.shape[1])[:, None]

    def set_variance(self, pooling: str) -> float:
        """Return the variance of a set's ``mu``, if items lie at random with a variance of 1."""
        return float(self.exposure(pooling).sum() / self.times_asked.sum())

    def start_deviation(self, structure: Structure) -> float:
        """Return the standard deviation of a coordinate in a random start."""
        return float(
            tuning.START_SCALE / np.sqrt(structure.dim * self.set_variance(structure.pooling))
        )
