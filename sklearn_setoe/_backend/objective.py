"""A model's objective and gradient on some answers: all of them, or a mini-batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .._model.structure import Structure
from .answer_loss import AnswerLoss
from .losses import SMOOTHING
from .parts.base import Parameter, Squares, Stage, State, Tensors
from .pooling import Pooling
from .runtime import recording
from .sparse import LinearMap

# Tensors, each with the objective's gradient by it. Autograd takes these back to the parameters.
Slopes = list[tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Batch:
    """Answers on a device, with only the sets and items that they touch.

    ``weight`` is that of its answers together. A mini-batch bears ``item_share`` of each item's
    penalty and ``share`` of the rest, so that the objectives of an epoch add up to the whole.
    """

    pooling: Pooling
    loss: AnswerLoss | None
    features: LinearMap | None = None
    item_share: Callable[[], Tensor] | None = None
    share: float = 1.0
    weight: float = 1.0
    items: Tensor | None = None  # of a mini-batch, as places among the study's
    has_features: Tensor | None = None  # as in State

    def forward(
        self, structure: Structure, params: Tensors, last: Stage = Stage.TRANSFORM
    ) -> State:
        """Run the parts, up to the ``last`` stage."""
        state = State(structure, self.pooling, params["embedding"], SMOOTHING, self.features)
        state.has_features = self.has_features
        for part in structure.parts:
            if part.stage <= last:
                part.forward(state, params)
        return state

    def objective(
        self, structure: Structure, declared: dict[str, Parameter], params: Tensors
    ) -> tuple[Tensor, Slopes]:
        """Return the answers' loss plus all penalties."""
        assert self.loss is not None
        with recording():
            state = self.forward(structure, params)
            table = None if state.is_plain else state.set_vectors()
        alpha, spread_factor = structure.alpha, state.spread_factor
        if table is None:
            inputs = [state.vectors] if spread_factor is None else [state.vectors, spread_factor]
            summed = structure.pooling == "sum"
            table, backward = self.pooling.with_gradient(
                state.vectors.detach(), summed, spread_factor, SMOOTHING
            )
            value, gradient = self.loss(table, structure)
            slopes = list(zip(inputs, backward(gradient), strict=True))
        else:
            value, gradient = self.loss(table.detach(), structure)
            slopes = [(table, gradient)]
        if alpha:
            size, of_size = self._half_squares(
                state.size or [Squares(state.vectors, "item", 1.0)], 2 * alpha
            )
            if spread_factor is not None:
                slopes.append((spread_factor, (spread_factor * size).mul_(2.0)))
                factor = (spread_factor * spread_factor).add_(1.0)
                size, of_size = (
                    size * factor,
                    [(tensor, slope.mul_(factor)) for tensor, slope in of_size],
                )
            value, slopes = value.add_(size), slopes + of_size
        own = [
            Squares(params[k], p.axis, alpha if p.penalty is None else p.penalty)
            for k, p in declared.items()
        ]
        if own := [squares for squares in own if squares.factor]:
            penalty, of_penalty = self._half_squares(own, 2.0)
            value, slopes = value.add_(penalty), slopes + of_penalty
        return value, slopes

    def half_size(self, structure: Structure, params: Tensors) -> tuple[Tensor, Slopes]:
        with recording():
            state = self.forward(structure, params, Stage.PRIOR)
        return self._half_squares(state.size or [], 1.0)

    def _half_squares(self, terms: list[Squares], scale: float) -> tuple[Tensor, Slopes]:
        """Return this batch's share of ``scale / 2`` times the terms."""
        slopes = []
        for values, axis, factor in terms:
            slope = values * (scale * factor * (1 if axis == "item" else self.share))
            if axis == "item" and self.item_share is not None:
                slope.mul_(self.item_share())
            slopes.append((values, slope))
        sums = [(values * slope).sum() for values, slope in slopes]
        return sum(sums[1:], sums[0]).mul_(0.5), slopes


def gradients(slopes: Slopes, leaves: Sequence[Tensor]) -> list[Tensor]:
    """Return the gradient by each of ``leaves``. Slopes by a leaf itself need no autograd."""
    found: list[Tensor | None] = [None] * len(leaves)
    if inner := [pair for pair in slopes if pair[0].grad_fn is not None]:
        outputs, grad_outputs = zip(*inner, strict=True)
        found = list(torch.autograd.grad(outputs, leaves, grad_outputs, allow_unused=True))
    for i, leaf in enumerate(leaves):
        for tensor, slope in slopes:
            if tensor is leaf:
                found[i] = slope if (so_far := found[i]) is None else so_far + slope
    return [
        torch.zeros_like(leaf) if g is None else g for leaf, g in zip(leaves, found, strict=True)
    ]
