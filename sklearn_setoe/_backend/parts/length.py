"""Sets compared by their direction alone."""

from __future__ import annotations

from dataclasses import dataclass

from torch.nn.functional import normalize

from .base import Part, State, Tensors


@dataclass(frozen=True)
class FixedLength(Part):
    """Scales each set's mean to ``length``. An empty set stays at the origin."""

    length: float

    def forward(self, state: State, params: Tensors) -> None:
        state.mu = self.length * normalize(state.mu, dim=1)
