"""Cells as names, which are text whatever they look like, or as metadata."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from .._input.items import natural_key
from .._records import Array

_WHOLE_FLOAT = re.compile(r"(-?[0-9]+\.0)?")
MISSING_WORDS = ("", "na", "n/a", "nan", "null", "none")
_LEADING_ZERO = re.compile(r"0[0-9]")


def text_of(cell: Any) -> str:
    """Return a cell as it was typed. A spreadsheet's 7 may arrive as 7.0."""
    if isinstance(cell, str):
        return normalize("NFC", cell.strip())
    if pd.isna(cell) is True:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def heading(cell: str) -> str:
    """Reduce a column's name to what tells it from others."""
    return re.sub(r"[\W_]", "", cell).casefold()


def find_column(headings: list[str], words: Iterable[str]) -> int:
    """Return the column of the first of ``words`` that is a heading, or -1."""
    return next((headings.index(word) for word in words if word in headings), -1)


def factorised(column: pd.Series) -> tuple[Array, list[str]]:
    """Return each cell's place among the distinct ones, and their text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, distinct = pd.factorize(column)
    texts = list(map(text_of, distinct.tolist()))
    # A column of integers with a gap comes back from pandas as 7.0, 8.0 and so on.
    if all(map(_WHOLE_FLOAT.fullmatch, texts)):
        texts = [text.removesuffix(".0") for text in texts]
    return codes, [*texts, ""]  # the code of a missing cell is -1


def blank_cells(column: pd.Series) -> Array:
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column.isna())
    codes, texts = factorised(column)
    return np.array([not text for text in texts]).take(codes)


def as_names(columns: Iterable[pd.Series]) -> tuple[Array, Array]:
    """Return the columns' places among all their names, and those in natural order.

    The first name is always "", for the blank cells.
    """
    parts = list(map(factorised, columns))
    names = sorted({text for _, texts in parts for text in texts}, key=natural_key)
    place = {name: number for number, name in enumerate(names)}
    codes = [np.array([place[t] for t in texts], np.int32).take(codes) for codes, texts in parts]
    return np.array(codes), np.array(names, dtype=object)


def _as_numbers(text: pd.Series) -> pd.Series | None:
    numbers = pd.to_numeric(text, errors="coerce")
    readable = numbers.notna() | text.str.casefold().isin(MISSING_WORDS)
    exact = not (text.str.match(_LEADING_ZERO).any() or (numbers.abs() >= 2**53).any())
    return numbers if exact and readable.all() else None


def as_metadata(column: pd.Series) -> Array:
    """Return numbers if the cells are numbers and nothing is lost by that, or else text."""
    if pd.api.types.is_string_dtype(column.dtype):
        # The first cells say whether all are worth a look.
        first = column.head(100)
        if _as_numbers(first.map(text_of)) is not None:
            text = column.map(text_of)
            numbers = _as_numbers(text)
            column = text if numbers is None else numbers
        elif any(isinstance(cell, str) and cell != cell.strip() for cell in first):
            column = column.map(text_of)
    values = np.asarray(column)
    # Empty rows turn a column of integers into floats.
    if values.dtype.kind == "f" and (abs(values) < 2**53).all() and (values % 1 == 0).all():
        return values.astype(np.int64)
    return values


def warn_of_twins(names: Sequence[str], source: str) -> None:
    """Names are kept as they are, so say when two look like one."""
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)) != name:
            warnings.warn(
                f"{source}: the names {twin!r} and {name!r} differ only in letter case, width "
                "or a full stop, and are read as two. If they are one, spell them alike.",
                UserWarning,
                stacklevel=3,
            )
            return
