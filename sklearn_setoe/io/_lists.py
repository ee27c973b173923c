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

_LIST_SEPARATORS = (";", "|", ",", " ")
# What R, pandas, databases and people put where a row has no more items. "Na" is sodium.
_PADDING = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "none", "-"}


@dataclass(frozen=True)
class Names:
    """For each column, a block of shape (n_rows, longest list) of places in ``names``.

    Place 0 is the empty name, with which short lists are padded.
    """

    blocks: list[Array]
    is_list: list[bool]
    names: Array

    @classmethod
    def read(cls, table: Table, columns: Sequence[int]) -> Names:
        """Read each cell as one name."""
        parts = [factorised(table.cells[column]) for column in columns]
        places, names = number_names([texts for _, texts in parts])
        blocks = [p.take(codes)[:, None] for p, (codes, _) in zip(places, parts, strict=True)]
        return cls(blocks, [False] * len(blocks), names)

    def joined(self, columns: slice = slice(None)) -> Array:
        """Put blocks side by side, in memory column by column."""
        return np.vstack([block.T for block in self.blocks[columns]]).T

    def select(self, rows: Array | slice) -> Names:
        return replace(self, blocks=[block[rows] for block in self.blocks])

    def with_lists(self, item_sep: str | None, n_single: int) -> Names:
        """Split the cells of the columns that hold lists.

        ``n_single`` columns make a question without any list. If there are that many and even the
        first has brackets, then the names themselves do, as coordinates or colours may.
        """
        if not item_sep and not re.search(r"[\[({;|, ]", "".join(self.names)):
            return self
        used = [np.flatnonzero(np.bincount(block[:, 0])) for block in self.blocks]
        texts = [self.names[places].tolist() for places in used]
        if len(texts) >= n_single and _in_brackets(texts[0]) is not None:
            return self

        def split(least_share: float) -> list[list[list[str]] | None]:
            return [
                _in_brackets(own)
                or _separated(own, texts[:c] + texts[c + 1 :], item_sep, least_share)
                for c, own in enumerate(texts)
            ]

        # A rare "a;b" is a name, unless another column shows that the table has lists.
        if not any(split(0.25)):
            return self
        lists = split(0.0)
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


def _separated(
    texts: list[str], other_columns: list[list[str]], item_sep: str | None, least_share: float
) -> list[list[str]] | None:
    """Read lists such as fig;yam, if the parts are names elsewhere, and the wholes no anchors."""

    def split(text: str, sep: str) -> list[str]:
        return list(filter(None, map(str.strip, text.split(sep))))

    elsewhere: set[str] | None = None
    for sep in [item_sep] if item_sep else _LIST_SEPARATORS:
        if wholes := [text for text in texts[:1000] if sep in text]:
            elsewhere = elsewhere or set().union(*other_columns)
            parts = [part for text in wholes for part in split(text, sep)]
            n_known = sum(part in elsewhere or (part.isdecimal() and sep != " ") for part in parts)
            n_wholes_known = len(set(wholes).intersection(*other_columns[:1]))
            common = len(wholes) >= max(least_share * len(texts[:1000]), 2 * n_wholes_known + 1)
            if item_sep or (common and 2 * n_known > len(parts)):
                return [split(text, sep) for text in texts]
    return None


def trailing_padding(table: Table, codes: Array, names: Array) -> Array:
    """Mark the cells that only fill up a short row, as R does with NA.

    Such a word is a name if something else follows it, and padding if a row ends in it twice.
    If neither or both hold, the table is refused.
    """
    padding = np.zeros(codes.shape, dtype=bool)
    for code in np.flatnonzero([name in _PADDING for name in names]) if codes.shape[1] > 1 else []:
        found = codes == code
        at_end = np.logical_and.accumulate(found[:, ::-1], axis=1)[:, ::-1]
        is_name, is_padding = (found & ~at_end).any(), at_end[:, -2].any()
        if at_end.any() and is_name == is_padding:
            raise table.error(
                int(at_end[:, -1].argmax()),
                f"{names[code]!r} ends the row. If it means that there is no item, pass "
                f"missing=[{names[code]!r}]; if it is an item, pass missing=[].",
            )
        padding |= found & is_padding
    return padding


def repeats_a_name(codes: Array) -> Array:
    """Mark the rows that hold a name twice."""
    ordered = np.sort(codes, axis=1)
    return np.asarray(((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] > 0)).any(axis=1))
