"""A model's objective and gradient on some answers: all of them, or a mini-batch."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from .._records import Answers, Array, Model
from .gaussians import set_features
from .losses import LOSSES, SMOOTHING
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

    A mini-batch is told ``whole``, each item's number of mentions in all answers.
    It bears the part of each item's penalty that it has of its mentions, so the
    objectives of an epoch's batches add up to that of all answers.
    """

    def __init__(
        self,
        membership: csr_array,
        answers: Answers,
        device: str,
        whole: tuple[Array, int] | None = None,
    ) -> None:
        asked, answers = answers.compact(membership.shape[0])
        if len(asked) < membership.shape[0]:
            membership = membership[asked]
        self.pooling = Pooling(membership, np.float32, device)
        self.items = self.pooling.items
        self._loss = AnswerLoss(answers, len(asked), device)
        self._item_share: Tensor | None = None
        self._share = 1.0
        if whole is not None:
            own = mentions(self.pooling.shares, answers) / whole[0][self.items]
            self._item_share = to_tensor(own[:, None], np.float32, device)
            self._share = len(answers) / whole[1]

    def evaluate(self, model: Model, params: Tensors) -> tuple[Tensor, Tensors]:
        """Return the objective and its gradients. Per-item rows follow ``items``."""
        vectors, unencode = encode(params)
        features, pullback = set_features(self.pooling, model, vectors, params, SMOOTHING)
        value, by_features = self._loss(features, LOSSES[model.loss], model.margin, model.dim)
        gradients: Tensors = {}
        by_vectors = pullback(by_features, gradients)
        if model.alpha:
            value.add_(self._penalise(model.alpha, vectors, by_vectors, params, gradients))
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
        """Return the penalty, and add its gradients to the others."""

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
        return size * alpha


def mentions(membership: csr_array, answers: Answers) -> Array:
    """Count for each item the places in ``answers`` whose set holds it."""
    asked = np.bincount(answers.rows.ravel(), minlength=membership.shape[0])
    by_member = np.repeat(asked, np.diff(membership.indptr))
    return np.bincount(membership.indices, by_member, membership.shape[1])
