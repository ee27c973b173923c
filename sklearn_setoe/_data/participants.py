"""Telling who gave each answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Array
from .items import natural_key


def _text(name: Any) -> str:
    """Spell a name as a file would, so that 7, 7.0 and "7" are one person. Missing is ""."""
    if isinstance(name, float | np.floating) and float(name).is_integer():
        return str(int(name))
    is_missing = name is None or (not isinstance(name, str) and str(name) in ("nan", "<NA>", "NaT"))
    return "" if is_missing else str(name)


def number_ids(column: Any) -> tuple[list[Any], Array]:
    """Return the different ids, and each row's place among them, or -1 if it has none."""
    values = np.asarray(column)
    if values.dtype.kind in "iuf":
        found, codes = np.unique(values, return_inverse=True)
        ids = found[found == found].tolist()  # NaN sorts last
        return ids, np.where(codes < len(ids), codes, -1).astype(np.int32)
    seen: dict[Any, int] = {}
    codes = np.fromiter((seen.setdefault(v, len(seen)) for v in values.tolist()), np.int32)
    ids = list({text: one for one in seen if (text := _text(one))}.values())
    return ids, places_among(list(seen), ids)[codes]


def number_participants(column: Any) -> tuple[list[Any], Array]:
    """As ``number_ids``, with the names in natural order."""
    ids, codes = number_ids(column)
    if np.asarray(column).dtype.kind in "iuf":
        return ids, codes
    names = sorted(ids, key=lambda name: natural_key(_text(name)))
    return names, np.append(places_among(ids, names), np.int32(-1))[codes]


def places_among(names: Sequence[Any], known: Sequence[Any]) -> Array:
    """Return the place of each of ``names`` in ``known``, or -1 for a stranger."""
    place = {_text(name): i for i, name in enumerate(known)}
    return np.array([place.get(_text(name), -1) for name in names], dtype=np.int32)


def find_participants(column: Any, known: Sequence[Any]) -> Array:
    """Return the place in ``known`` of each row's participant, or -1."""
    names, codes = number_ids(column)
    return np.asarray(np.append(places_among(names, known), np.int32(-1))[codes])
