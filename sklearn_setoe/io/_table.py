"""A table of cells, and where in it the header and the data lie."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._data.arrays import Array
from ._cells import (
    all_numbers,
    factorised,
    heading,
    is_missing,
    parse_numbers,
    plain_numbers,
    text_of,
)

HEAD = 200  # lines that decide the separator and the header

IsHeader = Callable[[Sequence[str]], bool]


def find_column(header: Sequence[str], name: str) -> list[int]:
    """Return the columns called ``name``: exactly, or else but for case and punctuation."""
    exact = [c for c, cell in enumerate(header) if cell == name]
    return exact or [c for c, cell in enumerate(header) if heading(cell) == heading(name) != ""]


@dataclass(frozen=True)
class Table:
    """Cells in columns numbered from 0, indexed by their line (or ``unit``).

    While ``header`` is None, a header may still be among the cells. ``sep`` is the separator
    of a text file.
    """

    cells: pd.DataFrame
    header: list[str] | None
    source: str
    unit: str = "line"
    sep: str | None = None

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return int(self.cells.shape[1])

    @property
    def titles(self) -> list[str]:
        """A different name for each column."""
        titles: dict[str, None] = {}
        for number, name in enumerate(self.header or [""] * self.width):
            titles[name if name and name not in titles else f"{name or 'column'}_{number}"] = None
        return list(titles)

    def error(self, row: int | None, message: str) -> ValueError:
        """Say what is wrong in the file, or at the ``row``-th row of ``cells``."""
        where = "" if row is None else f", {self.unit} {self.cells.index[row]}"
        return ValueError(f"{self.source}{where}: {message}")

    def check(self, good: Array, column: int, expected: str) -> None:
        """Refuse the first row that is not ``good``, for its cell in ``column``."""
        if not good.all():
            row = int(good.argmin())
            raise self.error(row, f"{self.row(row)[column]!r} is not {expected}.")

    def row(self, row: int) -> list[str]:
        return list(map(text_of, self.cells.iloc[row]))

    def head(self) -> list[list[str]]:
        return [list(map(text_of, row)) for row in self.cells.head(HEAD).to_numpy(dtype=object)]

    def select(self, rows: Array | slice) -> Table:
        return replace(self, cells=self.cells.iloc[rows])

    def emptied(self, missing: Collection[str] | None, ids: int | None = None) -> Table:
        """Empty the cells that are ``missing``, except for numbers in the column of ``ids``."""
        if not missing:
            return self
        words = {missing} if isinstance(missing, str) else set(map(text_of, missing))
        cells = self.cells.copy(deep=False)
        for c in cells:
            codes, texts = factorised(cells[c])
            gone = np.array([t in words and not (c == ids and t.isdecimal()) for t in texts])
            if gone.any():
                cells[c] = cells[c].astype(object).mask(gone[codes], "")
        return replace(self, cells=cells)

    def column(self, wanted: Any) -> int:
        """Find the column that the caller gave by name or by position."""
        if isinstance(wanted, int | np.integer):
            if not 0 <= wanted < self.width:
                raise self.error(None, f"columns count from 0 to {self.width - 1}, got {wanted}.")
            return int(wanted)
        found = find_column(self.header or [], str(wanted))
        if len(found) > 1:
            raise self.error(None, f"two columns are called {wanted!r}. Rename one.")
        if not found:
            self.require([wanted])
            raise self.error(
                None, f"{wanted!r} is no position, and there is no header to find it in."
            )
        return found[0]

    def require(self, names: Sequence[Any]) -> None:
        """Name the one of these columns that kept the header from being found."""
        cells = self.header or self.row(0)
        for name in names:
            if isinstance(name, str) and not find_column(cells, name):
                raise self.error(None, f"no column is called {name!r}: {cells}.")

    def label(self, column: int) -> str | int:
        """Return what a caller would pass to select ``column``."""
        name = self.header[column] if self.header else ""
        return name if name and find_column(self.header or [], name) == [column] else column

    def numbers(self, column: int, expected: str) -> Array:
        """Read a column of numbers, with NaN where one is missing."""
        if self.cells[column].dtype.kind in "if" and not np.isinf(self.cells[column]).any():
            return np.array(self.cells[column].astype(float))
        if (plain := plain_numbers(self.cells[column])) is not None:
            return plain.astype(float)
        codes, texts = factorised(self.cells[column])
        if all(text.endswith("%") or is_missing(text) or text == "0" for text in texts):
            texts = [text.removesuffix("%").strip() for text in texts]
        values = parse_numbers(texts, decimal_comma=self.sep == ";")
        good = np.isfinite(values)
        good[~good] = [is_missing(texts[i]) for i in np.flatnonzero(~good)]
        self.check(good.take(codes), column, f"{expected}. Write numbers like 1234.5")
        return values.take(codes)

    def blank(self, column: int, rows: Array | slice = slice(None)) -> Array:
        cells = self.cells[column].iloc[rows]
        if self.sep is not None and cells.dtype == object:  # all is text, without leading spaces
            return ~np.asarray(cells, dtype=bool)
        if self.sep is not None and "" not in cells.cat.categories:
            return np.zeros(len(cells), dtype=bool)
        codes, texts = factorised(cells)
        return np.array([not text for text in texts]).take(codes)

    def located(self, is_header: IsHeader, min_cells: int) -> Table:
        """Drop what stands above the table, and take its header if ``is_header`` finds one.

        Without a header, the table starts at the first row that fills ``min_cells`` cells.
        """
        if self.header is not None and is_header(self.header):
            return self.tidied()
        head = self.head()
        found = next((i for i, cells in enumerate(head) if is_header(cells)), None)
        if found is None:
            wide = (i for i, cells in enumerate(head) if sum(map(bool, cells)) >= min_cells)
            return self.select(slice(0 if self.header else next(wide, 0), None)).tidied()
        below = {cell for cells in head[found + 1 :] for cell in cells}.difference(
            head[found], [""]
        )
        for row, cells in enumerate(head[:found]):
            if sum(cell in below for cell in cells) >= min_cells:
                raise self.error(
                    row,
                    f"{cells} looks like data, but stands above the header in {self.unit} "
                    f"{self.cells.index[found]}. Move the header to the top, or delete this row.",
                )
        return self.select(slice(found, None)).with_header()

    def with_header(self) -> Table:
        """Take the first row as the header."""
        header, body = self.row(0), self.select(slice(1, None))
        if self.sep == " " and header[0] in ("#", "%") and body.blank(self.width - 1).all():
            header = [*header[1:], ""]  # numpy.savetxt writes the header as a comment
        table = replace(body, header=header).tidied(check=False)
        header = list(table.header or [])
        if not header[-1] and header[0] and table._starts_with_row_names():
            table = replace(table, header=["", *header[:-1]])
        return table.tidied()

    def without_row_numbers(self) -> Table:
        """Drop the first column if R or pandas added it: it has no name, and no value twice."""
        if self.header and not self.header[0] and self.cells[0].head(10_000).is_unique:
            return self.with_columns(range(1, self.width))
        return self

    def with_columns(self, columns: Sequence[int]) -> Table:
        if list(columns) == list(range(self.width)):
            return self
        cells = self.cells[list(columns)].set_axis(range(len(columns)), axis=1)
        return replace(self, cells=cells, header=self.header and [self.header[c] for c in columns])

    def _starts_with_row_names(self) -> bool:
        """R's write.table starts each row with a name, for which the header has no cell."""
        first, *rest = zip(*self.head(), strict=True)
        if len(set(first)) < len(first) or self.blank(self.width - 1).any():
            return False
        if all(map(str.isdecimal, first)):
            return self.sep == " " or list(first) == sorted(first, key=int)
        return self.sep == " " or all(map(all_numbers, rest))

    def tidied(self, *, check: bool = True) -> Table:
        """Drop empty rows and empty columns. With ``check``, all data must be under the header."""
        if self.cells.size == 0:
            raise self.error(None, "there is no row of data.")
        # Narrowed column by column, so that a full table costs one column.
        empty = np.flatnonzero(self.blank(0))
        for column in range(1, self.width):
            empty = empty[self.blank(column, empty)] if len(empty) else empty
        table = self.select(np.delete(np.arange(len(self)), empty)) if len(empty) else self
        if len(table) and "".join(table.row(-1)) == "```":  # pasted from Markdown
            table = table.select(slice(-1))
        if len(table) == 0:
            raise self.error(None, "there is no row of data.")
        header, first = self.header or [""] * self.width, table.row(0)
        kept = [c for c in range(self.width) if header[c] or first[c] or not table.blank(c).all()]
        if check and self.header and not header[kept[-1]]:
            row = int(table.blank(kept[-1]).argmin())
            raise table.error(
                row,
                f"{table.row(row)[kept[-1]]!r} stands beyond the last column of the header. "
                "Name its column, or quote cells that hold the separator.",
            )
        return table.with_columns(kept)
