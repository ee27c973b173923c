"""Representational similarity analysis."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from .._data.arguments import Rule, integer_in, local_generator
from .._data.arrays import Array, slices
from .._data.limits import check_size
from .._estimators.item_tables import shared_items
from .._estimators.points import Points, read_points

_MOST_ITEMS = 5000  # all their pairs are ranked, at about 60 bytes each
_CELLS_AT_ONCE = 2**16  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class RSAResult:
    """The result of :func:`rsa`.

    Attributes
    ----------
    statistic : float
        The correlation between the two models' distances.
    pvalue : float
        The chance of one so high if the features were given to the items at random.
    n_items : int
        The number of items that both have.
    null_distribution : ndarray of shape (n_resamples,)
        The correlation under each permutation.
    """

    statistic: float
    pvalue: float
    n_items: int
    null_distribution: Array = field(repr=False)


def rsa(
    embedding: Any,
    features: Any,
    *,
    metric: str = "euclidean",
    method: str = "spearman",
    n_resamples: int = 999,
    random_state: Any = None,
) -> RSAResult:
    """Correlate the distances between items with those in another model's features.

    The p-value is one-sided, and comes from permuting the items (Mantel's test). Items that
    only one of the two has are left out, and at most 5,000 may remain. See :doc:`/axes`.

    Parameters
    ----------
    embedding : fitted estimator, or DataFrame or array-like of shape (n_items, dim)
        The map, whose distances are Euclidean.
    features : DataFrame, dict, fitted estimator or array-like of shape (n_items, n_features)
        The other model. Its items are matched by name. Those of an array are its row numbers.
    metric : str, default="euclidean"
        The distance between features: one of ``scipy.spatial.distance.pdist``, such as "cosine"
        or "correlation", or "precomputed" if ``features`` is a square table of distances.
    method : {"spearman", "pearson"}, default="spearman"
        The correlation.
    n_resamples : int, default=999
        Number of permutations.
    random_state : int, RandomState or None, default=None
        Their seed.

    Returns
    -------
    RSAResult

    Examples
    --------
    >>> from sklearn_setoe.metrics import rsa
    >>> round(rsa([[0], [1], [3], [7]], [[0, 0], [1, 1], [3, 3], [7, 7]]).statistic, 6)
    1.0
    """
    Rule(("spearman", "pearson")).check("method", method)
    integer_in(1, 10**7).check("n_resamples", n_resamples)
    rng = local_generator(random_state)
    ours, theirs = read_points(embedding, "embedding"), _read_features(features)
    rows, other_rows = shared_items(ours, theirs.labels, len(theirs.values), "features", least=3)
    rows, other_rows = rows[theirs.placed[other_rows]], other_rows[theirs.placed[other_rows]]
    check_size(len(rows), _MOST_ITEMS, "items", "Pass the features of a random sample of them.")
    if metric == "precomputed":
        other = _given_distances(features, theirs, other_rows)
    else:
        other = pdist(theirs.values[other_rows], metric)
    first = _standardised(pdist(ours.values[rows]), method, "embedding")
    second = _standardised(other, method, "features")
    statistic = float(np.clip(first @ second, -1, 1))

    first, second = (squareform(x.astype(np.float32)) for x in (first, second))
    first = np.triu(first)
    null = np.array([_permuted(first, second, rng) for _ in range(n_resamples)])
    pvalue = (1 + np.count_nonzero(null >= statistic - 1e-6)) / (1 + n_resamples)
    return RSAResult(statistic, float(pvalue), len(rows), null)


def _read_features(features: Any) -> Points:
    if isinstance(features, Mapping):
        values = [np.atleast_1d(row) for row in features.values()]
        return read_points(values, "features")._replace(labels=list(features))
    is_series = getattr(features, "ndim", None) == 1 and hasattr(features, "to_frame")
    return read_points(features.to_frame() if is_series else features, "features")


def _given_distances(features: Any, table: Points, rows: Array) -> Array:
    values, columns = table.values, getattr(features, "columns", None)
    in_order = columns is None or list(map(str, columns)) == list(map(str, table.labels or ()))
    is_square = in_order and values.shape[0] == values.shape[1]
    if not (
        is_square and np.allclose(values, values.T) and np.allclose(values.diagonal(), 0, atol=1e-6)
    ):
        raise ValueError(
            "With metric='precomputed', features must be a symmetric table of distances, with "
            "its columns in the order of its rows, and zeros on the diagonal."
        )
    return np.asarray(squareform(values[np.ix_(rows, rows)], checks=False))


def _standardised(distances: Array, method: str, argument: str) -> Array:
    """Return values whose inner product with others is their correlation."""
    if not np.isfinite(distances).all() or not np.ptp(distances) > 0:
        raise ValueError(
            f"The distances in {argument} are all equal, or some are undefined (as the cosine is "
            "for a row of zeros), so they have no correlation."
        )
    values = rankdata(distances) if method == "spearman" else distances
    values = values - values.mean()
    return np.asarray(values / np.linalg.norm(values))


def _permuted(upper: Array, square: Array, rng: np.random.Generator) -> float:
    """Return the inner product of an upper triangle with ``square``, its items permuted."""
    order, total = rng.permutation(len(square)), 0.0
    for span in slices(len(order), max(1, _CELLS_AT_ONCE // len(order))):
        block = square[order[span]].take(order[span.start :], axis=1)
        total += float(np.einsum("ij,ij->", upper[span, span.start :], block))
    return total
