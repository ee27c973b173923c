"""The triplets that each kind of question implies."""

from __future__ import annotations

from collections.abc import Collection
from itertools import chain, permutations
from typing import Any

import numpy as np

from .arrays import Array
from .columns import as_array, as_numbers, check_length, check_weights, count_rows
from .references import EXPECTED, SetLookup, is_text
from .storage import Choices, spans
from .triplets import read_triplets

MAX_TRIPLETS = 200_000_000


def by_choice(rows: Any, choice: Any, lookup: SetLookup, *, odd: bool) -> Choices:
    """Expand odd-one-out questions, or with ``odd=False`` most-central ones, into triplets."""
    given = as_array(rows, "rows", EXPECTED)
    if given.ndim != 2 or given.shape[1] < 3:
        raise ValueError(
            f"rows must have shape (n_questions, 3 or more), got {given.shape}. Pass the "
            "sets that each question showed."
        )
    n, k = given.shape
    check_triplet_count(n * (k - 1) * (k - 2))
    (shown,) = lookup.rows(rows=given)
    if is_text(named := as_array(choice, "choice", "column numbers or names")):
        choice = _column_of_name(shown, named, lookup)
    column = as_numbers(choice, "choice", "column numbers")
    if column.ndim:
        check_length(column, "choice", n, "question")
    if column.dtype.kind == "b" or not np.isin(column, np.arange(k)).all():
        raise ValueError(
            f"choice runs from {column.min()} to {column.max()}, but it is the chosen column "
            f"of rows, 0 to {k - 1}. If yours is 1-based, subtract 1; if it is the chosen "
            "set, pass (rows == choice[:, None]).argmax(axis=1)."
        )
    chosen = np.broadcast_to(np.arange(k) == column[..., None], (n, k))
    last = np.column_stack([shown[~chosen].reshape(n, k - 1), shown[chosen]])
    pattern = [(a, b, -1) if odd else (a, -1, b) for a, b in permutations(range(k - 1), 2)]
    return _closer_first(last[:, pattern].reshape(-1, 3), np.repeat(np.arange(n), len(pattern)))


def by_selection(anchors: Any, picked: Any, others: Any, lookup: SetLookup) -> Choices:
    """Each set that was picked is closer to the anchor than each that was not."""
    anchor = _read_anchors(anchors)
    near, n_near = _read_lists(picked, "picked", len(anchor), least=1)
    far, n_far = _read_lists(others, "not_picked", len(anchor), least=1)
    anchor, near, far = lookup.rows(anchors=anchor, picked=near, not_picked=far)
    row = np.repeat(np.arange(len(anchor)), n_near)
    if_twice = (
        "in both picked[{0}] and not_picked[{0}]. Pass as not_picked only those that were left"
    )
    return _combine(
        anchor, row, near, far, (np.cumsum(n_far) - n_far)[row], n_far[row], if_twice, lookup
    )


def by_ranking(anchors: Any, rankings: Any, lookup: SetLookup) -> Choices:
    """Each ranked set is closer to the anchor than each after it."""
    anchor = _read_anchors(anchors)
    ranked, sizes = _read_lists(rankings, "rankings", len(anchor), least=2, ordered=True)
    anchor, ranked = lookup.rows(anchors=anchor, rankings=ranked)
    row, after = np.repeat(np.arange(len(anchor)), sizes), np.arange(len(ranked)) + 1
    if_twice = "twice in rankings[{0}]. Pass the sets in their order, not the rank of each"
    return _combine(
        anchor, row, ranked, ranked, after, np.cumsum(sizes)[row] - after, if_twice, lookup
    )


def by_votes(triplets: Any, votes: Any, lookup: SetLookup) -> Choices:
    """Each side's answer weighs as much as it has votes."""
    rows = read_triplets(triplets, lookup, labelled=True)
    counts = as_numbers(votes, "votes", "counts").astype(np.float64)
    if counts.shape not in [(len(rows), 2), (len(rows), 3)]:
        raise ValueError(
            f"votes has shape {counts.shape}, but there are {len(rows)} triplets. Pass for "
            "each the votes for J and for K, and optionally those for a tie."
        )
    check_weights(counts, "votes")
    kept = counts > 0
    kept[:, 0] |= ~kept.any(axis=1)  # a question without votes keeps its row, and weighs 0
    row, side = np.nonzero(kept)
    return Choices(rows[row], np.array([1, -1, 0], np.int8)[side], counts[kept], row)


def check_triplet_count(n_triplets: int) -> None:
    if n_triplets > MAX_TRIPLETS:
        raise ValueError(
            f"These questions imply at least {n_triplets:,} triplets, and the limit is "
            f"{MAX_TRIPLETS:,}. Cut long lists into several shorter questions."
        )


def _closer_first(triplets: Array, row: Array) -> Choices:
    return Choices(triplets, np.ones(len(triplets), dtype=np.int8), None, row)


def _combine(
    anchor: Array,
    row: Array,
    near: Array,
    far: Array,
    starts: Array,
    sizes: Array,
    if_twice: str,
    lookup: SetLookup,
) -> Choices:
    """Combine ``anchor[row[i]]``, ``near[i]`` and each of ``far[starts[i]:][:sizes[i]]``."""
    check_triplet_count(int(sizes.sum()))
    which, places = spans(starts, sizes)
    triplets = np.column_stack([np.repeat(anchor[row], sizes), near[which], far[places]])
    if (same := triplets[:, 1] == triplets[:, 2]).any():
        first = same.argmax()
        name = lookup.name_of(triplets[first, 1])
        raise ValueError(f"Set {name} is {if_twice.format(row[which[first]])}.")
    return _closer_first(triplets, row[which])


def _column_of_name(shown: Array, names: Array, lookup: SetLookup) -> Array:
    """Return where in each question the chosen set was shown."""
    if lookup.sets is None:
        raise ValueError("choice holds names, but rows holds numbers. Pass the chosen column.")
    if names.ndim:
        check_length(names, "choice", len(shown), "question")
    found = shown == lookup.rows(choice=names)[0][..., None]
    if not (among := found.any(axis=1)).all():
        raise ValueError(
            f"The choice of question {among.argmin()} is not among the sets that it showed."
        )
    return np.asarray(found.argmax(axis=1))


def _read_anchors(anchors: Any) -> Array:
    check_triplet_count(count_rows(anchors, "anchors"))
    anchor = as_array(anchors, "anchors", EXPECTED)
    check_length(anchor, "anchors", anchor.size, "question")
    return anchor


def _read_lists(
    lists: Any,
    argument: str,
    length: int,
    least: int,
    ordered: bool = False,
) -> tuple[Array, Array]:
    """Return the sets of all questions, concatenated, and how many each has."""
    count_rows(lists, f"rows in the argument {argument}")
    if hasattr(lists, "columns"):
        lists = np.asarray(lists)
    if isinstance(lists, np.ndarray) and lists.ndim == 2:
        check_triplet_count(lists.size // least)
        flat, sizes = np.ma.compressed(lists), np.ma.count(lists, axis=1)
    else:
        kinds = set(map(type, lists))
        if ordered and kinds & {set, frozenset}:
            raise ValueError(f"{argument} holds a Python set, which has no order. Pass lists.")
        if single := {k for k in kinds if issubclass(k, str) or not issubclass(k, Collection)}:
            lists = [[one] if type(one) in single else one for one in lists]
        sizes = np.fromiter(map(len, lists), np.int64)
        check_triplet_count(int(sizes.sum()) // least)
        flat = as_array(list(chain.from_iterable(lists)), argument, EXPECTED)
    check_length(sizes, argument, length, "question")
    if sizes.min() < least:
        raise ValueError(
            f"{argument}[{sizes.argmin()}] holds {sizes.min()} set(s), so that question "
            f"compares nothing. Pass at least {least}, or drop the question."
        )
    return flat, sizes
