"""Held-out error against dimension and against the number of answers."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from sklearn.model_selection import LearningCurveDisplay, ValidationCurveDisplay

from .._data.comparisons import Comparisons, check_comparisons
from .._data.responses import whole_responses
from .._estimators.cv import DIMS, without_fold_warnings
from ..metrics._ceiling import estimate_ceiling
from ..model_selection import QuestionKFold


def error_by_dim(
    estimator: Any,
    comparisons: Comparisons,
    dims: Sequence[int] = DIMS,
    *,
    cv: Any = 5,
    **options: Any,
) -> ValidationCurveDisplay:
    """Plot the training and held-out error against ``dim``.

    If questions were repeated, a line shows the error that people's disagreement leaves:
    1 - :func:`~sklearn_setoe.metrics.noise_ceiling` of the single triplets. It is left out
    if the repeats are too few to trust it.

    Parameters
    ----------
    estimator : SetOrdinalEmbedding or CentroidBaseline
        The model, fitted or not.
    comparisons : Comparisons
        The answers.
    dims : sequence of int, default=(1, 2, 3, 4, 5, 6, 8, 12)
        The dimensions to try.
    cv : int or splitter, default=5
        A number means :class:`~sklearn_setoe.model_selection.QuestionKFold`.
    **options
        For ``ValidationCurveDisplay.from_estimator``, such as ``ax`` and ``n_jobs``.

    Returns
    -------
    ValidationCurveDisplay

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding, datasets, plotting
    >>> data = datasets.make_set_triplets(20, 50, 500, random_state=0).comparisons
    >>> plotting.error_by_dim(SetOrdinalEmbedding(), data, [1, 2], cv=3).test_scores.shape
    (2, 3)
    """
    options |= {"param_name": "dim", "param_range": list(dims)}
    display = _curve(ValidationCurveDisplay, estimator, comparisons, cv, options)
    display.ax_.set_xticks(dims, map(str, dims))
    display.ax_.set_xticks([], minor=True)
    return display


def error_by_answers(
    estimator: Any,
    comparisons: Comparisons,
    train_sizes: Sequence[float] = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0),
    *,
    cv: Any = 5,
    **options: Any,
) -> LearningCurveDisplay:
    """Plot the training and held-out error against the number of questions.

    While the held-out error still falls, more answers pay.

    Parameters
    ----------
    estimator, comparisons, cv
        As in :func:`error_by_dim`, which also explains the noise ceiling.
    train_sizes : sequence of float or of int, default=(1/16, 1/8, 1/4, 1/2, 1.0)
        Shares of a fold's training questions, or their numbers.
    **options
        For ``LearningCurveDisplay.from_estimator``, such as ``ax`` and ``n_jobs``.

    Returns
    -------
    LearningCurveDisplay

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding, datasets, plotting
    >>> data = datasets.make_set_triplets(20, 50, 500, random_state=0).comparisons
    >>> plotting.error_by_answers(SetOrdinalEmbedding(), data, [100, 300]).train_sizes.tolist()
    [100, 300]
    """
    options = {"train_sizes": train_sizes, "shuffle": True, "random_state": 0} | options
    display = _curve(LearningCurveDisplay, estimator, comparisons, cv, options)
    display.ax_.set_xlabel("Questions in training")
    return display


def _error(estimator: Any, comparisons: Comparisons, y: None = None) -> float:
    return 1.0 - float(estimator.score(comparisons))


def _curve(kind: Any, estimator: Any, data: Comparisons, cv: Any, options: dict[str, Any]) -> Any:
    check_comparisons(data)
    splitter = QuestionKFold(int(cv)) if isinstance(cv, Integral) else cv
    options = {"scoring": _error, "score_name": "Triplet error", "error_score": "raise"} | options
    with without_fold_warnings():
        display = kind.from_estimator(estimator, data, None, cv=splitter, **options)
    if options["scoring"] is _error and (ceiling := _trusted_ceiling(data)) is not None:
        display.ax_.axhline(1 - ceiling, color="0.4", linestyle=":", label="Noise ceiling")
        display.ax_.legend()
    return display


def _trusted_ceiling(data: Comparisons) -> float | None:
    try:
        value, doubt = estimate_ceiling(data, whole_responses(data, singly=True))
    except ValueError:  # rated pairs, or no repeats that can be counted
        return None
    return value if doubt is None else None
