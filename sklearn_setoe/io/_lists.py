"""Columns of names, in which a cell may list several."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from .._data.arrays import Array
from .._data.limits import MAX_ENTRIES, check_size
from ._cells import factorised, is_missing, number_names, parse_list
from ._table import Table

_LIST_SEPARATORS = (";", "|", ",", "/", " ")
_NUMBERS_FOR_NONE = re.compile(r"0|-[0-9]+|99+")


@dataclass(frozen=True)
class Names:
    """For each column, a block of shape (n_rows, longest list) of places in ``names``.

    Place 0 is the empty name, with which short lists are padded.
    """

    blocks: list[Array]
    is_list: list[bool]
    names: Array

    @classmethod
    def read(cls, table: Table, columns: Sequence[int], n_as_typed: int = 0) -> Names:
        """Read each cell as one name."""
        parts = [factorised(table.cells[column]) for column in columns]
        places, names = number_names([texts for _, texts in parts], n_as_typed)
        blocks = [p.take(codes)[:, None] for p, (codes, _) in zip(places, parts, strict=True)]
        return cls(blocks, [False] * len(blocks), names)

    def joined(self, columns: slice = slice(None)) -> Array:
        """Put blocks side by side, in memory column by column."""
        return np.vstack([block.T for block in self.blocks[columns]]).T

    def select(self, rows: Array | slice) -> Names:
        return replace(self, blocks=[block[rows] for block in self.blocks])

    def with_lists(self, item_sep: str | None, n_single: int, shares: dict[int, float]) -> Names:
        """Split the cells of the columns that hold lists.

        ``n_single`` columns make a question without any list. If there are that many and even the
        first has brackets, then the names themselves do, as coordinates or colours may. A
        separator is looked for only in the columns of ``shares``, in that share of their cells.
        """
        if not item_sep and not re.search(r"[\[({;|,/ ]", "".join(self.names)):
            return self
        used = [np.flatnonzero(np.bincount(block[:, 0])) for block in self.blocks]
        texts = [self.names[places].tolist() for places in used]
        if len(texts) >= n_single and _in_brackets(texts[0]) is not None:
            return self

        def split(c: int, least_share: float) -> list[list[str]] | None:
            others = texts[:c] + texts[c + 1 :]
            sep = item_sep or (c in shares and _list_separator(texts[c], others, least_share))
            if sep and any(sep in text for text in texts[c]):
                return [_parts(text, sep) for text in texts[c]]
            return None

        # An occasional "a;b" is a name, unless another column shows that the table has lists.
        lists = [_in_brackets(own) or split(c, shares.get(c, 1)) for c, own in enumerate(texts)]
        if not any(lists):
            return self
        lists = [found or split(c, 0.0) for c, found in enumerate(lists)]
        cells = [found or [[t] for t in own] for found, own in zip(lists, texts, strict=True)]
        places, names = number_names([list(chain.from_iterable(column)) for column in cells])
        blocks = []
        for block, distinct, column, flat in zip(self.blocks, used, cells, places, strict=True):
            sizes = np.array([len(cell) for cell in column])
            longest = max(1, int(sizes.max()))
            check_size(len(block) * longest, MAX_ENTRIES // 8, "listed names", "Read it in parts.")
            padded = np.zeros((len(column), longest), dtype=np.int32)
            padded[np.arange(longest) < sizes[:, None]] = flat
            blocks.append(padded[np.searchsorted(distinct, block[:, 0])])
        return Names(blocks, [found is not None for found in lists], names)


def _in_brackets(texts: list[str]) -> list[list[str]] | None:
    """Read lists such as ["fig", "yam"], if most cells that are filled hold one."""
    filled = [text for text in texts[:1000] if not is_missing(text)]
    if 2 * sum(parse_list(text) is not None for text in filled) < max(len(filled), 1):
        return None
    found = map(parse_list, texts)
    return [
        listed if listed is not None else [] if is_missing(text) else [text]
        for text, listed in zip(texts, found, strict=True)
    ]


def _parts(text: str, sep: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(sep))))


def _list_separator(texts: list[str], others: list[list[str]], least_share: float) -> str | None:
    """Find lists such as fig;yam: the parts are names in ``others``, and the wholes no anchors."""
    sample = [text for text in texts[:: len(texts) // 1000 + 1] if not is_missing(text)]
    for sep in _LIST_SEPARATORS:
        wholes = [text for text in sample if sep in text]
        if not wholes or len(wholes) < least_share * len(sample):
            continue
        if not set(wholes).isdisjoint(chain(*others[:1])):
            continue
        elsewhere = set().union(*others)
        parts = [part for text in wholes for part in _parts(text, sep)]
        n_known = sum(part in elsewhere or (part.isdecimal() and sep in ";|,") for part in parts)
        answers = {text for text in chain(*others[-1:]) if not is_missing(text)}
        if 2 * n_known > len(parts) or (sep != " " and answers and answers <= set(parts)):
            return sep
    return None


def _may_pad(name: str) -> bool:
    """Whether R, pandas, a database or a person might write this for no item. "Na" is sodium."""
    return name not in ("", "Na") and (is_missing(name) or not name.strip("-\u2013\u2014._?"))


def trailing_padding(table: Table, codes: Array, names: Array) -> Array:
    """Mark the cells that only fill up a short row, as R does with NA.

    Such a word is a name if something else follows it, and padding if a row ends in it twice.
    If neither or both hold, the table is refused. So it is if a number such as 0 acts as padding.
    """
    padding = np.zeros(codes.shape, dtype=bool)
    for code in np.unique(codes[:, -1]).tolist() if codes.shape[1] > 1 else []:
        is_word = _may_pad(names[code])
        if not (is_word or _NUMBERS_FOR_NONE.fullmatch(names[code])):
            continue
        found = codes == code
        at_end = np.logical_and.accumulate(found[:, ::-1], axis=1)[:, ::-1]
        is_name, is_padding = (found & ~at_end).any(), at_end[:, -2].any()
        if is_name == is_padding if is_word else is_padding and not is_name:
            raise table.error(
                int(at_end[:, -1].argmax()),
                f"{names[code]!r} ends the row. If it means that there is no item, pass "
                f"missing=[{names[code]!r}]; if it is an item, pass missing=[].",
            )
        padding |= found & is_padding & is_word
    return padding


def repeats_a_name(codes: Array) -> Array:
    """Mark the rows that hold a name twice."""
    ordered = np.sort(codes, axis=1)
    return np.asarray(((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] > 0)).any(axis=1))
