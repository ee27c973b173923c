"""The names of a plan's items and participants."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Set
from itertools import count, islice
from numbers import Integral, Real
from typing import Any
from unicodedata import normalize

import numpy as np

from .._data.arguments import integer_in
from .._data.comparisons import Comparisons, sets_of
from .._data.limits import check_size
from .._data.tables import set_names_of

MAX_ROWS = 1_000_000
_UNWRITABLE = re.compile("[\x00-\x1f\ufeff]")  # control characters


def item_names(items: Any) -> list[str]:
    """Return the name of each thing that can be shown."""
    if isinstance(items, Comparisons):
        sets = sets_of(items)
        names = sets.set_names if sets.set_names is not None else sets.single_items()
        items = len(sets) if names is None else names
    elif isinstance(items, Mapping):
        items = list(items)
    elif hasattr(items, "iloc") and len(items) and not np.isscalar(items.iloc[0]):
        # A table of sets, unlike a column of names.
        items = items if (names := set_names_of(items)) is None else names
    if isinstance(items, Integral):
        integer_in(2, MAX_ROWS).check("items", items)
        items = range(int(items))
    return _checked(items, "items")


def participant_names(participants: Any, items: Any) -> list[str]:
    """Return the ids. Those that are made up are new to the answers in ``items``, if any."""
    if not isinstance(participants, Integral):
        return _checked(participants, "participants")
    integer_in(1, MAX_ROWS).check("participants", participants)
    earlier = items.metadata.get("participant", ()) if isinstance(items, Comparisons) else ()
    taken = set(map(str, earlier))
    ids = (name for number in count(1) if (name := f"p{number:03}") not in taken)
    return list(islice(ids, int(participants)))


def _checked(given: Any, argument: str) -> list[str]:
    """Return the names as text, if a file can hold them unchanged."""
    if isinstance(given, str) or not isinstance(given, Collection) or hasattr(given, "columns"):
        raise TypeError(
            f"{argument} must be a number or a list of names, got a {type(given).__name__}."
        )
    check_size(len(given), MAX_ROWS, argument, "Plan several surveys.")
    for name in given:
        if not isinstance(name, str | Real) or name != name:
            raise TypeError(
                f"{argument} holds {name!r}, but a name is text or a number. Pass sets as a dict "
                "by name, and leave out missing values."
            )
    names = sorted(map(str, given)) if isinstance(given, Set) else list(map(str, given))
    if not names:
        raise ValueError(f"{argument} is empty.")
    for name in names:
        if not name or name != normalize("NFC", name.strip()) or _UNWRITABLE.search(name):
            raise ValueError(
                f"{argument} holds {name!a}, which would not be read back as it is. A name must "
                "not be empty, or have control characters or spaces around it, and its accents "
                "must be composed: unicodedata.normalize('NFC', name.strip())."
            )
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{argument} holds {name!r} {times} times. Each needs a name of its own.")
    return names
