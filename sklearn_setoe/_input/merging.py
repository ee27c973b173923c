"""Joining the sets, rows and metadata of several waves of a study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from .._records import Array, pair_columns
from .items import Items
from .keys import first_of_each, set_keys
from .sets import Sets
from .storage import Choices, Ratings


def merge_sets(tables: Sequence[Sets]) -> tuple[Sets, list[Array]]:
    """Append to the first table the sets that it lacks; say where each table's rows went."""
    if len({table.names is None for table in tables}) > 1:
        raise ValueError(
            "One Comparisons has strings as items and another integers. Write the items "
            "of all in the same way."
        )
    items = Items()
    for table in tables:
        items = items.extended(table)
    stacked = csr_array(vstack([items.membership(table) for table in tables], format="csr"))
    first, code = first_of_each(set_keys(stacked))
    kept = np.union1d(np.arange(len(tables[0])), first)
    row_of = np.searchsorted(kept, first[code]).astype(np.int32)
    row_of[: len(tables[0])] = np.arange(len(tables[0]))
    layouts = {table.layout for table in tables}
    merged = Sets(stacked[kept], None if items.names is None else list(items.names), "lists")
    if layouts == {"singletons"}:
        merged = replace(merged, layout="singletons")
    elif "membership" in layouts:
        merged = replace(merged, layout="membership", width=items.count)
    return merged, np.split(row_of, np.cumsum([len(table) for table in tables])[:-1])


def for_users(sets: Sets) -> Any:
    """Return ``sets`` in a form that reads back as the same."""
    if sets.layout != "lists":
        return None if sets.layout == "singletons" else sets.matrix.copy()
    members = sets.matrix.indices
    if sets.names is not None:
        members = np.array(sets.names, dtype=object)[members]
    return [part.tolist() for part in np.split(members, sets.matrix.indptr[1:-1])]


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
                "four first: Comparisons(rated.sets, rated.triplets)."
            )
        return Ratings(
            np.vstack([new[part.pairs] for part, new in zip(rated, row_of, strict=True)]),
            np.concatenate([part.distances for part in rated]),
            weights([part.n_rows for part in rated]),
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
