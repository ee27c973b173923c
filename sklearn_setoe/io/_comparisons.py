"""From a table of answers to a Comparisons."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._input.comparisons import Comparisons
from .._input.keys import first_of_each
from .._input.sets import read_sets
from .._input.storage import Choices
from .._records import Array, renumber
from ._cells import MISSING_WORDS, as_metadata, as_names, heading, text_of, warn_of_twins
from ._columns import find_roles, match_header, name_columns, read_roles
from ._next import read_next
from ._table import Table, read_table, suffixes

_SIDE_WORDS = (("left", "l"), ("right", "r"))
_QUESTION_HEADINGS = ("question", "questionid", "screen")


class LeftOutWarning(UserWarning):
    """Some rows of a file are not answers to fit. ``left_out`` holds them."""


def read_comparisons(
    path_or_frame: Any,
    *,
    sets: Any = None,
    columns: Any = None,
    sides: tuple[Any, Any] | None = None,
    header: bool | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Comparisons:
    """Read answers from a survey tool's export, a spreadsheet or a data frame.

    Cells are names, never positions: "007", "7" and "NA" are three items. Unanswered
    rows, and attention checks that show one name twice, are left out with a
    :class:`LeftOutWarning`. :doc:`/answers` lists the layouts that are recognised.

    Parameters
    ----------
    path_or_frame : path, file object or DataFrame
        Delimited text, which may be compressed; a workbook; or NEXT's JSON.
    sets : Series or dict, default=None
        The items of each name, as from :func:`read_sets`. By default each name is one item.
    columns : list or dict, default=None
        The columns ``[anchor, closer, farther]`` or ``[anchor, left, right, answer]``: by
        name, or without a header by position. A dict has those roles as keys, and may add
        "question" (rows of one question share an id), "weight" and "tie".
    sides : (left, right), default=None
        The codes in the answer column, such as ``(1, 2)``. By default it holds the chosen
        name, or the words left and right.
    header : bool, default=None
        False says that the first row is an answer, however it looks.
    sep : str, default=None
        The separator, one character. By default it is found.
    sheet : str, default=None
        The sheet of a workbook. By default the only one with a table.
    encoding : str, default="utf-8"
        The encoding of text.

    Returns
    -------
    Comparisons
        With the other columns as ``metadata``, the sets' ``names``, and the rows that
        were ``left_out``.

    Raises
    ------
    ValueError
        If the file is ambiguous. The message gives the line and the cause.

    Examples
    --------
    >>> from io import StringIO
    >>> from sklearn_setoe.io import read_comparisons
    >>> export = StringIO("Who;Center;Left;Right;Answer\\np1;cat;car;dog;dog")
    >>> read_comparisons(export).to_frame()
       question anchor closer farther Who
    0         0    cat    dog     car  p1
    """
    named = read_roles(columns)

    def recognise(cells: Sequence[str]) -> list[int] | None:
        roles = None if header is False else match_header(cells, named)
        return None if roles is None else name_columns(roles)

    if not isinstance(path_or_frame, pd.DataFrame) and ".json" in suffixes(path_or_frame):
        table = read_next(path_or_frame, encoding)
    else:
        table = read_table(path_or_frame, recognise, sep=sep, sheet=sheet, encoding=encoding)
    roles = find_roles(table, named, header)
    shown = name_columns(roles)
    codes, names = as_names(table.cells[column] for column in shown)
    if table.header is not None:  # files that were joined repeat their header
        again = np.all(
            [(names == table.header[c])[row] for c, row in zip(shown, codes, strict=True)],
            0,
        )
        if again.any():
            table, codes = replace(table, cells=table.cells[~again]), codes[:, ~again]

    rows, answered = _oriented(table, codes, names, sides)
    anchor, closer, farther = rows
    is_check = answered & ((anchor == closer) | (anchor == farther) | (closer == farther))
    titles = _titles(table)
    left_out = {
        reason: table.cells[mask].set_axis(titles, axis=1).rename_axis(table.unit)
        for reason, mask in [("unanswered", ~answered), ("attention checks", is_check)]
        if mask.any()
    }
    report = ", ".join(f"{len(found)} {reason}" for reason, found in left_out.items())
    if left_out:
        kept = answered & ~is_check
        table, rows = replace(table, cells=table.cells[kept]), rows[:, kept]
    if len(table.cells) == 0:
        raise table.error(None, f"there is no answer to fit ({report or 'no rows'}).")

    used, rows = renumber(rows, len(names))
    data = _assembled(table, roles, rows.T, names[used], sets)
    data.left_out = left_out
    if sets is None:
        warn_of_twins(names[used].tolist(), table.source)
    if left_out:
        message = f"{table.source}: rows left out: {report}. The result's left_out holds them."
        warnings.warn(message, LeftOutWarning, stacklevel=2)
    return data


def _titles(table: Table) -> list[str]:
    """Give each column a name of its own."""
    titles: list[str] = []
    for number, name in enumerate(table.header or [""] * table.cells.shape[1]):
        titles.append(name if name and name not in titles else f"{name or 'column'}_{number}")
    return titles


def _oriented(table: Table, codes: Array, names: Array, sides: Any) -> tuple[Array, Array]:
    """Return anchor, closer and farther as three rows, and which were answered."""

    def is_one_of(words: Sequence[str]) -> Array:
        return np.array([name.casefold() in words for name in names])

    missing = is_one_of(MISSING_WORDS)
    if len(codes) == 3:
        blank = (codes[1:] == 0).any(axis=0)
        answered = ~blank & ~((codes[1] == codes[2]) & missing[codes[1]])
    else:
        anchor, left, right, answer = codes
        first, second = (answer == left) & (answer > 0), (answer == right) & (answer > 0)
        words = _SIDE_WORDS if sides is None else [(text_of(side).casefold(),) for side in sides]
        by_word = [is_one_of(side)[answer] for side in words]
        by_name_fails = not (first | second | missing[answer]).all()
        if sides is not None or (by_name_fails and np.sum(by_word) > np.sum(first | second)):
            first, second = by_word
        answered = first | second
        if (odd := ~answered & ~missing[answer]).any():
            row = int(odd.argmax())
            options = names[codes[1:3, row]].tolist() if sides is None else list(sides)
            raise table.error(
                row,
                f"the answer {names[answer[row]]!r} is neither {options[0]!r} nor "
                f"{options[1]!r}. If answers are codes, pass sides=(left, right); empty the "
                "cell if it is no answer.",
            )
        codes = np.array([anchor, np.where(first, left, right), np.where(first, right, left)])
    if (gaps := answered & (codes == 0).any(axis=0)).any():
        raise table.error(
            int(gaps.argmax()), "there is an answer, but a name that it compares is empty."
        )
    return codes, answered


def _assembled(
    table: Table, roles: dict[str, int], rows: Array, names: Array, sets: Any
) -> Comparisons:
    """Build the result from rows of anchor, closer and farther, as places in ``names``."""
    if sets is None:
        members = names[:, None].tolist()
    else:
        members, rows, names = _looked_up(table, rows, names, sets)
    taken = {column for role, column in roles.items() if role != "question"}
    metadata = {
        title: as_metadata(table.cells[column])
        for column, title in enumerate(_titles(table))
        if column not in taken
    }
    weights, labels = None, np.ones(len(rows), dtype=np.int8)
    if "weight" in roles:
        weights = pd.to_numeric(table.cells[roles["weight"]], errors="coerce").to_numpy(
            float, copy=True
        )
        _check(
            table,
            roles["weight"],
            np.isfinite(weights) & (weights >= 0),
            "a weight of 0 or more",
        )
    if "tie" in roles:
        (codes,), words = as_names([table.cells[roles["tie"]]])
        meaning = {"true": 0, "1": 0, "yes": 0, "false": 1, "0": 1, "no": 1, "": 1}
        labels = np.array([meaning.get(word.casefold(), -1) for word in words], np.int8)[codes]
        _check(table, roles["tie"], labels >= 0, "true or false, for a tie")

    ids, row = _questions(table, roles, rows, metadata)
    choices = Choices(np.ascontiguousarray(rows, dtype=np.int32), labels, weights, row)
    data = Comparisons._new(members, read_sets(members), choices, None, metadata)
    data.names, data._ids = names, ids
    return data


def _check(table: Table, column: int, good: Array, expected: str) -> None:
    if not good.all():
        row = int(good.argmin())
        raise table.error(row, f"{table.row(row)[column]!r} is not {expected}.")


def _questions(
    table: Table, roles: dict[str, int], rows: Array, metadata: dict[str, Array]
) -> tuple[Array | None, Array | None]:
    """Return the questions' ids and each row's place among them, if a column gives them.

    A column that the caller did not name counts only if the rows of each id look like
    one question: on one anchor or the same three sets, and with the same metadata.
    """
    titles = _titles(table)
    found = [c for c, title in enumerate(titles) if heading(title) in _QUESTION_HEADINGS]
    for column in [roles["question"]] if "question" in roles else found:
        (codes,), _ = as_names([table.cells[column]])
        first, row = first_of_each(codes)
        if "question" in roles:
            _check(table, column, codes > 0, "the id of a question")
        else:
            lead = first[row]
            shown = np.sort(rows, axis=1)
            alike = (rows[lead, 0] == rows[:, 0]) | (shown[lead] == shown).all(axis=1)
            others = (pd.factorize(values)[0] for values in metadata.values())
            if not (codes.all() and alike.all() and all((v[lead] == v).all() for v in others)):
                continue
        ids = metadata[titles[column]][first]
        if titles[column] == "question":  # to_frame writes that column itself
            del metadata["question"]
        return ids, row
    return None, None


def _looked_up(
    table: Table, rows: Array, names: Array, sets: Any
) -> tuple[list[Any], Array, Array]:
    """Return the members of all ``sets``, the rows as numbers of those, and their names."""
    if not isinstance(sets, Mapping | pd.Series):
        raise TypeError(
            f"sets must give the items of each name, got a {type(sets).__name__}. A file "
            "holds names, not positions: pass a dict, or the result of read_sets."
        )
    given = pd.Index([text_of(name) for name, _ in sets.items()], dtype=object)
    if not given.is_unique:
        raise ValueError(f"sets has the name {given[given.duplicated()][0]!r} twice.")
    numbers = given.get_indexer(names)[rows]
    if (numbers < 0).any():
        row, column = np.argwhere(numbers < 0)[0]
        raise table.error(
            int(row),
            f"{names[rows[row, column]]!r} is not among the {len(given)} names in sets, "
            f"such as {given[:3].tolist()}. Add it, or spell it as it is there.",
        )
    return [members for _, members in sets.items()], numbers, given.to_numpy()
