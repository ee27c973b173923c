"""The uncertainty of the item vectors."""

from __future__ import annotations

from typing import Any

from .._data.arguments import local_generator
from .._data.arrays import Array
from .._data.comparisons import Comparisons
from .._data.limits import MAX_PARAMETERS, check_size
from .._data.units import units_of
from .._estimators.methods import fitted_model, fitted_record
from .._posterior.fitted import posterior_of
from ._people import with_people

_DRAWS = 256  # at most, of a large model, whose covariance is partly sampled


def item_covariances(
    estimator: Any,
    comparisons: Comparisons,
    *,
    participants: bool = True,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Array:
    """Estimate how far each item's vector would move if the study were run again.

    This is uncertainty about one item, and shrinks with more answers. It is not a set's
    spread, which says how far its members lie apart, and stays. Joint movements that change no
    answer are left out: a change of scale, a shift (but not under sum
    pooling), and a rotation while the spread plays no part. With a network on the sets
    (``has_network_``), only the scale is left out. See :doc:`/uncertainty`.

    Parameters
    ----------
    estimator : fitted estimator
        The model.
    comparisons : Comparisons
        The answers that it was fitted on.
    participants : bool, default=True
        Whether the study is run again with other people, if ``metadata["participant"]`` names
        two or more. False takes all questions as independent, which gives narrower regions.
        True costs 32 warm refits to halves of the people.
    n_jobs : int, default=None
        Number of joblib workers for those refits.
    random_state : int, RandomState or None, default=0
        Past 2,500 numbers in ``embedding_``, part of the result comes from random draws, and
        a variance is off by about a tenth at most. This is their seed, and that of the halves.

    Returns
    -------
    ndarray of shape (n_items, dim, dim)
        The covariance of each row of ``embedding_``. An item that no answer touched gets
        the variance of all the items.

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding, datasets
    >>> from sklearn_setoe.uncertainty import item_covariances
    >>> data = datasets.make_set_triplets(20, 50, 2000, noise=0.2, random_state=0).comparisons
    >>> item_covariances(SetOrdinalEmbedding(random_state=0).fit(data), data).shape
    (20, 2, 2)
    """
    n_items, dim = fitted_record(estimator).model.embedding.shape
    numbers = n_items * dim * max(dim, _DRAWS)
    check_size(numbers, 4 * MAX_PARAMETERS, "numbers for the covariances", "Lower dim.")
    posterior = posterior_of(fitted_record(estimator), comparisons)
    rng, units = local_generator(random_state), units_of(comparisons)
    covariances = posterior.item_covariances(_DRAWS, rng)
    if participants and units.are_people:
        return with_people(covariances, fitted_model(estimator), comparisons, units, rng, n_jobs)
    return covariances
