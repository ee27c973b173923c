"""64-bit hashes ("keys") of sets, pairs and questions, to find duplicates without sorting rows."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from .answers import Answers, pair_columns
from .arrays import ROWS_AT_ONCE, Array, slices

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def scramble(keys: Array) -> Array:
    """Mix the bits of each key, so that a sum of keys hashes an unordered group. 0 stays 0."""
    keys = (keys ^ (keys >> np.uint64(32))) * _HASH_MULTIPLIER
    return np.asarray((keys ^ (keys >> np.uint64(29))) * _HASH_MULTIPLIER)


def set_keys(membership: csr_array, item_keys: Array | None = None) -> Array:
    """Return a key for each set, which depends on its members and their weights alone."""
    if item_keys is None:
        members = scramble(scramble(membership.indices.astype(np.uint64) + _HASH_MULTIPLIER))
    else:
        members = item_keys[membership.indices]
    weight_bits = membership.data.view(np.uint64) ^ np.array(1.0).view(np.uint64)
    members = members + scramble(scramble(weight_bits) * (members | np.uint64(1)))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(members)])
    return scramble(np.diff(running[membership.indptr]))


def pair_keys(keys: Array, rows: Array) -> tuple[Array, Array]:
    """Return the keys of each answer's near and far pair, from those of the sets."""
    i, j, k, m = (keys[rows[:, column]] for column in pair_columns(rows))
    return scramble(i + j), scramble(k + m)


def shown_sets(
    rows: Array, question: Array, n_sets: int, rows_at_once: int = ROWS_AT_ONCE
) -> Iterator[csr_array]:
    """Yield, in chunks of questions, a (questions, sets) mask of the sets that each shows."""
    sizes = np.bincount(question)
    order = None if (question[1:] >= question[:-1]).all() else np.argsort(question, kind="stable")
    ends = np.concatenate([[0], np.cumsum(sizes)])
    for span in slices(len(sizes), max(1, rows_at_once * len(sizes) // max(1, len(rows)))):
        cuts = ends[span.start : span.stop + 1]
        part = slice(cuts[0], cuts[-1])
        members = np.array(rows[part if order is None else order[part]], np.int32).ravel()
        shown = csr_array(
            (np.ones(len(members), bool), members, (cuts - cuts[0]) * rows.shape[1]),
            shape=(len(cuts) - 1, n_sets),
        )
        shown.sum_duplicates()
        yield shown


def shown_keys(keys: Array, rows: Array, question: Array) -> Array:
    """Return for each question the key of the distinct sets that it shows."""
    found = [shown.astype(np.uint64) @ keys for shown in shown_sets(rows, question, len(keys))]
    return scramble(np.concatenate(found))


def first_of_each(keys: Array) -> tuple[Array, Array]:
    """Return where each distinct key first appears, and each key's place among those."""
    _, first, code = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[code]


def question_keys(set_hashes: Array, answers: Answers) -> Array:
    """Give each answer a key, so that answers with equal keys can be held out together.

    Questions that show the same sets share a key, whatever their order or answer.
    """
    rows = answers.rows
    if (question := questions_of(answers)) is not None:
        return np.asarray(shown_keys(set_hashes, rows, question)[question])
    keys = np.empty(len(rows), dtype=np.uint64)
    for span in slices(len(rows), 2**16):
        keys[span] = scramble(set_hashes.take(rows[span].T).sum(axis=0))
    return keys


def questions_of(answers: Answers) -> Array | None:
    """Return the question of each row, as given or as it seems, or None if each is its own."""
    if answers.question is not None and np.bincount(answers.question).max() > 1:
        return answers.question
    return _runs_of_one_anchor(answers.rows[:, 0])


def _runs_of_one_anchor(anchors: Array) -> Array | None:
    """Number the runs of rows with one anchor, if they look like questions; else return None.

    They do not if they are mostly single rows, as in random order, or if anchors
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
