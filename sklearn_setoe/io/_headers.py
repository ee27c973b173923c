"""Finding rows that are headers, though they stand among the data."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from .._data.arrays import Array
from ._cells import all_numbers, heading, is_missing, is_number
from ._table import Table


def is_import_id(text: str) -> bool:
    """Whether this is a cell of Qualtrics' third header row."""
    return text.startswith(('{"ImportId"', "{'ImportId'"))


def chance_of_first_row(codes: Array) -> float:
    """Estimate the chance that a row of data has as many names of its own as the first row.

    The share of the other cells whose name occurs only once estimates how often a cell holds a
    new name (Good, 1953). ``codes`` has a column for each column of names, with 0 for blanks.
    """
    first, times = codes[0][codes[0] > 0], np.bincount(codes.ravel("K"))
    np.subtract.at(times, first, 1)
    n_new = int(np.count_nonzero(times[first] == 0))
    share = (np.count_nonzero(times[1:] == 1) + 0.5) / (times[1:].sum() + 1)
    return min(1.0, float(math.comb(min(len(first), 50), min(n_new, 50)) * share**n_new))


def word_above_numbers(table: Table, columns: Sequence[int]) -> bool:
    """Whether the first row has a word in a column of numbers, or numbers above only words."""
    first, *rest = table.head()
    below = [[cells[c] for cells in rest] for c in columns]
    if rest and all(is_number(first[c]) for c in columns):
        return not any(is_number(cell) for cells in below for cell in cells)
    return any(
        not (is_number(first[c]) or is_missing(first[c])) and all_numbers(cells)
        for c, cells in zip(columns, below, strict=True)
    )


def repeated_headers(table: Table, codes: Array, names: Array, words: Collection[str]) -> Array:
    """Return the rows that repeat the header, as in joined files, or that Qualtrics adds to it.

    A row that is another header, because it holds two of the header's words or of ``words``
    and those are no items elsewhere, is refused: the columns below it may mean other things.
    """
    header = list(map(heading, table.header or []))
    words = {*words, *header} - {""}
    is_word = np.array([heading(name) in words for name in names])
    is_id = np.array(list(map(is_import_id, names)))
    if is_word.sum() < 2 and not is_id.any():
        return np.empty(0, dtype=np.intp)
    import_ids = np.flatnonzero(is_id[codes].any(axis=1))
    found = {*import_ids.tolist(), *(import_ids[import_ids > 0] - 1).tolist()}

    # Items may well be called "a" and "b", or "left" and "right". Those occur in other rows too.
    wordy = is_word[codes].sum(axis=1) >= max(2, min(codes.shape[1] - 1, len(words) // 2))
    wordy[wordy] = np.diff(np.sort(codes[wordy], axis=1)).all(axis=1)
    among_items = np.flatnonzero(np.bincount(codes[~wordy].ravel()))
    if is_word[among_items].sum() > 1:  # then only the table's own headings tell a header
        is_word &= [heading(name) in header for name in names]
    is_word[among_items] = False
    suspects = np.flatnonzero((is_word[codes].sum(axis=1) >= 2) & ~wordy.all())
    for row in sorted(set(map(int, suspects)) - found):
        if list(map(heading, table.row(row))) != header:
            raise table.error(
                row,
                f"{table.row(row)} looks like a header, and differs from the table's own. If "
                "files were joined, read each by itself, and join the results.",
            )
        found.add(row)
    return np.array(sorted(found), dtype=np.intp)


def refuse_stray_header(table: Table, codes: Array, *, may_be_first: bool) -> None:
    """Refuse a row whose names occur nowhere else, where all others recur.

    Such is the questions' text that some tools write below the header, or the header of a file
    that was joined to another.
    """
    times = np.bincount(codes.ravel("K"))
    is_lone = np.r_[True, times[1:] == 1]  # a blank says nothing
    if not is_lone[1:].any():
        return
    for row in np.flatnonzero(is_lone[codes[:-1]].all(axis=1))[:1]:
        n_tries = len(codes) if row else 1
        if (row or may_be_first) and n_tries * chance_of_first_row(np.roll(codes, -row, 0)) < 1e-3:
            raise table.error(
                int(row),
                f"{table.row(row)} looks like a second header: none of its names comes again. "
                "If it is one, delete it, or read each of the files that were joined by itself. "
                f"If it is an answer, pass header={table.header is not None}.",
            )
