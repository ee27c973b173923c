"""Mini-batch descent, in which a step touches only its batch's items."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .._records import PER_ITEM, Model, Solver
from .batch import Batch
from .networks import Tensors
from .runtime import to_tensor

_PATIENCE = 10  # epochs
# A row of a table moves one item; a shared weight moves them all.
_AUTO_RATE_PER_ITEM, _AUTO_RATE_SHARED = 0.05, 0.003


def _adam(gradient: Tensor, moments: Tensor, step: int) -> Tensor:
    """Kingma and Ba (2015), with their default constants."""
    first, second = moments.unbind(-1)
    first.lerp_(gradient, 0.1)
    second.lerp_(gradient.square(), 0.001)
    spread = (second / (1 - 0.999**step)).sqrt_().add_(1e-8)
    return first / (1 - 0.9**step) / spread


def _sgd(gradient: Tensor, moments: Tensor, step: int) -> Tensor:
    return gradient


UPDATES = {"adam": _adam, "sgd": _sgd}


class MiniBatch(NamedTuple):
    batch: Batch
    weight: float  # of its answers together


def descend(
    epoch: Callable[[], Iterable[MiniBatch]],
    model: Model,
    params: Tensors,
    free: list[str],
    solver: Solver,
) -> tuple[list[float], bool]:
    """Update the ``free`` ``params`` in place; return the curve and whether it converged.

    A point of the curve sums the batches' objectives over one epoch. It has
    converged when ten epochs have not lowered the best by ``tol`` of it each.
    """
    update = UPDATES[solver.name]
    moments = {name: params[name].new_zeros(*params[name].shape, 2) for name in free}
    device = params[free[0]].device
    curve: list[float] = []
    step = 0
    while len(curve) < solver.max_iter:
        total = torch.zeros((), dtype=torch.float32, device=device)
        for batch, weight in epoch():
            rows = to_tensor(batch.items, np.int64, device)
            local = {k: v[rows] if k in PER_ITEM else v for k, v in params.items()}
            value, gradients = batch.evaluate(model, local)
            total += value
            step += 1
            for name in free:
                own = name in PER_ITEM
                state = moments[name][rows] if own else moments[name]
                rate = solver.learning_rate or (_AUTO_RATE_PER_ITEM if own else _AUTO_RATE_SHARED)
                local[name].sub_(update(gradients[name] / weight, state, step), alpha=rate)
                if own:
                    params[name][rows], moments[name][rows] = local[name], state
        curve.append(float(total))
        solver.on_step(curve[-1])
        if not math.isfinite(curve[-1]):
            raise FloatingPointError(
                f"solver={solver.name!r} diverged in epoch {len(curve)}. Lower learning_rate."
            )
        if len(curve) > _PATIENCE:
            before, since = min(curve[:-_PATIENCE]), min(curve[-_PATIENCE:])
            if before - since <= _PATIENCE * solver.tol * before:
                return curve, True
    return curve, False
