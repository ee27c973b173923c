"""From a table of answers to a Comparisons."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._data.comparisons import Comparisons
from ._answers import read_responses
from ._assembly import assemble
from ._cells import text_of, warn_of_twins
from ._checks import marked_checks
from ._columns import FEWEST_SHOWN, FIXED_SIZE, RATINGS, ROLE_WORDS, Roles
from ._headers import refuse_stray_header, repeated_headers
from ._lists import Names, find_lists
from ._matrix import as_pairs
from ._sources import read_table
from ._table import Table


class LeftOutWarning(UserWarning):
    """Some rows of a file are not answers to fit. ``left_out`` holds them."""


def read_comparisons(
    path_or_frame: Any,
    *,
    kind: str = "triplet",
    sets: Any = None,
    columns: Any = None,
    sides: Sequence[Any] | None = None,
    participant: str | int | None = None,
    item_sep: str | None = None,
    missing: Collection[str] | None = None,
    header: bool | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Comparisons:
    """Read answers from a survey tool's export, a spreadsheet or a data frame.

    A table that can be read in more than one way is refused, with the argument that selects
    each. Cells are names: "007", "7" and "NA" are three items. Unanswered rows, attention
    checks that show one name twice, and other trials are left out with a
    :class:`LeftOutWarning`. :doc:`/files` gives the call for each survey tool.

    Parameters
    ----------
    path_or_frame : path, file object or DataFrame
        Delimited text or JSON, which may be compressed, or a workbook.
    kind : str, default="triplet"
        The question: "triplet", "quadruple", "odd_one_out", "most_central", "selection",
        "ranking", "distance" or "similarity". The last two also read a square matrix.
    sets : Series or dict, default=None
        The items of each name, as from :func:`read_sets`. By default each name is one item.
    columns : list or dict, default=None
        The columns of what was shown, in order, and then that of the answer: by name, or by
        position from 0. A cell may list several options. Without an answer column, the order
        is the answer, as in ``[anchor, closer, farther]``. A dict has the keys "shown" and
        "answer", or those of a triplet ("anchor", "closer", "farther" or "anchor", "left",
        "right", "answer"), and may add "question" (rows of one question share an id),
        "weight" and "tie". For a ranking that gives each option's rank, "ranks" lists those
        columns in the place of "answer".
    sides : sequence, default=None
        The code of each option in the answer column, such as ``(1, 2)``. For quadruples, the
        codes for (first pair more alike, second pair more alike). By default an answer is the
        chosen name, the heading of its column, "left" or "right", or among options in one
        cell its position from 0.
    participant : str or int, default=None
        The column that becomes ``metadata["participant"]``.
    item_sep : str, default=None
        The separator between several names in one cell. Lists in brackets need none.
    missing : list of str, default=None
        Cells that count as empty, such as ``["timeout"]``.
    header : bool, default=None
        Whether the first row names the columns. By default the table must show it.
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
    >>> read_comparisons(export, participant="Who").to_frame()
       question anchor closer farther participant
    0         0    cat    dog     car          p1
    """
    roles = Roles.from_arguments(kind, columns, participant)

    def is_header(cells: Sequence[str]) -> bool:
        return header is not False and roles.is_header(cells)

    may_be_matrix = kind in RATINGS and not roles.main and not roles.other
    source = _with_row_names(path_or_frame) if may_be_matrix else path_or_frame
    table = read_table(source, is_header, sep=sep, sheet=sheet, encoding=encoding)
    table = table.emptied(missing).located(is_header, min(3, len(roles.main) or 3))
    if may_be_matrix and (pairs := as_pairs(table, kind, header)):
        table = pairs
    by_name = any(isinstance(column, str) for column in roles.main)
    table, roles = roles.resolved(table, header, sides)

    cells = _read_names(table, roles, item_sep)
    if len(again := repeated_headers(table, cells.firsts(), cells.names, ROLE_WORDS)):
        table = table.select(np.delete(np.arange(len(table)), again))
        cells = _read_names(table, roles, item_sep)
    if len(table) == 0:
        raise table.error(None, "there is no row of data.")
    responses = read_responses(table, roles, cells, sides, missing_given=missing is not None)

    left_out = {
        reason: table.cells[rows].set_axis(table.titles, axis=1).rename_axis(table.unit)
        for reason, rows in responses.left_out.items()
    }
    if (checks := left_out.get("attention checks")) is not None:
        left_out["attention checks"] = marked_checks(checks, table, roles, responses)
    report = ", ".join(f"{len(rows)} {reason}" for reason, rows in left_out.items())
    if left_out:
        kept = np.flatnonzero(~np.any(list(responses.left_out.values()), axis=0))
        table, responses = table.select(kept), responses.select(kept)
    if len(table) == 0:
        raise table.error(None, f"there is no answer to fit ({report}). Check kind= and columns=.")
    if header is None and not roles.from_to_frame:
        refuse_stray_header(table, responses.shown, may_be_first=by_name)

    data = assemble(table, roles, responses, cells.names, sets)
    data.left_out = left_out
    if sets is None:
        warn_of_twins(np.asarray(data.names).tolist(), table.source)
    if left_out:
        message = f"{table.source}: rows left out: {report}. The result's left_out holds them."
        warnings.warn(message, LeftOutWarning, stacklevel=2)
    return data


def _read_names(table: Table, roles: Roles, item_sep: str | None) -> Names:
    columns, fewest = roles.main[: -1 if roles.kind in RATINGS else None], FEWEST_SHOWN[roles.kind]
    if roles.planned or roles.from_to_frame:
        return Names.read(table, columns, fewest, None)
    shares = _list_columns(roles)
    return Names.read(table, columns, 0, lambda texts: find_lists(texts, item_sep, fewest, shares))


def _list_columns(roles: Roles) -> dict[int, float]:
    """Return the columns in which "fig yam" could be a list, and the share of lists to expect."""
    n_columns = len(roles.main)
    if roles.kind not in FIXED_SIZE:
        return dict.fromkeys(range(n_columns), 0.25)
    if roles.by_header or n_columns > FEWEST_SHOWN[roles.kind]:
        return {}
    return dict.fromkeys(
        [1] if (roles.kind, n_columns) == ("triplet", 3) else range(n_columns), 0.6
    )


def _with_row_names(source: Any) -> Any:
    """Make the index of a square frame its first column, if it holds the columns' names."""
    if isinstance(source, pd.DataFrame) and len(source) == source.shape[1]:
        names = list(map(text_of, source.index))
        if set(names) == set(map(text_of, source.columns)) and names != ["0", "1", "2"]:
            return source.rename(columns=text_of).reset_index(names="", allow_duplicates=True)
    return source
