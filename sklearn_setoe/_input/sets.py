"""Reading a collection of sets, in any of its forms, into a sparse matrix."""

from __future__ import annotations

import reprlib
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from itertools import chain, count
from numbers import Real
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from .._limits import MAX_ENTRIES, check_size
from .._records import Array

# An integer item is a row of embedding_, so a stray id must not size the table.
_MAX_UNUSED_ITEMS = 2_000_000

Layout = Literal["lists", "rows", "membership", "singletons"]


@dataclass(frozen=True)
class Sets:
    """Sets as they were read, before their items are matched to a model's.

    Attributes
    ----------
    matrix : csr_array of shape (n_sets, n_items)
        Member weights, with sorted indices and no explicit zero.
    names : list of str or None
        The item behind each column. None if items are integers.
    layout : {"lists", "rows", "membership", "singletons"}
        How the input was read.
    width : int or None
        Number of columns, if the input was a plain 2-D array.
    columns : ndarray of str or None
        Their names, if it was a data frame.
    """

    matrix: csr_array
    names: list[str] | None
    layout: Layout
    width: int | None = None
    columns: Array | None = None

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def take(self, rows: Array) -> Sets:
        """Keep these rows, which are sorted and distinct."""
        return self if len(rows) == len(self) else replace(self, matrix=self.matrix[rows])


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


def _check_entries(n_sets: int, n_members: int) -> None:
    check_size(n_sets, MAX_ENTRIES, "sets", "Pass them in parts.")
    check_size(n_members, MAX_ENTRIES, "entries of sets", "Pass the sets in parts.")


def read_sets(sets: Any, layout: Layout | None = None, n_items: int | None = None) -> Sets:
    """Read ``sets``. ``layout`` and ``n_items`` are those of an earlier fit."""
    if issparse(sets):
        _check_entries(sets.shape[0], sets.nnz)
        return _read_membership(sets)
    if isinstance(sets, np.ma.MaskedArray) and sets.ndim == 2:
        return _from_members(sets.compressed(), sets.count(axis=1), "rows")
    if not hasattr(sets, "__array__"):
        return _read_lists(sets)

    array = np.asarray(sets)
    is_frame = hasattr(sets, "columns")
    if array.ndim == 1 and array.dtype.kind in "OUS":
        return _read_lists(array)
    if array.ndim != 2:
        raise ValueError(
            f"sets must hold one collection of items for each set, but is an array of "
            f"shape {array.shape}. Reshape your data: [items] is one set, and "
            "[[i] for i in items] makes each item its own set."
        )
    _check_entries(len(array), array.size)
    if array.dtype.kind == "O" and array.shape[1] == 1 and len(array):
        # A column of text is far more often "salt, flour" than one item's name.
        cell = array[0, 0]
        if isinstance(cell, Collection) and (is_frame or not isinstance(cell, str)):
            return _read_lists(array[:, 0])
    read = _read_dense(array, layout, n_items)
    if is_frame and all(isinstance(name, str) for name in sets.columns):
        return replace(read, columns=np.asarray(sets.columns, dtype=object))
    return read


def _read_dense(array: Array, layout: Layout | None, n_items: int | None) -> Sets:
    if not (array.size and isinstance(array.flat[0], str)):
        if array.dtype.kind == "O":
            _check_member_types(array.ravel(), allow_bool=True)
        array = check_array(array, input_name="sets")
        could_be_membership = layout != "rows" and n_items in (None, array.shape[1])
        if (
            layout == "membership"
            or array.dtype.kind == "b"
            or (could_be_membership and ((array == 0) | (array == 1)).all())
        ):
            return _read_membership(array)

    n_sets, width = array.shape
    read = _from_members(array.ravel(), np.full(n_sets, width), "rows")
    if n_repeating := np.count_nonzero(np.diff(read.matrix.indptr) < width):
        warnings.warn(
            f"{n_repeating} of {n_sets} rows of sets repeat an item. Each row is read "
            "as the items of one set, and repeats count once. If the values are "
            "counts, pass scipy.sparse.csr_array(sets); if the rows are padded, pass "
            "lists or a masked array.",
            UserWarning,
            stacklevel=2,
        )
    return replace(read, width=width)


def _read_membership(array: Any) -> Sets:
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
            "values of a membership matrix are member weights: make them 0 or more."
        )
    return Sets(matrix, None, "membership", width=matrix.shape[1])


def _read_lists(sets: Any) -> Sets:
    if isinstance(sets, str | bytes | Mapping | Set) or not isinstance(sets, Collection):
        raise TypeError(
            "sets must be a sequence with one collection of items for each set, such "
            f"as [['salt', 'egg'], ['rice']], got a {type(sets).__name__}. Put the "
            "sets into a list."
        )
    if len(sets) == 0:
        raise ValueError("sets is empty. Pass at least one set.")
    kinds = set(map(type, sets))
    for kind in kinds:
        if issubclass(kind, str | bytes | Mapping) or not issubclass(kind, Collection):
            row, value = next((i, s) for i, s in enumerate(sets) if type(s) is kind)
            raise ValueError(
                f"sets[{row}] is the {kind.__name__} {reprlib.repr(value)}, not a "
                "list, tuple, set or array of items. Write [item] for a set of one "
                "item and [] for none, and split a string into its items first."
            )
    if any(hasattr(kind, "tolist") for kind in kinds - {np.ndarray}):  # such as tensors
        sets = [members.tolist() if hasattr(members, "tolist") else members for members in sets]
    sizes = np.fromiter(map(len, sets), dtype=np.int64, count=len(sets))
    _check_entries(len(sizes), int(sizes.sum()))
    if kinds == {np.ndarray}:
        forms = {(s.ndim, s.dtype.kind) for s in sets}
        if forms in ({(1, "i")}, {(1, "u")}):
            return _from_members(np.concatenate(list(sets)), sizes, "lists")
    if isinstance(next(chain.from_iterable(sets), None), str):
        return _from_names(lambda: chain.from_iterable(sets), sizes, "lists")
    read = _from_members(list(chain.from_iterable(sets)), sizes, "lists")
    if read.matrix.shape[1] == 2 and sizes.min() == sizes.max() > 2:
        warnings.warn(
            "Each list in sets is read as the items of one set, here only 0 and 1. If "
            "this is a membership matrix, pass numpy.array(sets).",
            UserWarning,
            stacklevel=2,
        )
    return read


def _check_member_types(members: Any, *, allow_bool: bool = False) -> bool:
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


def _from_names(members: Callable[[], Iterable[Any]], sizes: Array, layout: Layout) -> Sets:
    """Number the names as they appear, in one pass. Only the distinct ones are checked."""
    column: dict[Any, int] = defaultdict(count().__next__)
    try:
        items = np.fromiter(map(column.__getitem__, members()), np.int32, sizes.sum())
    except TypeError:  # a member that cannot be hashed
        _check_member_types(list(members()))
        raise
    _check_member_types(column)
    return Sets(_matrix(items, sizes, len(column)), list(map(str, column)), layout)


def _from_members(members: Any, sizes: Array, layout: Layout) -> Sets:
    """Build sets from all their members, laid end to end."""
    if isinstance(members, np.ndarray) and members.dtype.kind not in "iuf":
        members = members.tolist()
    if isinstance(members, list) and _check_member_types(members):
        return _from_names(lambda: members, sizes, layout)

    items = np.asarray(members)
    if items.dtype.kind not in "iu":
        items = items.astype(np.float64)
        if (odd := ~np.isfinite(items) | (items != np.floor(items))).any():
            raise ValueError(
                f"sets holds {items[odd][0]}, but an item is a whole number or a "
                "string. Drop NaN and infinite values (pad rows with a masked array); "
                "pass member weights as a sparse matrix."
            )
    if items.size and items.min() < 0:
        raise ValueError(
            f"Negative values in data passed as sets ({items.min()}). Integer items "
            "count from 0. For padded rows pass numpy.ma.masked_less(sets, 0)."
        )
    n_items = int(items.max(initial=0)) + 1
    if n_items > np.iinfo(np.int64).max:
        check_item_count(n_items, items.size, "sets")
    return Sets(_matrix(items, sizes, n_items), None, layout)


def _matrix(items: Array, sizes: Array, n_items: int) -> csr_array:
    index = np.int32 if n_items <= MAX_ENTRIES else np.int64
    indptr = np.concatenate([[0], np.cumsum(sizes)], dtype=index)
    shape = len(sizes), n_items
    matrix = csr_array((np.ones(len(items)), items.astype(index), indptr), shape=shape)
    matrix.sum_duplicates()
    matrix.data[:] = 1.0
    return matrix
