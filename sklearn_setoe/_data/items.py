"""A model's items: which row of the embedding each name or number has."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np
from scipy.sparse import csr_array

from .arrays import Array
from .membership import Sets, check_item_count

_NUMBER = re.compile(r"0*([0-9]+)")


class UnknownItemWarning(UserWarning):
    """Some items were left out of their sets: no training answer touched them."""


def natural_key(name: str) -> tuple[str, str]:
    """Sort "2" before "10", by putting each number's length ahead of its digits."""
    return _NUMBER.sub(lambda match: f"0{len(match[1]):04}{match[1]}", name), name


@dataclass(frozen=True)
class Items:
    """``count`` items, which have ``names`` or else are their own row numbers.

    A saved model may have integer items that stand for the ``columns`` of a frame. Its items
    are then looked up by column name.
    """

    count: int = 0
    names: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names or self.columns or ())}

    def to_array(self) -> Array:
        if self.names is None:
            return np.arange(self.count)
        return np.array(self.names, dtype=object)

    def extended(self, sets: Sets) -> Items:
        """Append the items of ``sets`` that are new, names in natural order."""
        if self.count:
            self._check_kind(sets)
        if sets.names is None:
            n_columns = sets.matrix.shape[1]
            check_item_count(n_columns, self.count + sets.matrix.nnz, "sets")
            if self.names is not None and n_columns <= self.count:
                return self
            return replace(self, count=max(self.count, n_columns))
        new = sorted(set(sets.names).difference(self._row_of), key=natural_key)
        if self.columns is not None:
            if new:
                raise ValueError(
                    f"This model has integer items, so it cannot take on the item {new[0]!r}. "
                    "Fit a new model, or pass sets[estimator.feature_names_in_]."
                )
            return self
        return Items(self.count + len(new), (*(self.names or ()), *new))

    def membership(self, sets: Sets) -> csr_array:
        """Return the (n_sets, count) member weights, without items that are not listed here."""
        matrix = sets.matrix
        if not (sets.names or self.names) and matrix.shape[1] == self.count:
            return matrix
        rows = self._rows(sets)
        listed, indptr = rows < self.count, matrix.indptr
        if not listed.all():
            indptr = np.concatenate([[0], np.cumsum(listed)], dtype=indptr.dtype)[indptr]
        matched = csr_array(
            (matrix.data[listed], rows[listed], indptr), shape=(len(sets), self.count)
        )
        matched.sort_indices()
        return matched

    def unknown(self, sets: Sets, known: Array) -> set[str | int]:
        """Return the items of ``sets`` that are not listed here, or not in the mask ``known``."""
        rows = self._rows(sets)
        missing = (rows >= self.count) | ~known.take(rows, mode="clip")
        columns = np.unique(sets.matrix.indices[missing]).tolist()
        return {i if sets.names is None else sets.names[i] for i in columns}

    def _rows(self, sets: Sets) -> Array:
        """Return each member's row, or ``count`` or more if it has none."""
        self._check_kind(sets)
        if sets.names is None:
            return np.asarray(sets.matrix.indices)
        rows = np.fromiter(map(self._row_of.get, sets.names, repeat(self.count)), np.int32)
        return np.asarray(rows[sets.matrix.indices])

    def _check_kind(self, sets: Sets) -> None:
        if sets.layout == "singletons" or sets.matrix.nnz == 0 or self.columns is not None:
            return
        if (sets.names is None) != (self.names is None):
            fitted, given = "strings", "integers"
            if self.names is None:
                fitted, given = given, fitted
            raise ValueError(
                f"The items in sets are {given}, but the model was fitted on items "
                f"that are {fitted}. Write the items as in fit; items_ lists them. "
                "The items of a data frame are its column names, and those of "
                "frame.to_numpy() are the column numbers."
            )
