"""The triplets that each kind of question implies."""

from __future__ import annotations

from collections.abc import Collection
from itertools import chain, permutations
from typing import Any

import numpy as np

from .._records import Array
from .storage import Choices, spans
from .triplets import as_numbers, check_length, read_set_numbers, read_triplets

MAX_TRIPLETS = 200_000_000


def by_choice(rows: Any, choice: Any, n_sets: int | None, *, odd: bool) -> Choices:
    """Each two of the others are closer to each other, or to the chosen one."""
    shown = read_set_numbers(rows, "rows", n_sets)
    if shown.ndim != 2 or shown.shape[1] < 3:
        raise ValueError(
            f"rows must have shape (n_questions, 3 or more), got {shown.shape}. Pass the "
            "sets that each question showed."
        )
    n, k = shown.shape
    column = as_numbers(choice, "choice", "column numbers")
    if column.ndim:
        check_length(column, "choice", n, "question")
    if column.dtype.kind == "b" or not np.isin(column, np.arange(k)).all():
        raise ValueError(
            f"choice runs from {column.min()} to {column.max()}, but it is the chosen column "
            f"of rows, 0 to {k - 1}. If yours is 1-based, subtract 1; if it is the chosen "
            "set, pass (rows == choice[:, None]).argmax(axis=1)."
        )
    _check_count(n * (k - 1) * (k - 2))
    chosen = np.broadcast_to(np.arange(k) == column[..., None], (n, k))
    last = np.column_stack([shown[~chosen].reshape(n, k - 1), shown[chosen]])
    pattern = [(a, b, -1) if odd else (a, -1, b) for a, b in permutations(range(k - 1), 2)]
    return _closer_first(last[:, pattern].reshape(-1, 3), np.repeat(np.arange(n), len(pattern)))


def by_selection(anchors: Any, picked: Any, others: Any, n_sets: int | None) -> Choices:
    """Each set that was picked is closer to the anchor than each that was not."""
    anchor = _read_anchors(anchors, n_sets)
    near, n_near = _read_lists(picked, "picked", len(anchor), n_sets, least=1)
    far, n_far = _read_lists(others, "not_picked", len(anchor), n_sets, least=1)
    row = np.repeat(np.arange(len(anchor)), n_near)
    twice = "in both picked[{0}] and not_picked[{0}]. Pass as not_picked only those that were left"
    return _combine(anchor, row, near, far, (np.cumsum(n_far) - n_far)[row], n_far[row], twice)


def by_ranking(anchors: Any, rankings: Any, n_sets: int | None) -> Choices:
    """Each ranked set is closer to the anchor than each after it."""
    anchor = _read_anchors(anchors, n_sets)
    ranked, sizes = _read_lists(rankings, "rankings", len(anchor), n_sets, least=2, ordered=True)
    row, after = np.repeat(np.arange(len(anchor)), sizes), np.arange(len(ranked)) + 1
    twice = "twice in rankings[{0}]. Pass the sets in their order, not the rank of each"
    return _combine(anchor, row, ranked, ranked, after, np.cumsum(sizes)[row] - after, twice)


def by_votes(triplets: Any, votes: Any, n_sets: int | None) -> Choices:
    """Each side's answer weighs as much as it has votes."""
    rows = read_triplets(triplets, n_sets)
    counts = as_numbers(votes, "votes", "counts").astype(np.float64)
    if counts.shape not in [(len(rows), 2), (len(rows), 3)]:
        raise ValueError(
            f"votes has shape {counts.shape}, but there are {len(rows)} triplets. Pass for "
            "each the votes for J and for K, and optionally those for a tie."
        )
    if counts.min() < 0 or counts.max() == 0:
        raise ValueError(
            f"votes runs from {counts.min()} to {counts.max()}. Pass counts that are 0 or "
            "more, and not all zero."
        )
    kept = counts > 0
    kept[:, 0] |= ~kept.any(axis=1)  # a question without votes keeps its row, and weighs 0
    row, side = np.nonzero(kept)
    return Choices(rows[row], np.array([1, -1, 0], np.int8)[side], counts[kept], row)


def _check_count(n_triplets: int) -> None:
    if n_triplets > MAX_TRIPLETS:
        raise ValueError(
            f"These questions imply {n_triplets:,} triplets, and the limit is "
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
    twice: str,
) -> Choices:
    """Pair each of ``near``, from question ``row``, with its span of ``far``."""
    _check_count(int(sizes.sum()))
    which, places = spans(starts, sizes)
    triplets = np.column_stack([np.repeat(anchor[row], sizes), near[which], far[places]])
    if (same := triplets[:, 1] == triplets[:, 2]).any():
        first = same.argmax()
        raise ValueError(f"Set {triplets[first, 1]} is {twice.format(row[which[first]])}.")
    return _closer_first(triplets, row[which])


def _read_anchors(anchors: Any, n_sets: int | None) -> Array:
    anchor = read_set_numbers(anchors, "anchors", n_sets)
    check_length(anchor, "anchors", anchor.size, "question")
    return anchor


def _read_lists(
    lists: Any,
    argument: str,
    length: int,
    n_sets: int | None,
    least: int,
    ordered: bool = False,
) -> tuple[Array, Array]:
    """Return the set numbers of all questions end to end, and how many each has."""
    if hasattr(lists, "columns"):
        lists = np.asarray(lists)
    if isinstance(lists, np.ndarray) and lists.ndim == 2:
        flat, sizes = np.ma.compressed(lists), np.ma.count(lists, axis=1)
    else:
        kinds = set(map(type, lists))
        if ordered and kinds & {set, frozenset}:
            raise ValueError(f"{argument} holds a Python set, which has no order. Pass lists.")
        if not all(issubclass(kind, Collection) for kind in kinds):
            lists = [one if isinstance(one, Collection) else [one] for one in lists]
        flat = np.array(list(chain.from_iterable(lists)))
        sizes = np.fromiter(map(len, lists), np.int64)
    check_length(sizes, argument, length, "question")
    if sizes.min() < least:
        raise ValueError(
            f"{argument}[{sizes.argmin()}] holds {sizes.min()} set(s), so that question "
            f"compares nothing. Pass at least {least}, or drop the question."
        )
    return read_set_numbers(flat, argument, n_sets), sizes
