"""The sets that lie closest to one set."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._backend.inference import set_vectors
from .._data.arguments import integer_in
from .._data.comparisons import Comparisons
from .._estimators.methods import fitted_record, read_as_fitted
from ._doubt import draws_of, flagged
from ._reading import read_one


def nearest_sets(
    estimator: Any, query: Any, sets: Any, n: int = 5, *, comparisons: Comparisons | None = None
) -> Any:
    """Find the sets that are closest to one set.

    Parameters
    ----------
    estimator : fitted estimator
        The model.
    query : collection of items, dict of amounts, or str
        One set. A string is the name of one of ``sets``, which is then left out of the result.
    sets : collection of sets, Comparisons or None
        The sets to search, in any form of :ref:`sets`. None makes each item its own set.
    n : int, default=5
        The most rows to return.
    comparisons : Comparisons, default=None
        The answers that the model was fitted on. With them, poorly fixed sets are flagged too.

    Returns
    -------
    DataFrame
        The closest first: the ``set``, by name or else by row number, and its ``distance``.
        ``flagged`` and ``query_flagged`` mark a set that is made mostly of unknown or poorly
        fixed items. See :doc:`/edits`.
    """
    import pandas as pd

    integer_in(1).check("n", n)
    fitted, among = fitted_record(estimator), read_as_fitted(estimator, sets)
    one = read_one(fitted, query, "query", among)
    own, others = fitted.match(one, among)
    distances = np.linalg.norm(
        set_vectors(fitted.model, others) - set_vectors(fitted.model, own), axis=1
    )
    names = np.arange(len(among)) if among.set_names is None else among.set_names
    order = np.argsort(distances, kind="stable")
    if sets is None:
        names, order = fitted.items.to_array(), order[fitted.model.parameters.usable[order]]
    if isinstance(query, str):
        order = order[names[order] != query]
    rows, draws = np.sort(order[:n]), draws_of(fitted, comparisons)
    found = {
        "set": names[rows],
        "distance": distances[rows],
        "flagged": flagged(fitted, among.take(rows), others[rows], draws),
        "query_flagged": flagged(fitted, one, own, draws)[0],
    }
    return pd.DataFrame(found).sort_values("distance", kind="stable", ignore_index=True)
