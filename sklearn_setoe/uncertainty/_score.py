"""The confidence interval of a score."""

from __future__ import annotations

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from .._data.arguments import Rule
from .._data.arrays import Array
from .._data.comparisons import Comparisons, check_comparisons, stored_rows
from .._data.storage import Ratings
from .._data.units import Units, units_of
from .._estimators.methods import fitted_model

LEVEL = Rule((), lambda v: isinstance(v, Real) and 0 < float(v) < 1, "a number between 0 and 1")
_BLOCKS_OF_RATINGS = 100


class Interval(NamedTuple):
    """The two ends of a confidence interval."""

    low: Any
    high: Any


def score_interval(
    estimator: Any, comparisons: Comparisons, *, confidence_level: float = 0.95
) -> Interval:
    """Compute a confidence interval for ``estimator.score(comparisons)``.

    It covers the score that this fitted model would have on all people like these. The sample
    is the participants if ``metadata["participant"]`` names them, and otherwise the questions.
    Nothing is refitted. See :doc:`/uncertainty`.

    Parameters
    ----------
    estimator : fitted estimator
        The model.
    comparisons : Comparisons
        Answers that it was not fitted on.
    confidence_level : float, default=0.95
        The share of studies in which the interval is to hold the true score.

    Returns
    -------
    Interval
        The named tuple ``(low, high)``.

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding, datasets
    >>> from sklearn_setoe.uncertainty import score_interval
    >>> data = datasets.make_set_triplets(20, 50, 2000, noise=0.2, random_state=0).comparisons
    >>> est = SetOrdinalEmbedding(random_state=0).fit(data[:1500])
    >>> low, high = score_interval(est, data[1500:])
    >>> low < est.score(data[1500:]) < high
    True
    """
    check_comparisons(comparisons)
    LEVEL.check("confidence_level", confidence_level)
    est, units = fitted_model(estimator), units_of(comparisons)
    score = est.score(comparisons)
    is_rated = isinstance(stored_rows(comparisons), Ratings)
    scores = (_without_each_block if is_rated else _without_each_unit)(est, comparisons, units)
    if (n := len(scores)) < 2:
        raise ValueError(f"The answers of too few {units.name} count for an interval. Pass more.")
    # Wilson's interval, for as many independent answers as would have the jackknife's variance.
    variance = (n - 1) * scores.var()
    size = score * (1 - score) / variance if variance > 1e-20 else n
    pull = stats.t.ppf((1 + confidence_level) / 2, n - 1) ** 2 / size
    centre, reach = score + pull / 2, np.sqrt(pull * score * (1 - score) + pull**2 / 4)
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return Interval(float(np.clip(low, 0, score)), float(np.clip(high, score, 1)))


def _without_each_unit(est: Any, data: Comparisons, units: Units) -> Array:
    """Return the score with each unit left out in turn."""
    stored = stored_rows(data).choices
    weights = np.abs(stored.labels) * (1.0 if stored.weights is None else stored.weights)
    right = (est.predict_triplets_proba(data) - 0.5) * stored.labels > 0
    unit = stored.per_triplet(units.of_question)
    n_right, n_all = np.bincount(unit, weights * right), np.bincount(unit, weights)
    counted = (n_all > 0) & (n_all < n_all.sum())
    return np.asarray((n_right.sum() - n_right[counted]) / (n_all.sum() - n_all[counted]))


def _without_each_block(est: Any, data: Comparisons, units: Units) -> Array:
    """A comparison rests on two ratings, so units are left out and the score is taken anew."""
    n_blocks = min(units.n_units, _BLOCKS_OF_RATINGS) if len(data) > 2 else 0
    block = np.random.default_rng(0).permutation(units.n_units) % max(n_blocks, 1)
    return np.array(
        [
            est.score(data, sample_weight=1.0 * (block != i)[units.of_question])
            for i in range(n_blocks)
        ]
    )
