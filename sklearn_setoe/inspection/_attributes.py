"""The directions in a map along which known attributes of the items grow."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict

from .._data.arguments import integer_in, local_generator
from .._data.arrays import Array
from .._estimators.item_tables import shared_items
from .._estimators.points import read_points

_LEAST_ITEMS, _MOST_CLASSES = 5, 50
_PENALTIES = np.logspace(-5, 1, 13)  # beside the summed squares of one coordinate


def attribute_directions(estimator: Any, table: Any, *, cv: int = 10, random_state: Any = 0) -> Any:
    """Find the direction in which each attribute of the items grows, and how well it fits.

    Each attribute is a ridge regression on the item vectors. Draw the result with
    :func:`~sklearn_setoe.plotting.attribute_arrows`. It needs pandas. See :doc:`/axes`.

    Parameters
    ----------
    estimator : fitted estimator, or DataFrame or array-like of shape (n_items, dim)
        The map.
    table : DataFrame, Series or dict of columns
        A column for each attribute, indexed by item. An item may be absent or NaN. A column of
        classes becomes one attribute for each class, named "column=class".
    cv : int, default=10
        Number of folds of items, or one for each item if they are fewer.
    random_state : int, RandomState or None, default=0
        The seed of the folds.

    Returns
    -------
    DataFrame of shape (n_attributes, dim + 2)
        The unit direction in ``dim_0``, ``dim_1``...; ``r2``, the share of the variance that is
        explained in held-out items, about 0 or below for an attribute that the map does not
        hold; and ``n_items``.

    Examples
    --------
    >>> from sklearn_setoe.inspection import attribute_directions
    >>> points = [[0, 0], [1, 3], [2, 1], [3, 2], [4, 0], [5, 3]]
    >>> found = attribute_directions(points, {"size": [0, 2, 4, 6, 8, 10]})
    >>> found.loc["size", ["dim_0", "r2"]].round(2).tolist()
    [1.0, 1.0]
    """
    import pandas as pd

    integer_in(2).check("cv", cv)
    points, frame = read_points(estimator, "estimator"), pd.DataFrame(table)
    is_array = isinstance(table, list | np.ndarray)
    labels = None if is_array else frame.index.tolist()
    rows, table_rows = shared_items(points, labels, len(frame), "table", _LEAST_ITEMS)
    seed, names, found = int(local_generator(random_state).integers(2**31)), [], []
    for name, values in _attributes(frame.iloc[table_rows]):
        given = ~np.isnan(values)
        X, y = points.values[rows[given]], values[given]
        if len(y) < _LEAST_ITEMS or not np.isfinite(y).all() or not np.ptp(y):
            raise ValueError(
                f"The attribute {name!r} needs finite values, not all equal, for at least "
                f"{_LEAST_ITEMS} of the model's items. Drop that column."
            )
        ridge = RidgeCV(_PENALTIES * (len(X) * X.var(axis=0).mean() or 1.0))
        folds = KFold(min(cv, len(y)), shuffle=True, random_state=seed)
        r2 = r2_score(y, cross_val_predict(ridge, X, y, cv=folds))
        slope = ridge.fit(X, y).coef_
        names.append(name)
        found.append([*slope / (np.linalg.norm(slope) or 1.0), r2, len(y)])
    columns = [*(f"dim_{i}" for i in range(points.values.shape[1])), "r2", "n_items"]
    return pd.DataFrame(found, pd.Index(names, name="attribute"), columns)


def _attributes(frame: Any) -> Iterator[tuple[Any, Array]]:
    """Yield the name and the numbers of each column, or of each class in it."""
    import pandas as pd

    for name, column in frame.infer_objects().items():
        numbers, missing = pd.to_numeric(column.astype(object), errors="coerce"), column.isna()
        is_text = numbers.isna() & ~missing
        if not (is_text.any() or isinstance(column.dtype, pd.CategoricalDtype)):
            yield name, numbers.to_numpy(dtype=float, na_value=np.nan)
            continue
        classes = sorted(column.dropna().unique(), key=str)
        if 0 < is_text.sum() < numbers.notna().sum():
            raise ValueError(
                f"The column {name!r} holds numbers and also {column[is_text].iloc[0]!r}. Write "
                "a missing value as NaN, or for classes use astype('category')."
            )
        if len(classes) > min(_MOST_CLASSES, len(column) // 2):
            raise ValueError(
                f"The column {name!r} has {len(classes)} classes among {len(column)} items, which "
                "is too many. If it names the items, make it the index, and otherwise drop it."
            )
        for label in classes:
            yield f"{name}={label}", np.where(missing, np.nan, column.isin([label]))
