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


def number_participants(column: Any) -> tuple[list[Any], Array]:
    """Return the names in natural order, and each row's place among them, or -1 if it has none."""
    values = np.asarray(column)
    if values.dtype.kind in "iuf":
        found, codes = np.unique(values, return_inverse=True)
        names = [name for name in found.tolist() if _text(name)]
        return names, np.where(codes < len(names), codes, -1).astype(np.int32)  # NaN sorts last
    seen: dict[Any, int] = {}
    codes = np.fromiter((seen.setdefault(v, len(seen)) for v in values.tolist()), np.int32)
    by_text = {_text(name): name for name in seen}
    names = [by_text[text] for text in sorted(filter(None, by_text), key=natural_key)]
    return names, places_among(list(seen), names)[codes]


def places_among(names: Sequence[Any], known: Sequence[Any]) -> Array:
    """Return the place of each of ``names`` in ``known``, or -1 for a stranger."""
    place = {_text(name): i for i, name in enumerate(known)}
    return np.array([place.get(_text(name), -1) for name in names], dtype=np.int32)


def find_participants(column: Any, known: Sequence[Any]) -> Array:
    """Return the place in ``known`` of each row's participant, or -1."""
    names, codes = number_participants(column)
    return np.asarray(np.append(places_among(names, known), np.int32(-1))[codes])
