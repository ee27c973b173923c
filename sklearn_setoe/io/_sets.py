"""From a table to the items of each named set."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from .._data.arrays import Array
from ._cells import as_names, heading, is_number, parse_brackets, text_of, warn_of_twins
from ._headers import repeated_headers
from ._lists import free_parts, parts_of, trailing_padding, unwrapped
from ._set_layouts import (
    TOTALS,
    SetColumns,
    choose_columns,
    column_of_names,
    heads_sets,
    read_amounts,
    settle_header,
)
from ._sources import read_table
from ._table import Table, find_column

_SEVERAL = re.compile(r"[,;|\n\u3001\uff0c\uff1b]|(?<=\w)\+(?=\w)| \+ |^[0-9]+( +[0-9]+)+$")
_SEPARATORS = (";", "|", ",", "/", "&", "+", " and ", " - ", ":", "\\")  # which names hold too
_PATH = re.compile(r".*(://.*|\.[a-z][a-z0-9]{1,3})", re.IGNORECASE)
_WITH_AMOUNT = re.compile(r"[^0-9:=]+ ?[:=] ?[0-9.]+ ?\w*%?|.+ \([0-9.]+ ?(%|m?[gl])?\)")
_POINT = re.compile(r"\([^'\"]*\)")  # "(1, 2)" may be the name of one item


def read_sets(
    path_or_frame: Any,
    *,
    columns: Sequence[str | int] | None = None,
    amount: str | int | None = None,
    cells: str | None = None,
    item_sep: str | None = None,
    missing: Collection[str] | None = None,
    header: bool | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> pd.Series:
    """Read the items of named sets, to pass as ``sets=`` or to an estimator.

    The first column names the set. A *long* table has one item in each row, and may give its
    amount. A *wide* one has one set in each row: its items side by side, or a column for each
    item with an amount or a mark (1 or 0, yes or no, x). A table that can be read in more
    than one way is refused, with the argument that selects each. See :doc:`/files`.

    Parameters
    ----------
    path_or_frame : path, file object or DataFrame
        Delimited text, which may be compressed, or a workbook.
    columns : list, default=None
        The column of the sets' names, then those that hold items, by name or by position from
        0. By default "set" and "item" (or "dish" and "ingredient", and the like), or else all.
    amount : str or int, default=None
        The column that gives each item's amount, or marks whether it is a member. Without
        ``columns``, one with a heading such as "amount", "grams" or "percent" is found.
    cells : {"items", "amounts"}, default=None
        Whether each cell names one item, or the headings name the items and the cells give
        their amounts. By default the table must show it.
    item_sep : str, default=None
        The separator between several items in one cell. Lists in brackets need none.
    missing : list of str, default=None
        Cells that count as empty, such as ``["NA"]``.
    header : bool, default=None
        Whether the first row names the columns. By default the table must show it.
    sep, sheet, encoding
        As in :func:`read_comparisons`.

    Returns
    -------
    Series
        For each set a list of its items, or a dict of their amounts, indexed by name in order
        of appearance. Amounts of one item in one set add up.

    Examples
    --------
    >>> from io import StringIO
    >>> from sklearn_setoe.io import read_sets
    >>> read_sets(StringIO("dish,ingredient\\nsoup,leek\\nsoup,salt\\ntoast,bread")).to_dict()
    {'soup': ['leek', 'salt'], 'toast': ['bread']}
    >>> read_sets(StringIO("dish,ingredient,grams\\nsoup,leek,90\\nsoup,salt,2")).to_dict()
    {'soup': {'leek': 90.0, 'salt': 2.0}}
    """
    if columns is not None and (isinstance(columns, str | int) or len(columns) < 2):
        raise ValueError(f"columns must be a list of two or more names, got {columns!r}.")
    if cells not in (None, "items", "amounts"):
        raise ValueError(f"cells must be None or 'items' or 'amounts', got {cells!r}.")
    wanted = None if columns is None else list(columns)
    named = [column for column in [*(wanted or []), amount] if isinstance(column, str)]

    def is_header(row: Sequence[str]) -> bool:
        found = all(find_column(row, name) for name in named) if named else heads_sets(row)
        return header is not False and found

    source = _with_index(path_or_frame)
    table = read_table(source, is_header, sep=sep, sheet=sheet, encoding=encoding)
    table = table.located(is_header, 2)
    if table.width < 2:
        raise table.error(0, f"{table.row(0)} is one column. Pass sep=, or add the sets' names.")
    table.require(named)
    if table.sep and not (table.header or sep) and all(": " in row[0] for row in table.head()):
        raise table.error(
            0,
            f"{table.row(0)[0]!r} looks like a name and an item. Pass sep=':', "
            f"item_sep={table.sep!r}, header=False, or if it is a name, sep={table.sep!r}.",
        )
    table = settle_header(table, header)
    if missing:
        ids = table.column(wanted[0]) if wanted else column_of_names(table.titles)
        table = table.emptied(missing, ids).tidied()
    codes, names = as_names(table.cells[column] for column in table.cells)
    if len(again := repeated_headers(table, codes, names, ())):
        table = table.select(np.delete(np.arange(len(table)), again))

    found = choose_columns(table, wanted, amount, "items" if item_sep else cells)
    owner, set_names = as_names([table.cells[found.name]])
    if not owner.all():
        raise table.error(int(owner.argmin()), "the set has no name. Fill it in on every row.")
    if heading(set_names[owner[-1, 0]]) in TOTALS:
        raise table.error(-1, "this looks like a row of totals. Delete it, or rename the set.")
    row, items, amounts = _members(table, found, pads=missing is None)
    if len(row) == 0:
        raise table.error(None, "no set has an item.")
    if found.items and not (item_sep or cells):
        _refuse_lists(table, found, row, items, one_row_each=len(set_names) - 1 == len(table))

    distinct, brackets = list(dict.fromkeys(items)), bool(found.items) and not cells
    parts = dict(zip(distinct, _split(distinct, item_sep, brackets=brackets), strict=True))
    listed = (part for own in parts.values() for part, _ in own)
    if item_sep and not cells and all(map(_WITH_AMOUNT.fullmatch, listed)):
        raise table.error(
            0,
            f"{items[0]!r} seems to give amounts. Write each in a row of set, item and amount, or "
            "as {'leek': 90, 'salt': 2}. If the numbers are part of the names, pass cells='items'.",
        )
    members: dict[str, dict[str, float]] = {name: {} for name in set_names[owner[:, 0]]}
    each = np.ones(len(row)) if amounts is None else amounts
    for name, item, value in zip(set_names[owner[row, 0]], items, each.tolist(), strict=True):
        for part, share in parts[item]:
            members[name][part] = members[name].get(part, 0.0) + value * share
    warn_of_twins(list(members), table.source)
    warn_of_twins(sorted(set().union(*members.values())), table.source)
    if (each == 1).all() and all(share == 1 for own in parts.values() for _, share in own):
        return pd.Series({name: list(own) for name, own in members.items()}, dtype=object)
    return pd.Series(members, dtype=object)


def _with_index(source: Any) -> Any:
    """Make a frame's index its first columns, unless it only numbers the rows."""
    if not isinstance(source, pd.DataFrame):
        return source
    if source.index.name is None and pd.api.types.is_integer_dtype(source.index):
        return source
    names = [name or "set" for name in source.index.names]
    return source.reset_index(names=names, allow_duplicates=True)


def _members(table: Table, found: SetColumns, *, pads: bool) -> tuple[Array, Array, Array | None]:
    """Return the row, the name and the amount of each item in the table."""
    amounts = read_amounts(table, found.amounts) if found.amounts else None
    if amounts is not None and not found.items:
        row, column = np.nonzero(amounts > 0)
        titles = np.array(table.header, dtype=object)[found.amounts]
        return row, titles[column], amounts[row, column]
    codes, names = as_names(table.cells[column] for column in found.items)
    listed = codes > 0
    if pads:
        listed &= ~trailing_padding(table, codes, names)
    if amounts is not None:
        for c, place in enumerate(found.amounts):
            given = ~np.isnan(amounts[:, c]) | ~listed[:, c]
            if (amounts[:, c] > 0).any() and not np.isin(amounts[given, c], (0, 1)).all():
                table.check(given, place, "an amount. Give each item one")
        listed &= amounts > 0
    row, column = np.nonzero(listed)
    return row, names[codes[row, column]], None if amounts is None else amounts[row, column]


def _in_brackets(cell: str) -> list[tuple[str, float]] | None:
    """Read a list of items, or a dict of their amounts."""
    found = parse_brackets(cell)
    if isinstance(found, dict):
        if all(isinstance(value, int | float) and 0 <= value < np.inf for value in found.values()):
            return [(text_of(item), value) for item, value in found.items() if value]
    elif isinstance(found, list | tuple | set):
        items = sorted(map(text_of, found)) if isinstance(found, set) else map(text_of, found)
        return [(item, 1) for item in items if item]
    return None


def _split(
    cells: list[str], item_sep: str | None, *, brackets: bool
) -> Iterator[list[tuple[str, float]]]:
    """Yield the items in each cell, each with its amount."""
    for cell, bare in zip(cells, unwrapped(cells), strict=True):
        may_be_list = brackets and (item_sep or not _POINT.fullmatch(cell))
        listed = _in_brackets(cell) if may_be_list else None
        if listed is None:
            listed = [(part, 1) for part in (parts_of(bare, item_sep) if item_sep else [cell])]
        yield listed


def _refuse_lists(
    table: Table, found: SetColumns, row: Array, items: Array, *, one_row_each: bool
) -> None:
    one_cell_each = one_row_each and len(found.items) == 1
    plural = one_cell_each and heading(table.titles[found.items[0]]).endswith("s")
    if listed := _several_items(items.tolist(), one_cell_each=one_cell_each, plural=plural):
        cell, mark = listed
        raise table.error(
            int(row[(items == cell).argmax()]),
            f"{cell!r} looks like several items. Pass item_sep={mark!r}, or if it is one, "
            "cells='items'.",
        )


def _several_items(
    items: list[str], *, one_cell_each: bool, plural: bool
) -> tuple[str, str] | None:
    """Return a cell that the table shows to be a list, and its separator.

    If each set has only one cell, little need show it, and under a ``plural`` heading even less.
    """
    cells = [c for c in dict.fromkeys(items) if _POINT.fullmatch(c) or _in_brackets(c) is None]
    for cell in cells if one_cell_each else []:
        if found := _SEVERAL.search(cell):
            return cell, " " if found[1] else found[0].strip(" ")
    for sep in _SEPARATORS:
        wholes = [cell for cell in cells if sep in cell and not _PATH.fullmatch(cell)]
        lists = [parts for cell in wholes if len(parts := parts_of(cell, sep)) > 1]
        if not lists or 4 * len(lists) < len(cells):
            continue
        free, parts = free_parts(cells, sep), list(chain.from_iterable(lists))
        shown = 2 * sum(part in free for part in parts) >= len(parts)
        # A first part that recurs may be a folder or a family.
        later = [part for own in lists for part in own[1:] if not is_number(part)]
        hinted = plural or len(set(later)) < len(later) or not free.isdisjoint(parts)
        shown |= sep in ";|" and 3 * len(lists) > max(3, len(cells))
        if shown or (one_cell_each and hinted):
            return next(cell for cell in wholes if len(parts_of(cell, sep)) > 1), sep
    spaced = [cell for cell in cells if " " in cell] if one_cell_each else []
    words = [word for cell in spaced for word in cell.split()]
    many = plural or len(words) >= 2.5 * len(cells)
    return (spaced[0], " ") if spaced and many and len(set(words)) <= 0.75 * len(words) else None
