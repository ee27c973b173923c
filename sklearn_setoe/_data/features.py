"""Reading the items' features, and putting their columns on one scale."""

from __future__ import annotations

import reprlib
import warnings
from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse, vstack
from sklearn.utils import check_array

from .arrays import Array, in_use
from .items import Items
from .limits import MAX_ENTRIES, MAX_PARAMETERS, check_size
from .membership import Sets, singletons
from .sets import read_sets


class MissingFeaturesWarning(UserWarning):
    """``item_features`` omits some items, which are placed by their answers alone."""


class Features(NamedTuple):
    """Scaled features, with a row for every item, and the items that were ``given`` one."""

    values: csr_array
    given: Array


@dataclass(frozen=True)
class ItemFeatures:
    """Unscaled features. They have no ``__len__``, so cross-validation never slices them."""

    values: csr_array
    owners: Sets  # the item of each row, as a set of one
    columns: list[str] | None
    keyed: bool = False  # whether each row names its item
    may_be_cut: bool = False  # whether it has the length that cross-validation would leave

    def check_cover(self, items: Items, membership: csr_array) -> None:
        """Warn of members of sets that keyed features omit, and raise if others do."""
        members = in_use(membership.indices, items.count)
        missing = np.setdiff1d(members, items.membership(self.owners).indices, assume_unique=True)
        if len(missing) == 0:
            return
        listed = reprlib.repr(items.to_array()[missing].tolist())
        if self.keyed and not self.may_be_cut:
            warnings.warn(
                f"item_features has no row for {len(missing)} of the {len(members)} items in the "
                f"sets: {listed}. They are placed by their answers alone.",
                MissingFeaturesWarning,
                stacklevel=3,
            )
            return
        advice = "Pass a row for each item, or to omit some, a dict by item."
        if self.may_be_cut:
            advice = (
                "It is exactly as long as X. Cross-validation cuts a fit parameter of that length: "
                "if that happened, add a spare row, or use SetOrdinalEmbeddingCV. If you mean to "
                "omit those items, pass a dict by item, such as frame.T.to_dict('list')."
            )
        raise ValueError(
            f"item_features has too few rows: {len(self.owners)}, and none for "
            f"{len(missing)} item(s): {listed}. {advice}"
        )


def read_features(features: Any, *, named: bool, dim: int = 1, X: Any = None) -> ItemFeatures:
    """Read the features of items that are ``named``, or else are row numbers, in a fit to ``X``."""
    if isinstance(features, ItemFeatures):
        return features
    keys, columns, values = None, None, features
    if isinstance(features, Mapping):
        keys, values = list(features), list(features.values())
        if values and issparse(values[0]):
            values = vstack([row.reshape(1, -1) for row in values])
    elif hasattr(features, "columns") and hasattr(features, "index"):
        keys = features.index.tolist()
        if all(isinstance(name, str) for name in features.columns):
            columns = list(features.columns)
        if hasattr(features, "sparse"):
            values = features.sparse.to_coo()
    if named != (bool(keys) and all(isinstance(key, str) for key in keys or ())):
        raise ValueError(
            "The items are strings, so item_features must say whose each row is. Pass a dict "
            "by item name, or a DataFrame with the names as its index."
            if named
            else "The items are integers, but item_features is keyed by strings. Key it alike."
        )
    _check_shape(values, dim)
    try:
        values = csr_array(check_array(values, accept_sparse="csr", dtype=np.float64), copy=True)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"item_features must hold an equally long row of finite numbers for each item. {error}"
        ) from error
    values.sum_duplicates()
    values.eliminate_zeros()
    n_rows, is_dict = values.shape[0], isinstance(features, Mapping)
    may_be_cut = not is_dict and n_rows == _length(X)
    if keys is None:
        return ItemFeatures(values, singletons(n_rows), columns, False, may_be_cut)
    if len(set(keys)) < len(keys):
        raise ValueError("item_features has two rows for one item. Keep one of them.")
    # The index that pandas gives a frame by default only counts its rows.
    keyed = is_dict or features.index.name is not None or keys != list(range(n_rows))
    return ItemFeatures(values, read_sets([[key] for key in keys]), columns, keyed, may_be_cut)


def _length(X: Any) -> int | None:
    if issparse(X):
        return int(X.shape[0])
    return len(X) if isinstance(X, Sized) else None


def _check_shape(values: Any, dim: int) -> None:
    """Refuse features that are too large, before they are converted."""
    shape: Any = getattr(values, "shape", ())
    if isinstance(values, list | tuple) and values and isinstance(values[0], Sized):
        shape = len(values), len(values[0])
    if len(shape) == 2:
        n_values = values.nnz if issparse(values) else shape[0] * shape[1]
        advice = "Keep fewer columns, or if most values are 0, pass a sparse matrix."
        check_size(n_values, MAX_ENTRIES, "values of item_features", advice)
        what = "numbers for the items and the columns of item_features"
        check_size(sum(shape) * dim, MAX_PARAMETERS, what, "Keep fewer columns, or lower dim.")


@dataclass(frozen=True)
class Scaler:
    """Gives each column the same range, and a row a mean square of 1 about the mean.

    Only columns that are mostly nonzero are centred, so that sparse ones stay sparse.
    """

    offset: Array
    factor: Array
    columns: list[str] | None

    @classmethod
    def of(cls, features: ItemFeatures) -> Scaler:
        values = features.values
        n_rows, n_columns = values.shape
        mean = values.sum(axis=0) / n_rows
        span = (values.max(axis=0) - values.min(axis=0)).toarray().ravel()
        factor = np.divide(1.0, span, out=np.zeros(n_columns), where=span > 0)
        n_nonzero = np.bincount(values.indices, minlength=n_columns)
        squares = np.square((values.data - mean[values.indices]) * factor[values.indices]).sum()
        squares += ((n_rows - n_nonzero) * np.square(mean * factor)).sum()
        factor /= np.sqrt(squares / n_rows) or 1.0
        return cls(np.where(2 * n_nonzero > n_rows, mean, 0.0), factor, features.columns)

    def __call__(self, features: ItemFeatures, items: Items) -> Features:
        """Return the scaled features, with a row for each of ``items``."""
        values = features.values
        names_differ = None not in (self.columns, features.columns) and (
            self.columns != features.columns
        )
        if values.shape[1] != len(self.factor) or names_differ:
            raise ValueError(
                f"item_features must have the {len(self.factor)} columns that it had in fit, "
                f"in the same order. It has {reprlib.repr(features.columns or values.shape[1])}."
            )
        offsets = csr_array(np.ones((values.shape[0], 1))) @ csr_array(self.offset[None])
        scaled = csr_array(values - offsets)
        scaled.data *= self.factor[scaled.indices]
        owners = items.membership(features.owners)
        given = np.bincount(owners.indices, minlength=items.count) > 0
        return Features(csr_array(owners.T @ scaled), given)
