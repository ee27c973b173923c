"""Predicting ratings from a fit."""

from __future__ import annotations

from numbers import Real
from typing import Any

from .._backend.inference import pair_distances
from .._data.arguments import Rule
from .._data.arrays import Array, renumber
from .._data.membership import Sets
from .fitted import Fitted

_LEVEL = Rule((None,), lambda v: isinstance(v, Real) and 0 < float(v) < 1, "a level such as 0.9")


def predict_ratings(fitted: Fitted, sets: Sets, pairs: Array, interval: float | None) -> Any:
    """Return the ratings of ``pairs``, and with a level the ends of their intervals."""
    _LEVEL.check("interval", interval)
    if (scale := fitted.model.rating_scale) is None:
        raise ValueError(
            "This model has no rating scale. Fit it to rated pairs, from "
            "Comparisons.from_distances or read_comparisons, that are all distances or all "
            "similarities. For the model's own distances, use pairwise_distances."
        )
    asked, pairs = renumber(pairs, len(sets))
    (membership,) = fitted.match(sets.take(asked))
    ratings = scale.predict(pair_distances(fitted.model, membership, pairs))
    return ratings if interval is None else (ratings, *scale.interval(ratings, interval))
