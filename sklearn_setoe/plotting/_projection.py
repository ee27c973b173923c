"""Which two directions of an embedding a map shows."""

from __future__ import annotations

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._data.arrays import Array


class Projection(NamedTuple):
    """A (dim, 2) map onto the page, its axes' names, and each one's share of the variance."""

    matrix: Array
    names: list[str]
    shares: Array


def project(items: Array, axes: Any) -> Projection:
    """Find the two ``axes``: principal ones by number, or the model's own by name."""
    dim = items.shape[1]
    if axes is None and dim == 1:
        return Projection(np.eye(1, 2), ["dim_0", "rank"], np.array([1.0, 0.0]))
    if axes is None:
        axes = ("dim_0", "dim_1") if dim == 2 else (0, 1)
    own = [f"dim_{i}" for i in range(dim)]
    pair = list(axes) if np.iterable(axes) else []
    by_name = all(isinstance(axis, str) and axis in own for axis in pair)
    by_number = all(isinstance(axis, Integral) and 0 <= int(axis) < dim for axis in pair)
    if len(pair) != 2 or not (by_name or by_number) or pair[0] == pair[1]:
        raise ValueError(
            f"axes must be two different principal axes, by number from 0 to {dim - 1}, or two of "
            f"the model's own, by name from 'dim_0' to {own[-1]!r}, got {axes!r}."
        )
    drawn = items[np.isfinite(items).all(axis=1)]
    centred = drawn - drawn.mean(axis=0)
    scatter = centred.T @ centred
    if by_name:
        matrix, names = np.eye(dim)[:, list(map(own.index, pair))], pair
    else:
        matrix = np.linalg.eigh(scatter)[1][:, ::-1][:, pair]
        names = [f"principal axis {axis + 1}" for axis in pair]
    shares = np.diag(matrix.T @ scatter @ matrix) / (np.trace(scatter) or 1.0)
    if dim > 2 or by_number:
        names = [
            f"{n}: {share:.0%} of the variance" for n, share in zip(names, shares, strict=True)
        ]
    return Projection(matrix, names, shares if dim > 2 else np.array([shares[0], 1 - shares[0]]))
