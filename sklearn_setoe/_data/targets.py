"""Drawing triplets from one target for each set."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from .answers import Answers
from .arrays import Array
from .columns import as_array, as_column, check_length
from .keys import first_of_each
from .references import is_text
from .triplets import is_binary

_TRIPLETS_PER_SET = 60
_MIN_TRIPLETS = 20_000


@dataclass(frozen=True)
class Targets:
    """Class numbers (``kind`` "multiclass") or values ("continuous").

    There is one for each set, but only those of the ``labelled`` rows mean anything.
    """

    values: Array
    kind: str
    labelled: Array

    def draw(self, rng: np.random.Generator) -> Answers:
        """Draw (anchor, closer, farther) rows, with every set an anchor if it can be."""
        n_sets = len(self.labelled)
        n_triplets = max(_TRIPLETS_PER_SET * n_sets, min(_MIN_TRIPLETS, n_sets**3))
        draw = _by_class if self.kind == "multiclass" else _by_value
        rows = self.labelled[draw(self.values[self.labelled], n_triplets, rng)]
        return Answers(rows.astype(np.int32), unit="set")

    def about(self, anchors: Array, rng: np.random.Generator) -> Array:
        """Draw some thousands of rows for classes, whose anchors are among these sets."""
        wanted = np.isin(self.labelled, anchors)
        return np.asarray(self.labelled[_by_class(self.values[self.labelled], 3000, rng, wanted)])


def read_targets(y: Any, n_sets: int, kind: str, fitted_kind: str | None = None) -> Targets:
    """Read ``y`` as classes or values. "auto" follows the fit, or else what ``y`` holds."""
    stated, kind = kind != "auto", fitted_kind or kind
    values = as_column(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    check_length(values, "y", n_sets, "set")
    labelled = np.flatnonzero(
        ~(_missing(values) | np.ma.getmaskarray(y if np.ma.isMA(y) else values).ravel())
    )
    if len(labelled) == 0:
        raise ValueError("y holds only None or NaN, so no set has a label.")
    per_set, values, n_sets = np.full(n_sets, -1), values[labelled], len(labelled)
    text = values.dtype.kind in "US" or (
        values.dtype.kind == "O" and all(isinstance(value, str) for value in values)
    )
    if not text:
        try:
            values = check_array(values, ensure_2d=False, input_name="y")
            if values.dtype.kind not in "biuf":
                raise TypeError(f"It holds {values.dtype}.")
        except (TypeError, ValueError) as error:
            raise ValueError(
                "y must hold one string or one finite number for each set, or None or NaN "
                f"for a set with no label. {error}"
            ) from error
    elif kind == "continuous":
        raise ValueError(
            f"target_type='continuous' needs numbers, but y holds {str(values[0])!r}. "
            "Convert y, or pass target_type='multiclass'."
        )

    # Classes are numbered as they appear, so that renaming them changes nothing.
    first, classes = first_of_each(values)
    n_classes = len(first)
    if kind == "auto":
        whole = not text and bool((values % 1 == 0).all())
        few = n_classes <= max(2, n_sets / 2)
        kind = "multiclass" if text or (whole and few) else "continuous"
    if not (stated or text):
        _check_minus_one(values, kind)
    if n_sets < 3 or n_classes < 2:
        raise ValueError(
            f"No triplet can be drawn from y, which has {n_sets} sample(s) in "
            f"{n_classes} class(es). Pass at least three sets, whose targets differ."
        )
    if kind == "continuous":
        per_set = per_set.astype(np.float64)
        per_set[labelled] = values
        return Targets(per_set, kind, labelled)
    if n_classes == n_sets:
        raise ValueError(
            f"Each of the {n_sets} classes in y has one set, so no triplet can be "
            "drawn. If y holds values, pass them with target_type='continuous'."
        )
    per_set[labelled] = classes
    return Targets(per_set, kind, labelled)


def check_one_label_each(y: Any, n_sets: int, *, could_be_names: bool) -> None:
    """Refuse a ``y`` with several labels for each set, as columns of 0 and 1 or as lists."""
    if issparse(y) and y.ndim == 2:
        y = y.toarray() if y.shape[0] == n_sets and y.shape[1] <= n_sets else None
        table = "y.toarray()"
    else:
        table = "numpy.array(y)"
    if hasattr(y, "columns") and len(y) == n_sets:
        y = np.asarray(y)
    if not isinstance(y, Collection) or np.isscalar(y) or getattr(y, "ndim", 1) not in (1, 2):
        return
    if len(y) != n_sets or (getattr(y, "ndim", 1) == 1 and getattr(y, "dtype", "O") != "O"):
        return
    if not all(isinstance(row, Collection) and not isinstance(row, str | bytes) for row in y):
        return
    widths, first = set(map(len, y)), next(iter(y))
    if len(widths) == 1 and not isinstance(first, set | frozenset):
        values = as_array(y, "y", "one label for each set")
        if values.shape[1] == 1:
            return
        if is_binary(values) and (values.sum(axis=1) == 1).all():
            raise ValueError(f"y is one-hot. Pass one class for each set: {table}.argmax(axis=1).")
        if is_binary(values):
            raise ValueError(
                "y is multilabel, but triplets are drawn from one label for each set. To make a "
                f"class of each combination, pass list(map(str, {table}.tolist())). To fit "
                "one of the labels, pass its column."
            )
        if could_be_names or not is_text(values):
            return
    raise ValueError(
        "y holds a collection for each set. If these are triplets, pass rows of three row "
        "numbers, or for names, the sets by name. If y is multilabel, make a class of each "
        "combination: [str(sorted(labels)) for labels in y]."
    )


def _missing(values: Array) -> Array:
    if values.dtype.kind != "O":
        return np.isnan(values) if values.dtype.kind == "f" else np.zeros(len(values), bool)
    # pandas' NA is known by its name, because pandas need not be installed.
    return np.array(
        [
            value is None
            or type(value).__name__ == "NAType"
            or (isinstance(value, float | np.floating) and np.isnan(value))
            for value in values
        ]
    )


def _check_minus_one(values: Array, kind: str) -> None:
    """Refuse a -1 that may stand for "no label", as in scikit-learn's semi-supervised models."""
    marked = values == -1
    only_negative = marked.any() and (marked | (values >= 0)).all()
    if only_negative and (values.max() > 1 if kind == "multiclass" else marked.mean() > 0.5):
        raise ValueError(
            f"y holds -1 for {marked.sum()} of {len(values)} sets and no other negative number, "
            "which has two readings. If -1 means no label, pass "
            "numpy.where(numpy.equal(y, -1), numpy.nan, y). If it is a class or a value, set "
            "target_type='multiclass' or target_type='continuous'."
        )


def _by_class(
    classes: Array, n_triplets: int, rng: np.random.Generator, anchors: Array | None = None
) -> Array:
    """The closer set shares the anchor's class; the farther one does not."""
    order = np.argsort(classes, kind="stable")
    size = np.bincount(classes)
    start = np.cumsum(size) - size
    possible = np.flatnonzero((size[classes[order]] > 1) & (anchors is None or anchors[order]))
    anchor = np.resize(possible, n_triplets if len(possible) else 0)
    own = classes[order][anchor]
    closer = start[own] + (anchor - start[own] + rng.integers(1, size[own])) % size[own]
    other = other_classes(own, size, rng)
    farther = start[other] + rng.integers(size[other])
    return np.asarray(order[np.column_stack([anchor, closer, farther])])


def other_classes(own: Array, sizes: Array, rng: np.random.Generator) -> Array:
    """Draw another class for each of ``own``, by the square root of the classes' sizes.

    By their sizes, two rare classes would hardly ever meet, and so would not be told apart.
    """
    # Sample by inverse CDF. Starting after the own class, and wrapping around, leaves it out.
    share = np.round(100 * np.sqrt(sizes)).astype(np.int64)
    end = np.cumsum(share)
    spot = (end[own] + rng.integers(end[-1] - share[own])) % end[-1]
    return np.asarray(np.searchsorted(end, spot, side="right"))


def _by_value(values: Array, n_triplets: int, rng: np.random.Generator) -> Array:
    """The closer set has the smaller ``|y - y_anchor|``; ties are dropped."""
    anchor = np.arange(n_triplets) % len(values)
    rows = random_triplets(anchor, len(values), rng)
    first, second = (np.abs(values[rows[:, i]] - values[anchor]) for i in (1, 2))
    rows = np.where((first > second)[:, None], rows[:, [0, 2, 1]], rows)
    return np.asarray(rows[first != second])


def random_triplets(anchor: Array, n_sets: int, rng: np.random.Generator) -> Array:
    """Give each anchor two other sets, distinct and uniformly drawn."""
    second = rng.integers(1, n_sets, len(anchor))
    third = rng.integers(1, n_sets - 1, len(anchor))
    third += third >= second
    return np.column_stack([anchor, (anchor + second) % n_sets, (anchor + third) % n_sets])
