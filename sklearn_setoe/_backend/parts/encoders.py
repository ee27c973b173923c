"""Where the item vectors come from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..._model import tuning
from ..._model.model import Model
from ..study import Study
from .base import Parameter, Part, Stage, State, Tensors, normal
from .networks import layers, perceptron
from .priors import FeaturePrior

_CODE_SIZE = 64  # of the paper's fixed N(0, I) input of each item


@dataclass(frozen=True)
class ItemTable(Part):
    """A free vector for each item. ``State.vectors`` starts as these."""

    stage = Stage.ENCODE

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        structure, prior = model.structure, model.structure.find(FeaturePrior)
        marks: Any = 1 if study.has_features is None else study.has_features
        pull = 2 * structure.alpha / (1 - prior.trust * marks if prior else 1)
        table = Parameter(
            (structure.dim,),
            "item",
            normal(study.start_deviation(structure)),
            penalty=0.0,  # it is penalised as State.size
            curvature=lambda: tuning.CURVATURE * study.exposure(structure.pooling) + pull,
            rotates=True,
        )
        return {"embedding": table}


@dataclass(frozen=True)
class CodeNetwork(Part):
    """The paper's encoder: a perceptron of a fixed random code for each item."""

    hidden_size: int
    stage = Stage.ENCODE

    def parameters(self, model: Model, study: Study) -> dict[str, Parameter]:
        codes = Parameter((_CODE_SIZE,), "item", normal(1.0), penalty=0.0, trained=False)
        sizes = _CODE_SIZE, self.hidden_size, model.structure.dim
        return {"codes": codes} | layers("encoder", *sizes, penalty=0.0, rotates=True)

    def forward(self, state: State, params: Tensors) -> None:
        state.vectors = perceptron("encoder", params["codes"], params)

    def user_parameters(self) -> dict[str, Any]:
        return {"encoder": "mlp", "hidden_size": self.hidden_size}
