"""What the simulators share: drawing sets and triplets, and answering them."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._data.arguments import integer_in
from .._data.arrays import Array
from .._data.comparisons import from_stored
from .._data.storage import Choices
from .._data.targets import random_triplets


def draw_sizes(set_size: Any, n_sets: int, limit: float, rng: np.random.Generator) -> Array:
    """Draw sizes from ``set_size``: one number, or the least and the greatest."""
    least, most = set_size if isinstance(set_size, tuple | list) else (set_size, set_size)
    integer_in(1, limit).check("set_size", least)
    integer_in(least, limit).check("set_size", most)
    return rng.integers(least, most + 1, n_sets)


def draw_members(n_items: int, sizes: Array, rng: np.random.Generator) -> Array:
    """Return the members of random sets of these sizes, concatenated."""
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
    """Return each set's mean and variance, from members' vectors concatenated."""
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(vectors, starts) / sizes[:, None]
    squares = np.square(vectors - np.repeat(means, sizes, axis=0))
    return means, np.add.reduceat(squares, starts) / sizes[:, None]


def answer_triplets(
    set_vectors: Array, n_triplets: int, noise: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Draw triplets, and label them by the Euclidean distances of ``set_vectors``."""
    triplets = random_triplets(
        rng.integers(len(set_vectors), size=n_triplets), len(set_vectors), rng
    )
    anchors = set_vectors[triplets[:, 0]]
    first, second = (np.linalg.norm(set_vectors[triplets[:, i]] - anchors, axis=1) for i in (1, 2))
    gaps = second - first + noise * rng.logistic(size=n_triplets)
    return triplets, np.sign(gaps.round(12)).astype(np.int8)


def simulated(sets: Any, triplets: Array, labels: Array, **truth: Any) -> Bunch:
    """Bundle simulated answers with the truth behind them."""
    # Skip read_labels, which would refuse a 0 (a tie) if no label happens to be -1.
    choices = Choices(triplets.astype(np.int32), labels.copy(), None, None)
    data = from_stored(sets, choices)
    return Bunch(comparisons=data, sets=sets, triplets=triplets, labels=labels, **truth)
