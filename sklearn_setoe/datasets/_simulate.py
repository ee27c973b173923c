"""Simulated answers about random sets."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._input.comparisons import Comparisons
from .._input.targets import random_triplets
from .._parameters import Rule, amount, local_generator, whole
from .._records import Array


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
    Comparisons(1000 questions, 1000 triplets, 50 sets)
    """
    whole(3).check("n_items", n_items)
    whole(3).check("n_sets", n_sets)
    whole(1).check("n_triplets", n_triplets)
    whole(1).check("dim", dim)
    Rule(("wasserstein", "centroid")).check("oracle", oracle)
    amount().check("noise", noise)
    least, most = set_size if isinstance(set_size, tuple | list) else (set_size, set_size)
    whole(1, n_items).check("set_size", least)
    whole(least, n_items).check("set_size", most)

    rng = local_generator(random_state)
    embedding = rng.normal(size=(n_items, dim))
    sizes = rng.integers(least, most + 1, n_sets)
    if most == 1:
        members = np.arange(n_sets) % n_items
    else:
        members = draw_members(n_items, sizes, rng)
    means, variances = member_moments(embedding[members], sizes)
    features = np.hstack([means, np.sqrt(variances)]) if oracle == "wasserstein" else means
    return simulated(
        as_lists(members, sizes),
        *answer_triplets(features, n_triplets, noise, rng),
        embedding=embedding,
        means=means,
        variances=variances,
    )


def draw_members(n_items: int, sizes: Array, rng: np.random.Generator) -> Array:
    """Return the members of random sets of these sizes, laid end to end."""
    # Floyd's sampling without replacement, for all sets at once.
    table = np.full((sizes.max(), len(sizes)), -1)
    for step in range(sizes.max()):
        last = n_items - sizes + step
        drawn = rng.integers(last + 1)
        table[step] = np.where((table[:step] == drawn).any(axis=0), last, drawn)
    return np.asarray(table.T[np.arange(sizes.max()) < sizes[:, None]])


def as_lists(members: Array, sizes: Array) -> list[list[int]]:
    flat, ends = members.tolist(), np.cumsum(sizes).tolist()
    return [flat[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def member_moments(vectors: Array, sizes: Array) -> tuple[Array, Array]:
    """Return each set's mean and variance, from members' vectors laid end to end."""
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(vectors, starts) / sizes[:, None]
    squares = np.square(vectors - np.repeat(means, sizes, axis=0))
    return means, np.add.reduceat(squares, starts) / sizes[:, None]


def answer_triplets(
    features: Array, n_triplets: int, noise: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Draw triplets, and label them by the Euclidean distances of ``features``."""
    triplets = random_triplets(
        rng.integers(len(features), size=n_triplets), len(features), rng
    )
    anchors = features[triplets[:, 0]]
    first, second = (
        np.linalg.norm(features[triplets[:, i]] - anchors, axis=1) for i in (1, 2)
    )
    gaps = second - first + noise * rng.logistic(size=n_triplets)
    return triplets, np.sign(gaps.round(12)).astype(np.int8)


def simulated(sets: Any, triplets: Array, labels: Array, **truth: Any) -> Bunch:
    """Bundle simulated answers with the truth behind them."""
    data = Comparisons(sets, triplets, labels)
    return Bunch(comparisons=data, sets=sets, triplets=triplets, labels=labels, **truth)
