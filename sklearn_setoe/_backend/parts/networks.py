"""The paper's two-layer perceptron, which several parts use."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .base import Parameter, Start, Tensors


def _uniform(n_inputs: int) -> Start:
    """Draw within ``1 / sqrt(n_inputs)``, as is usual in Torch."""
    return lambda rng, shape: rng.uniform(-(n_inputs**-0.5), n_inputs**-0.5, shape)


def layers(
    name: str, n_inputs: int, n_hidden: int, n_outputs: int, **options: Any
) -> dict[str, Parameter]:
    """Declare the weights and biases of a perceptron. ``rotates`` applies to its output."""
    first: dict[str, Any] = options | {"start": _uniform(n_inputs), "rotates": False}
    second: dict[str, Any] = options | {"start": _uniform(n_hidden)}
    return {
        f"{name}.w1": Parameter((n_inputs, n_hidden), **first),
        f"{name}.b1": Parameter((n_hidden,), **first),
        f"{name}.w2": Parameter((n_hidden, n_outputs), **second),
        f"{name}.b2": Parameter((n_outputs,), **second),
    }


def perceptron(name: str, inputs: Any, params: Tensors) -> Tensor:
    """Return ``relu(inputs @ w1 + b1) @ w2 + b2``. ``inputs`` may be dense or sparse."""
    w1, b1, w2, b2 = (params[f"{name}.{layer}"] for layer in ("w1", "b1", "w2", "b2"))
    return torch.addmm(b2, (inputs @ w1 + b1).relu(), w2)
