"""Reading one set, given by its items or by its name."""

from __future__ import annotations

import reprlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.arrays import Array
from .._data.comparisons import Comparisons, check_comparisons, sets_of
from .._data.membership import Sets
from .._estimators.fitted import Fitted


def read_one(fitted: Fitted, given: Any, argument: str, named: Sets | Comparisons | None) -> Sets:
    """Read a collection of items, a dict of amounts, a table of one row, or a name in ``named``."""
    if isinstance(given, str):
        if named is not None and not isinstance(named, Sets):
            check_comparisons(named)
            named = sets_of(named)
        if named is None or named.set_names is None or given not in named.set_names:
            raise ValueError(
                f"{argument} is the string {given!r}, but no set that was passed has this name. "
                f"Pass the set's items, as sets[{given!r}], or [{given!r}] for a set of one item."
            )
        return named.take(np.flatnonzero(named.set_names == given)[:1])
    is_table = getattr(given, "ndim", None) == 2
    if not is_table:
        if not isinstance(given, Collection):
            raise TypeError(
                f"{argument} must be one set: a list of items, or a dict of their amounts. Got "
                f"{reprlib.repr(given)}. For a row of your sets, pass sets[row]."
            )
        members = given.tolist() if hasattr(given, "tolist") else given
        if not isinstance(given, Mapping) and any(isinstance(m, list | set) for m in members):
            raise TypeError(f"{argument} must be one set, but is a collection of sets.")
    sets = fitted.read(given if is_table else [given])
    if len(sets) != 1:
        raise ValueError(f"{argument} must be one set, but is a table of {len(sets)} rows.")
    return replace(sets, set_names=None)


def labels_of(fitted: Fitted, *given: Sets) -> Array:
    """Return the model's items, called as these sets call them."""
    columns = fitted.items.columns
    if columns is not None and any(sets.names for sets in given):
        return np.array(columns, dtype=object)
    return fitted.items.to_array()
