"""A fitted model applied to sets: in double precision, and on the CPU."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .._records import Array, Features, Model, pair_columns, slices
from .gaussians import set_features
from .losses import LOSSES
from .pooling import Pooling
from .prior import Prior
from .runtime import isolated, to_tensor
from .sparse import PairDifferences

_ROWS_AT_ONCE = 2**18


def usable_part(membership: csr_array, usable: Array) -> csr_array:
    """Drop the members that are not ``usable``."""
    kept = usable[membership.indices]
    if not kept.all():
        membership = membership.copy()
        membership.data[~kept] = 0.0
        membership.eliminate_zeros()
    return membership


def as_table(model: Model) -> Model:
    """Drop the encoders, whose output the embedding holds."""
    return replace(model.without("codes", "encoder.", "prior."), encoder="table")


def placed_by_features(model: Model, features: Features) -> Model:
    """Put the items that no answer touched where their features say."""
    rows = np.flatnonzero(features.given & ~model.known)
    if len(rows) == 0:
        return model
    with isolated("cpu"):
        weights = {k: v for k, v in model.extra.items() if k.startswith("prior.")}
        params = {name: to_tensor(values, np.float64, "cpu") for name, values in weights.items()}
        expected = Prior(features.values[rows], np.float64, "cpu").predict(params)[0]
        found = {"embedding": expected.numpy()}
    if "item_sigma" in model.extra:
        found["item_sigma"] = np.abs(model.extra["item_sigma"][model.known]).mean(axis=0)
    placed = (model.usable | features.given) & ~model.known
    return replace(model.updated(rows, found), known=model.known, placed=placed)


def describe_sets(model: Model, membership: csr_array, *, spread: bool) -> Array:
    """Return each set's ``[mu, sigma]``, or ``mu``, from its known members."""
    membership, model = usable_part(membership, model.usable), as_table(model)
    if not spread:
        model = replace(model, variance="empirical")
    with isolated("cpu"):
        pooling = Pooling(membership, np.float64, "cpu")
        arrays = model.parameters(pooling.items, spread=spread)
        params = {name: to_tensor(values, np.float64, "cpu") for name, values in arrays.items()}
        return set_features(pooling, model, params["embedding"], params, 0.0)[0].numpy()


def distance_gaps(model: Model, membership: csr_array, rows: Array) -> Array:
    """Return the evidence that J is closer in each row (I, J, K): ``D_IK - D_IJ``.

    A loss with a heavy tail first shrinks long distances, as it did in training.
    """
    features = describe_sets(model, membership, spread=model.has_spread)
    return table_gaps(features, rows, lambda d: LOSSES[model.loss].evidence(d, model.dim))


def table_gaps(
    features: Array, rows: Array, evidence: Callable[[Tensor], Tensor] = lambda d: d
) -> Array:
    """Return ``evidence(D_IK) - evidence(D_IJ)`` among the rows of ``features``."""
    gaps = np.empty(len(rows))
    with isolated("cpu"):
        table = to_tensor(features, np.float64, "cpu")
        differences = PairDifferences(2 * len(rows), table)
        for block in slices(len(rows), _ROWS_AT_ONCE):
            ends = to_tensor(rows[block].take(pair_columns(rows), axis=1), np.int32, "cpu")
            # The norm rounds every row alike, so that a tie stays one.
            chunks = differences(table, ends.flatten())
            both = evidence(torch.cat([torch.linalg.vector_norm(c, dim=1) for c in chunks])).numpy()
            gaps[block] = both[1::2] - both[::2]
    return gaps
