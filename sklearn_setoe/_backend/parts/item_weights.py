"""How much each item counts in its sets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._model import tuning
from ..._model.model import Model
from ..._model.parameters import Parameters
from ..study import Study
from .base import Parameter, Part, Path, Stage, State, Tensors


@dataclass(frozen=True)
class ItemWeights(Part):
    """A positive weight for each item. ``penalty`` is on the squares of their logarithms."""

    penalty: float = tuning.WEIGHT_PENALTY
    stage = Stage.WEIGH

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        def curvature() -> Any:
            # A weight moves its sets by about the length of an item vector.
            length = np.square(model.embedding[study.items]).mean() * model.structure.dim
            exposure = study.exposure(model.structure.pooling)
            return tuning.CURVATURE * exposure * length + 2 * self.penalty

        return {"log_weight": Parameter((1,), "item", penalty=self.penalty, curvature=curvature)}

    def forward(self, state: State, params: Tensors) -> None:
        state.member_weights = params["log_weight"].exp()

    def for_weight(self, weight: float) -> Self:
        return replace(self, penalty=self.penalty * weight)

    def paths(self) -> list[Path]:
        looser = np.multiply(self.penalty, tuning.LOOSER_WEIGHTS)
        return [Path("penalty", (), looser, tuning.LOOSER_WEIGHTS_MARGIN)]

    def other_starts(self) -> list[tuple[Self, float]]:
        return [(self.for_weight(tuning.FREE_WEIGHTS), tuning.FREE_WEIGHTS_MARGIN)]

    def user_parameters(self) -> dict[str, Any]:
        return {"learn_weights": True}

    def attributes(self, parameters: Parameters) -> dict[str, Any]:
        return {"item_weights_": np.exp(parameters.arrays["log_weight"][:, 0], dtype=float)}
