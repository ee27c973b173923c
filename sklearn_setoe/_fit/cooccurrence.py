"""Item vectors from the sets alone. No pair of items is ever listed, so cost follows the members.

docs/cooccurrence.rst describes the two steps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import eigh, qr
from scipy.sparse import csr_array, diags_array
from sklearn.preprocessing import normalize

from .._data.arrays import Array, slices
from .._model import tuning

_NUMBERS_AT_ONCE = 2**23  # in the vectors of one block of sets
_ROUNDING = 1e-5  # of single precision, with room for long sums


def cooccurrence_vectors(sets: csr_array, dim: int, rng: np.random.Generator) -> Array:
    """Return a vector for each item, such that the sets' means have a mean square length of 1.

    Each of ``sets`` has two members or more, and each item is in one. Axes come in order of their
    variance, and those that the sets cannot fill are 0.
    """
    sizes = np.diff(sets.indptr)
    shares = normalize(sets, "l1").astype(np.float32)
    # A set's amounts have a mean of 1, so their unit does not matter.
    amounts = _with_rows_scaled(shares, sizes)
    vectors = _leading_vectors(amounts, dim, rng)
    vectors = _centred(_from_own_sets(_centred(vectors, shares), shares, amounts), shares)
    vectors = _on_principal_axes(vectors, shares)
    return np.pad(vectors, [(0, 0), (0, dim - vectors.shape[1])])


def _leading_vectors(amounts: csr_array, dim: int, rng: np.random.Generator) -> Array:
    """Factorise how much more often than by chance each two items share a set."""
    sizes = np.diff(amounts.indptr)
    per_member = np.minimum(np.sqrt(sizes), tuning.MOST_WEIGHT_OF_A_MEMBER)
    weighted = _with_rows_scaled(amounts, np.sqrt(per_member / sizes))
    with_itself = weighted.power(2).sum(axis=0, dtype=float)
    totals = weighted.T @ weighted.sum(axis=1, dtype=float)
    degrees = np.maximum(totals - with_itself, _ROUNDING * totals)
    scale = (degrees / degrees.mean() + tuning.DEGREE_SMOOTHING) ** -tuning.DEGREE_POWER
    scale /= np.sqrt(degrees.mean())
    blocks = list(_blocks(csr_array(weighted @ diags_array(scale), dtype=np.float32), dim))
    diagonal = (with_itself * scale**2).astype(np.float32)[:, None]
    chance = (degrees * scale / np.sqrt(degrees.sum())).astype(np.float32)

    def times(basis: Array) -> Array:
        product = -diagonal * basis - np.outer(chance, chance @ basis)
        for block in blocks:
            product += block.T @ (block @ basis)
        return np.asarray(product)

    values, vectors = _largest_eigenpairs(times, len(degrees), dim, rng)
    counts = amounts.sum(axis=0)[:, None]
    return np.asarray(vectors * np.sqrt(np.abs(values) / (counts + 1)), dtype=np.float32)


def _largest_eigenpairs(
    times: Callable[[Array], Array], size: int, number: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Subspace iteration on a symmetric matrix. Unlike ``eigsh``, it has a fixed cost."""
    product = rng.standard_normal((size, min(size, number + tuning.SPARE_VECTORS)), np.float32)
    for _ in range(tuning.SUBSPACE_ITER):
        basis = qr(product, mode="economic", overwrite_a=True, check_finite=False)[0]
        basis = np.ascontiguousarray(basis)
        product = times(basis)
    values, rotation = eigh(basis.T @ product)
    largest = np.argsort(-np.abs(values))[:number]
    return values[largest], basis @ rotation[:, largest]


def _from_own_sets(vectors: Array, shares: csr_array, amounts: csr_array) -> Array:
    """Move each item to the mean direction of its sets.

    That places rare items too. It is short for an item, such as salt or "the", whose sets point
    every way, so that such an item hardly moves the mean of a set.
    """
    dim = vectors.shape[1]
    summed, overall = np.zeros(vectors.shape), np.zeros(dim)
    for of_sets, of_items in zip(_blocks(shares, dim), _blocks(amounts, dim), strict=True):
        directions = normalize(of_sets @ vectors, copy=False)
        summed += of_items.T @ directions
        overall += directions.sum(axis=0, dtype=float) / shares.shape[0]
    counts = amounts.sum(axis=0, dtype=float)[:, None]
    means = (summed - counts * overall) / (counts + tuning.SETS_OF_A_SURE_ITEM)
    lengths = np.linalg.norm(means, axis=1, keepdims=True)
    return np.asarray(means * lengths**tuning.SHARPENING, dtype=np.float32)


def _on_principal_axes(vectors: Array, shares: csr_array) -> Array:
    """Turn to the principal axes of the sets' directions, and even out their variances in part."""
    dim = vectors.shape[1]
    of_means, of_directions = np.zeros((2, dim, dim))
    for block in _blocks(shares, dim):
        means = block @ vectors
        directions = normalize(means)
        of_means += means.T @ means
        of_directions += directions.T @ directions
    variances, axes = eigh(of_directions)
    kept = np.flatnonzero(variances > _ROUNDING * variances.max())[::-1]
    axes = axes[:, kept] * variances[kept] ** (-tuning.WHITENING / 2)
    mean_square = np.trace(axes.T @ of_means @ axes) / shares.shape[0]
    if mean_square < (_ROUNDING * np.abs(vectors).max()) ** 2 or not len(kept):
        return vectors[:, :0]  # all sets are alike
    return np.asarray(vectors @ (axes / np.sqrt(mean_square)).astype(np.float32))


def _centred(vectors: Array, shares: csr_array) -> Array:
    """Put the mean of the sets at the origin."""
    weights = shares.sum(axis=0, dtype=float) / shares.shape[0]
    return np.asarray(vectors - weights @ vectors, dtype=np.float32)


def _with_rows_scaled(sets: csr_array, factors: Array) -> csr_array:
    values = sets.data * np.repeat(factors.astype(np.float32), np.diff(sets.indptr))
    return csr_array((values, sets.indices, sets.indptr), sets.shape)


def _blocks(sets: csr_array, dim: int) -> Iterator[csr_array]:
    """Cut the sets into runs. Each run costs a pass over the items, so none is shorter."""
    n_sets, n_items = sets.shape
    return (sets[span] for span in slices(n_sets, max(n_items, _NUMBERS_AT_ONCE // dim)))
