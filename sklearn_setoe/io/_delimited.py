"""Cutting text into cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ._table import HEAD, IsHeader, Table

_SEPARATORS = ("\t", ";", ",", "|", " ")
_COMMA_IN_A_CELL = re.compile(r", |(?<=[0-9]),(?=[0-9])")  # in prose, or a decimal comma
_LINE_END = re.compile(r"\r\n?|\n")
_QUOTED = re.compile(r'"[^"]*"')
_SAMPLE_BYTES = 2**17  # of text that shows which columns repeat their cells
_ROWS_AT_ONCE = 2**17
_MOST_CATEGORIES = 20_000
_NARROW = 32  # columns that cost little, however short the rows
_MAX_CELLS = 2**27  # of a table whose rows are mostly far shorter than its longest


def read_delimited(name: str, text: bytes, sep: str | None, is_header: IsHeader) -> Table:
    """Read every cell of UTF-8 ``text`` as text. Rows are indexed by their first line."""
    if sep is not None and (not isinstance(sep, str) or len(sep.encode()) != 1):
        raise ValueError(f"sep must be one ASCII character, got {sep!r}.")
    if not text or text.isspace():
        raise ValueError(f"{name}: there is no row of data.")
    lines = list(islice(io.TextIOWrapper(io.BytesIO(text), "utf-8"), HEAD))
    sep = sep or _choose_separator(name, lines, is_header)
    widths = [len(cells) for cells in _split(lines, sep)]
    try:
        cells = _parse(name, text, sep, max(1, *widths))
    except ValueError:  # a later row is longer
        most = max(line.count(sep.encode()) + line.count(b"\t") for line in text.splitlines()) + 1
        cells = _parse(name, text, sep, max(most, *widths))
    table = Table(cells, None, name, sep=sep)
    if b'"' not in text or len(cells) >= _count_lines(text):
        return table
    usual = sorted(width for width in widths if width > 1) or [2]
    return _with_cells_of_several_lines(table, usual[len(usual) // 4])


def _count_lines(text: bytes) -> int:
    return (text.count(b"\n") or text.count(b"\r")) + (text[-1] not in b"\r\n")


def _split(lines: list[str], sep: str) -> list[list[str]]:
    if sep == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    try:
        rows = list(csv.reader(lines, delimiter=sep, skipinitialspace=True))
    except csv.Error:  # a cell is longer than this module allows
        rows = [_QUOTED.sub("_", line).split(sep) for line in lines]
    return [[cell.strip() for cell in cells] for cells in rows]


def _choose_separator(name: str, lines: list[str], is_header: IsHeader) -> str:
    """Take the one that reveals a header, or else the one that splits most rows."""
    # A quote that starts a cell hides separators, whichever of them comes before it.
    unquoted = re.sub(r'(?<![^\t;,| \n])"([^"]|"")*"', "_", "".join(lines)).split("\n")
    rows = [row.strip(" \t;,|") for row in unquoted if row.strip(" \t;,|")]
    n_split = {sep: sum(sep in row for row in rows) for sep in _SEPARATORS}
    possible = [sep for sep in _SEPARATORS if 2 * n_split[sep] >= len(rows)]
    for sep in possible:
        # In "dish 1,item2", the space is part of a name.
        rivals = set(possible) - {" "} if sep == " " else set()
        if any(map(is_header, _split(list(filter(rivals.isdisjoint, lines)), sep))):
            return sep
    # Spaces are in many names, so they separate cells only if nothing else does.
    possible = [sep for sep in possible if sep != " "] or possible or [","]
    best = [sep for sep in possible if n_split[sep] == max(map(n_split.__getitem__, possible))]
    if "," in best and len(best) > 1 and "," not in _COMMA_IN_A_CELL.sub("", "\n".join(rows)):
        best.remove(",")
    if len(best) > 1 and best[0] != "\t":
        options = " or ".join(f"sep={sep!r} for {max(_split(lines, sep), key=len)}" for sep in best)
        raise ValueError(f"{name} can be split in more than one way. Pass {options}.")
    return best[0]


def _parse(name: str, text: bytes, sep: str, width: int) -> pd.DataFrame:
    if width > _NARROW and width * (n_lines := _count_lines(text)) > max(_MAX_CELLS, 2 * len(text)):
        raise ValueError(
            f"{name} has {n_lines:,} lines, of which some have {width:,} cells and most far "
            f"fewer. That is past the limit of {_MAX_CELLS:,} cells: write one item in each row."
        )
    # Row 0 is all words. It fixes the width, and keeps pandas from reading any column as numbers.
    first_row = sep.join("_" * width).encode() + b"\n"
    has_spaces = b" " in text

    def parse(piece: bytes | memoryview, dtype: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(first_row + piece),
            sep=r"\s+" if sep == " " else sep,
            header=None,
            dtype=dtype,
            na_filter=False,
            skipinitialspace=has_spaces,
            skip_blank_lines=False,
            low_memory=False,  # in chunks of its own, pandas may cut a long row short in silence
        ).iloc[1:]

    # Pieces fit the processor's cache. One that ends inside quotes is an error, and so is noticed.
    with suppress(pd.errors.ParserError):
        if 0 < (end := text.find(b"\n", _SAMPLE_BYTES) + 1) < len(text):
            sample = parse(text[:end], object)
            dtypes = {c: "category" if _has_few_values(sample[c]) else object for c in sample}
            pieces = _pieces(text, end * _ROWS_AT_ONCE // max(1, len(sample)))
            parts = [parse(piece, dtypes) for piece in pieces]
            cells = pd.DataFrame({c: _joined([p[c] for p in parts]) for c in sample}, copy=False)
            return cells.set_axis(range(1, len(cells) + 1))
    try:
        return parse(text, object)
    except pd.errors.ParserError as error:
        if "EOF" in str(error):
            raise ValueError(
                f'{name}: a quote (") is never closed. Close it or remove it.'
            ) from error
        raise ValueError(f"{name}: {str(error).strip()}") from error


def _pieces(text: bytes, size: int) -> Iterator[memoryview]:
    start = 0
    while start < len(text):
        end = text.find(b"\n", start + size) + 1 or len(text)
        yield memoryview(text)[start:end]
        start = end


def _has_few_values(cells: pd.Series) -> bool:
    """Whether categories would spare making a million strings. Ids in short runs are many."""
    codes, distinct = pd.factorize(cells.to_numpy()[:10_000])
    n_runs = np.count_nonzero(np.diff(codes)) + 1
    # Among n draws from k values, about n**2 / 2k repeat an earlier one.
    few = n_runs**2 < 2 * _MOST_CATEGORIES * (n_runs - len(distinct))
    return bool(few or n_runs < len(codes) / 50)


def _joined(parts: list[pd.Series]) -> pd.Series:
    if parts[0].dtype == object:
        return pd.concat(parts, ignore_index=True)
    return pd.Series(pd.api.types.union_categoricals(parts))


def _with_cells_of_several_lines(table: Table, width: int) -> Table:
    """Number the rows by their first line, and refuse a cell that has swallowed other rows."""
    cells, sep = table.cells, str(table.sep)
    extra = np.zeros(len(cells), dtype=np.int64)
    for column in cells:
        codes, distinct = pd.factorize(cells[column])
        if re.search("[\r\n]", "".join(distinct := distinct.tolist())):
            extra += np.array([len(_LINE_END.findall(cell)) for cell in distinct])[codes]
    table = Table(cells.set_axis(cells.index + extra.cumsum() - extra), None, table.source, sep=sep)
    broken = np.flatnonzero(extra)
    for row, values in zip(broken, cells.iloc[broken].to_numpy(), strict=True):
        lines = _LINE_END.split(sep.join(values).rstrip(sep))
        if sum(line.count(sep) >= width - 1 for line in lines) > 1:
            raise table.error(
                int(row),
                f'a quote (") opens a cell that runs over the next {extra[row]} line(s), which '
                "look like rows. Close the quote or remove it. If they are part of the cell, "
                "read the file with pandas and pass the frame.",
            )
    return table
