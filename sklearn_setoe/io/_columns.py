"""Which column of a table of answers plays which role."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._cells import as_names, factorised, find_column, heading
from ._table import Table

ORDERED = ("anchor", "closer", "farther")
SIDES = ("anchor", "left", "right", "answer")
_OPTIONAL = ("question", "weight", "tie")

_CENTRE = ("center", "centre", "anchor", "head", "reference")
_ANCHOR = ("anchor", "head", "center", "centre", "reference")
# In order of preference. tripletTools has the second by name and the third by number.
_LAYOUTS = [
    dict(zip(ORDERED, [_ANCHOR, ("closer",), ("farther", "further")], strict=True)),
    dict(zip(SIDES, [_CENTRE, ("left",), ("right",), ("answer", "choice")], strict=True)),
    dict(zip(ORDERED, [_ANCHOR, ("winner",), ("loser",)], strict=True)),
    dict(zip(SIDES, [_ANCHOR, ("left",), ("right",), ("winner", "response")], strict=True)),
]
# The columns that Comparisons.to_frame writes. A plain "weight" may be a body's.
_OWN = {"weight": "answerweight", "tie": "tie"}
_DECIMAL = re.compile(r"-?[0-9]*[.,][0-9]+")
_NO_NAMES = (["v1", "v2", "v3"], ["x1", "x2", "x3"])  # R's, for bare columns


def read_roles(columns: Any) -> dict[str, Any]:
    """Check the caller's ``columns``, and return them by role."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        if isinstance(columns, str) or len(columns) not in (3, 4):
            raise ValueError(f"columns must name {ORDERED} or {SIDES}, got {columns!r}.")
        return dict(zip(ORDERED if len(columns) == 3 else SIDES, columns, strict=True))
    if set(columns).difference(_OPTIONAL) not in (set(), set(ORDERED), set(SIDES)):
        raise ValueError(
            f"The keys of columns must be {ORDERED} or {SIDES}, and any of {_OPTIONAL}, "
            f"got {tuple(columns)}."
        )
    return dict(columns)


def name_columns(roles: dict[str, int]) -> list[int]:
    """Return the columns that hold names, in the order of ``ORDERED`` or ``SIDES``."""
    return [roles[role] for role in (SIDES if "answer" in roles else ORDERED)]


def match_header(cells: Sequence[str], named: dict[str, Any]) -> dict[str, int] | None:
    """Return the column of each role, or None if ``cells`` are not such a header."""
    headings = list(map(heading, cells))
    asked = {role: (heading(str(name)),) for role, name in named.items()}
    layouts = [{}] if "anchor" in named else _LAYOUTS
    if (bare := [name for name in headings if name]) in _NO_NAMES and layouts is _LAYOUTS:
        layouts = [{role: (name,) for role, name in zip(ORDERED, bare, strict=True)}]
    for layout in layouts:
        found = {role: find_column(headings, names) for role, names in (layout | asked).items()}
        if min(found.values()) >= 0:
            own = {role: headings.index(name) for role, name in _OWN.items() if name in headings}
            return own | found
    return None


def find_roles(table: Table, named: dict[str, Any], header: bool | None) -> dict[str, int]:
    """Return the column of each role, by the header or else by position."""
    width = table.cells.shape[1]
    if named and all(isinstance(column, int) for column in named.values()) and table.header is None:
        if not all(0 <= column < width for column in named.values()):
            raise table.error(None, f"columns counts from 0 to {width - 1}, got {named}.")
        roles = (
            dict(zip(ORDERED, range(3), strict=True)) | named if "anchor" not in named else named
        )
    elif table.header is not None and (found := match_header(table.header, named)):
        headings = list(map(heading, table.header))
        for column in found.values():
            if headings.count(headings[column]) > 1:
                raise table.error(
                    None, f"two columns are called {table.header[column]!r}. Rename one."
                )
        return found
    elif table.header is None and width == 3 and not named:
        decimal = [any(map(_DECIMAL.fullmatch, factorised(table.cells[c])[1])) for c in range(3)]
        if decimal == [False, False, True]:
            raise table.error(
                0,
                "only the third column holds decimals, like rated pairs. Pass those to "
                "Comparisons.from_distances; if they are names, pass columns=[0, 1, 2].",
            )
        roles = dict(zip(ORDERED, range(3), strict=True))
    else:
        wanted = (
            list(named.values())
            or "anchor/closer/farther, head/winner/loser or center/left/right/answer"
        )
        raise table.error(
            0 if table.header is None else None,
            f"found {table.header or table.row(0)}, but neither three bare columns nor a header "
            f"with {wanted}. Name the columns: columns=[anchor, closer, farther] or "
            "columns=[anchor, left, right, answer].",
        )
    if header is None and _starts_with_a_header(table, name_columns(roles)):
        raise table.error(
            0,
            f"{table.row(0)} looks like a header, but does not say which column is the closer "
            "one. Name the columns with columns=[anchor, closer, farther], or pass "
            "header=False if it is an answer.",
        )
    return roles


def _starts_with_a_header(table: Table, columns: list[int]) -> bool:
    """Names of roles, or words that never come again, above numbers or above names that do."""
    first = [table.row(0)[column] for column in columns]
    known = {word for layout in _LAYOUTS for words in layout.values() for word in words}
    if sum(heading(name) in known for name in first) > 1:
        return True
    if len(table.cells) == 1 or all(name.isdigit() for name in first):
        return False
    codes, names = as_names(table.cells[column] for column in columns)
    times, numeric = np.bincount(codes.ravel()), np.array([name.isdigit() for name in names])
    if (times[codes[:, 0]] > 1).any():
        return False
    return bool(numeric[codes[:, 1:]].mean() > 0.5 or (times[codes[:, 1:]] > 1).mean() > 0.5)
