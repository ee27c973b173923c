"""Where an item's features say that it lies. The penalty pulls it there, and not to 0."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from torch import Tensor

from ..._data.arrays import Array
from ..._model import tuning
from ..._model.model import Model
from ..sparse import LinearMap
from ..study import Study
from .base import Parameter, Part, Path, Squares, Stage, State, Tensors
from .networks import layers, perceptron


@dataclass(frozen=True)
class FeaturePrior(Part):
    """Makes the size ``||x - f(features)||**2 / (1 - trust) + ||weights of f||**2 / trust``.

    An item without features keeps the plain size ``||x||**2``, whatever the trust.
    """

    trust: float = tuning.START_TRUST
    stage = Stage.PRIOR

    def predict(self, features: LinearMap, params: Tensors) -> Tensor:
        raise NotImplementedError

    def _own_size(self, params: Tensors) -> list[Squares]:
        raise NotImplementedError

    def forward(self, state: State, params: Tensors) -> None:
        assert state.features is not None
        residuals = state.vectors - self.predict(state.features, params)
        if state.has_features is not None:
            residuals = (state.vectors * (1 - self.trust) ** 0.5).lerp(
                residuals, state.has_features
            )
        state.size = [Squares(residuals, "item", 1 / (1 - self.trust)), *self._own_size(params)]

    def paths(self) -> list[Path]:
        return [Path("trust", tuning.MORE_TRUST, tuning.LESS_TRUST)]

    def _declared(self, parameter: Parameter, squared_inputs: Array | float) -> Parameter:
        """The curvature of such a parameter is that of half the size."""
        curvature = squared_inputs / (1 - self.trust) + 1 / self.trust
        return replace(parameter, penalty=0.0, curvature=lambda: curvature, only_in_size=True)


@dataclass(frozen=True)
class LinearPrior(FeaturePrior):
    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        weights = Parameter((len(study.feature_squares), model.structure.dim), "feature")
        return {"prior.w": self._declared(weights, study.feature_squares)}

    def predict(self, features: LinearMap, params: Tensors) -> Tensor:
        return features @ params["prior.w"]

    def _own_size(self, params: Tensors) -> list[Squares]:
        return [Squares(params["prior.w"], "feature", 1 / self.trust)]

    def user_parameters(self) -> dict[str, Any]:
        return {"encoder": "linear"}


@dataclass(frozen=True)
class NetworkPrior(FeaturePrior):
    hidden_size: int = 64
    hidden_penalty: float = 1.0  # on the first layer, beside the second; set for each run

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        squares = study.feature_squares
        declared = layers("prior", len(squares), self.hidden_size, model.structure.dim)
        return {
            name: self._declared(one, squares if name == "prior.w1" else 0.1 * len(study.items))
            for name, one in declared.items()
        }

    def for_run(self, model: Model, study: Study) -> Self:
        mean_square = float(np.square(model.embedding[study.items]).mean())
        return replace(self, hidden_penalty=tuning.HIDDEN_PENALTY * mean_square)

    def predict(self, features: LinearMap, params: Tensors) -> Tensor:
        return perceptron("prior", features, params)

    def _own_size(self, params: Tensors) -> list[Squares]:
        factors = {"w1": self.hidden_penalty, "b1": self.hidden_penalty, "w2": 1.0, "b2": 1.0}
        return [Squares(params[f"prior.{k}"], "shared", v / self.trust) for k, v in factors.items()]

    def user_parameters(self) -> dict[str, Any]:
        return {"encoder": "mlp", "hidden_size": self.hidden_size}
