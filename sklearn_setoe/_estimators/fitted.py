"""All that a fit leaves behind, in one record."""

from __future__ import annotations

import reprlib
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._backend.inference import distance_gaps, personal_gaps, placed_by_features, set_vectors
from .._backend.parts.spread import spread_weight
from .._data.arrays import Array, renumber
from .._data.features import Scaler, read_features
from .._data.items import Items, UnknownItemWarning
from .._data.keys import set_keys
from .._data.membership import Layout, Sets
from .._data.participants import places_among
from .._data.sets import read_sets
from .._data.tables import AsFitted
from .._model.model import Model
from .._model.participants import Participants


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
    participants: Participants | None = None

    @property
    def participant_names(self) -> list[Any] | None:
        return self.participants.names if self.participants else None

    def attributes(self) -> dict[str, Any]:
        """Return the estimator's public attributes. None stands for one that it lacks."""
        model = self.model
        found = {
            "embedding_": model.embedding,
            "items_": self.items.to_array(),
            "alpha_": model.structure.alpha,
            "spread_weight_": spread_weight(model),
            "pooling_": model.structure.pooling,
            "has_network_": False,
            "n_iter_": len(self.curve),
            "loss_curve_": self.curve,
            "n_features_in_": self.width,
            "feature_names_in_": self.columns,
        }
        if people := self.participants:
            found |= {
                "participants_": people.to_array(),
                "participant_weights_": people.weights,
                "participant_lapse_": people.lapse,
            }
        for part in model.structure.parts:
            found |= part.attributes(model.parameters)
        return found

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
        given = read_features(
            item_features, named=self.items.names is not None, dim=self.model.structure.dim
        )
        items = self.items.extended(given.owners)
        model = replace(self.model, parameters=self.model.parameters.with_items(items.count))
        return replace(
            self, model=placed_by_features(model, self.scaler(given, items)), items=items
        )

    def match(self, *collections: Sets) -> list[csr_array]:
        """Return membership matrices over the model's items, warning once of others."""
        known = self.model.parameters.usable
        unknown = set().union(*(self.items.unknown(sets, known) for sets in collections))
        if unknown:
            warnings.warn(
                f"{len(unknown)} item(s) that no training answer touched are left out "
                f"of their sets: {reprlib.repr(unknown)}. A set with no other item "
                "sits at the origin.",
                UnknownItemWarning,
                stacklevel=4,
            )
        return [self.items.membership(sets) for sets in collections]

    def as_seen_by(self, participant: Any, table: Array) -> Array:
        """Scale the axes of ``mu`` or ``[mu, sigma]`` as this person does. None is the group."""
        if participant is None:
            return table
        if (people := self.participants) is None:
            raise ValueError("participant= needs a model that was fitted with individual=True.")
        if (place := places_among([participant], people.names)[0]) < 0:
            raise ValueError(
                f"participant={reprlib.repr(participant)} is not one of participants_, "
                f"{reprlib.repr(people.names)}. Pass one of those, or None for the group's map."
            )
        return table * np.resize(people.weights[place], table.shape[1])

    def gaps(self, sets: Sets, rows: Array, who: Array | None = None) -> Array:
        """Return ``D_IK - D_IJ`` for each row of set numbers.

        ``who`` has the place of each row's person among the participants, or -1 for a stranger.
        """
        asked, rows = renumber(rows, len(sets))
        (membership,) = self.match(sets.take(asked))
        if who is None or self.participants is None or self.participants.penalty is None:
            return distance_gaps(self.model, membership, rows)
        table = set_vectors(self.model, membership)
        return personal_gaps(table, rows, self.model.structure, self.participants.weights, who)

    def probabilities(self, sets: Sets, rows: Array, who: Array | None = None) -> Array:
        """Return the probability that the first pair of each row is called closer."""
        gaps, n_new = self.gaps(sets, rows, who), np.zeros((), dtype=int)
        if len(seen := self.model.history.set_keys):
            keys = set_keys(self.items.membership(sets))
            is_new = seen.take(np.searchsorted(seen, keys), mode="clip") != keys
            n_new = np.count_nonzero(is_new[rows], axis=1) if is_new.any() else n_new
        of_group = self.model.calibration.probability(gaps, n_new)
        if who is None or self.participants is None:
            return of_group
        return np.where(who < 0, of_group, self.participants.probability(gaps, n_new, who))

    def frame(self) -> Any:
        import pandas as pd

        index = pd.Index(self.items.to_array(), name="item")
        return pd.DataFrame(self.model.embedding.copy(), index=index).add_prefix("dim_")
