"""Simulated answers about random sets."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._data.arguments import Rule, integer_in, local_generator, non_negative
from ._sampling import (
    answer_triplets,
    as_lists,
    draw_members,
    draw_sizes,
    member_moments,
    simulated,
)


def make_set_triplets(
    n_items: int = 100,
    n_sets: int = 500,
    n_triplets: int = 10_000,
    *,
    dim: int = 2,
    set_size: int | tuple[int, int] = (2, 6),
    oracle: str = "wasserstein",
    noise: float = 0.0,
    random_state: Any = None,
) -> Bunch:
    """Simulate answers about random sets of items with known positions.

    Items are drawn from a standard normal, and sets and triplets uniformly.

    Parameters
    ----------
    n_items, n_sets, n_triplets : int, default=100, 500 and 10000
        How many of each.
    dim : int, default=2
        Dimensions of the true positions.
    set_size : int or (int, int), default=(2, 6)
        Members of a set, or their least and greatest number. With ``set_size=1``
        and ``n_sets=n_items``, set ``i`` is item ``i``.
    oracle : {"wasserstein", "centroid"}, default="wasserstein"
        Whether the distance ``D`` counts the members' standard deviation along each
        axis as well as their mean.
    noise : float, default=0.0
        J is called closer with probability ``sigmoid((D_IK - D_IJ) / noise)``.
        0 gives exact answers, and the label 0 where the distances are equal.
    random_state : int, RandomState or None, default=None
        Seed.

    Returns
    -------
    Bunch
        ``sets`` (lists of integers), ``triplets`` and ``labels``; the same as one
        ``comparisons``; and the truth: the items' ``embedding``, the sets' ``means``
        and ``variances``.

    Examples
    --------
    >>> from sklearn_setoe.datasets import make_set_triplets
    >>> make_set_triplets(20, 50, 1000, noise=0.1, random_state=0).comparisons
    Comparisons(1000 questions, 1000 triplets, 50 sets of 20 items)
    """
    integer_in(3).check("n_items", n_items)
    integer_in(3).check("n_sets", n_sets)
    integer_in(1).check("n_triplets", n_triplets)
    integer_in(1).check("dim", dim)
    Rule(("wasserstein", "centroid")).check("oracle", oracle)
    non_negative().check("noise", noise)

    rng = local_generator(random_state)
    embedding = rng.normal(size=(n_items, dim))
    sizes = draw_sizes(set_size, n_sets, n_items, rng)
    members = np.arange(n_sets) % n_items if sizes.max() == 1 else draw_members(n_items, sizes, rng)
    means, variances = member_moments(embedding[members], sizes)
    set_vectors = np.hstack([means, np.sqrt(variances)]) if oracle == "wasserstein" else means
    return simulated(
        as_lists(members, sizes),
        *answer_triplets(set_vectors, n_triplets, noise, rng),
        embedding=embedding,
        means=means,
        variances=variances,
    )
