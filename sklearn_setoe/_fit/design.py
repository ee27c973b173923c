"""What the graph of the pairs that were compared says about the map.

If questions only compare near neighbours, no answer says that distant sets are apart, and a
random start stays tangled. But the graph of such pairs has the shape of the map.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from .._backend.scans import walk_eigenvalue
from .._backend.study import Study, sum_by_item
from .._data.answers import pair_columns
from .._data.arrays import Array
from .._model import tuning


def _compared_pairs(study: Study, per_set: int) -> Array:
    """Return the near and then the far pair of some answers, as rows of ``study.sets``."""
    rows = study.sample(per_set * len(study.totals)).rows
    return rows[:, pair_columns(rows)].reshape(-1, 2)


def has_few_sets(study: Study) -> bool:
    """Whether the items leave each set much freedom, so that new sets are placed less well."""
    return len(study.totals) < tuning.SETS_THAT_FIX_AN_ITEM * len(study.items)


def is_local(study: Study) -> bool:
    """Whether a random walk along compared pairs spreads much slower than in a random design."""
    ends, n_sets = _compared_pairs(study, tuning.ANSWERS_TO_TEST_DESIGN), len(study.totals)
    # The second eigenvalue of the walk on a random graph is 2 over the root of the degree.
    limit = 2 / np.sqrt(2 * len(ends) / n_sets) + tuning.LOCAL_EXCESS
    return bool(
        limit < 1 and walk_eigenvalue(ends, n_sets, tuning.WALK_STEPS, study.device) > limit
    )


def graph_embedding(study: Study, dim: int) -> Array:
    """Return item vectors from the lengths of paths along compared pairs.

    A pair is the longer, the more often it was called the farther one.
    """
    n_sets = len(study.totals)
    ends, pair = _distinct_pairs(_compared_pairs(study, tuning.ANSWERS_FOR_GRAPH_START), n_sets)
    share_farther = (np.bincount(pair[1::2], minlength=ends.shape[1]) + 0.5) / (
        np.bincount(pair) + 1
    )
    points = _from_paths(
        csr_array((tuning.SHORTEST_PAIR + share_farther, ends), (n_sets, n_sets)), dim
    )

    embedding = np.zeros((study.n_items, dim))
    amounts = sum_by_item(study.sets, np.ones(n_sets), study.sets.data)
    embedding[study.items] = study.sets.T @ points / amounts[:, None]
    return embedding


def unrolled(study: Study, embedding: Array, dim: int, n_folds: int) -> Array:
    """Lay a bent map of single items flat, by its distances along compared pairs (Isomap).

    Local questions get those distances right, however the map is bent.
    """
    n_items = study.n_items
    items = study.members().indices[_compared_pairs(study, tuning.ANSWERS_FOR_GRAPH_START)]
    ends, _ = _distinct_pairs(items, n_items)
    lengths = np.linalg.norm(embedding[ends[0]] - embedding[ends[1]], axis=1)
    graph, flat = csr_array((lengths, ends), (n_items, n_items)), np.zeros((n_items, dim))
    for fold in study.items_by_fold(n_folds):
        flat[fold] = _from_paths(graph[fold][:, fold], dim)
    return flat


def _distinct_pairs(ends: Array, n: int) -> tuple[Array, Array]:
    """Return the distinct pairs as columns, and the column of each row of ``ends``."""
    keys = ends.min(axis=1).astype(np.int64) * n + ends.max(axis=1)
    keys, column = np.unique(keys, return_inverse=True)
    return np.array(np.divmod(keys, n), dtype=np.int32), column


def _from_paths(graph: csr_array, dim: int) -> Array:
    """Classical scaling of the paths to a few nodes (Pivot MDS; Brandes and Pich, 2006)."""
    pivots = np.random.default_rng(0).permutation(graph.shape[0])[: tuning.N_PIVOTS + 2 * dim]
    lengths = dijkstra(graph, directed=False, indices=pivots).T
    squares = np.square(np.minimum(lengths, lengths[np.isfinite(lengths)].max()))
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    # einsum, not @: BLAS threads that spin on afterwards would slow Torch's.
    sizes, axes = np.linalg.eigh(np.einsum("ni,nj->ij", squares, squares))
    axes = (axes / np.maximum(sizes, 1e-12 * sizes[-1] + 1e-30) ** 0.25)[:, ::-1][:, :dim]
    return np.pad(np.einsum("ni,ij->nj", squares, axes), [(0, 0), (0, dim - axes.shape[1])])
