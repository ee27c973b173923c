"""Choosing the axes that a map with extra dimensions keeps.

Products use einsum, not @, because BLAS threads that spin on afterwards would slow Torch's.
"""

from __future__ import annotations

import numpy as np

from .._data.arrays import Array


def straightened(vectors: Array) -> Array:
    """Remove the arch: the part of each axis that follows from the first (Hill and Gauch, 1980).

    A long, narrow map curls up in extra dimensions, and the arch would pass for its second axis.
    If the arch is real, the fit soon bends it back.
    """
    vectors = vectors - vectors.mean(axis=0)
    first = np.einsum("ni,i->n", vectors, principal_axes(vectors)[:, 0])
    tiny = np.finfo(np.float32).tiny
    arch = np.square(first) - np.square(first).mean()
    arch -= first * ((arch * first).sum() / (np.square(first).sum() + tiny))
    along = np.einsum("n,ni->i", arch, vectors) / (np.square(arch).sum() + tiny)
    return np.asarray(vectors - np.outer(arch, along))


def principal_axes(vectors: Array) -> Array:
    centred = vectors - vectors.mean(axis=0)
    return np.linalg.eigh(np.einsum("ni,nj->ij", centred, centred))[1][:, ::-1]


def nearest_to_coordinates(axes: Array) -> Array:
    """Turn ``axes`` within their span until each lies along few coordinates (quartimax).

    The spread is measured along the coordinates, so the fit has already found their directions.
    """
    turned = axes
    for _ in range(10):
        left, _, right = np.linalg.svd(axes.T @ turned**3)
        turned = axes @ left @ right
    return turned
