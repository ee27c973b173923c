"""Square matrices of distances or similarities."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from .._data.arrays import Array
from ._cells import all_numbers, factorised, heading, number_names
from ._table import Table

_DASHES = ["-", "--", "\u2013", "\u2014"]  # as on the diagonal


def as_pairs(table: Table, kind: str, header: bool | None) -> Table | None:
    """Return a row of first, second and rating for each entry, or None if this is no matrix.

    A symmetric matrix gives each pair once. One that is not gives it twice, as if rated twice.
    """
    if len(table) > table.width + 1 or table.width < 3:
        return None
    if (found := _with_names(table, header)) is None:
        return None
    table, rows, columns = found
    labelled = table.width > len(rows)
    cells = table.cells.iloc[:, int(labelled) :].to_numpy(dtype=object).ravel()
    lines = np.repeat(table.cells.index, len(rows))
    flat = pd.DataFrame({0: cells}, index=lines, dtype=object)
    entries = replace(table, cells=flat.mask(flat.isin(_DASHES), ""))
    # With the same names on both sides it is a matrix, and a word in it is an error.
    certain = labelled and table.header is not None and set(rows) == set(table.header[1:])
    if not (certain or all_numbers(factorised(entries.cells[0])[1])):
        return None

    (i, j), names = number_names([rows, columns])
    if len(set(i)) < len(i) or len(set(j)) < len(j) or not (i.all() and j.all()):
        raise table.error(None, "each row and column of a matrix needs a name of its own.")
    matrix = np.full((len(names), len(names)), np.nan)
    matrix[np.ix_(i, j)] = entries.numbers(0, "a rating").reshape(len(i), len(j))
    order = pd.unique(np.concatenate([j, i]))  # that of the file, in which a triangle may be empty
    matrix, names = matrix[np.ix_(order, order)], names[order]

    symmetric = bool((np.isclose(matrix, matrix.T, 1e-9, 0) | np.isnan(matrix + matrix.T)).all())
    signs = symmetric + (len(np.unique(matrix.diagonal())) == 1)
    if not labelled and signs < (2 if len(names) == 3 else 1):
        return None  # rated pairs, with as many rows as columns
    first, second, ratings = _entries(matrix, symmetric)
    if kind == "distance" and len(ratings) and (matrix.diagonal() > ratings.mean()).all():
        raise table.error(
            None,
            "the diagonal is higher than the rest, as in a matrix of similarities. Pass "
            "kind='similarity'. If these are distances, empty the diagonal.",
        )
    pairs = pd.DataFrame({0: names[first], 1: names[second], 2: ratings})
    return Table(pairs, ["first", "second", kind], table.source, "pair")


def _with_names(table: Table, header: bool | None) -> tuple[Table, list[str], list[str]] | None:
    """Return the table below any header, and the names of its rows and columns, if it is square.

    The names may stand above the columns, before the rows, or both. Without any, the items are
    numbered from 0.
    """
    first = table.row(0)
    if header is None:  # names that are numbers show only in the shape, or in an empty corner
        in_corner = not first[0] and _same(first[1:], _texts(table, 0)[1:])
        header = not all_numbers(first[1:]) or len(table) > table.width or in_corner
        header &= all(first[1:-1]) and _DASHES[0] not in first
    if table.header is None and header:
        table = table.with_header()
    counted = [[str(start + i) for i in range(len(table))] for start in (0, 1)]
    if table.width == len(table):
        return table, table.header or counted[0], table.header or counted[0]
    if table.width != len(table) + 1:
        return None
    rows = _texts(table, 0)
    columns = rows if table.header is None or _same(table.header[1:], rows) else table.header[1:]
    if rows in counted and set(rows).isdisjoint(columns):
        rows = columns
    # A triangle may lack its first row and its last column, or the other way round.
    shifted = rows[:-1] == columns[1:] or rows[1:] == columns[:-1]
    if len({*rows, *columns}) >= 3 and (shifted or set(rows) == set(columns)):
        return table, rows, columns
    if table.width > 3 and (odd := sorted(set(rows) ^ set(columns))) and len(odd) < len(rows):
        raise table.error(None, f"a matrix has the same names on both sides, but not {odd}.")
    return None


def _entries(matrix: Array, symmetric: bool) -> tuple[Array, Array, Array]:
    """Return the row, the column and the value of each rating off the diagonal."""
    i, j = np.triu_indices(len(matrix), 1)
    upper, lower = matrix[i, j], matrix[j, i]
    for one, other in [(upper, lower), (lower, upper)]:
        if len(np.unique(one)) == 1 < len(np.unique(other)):  # a triangle that was only filled up
            one[:] = np.nan
    if symmetric:
        lower[~np.isnan(upper)] = np.nan
    rated = ~np.isnan(ratings := np.r_[upper, lower])
    return np.r_[i, j][rated], np.r_[j, i][rated], ratings[rated]


def _texts(table: Table, column: int) -> list[str]:
    codes, texts = factorised(table.cells[column])
    return [texts[code] for code in codes]


def _same(columns: list[str], rows: list[str]) -> bool:
    """Whether these are the same names. R writes the column "1" as X1, and "a b" as a.b."""

    def plain(name: str) -> str:
        return re.sub(r"^[xv](?=[0-9])", "", heading(name))

    return list(map(plain, columns)) == list(map(plain, rows))
