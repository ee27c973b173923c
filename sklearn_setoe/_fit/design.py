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

    This is classical scaling of the paths to a few distant sets (Pivot MDS; Brandes and Pich,
    2006). A pair is the longer, the more often it was called the farther one.
    """
    ends, n_sets = (
        np.sort(_compared_pairs(study, tuning.ANSWERS_FOR_GRAPH_START)),
        len(study.totals),
    )
    keys, pair = np.unique(ends[:, 0].astype(np.int64) * n_sets + ends[:, 1], return_inverse=True)
    share_farther = (np.bincount(pair[1::2], minlength=len(keys)) + 0.5) / (np.bincount(pair) + 1)
    first, second = np.array(np.divmod(keys, n_sets), dtype=np.int32)
    graph = csr_array((tuning.SHORTEST_PAIR + share_farther, (first, second)), (n_sets, n_sets))

    pivots = np.random.default_rng(0).permutation(n_sets)[: tuning.N_PIVOTS + 2 * dim]
    lengths = dijkstra(graph, directed=False, indices=pivots).T
    squares = np.square(np.minimum(lengths, lengths[np.isfinite(lengths)].max()))
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    # einsum, not @: BLAS threads that spin on afterwards would slow Torch's.
    sizes, axes = np.linalg.eigh(np.einsum("ni,nj->ij", squares, squares))
    axes = (axes / np.maximum(sizes, 1e-12 * sizes[-1] + 1e-30) ** 0.25)[:, ::-1][:, :dim]
    points = np.einsum("ni,ij->nj", squares, axes)

    embedding, amounts = (
        np.zeros((study.n_items, dim)),
        sum_by_item(study.sets, np.ones(n_sets), study.sets.data),
    )
    embedding[study.items, : points.shape[1]] = study.sets.T @ points / amounts[:, None]
    return embedding
