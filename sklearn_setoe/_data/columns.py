"""Checking the arguments that hold a value for each answer, such as labels and weights."""

from __future__ import annotations

from collections.abc import Sized
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .arrays import Array
from .limits import MAX_ENTRIES, WEIGHTS, check_scale, check_size


def read_labels(labels: Any, n_triplets: int) -> Array:
    """Return +1 where J is closer, -1 where K is, and 0 for a tie."""
    if labels is None:
        return np.ones(n_triplets, dtype=np.int8)
    values = _column(labels, "labels", "+1/-1 or booleans", n_triplets, "triplet")
    if values.dtype.kind == "b":
        return 2 * values.astype(np.int8) - 1
    if (odd := (values != 1) & (values != -1) & (values != 0)).any():
        counts = (
            " If they are signed counts of votes, as in cblearn, pass "
            "Comparisons(sets, triplets, numpy.greater(labels, 0), weights=numpy.abs(labels))."
        )
        if np.isin(values, (1, 2)).all():
            counts += " If 1 and 2 are the option that was picked, pass numpy.equal(labels, 1)."
        raise ValueError(
            f"labels holds {values[odd][0]}. Pass +1 (or True) where the second set of "
            "a triplet is closer to the first, -1 (or False) where the third is, and "
            f"0 for a tie.{counts}"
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
    check_weights(values, argument)
    return values


def read_sample_weight(weights: Any, length: int, unit: str) -> Array:
    """Return the weights of a score. Only their ratios count, so any scale will do."""
    values = _column(weights, "sample_weight", "numbers", length, unit).astype(np.float64)
    if values.min() >= 0:
        values = np.ldexp(values, -np.frexp(values.max())[1])  # a power of 2 rounds nothing
    check_weights(values, "sample_weight")
    return values


def check_weights(values: Array, argument: str) -> None:
    if values.min() < 0 or values.max() == 0:
        raise ValueError(
            f"{argument} runs from {values.min()} to {values.max()}. Pass values that "
            "are 0 or more, and not all zero."
        )
    check_scale(values.max(), WEIGHTS, argument, f"Pass {argument} / numpy.max({argument}).")


def count_rows(values: Any, what: str) -> int:
    """Count rows without reading them, and refuse too many. An object with no length has 0."""
    shape: Any = getattr(values, "shape", None)
    if shape is None:
        shape = (len(values),) if isinstance(values, Sized) else ()
    n_rows = int(shape[0]) if len(shape) else 0
    check_size(n_rows, MAX_ENTRIES, what, "Pass a sample of them.")
    return n_rows


def as_column(values: Any) -> Array:
    """Copy ``values``, of any type."""
    count_rows(values, "values in one column")
    return _keep_numbers(np.array(values), values)


def _keep_numbers(array: Array, values: Any) -> Array:
    """Undo NumPy's turning a NaN or a number among strings into a string."""
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        return np.array(values, dtype=object)
    return array


def check_length(values: Array, argument: str, length: int, unit: str) -> None:
    if values.shape != (length,):
        raise ValueError(
            f"{argument} has shape {values.shape}, but there are {length} {unit}s. "
            f"Pass one value for each {unit}."
        )


def _column(values: Any, argument: str, expected: str, length: int, unit: str) -> Array:
    column = as_numbers(values, argument, expected)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    check_length(column, argument, length, unit)
    return column


def as_array(values: Any, argument: str, expected: str) -> Array:
    """Return ``values`` as an array, in which no number has been turned into a string."""
    count_rows(values, f"rows in the argument {argument}")
    if issparse(values) or np.ma.is_masked(values):
        raise ValueError(
            f"{argument} is a {type(values).__name__}. Pass {expected} as a plain "
            "array with no value missing."
        )
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            if array.size and isinstance(array.flat[0], str):
                return array
            values = array.tolist()
            array = np.array(values)
    except ValueError as error:
        raise ValueError(
            f"The rows of {argument} differ in length. Pass {expected} as an array."
        ) from error
    return _keep_numbers(array, values)


def as_numbers(values: Any, argument: str, expected: str) -> Array:
    """Return ``values`` as an array of finite numbers or booleans."""
    array = as_array(values, argument, expected)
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
