"""Joint movements of the items that change no answer."""

from __future__ import annotations

import numpy as np

from .._data.arrays import Array


class Symmetries:
    """A scaling of the ``touched`` rows of ``embedding``, and perhaps their shifts and turns."""

    def __init__(self, embedding: Array, touched: Array, *, shift: bool, rotate: bool) -> None:
        points = embedding[touched].astype(np.float64)
        self._touched, self._shift, self._rotate = touched, shift, rotate
        self._points = points = points - points.mean(axis=0) if shift else points
        eigenvalues, self._axes = np.linalg.eigh(points.T @ points)
        self._total = eigenvalues.sum() or 1.0
        # How far the points move, squared, under a unit turn in the plane of each two axes.
        self._inertia = eigenvalues[:, None] + eigenvalues + 1e-9 * self._total

    def remove(self, factor: Array) -> Array:
        """Remove them, in place, from each column of ``factor``, of shape (n_items, dim, n)."""
        moves, points, axes = factor[self._touched], self._points.astype(factor.dtype), self._axes
        if self._shift:
            moves -= moves.mean(axis=0)
        cross = np.tensordot(points, moves, (0, 0))
        linear_part = np.eye(len(axes))[:, :, None] * np.trace(cross) / self._total
        if self._rotate:
            # The best small turn W solves S @ W + W @ S = cross - cross.T, for the scatter S.
            skew = cross - cross.swapaxes(0, 1)
            skew = np.einsum("ia,ijs,jb->abs", axes, skew, axes, optimize=True)
            turn = skew / self._inertia[:, :, None]
            linear_part += np.einsum("ia,abs,jb->ijs", axes, turn, axes, optimize=True)
        moves -= np.tensordot(points, linear_part.astype(factor.dtype), 1)
        factor[self._touched] = moves
        return factor

    def kept_of_own_move(self) -> Array:
        """Return for each item the matrix that ``remove`` applies to a move of it alone."""
        points, identity = self._points @ self._axes, np.eye(len(self._axes))
        outer = points[:, :, None] * points[:, None]
        lost = outer / self._total + self._shift * identity / len(points)
        if self._rotate:
            inverse = (1 - identity) / self._inertia
            lost += (np.square(points) @ inverse)[:, None] * identity - outer * inverse
        kept = np.tile(identity, (len(self._touched), 1, 1))
        kept[self._touched] -= self._axes @ lost @ self._axes.T
        return kept
