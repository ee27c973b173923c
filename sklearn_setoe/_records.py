"""The plain NumPy records that pass between input, tuning and the backend."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array = NDArray[Any]

# The parameters that have a row for each item. All others are shared by the items.
PER_ITEM = ("embedding", "codes", "item_sigma")
COMPARISONS_PER_RATING = 30


@dataclass(frozen=True)
class Answers:
    """Comparisons with their labels applied.

    Attributes
    ----------
    rows : ndarray of shape (n_answers, 3) or (n_answers, 4)
        Anchor, closer and farther set, or the closer and the farther pair, as row
        numbers of a membership matrix.
    weights : ndarray of shape (n_answers,) or None
        Positive weights. None means that all are 1.
    question : ndarray of shape (n_answers,) or None
        Number of the question behind each row. None means that it is unknown.
    unit : {"question", "set", "pair"}
        What was observed, and so must be held out whole: questions, the sets'
        targets, or the pairs' ratings.
    """

    rows: Array
    weights: Array | None = None
    question: Array | None = None
    unit: str = "question"

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, mask: Array) -> Answers:
        """Keep the rows where ``mask`` is true."""
        return self.take(np.flatnonzero(mask))

    def counted(self) -> Answers:
        """Drop the rows that weigh 0, and refuse to go on with none."""
        kept = self if self.weights is None else self.select(self.weights > 0)
        if len(kept) == 0:
            raise ValueError("No answer is left: there are none, or all are ties or weigh 0.")
        return kept

    def take(self, positions: Array) -> Answers:
        return Answers(
            self.rows.take(positions, axis=0),
            None if self.weights is None else self.weights[positions],
            None if self.question is None else self.question[positions],
            self.unit,
        )

    def error(self, gaps: Array) -> float:
        """Return the weighted share of answers whose ``D_IK - D_IJ`` is not positive."""
        return float(np.average(gaps <= 0, weights=self.weights))

    def redundancy(self) -> float:
        """Say how far the rows overstate the evidence.

        A rating can be compared with every other, but says no more than about
        ``COMPARISONS_PER_RATING`` independent answers would.
        """
        if self.unit != "pair" or self.question is None:
            return 1.0
        n_ratings = int(np.count_nonzero(np.bincount(self.question)))
        return max(1.0, len(self) / n_ratings / COMPARISONS_PER_RATING)

    def touch_an_item(self, membership: csr_array) -> bool:
        """Whether any set that is asked about has a member."""
        filled = np.diff(membership.indptr) > 0
        return len(self) > 0 and bool(filled.all() or filled[self.rows].any())

    def compact(self, n_sets: int) -> tuple[Array, Answers]:
        """Return the sets that are asked about, and answers that index those."""
        asked, rows = renumber(self.rows, n_sets)
        return asked, replace(self, rows=rows)


@dataclass(frozen=True)
class Model:
    """All that places a set and scores an answer.

    Attributes
    ----------
    embedding : ndarray of shape (n_items, dim)
    known : ndarray of shape (n_items,), dtype=bool
        Items that a training answer touched. Pooling leaves out the others.
    pooling : {"mean", "sum", "min", "max"}
    spread_weight : float
        Factor on ``sigma``. 0 leaves centroids alone; 1 for a learned variance.
    max_variance : float or None
        Bound on each weighted variance.
    loss, margin, alpha
        The objective that the embedding minimises.
    encoder : {"table", "mlp"}
    variance : {"empirical", "network", "item"}
    extra : dict of str to ndarray
        Their parameters: the items' fixed ``codes`` and the weights ``encoder.*``,
        the weights ``variance.*``, or the items' signed ``item_sigma``.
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
    encoder: str = "table"
    variance: str = "empirical"
    extra: dict[str, Array] = field(default_factory=dict)
    temperature: float = 1.0

    @property
    def dim(self) -> int:
        return int(self.embedding.shape[1])

    @property
    def has_spread(self) -> bool:
        return self.spread_weight > 0

    def parameters(self, items: Array, *, spread: bool) -> dict[str, Array]:
        """Return the parameters of ``items``, with or without an empirical spread."""
        arrays = dict(self.extra)
        if self.encoder == "table":
            arrays["embedding"] = self.embedding
        if spread and self.variance == "empirical":
            arrays["spread_weight"] = np.array(self.spread_weight)
        return {k: v[items] if k in PER_ITEM else v for k, v in arrays.items()}

    def updated(self, items: Array, found: dict[str, Array]) -> Model:
        """Return a copy with new values of some parameters, which knows ``items``."""
        arrays = self.extra | {"embedding": self.embedding}
        for name, values in found.items():
            if name in PER_ITEM:
                arrays[name] = arrays[name].copy()
                arrays[name][items] = values
            else:
                arrays[name] = values
        known = self.known.copy()
        known[items] = True
        weight = abs(float(arrays.pop("spread_weight", self.spread_weight)))
        embedding = arrays.pop("embedding")
        return replace(self, embedding=embedding, known=known, spread_weight=weight, extra=arrays)


@dataclass(frozen=True)
class Solver:
    """How to minimise. A ``learning_rate`` of None suits each kind of parameter."""

    name: str
    max_iter: int
    tol: float
    learning_rate: float | None = None
    batch_size: int = 512


@dataclass(frozen=True)
class Solution:
    """A model, and the objective after each iteration that led to it."""

    model: Model
    curve: list[float]
    converged: bool


def pair_columns(rows: Any) -> list[int]:
    """Return the columns of the near pair, then of the far pair, in rows of 3 or 4."""
    return [0, 1, 0, 2] if rows.shape[1] == 3 else [0, 1, 2, 3]


def renumber(indices: Array, size: int) -> tuple[Array, Array]:
    """Return the values of ``range(size)`` in use, and ``indices`` into those."""
    if 16 * indices.size < size:  # a mini-batch must not pay for the whole table
        values, places = np.unique(indices, return_inverse=True)
        return values, places.reshape(indices.shape)
    used = np.zeros(size, dtype=bool)
    used[indices] = True
    if used.all():
        return np.arange(size), indices
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[indices]
