"""Reading a collection of sets, in any of its forms, into a sparse matrix."""

from __future__ import annotations

import reprlib
from collections.abc import Collection, Mapping, Set
from dataclasses import replace
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .arrays import Array
from .membership import (
    Sets,
    check_entries,
    check_member_types,
    from_matrix,
    from_members,
    from_names,
)
from .tables import (
    AsFitted,
    check_rows_list_items,
    read_array,
    read_frame,
    read_masked,
    set_names_of,
)


def read_sets(sets: Any, fitted: AsFitted | None = None) -> Sets:
    """Read ``sets``, with their names if they are keyed by name."""
    fitted = fitted or AsFitted()
    if issparse(sets):
        check_entries(sets.shape[0], sets.nnz)
        return from_matrix(sets)
    names = set_names_of(sets)
    if not isinstance(sets, Mapping):
        return replace(_read_sequence(sets, fitted), set_names=names)
    if names is None and list(sets) != list(range(len(sets))):
        raise ValueError(
            f"sets is a dict with the keys {reprlib.repr(list(sets))}, but the name of a set is a "
            "string. Pass {str(key): members for key, members in sets.items()} and refer to the "
            "sets by those strings, or pass list(sets.values()) and refer to them by row number."
        )
    return replace(_read_lists(list(sets.values()), fitted), set_names=names)


def _read_sequence(sets: Any, fitted: AsFitted) -> Sets:
    if isinstance(sets, np.ma.MaskedArray) and sets.ndim == 2:
        return read_masked(sets, fitted)
    if not hasattr(sets, "__array__"):
        return _read_lists(sets, fitted)
    is_frame = hasattr(sets, "columns")
    if is_frame and len(sets.columns) != 1:
        return read_frame(sets, fitted)

    array = np.asarray(sets)
    if array.ndim == 1 and array.dtype.kind in "OUS":
        return _read_lists(array, fitted)
    if array.ndim != 2:
        raise ValueError(
            f"sets must hold one collection of items for each set, but is an array of "
            f"shape {array.shape}. Reshape your data: [items] is one set, and "
            "[[i] for i in items] makes each item its own set."
        )
    check_entries(len(array), array.size)
    if array.dtype.kind == "O" and array.shape[1] == 1 and len(array):
        # A column of text is far more often "salt, flour" than one item's name.
        cell = array[0, 0]
        if isinstance(cell, Collection) and (is_frame or not isinstance(cell, str)):
            return _read_lists(array[:, 0], fitted)
    return read_frame(sets, fitted) if is_frame else read_array(array, fitted)


def _read_lists(sets: Any, fitted: AsFitted) -> Sets:
    kinds = _check_collections(sets)
    if any(hasattr(kind, "tolist") for kind in kinds - {np.ndarray}):  # such as tensors
        sets = list(map(_as_list, sets))
    sizes = np.fromiter(map(len, sets), dtype=np.int64, count=len(sets))
    check_entries(len(sizes), int(sizes.sum()))
    amounts = _amounts(sets) if any(issubclass(kind, Mapping) for kind in kinds) else None
    forms = {(s.ndim, s.dtype.kind) for s in sets} if kinds == {np.ndarray} else None
    members: Any = ()
    if isinstance(next(chain.from_iterable(sets), None), str):
        read = from_names(lambda: chain.from_iterable(sets), sizes, "lists", amounts)
    else:
        integers = forms in ({(1, "i")}, {(1, "u")})
        members = np.concatenate(list(sets)) if integers else list(chain.from_iterable(sets))
        read = from_members(members, sizes, "lists", amounts)

    width = sizes[0]
    could_be_table = fitted.layout != "rows" and fitted.n_items in (None, width)
    repeats = amounts is None and read.matrix.nnz < sizes.sum()
    if could_be_table and repeats and width > 2 and (sizes == width).all():
        check_rows_list_items(read, members)
    return read


def _check_collections(sets: Any) -> set[type]:
    """Refuse all but a sequence of collections, and return the types of those."""
    if isinstance(sets, str | bytes | Set) or not isinstance(sets, Collection):
        raise TypeError(
            "sets must be a sequence with one collection of items for each set, such "
            f"as [['salt', 'egg'], ['rice']], got a {type(sets).__name__}. Put the "
            "sets into a list."
        )
    if len(sets) == 0:
        raise ValueError("sets is empty. Pass at least one set.")
    check_entries(len(sets), 0)
    kinds = set(map(type, sets))
    for kind in kinds:
        if issubclass(kind, str | bytes) or not issubclass(kind, Collection):
            row, value = next((i, s) for i, s in enumerate(sets) if type(s) is kind)
            raise ValueError(
                f"sets[{row}] is the {kind.__name__} {reprlib.repr(value)}, not a list, tuple, "
                "set or array of items, or a dict of their amounts. Write [item] for a set of one "
                "item and [] for none, split a string into its items first, and put a single "
                "set into a list."
            )
    return kinds


def _as_list(members: Any) -> Any:
    if not hasattr(members, "tolist"):
        return members
    listed = members.tolist()
    keyed = set_names_of(members) is not None
    if keyed and listed and not isinstance(listed[0], str):
        raise ValueError(
            "A set is a Series of numbers that is indexed by strings, which has two readings. If "
            "it holds the amounts of those items, pass [s.to_dict() for s in sets]. If it holds "
            "item numbers, pass [s.tolist() for s in sets]."
        )
    return listed


def _amounts(sets: Any) -> Array:
    """Return the amounts of all members, concatenated. An item in a plain list has 1."""
    amounts = list(chain.from_iterable(map(_amounts_of_one, sets)))
    for kind in set(map(type, amounts)):
        if not issubclass(kind, Number | np.bool_) or issubclass(kind, complex):
            value = next(amount for amount in amounts if type(amount) is kind)
            raise ValueError(
                f"sets holds the amount {reprlib.repr(value)}. A dict gives a number for each "
                "item, such as {'egg': 90, 'rice': 10}."
            )
    return np.array(amounts, dtype=np.float64)


def _amounts_of_one(members: Any) -> Any:
    if isinstance(members, Mapping):
        return members.values()
    # The amounts of one item are added up, so a repeat in a list must add nothing.
    seen, amounts = set(), []
    check_member_types(members)
    for item in members:
        amounts.append(float(item not in seen))
        seen.add(item)
    return amounts
