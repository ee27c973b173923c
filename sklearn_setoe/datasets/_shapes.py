"""Overlapping sets of points whose centroids form a shape."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.utils import Bunch

from .._data.arguments import Rule, integer_in, local_generator, non_negative
from .._data.arrays import Array
from ..metrics import triplet_budget
from ._sampling import answer_triplets, as_lists, draw_sizes, member_moments, simulated


def _spirals(n: int, seed: int) -> tuple[Array, Array]:
    arm = np.arange(n) % 2
    angle = 3 * np.pi * np.sqrt(np.random.default_rng(seed).uniform(0.02, 1, n))
    radius = angle * (1 - 2 * arm)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), arm


_SHAPES: dict[str, Callable[[int, int], Any]] = {
    "blobs": lambda n, seed: make_blobs(n, centers=[(0, 0), (8, 1), (3, 7)], random_state=seed),
    "circles": lambda n, seed: make_circles(n, factor=0.5, random_state=seed),
    "spirals": _spirals,
    "moons": lambda n, seed: make_moons(n, random_state=seed),
}


def make_shapes(
    shape: str = "moons",
    n_sets: int = 1000,
    *,
    set_size: int | tuple[int, int] = (3, 7),
    spread: float = 0.05,
    overlap: int = 2,
    p: float = 4,
    random_state: Any = None,
) -> Bunch:
    """Simulate the paper's section 4.1: exact answers about sets along a shape.

    Centres follow the shape, scaled to unit variance. Each set has its own items,
    drawn around its centre, and borrows the nearest items of other sets. Answers
    compare the distances between the sets' centroids.

    Parameters
    ----------
    shape : {"blobs", "circles", "spirals", "moons"}, default="moons"
        The pattern of the centres.
    n_sets : int, default=1000
        Number of sets.
    set_size : int or (int, int), default=(3, 7)
        A set's own items, or their least and greatest number.
    spread : float, default=0.05
        Standard deviation of the items around their centre.
    overlap : int, default=2
        Items that each set borrows.
    p : float, default=4
        There are ``triplet_budget(n_sets, 2, p)`` triplets.
    random_state : int, RandomState or None, default=None
        Seed. The sets do not depend on ``p``.

    Returns
    -------
    Bunch
        ``sets``, ``triplets``, ``labels`` and ``comparisons``; and the truth: the
        items' ``embedding``, the sets' ``means`` and ``variances``, and the part of
        the shape that each set (``target``) and item (``item_target``) belongs to.

    Examples
    --------
    >>> from sklearn_setoe.datasets import make_shapes
    >>> make_shapes("spirals", 100, set_size=4, p=1, random_state=0).comparisons
    Comparisons(922 questions, 922 triplets, 100 sets of 400 items)
    """
    Rule(tuple(_SHAPES)).check("shape", shape)
    integer_in(3).check("n_sets", n_sets)
    non_negative().check("spread", spread)
    integer_in(0, n_sets - 1).check("overlap", overlap)
    n_triplets = max(1, triplet_budget(n_sets, 2, p))

    rng = local_generator(random_state)
    centres, target = _SHAPES[shape](n_sets, int(rng.integers(2**31)))
    centres = (centres - centres.mean(axis=0)) / np.sqrt(centres.var(axis=0).mean())
    sizes = draw_sizes(set_size, n_sets, math.inf, rng)
    owner = np.repeat(np.arange(n_sets), sizes)
    embedding = centres[owner] + rng.normal(scale=spread, size=(len(owner), 2))

    n_nearest = min(len(owner), sizes.max() + overlap)
    nearest = KDTree(embedding).query(centres, range(1, n_nearest + 1))[1]
    foreign = owner[nearest] != np.arange(n_sets)[:, None]
    borrower, rank = np.nonzero(foreign & (foreign.cumsum(axis=1) <= overlap))
    order = np.argsort(np.concatenate([owner, borrower]), kind="stable")
    members = np.concatenate([np.arange(len(owner)), nearest[borrower, rank]])[order]

    means, variances = member_moments(embedding[members], sizes + overlap)
    return simulated(
        as_lists(members, sizes + overlap),
        *answer_triplets(means, n_triplets, 0.0, rng),
        embedding=embedding,
        means=means,
        variances=variances,
        target=target,
        item_target=target[owner],
    )
