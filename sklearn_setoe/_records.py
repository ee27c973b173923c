"""The plain NumPy records that pass between input, tuning and the backend."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array = NDArray[Any]


@dataclass(frozen=True)
class Answers:
    """Comparisons with their labels applied.

    Attributes
    ----------
    rows : ndarray of shape (n_answers, 3)
        Anchor, closer and farther set, as row numbers of a membership matrix.
    weights : ndarray of shape (n_answers,) or None
        Positive weights. None means that all are 1.
    question : ndarray of shape (n_answers,) or None
        Number of the question behind each row. None means that it is unknown.
    """

    rows: Array
    weights: Array | None = None
    question: Array | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, mask: Array) -> Answers:
        """Keep the rows where ``mask`` is true."""
        return Answers(
            self.rows.compress(mask, axis=0),
            None if self.weights is None else self.weights[mask],
            None if self.question is None else self.question[mask],
        )

    def touch_an_item(self, membership: csr_array) -> bool:
        """Whether any set that is asked about has a member."""
        filled = np.diff(membership.indptr) > 0
        return len(self) > 0 and bool(filled.all() or filled[self.rows].any())

    def compact(self, n_sets: int) -> tuple[Array, Answers]:
        """Return the sets that are asked about, and answers that index those."""
        asked, rows = renumber(self.rows, n_sets)
        return asked, Answers(rows, self.weights, self.question)


@dataclass(frozen=True)
class Model:
    """All that places a set and scores an answer.

    Attributes
    ----------
    embedding : ndarray of shape (n_items, dim)
    known : ndarray of shape (n_items,), dtype=bool
        Items that a training answer touched. Pooling leaves out the others.
    pooling : {"mean", "sum"}
    spread_weight : float
        Factor on the members' standard deviation. 0 leaves centroids alone.
    max_variance : float or None
        Bound on each weighted variance.
    loss, margin, alpha
        The objective that the embedding minimises.
    temperature : float
        ``P(J is closer) = sigmoid((D_IK - D_IJ) / temperature)``.
    """

    embedding: Array
    known: Array
    pooling: str
    spread_weight: float
    max_variance: float | None
    loss: str
    margin: float
    alpha: float
    temperature: float = 1.0

    @property
    def dim(self) -> int:
        return int(self.embedding.shape[1])


@dataclass(frozen=True)
class Solution:
    """A model, and the objective after each iteration that led to it."""

    model: Model
    curve: list[float]
    converged: bool


def renumber(indices: Array, size: int) -> tuple[Array, Array]:
    """Return the values of ``range(size)`` in use, and ``indices`` into those."""
    used = np.zeros(size, dtype=bool)
    used[indices] = True
    if used.all():
        return np.arange(size), indices
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[indices]
