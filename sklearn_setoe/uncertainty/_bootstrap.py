"""The bootstrap of any function of a fitted model."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from .._data.arguments import integer_in, local_generator
from .._data.arrays import Array
from .._data.comparisons import Comparisons, answers_of, check_comparisons, sets_of
from .._data.units import Units, units_of
from .._estimators.methods import SetModel, fitted_record, with_record
from .._fit.refit import Refitter
from .._fit.warm_start import remembered_questions
from ._resampling import (
    check_results,
    fit_clone,
    fitted_or_none,
    has_people,
    refitter_of,
    run_resamples,
)
from ._score import LEVEL, Interval

# A refit that stops early stays near the first fit, and so understates the uncertainty.
_TOL = 1e-6
_GAIN_ON_OTHER_ANSWERS = 0.02  # a share of the objective that no refit to the same ones takes off


@dataclass(frozen=True)
class BootstrapResult:
    """The result of :func:`bootstrap`, with the names of ``scipy.stats.bootstrap``.

    Attributes
    ----------
    estimate : float or ndarray
        The statistic of the fit to all answers.
    confidence_interval : Interval
        ``(low, high)``, each in the shape of ``estimate``.
    standard_error : float or ndarray
        The standard deviation over the resamples.
    bootstrap_distribution : ndarray of shape (..., n_resamples)
        The statistic of each resample.
    resampled : {"participants", "questions"}
        What was drawn.
    """

    estimate: Any
    confidence_interval: Interval
    standard_error: Any
    bootstrap_distribution: Array = field(repr=False)
    resampled: str


def bootstrap(
    estimator: Any,
    comparisons: Comparisons,
    statistic: Callable[[Any], Any],
    *,
    n_resamples: int = 199,
    confidence_level: float = 0.95,
    item_features: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: bool | None = None,
) -> BootstrapResult:
    """Compute a confidence interval for any number, or array, that a fitted model gives.

    Participants are drawn with replacement if ``metadata["participant"]`` names them, and
    otherwise questions. Each refit starts from the fit to all answers, and keeps what that chose
    and its calibration. See :doc:`/uncertainty`.

    Parameters
    ----------
    estimator : estimator
        The model, which stays as it is. Unless it was fitted on ``comparisons``, a clone is.
    comparisons : Comparisons
        The answers.
    statistic : callable
        Takes a fitted estimator, and returns a number or an array of one shape. A map's scale
        means nothing, so prefer a ratio of distances to a distance.
    n_resamples : int, default=199
        Number of refits.
    confidence_level : float, default=0.95
        The share of studies in which the interval is to hold the true value.
    item_features : optional
        As in :meth:`~sklearn_setoe.SetOrdinalEmbedding.fit`.
    n_jobs : int, default=None
        Number of joblib workers. It does not change the result.
    random_state : int, RandomState or None, default=None
        The seed of the resamples, and of a clone that has none.
    verbose : bool, default=None
        Whether to show a progress bar. By default it appears after two seconds.

    Returns
    -------
    BootstrapResult

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding, datasets
    >>> from sklearn_setoe.uncertainty import bootstrap
    >>> data = datasets.make_set_triplets(20, 50, 2000, noise=0.2, random_state=0).comparisons
    >>> def ratio(est):
    ...     distances = est.pairwise_distances([[0], [1], [2]])
    ...     return distances[0, 1] / distances[0, 2]
    >>> result = bootstrap(SetOrdinalEmbedding(), data, ratio, n_resamples=39, random_state=0)
    >>> bool(result.confidence_interval.low < result.estimate < result.confidence_interval.high)
    True
    """
    check_comparisons(comparisons)
    integer_in(2).check("n_resamples", n_resamples)
    LEVEL.check("confidence_level", confidence_level)
    if not callable(statistic):
        raise TypeError("statistic must be a function that takes a fitted estimator.")
    units, rng = units_of(comparisons), local_generator(random_state)
    if (n := units.n_units) < 2:
        raise ValueError("There is nothing to resample in fewer than two questions.")
    first_rng, rng = rng.spawn(2)
    est = fitted_or_none(estimator)
    if est is None or not _is_fitted_on(est, comparisons, item_features, units):
        est = fit_clone(estimator, comparisons, item_features, first_rng, verbose=0)
    estimate = _evaluate(statistic, est)
    check_results(n_resamples, estimate.size)

    if has_people(est):
        refit = partial(_fit_drawn_people, est, comparisons, item_features)
    else:
        refit = partial(_warm_refit, est, refitter_of(est, comparisons, item_features, units, _TOL))
    resample = partial(_resample, refit, statistic, units)
    found = np.moveaxis(run_resamples(resample, n_resamples, rng, n_jobs, verbose), 0, -1)
    if (np.isnan(found).any(axis=-1) & ~np.isnan(estimate)).any():
        message = "statistic returned NaN for some resamples, so its interval is NaN."
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    # Plain percentiles are too narrow for few participants (Hesterberg, 2015).
    tail = stats.norm.cdf(np.sqrt(n / (n - 1)) * stats.t.ppf((1 - confidence_level) / 2, n - 1))
    interval = Interval(*np.quantile(found, [tail, 1 - tail], axis=-1, method="weibull"))
    return BootstrapResult(estimate[()], interval, found.std(axis=-1, ddof=1), found, units.name)


def _is_fitted_on(est: SetModel, data: Comparisons, item_features: Any, units: Units) -> bool:
    """Whether ``est`` remembers these questions, and their answers leave it nothing to gain."""
    fitted = fitted_record(est)
    if (fitted.scaler is None) != (item_features is None):
        return False
    if (fitted.items.names is None) != (sets_of(data).names is None):
        return False
    if fitted.items.extended(sets_of(data)).count > fitted.items.count:
        return False
    keys = remembered_questions(fitted.items.membership(sets_of(data)), answers_of(data, ties=True))
    if not np.array_equal(keys, fitted.model.history.question_keys):
        return False
    if has_people(est):
        return True
    refitter = refitter_of(est, data, item_features, units, tol=1.0)
    study = refitter.study(np.ones(len(data)))
    return refitter.gain(study, np.random.default_rng(0)) < _GAIN_ON_OTHER_ANSWERS


def _evaluate(statistic: Callable[[Any], Any], est: SetModel) -> Array:
    value = statistic(est)
    if (array := np.array(value)).dtype.kind not in "biuf":
        raise TypeError(f"statistic must return numbers, got a {type(value).__name__}.")
    return array.astype(np.float64)


def _resample(
    refit: Callable[[Array, np.random.Generator], SetModel],
    statistic: Callable[[Any], Any],
    units: Units,
    rng: np.random.Generator,
) -> Array:
    counts = np.bincount(rng.integers(units.n_units, size=units.n_units), minlength=units.n_units)
    return _evaluate(statistic, refit(counts[units.of_question], rng))


def _warm_refit(
    est: SetModel, refitter: Refitter, counts: Array, rng: np.random.Generator
) -> SetModel:
    model = refitter.refit(refitter.study(counts), rng)
    return with_record(est, replace(fitted_record(est), model=model))


def _fit_drawn_people(
    est: SetModel, data: Comparisons, item_features: Any, counts: Array, rng: np.random.Generator
) -> SetModel:
    """Fit a model of individuals from the first map. Someone drawn twice answers twice."""
    first = fitted_record(est).model
    changes = {"init": first.embedding, "alpha": first.structure.alpha, "n_init": 1, "verbose": 0}
    drawn = data[np.repeat(np.arange(len(data)), counts)]
    return fit_clone(est, drawn, item_features, rng, **changes)
