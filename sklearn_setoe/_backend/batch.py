"""A model's objective and gradient on some answers: all of them, or a mini-batch."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from .._records import Answers, Array, Model
from .gaussians import set_features
from .losses import SMOOTHING
from .networks import Tensors, perceptron
from .objective import AnswerLoss
from .pooling import Pooling
from .runtime import to_tensor


def encode(params: Tensors) -> tuple[Tensor, Callable[[Tensor, Tensors], object]]:
    """Return the item vectors, and the map that stores their parameters' gradients."""
    if "embedding" in params:
        return params["embedding"], lambda gradient, found: found.update(embedding=gradient)
    return perceptron("encoder", params["codes"], params)


class Batch:
    """Answers on a device, with only the sets and items that they touch.

    The objective is the weighted sum of the answers' losses plus ``alpha`` times
    ``(1 + spread_weight**2) * ||vectors||**2``, plus ``alpha`` times the squares of
    the parameters of a learned variance. Otherwise a large spread on small
    vectors would dodge the penalty.

    A mini-batch bears ``item_share`` of each item's penalty and ``share`` of the rest, so
    that the objectives of an epoch's batches add up to that of all answers.
    """

    def __init__(
        self,
        pooling: Pooling,
        loss: AnswerLoss,
        item_share: Tensor | None = None,
        share: float = 1.0,
    ) -> None:
        self.pooling, self.items, self._loss = pooling, pooling.items, loss
        self._item_share, self._share = item_share, share

    @classmethod
    def part(
        cls, membership: csr_array, answers: Answers, device: str, whole: tuple[Array, int]
    ) -> Batch:
        """Make a mini-batch. ``whole`` is each item's mentions in all answers, and their number."""
        asked, answers = answers.compact(membership.shape[0])
        pooling = Pooling(membership[asked], np.float32, device)
        own = mentions(pooling.shares, answers.times_asked(len(asked))) / whole[0][pooling.items]
        return cls(
            pooling,
            AnswerLoss(answers, len(asked), device),
            to_tensor(own[:, None], np.float32, device),
            len(answers) / whole[1],
        )

    def evaluate(self, model: Model, params: Tensors) -> tuple[Tensor, Tensors]:
        """Return the objective and its gradients. Per-item rows follow ``items``."""
        vectors, unencode = encode(params)
        features, pullback = set_features(self.pooling, model, vectors, params, SMOOTHING)
        value, by_features = self._loss(features, model)
        gradients: Tensors = {}
        by_vectors = pullback(by_features, gradients)
        if model.alpha:
            size = self._penalise(model.alpha, vectors, by_vectors, params, gradients)
            value.add_(size, alpha=model.alpha)
        unencode(by_vectors, gradients)
        return value, gradients

    def _penalise(
        self,
        alpha: float,
        vectors: Tensor,
        by_vectors: Tensor,
        params: Tensors,
        gradients: Tensors,
    ) -> Tensor:
        """Return the penalty over ``alpha``, and add its gradients to the others."""

        def borne(rows: Tensor) -> Tensor:
            return rows if self._item_share is None else rows * self._item_share

        pull = borne(vectors)
        size = (pull * vectors).sum()
        for name, gradient in gradients.items():
            own = params[name]
            if name == "spread_weight":
                gradient.addcmul_(own, size, value=2 * alpha)
                factor = own.square().add_(1.0)
                size, pull = size * factor, pull * factor
            else:
                part = borne(own) if name == "item_sigma" else own * self._share
                gradient.add_(part, alpha=2 * alpha)
                size = size + (part * own).sum()
        by_vectors.add_(pull, alpha=2 * alpha)
        return size


def mentions(membership: csr_array, times_asked: Array) -> Array:
    """Sum for each item how often the sets that hold it were asked about."""
    by_member = np.repeat(times_asked, np.diff(membership.indptr))
    return np.bincount(membership.indices, by_member, membership.shape[1])
