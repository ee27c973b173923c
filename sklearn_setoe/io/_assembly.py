"""From the responses in a table to a Comparisons."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from .._data.answers import flipped
from .._data.arrays import Array, renumber, slices
from .._data.columns import check_weights
from .._data.comparisons import Comparisons, from_stored
from .._data.questions import check_triplet_count
from .._data.storage import Choices, Ratings, spans
from ._answers import Responses
from ._cells import as_metadata, as_names, number_names, text_of
from ._columns import RATINGS, Roles
from ._questions import Questions, find_questions
from ._table import Table

_TIES = {"true": 0, "1": 0, "yes": 0, "false": 1, "0": 1, "no": 1, "": 1}  # to labels


def assemble(
    table: Table, roles: Roles, responses: Responses, names: Array, sets: Any
) -> Comparisons:
    """Build the result, in which a set's number is its place among the names or in ``sets``."""
    filled = responses.shown > 0
    used, shown = renumber(responses.shown.T, len(names))
    names, shown = (names[used], shown.T) if used[0] else (names[used[1:]], shown.T - 1)
    if sets is None:
        members = names[:, None].tolist()
    else:
        members, shown, names = _looked_up(table, shown, filled, names, sets)

    other = {role: column for role, column in roles.other.items() if column is not None}
    titles = _metadata_titles(table, roles.main, other)
    metadata = {
        c: as_metadata(table.cells[c], decimal_comma=table.sep == ";", is_id=title == "participant")
        for c, title in titles.items()
    }
    weights, labels = _weights_and_labels(table, other)
    stored: Choices | Ratings
    if roles.kind in RATINGS:
        if "question" in other or "tie" in other:
            raise table.error(None, "rated pairs have no column for 'question' or 'tie'.")
        sign = -1 if roles.kind == "similarity" else 1
        stored = Ratings(
            np.ascontiguousarray(shown, np.int32), sign * responses.chosen[:, 0], weights, sign=sign
        )
        found = find_questions(table, roles, shown, metadata, may_group=False)
    else:
        rows, row = _triplets(roles.kind, shown, filled, responses.chosen)
        compared, may_group = (rows, True) if row is None else (shown, "question" in other)
        found = find_questions(table, roles, compared, metadata, may_group=may_group)
        each = slice(None) if row is None else row
        question = found[1].of_row[each] if found and len(found[1]) < len(table) else row
        rows = np.ascontiguousarray(rows, np.int32)
        stored = Choices(rows, labels[each], None if weights is None else weights[each], question)

    ids = None
    if found:
        column, questions = found
        metadata = {c: questions.per_question(values) for c, values in metadata.items()}
        if pd.Index(metadata[column]).is_unique:
            # to_frame writes a column of that name itself.
            ids = metadata.pop(column) if table.titles[column] == "question" else metadata[column]
    data = from_stored(members, stored, ids)
    data.names, data.metadata = names, {titles[c]: values for c, values in metadata.items()}
    return data


def _metadata_titles(table: Table, main: list[int], other: dict[str, int]) -> dict[int, str]:
    """Name the columns that are metadata."""
    titles, taken = table.titles, {*main, *map(other.get, ("weight", "tie", "copy"))}
    # to_frame puts a prefix before the names that it uses itself.
    used = [*(t for c, t in enumerate(titles) if c in taken), "question", "tie", "answer_weight"]
    own = {f"metadata_{title}": title for title in used}
    names = {c: own.get(title, title) for c, title in enumerate(titles) if c not in taken}
    if "participant" in other:
        names = {c: f"{name}_{c}" if name == "participant" else name for c, name in names.items()}
        names[other["participant"]] = "participant"
    return names


def _weights_and_labels(table: Table, other: dict[str, int]) -> tuple[Array | None, Array]:
    weights, labels = None, np.ones(len(table), np.int8)
    if "weight" in other:
        weights = table.numbers(other["weight"], "a weight")
        table.check(weights >= 0, other["weight"], "a weight of 0 or more")
        check_weights(weights, "weights")
    if "tie" in other:
        codes, words = as_names([table.cells[other["tie"]]])
        labels = np.array([_TIES.get(word.casefold(), -1) for word in words], np.int8)[codes[:, 0]]
        table.check(labels >= 0, other["tie"], "true or false, for a tie")
    return weights, labels


def _triplets(kind: str, shown: Array, filled: Array, chosen: Array) -> tuple[Array, Array | None]:
    """Return the triplets, closer first, and the row of each if a row may give several."""
    if kind in ("triplet", "quadruple"):
        return flipped(shown, reduce(np.maximum, chosen.T) == 1), None
    # Rows that are filled and answered in the same places imply triplets of the same columns.
    alike = Questions.by(*chosen.T, *(column for column in filled.T if not column.all()))
    numbers = np.tile(np.arange(shown.shape[1]), (len(alike), 1))
    columns, pattern = _implied(
        kind, np.ma.array(numbers, mask=~filled[alike.first]), chosen[alike.first]
    )
    sizes = np.bincount(pattern)
    check_triplet_count(int(sizes @ np.bincount(alike.of_row)))
    row = np.repeat(np.arange(len(shown)), sizes[alike.of_row])
    if (sizes == sizes[0]).all():
        columns = columns.reshape(len(alike), -1)
        triplets = np.empty((len(shown), columns.shape[1]), np.int32)
        for span in slices(len(shown), 2**13):  # within the processor's cache
            rows = shown[span]
            starts = np.arange(0, rows.size, rows.shape[1])[:, None]
            triplets[span] = rows.ravel().take(columns.take(alike.of_row[span], axis=0) + starts)
        return triplets.reshape(-1, 3), row
    places = spans((sizes.cumsum() - sizes)[alike.of_row], sizes[alike.of_row])[1]
    return shown[row[:, None], columns[places]], row


def _implied(kind: str, shown: np.ma.MaskedArray[Any, Any], chosen: Array) -> tuple[Array, Array]:
    """Return the triplets that the constructor of this kind makes, and the row of each."""
    options = shown if kind in ("odd_one_out", "most_central") else shown[:, 1:]
    # Each option's place in the answer. Those that were not chosen come next, and blanks last.
    rank = np.where(np.ma.getmaskarray(options), chosen.shape[1] + 1, chosen.shape[1])
    row, place = np.nonzero(chosen >= 0)
    rank[row, chosen[row, place]] = place
    order = np.argsort(rank, axis=1, kind="stable")
    options, rank = options[np.arange(len(order))[:, None], order], np.sort(rank, axis=1)
    picked = np.ma.masked_where(rank >= chosen.shape[1], options)
    if kind == "selection":
        rest = np.ma.masked_where(rank < chosen.shape[1], options)
        data = Comparisons.from_selections(None, shown.data[:, 0], picked, rest)
        return data.triplets, data.question
    if kind == "ranking":  # of options that were left unranked, nothing is known among them
        data = Comparisons.from_rankings(None, shown.data[:, 0], options)
        ranked = np.any(
            [p[data.question] == data.triplets[:, 1] for p in picked.filled(-1).T], axis=0
        )
        return data.triplets[ranked], data.question[ranked]
    build = Comparisons.from_odd_one_out if kind == "odd_one_out" else Comparisons.from_most_central
    sizes, triplets, rows = options.count(axis=1), [], []
    for size in np.unique(sizes):
        these = np.flatnonzero(sizes == size)
        data = build(None, options.data[these, :size], choice=0)
        triplets.append(data.triplets)
        rows.append(these[data.question])
    order = np.argsort(np.concatenate(rows), kind="stable")
    return np.vstack(triplets)[order], np.concatenate(rows)[order]


def _looked_up(
    table: Table, shown: Array, filled: Array, names: Array, sets: Any
) -> tuple[list[Any], Array, Array]:
    """Return the members of all ``sets``, ``shown`` as numbers of those, and their names."""
    if not isinstance(sets, Mapping | pd.Series):
        raise TypeError(
            f"sets must give the items of each name, got a {type(sets).__name__}. A file "
            "holds names, not positions: pass a dict, or the result of read_sets."
        )
    given = pd.Index([text_of(name) for name, _ in sets.items()], dtype=object)
    (ours, theirs), both = number_names([names.tolist(), given.tolist()])
    if (twice := pd.Index(theirs).duplicated()).any():
        raise ValueError(f"sets has the name {both[theirs[twice][0]]!r} twice.")
    numbers = pd.Index(theirs).get_indexer(ours)[shown]
    if (unknown := (numbers < 0) & filled).any():
        row, column = np.argwhere(unknown)[0]
        raise table.error(
            int(row),
            f"{names[shown[row, column]]!r} is not among the {len(given)} names in sets, "
            f"such as {given[:3].tolist()}. Add it, or spell it as it is there.",
        )
    return [members for _, members in sets.items()], numbers, given.to_numpy()
