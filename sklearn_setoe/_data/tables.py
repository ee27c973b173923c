"""Reading sets from a 2-D array or a data frame.

A row either lists the items of a set, or has a column for each item. If the values allow
both readings, the table is refused with the call for each.
"""

from __future__ import annotations

import re
import reprlib
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from .arrays import Array
from .marks import read_mark
from .membership import Layout, Sets, check_entries, check_member_types, from_matrix, from_members

_MIN_BINARY_SHARE = 0.8
_SIGN = re.compile(r"|na|\W|[0-9.]+ ?%", re.IGNORECASE)  # further marks of a table's cells


@dataclass(frozen=True)
class AsFitted:
    """How ``fit`` read its sets, so that later tables are read alike. All None before a fit."""

    layout: Layout | None = None
    n_items: int | None = None
    item_names: tuple[str, ...] | None = None


def index_names(labels: Any) -> Array | None:
    """Return the keys of a dict or the labels of an index, if they are distinct strings."""
    if not isinstance(labels, Collection) or not all(isinstance(name, str) for name in labels):
        return None
    names = np.array(list(map(str, labels)), dtype=object)
    return names if len(set(names)) == len(names) else None


def set_names_of(sets: Any) -> Array | None:
    """Return the names of sets that are a dict, a Series or a data frame keyed by name."""
    return index_names(sets if isinstance(sets, Mapping) else getattr(sets, "index", None))


def read_array(array: Array, fitted: AsFitted) -> Sets:
    """Read a table whose columns have no names."""
    if _is_text(array):
        return _read_rows(array, fitted)
    array = _as_numbers(array)
    could_be_matrix = fitted.layout != "rows" and fitted.n_items in (None, array.shape[1])
    if (
        fitted.layout == "membership"
        or array.dtype.kind == "b"
        or (could_be_matrix and _zero_or_one(array).all())
    ):
        return from_matrix(array)
    return _read_rows(array, fitted)


def read_frame(frame: Any, fitted: AsFitted) -> Sets:
    """Read a data frame. Unless its rows list items, its columns name them."""
    labels = list(frame.columns)
    named = any(isinstance(label, str) for label in labels)
    columns = np.array(labels, dtype=object) if all(isinstance(c, str) for c in labels) else None
    values = _values(frame)
    if not issparse(values) and (
        _is_text(values) or (fitted.layout == "rows" and fitted.item_names is None)
    ):
        return replace(read_array(values, fitted), columns=columns)

    if not issparse(values):
        values = _as_numbers(values, missing_allowed=True)
    cells = values.data if issparse(values) else values
    missing = np.isnan(cells)
    known = cells[~missing]
    known_from_fit = fitted.layout == "membership" or not set(map(str, labels)).isdisjoint(
        fitted.item_names or ()
    )
    if not (known_from_fit or _zero_or_one(known).all() or (known != np.floor(known)).any()):
        if not named:
            return read_array(np.asarray(frame), fitted)
        raise _whole_numbers_error(frame, labels, padded=bool(missing.any()))
    if missing.any():
        raise ValueError(
            "sets contains NaN or other missing values. If they mean that the item is absent, "
            "pass sets.fillna(0), or for booleans sets.fillna(False)."
        )

    if named and not known_from_fit and not issparse(values):
        _refuse_row_numbers(values, labels)
    read = replace(from_matrix(values), columns=columns)
    if set(labels) == set(range(len(labels))):
        return replace(read, matrix=read.matrix[:, np.argsort(labels)].sorted_indices())
    if columns is None and fitted.layout == "membership" and fitted.item_names is None:
        return read
    if (names := index_names(list(map(str, labels)))) is None:
        raise ValueError(
            "Two columns of sets have one name, and each column names an item. Rename one, or "
            "join them: sets.T.groupby(level=0).max().T."
        )
    return replace(read, names=names.tolist())


def read_masked(array: np.ma.MaskedArray[Any, Any], fitted: AsFitted) -> Sets:
    """Read rows of items, without their padding."""
    members = array.compressed()
    read = from_members(members, array.count(axis=1), "rows")
    if fitted.layout != "rows" and _is_almost_binary(read, members):
        raise ValueError(
            "sets holds almost only 0 and 1, which has two readings. If each column is an item, "
            "pass sets.filled(0). If each row lists item numbers, pass "
            "[set(row.compressed()) for row in sets]."
        )
    return read


def check_rows_list_items(read: Sets, cells: Any) -> None:
    """Refuse equally long rows whose ``cells`` may say whether each column's item is present."""
    as_items = "If each row lists items, pass [set(row) for row in numpy.array(sets).tolist()]."
    if _is_almost_binary(read, cells):
        others = np.setdiff1d(read.matrix.indices, [0, 1]).tolist()
        raise ValueError(
            f"sets holds almost only 0 and 1 (other values: {reprlib.repr(others)}), which has "
            "two readings. If each column is an item and the values are amounts, pass "
            "scipy.sparse.csr_array(numpy.array(sets)), or without the amounts "
            f"numpy.array(sets) > 0. {as_items}"
        )
    names = read.names or []
    all_marks = all(read_mark(n.strip()) is not None or _SIGN.fullmatch(n.strip()) for n in names)
    if len(read) > 1 and len(names) > 1 and all_marks:
        words = [name for name in names if name.strip().lower() not in ("", "na")]
        mark = max(words or names, key=lambda name: (read_mark(name.strip()) is not False, name))
        raise ValueError(
            f"sets holds only the strings {reprlib.repr(sorted(names))}, which has two readings. "
            "If each column is an item, compare with the mark for a member, as in "
            f"sets == {mark!r}, or convert the strings to amounts. {as_items}"
        )


def _is_almost_binary(read: Sets, cells: Any) -> bool:
    repeats = read.names is None and len(read) > 1 and read.matrix.nnz < len(cells)
    return repeats and bool(_zero_or_one(np.asarray(cells)).mean() >= _MIN_BINARY_SHARE)


def _read_rows(array: Array, fitted: AsFitted) -> Sets:
    (n_sets, width), cells = array.shape, array.ravel()
    read = from_members(cells, np.full(n_sets, width), "rows")
    if n_repeating := np.count_nonzero(np.diff(read.matrix.indptr) < width):
        if fitted.layout != "rows":
            check_rows_list_items(read, cells)
        warnings.warn(
            f"{n_repeating} of {n_sets} rows of sets repeat an item. Each row is read "
            "as the items of one set, and repeats count once. If the values are "
            "counts, pass scipy.sparse.csr_array(sets); if the rows are padded, pass "
            "lists or a masked array.",
            UserWarning,
            stacklevel=2,
        )
    return replace(read, width=width)


def _whole_numbers_error(frame: Any, labels: list[Any], *, padded: bool) -> ValueError:
    orient = "records" if set_names_of(frame) is None else "index"
    as_amounts = f"sets{'.fillna(0)' if padded else ''}.to_dict({orient!r})"
    as_items = "sets.to_numpy(int)"
    if padded:
        as_items = "[row.dropna().tolist() for _, row in sets.iterrows()]"
    return ValueError(
        f"sets holds whole numbers under the named columns {reprlib.repr(labels)}, which has two "
        f"readings. If the columns are items and the numbers their amounts, pass {as_amounts}. "
        f"If each row lists item numbers, pass {as_items}."
    )


def _refuse_row_numbers(values: Array, labels: list[Any]) -> None:
    """Beside amounts, a column that counts the rows is no item. ``reset_index`` adds one."""
    if len(values) > 3 and values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all():
        raise ValueError(
            f"The column {labels[0]!r} of sets counts the rows, which has two readings. If it "
            f"numbers the sets, pass sets.drop(columns={labels[0]!r}). If it holds an item's "
            "amounts, pass sets.to_dict('records')."
        )


def _values(frame: Any) -> Any:
    """Return the cells as an array, or a sparse matrix, with NaN for each missing one."""
    if hasattr(frame, "sparse") and all(
        dtype.kind in "biuf" and str(dtype.fill_value) in ("0", "0.0", "False")
        for dtype in frame.dtypes
    ):
        return frame.sparse.to_coo().astype(np.float64)
    check_entries(len(frame), len(frame) * len(frame.columns))
    values = np.asarray(frame)
    if values.dtype.kind == "O" and hasattr(frame, "isna"):
        values = np.where(np.asarray(frame.isna()), np.nan, values)
        text = np.array([isinstance(cell, str) for cell in values[:1].ravel()], dtype=bool)
        numbers = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)
        if text.any() and (numbers & np.asarray(frame.notna().any())).any():
            name = frame.columns[text.argmax()]
            raise ValueError(
                f"sets mixes names, in the column {name!r}, with columns of numbers. If it names "
                f"the sets, pass sets.set_index({name!r}). If each row is one member of a set, "
                "make a column of each item first, with sets.pivot_table."
            )
    return values


def _is_text(array: Array) -> bool:
    return bool(array.size) and isinstance(array.flat[0], str)


def _as_numbers(array: Array, *, missing_allowed: bool = False) -> Array:
    if array.dtype.kind == "O":
        check_member_types(array.ravel(), allow_bool=True)
    finite = "allow-nan" if missing_allowed else True
    return np.asarray(check_array(array, ensure_all_finite=finite, input_name="sets"))


def _zero_or_one(values: Array) -> Array:
    return np.asarray((values == 0) | (values == 1))
