"""The plain NumPy records that pass between input, tuning and the backend."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

Array = NDArray[Any]

# The parameters that have a row for each item. All others are shared by the items.
PER_ITEM = ("embedding", "codes", "item_sigma", "log_weight")
COMPARISONS_PER_RATING = 30
ROWS_AT_ONCE = 2**20  # of a pass over all answers, which must not copy them


@dataclass(frozen=True)
class Answers:
    """Comparisons, each with the pair that was called closer.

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
    swapped : ndarray of shape (n_answers,), dtype=bool, or None
        Rows that hold the farther pair first. This lets ``rows`` be the caller's own.
    """

    rows: Array
    weights: Array | None = None
    question: Array | None = None
    unit: str = "question"
    swapped: Array | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, mask: Array) -> Answers:
        """Keep the rows where ``mask`` is true."""
        return self.take(np.flatnonzero(mask))

    def counted(self) -> Answers:
        """Drop the rows that weigh 0, and refuse to go on with none."""
        kept = self if self.weights is None or self.weights.all() else self.select(self.weights > 0)
        if len(kept) == 0:
            raise ValueError("No answer is left: there are none, or all are ties or weigh 0.")
        return kept

    def take(self, which: Array | slice) -> Answers:
        """Keep the rows at these positions."""
        rows = self.rows[which] if isinstance(which, slice) else self.rows.take(which, axis=0)
        weights, question, swapped = (
            None if column is None else column[which]
            for column in (self.weights, self.question, self.swapped)
        )
        return Answers(rows, weights, question, self.unit, swapped)

    def renumbered(self, place: Array | None) -> Answers:
        """Give set ``i`` the number ``place[i]``. None changes nothing."""
        return self if place is None else replace(self, rows=place.take(self.rows))

    def in_order(self) -> Answers:
        """Put the closer pair first in every row."""
        if self.swapped is None:
            return self
        return replace(self, rows=flipped(self.rows, self.swapped), swapped=None)

    def agreement(self, gaps: Array) -> Array:
        """Turn ``D_IK - D_IJ`` of each row, in place, to be positive where the answer agrees."""
        if self.swapped is not None:
            gaps *= 1 - 2 * self.swapped.view(np.int8)
        return gaps

    def error(self, gaps: Array) -> float:
        """Return the weighted share of answers that ``gaps``, which it turns, do not agree with."""
        return float(np.average(self.agreement(gaps) <= 0, weights=self.weights))

    def times_asked(self, n_sets: int, where: Array | None = None) -> Array:
        """Sum for each set the weights of its places in the rows that ``where`` marks."""
        total = np.zeros(n_sets)
        for span in slices(len(self), max(ROWS_AT_ONCE, n_sets)):
            part = self.take(span) if where is None else self.take(span).select(where[span])
            weights = None if part.weights is None else part.weights.repeat(part.rows.shape[1])
            total += np.bincount(part.rows.ravel(), weights, n_sets)
        return total

    def redundancy(self, where: Array | None = None) -> float:
        """Say how far the rows that ``where`` marks overstate the evidence.

        A rating can be compared with every other, but says no more than about
        ``COMPARISONS_PER_RATING`` independent answers would.
        """
        if self.unit != "pair" or self.question is None:
            return 1.0
        rating = self.question if where is None else self.question[where]
        n_ratings = int(np.count_nonzero(np.bincount(rating)))
        return max(1.0, len(rating) / n_ratings / COMPARISONS_PER_RATING)

    def touch_an_item(self, membership: csr_array, where: Array | None = None) -> bool:
        """Whether any set in the rows that ``where`` marks has a member."""
        filled = np.diff(membership.indptr) > 0
        if filled.all():
            return len(self) > 0 and (where is None or bool(where.any()))
        return bool(self.times_asked(len(filled), where)[filled].any())

    def compact(self, n_sets: int) -> tuple[Array, Answers]:
        """Return the sets that are asked about, and answers that index those."""
        asked, rows = renumber(self.rows, n_sets)
        return asked, replace(self, rows=rows)


class Features(NamedTuple):
    """Scaled features, with a row for every item, and the items that were ``given`` one."""

    values: csr_array
    given: Array


@dataclass(frozen=True)
class Model:
    """All that places a set and scores an answer.

    Attributes
    ----------
    embedding : ndarray of shape (n_items, dim)
    known : ndarray of shape (n_items,), dtype=bool
        Items that a training answer touched. Pooling leaves out the others, unless
        they are ``placed``.
    pooling : {"mean", "sum", "min", "max"}
    spread_weight : float
        Factor on ``sigma``. 0 leaves centroids alone; 1 for a learned variance.
    max_variance : float or None
        Bound on each weighted variance.
    loss, margin, lapse, alpha
        The objective that the embedding minimises.
    encoder : {"table", "mlp"}
    variance : {"empirical", "network", "item"}
    extra : dict of str to ndarray
        Their parameters: the items' fixed ``codes`` and the weights ``encoder.*``,
        the weights ``variance.*``, or the items' signed ``item_sigma``.
        Also the items' ``log_weight``, and the weights ``prior.*`` that read features.
    prior : {"linear", "mlp"} or None
        The encoder of features, toward whose output the penalty pulls each item.
    trust : float
        The share of an item's position that its features are expected to explain.
    placed : ndarray of shape (n_items,), dtype=bool, or None
        Items that lie where their features say, because no answer touched them.
    weight_penalty : float
        The penalty on the squares of ``log_weight``.
    chosen_on, chosen_tightness : int and float
        The number of answers, and the ``tightness``, of the last fit from nothing.
    temperature, floor : float
        ``P(J is closer) = floor + (1 - 2 * floor) * sigmoid((D_IK - D_IJ) / temperature)``.
    """

    embedding: Array
    known: Array
    pooling: str
    spread_weight: float
    max_variance: float | None
    loss: str
    margin: float
    alpha: float
    lapse: float = 0.0
    encoder: str = "table"
    variance: str = "empirical"
    extra: dict[str, Array] = field(default_factory=dict)
    prior: str | None = None
    trust: float = 0.0
    placed: Array | None = None
    weight_penalty: float = 0.0
    chosen_on: int = 0
    chosen_tightness: float = 0.0
    temperature: float = 1.0
    floor: float = 0.0

    @property
    def dim(self) -> int:
        return int(self.embedding.shape[1])

    @property
    def has_spread(self) -> bool:
        return self.spread_weight > 0

    @cached_property
    def usable(self) -> Array:
        return self.known if self.placed is None else self.known | self.placed

    @property
    def tightness(self) -> float:
        """The items' mean square, over the variance that the penalty allows as a prior."""
        squares = float(np.square(self.embedding[self.known]).mean())
        return 2 * self.alpha * (1 + self.spread_weight**2) * squares

    def probability(self, gaps: Array) -> Array:
        return np.asarray(self.floor + (1 - 2 * self.floor) * expit(gaps / self.temperature))

    def with_items(self, n_items: int) -> Model:
        """Append items, unknown and all zeros, until there are ``n_items``."""

        def padded(rows: Array) -> Array:
            return np.pad(rows, [(0, n_items - len(rows))] + [(0, 0)] * (rows.ndim - 1))

        return self._map_rows(padded)

    def only(self, items: Array | slice) -> Model:
        """Return the model of these items alone."""
        return self._map_rows(lambda rows: rows[items])

    def _map_rows(self, change: Callable[[Array], Array]) -> Model:
        return replace(
            self,
            embedding=change(self.embedding),
            known=change(self.known),
            placed=None if self.placed is None else change(self.placed),
            extra={k: change(v) if k in PER_ITEM else v for k, v in self.extra.items()},
        )

    def without(self, *prefixes: str) -> Model:
        """Drop the ``extra`` parameters whose names start so."""
        kept = {k: v for k, v in self.extra.items() if not k.startswith(prefixes)}
        return replace(self, extra=kept)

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
    on_step: Callable[[float], object] = lambda value: None


@dataclass(frozen=True)
class Solution:
    """A model, and the objective after each iteration that led to it."""

    model: Model
    curve: list[float]
    converged: bool


def of_one_size(totals: Array) -> bool:
    """Whether sets with these summed weights have a sum that is the mean at another scale."""
    return bool(np.ptp(totals) <= 1e-5 * totals[0])


def pair_columns(rows: Any) -> list[int]:
    """Return the columns of the near pair, then of the far pair, in rows of 3 or 4."""
    return [0, 1, 0, 2] if rows.shape[1] == 3 else [0, 1, 2, 3]


def flipped(rows: Array, where: Array) -> Array:
    """Exchange the two pairs of the rows that ``where`` marks."""
    other_way = [0, 2, 1] if rows.shape[1] == 3 else [2, 3, 0, 1]
    return np.where(where[:, None], rows[:, other_way], rows) if where.any() else rows


def slices(length: int, size: int = ROWS_AT_ONCE) -> Iterator[slice]:
    """Cut ``range(length)`` into runs of ``size``."""
    return (slice(start, start + size) for start in range(0, length, size))


def in_use(indices: Array, size: int) -> Array:
    """Return the values of ``range(size)`` that ``indices`` holds."""
    used = np.zeros(size, dtype=bool)
    for span in slices(len(indices), max(2**12, size)):
        used[indices[span]] = True
        if used.all():
            break
    return np.flatnonzero(used)


def renumber(indices: Array, size: int) -> tuple[Array, Array]:
    """Return the values of ``range(size)`` in use, and ``indices`` into those."""
    if 16 * indices.size < size:  # a mini-batch must not pay for the whole table
        values, places = np.unique(indices, return_inverse=True)
        return values, places.reshape(indices.shape)
    values = in_use(indices, size)
    if len(values) == size:
        return values, indices
    place = np.zeros(size, dtype=np.int32)
    place[values] = np.arange(len(values))
    return values, place[indices]
