"""Measures of an embedding, and of how many answers it needs."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.spatial import procrustes
from sklearn.utils import check_array

from ._backend import table_gaps
from ._input.comparisons import Comparisons
from ._input.sets import singletons
from ._parameters import amount, whole
from ._records import Array

__all__ = ["procrustes_distance", "triplet_budget", "triplet_error", "wasserstein_distance"]


def triplet_error(
    embedding: Any, triplets: Any, labels: Any = None, *, sample_weight: Any = None
) -> float:
    """Compute the share of answers that Euclidean distances get wrong.

    A predicted tie is an error. Answers that are ties are left out.

    Parameters
    ----------
    embedding : array-like of shape (n_points, dim)
        The points that the triplets index: single items, or sets as transformed
        with ``output="gaussian"``.
    triplets : array-like of shape (n_triplets, 3) or Comparisons
        Rows (I, J, K) of row numbers of ``embedding``.
    labels : array-like of shape (n_triplets,), default=None
        +1 or True where J is closer, -1 or False where K is, 0 for a tie. By default
        each row is anchor, closer, farther.
    sample_weight : array-like, default=None
        One weight for each triplet, or for each question of a ``Comparisons``.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> from sklearn_setoe.metrics import triplet_error
    >>> triplet_error([[0], [1], [3]], [[0, 1, 2], [2, 0, 1]])
    0.5
    """
    points = check_array(embedding, dtype=np.float64, input_name="embedding")
    data = triplets
    if not isinstance(data, Comparisons):
        data = Comparisons(singletons(len(points)), triplets, labels)
    elif labels is not None:
        raise ValueError("triplets is a Comparisons, which carries its own. Drop labels.")
    elif data.triplets.max(initial=0) >= len(points):
        raise ValueError(
            f"embedding has {len(points)} rows, but triplets asks about set "
            f"{data.triplets.max()}. Pass one row for each set, as transform gives them."
        )
    answers = data._answers(ties=False, sample_weight=sample_weight)
    return answers.error(table_gaps(points, answers.rows))


def procrustes_distance(truth: Any, embedding: Any) -> float:
    """Compute how far two configurations differ, apart from a similarity transform.

    Both are centred and scaled to unit norm, and the second is rotated, reflected
    and scaled onto the first. The result is the sum of squared differences that
    remains: the disparity of ``scipy.spatial.procrustes``.

    Parameters
    ----------
    truth : array-like of shape (n_points, dim)
        One configuration.
    embedding : array-like of shape (n_points, other_dim)
        The same points in another. The narrower one is padded with zeros.

    Returns
    -------
    float
        From 0, for the same shape, to 1.

    Examples
    --------
    >>> from sklearn_setoe.metrics import procrustes_distance
    >>> round(procrustes_distance([[0], [1], [3]], [[5, 0], [5, -2], [5, -6]]), 9)
    0.0
    """
    first = check_array(truth, dtype=np.float64, input_name="truth")
    second = check_array(embedding, dtype=np.float64, input_name="embedding")
    if len(first) != len(second):
        raise ValueError(
            f"truth has {len(first)} points and embedding {len(second)}. Pass the same "
            "points in the same order."
        )
    dim = max(first.shape[1], second.shape[1])
    padded = (np.pad(x, [(0, 0), (0, dim - x.shape[1])]) for x in (first, second))
    return float(procrustes(*padded)[2])


def wasserstein_distance(
    means: Any, variances: Any, other_means: Any, other_variances: Any
) -> Array | float:
    """Compute the 2-Wasserstein distance between diagonal Gaussians.

    It is ``sqrt(||mu - mu'||**2 + ||sigma - sigma'||**2)``, where ``sigma`` is the
    square root of the variances. Leading axes broadcast.

    Parameters
    ----------
    means, variances : array-like of shape (..., dim)
        The first Gaussians, as from ``transform_distribution``.
    other_means, other_variances : array-like of shape (..., dim)
        The second ones.

    Returns
    -------
    float or ndarray of shape (...)
        Distances, not squared.

    Examples
    --------
    >>> from sklearn_setoe.metrics import wasserstein_distance
    >>> float(wasserstein_distance([0, 0], [1, 1], [3, 0], [1, 25]))
    5.0
    """
    arrays = [
        np.atleast_1d(np.asarray(values, dtype=np.float64))
        for values in (means, variances, other_means, other_variances)
    ]
    if len({array.shape[-1] for array in arrays}) > 1:
        raise ValueError(
            f"The means and variances have shapes {[a.shape for a in arrays]}. Give all "
            "four the same last axis; of a covariance matrix, pass the diagonal."
        )
    mu, var, other_mu, other_var = arrays
    if (
        not all(np.isfinite(a).all() for a in arrays)
        or (var < 0).any()
        or (other_var < 0).any()
    ):
        raise ValueError("The means and variances must be finite, and variances 0 or more.")
    squares = np.square(mu - other_mu) + np.square(np.sqrt(var) - np.sqrt(other_var))
    distances: Array | float = np.sqrt(squares.sum(axis=-1))
    return distances


def triplet_budget(n: int, dim: int, p: float = 1) -> int:
    """Return the paper's number of triplets, ``p * n * dim * ln(n)``, rounded up.

    No method recovers ``n`` points from fewer than the order of ``n * dim * ln(n)``
    exact answers (Jamieson and Nowak, 2011). Noisy answers need a larger ``p``.

    Parameters
    ----------
    n : int
        Number of points.
    dim : int
        Their dimension.
    p : float, default=1
        The factor. The paper uses 1, 2 and 4.

    Returns
    -------
    int
        Number of triplets.

    Examples
    --------
    >>> from sklearn_setoe.metrics import triplet_budget
    >>> triplet_budget(52, 2, 2)
    822
    """
    whole(1).check("n", n)
    whole(1).check("dim", dim)
    amount().check("p", p)
    return math.ceil(float(p) * int(n) * int(dim) * math.log(n))
