"""Random first values of a model's parameters."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ._backend import Problem
from ._records import Array, Model

_CODE_SIZE = 64  # the paper's fixed N(0, I) input of each item
_START_SCALE = 0.3


def initialised(
    problem: Problem, model: Model, hidden_size: int, rng: np.random.Generator
) -> Model:
    """Fill in what ``model`` lacks: its networks, and the items it does not know."""
    new = problem.items[~model.usable[problem.items]]
    scale = _START_SCALE / np.sqrt(model.dim)
    if model.pooling == "sum":
        scale /= problem.totals.mean()
    embedding, extra = model.embedding.copy(), dict(model.extra)

    def draw_rows(name: str, width: int, deviation: float) -> None:
        rows = new if name in extra else problem.items
        table = np.array(extra.get(name, np.zeros((problem.n_items, width))), dtype=np.float32)
        table[rows] = rng.normal(scale=deviation, size=(len(rows), width))
        extra[name] = table

    def draw_network(name: str, n_inputs: int) -> None:
        if f"{name}.w1" not in extra:
            for layer, shape in enumerate([(n_inputs, hidden_size), (hidden_size, model.dim)], 1):
                extra[f"{name}.w{layer}"], extra[f"{name}.b{layer}"] = _layer(shape, rng)

    if model.encoder == "mlp":
        draw_rows("codes", _CODE_SIZE, 1.0)
        draw_network("encoder", _CODE_SIZE)
    else:
        embedding[new] = rng.normal(scale=scale, size=(len(new), model.dim))
    if model.variance == "item":
        draw_rows("item_sigma", model.dim, scale)
    elif model.variance == "network":
        draw_network("variance", model.dim)
    if model.weight_penalty:
        extra.setdefault("log_weight", np.zeros((problem.n_items, 1), dtype=np.float32))
    if problem.features is not None:
        n_features = problem.features.values.shape[1]
        if model.prior == "mlp":
            draw_network("prior", n_features)
        else:
            extra.setdefault("prior.w", np.zeros((n_features, model.dim), dtype=np.float32))
    return replace(model, embedding=embedding, extra=extra)


def _layer(shape: tuple[int, int], rng: np.random.Generator) -> tuple[Array, Array]:
    """Weights and biases, uniform within ``1 / sqrt(n_inputs)`` as is usual in Torch."""
    bound = shape[0] ** -0.5
    return rng.uniform(-bound, bound, shape), rng.uniform(-bound, bound, shape[1])
