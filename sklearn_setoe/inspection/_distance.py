"""Each member's share of the distance between two sets."""

from __future__ import annotations

from itertools import permutations
from typing import Any

import numpy as np

from .._backend.inference import set_vectors
from .._backend.variants import growing_vectors
from .._data.arrays import Array, slices
from .._data.comparisons import Comparisons
from .._data.membership import Sets
from .._estimators.methods import fitted_record
from .._model.model import Model
from ._doubt import draws_of, flagged
from ._reading import labels_of, read_one

_MOST_EXACT = 7  # differing items, of which every order is tried
_ORDERS, _FEWEST_ORDERS, _MOST_STEPS = 1024, 16, 2**17
_NUMBERS_AT_ONCE = 2**20


def explain_distance(
    estimator: Any, a: Any, b: Any, *, comparisons: Comparisons | None = None
) -> Any:
    """Split the distance between two sets among their members.

    Give each set what it lacks of the other, one item at a time, and the distance falls to 0. An
    item's contribution is the fall at its step, averaged over the orders of the steps: its Shapley
    value. Past seven differing items, the average is over a fixed sample of orders.

    Parameters
    ----------
    estimator : fitted estimator
        The model.
    a, b : collection of items, dict of amounts, or str
        The two sets. A string is the name of a set in ``comparisons``.
    comparisons : Comparisons, default=None
        The answers that the model was fitted on. With them, poorly fixed sets are flagged too.

    Returns
    -------
    DataFrame
        A row for each ``item``, the largest share first. ``set`` is "a", "b" or "both".
        ``contribution`` adds up to the distance, and ``share`` to 1 (or to 0, with the distance).
        They are negative for an item that makes up for other differences, and 0 for one that
        is not ``known`` to the model. ``a_flagged`` and ``b_flagged`` mark a set that is made
        mostly of unknown or poorly fixed items. See :doc:`/edits`.
    """
    import pandas as pd

    fitted = fitted_record(estimator)
    model, draws = fitted.model, draws_of(fitted, comparisons)
    both = read_one(fitted, a, "a", comparisons), read_one(fitted, b, "b", comparisons)
    rows = fitted.match(*both)
    distance = np.linalg.norm(set_vectors(model, rows[0]) - set_vectors(model, rows[1]))
    items = np.union1d(rows[0].indices, rows[1].indices)
    items = items[model.parameters.usable[items]]
    values = _shapley_values(model, items, *(row[:, items].toarray()[0] for row in rows))

    labels = labels_of(fitted, *both)
    of_item = dict(zip(labels[items].tolist(), values, strict=True))
    in_a, in_b = map(_members, both)
    members = list(in_a | in_b)
    contribution = np.array([of_item.get(item, 0.0) for item in members])
    is_apart = distance > 1e-9 * np.abs(model.embedding[items]).max(initial=0.0)
    found = {
        "item": members,
        "set": [("both" if m in in_b else "a") if m in in_a else "b" for m in members],
        "contribution": contribution,
        "share": contribution / distance if is_apart else np.zeros(len(members)),
        "known": [item in of_item for item in members],
        "a_flagged": flagged(fitted, both[0], rows[0], draws)[0],
        "b_flagged": flagged(fitted, both[1], rows[1], draws)[0],
    }
    return pd.DataFrame(found).sort_values(
        "share", ascending=False, kind="stable", ignore_index=True
    )


def _members(one: Sets) -> dict[Any, None]:
    columns = one.matrix.indices.tolist()
    return dict.fromkeys(columns if one.names is None else (one.names[i] for i in columns))


def _shapley_values(model: Model, items: Array, a: Array, b: Array) -> Array:
    """Return the contribution of each of ``items``, of which the sets have amounts a and b."""
    if model.structure.pooling == "mean" and a.any() and b.any():
        # Only proportions count, so the two sets may be in different units.
        shared = (a > 0) & (b > 0)
        a, b = (x / x[shared if shared.any() else x > 0].mean() for x in (a, b))
    differing, values = np.flatnonzero(~np.isclose(a, b, rtol=1e-12, atol=0)), np.zeros(len(items))
    if not len(differing):
        return values
    if len(differing) <= _MOST_EXACT:
        orders = np.array(list(permutations(differing)))
    else:
        n = int(np.clip(_MOST_STEPS // len(differing), _FEWEST_ORDERS, _ORDERS))
        orders = np.random.default_rng(0).permuted(np.tile(differing, (n // 2, 1)), axis=1)
        orders = np.vstack([orders, orders[:, ::-1]])
    at_once = max(1, _NUMBERS_AT_ONCE // (len(differing) * model.structure.dim))
    for span in slices(len(orders), at_once):
        first, second = (
            growing_vectors(model, items, own, np.maximum(a, b) - own, orders[span])
            for own in (a, b)
        )
        falls = -np.diff(np.linalg.norm(first - second, axis=2))
        values += np.bincount(orders[span].ravel(), falls.ravel(), len(items))
    return values / len(orders)
