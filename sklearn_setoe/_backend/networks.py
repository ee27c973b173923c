"""The paper's two-layer perceptron, as item encoder and as variance network."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Tensors = dict[str, Tensor]


def perceptron(
    name: str, inputs: Any, params: Tensors
) -> tuple[Tensor, Callable[[Tensor, Tensors], Tensor]]:
    """Return ``relu(inputs @ w1 + b1) @ w2 + b2``, and its pullback.

    ``inputs`` is a matrix, dense or not. The pullback stores the weights' gradients and
    returns the hidden layer's.
    """
    w1, b1, w2, b2 = keys = [f"{name}.{part}" for part in ("w1", "b1", "w2", "b2")]
    hidden = (inputs @ params[w1]).add_(params[b1]).relu_()

    def pullback(by_output: Tensor, gradients: Tensors) -> Tensor:
        by_hidden = (by_output @ params[w2].T).mul_(hidden.sign())
        found = (
            inputs.T @ by_hidden,
            by_hidden.sum(0),
            hidden.T @ by_output,
            by_output.sum(0),
        )
        gradients.update(zip(keys, found, strict=True))
        return by_hidden

    return torch.addmm(params[b2], hidden, params[w2]), pullback
