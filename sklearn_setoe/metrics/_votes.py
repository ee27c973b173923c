"""Counting how many different people gave each answer to a repeated question."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._data.arrays import Array
from .._data.comparisons import Comparisons, stored_rows
from .._data.keys import first_of_each, scramble
from .._data.participants import number_ids
from .._data.responses import Responses, count_options, whole_responses

FEWEST_QUESTIONS = 20  # with fewer, any pattern in the votes may be chance


class Votes(NamedTuple):
    """The votes on the questions that were answered more than once."""

    counts: Array  # for each answer that was given
    question: Array  # the question of each count
    weights: Array  # for each question
    n_options: Array  # for each question, the answers that it allows
    anonymous: bool  # whether no participant is named


def count_votes(data: Comparisons, responses: Responses | None = None) -> Votes:
    """Count ``responses``, by default the whole ones, leaving out all that are copies."""
    if responses is None:
        responses = whole_responses(data)
    person = people_of(data)[responses.row]
    said = responses.said + scramble(responses.asked)
    named = _first_of_each_person(responses, person)
    unnamed = _without_copies(data, responses, said, np.flatnonzero(person == 0))
    kept = np.concatenate([named, unnamed])
    votes = np.concatenate([np.ones(len(named)), _people_behind(responses, said, unnamed)])

    first, option = first_of_each(said[kept])
    example, question = first_of_each(responses.asked[kept][first])
    counts = np.bincount(option, votes)
    repeated = np.bincount(question, counts) > 1
    if not repeated.any():
        raise ValueError(
            "No question was answered twice by different people, so no noise ceiling can be "
            'estimated. Answers of one metadata["participant"] count once, and so do rows '
            "without one that are copies of each other."
        )
    n_options = count_options(responses.answers)[kept[first[example]]]
    return Votes(
        counts[repeated[question]],
        (np.cumsum(repeated) - 1)[question[repeated[question]]],
        np.bincount(question[option], responses.weights[kept])[repeated],
        np.maximum(n_options, np.bincount(question))[repeated],
        anonymous=len(named) == 0,
    )


def people_of(data: Comparisons) -> Array:
    """Give each row its participant's key, or 0 if that is unknown."""
    if "participant" not in data.metadata:
        return np.zeros(len(data), dtype=np.uint64)
    return id_keys(data.metadata["participant"])


def id_keys(ids: Array) -> Array:
    """Give ids of any type a key each, and missing ones 0."""
    return scramble(scramble((number_ids(ids)[1] + 1).astype(np.uint64)))


def _first_of_each_person(responses: Responses, person: Array) -> Array:
    """Return where each named person first answered each question."""
    named = np.flatnonzero(person)
    # One person's votes in one row have no order, so one of them is drawn.
    draw = np.random.default_rng(0).exponential(size=len(named)) / responses.weights[named]
    named = named[np.lexsort((draw, responses.row[named]))]
    return np.asarray(named[first_of_each(scramble(responses.asked[named]) + person[named])[0]])


def _without_copies(data: Comparisons, responses: Responses, said: Array, which: Array) -> Array:
    """Leave out of ``which`` the responses that are seen to be copies, whoever gave them."""
    # A row that was selected twice has kept its id.
    ids = np.zeros(len(data), dtype=np.uint64)
    ids[stored_rows(data).question_of_shown] = id_keys(data.question)
    which = which[first_of_each(said[which] + ids[responses.row[which]])[0]]
    if len(np.unique(responses.asked[which])) < FEWEST_QUESTIONS:
        return which
    # Joining gives new ids, but a study joined to itself has every row equally often again.
    keys = said[which] + scramble(responses.weights[which].view(np.uint64))
    copies = np.gcd.reduce(np.unique(keys, return_counts=True)[1])
    return np.sort(which[np.argsort(keys, kind="stable")[::copies]])


def _people_behind(responses: Responses, said: Array, which: Array) -> Array:
    """Return how many people each response stands for: its weight in a tally, or else 1."""
    weights, voted = responses.weights[which], responses.voted[which]
    listed_singly = len(np.unique(said[which])) < len(which)
    counts = np.where(voted | (not listed_singly), weights, 1.0)
    if _whole(counts):
        return np.round(counts)
    # Only votes put both answers to a triplet in one row.
    places = (responses.asked + responses.row.astype(np.uint64))[which][voted]
    if len(np.unique(places)) == len(places):
        return np.ones(len(which))
    if _whole(scaled := weights / weights.min()):
        return np.asarray(np.round(scaled))
    raise ValueError(
        "The votes are not whole numbers, so the people behind them cannot be counted. For a "
        "noise ceiling, pass counts to from_votes, and no weights."
    )


def _whole(values: Array) -> bool:
    return bool(np.allclose(values, np.round(values), rtol=1e-9, atol=0))
