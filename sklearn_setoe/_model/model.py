"""A whole model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from .._data.arrays import Array
from .calibration import Calibration
from .history import History
from .parameters import Parameters
from .rating_scale import RatingScale
from .structure import Structure


@dataclass(frozen=True)
class Model:
    """All that places a set and scores an answer."""

    structure: Structure
    parameters: Parameters
    calibration: Calibration = field(default_factory=Calibration)
    history: History = field(default_factory=History)
    rating_scale: RatingScale | None = None  # after a fit to rated pairs

    @property
    def embedding(self) -> Array:
        return self.parameters.embedding

    @property
    def has_answers(self) -> bool:
        """Whether it was fitted on answers. Only then do its parts include an encoder."""
        return any(part.stage.name == "ENCODE" for part in self.structure.parts)

    def changed(self, **fields: Any) -> Model:
        """Return a copy in whose structure these fields differ."""
        return replace(self, structure=replace(self.structure, **fields))

    def with_part(self, part: Any) -> Model:
        return replace(self, structure=self.structure.with_part(part))

    def with_embedding(self, embedding: Array) -> Model:
        return replace(self, parameters=self.parameters.with_array("embedding", embedding, "item"))


@dataclass(frozen=True)
class Solution:
    """A model, and the objective after each iteration that led to it."""

    model: Model
    curve: list[float]
    converged: bool
