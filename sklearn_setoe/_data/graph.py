"""The connected components of the graph of items and answers."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from .answers import pair_columns
from .arrays import Array, in_use, renumber


class UnconnectedWarning(UserWarning):
    """The answers fall into parts, whose position to each other means nothing."""


def part_sizes(membership: csr_array, rows: Array) -> list[int]:
    """Count the items in each connected component, largest first.

    Edges join the two sets of each pair in an answer, and each set to its members.
    """
    asked = in_use(rows, membership.shape[0])
    sets = membership[asked] if len(asked) < membership.shape[0] else membership
    place = np.zeros(membership.shape[0], dtype=np.int32)
    place[asked] = np.arange(len(asked))
    items, members = renumber(sets.indices, sets.shape[1])
    n_nodes = len(asked) + len(items)

    def add_edges(component: Array, first: Array, second: Array) -> tuple[int, Array]:
        edges = np.ones(len(first), dtype=bool), (component[first], component[second])
        size = int(component.max()) + 1
        count, merged = connected_components(coo_array(edges, (size, size)), directed=False)
        return count, merged[component]

    owners = np.repeat(np.arange(len(asked)), np.diff(sets.indptr))
    count, component = add_edges(np.arange(n_nodes), owners, members + len(asked))
    # The first few answers usually connect everything, so take them in growing blocks.
    start, size = 0, 4 * count
    while count > 1 and start < len(rows):
        ends = place[rows[start : start + size]][:, pair_columns(rows)].reshape(-1, 2)
        count, component = add_edges(component, ends[:, 0], ends[:, 1])
        start, size = start + size, min(2 * size, max(size, 2**20))
    sizes = np.bincount(component[len(asked) :])
    return sorted(sizes[sizes > 0].tolist(), reverse=True)
