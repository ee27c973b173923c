"""Each participant's weights on the axes, and the turn of the map that suits them.

These parts exist only while participants are fitted. A finished model holds the turned map, and
keeps the weights beside it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..._data.arrays import Array
from ..._model import tuning
from ..._model.model import Model
from ..runtime import isolated, to_tensor
from ..study import Study
from .base import Parameter, Part, Stage, State, Tensors


def log_squared_weights(params: Tensors) -> Tensor:
    """Scale each person's weights to a mean square of 1: a free scale would dodge the penalty."""
    squares = (params["axis_shifts"] + 1).square() + 1e-6
    return (squares / squares.mean(dim=1, keepdim=True)).log()


def _rotation(params: Tensors) -> Tensor:
    return torch.matrix_exp(params["axis_turn"] - params["axis_turn"].T)


@dataclass(frozen=True)
class AxisWeights(Part):
    """Declares how far each weight is from 1. The loss of ``PersonalProblem`` applies them."""

    n_participants: int
    penalty: float

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        def curvature() -> Array:
            answers, dim = study.answers, model.structure.dim
            assert answers.participant is not None
            counts = np.bincount(answers.participant + 1, answers.weights, self.n_participants + 1)
            return tuning.AXIS_CURVATURE / dim * counts[1:, None] + 2 * self.penalty

        shape = self.n_participants, model.structure.dim
        return {"axis_shifts": Parameter(shape, penalty=self.penalty, curvature=curvature)}


@dataclass(frozen=True)
class AxisTurn(Part):
    """Rotates all items at once. Item by item, the map would find the people's axes slowly."""

    stage = Stage.WEIGH

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        curvature = tuning.TURN_CURVATURE * study.times_asked.sum() / model.structure.dim
        shape = (model.structure.dim,) * 2
        return {"axis_turn": Parameter(shape, penalty=0.0, curvature=lambda: curvature)}

    def forward(self, state: State, params: Tensors) -> None:
        state.vectors = state.vectors @ _rotation(params)


def _tensors(model: Model, name: str) -> Tensors:
    return {name: to_tensor(model.parameters.arrays[name], np.float64, "cpu")}


def axis_weights(model: Model) -> Array:
    with isolated("cpu"):
        return (log_squared_weights(_tensors(model, "axis_shifts")) / 2).exp().numpy()


def with_axis_weights(model: Model, weights: Array, penalty: float) -> Model:
    """Give ``model`` both parts, starting from these weights."""
    turn = model.parameters.arrays.get("axis_turn", np.zeros((model.structure.dim,) * 2))
    parameters = model.parameters.with_array("axis_shifts", weights - 1, "shared")
    model = replace(model, parameters=parameters.with_array("axis_turn", turn, "shared"))
    return model.with_part(AxisTurn()).with_part(AxisWeights(len(weights), penalty))


def turned(model: Model, declared: dict[str, Parameter]) -> Model:
    """Rotate the parameters themselves, and drop both parts."""
    with isolated("cpu"):
        rotation = _rotation(_tensors(model, "axis_turn")).numpy().astype(np.float32)
    parameters = model.parameters.without(["axis_shifts", "axis_turn"])
    for name in {"embedding", *(name for name, one in declared.items() if one.rotates)}:
        values = parameters.arrays[name] @ rotation
        parameters = parameters.with_array(name, values, parameters.axes[name])
    structure = model.structure.without(AxisWeights).without(AxisTurn)
    return replace(model, structure=structure, parameters=parameters)
