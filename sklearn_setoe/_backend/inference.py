"""A fitted model applied to sets: in double precision, and on the CPU."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from .._records import Array, Model
from .pooling import Pooling
from .runtime import isolated, to_tensor
from .sparse import PairDistances

_ROWS_AT_ONCE = 2**18


def describe_sets(model: Model, membership: csr_array, *, spread: bool) -> Array:
    """Return each set's ``[mu, sigma]``, or ``mu``, from its known members."""
    known = model.known[membership.indices]
    if not known.any():
        return np.zeros((membership.shape[0], model.dim * (1 + spread)))
    if not known.all():
        membership = membership.copy()
        membership.data[~known] = 0.0
        membership.eliminate_zeros()
    with isolated("cpu"):
        pooling = Pooling(membership, np.float64, "cpu")
        vectors = to_tensor(model.embedding[pooling.items], np.float64, "cpu")
        weight = vectors.new_tensor(model.spread_weight) if spread else None
        return pooling(vectors, weight, model, smoothing=0.0)[0].numpy()


def distance_gaps(model: Model, membership: csr_array, rows: Array) -> Array:
    """Return ``D_IK - D_IJ`` for each row (I, J, K): positive where J is closer."""
    features = describe_sets(model, membership, spread=model.spread_weight > 0)
    gaps = np.empty(len(rows))
    with isolated("cpu"):
        table = to_tensor(features, np.float64, "cpu")
        distances = PairDistances(2 * len(rows), table)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            ends = to_tensor(rows[block].take([0, 1, 0, 2], axis=1), np.int32, "cpu")
            both = distances(table, ends.flatten()).numpy()
            gaps[block] = both[1::2] - both[::2]
    return gaps
