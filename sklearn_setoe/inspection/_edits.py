"""The additions, removals and swaps that bring one set closer to another."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._backend.inference import set_vectors, usable_part
from .._backend.variants import edited_vectors
from .._data.arguments import integer_in, non_negative
from .._data.arrays import Array, slices
from .._data.comparisons import Comparisons
from .._data.limits import AMOUNTS, MAX_DISTANCES, check_size
from .._estimators.fitted import Fitted
from .._estimators.methods import fitted_record
from .._model.model import Model
from ._doubt import Draws, draws_of, flagged
from ._reading import labels_of, read_one

_KINDS = ("add", "remove", "swap")
_NONE = -1  # in the place of an item
_CAUTION = 2.0  # standard deviations of the gain that count against an edit
_SHORTLIST = 48  # edits that are tried under every draw
_NUMBERS_AT_ONCE = 2**19


class _Set(NamedTuple):
    items: Array
    amounts: Array


def suggest_edits(
    estimator: Any,
    source: Any,
    target: Any,
    n: int = 10,
    *,
    comparisons: Comparisons | None = None,
    allowed: Any = None,
    keep: Any = None,
    kinds: Any = _KINDS,
    amount: float | None = None,
) -> Any:
    """Rank single edits of ``source`` by how much closer they bring it to ``target``.

    **Pass the answers as** ``comparisons``. Without them every item vector is taken at its word,
    and the top edits tend to use rare items, whose vectors are the least fixed.

    Parameters
    ----------
    estimator : fitted estimator
        The model.
    source, target : collection of items, dict of amounts, or str
        The set to edit, and the set to approach. A string is the name of a set in ``comparisons``.
    n : int, default=10
        The most rows to return.
    comparisons : Comparisons, default=None
        The answers that the model was fitted on. Each edit then gets an uncertainty, and is
        ranked with it. Later calls with the same fit and the same object are fast.
    allowed : collection of items, default=None
        The items that may be brought in. By default, all that the model has a vector for.
    keep : collection of items, default=None
        Members that must stay.
    kinds : str or collection of {"add", "remove", "swap"}, default=all three
        The edits to try. The last member is never removed.
    amount : float, default=None
        The amount of an added item; by default the median of the members'. In a swap, the new
        item takes the amount of the old.

    Returns
    -------
    DataFrame
        The best edit first. ``edit`` is its kind, ``remove`` and ``add`` its items or None, and
        ``amount`` that of the new item. ``distance`` is the model's distance to ``target`` after
        it, and ``gain`` the fall from the distance before, negative if the edit does harm.
        ``gain_std`` is the gain's standard deviation under the posterior, and ``score`` its mean
        less two of those. Without ``comparisons``, they are NaN and ``gain``. Rows are ranked by
        ``score``. ``source_flagged`` and ``target_flagged`` mark a set that is made mostly of
        unknown or poorly fixed items. See :doc:`/edits`.
    """
    import pandas as pd

    integer_in(1).check("n", n)
    fitted = fitted_record(estimator)
    model, usable = fitted.model, fitted.model.parameters.usable
    both = [read_one(fitted, source, "source", comparisons)]
    both.append(read_one(fitted, target, "target", comparisons))
    rows = [usable_part(row, usable) for row in fitted.match(*both)]
    start, goal = (_Set(row.indices, row.data) for row in rows)
    if model.structure.pooling in ("min", "max"):
        for row in rows:
            set_vectors(model, row)  # which refuses amounts
    incoming = np.flatnonzero(usable) if allowed is None else _items(fitted, allowed, "allowed")
    kept = np.zeros(0, dtype=int) if keep is None else _items(fitted, keep, "keep")
    search = _Search(model, start, goal, _read_amount(amount, start, model))
    draws = draws_of(fitted, comparisons)
    edits = _candidates(
        start, np.setdiff1d(incoming, start.items), kept, kinds, model.structure.dim
    )
    out, new, distance = search.shortlist(
        edits, n if draws is None else max(_SHORTLIST, 2 * n), draws
    )

    score = gain = search.before() - distance
    deviation = np.full(len(gain), np.nan)
    if draws is not None and len(gain):
        gains = search.gains(out, new, draws)
        deviation = gains.std(axis=0, ddof=1)
        score = gains.mean(axis=0) - _CAUTION * deviation
    best = np.argsort(-score, kind="stable")[:n]
    out, new, labels = out[best], new[best], labels_of(fitted, *both)
    removed = np.append(start.items, _NONE)[out]

    def named(items: Array) -> Any:
        return pd.Series(np.where(items == _NONE, None, labels[items]), dtype=object)  # type: ignore[call-overload]

    found = {
        "edit": np.where(new == _NONE, "remove", np.where(removed == _NONE, "add", "swap")),
        "remove": named(removed),
        "add": named(new),
        "amount": search.amounts(out, new),
        "distance": distance[best],
        "gain": gain[best],
        "gain_std": deviation[best],
        "score": score[best],
        "source_flagged": np.repeat(flagged(fitted, both[0], rows[0], draws), len(best)),
        "target_flagged": np.repeat(flagged(fitted, both[1], rows[1], draws), len(best)),
    }
    return pd.DataFrame(found)


def _items(fitted: Fitted, given: Any, argument: str) -> Array:
    """Return the rows of these items that have a vector, with a warning about the others."""
    if isinstance(given, str):
        given = [given]
    (row,) = fitted.match(read_one(fitted, list(given), argument, None))
    return np.asarray(usable_part(row, fitted.model.parameters.usable).indices)


def _read_amount(amount: float | None, start: _Set, model: Model) -> float:
    non_negative(None).check("amount", amount)
    if amount is None:
        return float(np.median(start.amounts)) if len(start.items) else 1.0
    if not AMOUNTS[0] <= amount <= AMOUNTS[1]:
        raise ValueError(f"amount must be from {AMOUNTS[0]:g} to {AMOUNTS[1]:g}, got {amount!r}.")
    if amount != 1 and model.structure.pooling in ("min", "max"):
        raise ValueError(f"amount has no meaning under pooling={model.structure.pooling!r}.")
    return float(amount)


def _candidates(
    start: _Set, incoming: Array, kept: Array, kinds: Any, dim: int
) -> Iterator[tuple[Array, Array]]:
    """Yield blocks of edits: the member's position, or the set's size for none; and the item."""
    asked = {kinds} if isinstance(kinds, str) else set(kinds)
    if not asked or not asked <= set(_KINDS):
        raise ValueError(f"kinds must hold some of {_KINDS}, got {reprlib.repr(kinds)}.")
    size, free = len(start.items), np.flatnonzero(~np.isin(start.items, kept))
    outgoing = np.append(free if "swap" in asked else free[:0], [size] * ("add" in asked))
    total = len(outgoing) * len(incoming)
    check_size(total * dim, MAX_DISTANCES, "numbers for the edits", "Pass allowed, keep or kinds.")
    if "remove" in asked and size > 1 and len(free):
        yield free, np.full(len(free), _NONE)
    for span in slices(total, max(size, _NUMBERS_AT_ONCE // dim)):
        item, member = np.divmod(np.arange(*span.indices(total)), len(outgoing))
        yield outgoing[member].astype(int), incoming[item]


class _Search:
    """The distances to ``goal`` of edits of ``start``."""

    def __init__(self, model: Model, start: _Set, goal: _Set, amount: float) -> None:
        self._model, self._start, self._goal = model, start, goal
        self._amount_by_position = np.append(start.amounts, amount)
        self._aim = self._unedited(goal, None)

    def amounts(self, out: Array, new: Array) -> Array:
        return np.where(new == _NONE, 0.0, self._amount_by_position[out])

    def before(self) -> float:
        return float(np.linalg.norm(self._unedited(self._start, None) - self._aim))

    def shortlist(
        self, edits: Iterator[tuple[Array, Array]], n: int, draws: Draws | None
    ) -> tuple[Array, Array, Array]:
        """Return the ``n`` most promising edits, and the distance after each."""
        best = [np.zeros(0, dtype=int), np.zeros(0, dtype=int), np.zeros(0), np.zeros(0)]
        for out, new in edits:
            distance = self._distances(out, new, self._aim, None)[0]
            cost = distance if draws is None else self._with_doubt(distance, out, new, draws)
            best = [np.append(*pair) for pair in zip(best, (out, new, distance, cost), strict=True)]
            if len(best[3]) > n:
                chosen = np.sort(np.argpartition(best[3], n)[:n])
                best = [column[chosen] for column in best]
        return best[0], best[1], best[2]

    def gains(self, out: Array, new: Array, draws: Draws) -> Array:
        """Return the gain of each edit under each draw, as (n_draws, n_edits)."""
        out, new = np.append(out, len(self._start.items)), np.append(new, _NONE)
        aim = self._unedited(self._goal, draws.shifts)
        at_once = max(len(self._start.items), _NUMBERS_AT_ONCE // draws.shifts[:, 0].size)
        found = np.hstack(
            [self._distances(out[s], new[s], aim, draws.shifts) for s in slices(len(out), at_once)]
        )
        return np.asarray(found[:, -1:] - found[:, :-1])

    def _with_doubt(self, distance: Array, out: Array, new: Array, draws: Draws) -> Array:
        """Estimate the ranking from each item's own variance, as if it moved a mean or sum."""
        start, structure = self._start, self._model.structure
        leaving = np.append(np.square(start.amounts) * draws.variances[start.items], 0.0)
        variance = leaving[out] + np.square(self.amounts(out, new)) * draws.variances[new]
        if structure.pooling != "sum":
            left = start.amounts.sum() - np.append(start.amounts, 0.0)[out]
            variance /= np.square(left + self.amounts(out, new))
        mean = np.sqrt(np.square(distance) + variance)
        return np.asarray(mean + _CAUTION * np.sqrt(variance / structure.dim))

    def _distances(self, out: Array, new: Array, aim: Array, shifts: Array | None) -> Array:
        added = np.maximum(new, 0), self.amounts(out, new)
        apart = edited_vectors(self._model, self._start, out, added, shifts) - aim
        return np.asarray(np.sqrt(np.einsum("sew,sew->se", apart, apart)))

    def _unedited(self, members: _Set, shifts: Array | None) -> Array:
        nothing = np.zeros(1, dtype=int), np.zeros(1)
        return edited_vectors(self._model, members, np.array([len(members.items)]), nothing, shifts)
