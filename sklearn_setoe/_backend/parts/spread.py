"""Where each set's ``sigma`` comes from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._data.arrays import Array
from ..._model import tuning
from ..._model.model import Model
from ..._model.parameters import Parameters
from ..study import Study
from .base import Parameter, Part, Stage, State, Tensors, constant, normal
from .networks import layers, perceptron


@dataclass(frozen=True)
class Spread(Part):
    stage = Stage.SPREAD


@dataclass(frozen=True)
class MemberSpread(Spread):
    """The paper's Algorithm 1: the members' standard deviation, times a weight.

    The penalty on the items grows by ``1 + weight**2``. Otherwise small vectors with a large
    weight would escape it.
    """

    first_weight: float = 1.0
    learned: bool = True

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        def curvature() -> Any:
            squares = np.square(model.embedding[study.items])
            of_loss = 0.1 * tuning.CURVATURE * study.times_asked.sum() * squares.mean()
            return of_loss + 2 * model.structure.alpha * squares.sum() + study.mean_weight

        start = constant(self.first_weight)
        return {"spread_weight": Parameter((), "shared", start, 0.0, curvature, self.learned)}

    def for_run(self, model: Model, study: Study) -> Self | None:
        return self if study.has_spread else None

    def forward(self, state: State, params: Tensors) -> None:
        state.spread_factor = params["spread_weight"]


def spread_weight(model: Model) -> float:
    """Return the factor on ``sigma``: 0 without a spread, and 1 for a learned variance."""
    if (part := model.structure.find(MemberSpread)) is None:
        return float(model.structure.find(Spread) is not None)
    return abs(float(model.parameters.arrays.get("spread_weight", part.first_weight)))


def with_spread_weight(model: Model, weight: float, *, learned: bool) -> Model:
    """Give ``model`` the members' spread with this weight. A weight of 0 removes it."""
    if weight == 0:
        parameters = model.parameters.without(["spread_weight"])
        return replace(
            model, structure=model.structure.without(MemberSpread), parameters=parameters
        )
    parameters = model.parameters.with_array("spread_weight", np.array(weight), "shared")
    return replace(model, parameters=parameters).with_part(MemberSpread(weight, learned))


@dataclass(frozen=True)
class NetworkSpread(Spread):
    """The paper's section 3.4: a network of ``mu``."""

    hidden_size: int

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        return layers("variance", model.structure.dim, self.hidden_size, model.structure.dim)

    def forward(self, state: State, params: Tensors) -> None:
        state.sigma = state.magnitude(perceptron("variance", state.mu, params))

    def user_parameters(self) -> dict[str, Any]:
        return {"variance": "network", "hidden_size": self.hidden_size}


@dataclass(frozen=True)
class ItemSpread(Spread):
    """The paper's section 2.2: each item has a Gaussian, and their mean is their barycentre."""

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        start = normal(study.start_deviation(model.structure))
        return {"item_sigma": Parameter((model.structure.dim,), "item", start)}

    def forward(self, state: State, params: Tensors) -> None:
        state.sigma = state.pool(state.magnitude(params["item_sigma"]))

    def for_new_items(self, parameters: Parameters) -> dict[str, Array]:
        return {
            "item_sigma": np.abs(parameters.arrays["item_sigma"][parameters.known]).mean(axis=0)
        }

    def user_parameters(self) -> dict[str, Any]:
        return {"variance": "item"}
