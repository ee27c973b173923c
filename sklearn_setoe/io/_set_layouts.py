"""Which columns of a table of sets hold the names, the items and the amounts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._data.arrays import Array
from .._data.marks import MARKS, NO, TICKS, YES, read_mark
from ._cells import as_names, factorised, heading, is_missing, is_number
from ._headers import chance_of_first_row
from ._lists import repeats_a_name
from ._table import Table

_SET_WORDS = (
    *("set", "setid", "dish", "recipe", "mixture", "basket", "document", "name", "id"),
    *("meal", "mix", "blend", "sample", "stimulus", "doc", "order", "transaction", "group"),
)
_ALSO_NAMES = ("mix", "blend", "sample", "basket", "meal", "group", "order")
_ITEM_WORDS = (
    *("item", "itemid", "member", "ingredient", "molecule", "product", "word"),
    *("component", "compound", "element", "token"),
)
# Words that head a column, but do not say which role it has.
_OTHER_HEADINGS = {
    *("key", "label", "code", "title", "food", "drink", "odor", "odour", "customer", "user"),
    *("part", "tag", "feature", "attribute", "chemical", "gene", "value", "category", "type"),
    *("base", "top", "main", "side", "extra", "note", "topping", "other", "content", "term"),
    *("cuisine", "description", "column", "col", "var", "cas", "cid", "smile", "sku"),
}
_AMOUNT_WORDS = {
    *("amount", "quantity", "qty", "count", "weight", "mass", "volume", "grams", "gram", "g"),
    *("kg", "mg", "ml", "percent", "percentage", "pct", "share", "proportion", "fraction"),
    *("concentration", "ppm", "frequency"),
}
_PRESENCE_WORDS = {"present", "presence", "included", "contains"}
_SAYS_NO = {*NO, "0", "none", "removed"} - {"f", "n", "-", "."}  # whatever stands beside it
TOTALS = ("total", "sum")
_ORDINALS = re.compile(r"first|second|third|fourth|fifth|[0-9]+(st|nd|rd|th)?|(?<=[ _])[a-z]$")
_QUANTITY = re.compile(
    r"[<>~$\u20ac\u00a3]? ?[0-9][0-9.,/]*( \w+| ?([mk\u00b5]?[gl]|oz|ppm|%))?", re.I
)
_LISTS = re.compile(r"[;|]|,(?![0-9])|\w\+\w")  # but not 2,3-butanediol


class SetColumns(NamedTuple):
    """If there are no ``items``, the headings of ``amounts`` name them."""

    name: int
    items: list[int]
    amounts: list[int]


def _stem(title: str) -> str:
    """Reduce "ingredients", "ingredient 2" and "second ingredient" to one word."""
    return heading(_ORDINALS.sub("", title.casefold())).removesuffix("s")


def _names_sets(title: str) -> bool:
    word = heading(title)
    stems = {word, word.removesuffix("s"), word.removesuffix("es")}
    return not stems.union([re.sub("(id|name|label)$", "", word)]).isdisjoint(_SET_WORDS)


def _names_amounts(title: str) -> bool:
    words = set(re.findall("[a-z]+", title.casefold()))
    if words & {"molecular", "molar", "mol", "atomic", "not", "non"}:
        return False
    return "%" in title or bool(words & (_AMOUNT_WORDS | _PRESENCE_WORDS))


def _reads_as_a_heading(cell: str) -> bool:
    words = {_stem(word) for word in [cell, *re.findall("[A-Z]?[a-z]+|[A-Z]+", cell)]}
    known = not words.isdisjoint([*_ITEM_WORDS, *_OTHER_HEADINGS, "name", "id"])
    return known or _names_sets(cell) or _names_amounts(cell)


def heads_sets(cells: Sequence[str]) -> bool:
    """Whether a row holds a usual heading for the sets, and one for their items."""
    texts = set(cells)
    return any(_stem(text) in _ITEM_WORDS for text in texts) and any(map(_names_sets, texts))


def _is_amount(text: str) -> bool:
    number = text.removesuffix("%").strip()
    return is_number(number) or is_missing(text) or text.casefold() in MARKS


def _mostly_quantities(texts: Collection[str]) -> bool:
    """Whether these are amounts as people write them, such as "5 g", "1/2" or "<1"."""
    return 2 * sum(bool(_QUANTITY.fullmatch(text)) for text in texts) > len(texts)


def _distinct(table: Table, column: int) -> set[str]:
    return set(factorised(table.cells[column])[1]) - {""}


def read_amounts(table: Table, columns: list[int]) -> Array:
    """Read numbers, and marks as 1 or 0. A missing amount is NaN."""
    codes, texts = as_names(table.cells[c] for c in columns)
    lower = [text.casefold() for text in texts]
    yes = YES if TICKS.isdisjoint(lower) else YES - {"x"}  # beside ticks, a cross means no
    words = [word for word in lower if not is_missing(word)]
    if len(words) == 1 and words[0] not in NO and not re.search("[0-9]", words[0]):
        yes = set(words)  # the only word, in whichever language
    plain = ["1" if word in yes else "0" if word in MARKS else word for word in lower]
    # Each text is read once, as if it stood in the first row that has it.
    first = np.full(len(texts), len(table) - 1)
    for column in codes.T:
        np.minimum.at(first, column, np.arange(len(table)))
    order = np.argsort(first, kind="stable")
    cells = pd.DataFrame({0: plain}, index=table.cells.index[first], dtype=object)
    distinct = replace(table, cells=cells).select(order)
    amounts = distinct.numbers(0, "an amount or a mark")
    distinct.check(~(amounts < 0), 0, "an amount of 0 or more")
    return np.asarray(amounts[np.argsort(order)][codes])


def settle_header(table: Table, header: bool | None) -> Table:
    """Take the first row as the header if it is one, and drop row numbers."""
    if table.header is None and header is not False:
        # A title may have a comma in it, but it is narrower than the table and names no item.
        head = table.head()
        top = next((i for i, row in enumerate(head[:4]) if _names_sets(row[0])), 0)
        below = {cell for row in head[top:] for cell in row if cell}
        title = all(sum(map(bool, r)) < table.width and below.isdisjoint(r) for r in head[:top])
        body = table.select(slice(top * title, None))
        if header or _starts_with_a_header(body):
            table = body.with_header()
    if table.header and not table.header[0] and table.width > 2:
        numbers = [row[0] for row in table.head()]
        is_matrix = all(_is_amount(cell) for row in table.head() for cell in row[1:])
        if heads_sets(table.header) or (all(map(str.isdecimal, numbers)) and not is_matrix):
            return table.without_row_numbers()
    return table


def _starts_with_a_header(table: Table) -> bool:
    first, *rest = table.head()
    if not rest:
        if _names_sets(first[0]):
            raise _header_or_set(table)
        return False
    below = [[row[c] for row in rest] for c in range(table.width)]
    words_above = [
        any(cells) and all(map(_is_amount, cells)) and not _is_amount(title)
        for title, cells in zip(first[1:], below[1:], strict=True)
    ]
    if not first[0] or all(words_above):
        return True
    # Unlike headings, a set's items turn up in other columns, and its name in other rows.
    moved = {cell for row in rest for c, cell in enumerate(row) if c and cell != first[c]}
    items_recur = any(cell in moved for cell in first[1:] if not _is_amount(cell))
    names_sets = _names_sets(first[0]) and all(row[0] != first[0] or row == first for row in rest)
    if names_sets and items_recur:
        raise _header_or_set(table)
    codes = as_names(table.cells[column] for column in table.cells)[0]
    if all(_is_amount(cell) for cells in below[1:] for cell in cells):
        # Items may be numbered. Unlike a row of amounts, a header has no cell twice.
        twice = repeats_a_name(codes[:, 1:])
        if not twice[0] and (names_sets or (twice[1:].mean() > 0.75 and all(first[1:-1]))):
            return True
    stems = {_stem(cell) for row in rest for cell in row}
    recurs = np.isin(codes[0][codes[0] > 0], codes[1:]).any() or _stem(first[0]) in stems
    if recurs and not names_sets:
        return False
    above_amounts = names_sets and _mostly_quantities([c for row in rest for c in row[1:] if c])
    if any(words_above) or above_amounts or _reads_as_headings(first, rest, stems):
        return True
    if not first[-1] and any(not row[-1] for row in rest):
        return False  # a header is as wide as its table
    # Any set may have items of its own, so that alone makes no header. A set may be called "mix".
    new_name, new_items = chance_of_first_row(codes[:, :1]), chance_of_first_row(codes[:, 1:])
    is_long = new_name < 0.5
    if names_sets and (is_long or (heading(first[0]) not in _ALSO_NAMES and new_items < 0.2)):
        return True
    if is_long and new_name * new_items < 0.002:
        return True
    raise _header_or_set(table)


def _reads_as_headings(first: list[str], rest: list[list[str]], stems_below: set[str]) -> bool:
    """Whether a row, none of whose cells comes again, holds usual or numbered headings."""

    def digits(row: list[str]) -> list[str]:
        return [re.sub("[^0-9]", "", cell) for cell in row]

    own = [_stem(cell) for cell in first[1:] if cell]
    numbered = len(own) > 1 and len(set(own)) == 1 and own[0] not in stems_below
    if numbered and (not any(digits(first)) or digits(first)[1:] != digits(rest[0])[1:]):
        return True
    above_codes = not any(digits(first)) and all(all(digits([*filter(None, r)])) for r in rest)
    capitals = all(cell[:1].isupper() for cell in first) and not any(
        cell[:1].isupper() for row in rest for cell in row
    )
    name, *others = map(_reads_as_a_heading, filter(None, first))
    is_long = len({row[0] for row in rest}) < len(rest)
    return above_codes or capitals or (name and is_long) or (any(others) and (name or all(others)))


def _header_or_set(table: Table) -> ValueError:
    return table.error(
        0,
        f"{table.row(0)} may be a header or a set. Pass header=True if it names the columns, or "
        "header=False if it is a set.",
    )


def choose_columns(
    table: Table, columns: list[Any] | None, amount: Any, cells: str | None
) -> SetColumns:
    """Return the one reading that the table allows, or that the arguments select."""
    titles = table.header or [""] * table.width
    amounts = [] if amount is None else [table.column(amount)]
    if columns is None:
        name = column_of_names(titles)
        others = [c for c in range(table.width) if c != name and c not in amounts]
    else:
        name, others = table.column(columns[0]), []
        for wanted in columns[1:]:  # a wide table may repeat its heading
            same = [c for c, title in enumerate(titles) if title == wanted and c != name]
            others += [c for c in same or [table.column(wanted)] if c not in amounts]
    is_long = len(_distinct(table, name)) < len(table) - table.blank(name).sum()
    numeric = [c for c in others if all(map(_is_amount, _distinct(table, c)))]
    all_numeric = cells is None and not amounts and numeric == others != []
    if columns is None and (all_numeric or cells == "amounts"):
        _refuse_amounts_as_names(table, name, others)
    if cells == "amounts" or (all_numeric and _holds_amounts(table, others, is_long)):
        return _column_for_each_item(table, name, others, is_long, stated=columns is not None)

    numeric = [c for c in numeric if _distinct(table, c)]
    if not amounts and cells is None and (len(others) > 1 or numeric):
        if columns is not None and len(others) == 2 and numeric == others[1:]:
            amounts = numeric
        else:
            amounts = [c for c in others if _names_amounts(titles[c]) and _has_number(table, c)]
        others = [c for c in others if c not in amounts]
    if not others:
        raise table.error(
            None, "no column is left for the items. If they are numbers, pass cells='items'."
        )
    items = others if columns is not None else _columns_of_items(titles, others)
    found = SetColumns(name, items, amounts)
    if amounts and len(amounts) != len(items):
        raise _choose(table, name, items[:1], amounts[-1])
    if columns is None:
        _refuse_unused_columns(table, found, is_long)
    if is_long and len(items) > 1:
        # A long table may have two items in a row. If few sets repeat, they only share a name.
        known = columns is not None or _stem(titles[items[0]]) in _ITEM_WORDS
        if not known or (table.cells[name].value_counts() > 1).mean() < 0.5:
            raise _comes_again(table, name)
    numeric = [c for c in items if c in numeric]
    if cells is None and len({_stem(titles[c]) for c in items} - {""}) > 1:
        _refuse_marks(table, name, items, numeric)
    elif cells is None and columns is None and not table.header and len(table) > 1:
        words = [c for c in items if not any(map(_is_amount, _distinct(table, c)))]
        if words and (full := [c for c in numeric if not table.blank(c).any()]):
            raise _choose(table, name, [c for c in items if c not in numeric], full[0])
    for column in amounts if amount is None else []:
        marks = heading(titles[column]) in _PRESENCE_WORDS
        if marks and (read_amounts(table, [column]) > 1).any():
            raise _choose(table, name, items, column)
    return found


def _has_number(table: Table, column: int) -> bool:
    return any(_is_amount(t) or _QUANTITY.fullmatch(t) for t in _distinct(table, column))


def _column_for_each_item(
    table: Table, name: int, items: list[int], is_long: bool, *, stated: bool
) -> SetColumns:
    if table.header is None or not all(table.header[c] for c in items):
        raise table.error(
            0,
            "these look like amounts, so a header must name each column's item. If the "
            "first row does, pass header=True; if the cells are items, pass cells='items'.",
        )
    if is_long:
        raise _comes_again(table, name)
    if not stated:
        # Beside columns of marks, one that is always filled, and never with their marks, is a
        # year, a price or a remark.
        texts = {c: {text.casefold() for text in _distinct(table, c)} for c in items}
        marks = [c for c in items if texts[c] <= {"0", "1", *MARKS} and texts[c] - {"0", *NO}]
        n_columns = Counter(text for c in marks for text in texts[c])
        odd = [c for c in items if texts[c].isdisjoint({"0", *NO}) and not table.blank(c).any()]
        odd = [c for c in odd if c not in marks or all(n_columns[t] == 1 for t in texts[c])]
        n_other = sum(not texts[c] <= {"0", "1", *MARKS} for c in items)
        odd = odd if len(set(marks) - set(odd)) > max(1, n_other) else []
        if odd := [c for c in items if heading(table.header[c]) in TOTALS] or odd:
            raise _choose(table, name, [c for c in items if c not in odd], odd[0])
    return SetColumns(name, [], items)


def _refuse_amounts_as_names(table: Table, name: int, others: list[int]) -> None:
    """In a table of nothing but numbers, the first column must look like ids."""
    title, head = (table.header or [""] * table.width)[name], table.head()
    names = [row[name] for row in head]
    if not title or _names_sets(title) or len(others) < 2 or not all(map(_is_amount, names)):
        return
    if len(others) == 2 and any(_names_amounts(table.titles[c]) for c in others):
        return  # a set, an item and its amount
    if all(map(str.isdecimal, names)) and max(ids := list(map(int, names))) > 1:
        only_marks = all(row[c] in ("", "0", "1") for row in head for c in others)
        if only_marks or max(ids) > 100 or 2 * np.sum(np.diff(ids) == 1) >= len(ids) - 1:
            return
    raise _no_names(table, title)


def _no_names(table: Table, title: str) -> ValueError:
    return table.error(
        None,
        f"the first column, {title!r}, looks like the others, so nothing names the sets. Put a "
        "column of names before it, or pass frame.rename_axis('set') to name them by the index. "
        "If it does name them, call it 'set'.",
    )


def _refuse_unused_columns(table: Table, found: SetColumns, is_long: bool) -> None:
    """A column without a role must say nothing of which items a set has, or how much of them."""
    name, items, amounts = found
    titles = table.header or [""] * table.width
    if len(items) > 1 and {_stem(titles[c]) for c in items} == {_stem(titles[name])} != {""}:
        raise _no_names(table, titles[name])
    for column in sorted(set(range(table.width)).difference([name], items, amounts)):
        texts = _distinct(table, column)
        if amounts and _stem(titles[column]) == "unit" and len(texts) > 1:
            keep = [table.label(c) for c in (name, *items)]
            raise table.error(
                None,
                f"the amounts are in several units, {sorted(texts)[:4]}. Convert them to one, "
                f"or to leave the amounts out, pass columns={keep}.",
            )
        numeric = not amounts and (all(map(_is_amount, texts)) or _mostly_quantities(texts))
        if not is_long or _bears_on_sets(table, name, items, column, numeric):
            raise _choose(table, name, items, column, amounts)


def column_of_names(titles: list[str]) -> int:
    """Return the first column, unless the header says that another names the sets."""
    if not heads_sets(titles):
        return 0
    headings = list(map(heading, titles))
    exact = (headings.index(word) for word in _SET_WORDS[:9] if word in headings)
    return next(exact, list(map(_names_sets, titles)).index(True))


def _columns_of_items(titles: list[str], others: list[int]) -> list[int]:
    """Return the columns headed by a word for items, or by one word with numbers, or else all."""
    stems = [_stem(titles[c]) for c in others]
    known = [word for word in _ITEM_WORDS if word in stems]
    numbered = [stem for stem in stems if stem and stems.count(stem) > 1]
    return [
        c for c, stem in zip(others, stems, strict=True) if [stem] == (known + numbered)[:1]
    ] or others


def _holds_amounts(table: Table, columns: list[int], is_long: bool) -> bool:
    """Whether cells that are all numbers or marks are amounts. Whole numbers may be items."""
    titles = [(table.header or [""] * table.width)[c] for c in columns]
    codes, names = as_names(table.cells[c] for c in columns)
    numbers = {name for name in names if not is_missing(name) and name.casefold() not in MARKS}
    only_marks, stems = numbers <= {"0", "1"}, set(map(_stem, titles))
    if len(columns) == 1 and (table.header is None or stems <= set(_ITEM_WORDS) or not only_marks):
        return False
    if is_long and (
        len(columns) == 1 or not stems.isdisjoint(_ITEM_WORDS) or any(map(_names_amounts, titles))
    ):
        return False
    if is_long:
        raise _comes_again(table, column_of_names(table.titles))
    signed = [number.removeprefix("-") if len(stems) == 1 else number for number in numbers]
    if only_marks or not all(map(str.isdecimal, signed)):
        return True
    repeats = repeats_a_name(codes * np.array([name in numbers for name in names])[codes]).any()
    totals = np.array([int(name) if name in numbers else 0 for name in names])[codes].sum(axis=1)
    if len(stems) == 1 and not repeats and not (totals == 100).all():
        return False  # item1, item2 and so on
    if len(stems) > 1 and set(names[1:]) == {"1", "2"} and codes.all():
        raise table.error(
            0,
            "every cell is 1 or 2. If 2 means no, as in SPSS, pass missing=['2']; if these are "
            "amounts, pass cells='amounts'; if they are items, pass cells='items'.",
        )
    if len(stems) > 1 and repeats:
        return True
    raise table.error(
        0,
        f"the columns {titles[:5]} hold whole numbers. If those are amounts of the items that "
        "the header names, pass cells='amounts'; if they are items, pass cells='items'.",
    )


def _bears_on_sets(table: Table, name: int, items: list[int], column: int, numeric: bool) -> bool:
    """Whether a further column of a long table could hold amounts, items or the sets' own ids."""
    codes = pd.DataFrame(as_names(table.cells[c] for c in (name, items[0], column))[0])
    n_sets, n_items, n_values = codes.nunique()
    word, texts = heading(table.titles[column]), set(map(str.casefold, _distinct(table, column)))
    says_no = n_values > 1 and not texts.isdisjoint(_SAYS_NO)
    if len(codes.drop_duplicates([0, 2])) == n_sets:  # it describes the whole set
        return says_no and len(codes) < n_sets + 5
    if re.sub("(id|name)$", "", word) in _ITEM_WORDS:  # the same items, written another way
        return bool(len(codes.drop_duplicates([1, 2])) > n_items)
    if word in ("", "id", "index", "row", "n", "no") and n_values == len(codes):
        return False
    # In any language, two words may mean in and out. So may more, beside every set and item.
    describes_items = len(codes.drop_duplicates([1, 2])) == n_items <= len(codes) - 3
    crossed = len(codes) == n_sets * n_items > n_items
    if not describes_items and (says_no or crossed or len(texts) <= 2):
        return True
    overlaps = np.isin(codes[2][codes[2] > 0], codes[1]).any()
    more_items = _stem(table.titles[column]).endswith(_ITEM_WORDS)
    return bool(numeric or overlaps or more_items or column < items[0] or _names_sets(word))


def _refuse_marks(table: Table, name: int, items: list[int], numeric: list[int]) -> None:
    """Under different headings, numbers or a few recurring words are no items."""
    if numeric and numeric != items:
        words = [c for c in items if c not in numeric]
        keep, odd = (numeric, words) if len(numeric) > len(words) else (words, numeric)
        raise _choose(table, name, keep, odd[0])
    codes, names = as_names(table.cells[c] for c in items)
    few_words = len(names) <= 3 and np.count_nonzero(codes) > 2
    share_of_lists = np.array([bool(_LISTS.search(text)) for text in names])[codes].mean(axis=0)
    lists = share_of_lists.max() > (0.5 if share_of_lists.all() else 0.25)
    marks = np.array([text.casefold() in {*MARKS, "0", "1"} for text in names])[codes[codes > 0]]
    repeats = repeats_a_name(codes).mean() > 0.25 or 2 * marks.sum() > len(marks)
    if not numeric and (few_words or repeats or lists or _mostly_quantities(names[1:].tolist())):
        raise table.error(
            0,
            f"the cells {names[1:5].tolist()} may not be items. If the header names the items, "
            "write numbers, or yes and no, below it, or for two other words pass cells='amounts', "
            "missing=[the word for no]. If only some columns hold items, pass "
            "columns=[set, item, ...] and any item_sep=. If each cell is one item, pass "
            "cells='items'.",
        )


def _comes_again(table: Table, name: int) -> ValueError:
    again = int(table.cells[name].duplicated().argmax())
    return table.error(
        again,
        f"the set {table.row(again)[name]!r} comes again. If there is one set in each row, give "
        "each a name of its own, in the first column. If there is one item in each row, pass "
        "columns=[set, item] and any amount=.",
    )


def _choose(
    table: Table, name: int, items: list[int], unclear: int, amounts: Sequence[int] = ()
) -> ValueError:
    """Say how to give the column ``unclear`` each role that it could have."""
    keep, label = [table.label(c) for c in (name, *items)], table.label(unclear)
    texts = sorted(_distinct(table, unclear))
    lists = re.search("[,;|]", " ".join(_distinct(table, items[0])))
    is_long = len(_distinct(table, name)) < len(table)
    item_sep = f", item_sep={lists[0]!r}" if lists and not is_long else ""
    amount = f", amount={table.label(amounts[0])!r}" if len(amounts) == 1 else ""
    options = [f"to leave it out, columns={keep}{item_sep}{amount}"]
    as_marks = f"columns={keep}, amount={label!r}"
    has_no_role = len(items) == 1 and not amounts
    if has_no_role and all(map(_is_amount, texts)):
        options.append(f"if it holds amounts or marks the members, {as_marks}")
    in_words = any(read_mark(text) is None for text in texts)
    if (
        has_no_role
        and in_words
        and len(texts) <= 2
        and _distinct(table, items[0]).isdisjoint(texts)
    ):
        for absent in [[text] for text in texts] if len(texts) == 2 else [[]]:
            word = repr(absent[0]) if absent else "an empty cell"
            options.append(f"if {word} means absent, {as_marks}, missing={absent}")
    elif len(items) == 1 and (in_words or amounts) and is_long:
        options.append("if it says which items are absent, a table without their rows")
    if len(items) > 1 and all(
        _is_amount(t) for c in (*items, unclear) for t in _distinct(table, c)
    ):
        options.append(f"if its heading is an item too, columns={[*keep, label]}, cells='amounts'")
    options.append(f"if it holds items, columns={[*keep, label]}, cells='items'")
    options.append(f"if it names the sets, columns={[label, *keep[1:]]}")
    return table.error(
        None, f"the role of the column {label!r} is unclear. Pass: {'; '.join(options)}."
    )
