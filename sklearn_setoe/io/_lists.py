"""Columns of names, in which a cell may list several."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._data.arrays import Array
from .._data.limits import MAX_ENTRIES, check_size
from ._cells import factorised, is_missing, number_names, parse_list
from ._headers import is_import_id
from ._table import Table

_LIST_SEPARATORS = (";", "|", ",", "/", ">", " ")
_NUMBER_FOR_NONE = re.compile(r"-9+")
# Many lists are split at once, as one text with these marks between its cells and their names.
_CELL, _NAME = "\0", "\1"


class Lists(NamedTuple):
    """For each cell a row of places among ``names``, padded with -1. The last name is empty."""

    places: Array
    names: list[str]


@dataclass(frozen=True)
class Names:
    """For each column, a block of shape (n_rows, longest list) of places in ``names``.

    Place 0 is the empty name, with which short lists are padded.
    """

    blocks: list[Array]
    is_list: list[bool]
    names: Array

    @classmethod
    def read(
        cls,
        table: Table,
        columns: Sequence[int],
        n_as_typed: int,
        find_lists: Callable[[list[list[str]]], list[Lists | None]] | None,
    ) -> Names:
        """Read each cell as one name, except in the columns that ``find_lists`` splits."""
        codes, texts = map(list, zip(*(factorised(table.cells[c]) for c in columns), strict=True))
        lists = find_lists(texts) if find_lists else [None] * len(texts)
        listed = {}
        for c, found in enumerate(lists):
            if found is not None:
                listed[c], texts[c] = found
        places, names = number_names(texts, n_as_typed)
        blocks = []
        for c, (place, code) in enumerate(zip(places, codes, strict=True)):
            if c in listed:
                size = len(code) * listed[c].shape[1]
                check_size(size, MAX_ENTRIES // 8, "listed names", "Read it in parts.")
            distinct = place[listed[c]] if c in listed else place[:, None]
            blocks.append(distinct.take(code, axis=0))
        return cls(blocks, [c in listed for c in range(len(blocks))], names)

    def joined(self, columns: slice = slice(None)) -> Array:
        """Put blocks side by side, in memory column by column."""
        return np.array([column for block in self.blocks[columns] for column in block.T]).T

    def firsts(self) -> Array:
        """Return the first name in each cell."""
        return np.array([block[:, 0] for block in self.blocks]).T

    def select(self, rows: Array | slice) -> Names:
        return replace(self, blocks=[block[rows] for block in self.blocks])


def _split_marked(text: str, *, keep_blanks: bool) -> Lists:
    codes, distinct = pd.factorize(np.array(text.replace(_CELL, _NAME).split(_NAME), dtype=object))
    names = [*map(str.strip, distinct.tolist()), ""]
    characters = np.frombuffer(text.encode(), np.uint8)
    cell = np.r_[0, np.cumsum(characters[characters <= ord(_NAME)] == ord(_CELL))]
    filled = np.array([keep_blanks or bool(name) for name in names])[codes]
    sizes = np.bincount(cell[filled], minlength=cell[-1] + 1)
    check_size(len(sizes) * int(sizes.max()), MAX_ENTRIES // 8, "listed names", "Read it in parts.")
    padded = np.full((len(sizes), max(1, sizes.max())), -1)
    padded[np.arange(padded.shape[1]) < sizes[:, None]] = codes[filled]
    return Lists(padded, names)


def find_lists(
    texts: list[list[str]], item_sep: str | None, n_single: int, shares: dict[int, float]
) -> list[Lists | None]:
    """Split the distinct ``texts`` of each column that holds lists.

    ``n_single`` columns make a question without any list. If there are that many and even the
    first has brackets, then the names themselves do, as coordinates or colours may. A
    separator is looked for only in the columns of ``shares``, in that share of their cells.
    """
    samples = [[t for t in own[:: len(own) // 1000 + 1] if not is_missing(t)] for own in texts]
    bracketed = [2 * sum(parse_list(t) is not None for t in own) >= len(own) > 0 for own in samples]
    if len(texts) >= n_single and bracketed[0]:
        return [None] * len(texts)

    def split(c: int, least_share: float) -> Lists | None:
        if bracketed[c]:  # an empty option has a position too
            return _split_marked(_from_brackets(texts[c]), keep_blanks=True)
        sep = item_sep or (c in shares and _list_separator(c, samples, texts, least_share))
        if sep and sep in _CELL.join(texts[c]):
            marked = _CELL.join(unwrapped(texts[c])).replace(sep, _NAME)
            return _split_marked(marked, keep_blanks=False)
        return None

    # An occasional "a;b" is a name, unless another column shows that the table has lists.
    lists = [split(c, shares.get(c, 1)) for c in range(len(texts))]
    return [found or split(c, 0.0) for c, found in enumerate(lists)] if any(lists) else lists


def _from_brackets(texts: list[str]) -> str:
    """Mark the names in lists such as ["fig", "yam"]. Any other cell is one name, or missing."""
    whole = f"{_CELL}{_CELL.join(texts)}{_CELL}"
    quote = '"' if '["' in whole else "'"
    plain = whole.replace(f"{quote},{quote}", _NAME).replace(f"{quote}, {quote}", _NAME)
    plain = plain.replace(f"{_CELL}[{quote}", _CELL).replace(f"{quote}]{_CELL}", _CELL)
    cells = plain.split(_CELL)[1:-1]
    # That reads the usual list of plain names. Any other cell is read by itself.
    is_odd = re.compile(rf"[\\\[{quote}]").search
    has_odd = any(character in plain for character in f"\\[{quote}")
    for i, cell in enumerate(cells):
        if _NAME in cell and texts[i].endswith("]") and not (has_odd and is_odd(cell)):
            continue
        found = None if is_import_id(texts[i]) else parse_list(texts[i])
        cells[i] = texts[i] * (not is_missing(texts[i])) if found is None else _NAME.join(found)
    return _CELL.join(cells)


def unwrapped(texts: list[str]) -> list[str]:
    """Drop the brackets of lists without quotes, as "[fig, yam]", if most cells have them."""
    sample = texts[:1000]
    if 2 * sum(text[:1] + text[-1:] in ("[]", "{}") for text in sample) < sum(map(bool, sample)):
        return texts
    return [text[1:-1] if text[:1] + text[-1:] in ("[]", "{}") else text for text in texts]


def parts_of(text: str, sep: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(sep))))


def free_parts(texts: Iterable[str], sep: str) -> set[str]:
    """Return the parts that begin one cell and end one, as a whole cell does.

    The names in lists do that, and the parts of "img/1.png" or "salt, fine" do not.
    """
    lists = [parts for text in texts if (parts := parts_of(text, sep))]
    return {parts[0] for parts in lists} & {parts[-1] for parts in lists}


def _list_separator(
    column: int, samples: list[list[str]], texts: list[list[str]], least_share: float
) -> str | None:
    """Find lists such as fig;yam: the parts are names elsewhere, and the wholes no anchors."""
    sample, others = unwrapped(samples[column]), texts[:column] + texts[column + 1 :]
    for sep in _LIST_SEPARATORS:
        wholes = [text for text in sample if sep in text]
        if not wholes or len(wholes) < least_share * len(sample):
            continue
        if not set(wholes).isdisjoint(chain(*others[:1])):
            continue
        parts = [part for text in wholes for part in parts_of(text, sep)]
        known = set(parts).intersection(chain(*others))
        if sep != " ":  # but "1/2" is one name
            free = free_parts((text for text in chain(sample, *samples) if sep in text), sep)
            known |= {p for p in parts if (sep in ";|," if p.isdecimal() else p in free)}
        answers = {text for text in chain(*others[-1:]) if not is_missing(text)}
        n_known = sum(part in known for part in parts)
        if 2 * n_known > len(parts) or (sep != " " and answers and answers <= set(parts)):
            return sep
    return None


def _may_pad(name: str) -> bool:
    """Whether R, pandas, a database or a person might write this for no item. "Na" is sodium."""
    return name not in ("", "Na") and (is_missing(name) or not name.strip("-\u2013\u2014._?"))


def trailing_padding(table: Table, codes: Array, names: Array) -> Array:
    """Mark the cells that only fill up a short row, as R does with NA.

    Such a word is a name if something else follows it, and padding if a row holds it twice. If
    neither or both hold, the table is refused. So it is if any other name acts as padding.
    """
    padding = np.zeros(codes.shape, dtype=bool)
    if codes.shape[1] < 2:
        return padding
    is_word = np.array([_may_pad(name) for name in names])
    suspect = is_word | [bool(_NUMBER_FOR_NONE.fullmatch(name)) for name in names]
    twice = codes[codes[:, -1] == codes[:, -2], -1]
    if not (suspect.any() or twice.any()):
        return padding
    at_end = np.logical_and.accumulate((codes == codes[:, -1:])[:, ::-1], axis=1)[:, ::-1]
    is_name = np.bincount(codes[~at_end], minlength=len(names)) > 0
    is_name[0] = True
    for code in np.union1d(np.flatnonzero(suspect), twice[~is_name[twice]]).tolist():
        found = codes == code
        is_padding = bool((found.sum(axis=1) > 1).any())
        if found.any() and (is_name[code] == is_padding if is_word[code] else not is_name[code]):
            raise table.error(
                int((found[:, -1] if found[:, -1].any() else found.any(axis=1)).argmax()),
                f"{names[code]!r} may only fill up the row. If it means that there is no item, "
                f"pass missing=[{names[code]!r}]; if it is an item, pass missing=[].",
            )
        padding |= found & is_padding & is_word[code]
    return padding


def repeats_a_name(codes: Array) -> Array:
    """Mark the rows that hold a name twice."""
    if codes.shape[1] > 8:
        ordered = np.sort(codes, axis=1)
        return np.asarray(((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] > 0)).any(axis=1))
    twice = np.zeros(len(codes), dtype=bool)
    for one, other in combinations(codes.T, 2):  # NumPy is slow along short rows
        twice |= (one == other) & (one > 0)
    return twice
