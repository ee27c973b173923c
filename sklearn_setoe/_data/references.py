"""How a question refers to its sets: by row number or by name."""

from __future__ import annotations

import reprlib
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from .arrays import Array
from .columns import as_array, as_numbers
from .items import natural_key
from .membership import Sets, check_item_count
from .sets import read_sets

EXPECTED = "row numbers or names of sets"


class SetLookup:
    """Resolves the names or numbers in a call's questions to row numbers of its sets.

    Attributes
    ----------
    given : collection of sets or None
        The sets as they were passed.
    sets : Sets or None
        The same, parsed. If there were none and :meth:`rows` meets names, each name
        becomes a set of one item, in both attributes.
    """

    def __init__(self, sets: Any, read: Sets | None = None) -> None:
        self.given, self.sets = sets, read
        if read is None and sets is not None:
            self.sets = sets if isinstance(sets, Sets) else read_sets(sets)

    def rows(self, *, borrow: bool = False, **arguments: Any) -> list[Array]:
        """Return the row numbers in each argument. Pass all of one constructor's at once."""
        arrays = {name: as_array(values, name, EXPECTED) for name, values in arguments.items()}
        named = {name: _names(array, name) for name, array in arrays.items() if is_text(array)}
        if named and self.sets is None:
            if numbered := arrays.keys() - named.keys():
                raise ValueError(
                    f"{min(named)} holds names, but {min(numbered)} does not. Without sets, "
                    "pass names in both or numbers in both."
                )
            self.given = [[name] for name in sorted(set().union(*named.values()), key=natural_key)]
            self.sets = read_sets(self.given)
        return [
            self._by_name(named[name], name).reshape(array.shape)
            if name in named
            else self._by_number(array, name, borrow)
            for name, array in arrays.items()
        ]

    def name_of(self, row: int) -> str:
        """Return a set as a message should show it."""
        names = None if self.sets is None else self.sets.set_names
        return str(row) if names is None else repr(names[row])

    def _by_name(self, names: list[str], argument: str) -> Array:
        assert self.sets is not None
        if self.sets.set_names is None and self.sets.names is not None:
            items = self.sets.single_items()
            if items is not None and len(set(items)) == len(items):
                self.sets = replace(self.sets, set_names=items)
        if self.sets.set_names is None:
            raise ValueError(
                f"{argument} holds {names[0]!r}, but the sets have no names, or two have the same "
                "one. Pass row numbers, or the sets by name: dict(zip(names, sets))."
            )
        row_of = {name: row for row, name in enumerate(self.sets.set_names)}
        rows = np.fromiter(map(row_of.get, names, repeat(-1)), np.int32, len(names))
        if rows.min() < 0:
            unknown = sorted(set(names).difference(row_of))
            raise ValueError(
                f"{argument} holds {len(unknown)} name(s) that sets lacks: "
                f"{reprlib.repr(unknown)}. Add those sets, or drop the questions about them."
            )
        return rows

    def _by_number(self, values: Array, argument: str, borrow: bool) -> Array:
        rows = as_numbers(values, argument, EXPECTED)
        if rows.size == 0 or rows.dtype.kind == "b":
            found = "booleans" if rows.size else "nothing"
            raise ValueError(f"{argument} holds {found}. Pass {EXPECTED}.")
        if rows.dtype.kind == "f" and (odd := rows != np.floor(rows)).any():
            raise ValueError(
                f"{argument} holds {rows[odd][0]}. Pass whole numbers: the rows of sets."
            )
        low, high = int(rows.min()), int(rows.max())
        if low < 0:
            raise ValueError(
                f"{argument} holds the negative number {low}. Pass row numbers of sets, "
                "counted from 0, and drop the rows that have no answer."
            )
        if self.sets is None:
            check_item_count(high + 1, rows.size, argument)
        elif high >= (n_sets := len(self.sets)):
            raise ValueError(
                f"{argument} holds {high}, but there are {n_sets} sets, numbered 0 to "
                f"{n_sets - 1}. Pass row numbers of sets; if yours are 1-based, subtract 1."
            )
        if borrow and rows.dtype in (np.int32, np.int64, np.uint32, np.int16, np.uint16):
            return rows.view()
        return np.array(rows, dtype=np.int32, order="C")


def is_text(array: Array) -> bool:
    """Whether any value is a string."""
    if array.dtype.kind == "O":
        return any(issubclass(kind, str) for kind in set(map(type, array.flat)))
    return array.dtype.kind in "UT" and array.size > 0


def _names(array: Array, argument: str) -> list[str]:
    names: list[str] = array.ravel().tolist()
    if not all(issubclass(kind, str) for kind in set(map(type, names))):
        odd = next(name for name in names if not isinstance(name, str))
        raise ValueError(
            f"{argument} mixes names with {odd!r}. Pass all as strings, with no value missing, "
            "and pass labels or ratings in their own argument."
        )
    if "" in set(names):
        raise ValueError(f"{argument} holds an empty name. Drop the rows that have no answer.")
    return names
