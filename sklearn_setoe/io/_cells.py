"""What a cell says: a name, a number or a list."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from .._data.arrays import Array
from .._data.items import natural_key

# What programs write for a missing value, in lower case.
MISSING_WORDS = frozenset(
    ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "none", "undefined"]
)
_NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0|-?[0-9]\.[0-9]{18}e\+0[0-9]")  # also by numpy.savetxt
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
# As a number, such an id would lose its leading zero or its last digits.
_ID = re.compile(r"0[0-9]+|[0-9]{16,}")


def text_of(cell: Any) -> str:
    """Return a cell as it was typed. A spreadsheet's 7 may arrive as 7.0."""
    if isinstance(cell, str):
        return normalize("NFC", cell.strip().lstrip("\ufeff"))
    if isinstance(cell, list | np.ndarray | set | frozenset):
        return json.dumps(list(map(text_of, cell)), ensure_ascii=False)
    if pd.isna(cell) is True:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def heading(cell: str) -> str:
    """Reduce a column's name to what tells it from others."""
    return re.sub(r"[\W_]", "", cell).casefold()


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_missing(text: str) -> bool:
    return text.casefold() in MISSING_WORDS


def all_numbers(texts: Iterable[str]) -> bool:
    """Whether there is a number, and nothing else but missing values."""
    found = False
    for text in texts:
        if is_number(text):
            found = True
        elif not is_missing(text):
            return False
    return found


def without_decimal_zero(text: str) -> str:
    if not _WHOLE_FLOAT.fullmatch(text):
        return text
    return text_of(float(text)) if "e" in text else text[:-2]


def factorised(column: pd.Series) -> tuple[Array, list[str]]:
    """Return each cell's place among the distinct ones, and their text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = column.cat.codes.to_numpy(), [*column.cat.categories.tolist(), ""]
        cells = np.full(len(distinct), "", dtype=object)
        used = np.bincount(codes.astype(np.intp) + 1, minlength=len(distinct))[1:].nonzero()
        cells[used] = np.fromiter(distinct, object)[used]
        return codes, _texts_of(cells.tolist())
    try:
        codes, distinct = pd.factorize(column.to_numpy() if column.dtype == object else column)
    except TypeError:  # lists cannot be hashed
        return factorised(column.map(text_of))
    return codes, _texts_of([*distinct.tolist(), ""])  # the code of a missing cell is -1


def _texts_of(cells: list[Any]) -> list[str]:
    with suppress(TypeError):  # plain text is many times faster
        if "".join(cells).isascii():
            return list(map(str.strip, cells))
    return list(map(text_of, cells))


def number_names(
    columns: Sequence[Sequence[str]], n_as_typed: int = 0
) -> tuple[list[Array], Array]:
    """Number the texts of some columns by their place among all names, in natural order.

    The first name is always "", for blank cells. Programs write a column of numbers that has a
    gap or a fraction as 7.0, 8.0 and so on, so in a column of numbers 7.0 is the name "7".
    That does not hold for the first ``n_as_typed`` columns.
    """
    typed = {text for texts in columns if not all_numbers(texts) for text in texts}
    typed.update(*columns[:n_as_typed])
    name_of = {t: t if t in typed else without_decimal_zero(t) for t in set().union(*columns)}
    names = sorted({"", *name_of.values()}, key=natural_key)
    place = {name: number for number, name in enumerate(names)}
    codes = [np.array([place[name_of[text]] for text in texts], np.int32) for texts in columns]
    return codes, np.array(names, dtype=object)


def as_names(columns: Iterable[pd.Series]) -> tuple[Array, Array]:
    """Return the cells, of shape (n_rows, n_columns), as places among names, and the names."""
    parts = list(map(factorised, columns))
    places, names = number_names([texts for _, texts in parts])
    return np.array([p.take(codes) for p, (codes, _) in zip(places, parts, strict=True)]).T, names


def parse_brackets(text: str) -> Any:
    """Read a list or a dict as JSON, Python, NumPy or R writes it. Return None for all else."""
    if text == "character(0)" or (text.startswith("c(") and text.endswith(")")):
        text = f"[{text[2:-1]}]" if text[1] == "(" else "[]"
    if text[:1] + text[-1:] in ("[]", "()", "{}"):
        for parse in (json.loads, _parse_python):
            try:
                return parse(text)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return None


def parse_list(text: str) -> list[str] | None:
    """Read a list in brackets, or the values of a survey's object."""
    found = parse_brackets(text)
    if isinstance(found, dict):
        found = [v for one in found.values() for v in (one if isinstance(one, list) else [one])]
    return list(map(text_of, found)) if isinstance(found, list | tuple) else None


def _parse_python(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # of backslashes in Windows paths
        return ast.literal_eval(
            text if "," in text else re.sub(r"(?<=['\d.])\s+(?=['\d-])", ",", text)
        )


def parse_numbers(texts: Sequence[str], *, decimal_comma: bool) -> Array:
    """Return the numbers in one column's texts, and NaN for all else.

    A comma is a decimal comma unless the column also has decimal points, or every comma could
    mark thousands. ``decimal_comma`` rules out the latter.
    """
    numbers = [text for text in texts if is_number(text)]
    commas = not any("." in text for text in numbers) and (
        decimal_comma or not all(_THOUSANDS.fullmatch(text) for text in numbers if "," in text)
    )
    value = {text: float(text.replace(",", ".")) for text in numbers if commas or "," not in text}
    return np.array([value.get(text, np.nan) for text in texts])


def as_metadata(column: pd.Series, *, decimal_comma: bool, is_id: bool = False) -> Array:
    """Return numbers if the cells are numbers and nothing is lost by that, or else text.

    An id is never a fraction: "1.1" and "1.10" are two.
    """
    if not (pd.api.types.is_string_dtype(column.dtype) or column.dtype == "category"):
        values = np.asarray(column)
    elif not is_id and (plain := plain_numbers(column)) is not None:
        values = plain
    elif not all(isinstance(cell, str | int | float) for cell in column.head(100).dropna()):
        return np.asarray(column)  # dates, lists and the like
    else:
        codes, texts = factorised(column)
        values = np.array(texts, dtype=object)
        if all_numbers(texts) and not any(map(_ID.fullmatch, texts)):
            numbers = parse_numbers(texts, decimal_comma=decimal_comma)
            plain_ids = all(t.removesuffix(".0").isdigit() for t in texts if is_number(t))
            if (plain_ids or not is_id) and all(map(is_missing, values[np.isnan(numbers)])):
                values = numbers
        elif pd.api.types.infer_dtype(column) == "boolean":
            return np.asarray(column.infer_objects())
        values = values.take(codes)
    if (
        values.dtype.kind == "f"
        and (abs(values) < 2**53).all()
        and (values == values.round()).all()
    ):
        return values.astype(np.int64)
    return values


def plain_numbers(column: pd.Series) -> Array | None:
    """Convert a column of text at once, if that is safe. Times and ids are slow to look up."""
    if column.dtype != object:
        return None
    cells: Array = column.to_numpy()
    try:
        text = "".join(cells.tolist()).encode()
        if text.isdigit():  # whole numbers must have no leading zero
            values = cells.astype(np.int64)
            digits = np.searchsorted(10 ** np.arange(1, 15), values, side="right") + 1
            return values if digits.sum() == len(text) else None
        if b"." in text and not text.translate(None, b"0123456789.eE+-"):
            values = np.where(cells.astype(bool), cells, np.nan).astype(np.float64)
            return None if np.isinf(values).any() else values
    except (ValueError, TypeError, OverflowError):
        pass
    return None


def warn_of_twins(names: Sequence[str], source: str) -> None:
    """Names are kept as they are, so say when two look like one."""
    seen: dict[str, str] = {}
    for name in names:
        plain = normalize("NFKC", name).casefold()
        if "." in plain and is_number(plain):
            plain = plain.rstrip("0")
        if (twin := seen.setdefault(plain.rstrip("."), name)) != name:
            warnings.warn(
                f"{source}: the names {twin!r} and {name!r} differ only in letter case, width, "
                "a full stop or final zeros, and are read as two. If they are one, spell them "
                "alike.",
                UserWarning,
                stacklevel=3,
            )
            return
