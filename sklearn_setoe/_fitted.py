"""All that a fit leaves behind, in one record."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._backend import placed_by_features
from ._input.features import Scaler, read_features
from ._input.items import Items
from ._input.membership import Layout, Sets
from ._input.sets import read_sets
from ._input.tables import AsFitted
from ._records import Array, Model


@dataclass(frozen=True)
class Fitted:
    """A model, its objective at each iteration, and how its input was read."""

    model: Model
    curve: list[float]
    items: Items
    scaler: Scaler | None
    layout: Layout
    width: int | None
    columns: Array | None
    target_type: str | None

    def attributes(self) -> dict[str, Any]:
        """Return the estimator's public attributes. None stands for one that it lacks."""
        model, log_weight = self.model, self.model.extra.get("log_weight")
        return {
            "embedding_": model.embedding,
            "items_": self.items.to_array(),
            "item_weights_": None if log_weight is None else np.exp(log_weight[:, 0], dtype=float),
            "alpha_": model.alpha,
            "spread_weight_": model.spread_weight,
            "pooling_": model.pooling,
            "n_iter_": len(self.curve),
            "loss_curve_": self.curve,
            "n_features_in_": self.width,
            "feature_names_in_": self.columns,
        }

    def read(self, X: Any) -> Sets:
        """Read sets in the way that the fit read its own."""
        width = self.width if self.layout == "membership" else None
        items = self.items
        fitted = AsFitted(self.layout, width or items.count, items.names)
        sets = read_sets(X, fitted)
        bare = sets.layout == "membership" and sets.names is None and sets.width == width
        if bare and items.names is not None and self.columns is not None:
            return replace(sets, names=self.columns.tolist(), columns=self.columns)
        return sets

    def with_features(self, item_features: Any) -> Fitted:
        """Add the items of these features, and place those that no answer touched."""
        if self.scaler is None:
            raise ValueError(
                "This model was fitted without item_features, or with encoder='table', so it "
                "cannot read them. Pass them to fit too."
            )
        given = read_features(item_features, named=self.items.names is not None, dim=self.model.dim)
        items = self.items.extended(given.owners)
        model = placed_by_features(self.model.with_items(items.count), self.scaler(given, items))
        return replace(self, model=model, items=items)

    def frame(self) -> Any:
        import pandas as pd

        index = pd.Index(self.items.to_array(), name="item")
        return pd.DataFrame(self.model.embedding.copy(), index=index).add_prefix("dim_")
