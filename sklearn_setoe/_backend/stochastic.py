"""Mini-batch descent, in which a step touches only its batch's items."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from .._model import tuning
from .._model.settings import Solver
from .._model.structure import Structure
from .objective import Batch, gradients
from .parts.base import Parameter

_PATIENCE = 10  # epochs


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


def descend(
    epoch: Callable[[], Iterable[Batch]],
    structure: Structure,
    declared: dict[str, Parameter],
    params: dict[str, Tensor],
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
    per_item = {"embedding", *(name for name, one in declared.items() if one.axis == "item")}
    curve: list[float] = []
    step = 0
    while len(curve) < solver.max_iter:
        total = torch.zeros((), dtype=torch.float32, device=device)
        for batch in epoch():
            rows = batch.items
            local = {k: v[rows] if k in per_item else v.detach() for k, v in params.items()}
            leaves = [local[name].requires_grad_() for name in free]
            value, slopes = batch.objective(structure, declared, local)
            total += value
            step += 1
            for name, gradient in zip(free, gradients(slopes, leaves), strict=True):
                own = name in per_item
                state = moments[name][rows] if own else moments[name]
                rate = tuning.ITEM_LEARNING_RATE if own else tuning.SHARED_LEARNING_RATE
                local[name].sub_(
                    update(gradient / batch.weight, state, step), alpha=solver.learning_rate or rate
                )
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
