"""How well the answers fix the items, and the sets that are made of them."""

from __future__ import annotations

import weakref
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._backend.inference import usable_part
from .._data.arrays import Array, slices
from .._data.comparisons import Comparisons, check_comparisons, stored_rows
from .._data.limits import MAX_PARAMETERS, check_size
from .._data.membership import Sets
from .._estimators.fitted import Fitted
from .._posterior.fitted import posterior_of

_DRAWS = 64


class Draws(NamedTuple):
    """Displacements of all items, drawn from the posterior."""

    shifts: Array  # (n_draws, n_items, dim)
    variances: Array  # of each item, summed over the axes
    prior_variance: float  # the same for an item that no answer fixed


# By the id of a fit. A refit makes a new record, and an entry goes when its record does. Nothing
# is kept on the estimator, so nothing is saved or pickled.
_CACHE: dict[int, tuple[weakref.ref[object], Draws]] = {}


def draws_of(fitted: Fitted, comparisons: Comparisons | None) -> Draws | None:
    """Draw from the posterior, or return the last draws if fit and answers are the same."""
    if comparisons is None:
        return None
    check_comparisons(comparisons)
    rows, last = stored_rows(comparisons), _CACHE.get(id(fitted))
    if last is not None and last[0]() is rows:
        return last[1]
    model = fitted.model
    advice = "Leave out comparisons, or lower dim."
    check_size(model.embedding.size * _DRAWS, 4 * MAX_PARAMETERS, "numbers for the draws", advice)
    factor = posterior_of(fitted, comparisons).covariance_factor(
        _DRAWS, np.random.default_rng(0), exact_up_to=0
    )
    prior = float(model.embedding[model.parameters.known].var(axis=0).sum()) or 1.0
    shifts = np.ascontiguousarray(factor.transpose(2, 0, 1) * _DRAWS**0.5, dtype=np.float32)
    draws = Draws(shifts, np.square(factor).sum(axis=(1, 2)), prior)
    if last is None:
        weakref.finalize(fitted, _CACHE.pop, id(fitted), None)
    _CACHE[id(fitted)] = weakref.ref(rows), draws
    return draws


def flagged(fitted: Fitted, sets: Sets, membership: csr_array, draws: Draws | None) -> Array:
    """Mark the sets that are made mostly of unknown or poorly fixed items.

    Unknown items count in full. The others count by the variance of their mean, as a share of
    what it would be with no answers. So a set that was itself asked about is well fixed even
    where its members, one by one, are not.
    """
    known, totals = usable_part(membership, fitted.model.parameters.usable), sets.matrix.sum(axis=1)
    fixed = known.sum(axis=1) / np.where(totals > 0, totals, 1.0)
    if draws is not None:
        for span in slices(len(sets), 1024):
            part = known[span]
            items = np.unique(part.indices)
            by_item = draws.shifts[:, items].transpose(1, 0, 2)
            moved = part[:, items] @ by_item.reshape(len(items), _DRAWS * by_item.shape[2])
            before = _DRAWS * draws.prior_variance * part.power(2).sum(axis=1)
            fixed[span] *= 1 - np.square(moved).sum(axis=1) / np.where(before > 0, before, 1.0)
    return np.asarray(fixed < 0.5)
