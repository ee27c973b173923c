"""Whole responses: all that one person said to one question."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .answers import Answers
from .arrays import Array
from .comparisons import Comparisons, answers_of, check_comparisons, sets_of
from .keys import pair_keys, scramble, set_keys, shown_keys


class Responses(NamedTuple):
    """Untied ``answers``, whose ``question`` numbers the responses, and their keys."""

    answers: Answers
    weights: Array
    asked: Array  # equal for repeats of a question
    said: Array  # equal for equal responses


def whole_responses(data: Comparisons) -> Responses:
    """Group the triplets by question, except that votes on one triplet stay apart."""
    check_comparisons(data)
    answers = answers_of(data, ties=False).in_order()
    if answers.unit == "pair":
        raise ValueError("Rated pairs are not choices. Use score or triplet_error on them.")
    rows, keys, each = answers.rows, set_keys(sets_of(data).matrix), np.arange(len(answers))
    near, far = pair_keys(keys, rows)
    comparison = near + far

    question = each if answers.question is None else answers.question
    one_comparison = _constant(comparison, question)[question]
    label = np.where(one_comparison, question.max() + 1 + each, question)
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
    )


def _constant(values: Array, group: Array) -> Array:
    """Whether ``values`` are all the same within each group."""
    some = np.zeros(group.max() + 1, dtype=values.dtype)
    some[group] = values
    return np.asarray(np.bincount(group, values != some[group]) == 0)
