"""L-BFGS on a flat vector.

``torch.optim.LBFGS`` has absolute tolerances, makes several calls and host
round trips for each stored pair, and costs a second of imports on first use.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg.blas import dtrsv
from torch import Tensor

from .._data.arrays import Array
from .._model.settings import Solver

Objective = Callable[[Tensor], tuple[Tensor, Tensor]]

# Stored steps. With many parameters, reading them costs as much as an evaluation, and fewer pay.
_MEMORY, _SHORT_MEMORY, _MANY_PARAMETERS = 10, 5, 2**18
_MAX_TRIALS = 20


class _Point(NamedTuple):
    """A point, with the products of its gradient, and of that one's change, with the memory."""

    x: Tensor
    value: float
    gradient: Tensor
    gradient_products: Array
    change_products: Array


class _Memory:
    """The compact form of Byrd, Nocedal and Schnabel (1994).

    One product with the stored vectors gives every inner product. They reach the host
    together with the value that the line search waits for, in the one round trip of an
    evaluation. The small algebra runs there, and a second product gives the direction.
    """

    def __init__(self, x: Tensor) -> None:
        self._size = _SHORT_MEMORY if len(x) > _MANY_PARAMETERS else _MEMORY
        # Rows: steps s, then changes y of the gradient, then the gradient.
        self._vectors = x.new_zeros(2 * self._size + 1, len(x))
        self._rows = self._vectors.unbind()
        self._sy = np.zeros((self._size, self._size))
        self._yy = np.zeros((self._size, self._size))
        self.slots: list[int] = []  # oldest first

    @property
    def new(self) -> int:
        """The slot of the step that is being tried."""
        return self.slots[0] if len(self.slots) == self._size else len(self.slots)

    def visit(self, objective: Objective, x: Tensor, last: _Point | None) -> _Point:
        """Evaluate ``x``, and put the move from ``last`` into the new slot."""
        value, gradient = objective(x)
        new, rows = self.new, self._rows
        rows[-1].copy_(gradient)
        if last is not None:
            torch.sub(x, last.x, out=rows[new])
            torch.sub(gradient, last.gradient, out=rows[self._size + new])
        probes = self._vectors[self._size + new :: self._size - new]  # the new y and the gradient
        products = torch.nn.functional.linear(probes, self._vectors)
        found = torch.cat([products.view(-1), value.view(1)]).cpu().numpy().astype(np.float64)
        return _Point(x, float(found[-1]), gradient, found[len(rows) : -1], found[: len(rows)])

    def learn(self, point: _Point) -> None:
        """Keep the move to ``point``, the last that was visited, if it shows curvature."""
        new, with_y = self.new, point.change_products
        self.slots = [*self.slots, new][-self._size :] if with_y[new] > 0 else []
        self._sy[:, new] = with_y[: self._size]
        self._yy[:, new] = self._yy[new] = with_y[self._size : -1]

    def direction(self, point: _Point) -> tuple[Tensor, float]:
        """Return a direction from ``point``, and the slope along it."""
        with_g = point.gradient_products
        if not self.slots:
            return -point.gradient, -float(with_g[-1])
        s = np.array(self.slots)
        y = s + self._size
        sy, yy = self._sy.take(s, 0).take(s, 1), self._yy.take(s, 0).take(s, 1)
        gamma = sy[-1, -1] / yy[-1, -1]
        u = dtrsv(sy, with_g[s])
        coefficients = np.zeros(2 * self._size + 1)
        coefficients[s] = -dtrsv(sy, sy.diagonal() * u + gamma * (yy @ u - with_g[y]), trans=1)
        coefficients[y] = gamma * u
        coefficients[-1] = -gamma
        on_device = torch.from_numpy(coefficients.astype(np.float32))
        direction = on_device.to(self._vectors.device, non_blocking=True) @ self._vectors
        return direction, float(coefficients @ with_g)


def _line_search(objective: Objective, memory: _Memory, start: _Point) -> _Point | None:
    """Bracket a step that meets the weak Wolfe conditions, which allow for kinks."""
    direction, slope = memory.direction(start)
    if not slope < 0:
        return None
    low, high, step, best = 0.0, math.inf, 1.0, None
    for _ in range(_MAX_TRIALS):
        point = memory.visit(objective, start.x.add(direction, alpha=step), start)
        if point.value < start.value + 1e-4 * step * slope:
            low, best = step, point
            if point.gradient_products[memory.new] >= 0.9 * step * slope:
                return best
        else:
            high = step
            if -slope * step < 1e-7 * start.value:  # below single precision
                break
        if high == math.inf:
            step *= 4.0
        else:
            step = (low + high) / 2 if low else high / 4
    return None if best is None else memory.visit(objective, best.x, start)


def minimize(objective: Objective, x: Tensor, solver: Solver) -> tuple[Tensor, list[float], bool]:
    """Return the minimiser, the value after each iteration, and whether it converged.

    It has converged when the last ``solver.window`` iterations lowered the value by at most
    ``tol * max(value, least_scale)`` each on average, or when no step lowers it.
    """
    memory = _Memory(x)
    point = memory.visit(objective, x, None)
    if not math.isfinite(point.value + point.gradient_products[-1]):
        raise FloatingPointError(
            "The objective overflows single precision. Bring the weights, alpha, "
            "margin and spread_weight closer to 1."
        )
    curve: list[float] = []
    while len(curve) < solver.max_iter:
        found = _line_search(objective, memory, point)
        if found is None:
            if not memory.slots:
                return point.x, curve or [point.value], True
            memory = _Memory(x)  # forget the curvature, and try straight downhill
            continue
        memory.learn(point := found)
        curve.append(point.value)
        solver.on_step(point.value)
        least_gain = solver.window * solver.tol * max(point.value, solver.least_scale)
        if len(curve) > solver.window and curve[-1 - solver.window] - point.value <= least_gain:
            return point.x, curve, True
    return point.x, curve, False
