"""Drawing triplets from one target for each set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_array

from .._records import Answers, Array
from .keys import first_of_each
from .triplets import as_column, check_length

_TRIPLETS_PER_SET = 60
_MIN_TRIPLETS = 20_000


@dataclass(frozen=True)
class Targets:
    """Class numbers (``kind`` "multiclass") or values ("continuous")."""

    values: Array
    kind: str

    def draw(self, rng: np.random.Generator) -> Answers:
        """Draw (anchor, closer, farther) rows, with every set an anchor if it can be."""
        n_sets = len(self.values)
        n_triplets = max(_TRIPLETS_PER_SET * n_sets, min(_MIN_TRIPLETS, n_sets**3))
        draw = _by_class if self.kind == "multiclass" else _by_value
        rows = draw(self.values, n_triplets, rng)
        return Answers(rows.astype(np.int32), unit="set")


def read_targets(y: Any, n_sets: int, kind: str) -> Targets:
    """Read ``y`` as classes or values; "auto" decides by what it holds."""
    values = as_column(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    check_length(values, "y", n_sets, "set")
    is_text = values.dtype.kind in "US" or (
        values.dtype.kind == "O" and all(isinstance(value, str) for value in values)
    )
    if not is_text:
        try:
            values = check_array(values, ensure_2d=False, input_name="y")
            if values.dtype.kind not in "biuf":
                raise TypeError(f"It holds {values.dtype}.")
        except (TypeError, ValueError) as error:
            raise ValueError(
                "y must hold one string or one finite number for each set. Drop the "
                f"sets whose target is missing. {error}"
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
        whole = not is_text and bool((values % 1 == 0).all())
        few = n_classes <= max(2, n_sets / 2)
        kind = "multiclass" if is_text or (whole and few) else "continuous"
    if n_sets < 3 or n_classes < 2:
        raise ValueError(
            f"No triplet can be drawn from y, which has {n_sets} sample(s) in "
            f"{n_classes} class(es). Pass at least three sets, whose targets differ."
        )
    if kind == "continuous":
        return Targets(values.astype(np.float64), kind)
    if n_classes == n_sets:
        raise ValueError(
            f"Each of the {n_sets} classes in y has one set, so no triplet can be "
            "drawn. If y holds values, pass them with target_type='continuous'."
        )
    return Targets(classes, kind)


def _by_class(classes: Array, n_triplets: int, rng: np.random.Generator) -> Array:
    """The closer set shares the anchor's class; the farther one does not.

    Its class is drawn by the square root of the classes' sizes. By their sizes, two
    rare classes would hardly ever meet, and so would not be told apart.
    """
    order = np.argsort(classes, kind="stable")
    size = np.bincount(classes)
    start = np.cumsum(size) - size
    anchor = np.resize(np.flatnonzero(size[classes[order]] > 1), n_triplets)
    own = classes[order][anchor]
    closer = start[own] + (anchor - start[own] + rng.integers(1, size[own])) % size[own]

    # The classes share a circle. Go round it from the end of the anchor's own share.
    share = np.round(100 * np.sqrt(size)).astype(np.int64)
    end = np.cumsum(share)
    spot = (end[own] + rng.integers(end[-1] - share[own])) % end[-1]
    other = np.searchsorted(end, spot, side="right")
    farther = start[other] + rng.integers(size[other])
    return np.asarray(order[np.column_stack([anchor, closer, farther])])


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
