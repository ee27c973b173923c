"""Refusing codes, ratings and people that stand where items or ratings are expected."""

from __future__ import annotations

import re

import numpy as np

from .._data.arrays import Array, in_use
from .._data.marks import MARKS
from ._cells import all_numbers, is_missing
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
    used = [set(cells.names[in_use(column, len(cells.names))]) - {""} for column in shown.T]
    sorts = _SORTS if roles.in_order else _SORTS[:2]  # the caller knows best what is a person
    for c, own in enumerate(used):
        rest = set().union(*used[:c], *used[c + 1 :])
        sort, other = _sort_of(own, sorts), _sort_of(rest, sorts)
        apart = bool(own) and own.isdisjoint(rest)
        odd = apart and sort != other and (sort is not None or other == _NUMBERS)
        odd |= all_numbers(own) and all(map(str.isdecimal, rest)) > all(map(str.isdecimal, own))
        # A design may have anchors of its own, but its options take each of their places in turn.
        is_option = (c > 0 or roles.kind not in ANCHORED) and shown[:, c].all()
        if n_shown == len(roles.main) and is_option:  # without an answer column, this may be it
            fewest = min(map(len, used[1:c] + used[c + 1 :]), default=0)
            odd |= len(own) < fewest / 2 and 4 * len(own) <= len(shown)
            odd |= c == n_shown - 1 and _says_the_answer(shown, used)
            if apart and (roles.in_order or roles.kind == "ranking"):
                odd |= _chance_of_no_shared_name(np.delete(shown, c, axis=1)) < _BY_CHANCE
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


def _sort_of(texts: set[str], sorts: list[str]) -> str | None:
    filled = [text.casefold() for text in texts if not is_missing(text)]
    return next((s for s in sorts if filled and all(re.fullmatch(s, t) for t in filled)), None)


def _chance_of_no_shared_name(shown: Array) -> float:
    """Estimate the chance that one more column like these shares no name with them."""
    n_columns = np.bincount(np.concatenate([np.unique(column) for column in shown.T]))
    alone = np.count_nonzero((n_columns[shown] == 1) | (shown == 0)) / shown.size
    return float(max(alone, 0.45) ** len(shown))  # a few rows show little


def _says_the_answer(shown: Array, used: list[set[str]]) -> bool:
    """Whether the last column repeats what was shown, or rates each pair of the names once."""
    n_copies = np.count_nonzero((shown[:, :-1] == shown[:, -1:]) & (shown[:, -1:] > 0))
    if n_copies > max(9, 0.4 * len(shown)):
        return True
    pairs, n_names = shown[:, :2], len(used[0] | used[1])
    if len(used) != 3 or n_names < 4 or 2 * len(pairs) != n_names * (n_names - 1):
        return False
    in_order = len(np.unique(np.sign(pairs[:, 0] - pairs[:, 1]))) == 1
    return all_numbers(used[2]) and in_order and len(np.unique(pairs, axis=0)) == len(pairs)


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
