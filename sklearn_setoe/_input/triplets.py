"""Checking triplets, their labels and their weights."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import issparse

from .._limits import MAX_ENTRIES, check_size
from .._records import Array
from .sets import check_item_count


def read_triplets(triplets: Any, n_sets: int | None, *, borrow: bool = False) -> Array:
    """Return (m, 3) or (m, 4) row numbers of sets.

    They are a copy, unless they cannot change: in a read-only memory map, or during the
    one call that may ``borrow`` them.
    """
    borrow = borrow or (isinstance(triplets, np.memmap) and not triplets.flags.writeable)
    n_rows = max(getattr(triplets, "shape", ()), default=0)
    check_size(n_rows, MAX_ENTRIES, "triplets", "Fit a sample of them.")
    rows = as_numbers(triplets, "triplets", "row numbers of sets")
    if rows.ndim == 2 and rows.shape[1] > 1 and rows.size and _is_binary(rows):
        raise ValueError(
            f"triplets has shape {rows.shape} and holds only 0 and 1, like one-hot "
            "targets. Pass one class for each set: fit(sets, y.argmax(axis=1)). "
            "Triplets are row numbers of three sets."
        )
    if rows.ndim != 2 or rows.shape[1] not in (3, 4) or len(rows) == 0:
        raise ValueError(
            f"triplets must have shape (n_triplets, 3) or (n_triplets, 4), got {rows.shape}. "
            "Pass at least one row of row numbers of sets, such as [[0, 1, 2]]."
        )
    return read_set_numbers(rows, "triplets", n_sets, borrow=borrow)


def read_set_numbers(
    values: Any, argument: str, n_sets: int | None, *, borrow: bool = False
) -> Array:
    """Return row numbers of sets, all below ``n_sets`` if it is given."""
    rows = as_numbers(values, argument, "row numbers of sets")
    if rows.size == 0 or rows.dtype.kind == "b":
        found = "booleans" if rows.size else "nothing"
        raise ValueError(f"{argument} holds {found}. Pass row numbers of sets.")
    if rows.dtype.kind == "f" and (odd := rows != np.floor(rows)).any():
        raise ValueError(f"{argument} holds {rows[odd][0]}. Pass whole numbers: the rows of sets.")
    low, high = int(rows.min()), int(rows.max())
    if low < 0:
        raise ValueError(
            f"{argument} holds the negative number {low}. Pass row numbers of sets, "
            "counted from 0, and drop the rows that have no answer."
        )
    if n_sets is None:
        check_item_count(high + 1, rows.size, argument)
    elif high >= n_sets:
        raise ValueError(
            f"{argument} holds {high}, but there are {n_sets} sets, numbered 0 to "
            f"{n_sets - 1}. Pass row numbers of sets; if yours are 1-based, subtract 1."
        )
    if borrow and rows.dtype in (np.int32, np.int64, np.uint32, np.int16, np.uint16):
        return rows.view()
    return np.array(rows, dtype=np.int32, order="C")


def read_labels(labels: Any, n_triplets: int) -> Array:
    """Return +1 where J is closer, -1 where K is, and 0 for a tie."""
    if labels is None:
        return np.ones(n_triplets, dtype=np.int8)
    values = _column(labels, "labels", "+1/-1 or booleans", n_triplets, "triplet")
    if values.dtype.kind == "b":
        return 2 * values.astype(np.int8) - 1
    if (odd := (values != 1) & (values != -1) & (values != 0)).any():
        raise ValueError(
            f"labels holds {values[odd][0]}. Pass +1 (or True) where the second set of "
            "a triplet is closer to the first, -1 (or False) where the third is, and "
            "0 for a tie."
        )
    if values.min() == 0:
        raise ValueError(
            "labels holds 0 but no -1, which has two readings. If 1 means that J is "
            "closer in (I, J, K), pass labels == 1. If 1 means that the second option, "
            "K, was picked, pass labels == 0. If 0 means a tie, swap J and K in one "
            "untied row and label it -1."
        )
    return values.astype(np.int8)


def read_weights(weights: Any, argument: str, length: int, unit: str) -> Array:
    """Return a copy of one non-negative weight for each ``unit``."""
    values = _column(weights, argument, "numbers", length, unit).astype(np.float64)
    if values.min() < 0 or values.max() == 0:
        raise ValueError(
            f"{argument} runs from {values.min()} to {values.max()}. Pass weights that "
            "are 0 or more, and not all zero."
        )
    return values


def as_column(values: Any) -> Array:
    """Copy ``values``. NumPy would turn a NaN among strings into the string "nan"."""
    array = np.array(values)
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        return np.array(values, dtype=object)
    return array


def check_length(values: Array, argument: str, length: int, unit: str) -> None:
    if values.shape != (length,):
        raise ValueError(
            f"{argument} has shape {values.shape}, but there are {length} {unit}s. "
            f"Pass one value for each {unit}."
        )


def _is_binary(values: Array) -> bool:
    return bool(values[:99].max() <= 1 and ((values == 0) | (values == 1)).all())


def _column(values: Any, argument: str, expected: str, length: int, unit: str) -> Array:
    column = as_numbers(values, argument, expected)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    check_length(column, argument, length, unit)
    return column


def as_numbers(values: Any, argument: str, expected: str) -> Array:
    """Return ``values`` as an array of finite numbers or booleans."""
    if issparse(values) or np.ma.is_masked(values):
        raise ValueError(
            f"{argument} is a {type(values).__name__}. Pass {expected} as a plain "
            "array with no value missing."
        )
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = np.array(array.tolist())
    except ValueError as error:
        raise ValueError(
            f"The rows of {argument} differ in length. Pass {expected} as an array."
        ) from error
    if array.dtype.kind not in "biuf":
        odd = (v for v in array.ravel().tolist() if not isinstance(v, int | float))
        raise ValueError(
            f"{argument} holds {next(odd, array.dtype)!r}. Pass {expected}, with no value missing."
        )
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(
            f"{argument} holds NaN or infinity in row "
            f"{np.argwhere(~np.isfinite(np.atleast_1d(array)))[0, 0]}. Pass {expected}, "
            "and drop the rows that have no answer."
        )
    return array
