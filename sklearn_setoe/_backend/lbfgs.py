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

from .runtime import to_tensor

Objective = Callable[[Tensor], tuple[Tensor, Tensor]]

_MEMORY = 10
_WINDOW = 5  # iterations over which progress is judged
_MAX_TRIALS = 20


class _Point(NamedTuple):
    x: Tensor
    value: float
    gradient: Tensor


class _InverseHessian:
    """The compact form of Byrd, Nocedal and Schnabel (1994).

    One product with the stored vectors gives every inner product, the small
    algebra runs on the host, and a second product gives the direction.
    """

    def __init__(self, x: Tensor) -> None:
        # Rows: steps s, then changes y of the gradient, then the gradient.
        self._vectors = x.new_zeros(2 * _MEMORY + 1, len(x))
        self._sy = np.zeros((_MEMORY, _MEMORY))
        self._yy = np.zeros((_MEMORY, _MEMORY))
        self._slots: list[int] = []  # oldest first

    def direction(self, point: _Point, last: _Point | None) -> tuple[Tensor, float]:
        """Learn from the move since ``last``; return a direction and its slope."""
        vectors, slots = self._vectors, self._slots
        vectors[-1] = point.gradient
        if last is None:
            slots.clear()
            return -point.gradient, -float(point.gradient.dot(point.gradient))

        new = slots.pop(0) if len(slots) == _MEMORY else len(slots)
        slots.append(new)
        torch.sub(point.x, last.x, out=vectors[new])
        torch.sub(point.gradient, last.gradient, out=vectors[_MEMORY + new])
        probes = vectors[_MEMORY + new :: _MEMORY - new]  # the new y and the gradient
        by_y, by_g = (probes @ vectors.T).cpu().numpy().astype(np.float64)
        if not by_y[new] > 0:
            return self.direction(point, None)
        self._sy[:, new] = by_y[:_MEMORY]
        self._yy[:, new] = self._yy[new] = by_y[_MEMORY:-1]

        s = np.array(slots)
        y = s + _MEMORY
        sy, yy = self._sy[s[:, None], s], self._yy[s[:, None], s]
        gamma = sy[-1, -1] / yy[-1, -1]
        u = dtrsv(sy, by_g[s])
        coefficients = np.zeros(2 * _MEMORY + 1)
        coefficients[s] = -dtrsv(sy, sy.diagonal() * u + gamma * (yy @ u - by_g[y]), trans=1)
        coefficients[y] = gamma * u
        coefficients[-1] = -gamma
        direction = to_tensor(coefficients, np.float32, vectors.device) @ vectors
        return direction, float(coefficients @ by_g)


def _line_search(
    objective: Objective, start: _Point, direction: Tensor, slope: float
) -> _Point | None:
    """Bracket a step that meets the weak Wolfe conditions, which allow for kinks."""
    low, high, step, best = 0.0, math.inf, 1.0, None
    for _ in range(_MAX_TRIALS):
        x = start.x.add(direction, alpha=step)
        total, gradient = objective(x)
        value, new_slope = torch.stack([total, gradient.dot(direction)]).tolist()
        if value < start.value + 1e-4 * step * slope:
            low, best = step, _Point(x, value, gradient)
            if new_slope >= 0.9 * slope:
                break
        else:
            high = step
            if -slope * step < 1e-7 * start.value:  # below single precision
                break
        if high == math.inf:
            step *= 4.0
        else:
            step = (low + high) / 2 if low else high / 4
    return best


def minimize(
    objective: Objective, x: Tensor, max_iter: int, tol: float
) -> tuple[Tensor, list[float], bool]:
    """Return the minimiser, the value after each iteration, and whether it converged.

    It has converged when the last five iterations lowered the value by at most
    ``tol * value`` each on average, or when no step lowers it.
    """
    total, gradient = objective(x)
    point, last = _Point(x, float(total), gradient), None
    if not math.isfinite(point.value + float(gradient.dot(gradient))):
        raise FloatingPointError(
            "The objective overflows single precision. Bring the weights, alpha, "
            "margin and spread_weight closer to 1."
        )
    hessian = _InverseHessian(x)
    curve: list[float] = []
    while len(curve) < max_iter:
        direction, slope = hessian.direction(point, last)
        found = _line_search(objective, point, direction, slope) if slope < 0 else None
        if found is None:
            if last is None:
                return point.x, curve or [point.value], True
            last = None  # forget the curvature, and try straight downhill
            continue
        point, last = found, point
        curve.append(point.value)
        if (
            len(curve) > _WINDOW
            and curve[-1 - _WINDOW] - point.value <= _WINDOW * tol * point.value
        ):
            return point.x, curve, True
    return point.x, curve, False
