"""From the cells of each row to what was shown and what was chosen."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from .._data.arrays import Array
from .._data.keys import scramble
from .._data.marks import read_mark
from .._data.plans import CHECK, PURPOSE
from ._cells import factorised, heading, is_missing, parse_numbers, text_of
from ._codes import refuse_codes, refuse_codes_for_no_rating, refuse_gaps_among_numbers
from ._columns import (
    ANCHORED,
    FEWEST_SHOWN,
    FIXED_SIZE,
    RATINGS,
    SIDE_WORDS,
    Roles,
    describe_columns,
)
from ._lists import Names, repeats_a_name, trailing_padding
from ._table import Table, find_column

_BLANK, _UNKNOWN = -1, -2  # in the place of a chosen option


@dataclass(frozen=True)
class Responses:
    """One question in each row.

    Attributes
    ----------
    shown : ndarray of shape (n_rows, n_shown)
        Places among the names, with 0 for a blank. An anchor comes first.
    chosen : ndarray of shape (n_rows, n_chosen)
        The positions of the chosen options, in their order and padded with -1. The anchor is
        no option, and a quadruple's options are its two pairs. For rated pairs, the rating.
    left_out : dict of str to ndarray of shape (n_rows,)
        The rows that are no answers to fit, by reason.
    """

    shown: Array
    chosen: Array
    left_out: dict[str, Array]

    def select(self, rows: Array) -> Responses:
        return replace(self, shown=self.shown[rows], chosen=self.chosen[rows])


def read_responses(
    table: Table, roles: Roles, cells: Names, sides: Any, *, missing_given: bool
) -> Responses:
    """Read ``cells``, the names in the columns ``roles.main``."""
    kind, names, fewest = roles.kind, cells.names, FEWEST_SHOWN[roles.kind]
    has_answer = kind not in RATINGS and _ends_in_an_answer(roles, cells, sides)
    if sides is not None and not has_answer:
        raise table.error(None, f"sides is given, but no answer. {describe_columns(kind)}")
    n_shown, first = len(cells.blocks) - roles.n_answer * has_answer, int(kind in ANCHORED)
    in_lists = any(cells.is_list[:n_shown])
    shown = _shown(table, kind, cells, n_shown)
    if kind not in FIXED_SIZE and not missing_given and not roles.planned:
        shown = np.where(trailing_padding(table, shown, names), 0, shown)
    options = shown[:, first:]

    # Where the order is the answer, an anchor without options is a question left unanswered.
    other = no_options = _all_missing(options, names)
    if roles.from_to_frame and no_options.any():  # an "NA" that other rows show is a name
        other = no_options = no_options & ~np.isin(options[:, 0], shown[~no_options])
    if not (missing_given or roles.planned or roles.from_to_frame):
        refuse_gaps_among_numbers(table, shown, names, ~no_options)
    if not has_answer and kind not in RATINGS and no_options.any():
        other = no_options & _all_missing(shown[:, :1], names)
    marked = _marked_as_checks(table, roles)
    other = other & ~marked
    if in_lists:
        other = other | _screens_between_questions(shown, first, fewest)

    if kind in RATINGS:
        chosen = np.full((len(table), 1), np.nan)
        rated = table.select(~other) if other.any() else table
        chosen[~other, 0] = rated.numbers(roles.main[-1], "a rating")
        answered = ~np.isnan(chosen[:, 0])
        if not (missing_given or roles.from_to_frame):
            refuse_codes_for_no_rating(table, roles.main[-1], chosen[:, 0])
    elif roles.ranks and has_answer:
        chosen = _chosen_by_rank(table, cells.joined(slice(n_shown, None)), options, names)
        answered = chosen[:, 0] >= 0
    elif has_answer:
        answer = cells.joined(slice(n_shown, None))
        titles = [] if in_lists else [table.titles[c] for c in roles.main[first:n_shown]]
        readings = _readings(kind, options, answer, names, titles, sides)
        chosen, other = _only_reading(table, kind, readings, options, answer, names, other)
        answered = _each_row(chosen >= 0, np.logical_or)
    else:
        chosen = _chosen_by_order(kind, options, cells)
        needed = {"selection": 1, "ranking": 2}.get(kind, fewest - first)
        answered = ~no_options & _each_row(options[:, :needed] > 0, np.logical_and)
    if roles.in_order or not (roles.stated or has_answer or kind in RATINGS):
        refuse_codes(table, roles, cells, n_shown)
    return _sorted_out(table, roles, shown, chosen, answered & ~other, other, marked)


def _shown(table: Table, kind: str, cells: Names, n_columns: int) -> Array:
    """Return the names in the first ``n_columns``, which must make one question of this kind."""
    shown, fewest = cells.joined(slice(n_columns)), FEWEST_SHOWN[kind]
    too_many = kind in FIXED_SIZE and n_columns > fewest and not any(cells.is_list[:n_columns])
    unpicked = kind == "selection" and n_columns == len(cells.blocks) != 3
    if shown.shape[1] < fewest or too_many or unpicked:
        raise table.error(
            None,
            f"the columns give {shown.shape[1]} name(s) in a row. {describe_columns(kind)} If "
            "a cell lists several names, pass item_sep=.",
        )
    return shown


def _all_missing(codes: Array, names: Array) -> Array:
    """Mark rows that show nothing. "NA" is a name, but not where it stands in every place."""
    marks = np.array([is_missing(name) for name in names]).take(codes[:, 0])
    rows = codes[marks]
    marks[marks] = ((rows == rows[:, :1]) | (rows == 0)).all(axis=1)
    return marks


def _sorted_out(
    table: Table,
    roles: Roles,
    shown: Array,
    chosen: Array,
    answered: Array,
    other: Array,
    marked: Array,
) -> Responses:
    """Check the rows that are ``answered``, and give the reason to leave out each of the rest."""
    kind = roles.kind
    if kind == "selection":  # whoever picks all has compared nothing
        answered = answered & (_count(chosen >= 0) < _count(shown[:, 1:] > 0))
    _check_sizes(table, kind, shown, chosen, answered)
    if kind in FIXED_SIZE:
        shown = shown[:, : FEWEST_SHOWN[kind]]
    checks = answered & (marked if roles.from_to_frame else marked | _attention_checks(kind, shown))
    left_out = {"unanswered": ~answered & ~other, "attention checks": checks, "other trials": other}
    return Responses(shown, chosen, {why: rows for why, rows in left_out.items() if rows.any()})


def _each_row(marks: Array, combine: np.ufunc) -> Array:
    """Combine the marks of each row. NumPy is slow to reduce along short rows."""
    return np.asarray(reduce(combine, marks.T)).copy()


def _count(marks: Array) -> Array:
    return np.asarray(reduce(np.add, marks.T, np.zeros(len(marks), np.int32)))


def _ends_in_an_answer(roles: Roles, cells: Names, sides: Any) -> bool:
    """The last column is the answer if the others show a whole question without it."""
    before = cells.blocks[: -roles.n_answer]
    if sum(block.shape[1] for block in before) < FEWEST_SHOWN[roles.kind]:
        return False
    if sides is not None or roles.n_answer > 1 or roles.ranks:
        return True
    if roles.kind == "ranking":
        return cells.is_list[-1]
    if roles.kind == "selection" and len(before) == 2 and cells.is_list[-1]:
        # [anchor, picked, not picked]: no name is in both, and the last column holds items.
        picked, last = before[1], cells.blocks[-1]
        in_both = any(((picked == one[:, None]) & (picked > 0)).any() for one in last.T)
        others = set(cells.names[np.unique(last)])
        positions = {"", *map(str, range(picked.shape[1] + 1))}
        return (
            in_both or others <= positions or not np.isin(last[last > 0], np.hstack(before)).any()
        )
    return True


def _screens_between_questions(shown: Array, first: int, fewest: int) -> Array:
    """Mark rows such as a consent form, whose buttons have nothing to do with the questions."""
    key_of = scramble(np.arange(shown.max() + 1, dtype=np.uint64))
    options = reduce(np.add, map(key_of.take, shown.T[first:]))  # equal for the same options
    example, with_one_list = np.zeros_like(key_of), np.ones(len(key_of), dtype=bool)
    for column in shown.T:
        example[column] = options
    for column in shown.T:
        with_one_list[column[example.take(column) != options]] = False
    with_one_list[0] = True
    apart = _each_row(with_one_list.take(shown.T).T, np.logical_and)
    # In a sparse study, real questions stand apart too.
    if apart.any():
        rest = shown[~apart]
        apart &= len(rest) > 0 and with_one_list[rest[rest > 0]].mean() < 0.25
    return np.asarray(apart | (_count(shown[:, first:] > 0) < fewest - first))


def _readings(
    kind: str, options: Array, answer: Array, names: Array, titles: Sequence[str], sides: Any
) -> Iterator[Array]:
    """Yield the chosen positions under each meaning of the answers, the manual's choice first.

    ``titles`` head the options' columns. There are none if the options are a list in one cell.
    """
    n_options = 2 if kind in ("triplet", "quadruple") else options.shape[1]
    no_match = np.array([_BLANK if is_missing(name) else _UNKNOWN for name in names], np.int32)

    def by_code(place: dict[str, int], key: Callable[[str], str] = _code) -> Array:
        pairs = zip(names, no_match, strict=True)
        found = [place.get(key(name), other) for name, other in pairs]
        return np.array(found, np.int32).take(answer)

    if sides is not None:
        codes = [] if isinstance(sides, str | int) else [_code(text_of(side)) for side in sides]
        if len(codes) != n_options or len(set(codes)) != n_options:
            raise ValueError(f"sides must hold {n_options} different codes, got {sides!r}.")
        yield by_code({code: i for i, code in enumerate(codes)})
        return
    if not titles:
        yield by_code({str(i): i for i in range(n_options)})
    if kind == "quadruple":
        yield no_match.take(answer)  # "left" could be the closer pair or the farther one
        return
    by_name = no_match.take(answer)
    for i in reversed(range(options.shape[1])):
        by_name = np.where(answer == options[:, i, None], np.int32(i), by_name)
    yield np.where(answer > 0, by_name, np.int32(_BLANK))
    if titles and answer.shape[1] == n_options:  # a box to tick for each option
        marks = np.array([read_mark(name) for name in names], dtype=float)
        ticked = np.where(marks[answer] == 1, np.arange(n_options, dtype=np.int32), _BLANK)
        if kind != "ranking":
            yield np.where(np.isnan(marks[answer]), no_match.take(answer), ticked)
    yield by_code({heading(title): i for i, title in enumerate(titles) if heading(title)}, heading)
    if n_options == 2:
        yield by_code(SIDE_WORDS)


def _code(text: str) -> str:
    """SPSS writes the code 1 as 1.00 or 1,00."""
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", text).casefold()


def _only_reading(
    table: Table,
    kind: str,
    readings: Iterator[Array],
    options: Array,
    answer: Array,
    names: Array,
    other: Array,
) -> tuple[Array, Array]:
    """Return the first reading that explains every answer, and the rows of other trials."""
    # jsPsych names the type of each trial. A type without one answer is no question.
    column = table.titles.index("trial_type") if "trial_type" in table.titles else None
    best, fewest_unknown = answer, np.ones(len(answer) + 1, dtype=bool)
    for chosen in readings:
        unknown, skipped = _each_row(chosen == _UNKNOWN, np.logical_or) & ~other, other
        if column is not None:
            types = table.cells[column].astype(str).factorize()[0] + 1
            asked = np.bincount(types, (chosen >= 0).any(axis=1) & ~other) > 0
            skipped = other | (~asked[types] & asked.any())
        if not (unknown := unknown & ~skipped).any():
            return chosen, skipped
        if unknown.sum() < fewest_unknown.sum():
            best, fewest_unknown = chosen, unknown
    row = int(fewest_unknown.argmax())
    said = names[answer[row][best[row] == _UNKNOWN][0]]
    codes = sorted(set(names[np.unique(answer[~other])]) - {""})
    meaning = "for the options in their order"
    if kind == "quadruple":
        meaning = "(first pair more alike, second pair more alike)"
    raise table.error(
        row,
        f"the answer {said!r} is neither one of {names[options[row][options[row] > 0]].tolist()} "
        f"nor a code for one. If the answers ({', '.join(codes[:6])}{', ...' * (len(codes) > 6)}) "
        f"are codes, pass sides= with the codes {meaning}. If it means no answer, pass "
        f"missing=[{said!r}]." + f" {describe_columns(kind)}" * (kind == "ranking"),
    )


def _chosen_by_rank(table: Table, answer: Array, options: Array, names: Array) -> Array:
    """Order the options by their ranks, of which the lowest is the closest."""
    if answer.shape[1] != options.shape[1]:
        raise table.error(None, f"give one rank for each of the {options.shape[1]} options.")
    ranks = parse_numbers(names.tolist(), decimal_comma=True)[answer]
    is_word = ~(ranks >= 0) & ~np.array([is_missing(name) for name in names])[answer]
    order = np.argsort(ranks, axis=1)
    ranks = np.take_along_axis(ranks, order, axis=1)
    if (bad := is_word.any(axis=1) | (np.diff(ranks) == 0).any(axis=1)).any():
        row = int(bad.argmax())
        raise table.error(
            row,
            f"the ranks {names[answer[row]].tolist()} must be different numbers, and not negative.",
        )
    return np.where(np.isnan(ranks), _BLANK, order)


def _chosen_by_order(kind: str, options: Array, cells: Names) -> Array:
    """Without an answer column, the order of the options is the answer."""
    if kind in ("ranking", "selection"):
        picked = options if kind == "ranking" else options[:, : cells.blocks[1].shape[1]]
        return np.where(picked.T > 0, np.arange(picked.shape[1], dtype=np.int32)[:, None], _BLANK).T
    position = 0 if kind in ("triplet", "quadruple") else options.shape[1] - 1
    return np.broadcast_to(np.int32(position), (len(options), 1))


def _check_sizes(table: Table, kind: str, shown: Array, chosen: Array, answered: Array) -> None:
    fewest, filled = FEWEST_SHOWN[kind], shown > 0
    if kind in FIXED_SIZE:
        gaps = ~_each_row(filled[:, :fewest], np.logical_and)
    else:
        gaps = (_count(filled) < fewest) | ((kind in ANCHORED) & ~filled[:, 0])
        for place, option in enumerate(filled.T[int(kind in ANCHORED) :]):
            gaps[~option] |= (chosen[~option] == place).any(axis=1)
    faults: dict[str, Any] = {"there is an answer, but a name that it compares is empty": gaps}
    if kind in FIXED_SIZE and shown.shape[1] > fewest:
        cause = f"more than {fewest} names are shown. To pick among many, pass kind='selection'"
        faults[cause] = filled[:, fewest:].any(axis=1)
    if chosen.shape[1] > 1 and kind in ("selection", "ranking"):
        faults["an option is chosen twice"] = repeats_a_name(chosen + 1) & ~repeats_a_name(shown)
    elif chosen.shape[1] > 1:
        cause = f"kind={kind!r} takes one answer, and there are more"
        faults[cause] = _count(chosen >= 0) > 1
    for cause, rows in faults.items():
        if (rows := rows & answered).any():
            raise table.error(int(rows.argmax()), f"{cause}.")


def _marked_as_checks(table: Table, roles: Roles) -> Array:
    """Mark the rows that a plan calls attention checks, also if the caller named the columns."""
    marked = np.zeros(len(table), dtype=bool)
    for column in set(find_column(table.header or [], PURPOSE)).difference(roles.main):
        codes, texts = factorised(table.cells[column])
        marked |= np.array([heading(text) == heading(CHECK) for text in texts]).take(codes)
    return marked


def _attention_checks(kind: str, shown: Array) -> Array:
    """Mark attention checks. Two pairs may share a name, and a name may be rated against itself."""
    if kind in RATINGS:
        return np.zeros(len(shown), dtype=bool)
    if kind == "quadruple":
        i, j, k, m = shown.T
        return np.asarray(((i == k) & (j == m)) | ((i == m) & (j == k)))
    return repeats_a_name(shown)
