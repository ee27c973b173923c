"""Reading rows of three or four sets, and refusing the tables that only look like them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .arrays import Array
from .columns import as_array, count_rows
from .references import EXPECTED, SetLookup, is_text

_FIRST_ROWS = 1000  # checked first, which usually avoids a pass over all rows
_SIGNIFICANCE = 0.01
_ROLES = (["anchor", "closer", "farther"], ["head", "winner", "loser"])


def read_triplets(
    triplets: Any, lookup: SetLookup, *, labelled: bool, borrow: bool = False
) -> Array:
    """Return (m, 3) or (m, 4) row numbers of sets.

    They are a copy, unless they cannot change: in a read-only memory map, or during the
    one call that may ``borrow`` them. If they are ``labelled``, another argument holds the
    answers, so no column here can.
    """
    borrow = borrow or (isinstance(triplets, np.memmap) and not triplets.flags.writeable)
    count_rows(triplets, "triplets")
    if len(getattr(triplets, "shape", ())) == 3:
        raise ValueError(
            "triplets has three axes. If it is a tensor of signed counts, as in cblearn, take "
            "rows = numpy.transpose(triplets.nonzero()) and counts = triplets[triplets.nonzero()], "
            "and pass Comparisons(sets, rows, counts > 0, weights=abs(counts))."
        )
    _check_column_order(triplets)
    rows = as_array(triplets, "triplets", EXPECTED)
    if rows.ndim != 2 or rows.shape[1] not in (3, 4) or len(rows) == 0:
        raise ValueError(
            f"triplets must have shape (n_triplets, 3) or (n_triplets, 4), got {rows.shape}. "
            "Pass at least one row of row numbers of sets, such as [[0, 1, 2]]."
        )
    if is_binary(rows):
        raise ValueError(
            f"triplets has shape {rows.shape} and holds only 0 and 1, but a triplet compares "
            f"three sets. Pass {EXPECTED}."
        )
    if rows.shape[1] == 4 and not labelled:
        _check_no_answer_column(rows)
    return lookup.rows(borrow=borrow, triplets=rows)[0]


def is_binary(values: Array) -> bool:
    """Whether ``values`` are numbers, and all 0 or 1."""
    return values.dtype.kind in "biuf" and all(
        ((part == 0) | (part == 1)).all() for part in (values[:_FIRST_ROWS], values)
    )


def _check_column_order(triplets: Any) -> None:
    columns = {str(name).lower(): name for name in getattr(triplets, "columns", ())}
    for roles in _ROLES:
        if set(roles) <= set(columns) and list(columns) != roles:
            raise ValueError(
                f"triplets has the columns {list(columns.values())}, but columns are read by "
                f"position. Pass triplets[{[columns[role] for role in roles]}], or read the whole "
                "table with sklearn_setoe.io.read_comparisons(triplets)."
            )


def _check_no_answer_column(rows: Array) -> None:
    """Refuse rows of four that are more likely three sets and the answer."""
    if rows.dtype.kind == "O" and set(map(type, rows.flat)) - {str, np.str_}:
        return  # a missing value, or numbers among names, is refused later
    if all(_repeats_an_option(part) for part in (rows[:_FIRST_ROWS], rows)):
        column, shown, labels = "last", ":3", "rows[:, 3] == rows[:, 1]"
    elif _holds_codes(rows, 3):
        column, shown, labels = "last", ":3", _as_labels(rows, 3)
    elif _holds_codes(rows, 0) and (rows[1:, 0] < rows[:-1, 0]).any():  # not just sorted rows
        column, shown, labels = "first", "1:", _as_labels(rows, 0)
    else:
        return
    raise ValueError(
        f"triplets has four columns, and the {column} looks like answers, which has two readings. "
        "With rows = numpy.array(triplets): if it holds the answers, pass "
        f"Comparisons(sets, rows[:, {shown}], {labels}), where True must mean that J is closer in "
        "(I, J, K). If each row compares two pairs, the closer one first, pass "
        "Comparisons(sets, rows, numpy.ones(len(rows)))."
    )


def _repeats_an_option(rows: Array) -> bool:
    """Whether the last column always names J or K. Nobody compares with the pair K-K."""
    first, second = rows[:, 3] == rows[:, 1], rows[:, 3] == rows[:, 2]
    return bool((first | second).all() and (second & ~first).any() and len(rows) > 2)


def _holds_codes(rows: Array, column: int) -> bool:
    """Whether only this column has so few distinct values that it must hold answer codes."""
    first, text = rows[:_FIRST_ROWS], is_text(rows[:1])
    others = np.delete(first, column, axis=1)
    if not text and first[:, column].min() < 0 <= others.min():
        return True
    codes = set(first[:, column].tolist())
    if not (len(codes) <= 3 if text else codes <= {0, 1} or codes == {1, 2}):
        return False
    n_codes = max(2, len(codes))
    sets = [set(values) for values in others.T.tolist()]
    return (
        min(map(len, sets)) > n_codes
        and (n_codes / len(codes.union(*sets))) ** len(first) < _SIGNIFICANCE
        and len(set(rows[:, column].tolist())) <= 3
    )


def _as_labels(rows: Array, column: int) -> str:
    """Write the expression that turns this column into labels."""
    codes = sorted(set(rows[:, column].tolist()))
    if is_text(rows[:1]):
        first = next((code for code in codes if code in ("1", "True")), codes[0])
        return f"rows[:, {column}] == {str(first)!r}"
    return f"rows[:, {column}]" + ("" if codes[0] < 0 else " == 1")


def read_pairs(pairs: Any, lookup: SetLookup) -> Array:
    """Return rows of two set numbers."""
    (rows,) = lookup.rows(pairs=pairs)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise ValueError(f"pairs must have shape (n_pairs, 2), got {rows.shape}.")
    return rows
