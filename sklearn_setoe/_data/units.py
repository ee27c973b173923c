"""The independent units of a study: participants where they are known, and questions otherwise."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .arrays import Array
from .columns import check_length
from .comparisons import Comparisons
from .participants import number_participants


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
        check_length(np.asarray(column), "metadata['participant']", len(data), "question")
        people, codes = number_participants(column)
        unknown = codes < 0
        codes[unknown] = len(people) + np.arange(np.count_nonzero(unknown))
        if people and codes.max() > 0:
            return Units(codes, int(codes.max()) + 1, True)
    return Units(np.arange(len(data)), len(data), False)
