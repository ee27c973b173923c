"""Joining the sets, rows and metadata of several waves of a study."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from .answers import pair_columns
from .arrays import Array
from .items import Items, natural_key
from .keys import set_keys
from .membership import Sets
from .storage import Choices, Ratings


def merge_sets(tables: Sequence[Sets]) -> tuple[Sets, list[Array]]:
    """Append to the first table the sets that it lacks; say where each table's rows went."""
    if len({table.names is None for table in tables}) > 1:
        raise ValueError(
            "One Comparisons has strings as items and another integers. Write the items "
            "of all in the same way."
        )
    # The slices of one study all hold its whole table, which is processed only once.
    distinct, which = [tables[0]], []
    for table in tables:
        if not _same(table, distinct[-1]):
            distinct.append(table)
        which.append(len(distinct) - 1)

    if tables[0].names is None:
        items = reduce(Items.extended, distinct, Items())
    else:
        names = sorted(set().union(*(table.names or () for table in distinct)), key=natural_key)
        items = Items(len(names), tuple(names))
    joined, blocks, row_of = _JoinedSets(), [], []
    for table in distinct:
        matrix = items.membership(table)
        rows, new = joined.add(set_keys(matrix), table.set_names)
        blocks.append(matrix[new])
        row_of.append(rows)

    merged = Sets(csr_array(vstack(blocks, format="csr")), None, "lists")
    layouts = {table.layout for table in distinct}
    if items.names is not None:
        merged = replace(merged, names=list(items.names))
    elif layouts == {"singletons"}:
        merged = replace(merged, layout="singletons")
    elif "membership" in layouts:
        merged = replace(merged, layout="membership", width=items.count)
    if any(table.set_names is not None for table in distinct):
        merged = replace(merged, set_names=_fill_names(joined.names, merged))
    return merged, [row_of[i] for i in which]


class _JoinedSets:
    """The rows of the joined table so far: the key of each set's members, and its name."""

    def __init__(self) -> None:
        self.keys: list[int] = []
        self.names: list[Any] = []
        self._rows_of_key: dict[int, list[int]] = {}
        self._row_of_name: dict[Any, int] = {}

    def add(self, keys: Array, names: Array | None) -> tuple[Array, Array]:
        """Return the row of each of these sets, and the positions of those that were new."""
        is_first, rows, new = not self.keys, [], []
        given = [None] * len(keys) if names is None else names.tolist()
        for place, (key, name) in enumerate(zip(keys.tolist(), given, strict=True)):
            row = None if is_first else self._find(place, key, name)
            if row is None:
                row = len(self.keys)
                self.keys.append(key)
                self.names.append(None)
                self._rows_of_key.setdefault(key, []).append(row)
                new.append(place)
            if name is not None:
                self.names[row], self._row_of_name[name] = name, row
            rows.append(row)
        return np.array(rows, dtype=np.int32), np.array(new, dtype=np.intp)

    def _find(self, place: int, key: int, name: Any) -> int | None:
        # Of several sets with equal members, the one in the same place is meant.
        same_place = [place] if place < len(self.keys) and self.keys[place] == key else []
        equal = chain(same_place, self._rows_of_key.get(key, ()))
        if name not in self._row_of_name:
            return next((row for row in equal if name is None or self.names[row] is None), None)
        found = next((row for row in equal if self.names[row] == name), None)
        if found is None:
            raise ValueError(
                f"The set {name!r} has other members or amounts in one wave than in another. "
                "Give it the same in both, or another name in one."
            )
        return found


def _same(first: Sets, second: Sets) -> bool:
    def equal(a: Any, b: Any) -> bool:
        return a is b or np.array_equal(a, b)

    a, b = first.matrix, second.matrix
    return (
        (first.layout, a.shape) == (second.layout, b.shape)
        and all(map(equal, (a.indptr, a.indices, a.data), (b.indptr, b.indices, b.data)))
        and (first.names is second.names or first.names == second.names)
        and equal(first.set_names, second.set_names)
    )


def _fill_names(names: list[Any], sets: Sets) -> Array:
    """Name each set that has no name by its members."""
    filled, taken = np.array(names, dtype=object), set(names)
    unnamed = np.flatnonzero([name is None for name in names])
    for row, members in zip(unnamed, _members_and_amounts(sets.take(unnamed)), strict=True):
        parts = [f"{amount:g} {item}" if amount != 1 else str(item) for item, amount in members]
        name = " + ".join(parts)
        filled[row] = name if name and name not in taken else f"{name} (row {row})".lstrip()
        taken.add(filled[row])
    return filled


def _members_and_amounts(sets: Sets) -> Iterator[Iterator[tuple[Any, float]]]:
    """Yield the (item, amount) pairs of each set."""
    members = sets.matrix.indices
    if sets.names is not None:
        members = np.array(sets.names, dtype=object)[members]
    items, amounts = members.tolist(), sets.matrix.data.tolist()
    for start, stop in pairwise(sets.matrix.indptr.tolist()):
        yield zip(items[start:stop], amounts[start:stop], strict=True)


def as_input(sets: Sets) -> Any:
    """Convert ``sets`` to lists, dicts or a matrix that ``read_sets`` reads as the same sets."""
    if sets.layout != "lists":
        return None if sets.layout == "singletons" else sets.matrix.copy()
    if (sets.matrix.data != 1).any():
        return list(map(dict, _members_and_amounts(sets)))
    return [[item for item, _ in members] for members in _members_and_amounts(sets)]


def merge_rows(parts: Sequence[Choices | Ratings], row_of: list[Array]) -> Choices | Ratings:
    """Put the rows of ``parts`` one after another, with their sets renumbered."""

    def weights(sizes: list[int]) -> Array | None:
        if all(part.weights is None for part in parts):
            return None
        each = zip(parts, sizes, strict=True)
        return np.concatenate([np.ones(n) if p.weights is None else p.weights for p, n in each])

    if rated := [part for part in parts if isinstance(part, Ratings)]:
        if len(rated) < len(parts):
            raise ValueError(
                "Rated pairs cannot be joined with other questions. Turn them into rows of "
                "four first: Comparisons(rated.sets, rated.triplets, rated.labels, "
                "weights=rated.weights)."
            )
        return Ratings(
            np.vstack([new[part.pairs] for part, new in zip(rated, row_of, strict=True)]),
            np.concatenate([part.distances for part in rated]),
            weights([part.n_rows for part in rated]),
            sign=rated[0].sign if len({part.sign for part in rated}) == 1 else 0,
        )

    choices = [part.choices for part in parts]
    tables = [new[part.triplets] for part, new in zip(choices, row_of, strict=True)]
    if len({table.shape[1] for table in tables}) > 1:
        tables = [table[:, pair_columns(table)] for table in tables]
    starts = np.cumsum([0] + [part.n_rows for part in choices])
    rows = [p.per_triplet(np.arange(p.n_rows)) + s for p, s in zip(choices, starts, strict=False)]
    return Choices(
        np.vstack(tables),
        np.concatenate([part.labels for part in choices]),
        weights(list(map(len, tables))),
        np.concatenate(rows),
    )


def merge_columns(columns: Sequence[Array | None], lengths: Sequence[int]) -> Array:
    """Join one column. Where it is None it is missing: NaN among numbers, else None."""
    kinds = {column.dtype.kind for column in columns if column is not None}
    numeric = kinds <= set("iuf")
    filled = [
        np.full(n, np.nan if numeric else None) if column is None else column
        for column, n in zip(columns, lengths, strict=True)
    ]
    alike = numeric or len({column.dtype.kind for column in filled}) == 1
    return np.concatenate(filled, dtype=None if alike else object)
