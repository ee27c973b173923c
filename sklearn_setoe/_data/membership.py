"""Sets as a sparse matrix of members, and the ways to build one."""

from __future__ import annotations

import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count
from numbers import Real
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import check_array

from .arrays import Array
from .limits import AMOUNTS, MAX_ENTRIES, check_size

# An integer item is a row of embedding_, so a stray database id would allocate a huge table.
_MAX_UNUSED_ITEMS = 2_000_000

Layout = Literal["lists", "rows", "membership", "singletons"]


@dataclass(frozen=True)
class Sets:
    """Sets as they were read, before their items are matched to a model's.

    Attributes
    ----------
    matrix : csr_array of shape (n_sets, n_items)
        The amount of each member, with sorted indices and no explicit zero.
    names : list of str or None
        The item behind each column. None if items are integers.
    layout : {"lists", "rows", "membership", "singletons"}
        How the input was read.
    width : int or None
        Number of columns, if the input was a plain 2-D array.
    columns : ndarray of str or None
        Their names, if it was a data frame.
    set_names : ndarray of str or None
        The name of each set, if the input was keyed by name.
    """

    matrix: csr_array
    names: list[str] | None
    layout: Layout
    width: int | None = None
    columns: Array | None = None
    set_names: Array | None = None

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def take(self, rows: Array) -> Sets:
        """Keep these rows, which are sorted and distinct."""
        if len(rows) == len(self):
            return self
        set_names = None if self.set_names is None else self.set_names[rows]
        return replace(self, matrix=self.matrix[rows], set_names=set_names)

    def single_items(self) -> Array | None:
        """Return the one item of each set, or None unless each has exactly one."""
        if (np.diff(self.matrix.indptr) != 1).any():
            return None
        columns = np.asarray(self.matrix.indices)
        return columns if self.names is None else np.array(self.names, dtype=object)[columns]


def singletons(n_items: int) -> Sets:
    """Make each of ``n_items`` items its own set."""
    return Sets(
        _matrix(np.arange(n_items), np.ones(n_items, dtype=int), n_items), None, "singletons"
    )


def check_item_count(n_items: int, n_mentions: int, argument: str) -> None:
    """Refuse integer items that are ids, before a table is sized by them."""
    if n_items > n_mentions + _MAX_UNUSED_ITEMS:
        raise ValueError(
            f"{argument} holds item {n_items - 1} among only {n_mentions} entries. "
            "Integer items are row numbers of embedding_, counted from 0. If these "
            "are ids, pass them as strings: sets=[[str(i) for i in s] for s in sets], "
            "with triplets as row numbers of sets."
        )


def check_entries(n_sets: int, n_members: int) -> None:
    check_size(n_sets, MAX_ENTRIES, "sets", "Pass them in parts.")
    check_size(n_members, MAX_ENTRIES, "entries of sets", "Pass the sets in parts.")


def from_matrix(array: Any) -> Sets:
    """Build sets from a column for each item, whose values are the members' amounts."""
    if array.ndim != 2:
        raise ValueError(
            f"A sparse sets must have shape (n_sets, n_items), got {array.shape}. "
            "Reshape your data with sets.reshape(1, -1) if it is one set."
        )
    matrix = check_array(
        csr_array(array, copy=True), "csr", dtype="numeric", input_name="sets"
    ).astype(np.float64, copy=False)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if matrix.nnz and matrix.data.min() < 0:
        raise ValueError(
            f"Negative values in data passed as sets ({matrix.data.min()}). The "
            "values are the amounts of the members: make them 0 or more."
        )
    if matrix.nnz and matrix.data.max() > AMOUNTS[1]:
        raise ValueError(
            f"sets holds the amount {matrix.data.max():g}, past the limit of {AMOUNTS[1]:g}. "
            "Divide all amounts by the largest."
        )
    return Sets(matrix, None, "membership", width=matrix.shape[1])


def check_member_types(members: Any, *, allow_bool: bool = False) -> bool:
    """Return whether ``members`` are names; refuse all but numbers or names."""
    kinds = set(map(type, members))
    if kinds and all(issubclass(kind, str) for kind in kinds):
        return True
    for kind in sorted(kinds, key=lambda kind: issubclass(kind, str)):
        is_bool = issubclass(kind, bool | np.bool_)
        if allow_bool if is_bool else issubclass(kind, Real):
            continue
        value = next(member for member in members if type(member) is kind)
        if isinstance(value, str):
            other = next(member for member in members if not isinstance(member, str))
            raise ValueError(
                f"sets mixes names such as {value!r} with numbers such as {other!r}. "
                "Pass all items as strings, and drop missing values (NaN)."
            )
        raise TypeError(
            "Each item in the sets argument must be a string or a whole number, got "
            f"the {kind.__name__} {reprlib.repr(value)}. Drop it or convert it."
        )
    return False


def from_names(
    members: Callable[[], Iterable[Any]], sizes: Array, layout: Layout, amounts: Array | None = None
) -> Sets:
    """Number the names as they appear, in one pass. Only the distinct ones are checked."""
    column: dict[Any, int] = defaultdict(count().__next__)
    try:
        items = np.fromiter(map(column.__getitem__, members()), np.int32, sizes.sum())
    except TypeError:  # a member that cannot be hashed
        check_member_types(list(members()))
        raise
    check_member_types(column)
    return Sets(_matrix(items, sizes, len(column), amounts), list(map(str, column)), layout)


def from_members(members: Any, sizes: Array, layout: Layout, amounts: Array | None = None) -> Sets:
    """Build sets from all their members, concatenated."""
    if isinstance(members, np.ndarray) and members.dtype.kind not in "iuf":
        members = members.tolist()
    if isinstance(members, list) and check_member_types(members):
        return from_names(lambda: members, sizes, layout, amounts)

    items = np.asarray(members)
    if items.dtype.kind not in "iu":
        items = items.astype(np.float64)
        if (odd := ~np.isfinite(items) | (items != np.floor(items))).any():
            raise ValueError(
                f"sets holds {items[odd][0]}, but an item is a whole number or a "
                "string. Drop NaN and infinite values (pad rows with a masked array); "
                "pass amounts as scipy.sparse.csr_array(sets), or each set as {item: amount}."
            )
    if items.size and items.min() < 0:
        raise ValueError(
            f"Negative values in data passed as sets ({items.min()}). Integer items "
            "count from 0. For padded rows pass numpy.ma.masked_less(sets, 0)."
        )
    n_items = int(items.max(initial=0)) + 1
    if n_items > np.iinfo(np.int64).max:
        check_item_count(n_items, items.size, "sets")
    return Sets(_matrix(items, sizes, n_items, amounts), None, layout)


def _matrix(items: Array, sizes: Array, n_items: int, amounts: Array | None = None) -> csr_array:
    index = np.int32 if n_items <= MAX_ENTRIES else np.int64
    indptr = np.concatenate([[0], np.cumsum(sizes)], dtype=index)
    shape = len(sizes), n_items
    if amounts is not None:
        return from_matrix(csr_array((amounts, items.astype(index), indptr), shape=shape)).matrix
    matrix = csr_array((np.ones(len(items)), items.astype(index), indptr), shape=shape)
    matrix.sum_duplicates()
    matrix.data[:] = 1.0
    return matrix


def of_one_size(totals: Array) -> bool:
    """Whether all sets have the same total amount, so that sum pooling is a rescaled mean."""
    return bool(np.ptp(totals) <= 1e-5 * totals[0])
