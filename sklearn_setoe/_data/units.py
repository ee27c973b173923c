"""The independent units of a study: participants where they are known, and questions otherwise."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .answers import Answers
from .arrays import Array
from .comparisons import Comparisons, stored_rows


class Units(NamedTuple):
    """The number of each question's unit, from 0 to ``n_units - 1``."""

    of_question: Array
    n_units: int
    are_people: bool

    @property
    def name(self) -> str:
        return "participants" if self.are_people else "questions"


def units_of(data: Comparisons) -> Units:
    """A question with no participant is its own unit, and so is each in a study of one person."""
    if (column := data.metadata.get("participant")) is not None:
        people, codes = number_labels(column)
        unknown = codes < 0
        codes[unknown] = len(people) + np.arange(np.count_nonzero(unknown))
        if people and codes.max() > 0:
            return Units(codes, int(codes.max()) + 1, True)
    return Units(np.arange(len(data)), len(data), False)


def answers_by_question(data: Comparisons) -> Answers:
    """Return the answers for fitting, closer pair first, each with the row of its question."""
    stored = stored_rows(data).choices
    return replace(stored, row=stored.question_of_shown).answers(ties=True).in_order()


def number_labels(column: Array) -> tuple[list[Any], Array]:
    """Return the labels in order of appearance, and each entry's place there: -1 if missing."""
    entries = column.tolist()
    labels = [label for label in dict.fromkeys(entries) if not _is_missing(label)]
    place = {label: i for i, label in enumerate(labels)}
    return labels, np.array([place.get(entry, -1) for entry in entries], dtype=np.intp)


def _is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label or label == "")
    except TypeError:  # pandas.NA
        return True
