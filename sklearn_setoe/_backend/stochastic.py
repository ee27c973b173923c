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
    first, second = moments.unbind()
    first.lerp_(gradient, 0.1)
    second.lerp_(gradient.square(), 0.001)
    spread = (second / (1 - 0.999**step)).sqrt_().add_(1e-8)
    return (first / (1 - 0.9**step)).div_(spread)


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
    update, device = UPDATES[solver.name], params[free[0]].device
    per_item = {"embedding", *(name for name, one in declared.items() if one.axis == "item")}
    tables = [name for name in free if name in per_item]
    shared = [name for name in free if name not in per_item]
    weights = _as_one_vector(params, shared, device)
    moments = {name: params[name].new_zeros(2, *params[name].shape) for name in tables}
    shared_moments = weights.new_zeros(2, len(weights))
    leaves = params | {name: params[name].detach().requires_grad_() for name in shared}
    item_rate = solver.learning_rate or tuning.ITEM_LEARNING_RATE
    shared_rate = solver.learning_rate or tuning.SHARED_LEARNING_RATE
    curve: list[float] = []
    step = 0
    while len(curve) < solver.max_iter:
        total = torch.zeros((), dtype=torch.float32, device=device)
        for batch in epoch():
            rows = batch.items
            assert rows is not None
            local = leaves | {name: params[name].index_select(0, rows) for name in per_item}
            trained = [local[name].requires_grad_() for name in tables + shared]
            value, slopes = batch.objective(structure, declared, local)
            total += value
            step += 1
            found = gradients(slopes, trained)
            for name, gradient in zip(tables, found, strict=False):
                state = moments[name].index_select(1, rows)
                local[name].sub_(update(gradient / batch.weight, state, step), alpha=item_rate)
                params[name][rows], moments[name][:, rows] = local[name], state
            if shared:
                gradient = torch.cat([one.flatten() for one in found[len(tables) :]])
                change = update(gradient.div_(batch.weight), shared_moments, step)
                weights.sub_(change, alpha=shared_rate)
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


def _as_one_vector(params: dict[str, Tensor], names: list[str], device: torch.device) -> Tensor:
    """Make these ``params`` views of one vector, which a few operations can update."""
    sizes = [params[name].numel() for name in names]
    vector = torch.empty(sum(sizes), dtype=torch.float32, device=device)
    for name, part in zip(names, vector.split_with_sizes(sizes), strict=True):
        params[name] = part.view_as(params[name]).copy_(params[name])
    return vector
