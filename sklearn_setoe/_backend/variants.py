"""The set vectors of many variants of one set, at a cost for each that does not grow with it."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from .._data.arrays import Array
from .._model.model import Model
from .inference import pooled_by
from .pooling import Pooling
from .runtime import isolated, to_tensor


class _Variants(Pooling, ABC):
    """Pools variants of a set, in each of several copies of the ``n_items`` items."""

    def __init__(self, n_items: int) -> None:
        self._n_items, self._is_identity = n_items, False

    @abstractmethod
    def _reduce(self, values: Tensor, *, maximum: bool) -> Tensor:
        """Map (copies, items, width) to each variant's sum by amounts, or its maximum."""

    def _by_variant(self, values: Tensor, *, maximum: bool) -> Tensor:
        copies = values.reshape(-1, self._n_items, values.shape[1])
        return self._reduce(copies, maximum=maximum).flatten(0, 1)

    def _average(self, values: Tensor, weights: Tensor | None) -> tuple[Tensor, Tensor]:
        weights = torch.ones_like(values[:, :1]) if weights is None else weights
        total = self._by_variant(weights, maximum=False).clamp_(min=1e-18)
        return self._by_variant(values * weights, maximum=False).div_(total), total

    def _extreme(self, vectors: Tensor, kind: str) -> Tensor:
        sign = 1.0 if kind == "max" else -1.0
        return sign * self._by_variant(sign * vectors, maximum=True).nan_to_num_(neginf=0.0)


def _terms(values: Tensor, amounts: Array, *, maximum: bool) -> Tensor:
    """Return what each row adds to a sum or a maximum. An amount of 0 adds nothing."""
    factor = to_tensor(amounts, np.float64, "cpu")[..., None]
    return values.masked_fill(factor == 0, -torch.inf) if maximum else values * factor


def _running(terms: Tensor, *, maximum: bool) -> Tensor:
    """Reduce the first 0, 1, ... and all of the rows of each matrix."""
    padded = torch.nn.functional.pad(terms, (0, 0, 1, 0), value=-torch.inf if maximum else 0.0)
    return padded.cummax(-2).values if maximum else padded.cumsum(-2)


def _joined(first: Tensor, second: Tensor, *, maximum: bool) -> Tensor:
    return torch.maximum(first, second) if maximum else first + second


class _Edited(_Variants):
    def __init__(self, n_items: int, own: Array, out: Array, new: Array, amounts: Array) -> None:
        super().__init__(n_items)
        self._own, self._amounts = own, amounts
        self._out, self._new = (to_tensor(rows, np.int64, "cpu") for rows in (out, new))

    def _reduce(self, values: Tensor, *, maximum: bool) -> Tensor:
        terms = _terms(values[:, : len(self._own)], self._own, maximum=maximum)
        before = _running(terms, maximum=maximum)
        after = _running(terms.flip(1), maximum=maximum).flip(1)
        without_each = _joined(before[:, :-1], after[:, 1:], maximum=maximum)
        rests = torch.cat([without_each, before[:, -1:]], dim=1)
        added = _terms(values.index_select(1, self._new), self._amounts, maximum=maximum)
        return _joined(rests.index_select(1, self._out), added, maximum=maximum)


class _Growing(_Variants):
    def __init__(self, own: Array, extra: Array, orders: Array) -> None:
        super().__init__(len(own))
        self._own, self._extra = own, extra[orders]
        self._orders = to_tensor(orders, np.int64, "cpu")

    def _reduce(self, values: Tensor, *, maximum: bool) -> Tensor:
        start = _running(_terms(values, self._own, maximum=maximum), maximum=maximum)[:, -1:]
        added = _terms(values[:, self._orders], self._extra, maximum=maximum)
        return _joined(start, _running(added, maximum=maximum).flatten(1, 2), maximum=maximum)


def edited_vectors(
    model: Model,
    members: tuple[Array, Array],
    removed: Array,
    added: tuple[Array, Array],
    shifts: Array | None = None,
) -> Array:
    """Return the vectors of a set after each of some edits, as (n_shifts or 1, n_edits, width).

    ``members`` and ``added`` are items and their amounts; an edit that adds nothing has the amount
    0. ``removed`` holds positions among the members, or their number for none. ``shifts``, of shape
    (n_shifts, n_items, dim), move the item vectors.
    """
    distinct, position = np.unique(added[0], return_inverse=True)
    items = np.concatenate([members[0], distinct])
    vectors = model.embedding[items][None] + (0.0 if shifts is None else shifts[:, items])
    with isolated("cpu", len(vectors) * len(removed) * model.structure.dim):
        pooling = _Edited(len(items), members[1], removed, len(members[0]) + position, added[1])
        found = pooled_by(model, pooling, np.tile(items, len(vectors)), np.concatenate(vectors))
    return found.reshape(len(vectors), len(removed), -1)


def growing_vectors(model: Model, items: Array, own: Array, extra: Array, orders: Array) -> Array:
    """Return a set's vector as ``extra`` amounts of ``items`` join its ``own``, one by one.

    Each row of ``orders`` lists positions in ``items``. The result has the shape
    (n_orders, n_steps + 1, width), and starts with the set as it is.
    """
    with isolated("cpu", orders.size * model.structure.dim):
        found = pooled_by(model, _Growing(own, extra, orders), items, model.embedding[items])
    return found.reshape(len(orders), orders.shape[1] + 1, -1)
