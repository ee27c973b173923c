"""Measures of an embedding, and of how many answers it needs."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import procrustes
from sklearn.base import BaseEstimator

from .._backend.distances import distances_between
from .._backend.inference import table_gaps
from .._data.arguments import integer_in, non_negative
from .._data.arrays import Array, renumber
from .._data.comparisons import Comparisons, answers_of, for_one_call, participants_of, sets_of
from .._data.membership import singletons
from .._data.responses import whole_responses
from .._estimators.methods import fitted_record
from .._estimators.points import frame_index, paired, points_of_sets, read_points, rows_of


def triplet_error(
    embedding: Any, triplets: Any, labels: Any = None, *, sample_weight: Any = None
) -> float:
    """Compute the share of answers that Euclidean distances get wrong.

    A predicted tie is an error. Answers that are ties are left out.

    Parameters
    ----------
    embedding : array-like or DataFrame of shape (n_points, dim), or fitted estimator
        The points that the triplets index: single items, or sets as transformed
        with ``output="gaussian"``. A DataFrame is :ref:`matched by its index <by_index>`.
        An estimator answers with its own distances.
    triplets : array-like of shape (n_triplets, 3) or Comparisons
        Rows (I, J, K) of row numbers of ``embedding``, or of labels in its index.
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
    if not isinstance(triplets, Comparisons):
        has_labels = isinstance(embedding, BaseEstimator) or frame_index(embedding) is not None
        sets = None if has_labels else singletons(len(embedding))
        triplets = for_one_call(sets, triplets, labels)
    elif labels is not None:
        raise ValueError("triplets is a Comparisons, which carries its own. Drop labels.")
    answers = answers_of(triplets, ties=False, sample_weight=sample_weight, known=_known(embedding))
    return answers.error(_gaps(embedding, triplets, answers.rows, answers.participant))


def _known(embedding: Any) -> list[Any] | None:
    is_model = isinstance(embedding, BaseEstimator)
    return fitted_record(embedding).participant_names if is_model else None


def _gaps(embedding: Any, data: Comparisons, rows: Array, who: Array | None) -> Array:
    if isinstance(embedding, BaseEstimator):
        return fitted_record(embedding).gaps(sets_of(data), rows, who)
    asked, rows = renumber(rows, len(sets_of(data)))
    return table_gaps(points_of_sets(embedding, data, asked), rows)


def choice_accuracy(estimator: Any, comparisons: Comparisons, y: None = None) -> float:
    """Compute the share of whole questions that are predicted right.

    A question is right if all its triplets are. For an odd one out of three this is
    the figure that papers report, and guessing gives a third. Each vote of
    :meth:`~sklearn_setoe.Comparisons.from_votes` counts as one question. Ties are
    left out. The function can be passed as ``scoring=``.

    Parameters
    ----------
    estimator : fitted estimator, or array-like or DataFrame of shape (n_sets, dim)
        The model, or a point for each set. A DataFrame is
        :ref:`matched by its index <by_index>`.
    comparisons : Comparisons
        The questions and their answers.
    y : None
        Ignored.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> from sklearn_setoe import Comparisons
    >>> from sklearn_setoe.metrics import choice_accuracy
    >>> data = Comparisons.from_odd_one_out(None, [[0, 1, 2], [0, 1, 2]], choice=[2, 0])
    >>> choice_accuracy([[0], [1], [5]], data)
    0.5
    """
    responses = whole_responses(comparisons)
    answers, who = responses.answers, participants_of(comparisons, _known(estimator))
    who = None if who is None else who[responses.row][answers.question]
    gaps = _gaps(estimator, comparisons, answers.rows, who)
    n_wrong = np.bincount(np.asarray(answers.question), gaps <= 0)
    return float(np.average(n_wrong == 0, weights=responses.weights))


def procrustes_distance(truth: Any, embedding: Any) -> float:
    """Compute how far two configurations differ, apart from a similarity transform.

    Both are centred and scaled to unit norm, and the second is rotated, reflected
    and scaled onto the first. The result is the sum of squared differences that
    remains: the disparity of ``scipy.spatial.procrustes``.

    Parameters
    ----------
    truth : array-like or DataFrame of shape (n_points, dim), or fitted estimator
        One configuration. That of an estimator is the items that it could place.
    embedding : array-like or DataFrame of shape (n_points, other_dim), or fitted estimator
        The same points in another. The narrower one is padded with zeros. DataFrames and
        estimators are :ref:`matched by their index <by_index>`.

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
    first, second = paired(read_points(truth, "truth"), read_points(embedding, "embedding"))
    dim = max(first.shape[1], second.shape[1])
    padded = (np.pad(x, [(0, 0), (0, dim - x.shape[1])]) for x in (first, second))
    return float(procrustes(*padded)[2])


def align(embedding: Any, reference: Any, *, scale: bool = True) -> Any:
    """Move one embedding onto another, matching their items by name.

    Two fits differ by a shift, a rotation or reflection, and a scale, none of which
    answers can fix. This takes those out by least squares, so that groups or waves can be
    compared. It needs pandas.

    Parameters
    ----------
    embedding, reference : fitted estimator, DataFrame or array-like
        The one to move, and the one to move it onto. A DataFrame is indexed by item, and
        the items of an array are its row numbers. An estimator's items that it could not
        place are left out. The narrower one is padded with zeros.
    scale : bool, default=True
        Whether to change the size too.

    Returns
    -------
    DataFrame
        All items of ``embedding`` in the coordinates of ``reference``, with the columns
        of :meth:`~sklearn_setoe.SetOrdinalEmbedding.to_frame`.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_setoe.metrics import align
    >>> first = pd.DataFrame([[0], [1], [3]], index=["a", "b", "c"])
    >>> second = pd.DataFrame([[4], [10], [0]], index=["c", "a", "d"])
    >>> align(second, first)["dim_0"].round(6).abs().to_dict()
    {'c': 3.0, 'a': 0.0, 'd': 5.0}
    """
    import pandas as pd

    def as_frame(given: Any, argument: str) -> Any:
        values, labels, placed = read_points(given, argument)
        is_model = isinstance(given, BaseEstimator)
        index = pd.Index(labels, name="item") if is_model else pd.DataFrame(given).index
        return pd.DataFrame(values, index=index)[placed]

    frames = as_frame(embedding, "embedding"), as_frame(reference, "reference")
    if not all(frame.index.is_unique for frame in frames):
        raise ValueError("An item has two rows, so items cannot be matched. Keep one of them.")
    shared = frames[0].index.intersection(frames[1].index)
    dim = max(frame.shape[1] for frame in frames)
    points, ours, theirs = (
        np.pad(frame.to_numpy(), [(0, 0), (0, dim - frame.shape[1])])
        for frame in (frames[0], frames[0].loc[shared], frames[1].loc[shared])
    )
    needed = min(frame.shape[1] for frame in frames) + 1
    if len(shared) < needed or not np.ptp(ours, axis=0).any():
        raise ValueError(
            f"The embeddings share {len(shared)} item(s), and {needed} at different places "
            "are needed. Write the items alike in both."
        )
    centred = ours - ours.mean(axis=0)
    turn, fit = orthogonal_procrustes(centred, theirs - theirs.mean(axis=0))
    factor = fit / np.square(centred).sum() if scale else 1.0
    moved = factor * (points - ours.mean(axis=0)) @ turn + theirs.mean(axis=0)
    return pd.DataFrame(moved, index=frames[0].index).add_prefix("dim_")


def wasserstein_distance(
    means: Any, variances: Any, other_means: Any, other_variances: Any
) -> Array | float:
    """Compute the 2-Wasserstein distance between diagonal Gaussians.

    It is ``sqrt(||mu - mu'||**2 + ||sigma - sigma'||**2)``, where ``sigma`` is the
    square root of the variances. Leading axes broadcast. The rows of DataFrames are
    matched by index, and the result follows the first of them.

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
    given = {
        "means": means,
        "variances": variances,
        "other_means": other_means,
        "other_variances": other_variances,
    }
    arrays, first_index = [], None
    for argument, values in given.items():
        array = np.atleast_1d(np.asarray(values, dtype=np.float64))
        if (index := frame_index(values)) and len(index) > 1:  # a single row broadcasts
            first_index = first_index or index
            array = array[rows_of(first_index, index, argument)]
        arrays.append(array)
    if len({array.shape[-1] for array in arrays}) > 1:
        raise ValueError(
            f"The means and variances have shapes {[a.shape for a in arrays]}. Give all "
            "four the same last axis; of a covariance matrix, pass the diagonal."
        )
    mu, var, other_mu, other_var = arrays
    if not all(np.isfinite(a).all() for a in arrays) or (var < 0).any() or (other_var < 0).any():
        raise ValueError("The means and variances must be finite, and variances 0 or more.")
    first, second = (
        np.concatenate(np.broadcast_arrays(m, np.sqrt(v)), axis=-1)
        for m, v in [(mu, var), (other_mu, other_var)]
    )
    return distances_between(first, second)[()]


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
    integer_in(1).check("n", n)
    integer_in(1).check("dim", dim)
    non_negative().check("p", p)
    return math.ceil(float(p) * int(n) * int(dim) * math.log(n))
