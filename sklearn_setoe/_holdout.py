"""Holding out answers in whole units, and judging a model on them.

If part of a question is trained on, the rest looks easy, and the search picks
too weak a penalty.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from ._input.keys import pair_keys, scramble, set_keys, shown_keys
from ._records import Answers, Array

_SHARE = 0.1
_SMALL_SHARE = 0.2  # of a study with few answers, whose tenth says too little
_ENOUGH = 500
_PAIRS_SHARE = 1 - (1 - _SHARE) ** 2
MOST_HELD_OUT = 30_000  # more held-out answers would not change a choice


class Split(NamedTuple):
    """Answers to fit, answers to judge by, and the unit of each of the latter."""

    train: Answers
    test: Answers
    test_units: Array


def _split(membership: csr_array, train: Answers, test: Answers, keys: Array) -> Split | None:
    if len(test) == 0 or not train.touch_an_item(membership):
        return None
    return Split(train, test, np.unique(keys, return_inverse=True)[1])


def hold_out(membership: csr_array, answers: Answers, rng: np.random.Generator) -> Split | None:
    """Hold out whole sets, rated pairs or questions; None if there are too few."""
    if answers.unit == "set" and (split := _split_sets(membership, answers, rng)):
        return split
    item_keys = rng.integers(2**64, size=membership.shape[1], dtype=np.uint64)
    of_sets = set_keys(membership, item_keys)
    if answers.unit == "pair":
        # A comparison is held out as soon as either of its pairs is.
        keys, share = np.minimum(*pair_keys(of_sets, answers.rows)), _PAIRS_SHARE
    else:
        keys = _question_keys(of_sets, answers)
        share = min(max(_SHARE, min(_SMALL_SHARE, _ENOUGH / len(keys))), MOST_HELD_OUT / len(keys))
    n_test = int(share * len(keys))
    test = keys < np.partition(keys, n_test)[n_test]
    return _split(membership, answers.select(~test), answers.select(test), keys[test])


def _split_sets(membership: csr_array, answers: Answers, rng: np.random.Generator) -> Split | None:
    """Hold out the answers about some sets, if their items occur in other sets."""
    n_sets = membership.shape[0]
    held = rng.permutation(n_sets) < max(1, min(_SHARE, MOST_HELD_OUT / len(answers)) * n_sets)
    train = answers.select(np.asarray(~held[answers.rows].any(axis=1)))
    trained = np.bincount(train.rows.ravel(), minlength=n_sets)
    placed = membership @ (trained @ membership) > 0
    test = answers.select(held[answers.rows[:, 0]] & placed[answers.rows].all(axis=1))
    return _split(membership, train, test, test.rows[:, 0]) if placed[held].mean() >= 0.5 else None


def _question_keys(of_sets: Array, answers: Answers) -> Array:
    """Give each answer a random key, which it shares with all of its unit.

    A unit is all questions on the same sets, whatever their order or answer.
    """
    question = answers.question
    if question is None or np.bincount(question).max() == 1:
        question = _runs_of_one_anchor(answers.rows[:, 0])
    if question is None:
        return scramble(of_sets[answers.rows.T].sum(axis=0))
    return np.asarray(shown_keys(of_sets, answers.rows, question)[question])


def _runs_of_one_anchor(anchors: Array) -> Array | None:
    """Number the runs, if they are questions that were written out as triplets.

    They are not if they are mostly single rows, as in random order, or if anchors
    do not come back, as in a file that is sorted by anchor.
    """
    run = np.cumsum(np.diff(anchors, prepend=anchors[0]) != 0)
    n_runs, counts = run[-1] + 1, np.bincount(anchors)
    by_chance = np.square(counts / len(anchors)).sum()
    longer_than_chance = n_runs < 0.8 * (1 - by_chance) * len(anchors)
    return run if longer_than_chance and n_runs > 1.1 * np.count_nonzero(counts) else None


def calibrate(gaps: Array, weights: Array) -> tuple[float, Array]:
    """Fit ``P(right) = sigmoid(gap / temperature)``; return it and each log loss.

    One pseudo-answer each way (Platt, 1999) keeps the temperature above zero when
    every answer is right.
    """
    scale = np.abs(gaps).mean()
    if scale == 0:
        return 1.0, np.full(len(gaps), np.log(2))
    x = gaps / scale
    weighted = x * weights
    target = (len(x) + 1) / (len(x) + 2)
    # From 0, Newton's steps rise to the optimum without passing it.
    slope = 0.0
    for _ in range(50):
        p = expit(slope * x)
        step = (weighted * (target - p)).sum() / (weighted * x * p * (1 - p)).sum()
        slope = max(slope + step, 1e-3)
        if step < 0.01 * slope:
            break
    return float(scale / slope), np.logaddexp(0, -slope * x)
