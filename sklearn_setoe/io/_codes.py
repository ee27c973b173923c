"""Refusing codes, ratings and people that stand where items or ratings are expected."""

from __future__ import annotations

import re

import numpy as np

from .._data.arrays import Array
from ._cells import MARKS, all_numbers, is_missing
from ._columns import ANCHORED, Roles, describe_columns
from ._lists import Names
from ._table import Table

_JUDGEMENTS = "left|right|high|low|medium|mid|same|diff|different|similar|dissimilar|near|far|close"
_PEOPLE = "p|pp|s|sub|subj|subject|participant|rater|worker|user|observer|id"
_NUMBERS = r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?%?"
# Sorts of cell that are no items, unless the other columns hold them too.
_SORTS = [
    _NUMBERS,
    f"((very|not|quite|somewhat) )?({_JUDGEMENTS})|"
    + "|".join(re.escape(mark) for mark in MARKS if len(mark) > 1),
    f"({_PEOPLE})[-_ ]?[0-9]+",
    "a(?=.*[0-9])[0-9a-z]{12,13}|[0-9a-f]{24}",  # the ids of MTurk and of Prolific
    r"[\[(][^\])]*",  # the start of a bracket around the whole row
]
_BY_CHANCE = 0.01


def refuse_codes(table: Table, roles: Roles, cells: Names, n_shown: int) -> None:
    """Refuse a column among the first ``n_shown`` that is unlike the others."""
    if any(cells.is_list[:n_shown]):
        return
    shown = cells.select(slice(20_000)).joined(slice(n_shown))
    used = [set(cells.names[np.flatnonzero(np.bincount(column))]) - {""} for column in shown.T]
    for c, own in enumerate(used):
        rest = set().union(*used[:c], *used[c + 1 :])
        odd = bool(own) and own.isdisjoint(rest) and _sort_of(own) != _sort_of(rest)
        odd &= _sort_of(own) is not None or _sort_of(rest) == _NUMBERS
        odd |= all_numbers(own) and all(map(str.isdecimal, rest)) > all(map(str.isdecimal, own))
        if n_shown == len(roles.main):  # without an answer column, the last may be that
            odd |= _has_too_few(shown, used, c, roles.kind) or _says_the_answer(shown, used, c)
        if odd:
            labels = list(map(table.label, roles.main))
            raise table.error(
                0,
                f"the column {labels[c]!r} holds {sorted(own)[:4]}, unlike the other columns. For "
                "what looks like rated pairs, pass kind='similarity' or kind='distance'. If it "
                "is the answer, list all that was shown before it. If it names people, pass "
                f"columns= without it, and participant={labels[c]!r}. "
                f"{describe_columns(roles.kind)} If a cell lists several names, pass item_sep=. "
                f"If these are items too, pass columns={{'shown': {labels}}}.",
            )


def _sort_of(texts: set[str]) -> str | None:
    filled = [text.casefold() for text in texts if not is_missing(text)]
    return next((s for s in _SORTS if filled and all(re.fullmatch(s, t) for t in filled)), None)


def _has_too_few(shown: Array, used: list[set[str]], c: int, kind: str) -> bool:
    """A design may have anchors of its own, but its options take each of their places in turn."""
    if (c == 0 and kind in ANCHORED) or not shown[:, c].all():
        return False
    fewest = min(map(len, used[1:c] + used[c + 1 :]), default=0)
    if len(used[c]) < fewest / 2 and 4 * len(used[c]) <= len(shown):
        return True
    rest = np.delete(shown, c, axis=1)
    if np.isin(shown[:, c], rest).any():
        return False
    # In the other columns, this share of the cells holds a name that also stands in another.
    n_columns = np.bincount(np.concatenate([np.unique(column) for column in rest.T]))
    share = np.mean(n_columns[rest[rest > 0]] > 1) if rest.any() else 0.0
    return bool(max(1 - share, 0.45) ** len(shown) < _BY_CHANCE)


def _says_the_answer(shown: Array, used: list[set[str]], c: int) -> bool:
    """Whether the last column repeats what was shown, or rates each pair of the names once."""
    if c < len(used) - 1:
        return False
    n_copies = np.count_nonzero((shown[:, :-1] == shown[:, -1:]) & (shown[:, -1:] > 0))
    if n_copies > max(9, 0.4 * len(shown)):
        return True
    pairs, n_names = shown[:, :2], len(used[0] | used[1])
    if c != 2 or n_names < 4 or 2 * len(pairs) != n_names * (n_names - 1):
        return False
    in_order = len(np.unique(np.sign(pairs[:, 0] - pairs[:, 1]))) == 1
    return all_numbers(used[c]) and in_order and len(np.unique(pairs, axis=0)) == len(pairs)


def _code_for_none(table: Table, row: int, code: str, other: str) -> ValueError:
    return table.error(
        row,
        f"{code!r} is unlike the other numbers. If it means that the cell is empty, pass "
        f"missing=[{code!r}]; if it is {other}, pass missing=[].",
    )


def refuse_gaps_among_numbers(table: Table, shown: Array, names: Array, rows: Array) -> None:
    """Among numbered items, an "NA" or -99 that is never shown first is most likely no item."""
    is_gap = np.array([bool(n) and (is_missing(n) or n in (".", "-99", "-999")) for n in names])
    if not is_gap.any():
        return
    used = np.bincount(shown[rows].ravel(), minlength=len(names)) > 0
    numbered = all(re.fullmatch("0|[1-9][0-9]*|", name) for name in names[used & ~is_gap])
    gaps = is_gap[shown] & rows[:, None]
    if numbered and not gaps[:, 0].any() and (once := gaps.sum(axis=1) == 1).any():
        row = int(once.argmax())
        raise _code_for_none(table, row, names[shown[row][gaps[row]][0]], "an item")


def refuse_codes_for_no_rating(table: Table, column: int, ratings: Array) -> None:
    """SPSS and Qualtrics write -99 or 999 for no answer, far off the scale."""
    for code in (-9, -99, -999, -9999, 99, 999, 9999):
        if (found := ratings == code).any():
            rest = ratings[~found & ~np.isnan(ratings)]
            far = code < 0 and (rest >= 0).all()
            if len(rest) > 1 and (far or 9 * abs(rest).max() < abs(code)):
                row = int(found.argmax())
                raise _code_for_none(table, row, table.row(row)[column], "a rating")
