"""Telling apart the three forms of ``fit``, ``score`` and ``triplet_error``."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .comparisons import Comparisons, check_comparisons, for_one_call, sets_of
from .membership import Sets
from .targets import Targets, check_one_label_each, read_targets


def read_call(
    X: Any,
    y: Any,
    labels: Any,
    comparisons: Any,
    *,
    read: Callable[[Any], Sets],
    target_type: str,
    fitted_type: str | None = None,
) -> tuple[Sets, Comparisons | Targets]:
    """Return the sets that a call is about, and what it says about them."""
    if comparisons is not None:
        check_comparisons(comparisons)
        if labels is not None or isinstance(X, Comparisons):
            raise ValueError(
                "comparisons carries its own answers. Drop labels, and pass sets as X."
            )
        return sets_of(comparisons), comparisons
    if isinstance(X, Comparisons):
        if y is not None or labels is not None:
            raise ValueError(
                "X is a Comparisons, which carries its own triplets and labels. Drop y "
                "and labels; for a pipeline's targets, pass (sets, y, comparisons=data)."
            )
        return sets_of(X), X

    if isinstance(y, Comparisons):
        raise ValueError("y is a Comparisons, which carries its own sets. Pass it alone, as X.")

    sets = None if X is None else read(X)
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None. Pass "
            "(sets, triplets), a Comparisons, or (sets, y) with one target for each "
            "set. For triplets of single items, pass (None, triplets)."
        )
    if sets is not None and labels is None:
        named = sets.set_names is not None or sets.single_items() is not None
        check_one_label_each(y, len(sets), could_be_names=named)
    if sets is not None and labels is None and _is_one_column(y):
        if (fitted_type or target_type) == "auto" and _looks_like_responses(sets, y):
            raise ValueError(
                "X has three integers in each row and y is signed or boolean, which "
                "looks like (triplets, responses). Pass (None, triplets, responses) "
                "for single items. If X really holds sets of three and y their "
                "targets, set target_type to 'multiclass' or 'continuous'."
            )
        return sets, read_targets(y, len(sets), target_type, fitted_type)
    data = for_one_call(sets, y, labels)
    return sets_of(data), data


def _is_one_column(y: Any) -> bool:
    if issparse(y):
        return False
    if isinstance(y, list | tuple):
        return len(y) == 0 or np.array(y[0], dtype=object).shape in ((), (1,))
    return np.asarray(y).shape[1:] in ((), (1,))


def _looks_like_responses(sets: Sets, y: Any) -> bool:
    if sets.names is not None or sets.layout == "membership":
        return False
    sizes = np.diff(sets.matrix.indptr)
    if sets.width != 3 and not (sets.layout == "lists" and (sizes == 3).all()):
        return False
    values = np.asarray(y)
    if values.dtype.kind not in "if" or not np.isfinite(values).all():
        return values.dtype.kind == "b"
    # +1 and -1, or cblearn's signed counts
    return bool(values.min(initial=0) < 0 and (values % 1 == 0).all())
