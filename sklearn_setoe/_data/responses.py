"""Whole responses: all that one person said to one question."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import comb, perm

from .answers import Answers
from .arrays import Array
from .comparisons import Comparisons, check_comparisons, sets_of, stored_rows
from .keys import pair_keys, scramble, set_keys, shown_keys
from .storage import Choices

_MOST_OPTIONS = 1e6  # no study has the repeats to tell more from this many


class Responses(NamedTuple):
    """Answers without ties, grouped into responses by ``answers.question``."""

    answers: Answers
    weights: Array
    asked: Array  # a hash of each response's question, equal for its repeats
    said: Array  # equal for equal responses
    row: Array  # where in the Comparisons each is
    voted: Array  # whether it is stored as from_votes does, with its count for a weight


def whole_responses(data: Comparisons, *, singly: bool = False) -> Responses:
    """Group the triplets by question, except that votes on one triplet stay apart.

    With ``singly``, each triplet is a response, as it is in ``score``.
    """
    check_comparisons(data)
    stored = stored_rows(data)
    if not isinstance(stored, Choices):
        raise ValueError("Rated pairs are not choices. Use score or triplet_error on them.")
    answers = replace(stored, row=stored.question_of_shown).answers(ties=False).in_order()
    rows, keys, each = answers.rows, set_keys(sets_of(data).matrix), np.arange(len(answers))
    near, far = pair_keys(keys, rows)
    comparison = near + far

    question = np.asarray(answers.question)
    one_comparison = _constant(comparison, question)[question]
    label = np.where(one_comparison | singly, question.max() + 1 + each, question)
    _, first, response = np.unique(label, return_index=True, return_inverse=True)
    sizes = np.bincount(response)

    # An odd one out has no one anchor; a grid or a ranking does.
    anchor = keys[rows[first, 0]] * _constant(rows[:, 0], response)
    asked = shown_keys(keys, rows, response) + scramble(anchor + sizes.astype(np.uint64))
    said = np.zeros(len(first), dtype=np.uint64)
    np.add.at(said, response, scramble(near + scramble(far)))
    return Responses(
        Answers(rows, None, response),
        np.bincount(response, answers.weights) / sizes,
        np.where(sizes == 1, comparison[first], asked),
        said,
        question[first],
        one_comparison[first] & (stored.row is not None),
    )


def count_options(answers: Answers) -> Array:
    """Tell from the triplets of each response how many responses its question allows."""
    rows, response = answers.rows, np.asarray(answers.question)
    sizes = np.bincount(response)
    any_way = 2.0 ** np.minimum(sizes, 64)
    if rows.shape[1] == 4 or sizes.max() == 1:
        return np.asarray(np.minimum(any_way, _MOST_OPTIONS))

    def distinct(columns: slice) -> Array:
        n_sets = int(rows.max()) + 1
        places = np.unique(response[:, None].astype(np.int64) * n_sets + rows[:, columns])
        return np.bincount(places // n_sets)

    anchors, picked, offered = distinct(slice(1)), distinct(slice(1, 2)), distinct(slice(1, 3))
    kinds = [
        (sizes == 1, 2),
        ((anchors == 1) & (sizes == picked * (offered - picked)), comb(offered, picked)),  # a grid
        (anchors == 1, perm(offered, picked)),  # a ranking, of all or of the first few
        (sizes == anchors * (anchors - 1), anchors + 1),  # the odd one out, or the most central
    ]
    options = np.select([fits for fits, _ in kinds], [number for _, number in kinds], any_way)
    return np.asarray(np.clip(options, 2, _MOST_OPTIONS))


def _constant(values: Array, group: Array) -> Array:
    """Whether ``values`` are all the same within each group."""
    some = np.zeros(group.max() + 1, dtype=values.dtype)
    some[group] = values
    return np.asarray(np.bincount(group, values != some[group]) == 0)
