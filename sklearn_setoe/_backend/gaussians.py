"""From item vectors to each set's ``[mu, sigma]``, for each kind of variance."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

from .._records import Model
from .networks import Tensors, perceptron
from .pooling import Pooling

# Takes the gradients of mu and sigma, stores those of the variance's own
# parameters, and returns that of the item vectors.
_Pullback = Callable[[Tensor, Tensor, Tensors], Tensor]
_Gaussians = tuple[Tensor, Tensor, _Pullback]


def _magnitude(x: Tensor, smoothing: float) -> Tensor:
    return x.square().add_(smoothing**2).sqrt_()


def _empirical(
    pooling: Pooling, kind: str, vectors: Tensor, params: Tensors, smoothing: float
) -> _Gaussians:
    """Algorithm 1: the members' standard deviation, times a weight."""
    weight = params["spread_weight"]
    mu, deviation, back = pooling.pool_with_deviation(vectors, kind, params, smoothing)

    def pullback(by_mu: Tensor, by_sigma: Tensor, gradients: Tensors) -> Tensor:
        gradients["spread_weight"] = (by_sigma * deviation).sum() * weight.sign()
        return back(by_mu, by_sigma * weight.abs(), gradients)

    return mu, deviation * weight.abs(), pullback


def _network(
    pooling: Pooling, kind: str, vectors: Tensor, params: Tensors, smoothing: float
) -> _Gaussians:
    """Section 3.4: a network of ``mu``."""
    mu, unpool = pooling.pool(vectors, kind, params)
    signed, back = perceptron("variance", mu, params)
    sigma = _magnitude(signed, smoothing)

    def pullback(by_mu: Tensor, by_sigma: Tensor, gradients: Tensors) -> Tensor:
        by_hidden = back(by_sigma * signed / sigma, gradients)
        return unpool(by_mu.addmm(by_hidden, params["variance.w1"].T), gradients)

    return mu, sigma, pullback


def _item(
    pooling: Pooling, kind: str, vectors: Tensor, params: Tensors, smoothing: float
) -> _Gaussians:
    """Section 2.2: each item has a Gaussian, and their mean is their barycentre."""
    signed = params["item_sigma"]
    own = _magnitude(signed, smoothing)
    pooled, unpool = pooling.pool(torch.cat([vectors, own], dim=1), kind, params)

    def pullback(by_mu: Tensor, by_sigma: Tensor, gradients: Tensors) -> Tensor:
        by_vectors, by_own = unpool(torch.cat([by_mu, by_sigma], dim=1), gradients).chunk(2, dim=1)
        gradients["item_sigma"] = by_own * signed / own
        return by_vectors.contiguous()

    mu, sigma = pooled.chunk(2, dim=1)
    return mu, sigma, pullback


VARIANCES = {"empirical": _empirical, "network": _network, "item": _item}


def set_features(
    pooling: Pooling, model: Model, vectors: Tensor, params: Tensors, smoothing: float
) -> tuple[Tensor, Callable[[Tensor, Tensors], Tensor]]:
    """Return ``[mu, sigma]``, or ``mu`` if ``params`` has no spread, and a pullback."""
    if model.variance == "empirical" and "spread_weight" not in params:
        return pooling.pool(vectors, model.pooling, params)

    gaussians = VARIANCES[model.variance]
    mu, sigma, back = gaussians(pooling, model.pooling, vectors, params, smoothing)
    bound = None if model.max_variance is None else model.max_variance**0.5

    def pullback(gradient: Tensor, gradients: Tensors) -> Tensor:
        by_mu, by_sigma = gradient.chunk(2, dim=1)
        return back(by_mu, by_sigma if bound is None else by_sigma * (sigma < bound), gradients)

    return torch.cat([mu, sigma if bound is None else sigma.clamp(max=bound)], 1), pullback
