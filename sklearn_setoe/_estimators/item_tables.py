"""Matching a user's table about the items to a model's items, by name."""

from __future__ import annotations

import reprlib
import warnings
from typing import Any

import numpy as np

from .._data.arrays import Array
from .points import Points, rows_of


def shared_items(
    points: Points, labels: list[Any] | None, n_rows: int, argument: str, least: int
) -> tuple[Array, Array]:
    """Return the rows of the placed items that a table has too: in ``points``, and in the table.

    A table with no ``labels`` has the item ``i`` in row ``i``.
    """
    ours = list(range(len(points.values))) if points.labels is None else points.labels
    named = isinstance(ours[0], str)
    if named and (labels is None or labels == list(range(n_rows))):
        raise ValueError(
            f"The items have names, such as {ours[0]!r}, so {argument} must say whose each row "
            "is. Pass a DataFrame with the names as its index."
        )
    if labels is None and n_rows != len(ours):
        raise ValueError(f"{argument} has {n_rows} rows, but there are {len(ours)} items.")
    # pandas reads a column of names such as "7" as numbers.
    theirs = list(map(str, range(n_rows) if labels is None else labels))
    ours = list(map(str, ours))
    found = set(theirs).intersection(ours)
    rows = np.flatnonzero(points.placed & [name in found for name in ours])
    if len(rows) < least:
        raise ValueError(
            f"{argument} has {len(rows)} of the model's items, and {least} are needed. Its index "
            f"is {reprlib.repr(theirs)}, and the items are {reprlib.repr(ours)}."
        )
    if len(found) < min(len(ours), len(set(theirs))):
        missing, extra = ([x for x in names if x not in found] for names in (ours, theirs))
        warnings.warn(
            f"{argument} lacks {len(missing)} item(s), {reprlib.repr(missing)}, and has "
            f"{len(extra)} other(s), {reprlib.repr(extra)}. They are left out: check the spelling.",
            UserWarning,
            stacklevel=3,
        )
    return rows, rows_of([ours[row] for row in rows], theirs, argument)
