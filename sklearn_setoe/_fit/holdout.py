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

from .._backend.scans import rows_with_low_keys
from .._data.answers import Answers
from .._data.arrays import Array, in_use
from .._data.keys import pair_keys, question_keys, questions_of, set_keys
from .._model import tuning

_MOST_RANKED = 2**17  # keys from which their quantiles are taken


class Split(NamedTuple):
    """A mask of the answers to fit, the answers to score, and the unit of each of those."""

    train: Array
    test: Answers
    test_units: Array


def hold_out(
    membership: csr_array, answers: Answers, *, several: bool, device: str = "cpu"
) -> list[Split]:
    """Hold out whole sets, rated pairs or questions; nothing if there are too few.

    With ``several``, a small study gets more than one split. They test on different units. The
    splits depend on the data alone, so that the seed does not decide what the search chooses.
    """
    rng = np.random.default_rng(0)
    n = len(answers)
    share = min(
        max(tuning.HELD_OUT_SHARE, min(tuning.SMALL_STUDY_SHARE, tuning.ENOUGH_HELD_OUT / n)),
        tuning.MOST_HELD_OUT / n,
    )
    n_splits = (
        int(np.clip(tuning.ENOUGH_HELD_OUT / (share * n) + 0.5, 1, 1 / tuning.SMALL_STUDY_SHARE))
        if several
        else 1
    )

    def usable(splits: Iterable[Split]) -> list[Split]:
        return [s for s in splits if len(s.test) and answers.touch_an_item(membership, s.train)]

    if answers.unit == "set" and (splits := usable(_split_sets(membership, answers, rng, several))):
        return splits
    item_keys = rng.integers(2**64, size=membership.shape[1], dtype=np.uint64)
    of_sets = set_keys(membership, item_keys)
    if answers.unit == "pair":
        # A comparison is held out as soon as either of its pairs is.
        keys = list(pair_keys(of_sets, answers.rows))
        share = max(share, tuning.HELD_OUT_SHARE)
    elif n > _MOST_RANKED and questions_of(answers) is None:
        # Each row is a question, and there are enough for their keys to be evenly spread.
        test, units = rows_with_low_keys(answers.rows, of_sets, share, device)
        train = np.ones(n, dtype=bool)
        train[test] = False
        return usable([Split(train, answers.take(test), units)])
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


def _split_sets(
    membership: csr_array, answers: Answers, rng: np.random.Generator, several: bool
) -> list[Split]:
    """Hold out the answers about some sets, if their items occur in other sets."""
    n_sets, n = membership.shape[0], len(answers)
    anchors = rng.permutation(in_use(answers.rows[:, 0], n_sets))
    n_splits = int(np.clip(tuning.ANSWERS_IN_FOLDS_OF_SETS // n, 1, 5)) if several else 1
    share = min(
        tuning.SMALL_STUDY_SHARE if n_splits > 1 else tuning.HELD_OUT_SHARE,
        tuning.MOST_HELD_OUT / n,
    )
    splits, n_placed, size = [], 0, max(1, int(share * len(anchors)))
    for k in range(n_splits):
        held = np.zeros(n_sets, dtype=bool)
        held[anchors[k * size : (k + 1) * size]] = True
        train = np.asarray(
            ~(held[answers.rows[:, 0]] | held[answers.rows[:, 1]] | held[answers.rows[:, 2]])
        )
        placed = membership @ (answers.times_asked(n_sets, train) @ membership) > 0
        test = answers.select(held[answers.rows[:, 0]])
        test = test.select(placed[test.rows].all(axis=1))
        splits.append(Split(train, test, test.rows[:, 0]))
        n_placed += int(placed[held].sum())
    return splits if n_placed >= n_splits * size / 2 else []
