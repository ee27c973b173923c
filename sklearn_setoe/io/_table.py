"""From a text file, a workbook or a data frame to the table that it holds."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ._cells import blank_cells, text_of

_SEPARATORS = ("\t", ";", ",", "|", " ")
_HEAD = 200  # lines that decide the separator and the header
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_MISSING = ["", "NA", "NaN", "nan", "N/A", "NULL"]
_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+]?[0-9]+)?")
# pandas 3.1 parses chunks in parallel, and its "category" turns "007" into 7. Earlier versions keep
# such names, but in chunks they cut a row that is too long without a word.
_PANDAS_3_1 = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)

Rows = list[list[str]]
# Says which cells of a line head columns of names, or None if it is no header.
Recognise = Callable[[Sequence[str]], Iterable[int] | None]


@dataclass(frozen=True)
class Table:
    """Cells in columns numbered from 0, indexed by their line (or ``unit``).

    ``header`` is None if no line was recognised as one: then it may be the first row.
    """

    cells: pd.DataFrame
    header: list[str] | None
    source: str
    unit: str = "line"

    def error(self, row: int | None, message: str) -> ValueError:
        """Say what is wrong in the file, or at the ``row``-th row of ``cells``."""
        where = "" if row is None else f", {self.unit} {self.cells.index[row]}"
        return ValueError(f"{self.source}{where}: {message}")

    def row(self, row: int) -> list[str]:
        return list(map(text_of, self.cells.iloc[row]))


def suffixes(source: Any) -> set[str]:
    return set(PurePath(str(getattr(source, "name", source)).lower()).suffixes[-2:])


def read_table(
    source: Any, recognise: Recognise, *, sep: str | None, sheet: str | None, encoding: str
) -> Table:
    """Read the table in ``source``, without titles, empty rows and R's row names."""
    if isinstance(source, pd.DataFrame):
        header = None
        if not pd.api.types.is_integer_dtype(source.columns):
            header = [re.sub(r"^Unnamed: \d+$", "", text_of(name)) for name in source.columns]
        table = Table(source.set_axis(range(source.shape[1]), axis=1), header, "The frame", "row")
        if header is not None and recognise(header) is None:  # a title was read as the header
            start, found = _locate(_head_of(table.cells), recognise)
            if found is not None:
                table = replace(table, cells=table.cells.iloc[start:], header=found)
    elif suffixes(source) & _WORKBOOKS:
        table = _read_workbook(source, recognise, sheet)
    else:
        table = _read_text(source, recognise, sep, encoding)
    return _tidied(table, recognise)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _head_of(cells: pd.DataFrame) -> Rows:
    return [list(map(text_of, row)) for row in cells.head(_HEAD).itertuples(index=False)]


def _locate(rows: Rows, recognise: Recognise) -> tuple[int, list[str] | None]:
    """Return the number of rows above the table's body, and its header if it has one."""
    for number, cells in enumerate(rows):
        if recognise(cells) is not None:
            return number + 1, cells
    return next((number for number, cells in enumerate(rows) if _filled(cells) > 1), 0), None


def _read_workbook(source: Any, recognise: Recognise, sheet: str | None) -> Table:
    which = None if sheet is None else [sheet]
    sheets = pd.read_excel(source, which, header=None, dtype=object, na_filter=False)
    tables = {}
    for name, cells in sheets.items():
        head = _head_of(cells)
        start, header = _locate(head, recognise)
        if any(_filled(row) > 1 for row in head):
            body = cells.set_axis(cells.index + 1).iloc[start:]
            tables[name] = Table(body, header, f"{source}, sheet {name!r}", "row")
    headed = {name: table for name, table in tables.items() if table.header}
    tables = headed or tables
    if len(tables) != 1:
        raise ValueError(
            f"{source} has {len(tables)} sheets with a table, among {list(sheets)}. "
            "Name one with sheet=."
        )
    return next(iter(tables.values()))


def _split(lines: list[str], sep: str) -> Rows:
    def cells(line: str) -> list[str]:
        line = line.replace("\t", " ").strip() if sep == " " else line
        return next(csv.reader([line], delimiter=sep, skipinitialspace=True), [])

    return [[cell.strip() for cell in cells(line)] for line in lines]


def _choose_separator(lines: list[str], recognise: Recognise) -> str:
    """Take the one that reveals a header, or else the first that splits most lines."""
    n_lines, splitting = sum(bool(line.strip(" \t;,|")) for line in lines), []
    for sep in _SEPARATORS:
        rows = _split(lines, sep)
        if 2 * sum(_filled(cells) > 1 for cells in rows) >= n_lines:
            splitting.append((_locate(rows, recognise)[1] is None, sep))
    return min(splitting, key=lambda found: found[0], default=(True, ","))[1]


def _read_text(source: Any, recognise: Recognise, sep: str | None, encoding: str) -> Table:
    name, content = str(source), None
    if hasattr(source, "read"):
        name, content = str(getattr(source, "name", "The file")), source.read()

    def parse(**options: Any) -> pd.DataFrame:
        opened = source
        if content is not None:
            opened = io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)
        try:
            return pd.read_csv(
                opened,
                header=None,
                encoding=encoding,
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=_PANDAS_3_1,
                **options,
            )
        except UnicodeError as error:
            raise ValueError(
                f"{name} is not {encoding} text ({error}). Save it as UTF-8, or pass "
                "encoding=, such as 'cp1252' or 'utf-16'."
            ) from error
        except pd.errors.ParserError as error:
            raise ValueError(f"{name}: {str(error).strip()}") from error

    whole_lines = parse(sep="\x1f", names=[0], dtype=object, quoting=csv.QUOTE_NONE, nrows=_HEAD)
    lines = whole_lines[0].tolist()
    sep = sep or _choose_separator(lines, recognise)
    rows = _split(lines, sep)
    start, header = _locate(rows, recognise)
    body = rows[start:]
    width = max(map(len, [header or [""], *body]))
    if header is not None and _has_row_names(header, body):
        header = ["", *header]

    names = range(width) if header is None else set(recognise(header) or ())
    seen = [
        {cells[column] for cells in body if column < len(cells) and cells != header}
        for column in range(width)
    ]
    # Making a million strings is slow. So short names are read as categories or bytes, and
    # columns that are not names and begin with numbers are left to pandas.
    short = [c for c in names if c < width and all(len(cell.encode()) < 8 for cell in seen[c])]
    numbers = [
        c
        for c in range(width)
        if c not in names and all(map(_NUMBER.fullmatch, seen[c].difference(_MISSING)))
    ]
    digits = "".join(cell for c in numbers for cell in seen[c])

    def parse_body(dtypes: dict[int, str]) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return parse(
                sep=r"\s+" if sep == " " else sep,
                skiprows=start,
                names=range(width),
                skipinitialspace=True,
                dtype={c: object for c in range(width) if c not in numbers} | dtypes,
                na_values=dict.fromkeys(numbers, _MISSING),
                decimal="," if sep == ";" and "," in digits and "." not in digits else ".",
            )

    cells = parse_body(dict.fromkeys(short, "S8" if _PANDAS_3_1 else "category"))
    for column in short if _PANDAS_3_1 else ():
        codes, words = pd.factorize(np.asarray(cells[column], dtype="S8").view(np.uint64))
        found = words.view("S8").tolist()
        if any(len(name) == 8 for name in found):  # a longer name came later, and was cut
            cells = parse_body({})
            break
        cells[column] = pd.Categorical.from_codes(codes, [name.decode() for name in found])
    if not isinstance(cells.index, pd.RangeIndex):
        raise ValueError(f"{name}, line {start + 1}: a quoted cell runs over several lines.")
    return Table(cells.set_axis(cells.index + start + 1), header, name)


def _has_row_names(header: list[str], body: Rows) -> bool:
    """R's write.table starts each row with a name, for which the header has no cell."""
    rows = [cells for cells in body if _filled(cells)]
    return (
        set(map(len, rows)) == {len(header) + 1}
        and any(cells[-1] for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows)
    )


def _tidied(table: Table, recognise: Recognise) -> Table:
    """Drop empty rows, empty columns and row names."""
    cells, header = table.cells, table.header
    if header is not None:
        header = header + [""] * (cells.shape[1] - len(header))

    # Narrowed column by column, quickest first, so a full table costs one column.
    quickest, *others = sorted(cells, key=lambda c: cells[c].dtype == object) or [None]
    empty = np.flatnonzero(blank_cells(cells[quickest])) if cells.size else np.arange(len(cells))
    for column in others:
        empty = empty[blank_cells(cells[column].iloc[empty])]
    if len(empty):
        cells = cells.iloc[np.delete(np.arange(len(cells)), empty)]
    if len(cells) == 0:
        raise table.error(None, "there is no row of data.")

    unnamed = [c for c in cells if header is None or not header[c]]
    kept = [c for c in cells if c not in unnamed or not blank_cells(cells[c]).all()]
    table = replace(table, cells=cells)
    if header is not None:
        if recognise(header) and not header[kept[0]] and cells[kept[0]].is_unique:
            kept.pop(0)
        last_named = max((c for c in kept if header[c]), default=-1)
        if beyond := [c for c in kept if c > last_named]:
            row = int(np.argmin(blank_cells(cells[beyond[0]])))
            raise table.error(
                row,
                f"{table.row(row)[beyond[0]]!r} stands beyond the last column of the header. "
                "Name its column, or quote cells that hold the separator.",
            )
        header = [header[c] for c in kept]
    return replace(table, cells=cells[kept].set_axis(range(len(kept)), axis=1), header=header)
