"""The penalty on a model's parameters."""

from __future__ import annotations

from dataclasses import dataclass

from torch import Tensor

from .._records import PER_ITEM, Model
from .networks import Tensors
from .prior import Prior


@dataclass(frozen=True)
class Penalty:
    """``alpha * (1 + spread_weight**2) * size``, plus the squares of the other parameters.

    The size of the vectors is ``||x||**2``. With features it is
    ``||x - encoder(features)||**2 / (1 - trust) + ||encoder||**2 / trust``. The factor keeps
    a large spread on small vectors from dodging the penalty.

    A mini-batch bears ``item_share`` of each item's penalty and ``share`` of the rest, so
    that the objectives of an epoch's batches add up to that of all answers.
    """

    prior: Prior | None = None
    item_share: Tensor | None = None
    share: float = 1.0

    def add(
        self, model: Model, vectors: Tensor, params: Tensors, value: Tensor, gradients: Tensors
    ) -> None:
        """Add to ``value`` and ``gradients``, whose "embedding" is that of ``vectors``."""
        for name, gradient in gradients.items():
            strength = model.weight_penalty if name == "log_weight" else model.alpha
            if strength and name not in ("embedding", "spread_weight"):
                pull = self._borne(name, params[name])
                gradient.add_(pull, alpha=2 * strength)
                value.add_((pull * params[name]).sum(), alpha=strength)
        if not model.alpha:
            return
        size, halves = self.size(model, vectors, params)
        if "spread_weight" in gradients:
            weight = params["spread_weight"]
            gradients["spread_weight"].addcmul_(weight, size, value=2 * model.alpha)
            factor = weight.square().add_(1.0)
            size, halves = size * factor, {name: half * factor for name, half in halves.items()}
        value.add_(size, alpha=model.alpha)
        gradients["embedding"].add_(halves.pop("embedding"), alpha=2 * model.alpha)
        gradients.update({name: half * (2 * model.alpha) for name, half in halves.items()})

    def size(self, model: Model, vectors: Tensor, params: Tensors) -> tuple[Tensor, Tensors]:
        """Return the size of the vectors, and half of each of its gradients."""
        if self.prior is None:
            pull = self._borne("embedding", vectors)
            return (pull * vectors).sum(), {"embedding": pull}
        expected, pullback = self.prior.predict(params)
        departure = vectors - expected
        pull = self._borne("embedding", departure) / (1 - model.trust)
        size, halves = (pull * departure).sum(), Tensors()
        pullback(-pull, halves)
        for name, half in halves.items():
            own = params[name] * (self.share / model.trust)
            if name in ("prior.w1", "prior.b1"):  # they have no unit, and borrow the vectors'
                own *= params["hidden_unit"]
            half.add_(own)
            size = size + (own * params[name]).sum()
        return size, halves | {"embedding": pull}

    def _borne(self, name: str, values: Tensor) -> Tensor:
        if name not in PER_ITEM:
            return values * self.share
        return values if self.item_share is None else values * self.item_share
