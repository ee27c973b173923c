"""The points that a metric is given, and how the rows of a data frame are matched by index."""

from __future__ import annotations

import reprlib
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from .._data.arrays import Array
from .._data.comparisons import Comparisons, sets_of
from .methods import fitted_record


class Points(NamedTuple):
    """Coordinates, the label of each row if there are labels, and the rows that count."""

    values: Array
    labels: list[Any] | None
    placed: Array


def read_points(given: Any, argument: str) -> Points:
    """Read an array, a data frame, or the items of a fitted estimator."""
    if isinstance(given, BaseEstimator):
        fitted = fitted_record(given)
        values = fitted.model.embedding.astype(np.float64)
        return Points(values, fitted.items.to_array().tolist(), fitted.model.parameters.usable)
    values = check_array(given, dtype=np.float64, input_name=argument)
    return Points(values, frame_index(given), np.ones(len(values), dtype=bool))


def frame_index(given: Any) -> list[Any] | None:
    """Return the index of a data frame, and None for anything else."""
    return given.index.tolist() if hasattr(given, "columns") and hasattr(given, "index") else None


def rows_of(wanted: list[Any], labels: list[Any], argument: str) -> Array:
    """Return the row that has each of the ``wanted`` labels."""
    if wanted == labels:
        return np.arange(len(labels))
    row_of = {label: row for row, label in enumerate(labels)}
    if len(row_of) < len(labels):
        problem = "has a label twice"
    elif missing := [label for label in wanted if label not in row_of]:
        problem = f"lacks {reprlib.repr(missing)}"
    else:
        return np.array([row_of[label] for label in wanted], dtype=np.intp)
    raise ValueError(
        f"A data frame is matched by its index, and that of {argument} {problem}. Give it one "
        f"row for each label, or to match rows by position, pass {argument}.to_numpy()."
    )


def paired(truth: Points, embedding: Points) -> tuple[Array, Array]:
    """Return the coordinates of the same points in both, in the same order."""
    ours, theirs = truth.labels, embedding.labels
    if ours is None or theirs is None:
        n = len(truth.values)
        if n != len(embedding.values):
            raise ValueError(
                f"truth has {n} points and embedding {len(embedding.values)}. Pass the same "
                "points in the same order, or two data frames that are indexed by name."
            )
        # The points of an array are labelled by their row numbers, which an index may hold.
        numbers = list(range(n))
        ours, theirs = (x if x and set(x) == set(numbers) else numbers for x in (ours, theirs))
    wanted = min(ours, theirs, key=len)
    first, second = rows_of(wanted, ours, "truth"), rows_of(wanted, theirs, "embedding")
    placed = truth.placed[first] & embedding.placed[second]
    return truth.values[first[placed]], embedding.values[second[placed]]


def points_of_sets(embedding: Any, data: Comparisons, asked: Array) -> Array:
    """Return the point of each of the sets of ``data`` whose row numbers are ``asked``."""
    values, labels, _ = read_points(embedding, "embedding")
    if labels is not None and (wanted := _labels_of_sets(embedding, labels, data, asked)):
        return np.asarray(values[rows_of(wanted, labels, "embedding")])
    if asked.max() >= len(values):
        raise ValueError(
            f"embedding has {len(values)} rows, but set {asked.max()} is asked about. Pass "
            "one row for each set, as transform gives them."
        )
    return np.asarray(values[asked])


def _labels_of_sets(
    frame: Any, labels: list[Any], data: Comparisons, asked: Array
) -> list[Any] | None:
    """Return what the frame's index calls these sets, or None if they have no such labels."""
    items, of_items = sets_of(data).single_items(), frame.index.name == "item"  # as from to_frame
    if of_items and items is None and data.names is None:
        raise ValueError(
            "embedding has a row for each item, but the questions are about sets of several "
            "items. Pass the estimator, or a row for each set, as transform gives them."
        )
    own_index = getattr(data.sets, "index", None)
    if not hasattr(own_index, "to_numpy"):
        own_index = np.arange(len(sets_of(data)))
    if isinstance(labels[0], str):
        options = [items, data.names] if of_items else [data.names, items, own_index]
    else:
        options = [items] if of_items else [own_index, np.arange(len(sets_of(data)))]
    lists = [np.asarray(option)[asked].tolist() for option in options if option is not None]
    if not isinstance(labels[0], str) and data.names is not None:
        # pandas reads a column of names such as "7" as numbers.
        as_text = dict(zip(map(str, labels), labels, strict=True))
        if set(labels) != set(range(len(labels))) or of_items:
            lists.insert(of_items, [as_text.get(name, name) for name in data.names[asked]])
    known = set(labels)
    alike = [x for x in lists if isinstance(x[0], str) == isinstance(labels[0], str)]
    return next((x for x in alike if known.issuperset(x)), alike[0] if alike else None)
