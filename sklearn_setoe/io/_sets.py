"""From a long or a wide table to the items of each named set."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._parameters import Rule
from .._records import Array
from ._cells import as_names, find_column, heading, warn_of_twins
from ._table import Table, read_table

_MARKS = {
    "1": True,
    "true": True,
    "yes": True,
    "x": True,
    "0": False,
    "false": False,
    "no": False,
    "": False,
}
_SET_WORDS = (
    "set",
    "setid",
    "dish",
    "recipe",
    "mixture",
    "basket",
    "document",
    "name",
    "id",
)
_ITEM_WORDS = ("item", "itemid", "member", "ingredient", "molecule", "product", "word")
_AMOUNT = re.compile(r"[0-9.,]*")
_SLOT = re.compile(r"(.*?)[0-9]+")
_LIST = re.compile(r".*[,;|].*|[0-9]+( +[0-9]+)+")


def read_sets(
    path_or_frame: Any,
    *,
    columns: Sequence[str] | None = None,
    item_sep: str | None = None,
    header: bool | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> pd.Series:
    """Read the items of named sets, to pass as ``sets=`` or to an estimator.

    The first column names the set. A *long* table has one item in each row. A *wide*
    one has one set in each row: its items side by side, or a column for each item
    with 1 or 0 (or x, yes, true). All cells are names, never positions.

    Parameters
    ----------
    path_or_frame : path, file object or DataFrame
        Delimited text, which may be compressed, or a workbook.
    columns : list of str, default=None
        The column of the sets' names, then those that hold items. By default "set"
        and "item" (or "dish" and "ingredient", and the like), or else all.
    item_sep : str, default=None
        The separator between several items in one cell.
    header : bool, default=None
        Whether the first row names the columns. By default it does, unless one of its
        cells comes again below.
    sep, sheet, encoding
        As in :func:`read_comparisons`.

    Returns
    -------
    Series
        A list of items for each set, indexed by name in order of appearance.

    Examples
    --------
    >>> from io import StringIO
    >>> from sklearn_setoe.io import read_sets
    >>> read_sets(StringIO("dish,ingredient\\nsoup,leek\\nsoup,salt\\ntoast,bread")).to_dict()
    {'soup': ['leek', 'salt'], 'toast': ['bread']}
    """
    several = isinstance(columns, list | tuple) and len(columns) > 1
    Rule((None,), lambda _: several, "a list of two or more names").check("columns", columns)
    wanted = [(heading(str(name)),) for name in columns] if columns else [_SET_WORDS, _ITEM_WORDS]

    def find(cells: Sequence[str]) -> list[int]:
        headings = list(map(heading, cells))
        found = [find_column(headings, words) for words in wanted]
        return found if header is not False and min(found) >= 0 else []

    source = path_or_frame
    if isinstance(source, pd.DataFrame) and not pd.api.types.is_integer_dtype(source.index):
        source = source.reset_index()
    table = read_table(
        source,
        lambda cells: range(len(cells)) if find(cells) else None,
        sep=sep,
        sheet=sheet,
        encoding=encoding,
    )
    found = find(table.header or [])
    if table.header is not None and found:
        chosen = _with_their_like(table, table.header, found, named=columns is not None)
        table = replace(table, cells=table.cells[chosen], header=[table.header[c] for c in chosen])
    elif columns is not None:
        raise table.error(
            None,
            f"no header has the columns {columns}; found {table.header or table.row(0)}.",
        )
    if table.cells.shape[1] < 2:
        raise table.error(0, f"{table.row(0)} is one column. Pass sep=, or add the sets' names.")

    codes, names = as_names(table.cells[column] for column in table.cells)
    if table.header is None and (_starts_with_a_header(codes, names) if header is None else header):
        table = replace(table, cells=table.cells.iloc[1:], header=table.row(0))
        codes = codes[:, 1:]
    if table.header is not None and _starts_with_row_names(table.header, codes, names):
        table, codes = replace(table, header=list(filter(None, table.header))), codes[1:]
    if not codes[0].all():
        raise table.error(int(codes[0].argmin()), "the set has no name. Fill it in on every row.")

    row, item = _members(table, codes, names, chosen=bool(found))
    if len(item) == 0:
        raise table.error(None, "no set has an item.")
    if item_sep is None and len(codes) == 2 and len(set(codes[0])) == len(codes[0]):
        lists = np.array([bool(_LIST.fullmatch(cell)) for cell in item])
        if 2 * lists.sum() > len(lists):
            first = int(lists.argmax())
            raise table.error(
                int(row[first]),
                f"{item[first]!r} looks like several items. Pass item_sep=.",
            )
    members: dict[str, dict[str, None]] = {name: {} for name in names[codes[0]]}
    for name, cell in zip(names[codes[0, row]], item, strict=True):
        for part in map(str.strip, cell.split(item_sep)) if item_sep else [cell]:
            if part:
                members[name][part] = None
    warn_of_twins(list(members), table.source)
    warn_of_twins(sorted(set().union(*members.values())), table.source)
    return pd.Series({name: list(items) for name, items in members.items()}, dtype=object)


def _with_their_like(
    table: Table, header: list[str], found: list[int], *, named: bool
) -> list[int]:
    """Return the sets' column and all that hold items, of which ``found`` may be only some.

    A wide table may repeat its heading, which pandas numbers as "item.1". In a table of marks,
    "word" or "product" is the name of one item among others.
    """
    sets, *items = found
    others = [column for column in table.cells if column != sets]
    if not named and len(others) > 1 and _are_marks(*as_names(table.cells[c] for c in others)):
        return [sets, *others]
    like = [re.escape(heading(header[column])) + ("" if named else "[0-9]*") for column in items]
    more = [
        c for c in others if c not in items and re.fullmatch("|".join(like), heading(header[c]))
    ]
    return [sets, *items, *more]


def _starts_with_a_header(codes: Array, names: Array) -> bool:
    """A header's cells do not come again, except for numbered columns of marks."""
    first, rest = codes[:, 0], codes[:, 1:]
    if len(codes) > 2 and _are_marks(rest[1:], names) and not _are_marks(first[1:], names):
        return True
    filled = first[first > 0]
    return rest.size > 0 and not (
        np.isin(filled, rest).any() or all(n.isdigit() for n in names[filled])
    )


def _starts_with_row_names(header: list[str], codes: Array, names: Array) -> bool:
    """R and pandas number the rows, and give that column an empty heading or none."""
    if header.count("") != 1 or len(codes) < 3 or _are_marks(codes[1:], names):
        return False
    if header[0] and (header[-1] or not codes[-1].all()):
        return False
    numbers = names[codes[0]].tolist()
    return any(numbers == [str(i + start) for i in range(len(numbers))] for start in (0, 1))


def _are_marks(codes: Array, names: Array) -> bool:
    return all(name.casefold() in _MARKS for name in names[np.unique(codes)])


def _members(table: Table, codes: Array, names: Array, *, chosen: bool) -> tuple[Array, Array]:
    """Return the row and the name of each item in the table."""
    cells, titles = (
        codes[1:].T,
        np.array((table.header or [""] * len(codes))[1:], dtype=object),
    )
    if len(titles) > 1:
        repeats = pd.Series(codes[0]).duplicated().to_numpy()
        if repeats.any() and not chosen:
            again = int(repeats.argmax())
            raise table.error(
                again,
                f"the set {names[codes[0, again]]!r} comes again, as in a long table, but there "
                f"are {len(codes)} columns. Name them: columns=[set, item].",
            )
        if table.header is not None and _are_marks(cells, names):
            row, column = np.nonzero(
                np.array([_MARKS.get(n.casefold(), False) for n in names])[cells]
            )
            return row, titles[column]

        # Numbered headings, such as item1 and item2, say that the cells are items.
        stems = [
            (match and match[1]) or None for match in map(_SLOT.fullmatch, map(heading, titles))
        ]
        slots = np.array([stem is not None and stems.count(stem) > 1 for stem in stems]) | (
            titles == ""
        )
        amounts = np.array([bool(_AMOUNT.fullmatch(name)) for name in names])[cells].all(axis=0)
        odd = ~slots & cells.any(axis=0) & (amounts | (slots & (titles != "")).any())
        if odd.any() and not chosen:
            raise table.error(
                None,
                f"the column {titles[odd][0]!r} does not seem to hold items. Name those that "
                "do: columns=[set, item, ...]. Amounts belong in a sparse membership matrix.",
            )
    row, column = np.nonzero(cells)
    return row, names[cells[row, column]]
