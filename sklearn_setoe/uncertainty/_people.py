"""What differences between participants add to the items' covariances."""

from __future__ import annotations

from functools import partial

import numpy as np

from .._data.arrays import Array
from .._data.comparisons import Comparisons
from .._data.units import Units
from .._estimators.methods import SetModel, fitted_record
from .._fit.refit import Refitter
from ._alignment import aligned
from ._resampling import has_people, refitter_of, run_resamples

_SPLITS, _TOL = 16, 1e-5
_PRIOR_PER_DIM = 4.0  # the other items count as this many participants for each dimension
# The scatter of n people is itself uncertain, which widens a region as Student's t widens an
# interval: by a factor of 1 + this / n. People differ in few ways, so it does not grow with dim.
_FEW_PEOPLE = 5.0


def with_people(
    covariances: Array,
    est: SetModel,
    data: Comparisons,
    units: Units,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Array:
    """Widen ``covariances``, which take the questions as independent, to a sample of people.

    A fit to half of the people lies about as far from the whole fit as that does from the truth.
    The scatter of such fits is noisy. So its ratio to the item's first covariance is shrunk
    toward the mean ratio of all items, and is at least 1 in every direction.
    """
    refitter = refitter_of(est, data, None, units, _TOL)
    study = refitter.study(np.ones(len(data)))
    items, centre = study.items, refitter.model.embedding[study.items]
    if has_people(est) or fitted_record(est).scaler is not None:  # which the refits leave out
        centre = aligned(refitter.refit(study, rng).embedding[items], centre)
    halves = partial(_moves_of_halves, refitter, units, items, centre)
    moves = np.concatenate(run_resamples(halves, _SPLITS, rng, n_jobs, False)).transpose(1, 2, 0)

    variances, axes = np.linalg.eigh(covariances[items])
    deviations = np.sqrt(np.maximum(variances, 1e-6 * variances.max()) + 1e-300)[:, None]
    root, inverse_root = ((axes * deviations**k) @ axes.transpose(0, 2, 1) for k in (1, -1))
    whitened, n = inverse_root @ moves, units.n_units
    ratios = whitened @ whitened.transpose(0, 2, 1) / moves.shape[2]
    freedom = min(n - 1, moves.shape[2])
    own = freedom / (freedom + _PRIOR_PER_DIM * covariances.shape[1])
    factors, axes = np.linalg.eigh(own * ratios + (1 - own) * ratios.mean(axis=0))
    root = root @ axes * np.sqrt((factors - 1).clip(min=0) * (1 + _FEW_PEOPLE / n))[:, None]
    widened = covariances.copy()
    widened[items] += root @ root.transpose(0, 2, 1)
    return widened


def _moves_of_halves(
    refitter: Refitter, units: Units, items: Array, centre: Array, rng: np.random.Generator
) -> Array:
    """Split the people at random, and return how far the fit to each half lies from ``centre``."""
    half, moves = rng.permutation(units.n_units) % 2, np.zeros((2, *centre.shape))
    for move, chosen in zip(moves, (half, 1 - half), strict=True):
        study = refitter.study(chosen[units.of_question] / chosen.mean())
        found, seen = refitter.refit(study, rng).embedding, np.searchsorted(items, study.items)
        move[seen] = aligned(found[study.items], centre[seen]) - centre[seen]
    return moves
