"""Holding out answers in whole units.

If part of a question is trained on, the rest looks easy, and the search picks
too weak a penalty.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ._input.keys import pair_keys, scramble, set_keys, shown_keys
from ._records import Answers, Array, slices

_SHARE = 0.1
# A tenth of a small study says too little. It holds out a fifth, and up to five in turn.
_SMALL_SHARE = 0.2
_ENOUGH = 1500
MOST_HELD_OUT = 30_000  # more held-out answers would not change a choice
_MOST_RANKED = 2**17  # keys from which their quantiles are taken


class Split(NamedTuple):
    """A mask of the answers to fit, the answers to judge by, and the unit of each of those."""

    train: Array
    test: Answers
    test_units: Array


def hold_out(
    membership: csr_array, answers: Answers, rng: np.random.Generator, *, several: bool
) -> list[Split]:
    """Hold out whole sets, rated pairs or questions; nothing if there are too few.

    With ``several``, a small study gets more than one split. They test on different units.
    """
    n = len(answers)
    share = min(max(_SHARE, min(_SMALL_SHARE, _ENOUGH / n)), MOST_HELD_OUT / n)
    n_splits = int(np.clip(_ENOUGH / (share * n) + 0.5, 1, 1 / _SMALL_SHARE)) if several else 1

    def usable(splits: Iterable[Split]) -> list[Split]:
        return [s for s in splits if len(s.test) and answers.touch_an_item(membership, s.train)]

    if answers.unit == "set" and (splits := usable(_split_sets(membership, answers, rng))):
        return splits
    item_keys = rng.integers(2**64, size=membership.shape[1], dtype=np.uint64)
    of_sets = set_keys(membership, item_keys)
    if answers.unit == "pair":
        # A comparison is held out as soon as either of its pairs is.
        keys = list(pair_keys(of_sets, answers.rows))
        share = max(share, _SHARE)
    else:
        keys = [question_keys(of_sets, answers)]
    ranked = np.sort(np.concatenate([key[:: 1 + n // _MOST_RANKED] for key in keys]))
    cuts = ranked.take((np.arange(n_splits + 1) * share * len(ranked)).astype(int), mode="clip")

    def split(low: int, high: int) -> Split:
        held = [(key >= low) & (key < high) for key in keys]
        test = np.flatnonzero(held[0] | held[-1])
        units = np.where(held[0][test], keys[0][test], keys[-1][test])
        return Split(~(held[0] | held[-1]), answers.take(test), units)

    return usable(starmap(split, pairwise(cuts)))


def _split_sets(membership: csr_array, answers: Answers, rng: np.random.Generator) -> list[Split]:
    """Hold out the answers about some sets, if their items occur in other sets."""
    n_sets = membership.shape[0]
    held = rng.permutation(n_sets) < max(1, min(_SHARE, MOST_HELD_OUT / len(answers)) * n_sets)
    train = np.asarray(~held[answers.rows].any(axis=1))
    placed = membership @ (answers.times_asked(n_sets, train) @ membership) > 0
    test = answers.select(held[answers.rows[:, 0]] & placed[answers.rows].all(axis=1))
    return [Split(train, test, test.rows[:, 0])] if placed[held].mean() >= 0.5 else []


def question_keys(of_sets: Array, answers: Answers) -> Array:
    """Give each answer a random key, which it shares with all of its unit.

    A unit is all questions on the same sets, whatever their order or answer.
    """
    question, rows = answers.question, answers.rows
    if question is None or np.bincount(question).max() == 1:
        question = _runs_of_one_anchor(rows[:, 0])
    if question is not None:
        return np.asarray(shown_keys(of_sets, rows, question)[question])
    keys = np.empty(len(rows), dtype=np.uint64)
    for span in slices(len(rows), 2**16):
        keys[span] = scramble(of_sets.take(rows[span].T).sum(axis=0))
    return keys


def _runs_of_one_anchor(anchors: Array) -> Array | None:
    """Number the runs, if they are questions that were written out as triplets.

    They are not if they are mostly single rows, as in random order, or if anchors
    do not come back, as in a file that is sorted by anchor.
    """
    starts = np.concatenate([[False], anchors[1:] != anchors[:-1]])
    n_runs = np.count_nonzero(starts) + 1
    if n_runs >= 0.8 * len(anchors):
        return None
    counts = np.bincount(anchors)
    by_chance = np.square(counts / len(anchors)).sum()
    longer_than_chance = n_runs < 0.8 * (1 - by_chance) * len(anchors)
    if longer_than_chance and n_runs > 1.1 * np.count_nonzero(counts):
        return np.cumsum(starts, dtype=np.int32)
    return None


def diagonal_copies(matrix: csr_array, n_copies: int) -> csr_array:
    copy, (n_rows, n_columns) = np.arange(n_copies)[:, None], matrix.shape
    indices = (matrix.indices + n_columns * copy).ravel()
    indptr = np.append(matrix.indptr[:-1] + matrix.nnz * copy, matrix.nnz * n_copies)
    shape = n_copies * n_rows, n_copies * n_columns
    return csr_array((np.tile(matrix.data, n_copies), indices, indptr), shape=shape)


def side_by_side(
    membership: csr_array, answers: Answers, splits: list[Split]
) -> tuple[csr_array, Answers, Split]:
    """Join splits into one study, in which each has its own copy of the sets and items.

    A small fit costs the number of its calls, so the copies take little longer than one.
    """
    if len(splits) == 1:
        return membership, answers, splits[0]
    n_copies, n_sets = len(splits), membership.shape[0]

    def joined(parts: list[Answers]) -> Answers:
        parts = [part.in_order() for part in parts]
        rows = [part.rows.astype(np.int64) + i * n_sets for i, part in enumerate(parts)]
        weights = [part.weights for part in parts if part.weights is not None]
        return Answers(np.concatenate(rows), np.concatenate(weights) if weights else None)

    train, tests, units = zip(*splits, strict=True)
    split = Split(np.concatenate(train), joined(list(tests)), np.concatenate(units))
    return diagonal_copies(membership, n_copies), joined([answers] * n_copies), split
