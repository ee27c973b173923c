"""Marking attention checks as passed or failed."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._data.arrays import Array
from ._answers import Responses
from ._cells import as_metadata
from ._columns import ANCHORED, RATINGS, Roles
from ._table import Table


def marked_checks(
    checks: pd.DataFrame, table: Table, roles: Roles, responses: Responses
) -> pd.DataFrame:
    """Add the column ``failed_check``, and ``participant`` if another one names the people."""
    rows = responses.left_out["attention checks"]
    if roles.kind in RATINGS:
        failed = _rated_unlike(roles.kind, responses.chosen[:, 0], rows)
    else:
        failed = _failed(roles.kind, responses.shown[rows], responses.chosen[rows])
    added = {"failed_check": failed}
    if (column := roles.other.get("participant")) is not None:
        people = as_metadata(table.cells[column], decimal_comma=table.sep == ";", is_id=True)
        added["participant"] = people[rows]
    titles = [
        f"{title}_{c}" if title in added and c != column else title
        for c, title in enumerate(table.titles)
    ]
    return checks.set_axis(titles, axis=1).assign(**added)


def _rated_unlike(kind: str, ratings: Array, is_check: Array) -> Array:
    """A thing beside itself must be rated at least as alike as the median pair."""
    distances = ratings if kind == "distance" else -ratings
    return np.asarray(distances[is_check] > pd.Series(distances[~is_check]).median())


def _failed(kind: str, shown: Array, chosen: Array) -> Array:
    """Nothing is more like a thing than itself. A check with no right answer cannot be failed."""
    if kind == "quadruple":
        return np.zeros(len(shown), dtype=bool)
    if kind in ANCHORED:
        right = shown[:, 1:] == shown[:, :1]
    else:
        times = (shown[:, :, None] == shown[:, None, :]).sum(axis=2)
        right = (shown > 0) & (times == 1 if kind == "odd_one_out" else times > 1)
        if kind == "most_central":  # among more, a third thing may well lie between
            right &= (np.count_nonzero(shown, axis=1) == 3)[:, None]
    picks = chosen[:, :1] if kind == "ranking" else chosen
    passed = (np.take_along_axis(right, picks.clip(min=0), axis=1) & (picks >= 0)).any(axis=1)
    return np.asarray(right.any(axis=1) & ~passed)
