"""A small network that bends the space of sets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from ..._model import tuning
from ..._model.model import Model
from ..._model.parameters import Parameters
from ..study import Study
from .base import Parameter, Part, State, Tensors, constant, normal
from .networks import layers, perceptron


@dataclass(frozen=True)
class ResidualNetwork(Part):
    """Adds a perceptron of ``[mu, sigma]`` to them, for answers that no pooling explains.

    It starts as no change. ``scale`` is the typical size of a coordinate, and ``penalty`` the
    factor on the squares of its weights.
    """

    scale: float
    penalty: float
    hidden_size: int = tuning.NETWORK_HIDDEN_SIZE

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        def curvature() -> float:
            return float(
                tuning.NETWORK_CURVATURE * study.times_asked.sum() * self.scale**2
                + 2 * self.penalty
            )

        width = 2 * model.structure.dim
        declared = layers(
            "residual", width, self.hidden_size, width, penalty=self.penalty, curvature=curvature
        )
        starts = {"w1": normal(np.sqrt(1 / width)), "w2": constant(0.0), "b2": constant(0.0)}
        return {k: replace(v, start=starts.get(k[-2:], v.start)) for k, v in declared.items()}

    def forward(self, state: State, params: Tensors) -> None:
        both = torch.cat([state.mu, 0 * state.mu if state.sigma is None else state.sigma], dim=1)
        change = perceptron("residual", both / self.scale, params)
        state.mu, signed = both.add(change, alpha=self.scale).chunk(2, dim=1)
        state.sigma = state.magnitude(signed)

    def attributes(self, parameters: Parameters) -> dict[str, Any]:
        return {"has_network_": True}
