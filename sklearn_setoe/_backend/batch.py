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
from .penalty import Penalty
from .pooling import Pooling
from .prior import Prior
from .runtime import to_tensor


def encode(params: Tensors) -> tuple[Tensor, Callable[[Tensors], object]]:
    """Return the item vectors, and the map that takes their gradient to their parameters."""
    if "embedding" in params:
        return params["embedding"], lambda gradients: None
    vectors, pullback = perceptron("encoder", params["codes"], params)
    return vectors, lambda gradients: pullback(gradients.pop("embedding"), gradients)


class Batch:
    """Answers on a device, with only the sets and items that they touch."""

    def __init__(self, pooling: Pooling, loss: AnswerLoss, penalty: Penalty) -> None:
        self.items = pooling.items
        self._pooling, self._loss, self._penalty = pooling, loss, penalty

    @classmethod
    def part(
        cls,
        membership: csr_array,
        answers: Answers,
        device: str,
        whole: tuple[Array, int],
        features: csr_array | None = None,
    ) -> Batch:
        """Make a mini-batch. ``whole`` is each item's mentions in all answers, and their number."""
        asked, answers = answers.compact(membership.shape[0])
        pooling = Pooling(membership[asked], np.float32, device)
        own = mentions(pooling.shares, answers.times_asked(len(asked))) / whole[0][pooling.items]
        penalty = Penalty(
            None if features is None else Prior(features[pooling.items], np.float32, device),
            to_tensor(own[:, None], np.float32, device),
            len(answers) / whole[1],
        )
        return cls(pooling, AnswerLoss(answers, len(asked), device), penalty)

    def evaluate(self, model: Model, params: Tensors) -> tuple[Tensor, Tensors]:
        """Return the objective and its gradients. Per-item rows follow ``items``."""
        vectors, unencode = encode(params)
        features, pullback = set_features(self._pooling, model, vectors, params, SMOOTHING)
        value, by_features = self._loss(features, model)
        gradients: Tensors = {}
        gradients["embedding"] = pullback(by_features, gradients)
        self._penalty.add(model, vectors, params, value, gradients)
        unencode(gradients)
        return value, gradients


def mentions(membership: csr_array, times_asked: Array) -> Array:
    """Sum for each item how often the sets that hold it were asked about."""
    by_member = np.repeat(times_asked, np.diff(membership.indptr))
    return np.bincount(membership.indices, by_member, membership.shape[1])
