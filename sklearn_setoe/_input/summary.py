"""What to check in a study before fitting it."""

from __future__ import annotations

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._records import flipped, pair_columns
from .graph import part_sizes
from .items import Items
from .keys import pair_keys, set_keys
from .sets import Sets
from .storage import Choices, Ratings

SELDOM = 5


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
    rows = flipped(choices.triplets, choices.labels < 0)[counts]
    near, far = pair_keys(keys, rows)

    if isinstance(stored, Ratings):
        question, shown = np.arange(stored.n_rows), stored.pairs
        repeating = keys[shown[:, 0]] == keys[shown[:, 1]]
    else:
        question, shown = choices.per_triplet(np.arange(stored.n_rows))[counts], rows
        i, j, k, m = keys[rows[:, pair_columns(rows)].T]
        repeating = (i == j) | (k == m) | (near == far)
    once_each = np.unique(question[:, None] * len(sets) + shown) % len(sets)
    times_shown = membership.astype(bool).T @ np.bincount(once_each, minlength=len(sets))

    decided = (choices.labels[counts] != 0) & (near != far)
    comparison, way = (near + far)[decided], (near < far)[decided]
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
        n_contradictions=len(np.intersect1d(comparison[way], comparison[~way])),
        n_repeating=len(np.unique(question[repeating])),
        left_out=left_out,
    )
