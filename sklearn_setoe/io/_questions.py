"""Which rows of a table belong to one question."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._data.arrays import Array
from ._cells import factorised, heading
from ._columns import Roles
from ._table import Table

_QUESTION_HEADINGS = ("question", "questionid", "screen")
_PERSON = re.compile(r"participant|subj|worker|rater|observer|person|user|session|who$|p?uid$|pid$")


class Questions(NamedTuple):
    """The question of each row, numbered as they appear, and the first row of each."""

    of_row: Array
    first: Array

    @classmethod
    def by(cls, *columns: Array) -> Questions:
        """Group the rows that agree in all ``columns``."""
        keys = _small_numbers(columns[0])
        for column in map(_small_numbers, columns[1:]):
            keys = _small_numbers(keys * (column.max() + 1) + column)
        in_order = keys[0] == 0 and np.isin(np.diff(keys), (0, 1), kind="sort").all()
        of_row = keys if in_order else _numbered(keys)
        return cls(of_row, np.flatnonzero(np.diff(np.maximum.accumulate(of_row), prepend=-1)))

    def __len__(self) -> int:
        return len(self.first)

    def agree_on(self, values: Array) -> Array:
        """Whether each question has one value in all its rows."""
        codes = _small_numbers(values)
        return np.equal(np.bincount(self.of_row, codes != codes[self.first][self.of_row]), 0)

    def per_question(self, values: Array) -> Array:
        """Return each question's value, or if rows differ in it, a tuple of their values."""
        if len(self) == len(values):
            return values
        if self.agree_on(values).all():
            return np.asarray(values[self.first])
        ends = np.bincount(self.of_row).cumsum()[:-1]
        parts = np.split(values[np.argsort(self.of_row, kind="stable")], ends)
        return np.fromiter((tuple(part.tolist()) for part in parts), object, len(self))


def _small_numbers(values: Array) -> Array:
    """Return equal numbers for equal values, from 0 to below their count."""
    if values.dtype.kind in "ib" and int(values.max()) - int(values.min()) < len(values):
        return values.astype(np.int64) - int(values.min())
    return _numbered(values)


def _numbered(values: Array) -> Array:
    try:
        return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])
    except TypeError:  # lists cannot be hashed
        return _numbered(factorised(pd.Series(values))[0])


def find_questions(
    table: Table, roles: Roles, rows: Array, metadata: dict[int, Array], *, may_group: bool
) -> tuple[int, Questions] | None:
    """Return the column of the questions' ids and the questions, if the table has such a column.

    ``rows`` are the triplets or quadruples. Two people never share a question, so ids may start
    anew for each. A column that the caller did not name must be confirmed by the rows. Unless it
    ``may_group``, the column only counts if it gives each row an id of its own.
    """
    titles, named = table.titles, roles.other.get("question")
    if "question" in roles.other:
        candidates = [] if named is None else [named]
    else:
        candidates = [c for c in metadata if heading(titles[c]) in _QUESTION_HEADINGS]
    for column in candidates:
        filled = ~table.blank(column)
        if named is not None:
            table.check(filled, column, "the id of a question")
        elif not filled.all() or table.row(0)[column].endswith("?"):  # the wording, not an id
            continue
        people = [
            values
            for c, values in metadata.items()
            if c == roles.other.get("participant") or _PERSON.match(heading(titles[c]))
        ]
        questions = Questions.by(metadata[column], *people)
        if len(questions) == len(rows):
            return column, questions
        if not may_group:
            continue
        varying = [c for c, values in metadata.items() if not questions.agree_on(values).all()]
        # Row numbers and time stamps differ in every row, and so say nothing of questions.
        telling = [c for c in varying if _numbered(metadata[c]).max() + 1 < len(rows)]
        written = roles.from_to_frame and column == roles.main[0] - 1
        are_ids = named is not None or (written and _are_ids(questions, metadata[column]))
        if are_ids and not telling:
            return column, questions
        ties = [table.cells[c].to_numpy() for role, c in roles.other.items() if role == "tie"]
        alike = _look_like_questions(questions, rows)
        if alike and varying:  # a question does not hold a triplet twice
            alike = len(Questions.by(questions.of_row, *rows.T, *ties)) == len(rows)
        if alike and (not telling or named is not None):
            return column, questions
        one_word = len(questions) == 1 and not re.search("[0-9]", table.row(0)[column])
        if written and not telling and not one_word:
            raise table.error(
                None,
                "the column 'question' has few values, each in many rows. If those rows are one "
                "question, pass columns={'question': 'question'}. If each row is a question, pass "
                "columns={'question': None}.",
            )
        if alike or named is not None:
            raise table.error(
                None,
                f"the rows of one {titles[column]!r} differ in {titles[telling[0]]!r}. If that "
                f"tells people apart, pass participant={titles[telling[0]]!r}. "
                + f"If they are one question, pass columns={{'question': {titles[column]!r}}}. "
                * alike
                + "If each row is a question, pass columns={'question': None}.",
            )
        finer = Questions.by(questions.of_row, *(metadata[c] for c in telling))
        if telling and 2 * len(finer) <= len(rows) and _look_like_questions(finer, rows):
            return column, finer
    return None


def _look_like_questions(questions: Questions, rows: Array) -> bool:
    """Whether each question's triplets have one anchor, are about the same sets, or single one out.

    Beside an odd one out or a most central set, each of the others takes both places in turn.
    """
    alike = questions.agree_on(rows[:, 0])
    alike |= np.all([questions.agree_on(column) for column in np.sort(rows, axis=1).T], axis=0)
    for single, other in [(1, 2), (2, 1)] if rows.shape[1] == 3 else []:
        in_turn = np.bincount(questions.of_row, rows[:, 0] - rows[:, other]) == 0
        alike |= in_turn & questions.agree_on(rows[:, single])
    return bool(alike.all())


def _are_ids(questions: Questions, values: Array) -> bool:
    """Whether these number the questions. A few values in many rows may name conditions."""
    small = np.bincount(questions.of_row).max() <= 2 * len(questions)
    return bool(small or set(values[questions.first].tolist()) == set(range(len(questions))))
