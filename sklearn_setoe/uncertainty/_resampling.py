"""What the functions that refit share: the first fit, and the run over all resamples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

from .._backend.inference import usable_part
from .._backend.parts.priors import FeaturePrior
from .._data.arrays import Array, slices
from .._data.comparisons import Comparisons, sets_of
from .._data.features import read_features
from .._data.limits import MAX_PARAMETERS, check_size
from .._data.units import Units
from .._estimators.methods import SetModel, fitted_model, fitted_record
from .._estimators.validation import read_settings
from .._fit.refit import Refitter

_BATCHES_PER_JOB = 8  # each batch sends the answers to a worker once
_SECONDS_BEFORE_BAR = 2.0


def fitted_or_none(estimator: Any) -> SetModel | None:
    try:
        return fitted_model(estimator)
    except (NotFittedError, TypeError):
        return None


def has_people(est: SetModel) -> bool:
    return bool(getattr(est, "individual", False))


def fit_clone(
    estimator: Any, data: Comparisons, item_features: Any, rng: np.random.Generator, **changes: Any
) -> SetModel:
    """Fit a clone, with those of ``changes`` that it has as parameters, at any depth.

    A fitted search gives its best estimator. Without a seed of its own, the clone gets one.
    """
    fitted = fitted_or_none(estimator)
    if fitted is not None and fitted_record(fitted).scaler is not None and item_features is None:
        raise ValueError("The estimator was fitted with item_features. Pass them here too.")
    if isinstance(estimator, Pipeline) and len(estimator) == 1:
        estimator = estimator[0]
    new = clone(estimator if fitted is None else fitted)
    if not isinstance(getattr(new, "estimator", None) or new, SetModel):
        fitted_model(new)  # which says what is wrong with it
    seed = int(rng.integers(2**31))
    for path, value in new.get_params().items():
        if (name := path.rpartition("__")[2]) in changes:
            new.set_params(**{path: changes[name]})
        elif name == "random_state" and value is None:
            new.set_params(**{path: seed})
    return fitted_model(new.fit(data, item_features=item_features))


def refitter_of(
    est: SetModel, data: Comparisons, item_features: Any, units: Units, tol: float
) -> Refitter:
    """Prepare refits of ``est``, which L-BFGS takes to at least this tolerance."""
    fitted = fitted_record(est)
    model, features = fitted.model, None
    settings = read_settings(est.get_params(), has_features=fitted.scaler is not None)
    if settings.solver.full_batch:
        solver = replace(settings.solver, tol=min(tol, settings.solver.tol))
        settings = replace(settings, solver=solver)
    if fitted.scaler is None or item_features is None:
        model = replace(model, structure=model.structure.without(FeaturePrior))
    else:
        given = read_features(item_features, named=fitted.items.names is not None)
        features = fitted.scaler(given, fitted.items)
    membership = usable_part(fitted.items.membership(sets_of(data)), model.parameters.usable)
    return Refitter(model, membership, data, features, settings, units)


def check_results(n_resamples: int, size: int) -> None:
    what = "numbers from all resamples"
    check_size(n_resamples * size, MAX_PARAMETERS, what, "Lower n_resamples.")


def run_resamples(
    resample: Callable[[np.random.Generator], Array],
    n_resamples: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    verbose: bool | None,
) -> Array:
    """Stack the results. Each resample has its own generator, so ``n_jobs`` changes none."""
    from tqdm.auto import tqdm

    n_workers, seeds = effective_n_jobs(n_jobs), rng.integers(2**63, size=n_resamples)
    size = 1 if n_workers == 1 else -(-n_resamples // (_BATCHES_PER_JOB * n_workers))
    jobs = (delayed(_run_batch)(resample, seeds[span]) for span in slices(n_resamples, size))
    found: list[Array] = []
    delay, hidden = _SECONDS_BEFORE_BAR * (verbose is None), verbose is not None and not verbose
    with tqdm(desc="resampling", total=n_resamples, delay=delay, disable=hidden) as bar:
        for batch in Parallel(n_jobs, return_as="generator")(jobs):
            found += batch
            bar.update(len(batch))
    if len(shapes := {result.shape for result in found}) > 1:
        raise ValueError(f"statistic must always return one shape, but gave {sorted(shapes)}.")
    return np.stack(found)


def _run_batch(resample: Callable[[np.random.Generator], Array], seeds: Array) -> list[Array]:
    return [resample(np.random.default_rng(seed)) for seed in seeds]
