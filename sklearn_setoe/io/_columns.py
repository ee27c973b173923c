"""Which column of a table of answers plays which role."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np

from .._data.plans import PURPOSE, SHOWN
from ._cells import as_names, heading, is_missing, is_number, parse_list, text_of
from ._headers import chance_of_first_row, word_above_numbers
from ._table import Table, find_column

# The fewest things that one question of each kind shows.
FEWEST_SHOWN = {
    "triplet": 3,
    "quadruple": 4,
    "odd_one_out": 3,
    "most_central": 3,
    "selection": 3,
    "ranking": 3,
    "distance": 2,
    "similarity": 2,
}
RATINGS = ("distance", "similarity")
ANCHORED = ("triplet", "selection", "ranking")
FIXED_SIZE = ("triplet", "quadruple", *RATINGS)
SIDE_WORDS = {"left": 0, "l": 0, "arrowleft": 0, "right": 1, "r": 1, "arrowright": 1}
_ORDERED, _SIDES = ("anchor", "closer", "farther"), ("anchor", "left", "right", "answer")
_OPTIONAL = ("question", "weight", "tie")

_ANCHOR = ("anchor", "head", "center", "centre", "reference")
_CENTRE = ("center", "centre", "anchor", "head", "reference")
_ANSWER = ("answer", "choice", "response")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_RATING_HEADING = re.compile(r"dist|sim|rating|score|resp|answer|value")


class Layout(NamedTuple):
    """Headings that say what their columns mean: for each column, the words that may head it."""

    kind: str
    words: Sequence[Sequence[str]]


# What Comparisons.to_frame writes. These say their own kind, whichever the caller gave.
_TO_FRAME = [
    ["question", "anchor", "closer", "farther"],
    ["question", "closer_1", "closer_2", "farther_1", "farther_2"],
    ["question", "first", "second", "distance"],
]
_OWN_LAYOUTS = [
    Layout("triplet", [_ANCHOR, ["closer"], ["farther", "further"]]),
    Layout("quadruple", [["closer1"], ["closer2"], ["farther1"], ["farther2"]]),
    Layout("distance", [["first"], ["second"], ["distance"]]),
]
# In order of preference. tripletTools has the first by name and the second by number.
_LAYOUTS = [
    Layout("triplet", [_CENTRE, ["left"], ["right"], ["answer", "choice"]]),
    Layout("triplet", [_ANCHOR, ["winner"], ["loser"]]),
    Layout("triplet", [_ANCHOR, ["left"], ["right"], ["winner", "response"]]),
    Layout("triplet", [["targetcenter"], ["targetleft"], ["targetright"], ["targetwinner"]]),
    Layout("quadruple", [["s1"], ["s2"], ["s3"], ["s4"], ["resp"]]),
    Layout("odd_one_out", [["first"], ["second"], ["third"], ["odd"]]),
    Layout("odd_one_out", [["first"], ["second"], ["odd"]]),
    Layout("odd_one_out", [["first"], ["second"], ["third"], _ANSWER]),
    *(Layout(kind, [["first"], ["second"], [kind, "rating", *_ANSWER]]) for kind in RATINGS),
]
ROLE_WORDS = {w for layout in [_OWN_LAYOUTS[0], *_LAYOUTS[:4]] for ws in layout.words for w in ws}


@dataclass(frozen=True)
class Roles:
    """The columns of a table of answers: as the caller gave them, or as positions.

    ``main`` holds what was shown and then the answer, and ``other`` the optional roles. If the
    answer fills several columns, ``n_answer`` counts them. ``stated`` means that the caller or
    the header said what each column is, so that its cells need not confirm it, and ``by_header``
    that it was the header. ``planned`` means that ``plan_survey`` wrote what was shown, so that
    each of those cells is one name as it stands. ``from_to_frame`` means that
    ``Comparisons.to_frame`` did, so that every row is an answer too. ``in_order`` means that
    nothing but the order of the columns says what they are. With ``ranks``, the answer is the
    rank of each option.
    """

    kind: str
    main: list[Any]
    other: dict[str, Any]
    n_answer: int = 1
    stated: bool = False
    by_header: bool = False
    planned: bool = False
    from_to_frame: bool = False
    in_order: bool = False
    ranks: bool = False

    @classmethod
    def from_arguments(cls, kind: str, columns: Any, participant: Any) -> Roles:
        if not isinstance(kind, str) or kind not in FEWEST_SHOWN:
            raise ValueError(f"kind must be one of {list(FEWEST_SHOWN)}, got {kind!r}.")
        other = {} if participant is None else {"participant": participant}
        if isinstance(columns, Mapping):
            other |= {role: columns[role] for role in _OPTIONAL if role in columns}
            given = set(columns).difference(_OPTIONAL)
            last = "ranks" if kind == "ranking" else "answer"
            if given in ({"shown"}, {"shown", "answer"}) or given == {"shown", last}:
                main = [*columns["shown"], *(columns[role] for role in given - {"shown"})]
            elif given in (set(), set(_ORDERED), set(_SIDES)):
                main = [
                    columns[role] for role in (_SIDES if "left" in given else _ORDERED) if given
                ]
            else:
                raise ValueError(
                    f"The keys of columns must be {_ORDERED}, {_SIDES} or {('shown', last)}, "
                    f"and any of {_OPTIONAL}, got {tuple(columns)}."
                )
        elif isinstance(columns, str | int):
            raise ValueError(f"columns must list what was shown and the answer, got {columns!r}.")
        else:
            main = [] if columns is None else list(columns)
        answer = list(main.pop()) if main and isinstance(main[-1], list | tuple) else []
        stated = isinstance(columns, Mapping) or not any(isinstance(c, str) for c in main)
        ranks = isinstance(columns, Mapping) and "ranks" in columns
        stated &= bool(main)
        return cls(kind, main + answer, other, max(1, len(answer)), stated, ranks=ranks)

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether ``cells`` hold all the caller's names, or else are a header that is known."""
        if names := [c for c in self.main if isinstance(c, str)]:
            return all(find_column(cells, name) for name in names)
        names = [c for c in self.other.values() if isinstance(c, str)]
        named = bool(names) and all(find_column(cells, name) for name in names)
        return named or self._known(cells, with_answer=False) is not None

    def _known(self, cells: Sequence[str], *, with_answer: bool) -> Roles | None:
        """Return the roles that a header states, or None if it states none."""
        headings = list(map(heading, cells))
        layouts = [
            one for one in _LAYOUTS if one.kind == self.kind and not _shows_more(one, headings)
        ]
        # Only to_frame is known to write similarities as distances.
        if self.kind != "similarity" or "question" in headings:
            layouts = [*_OWN_LAYOUTS, *layouts]
        if self.kind == "ranking":
            ranks = ([f"rank{i + 1}", *_ORDINALS[i : i + 1]] for i in count())
            present = list(takewhile(lambda words: set(words) & set(headings), ranks))
            if len(present) > 1:
                layouts.append(Layout("ranking", [[*_ANCHOR, "top", "target", "query"], *present]))
        for kind, words in layouts:
            found = [next((word for word in some if word in headings), None) for some in words]
            if None not in found and (not with_answer or len(found) > FEWEST_SHOWN[kind]):
                main = [cells[headings.index(str(word))] for word in found]
                return replace(self, kind=kind, main=main, stated=True, by_header=True)
        return None

    def resolved(self, table: Table, header: bool | None, sides: Any) -> tuple[Table, Roles]:
        """Return the table without its header, and the position of each role in it."""
        if table.header is None and (header or (header is None and _has_default_header(table))):
            table = table.with_header()
        table.require([*self.main, *self.other.values()])
        # Whoever passes position 0 does not mean the row numbers.
        if 0 in self.main or all(isinstance(column, str) for column in self.main):
            table = table.without_row_numbers()

        roles = (
            self if self.main else self._known(table.header or [], with_answer=sides is not None)
        )
        if roles is None:
            roles = replace(self, main=list(range(table.width)), in_order=True)
            table = roles._in_table_order(table, header, sides)
        elif header is None and not isinstance(roles.main[0], str):
            table = roles._below_any_header(table, sides)

        main = list(map(table.column, roles.main))
        # What to_frame writes. A plain "weight" may be a body's.
        own = {"weight": "answer_weight", "tie": "tie"}
        written = ["question", *(table.titles[c] for c in main)]
        from_to_frame = written in _TO_FRAME and table.titles[main[0] - 1 : main[-1] + 1] == written
        from_to_frame &= not table.row(0)[main[0] - 1].endswith("?")  # the wording, not an id
        other = {
            role: name
            for role, name in own.items()
            if (name in table.titles if from_to_frame else find_column(table.header or [], name))
        }
        other |= roles.other
        found = {role: None if c is None else table.column(c) for role, c in other.items()}
        planned = bool(find_column(table.header or [], PURPOSE)) and (
            [heading(table.titles[c]) for c in main[:-1]] == list(SHOWN.get(roles.kind, ()))
        )
        roles = replace(roles, main=main, other=found, planned=planned, from_to_frame=from_to_frame)
        return table, _as_similarities(table, roles)

    @property
    def _has_answer(self) -> bool:
        return self.kind != "ranking" and len(self.main) > FEWEST_SHOWN[self.kind]

    def _in_table_order(self, table: Table, header: bool | None, sides: Any) -> Table:
        """Return the table without its header, if nothing speaks against its columns' order."""
        if self.kind != "ranking" and table.width not in _usual_widths(self.kind):
            raise _unknown_columns(table, self.kind)
        if header is None:
            table = self._below_any_header(table, sides)
        if table.header and not _says_nothing(table.header):
            ambiguous = self.kind in RATINGS and not _ratings_come_last(table)
            if ambiguous or not self._has_answer:
                raise _unknown_columns(table, self.kind)
            said = _kind_of_rating(table.titles[-1])
            if self.kind in RATINGS and said not in (None, self.kind):
                raise table.error(
                    None,
                    f"the column {table.titles[-1]!r} says that these are no {self.kind} ratings. "
                    f"Pass kind={said!r}, or if the heading is wrong, columns={table.titles}.",
                )
        return table

    def _below_any_header(self, table: Table, sides: Any) -> Table:
        """Tell a header from the first answer, where the columns are known only by position."""
        columns = list(map(table.column, self.main))
        if table.header is not None:
            _refuse_answer_as_labels(table, columns[: FEWEST_SHOWN[self.kind]])
        elif self._has_answer and _cannot_be_an_answer(table, columns, sides):
            return table.with_header()
        elif _looks_like_a_header(table, columns):
            raise _header_or_answer(table, columns, self.kind)
        return table


def _as_similarities(table: Table, roles: Roles) -> Roles:
    """Beside distances that are similarities with their sign reversed, to_frame writes those."""
    column = roles.main[-1] + 1
    if roles.from_to_frame and table.titles[column - 1 : column + 1] == list(RATINGS):
        with suppress(ValueError):
            if np.array_equal(table.numbers(column, ""), -table.numbers(column - 1, "")):
                main, other = [*roles.main[:-1], column], roles.other | {"copy": column - 1}
                return replace(roles, kind="similarity", main=main, other=other)
    return roles


def _kind_of_rating(title: str) -> str | None:
    if re.search("dist|diss?im|diff|unlike", heading(title)):
        return "distance"
    return "similarity" if re.search("similar|^sim|alike|related", heading(title)) else None


def _shows_more(layout: Layout, headings: list[str]) -> bool:
    """Whether the table has the next of the layout's "first", "second" and so on."""
    n_ordinals = sum(words[0] in _ORDINALS for words in layout.words)
    return n_ordinals > 0 and _ORDINALS[n_ordinals] in headings


_FORMS = {
    "triplet": "[anchor, closer, farther], or [anchor, left, right, answer]",
    "quadruple": "[i, j, k, l] where i and j are more alike, or [i, j, k, l, answer]",
    "odd_one_out": "[a, b, c, ..., answer], or [a, b, odd]",
    "most_central": "[a, b, c, ..., answer], or [a, b, central]",
    "selection": "[anchor, options..., picked]",
    "ranking": "[anchor, closest, ..., farthest], or [anchor, options..., order], or with the rank "
    "of each option {'shown': [anchor, options...], 'ranks': [...]}",
    "distance": "[first, second, distance]",
    "similarity": "[first, second, similarity]",
}


def describe_columns(kind: str) -> str:
    return f"For kind={kind!r}, columns is {_FORMS[kind]}."


def _usual_widths(kind: str) -> list[int]:
    """Return the numbers of columns that can be read in their order, without ``columns``."""
    fewest = FEWEST_SHOWN[kind]
    if kind in ("triplet", "selection"):
        return [fewest]
    return [fewest + 1] if kind in RATINGS else [fewest, fewest + 1]


def _unknown_columns(table: Table, kind: str) -> ValueError:
    # Without a header, a single row that is too long may be the cause.
    row = None if table.header else int(table.blank(table.width - 1).argmin())
    return table.error(
        row,
        f"found {table.header or table.row(row or 0)}: neither {_usual_widths(kind)[-1]} bare "
        "columns nor a header that says what they mean. Pass columns=, by name or position, and "
        f"for other questions kind=. {describe_columns(kind)}",
    )


def _header_or_answer(table: Table, columns: list[int], kind: str) -> ValueError:
    first = table.row(0)
    for other in (layout for layout in _LAYOUTS if layout.kind != kind):
        if all(set(words) & set(map(heading, first)) for words in other.words):
            return table.error(
                0, f"{first} is the header of another kind. Pass kind={other.kind!r}."
            )
    names = [first[c] for c in columns]
    wanted = columns if all(map(is_number, names)) or not all(names) else names
    return table.error(
        0,
        f"{first} looks like a header, but does not say what its columns mean. If it is one, "
        f"pass header=True, columns={wanted}, put in the right order. {describe_columns(kind)} "
        "For other questions, pass kind=. If it is an answer, pass header=False.",
    )


def _says_nothing(cells: Sequence[str]) -> bool:
    """Whether this is what R or pandas writes above columns that have no name."""
    names = [heading(cell) for cell in cells if cell]
    numbered = [[f"{stem}{i + 1}" for i in range(len(names))] for stem in "vx"]
    if cells and not cells[0]:  # without row numbers, pandas' header could be an answer
        numbered.append([str(i) for i in range(len(names))])
    return len(names) > 2 and names in numbered


def _has_default_header(table: Table) -> bool:
    """Items too may be called X1, X2 and X3, but then other rows show them."""
    first, *rest = table.head()
    below = {cell for cells in rest if cells != first for cell in cells}
    return _says_nothing(first) and (not first[0] or below.isdisjoint(filter(None, first)))


def _refuse_answer_as_labels(table: Table, columns: list[int]) -> None:
    """Unless told otherwise, pandas takes the first answer of a file for the columns' labels."""
    labels = [(table.header or [])[c] for c in columns]
    if table.sep is None and set(labels) <= set(as_names(table.cells[c] for c in columns)[1]):
        raise table.error(
            None,
            f"the labels {labels} are also items, so they may be the first answer. If so, read "
            "the file again with pandas.read_csv(path, header=None). If not, pass header=True.",
        )


def _cannot_be_an_answer(table: Table, columns: list[int], sides: Any) -> bool:
    """Whether the first row ends in a word that is no answer, and none of its cells recurs."""
    last = table.row(0)[columns[-1]].casefold()
    answers = {*SIDE_WORDS, *(text_of(side).casefold() for side in np.ravel(sides))}
    if is_number(last) or is_missing(last) or last in answers or parse_list(last) is not None:
        return False
    codes = as_names(table.cells[c] for c in columns)[0]
    return len(table) > 1 and bool((np.bincount(codes.ravel())[codes[0]] == 1).all())


def _looks_like_a_header(table: Table, columns: list[int]) -> bool:
    first = [table.row(0)[c] for c in columns]
    if sum(heading(name) in ROLE_WORDS for name in first) > 1:
        return True
    if len(set(filter(None, first))) < sum(map(bool, first)):
        return False
    # The first rows say enough, except of a name that they lack.
    for part in (table.select(slice(20_000)), table):
        codes = as_names(part.cells[c] for c in columns)[0]
        n_new = sum(not (codes[1:] == code).any() for code in codes[0] if code)
        if n_new < (1 if table.row(0) == list(map(str, range(table.width))) else 2):
            return False
    return word_above_numbers(table, columns) or chance_of_first_row(codes) < 0.1


def _ratings_come_last(table: Table) -> bool:
    """Under an unknown header, whole numbers in all columns could be in any order."""
    all_whole = all(cell.isdecimal() for cells in table.head() for cell in cells[:2])
    return not all_whole or bool(_RATING_HEADING.search(heading(table.titles[-1])))
