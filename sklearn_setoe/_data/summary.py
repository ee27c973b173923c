"""What to check in a study before fitting it."""

from __future__ import annotations

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from .answers import flipped, pair_columns
from .arrays import Array, slices
from .graph import part_sizes
from .items import Items
from .keys import pair_keys, set_keys, shown_sets
from .membership import Sets
from .storage import Choices, Ratings

SELDOM = 5
_ROWS_IN_CACHE = 2**14  # chunks this small stay in the CPU cache, which keeps the time linear


@dataclass(frozen=True, repr=False)
class Summary:
    """Counts and faults of a :class:`Comparisons`. Print it to read them.

    Attributes
    ----------
    n_questions, n_triplets, n_sets, n_items : int
        How many of each.
    n_ties : int
        Triplets that were answered with a tie.
    never_compared : list
        Items that are in no set that was asked about.
    seldom_compared : list
        The other items whose sets were shown fewer than five times.
    part_sizes : list of int
        Items in each part that no answer connects to another. One part is right.
    n_contradictions : int
        Comparisons that were answered both ways.
    n_repeating : int
        Questions that show a set twice, or for rated pairs, that rate a set against
        itself. These are often attention checks.
    left_out : dict of str to int
        Rows that the file reader left out, by reason.
    """

    n_questions: int
    n_triplets: int
    n_sets: int
    n_items: int
    n_ties: int
    never_compared: list[Any]
    seldom_compared: list[Any]
    part_sizes: list[int]
    n_contradictions: int
    n_repeating: int
    left_out: dict[str, int]

    def __repr__(self) -> str:
        def listed(values: list[Any]) -> str:
            return f"{len(values)} {reprlib.repr(values)}" if values else "0"

        lines = {
            "Questions": self.n_questions,
            "Triplets": f"{self.n_triplets} ({self.n_ties} ties)",
            "Sets": self.n_sets,
            "Items": self.n_items,
            "  never compared": listed(self.never_compared),
            f"  shown under {SELDOM} times": listed(self.seldom_compared),
            "Connected parts": listed(self.part_sizes),
            "Comparisons answered both ways": self.n_contradictions,
            "Questions that repeat a set": self.n_repeating,
        } | {f"Left out: {reason}": count for reason, count in self.left_out.items()}
        return "\n".join(f"{name:32}{value}" for name, value in lines.items())


def summarise(sets: Sets, stored: Choices | Ratings, left_out: dict[str, int]) -> Summary:
    items = Items().extended(sets)
    membership, choices = items.membership(sets), stored.choices
    keys = set_keys(membership)
    counts = np.ones(len(choices.labels), bool) if choices.weights is None else choices.weights > 0
    rows = choices.triplets if counts.all() else choices.triplets[counts]
    repeating, n_contradictions = _repeats_and_contradictions(keys, rows, choices.labels[counts])

    if isinstance(stored, Ratings):
        question, shown = np.arange(stored.n_rows), stored.pairs
        repeating = keys[shown[:, 0]] == keys[shown[:, 1]]
    else:
        question, shown = choices.per_triplet(np.arange(stored.n_rows))[counts], rows
    times_asked = np.zeros(len(sets), dtype=np.int64)
    for block in shown_sets(shown, question, len(sets), _ROWS_IN_CACHE):
        np.add.at(times_asked, block.indices, 1)
    times_shown = membership.astype(bool).T @ times_asked

    names = items.to_array()
    return Summary(
        n_questions=stored.n_rows,
        n_triplets=len(choices.triplets),
        n_sets=len(sets),
        n_items=items.count,
        n_ties=int(np.count_nonzero(choices.labels == 0)),
        never_compared=names[times_shown == 0].tolist(),
        seldom_compared=names[(times_shown > 0) & (times_shown < SELDOM)].tolist(),
        part_sizes=part_sizes(membership, rows) if len(rows) else [],
        n_contradictions=n_contradictions,
        n_repeating=int(np.count_nonzero(np.bincount(question[repeating]))),
        left_out=left_out,
    )


def _repeats_and_contradictions(keys: Array, rows: Array, labels: Array) -> tuple[Array, int]:
    """Mark the rows that repeat a set, and count the comparisons that were answered both ways."""
    repeating, answer_keys = np.empty(len(rows), dtype=bool), [np.empty(0, dtype=np.uint64)]
    for span in slices(len(rows), _ROWS_IN_CACHE):
        part = flipped(rows[span], labels[span] < 0)
        near, far = pair_keys(keys, part)
        i, j, k, m = keys[part[:, pair_columns(part)].T]
        repeating[span] = (i == j) | (k == m) | (near == far)
        # The last bit holds the answer, so a sort puts opposite answers side by side.
        answer = (near + far) << np.uint64(1) | (near < far)
        answer_keys.append(answer[(labels[span] != 0) & (near != far)])
    ordered = np.concatenate(answer_keys)
    ordered.sort()
    return repeating, int(np.count_nonzero(ordered[1:] ^ ordered[:-1] == 1))
