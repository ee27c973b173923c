"""What several test modules share."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from sklearn_setoe import Comparisons
from sklearn_setoe._backend.parts.encoders import CodeNetwork, ItemTable
from sklearn_setoe._backend.parts.item_weights import ItemWeights
from sklearn_setoe._backend.parts.priors import LinearPrior, NetworkPrior
from sklearn_setoe._backend.parts.spread import ItemSpread, NetworkSpread, with_spread_weight
from sklearn_setoe._model.model import Model
from sklearn_setoe._model.parameters import Parameters
from sklearn_setoe._model.structure import Structure

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=no_gpu)]


def model_of(embedding, spread_weight=0.0, **fields):
    embedding = np.array(embedding, dtype=float)
    structure = Structure(embedding.shape[1], (ItemTable(),), **fields)
    model = Model(structure, Parameters.of(embedding, known=True))
    return with_spread_weight(model, spread_weight, learned=True)


def with_parts(model, encoder, variance, weights=False):
    """Give a model of 9 items at dim 3 random parameters for this encoder and variance."""

    def network(name):
        layers = {"w1": (3, 5), "b1": (5,), "w2": (5, 3), "b2": (3,)}
        return {f"{name}.{layer}": (shape, "shared") for layer, shape in layers.items()}

    parts = {
        "mlp": (CodeNetwork(5), network("encoder") | {"codes": ((9, 3), "item")}),
        "features linear": (LinearPrior(0.8), {"prior.w": ((3, 3), "feature")}),
        "features mlp": (NetworkPrior(0.8, 5), network("prior")),
        "network": (NetworkSpread(5), network("variance")),
        "item": (ItemSpread(), {"item_sigma": ((9, 3), "item")}),
        True: (ItemWeights(0.7), {"log_weight": ((9, 1), "item")}),
    }
    if variance != "empirical":
        model = with_spread_weight(model, 0, learned=False)
    if encoder == "mlp":
        model = model.changed(parts=model.structure.without(ItemTable).parts)
    rng, parameters = np.random.default_rng(1), model.parameters
    for part, shapes in (parts[key] for key in (encoder, variance, weights) if key in parts):
        model = model.with_part(part)
        for name, (shape, axis) in shapes.items():
            parameters = parameters.with_array(name, rng.normal(scale=0.7, size=shape), axis)
    return replace(model, parameters=parameters)


def grids(n_screens, noise=0.0, seed=0):
    """Screens on which 4 of 12 items are picked, as triplets and screen numbers."""
    points, rng = np.random.default_rng(0).normal(size=(60, 2)), np.random.default_rng(seed)
    rows = []
    for _ in range(n_screens):
        anchor, *shown = rng.choice(60, 13, replace=False)
        seen = np.linalg.norm(points[shown] - points[anchor], axis=1)
        order = np.take(shown, np.argsort(seen + noise * rng.normal(size=12)))
        rows += product([anchor], order[:4], order[4:])
    return np.array(rows), np.repeat(np.arange(n_screens), 32)


def overconfidence(est, data):
    """Return the mean confidence in the predicted answers, less their accuracy."""
    p = est.predict_triplets_proba(data)
    return np.mean(np.maximum(p, 1 - p) - ((p > 0.5) == (data.labels > 0)))


KINDS_OF_PEOPLE = np.tile(["guessing", "different", "typical", "typical", "typical"], 4)


def people_study(kind="triplet", each=300, *, mixed=True, set_size=1, seed=0):
    """Answers of 20 people about 30 sets. If ``mixed``, they are ``KINDS_OF_PEOPLE``."""
    rng = np.random.default_rng(seed)
    points, sets = rng.normal(size=(30, 2)), np.arange(30)[:, None]
    if set_size > 1:
        sets = np.array([rng.choice(30, set_size, replace=False) for _ in range(30)])
        points = points[sets].mean(axis=1) * np.sqrt(set_size)
    weights = np.ones((20, 2))
    if mixed:
        weights[0::5], weights[1::10], weights[6::10] = 0, [1.4, 0.2], [0.2, 1.4]
    who = np.repeat(np.arange(20), each)
    rows = rng.random((len(who), 30)).argsort(axis=1)[:, :4]
    given = {"sets": sets.tolist(), "metadata": {"participant": [f"p{i}" for i in who]}}

    def seen(*pairs):
        apart = [(points[rows[:, i]] - points[rows[:, j]]) * weights[who] for i, j in pairs]
        return (np.linalg.norm(apart, axis=2) + rng.normal(0, 0.3, (len(pairs), len(who)))).T

    if kind == "rating":  # each on a scale of their own
        ratings = seen((0, 1))[:, 0] * (1 + who % 3) + 5 * who
        return Comparisons.from_distances(pairs=rows[:, :2], distances=ratings, **given)
    if kind == "odd":
        choice = seen((1, 2), (0, 2), (0, 1)).argmin(axis=1)
        return Comparisons.from_odd_one_out(rows=rows[:, :3], choice=choice, **given)
    if kind == "ranking":
        order = np.take_along_axis(rows[:, 1:], seen((0, 1), (0, 2), (0, 3)).argsort(axis=1), 1)
        return Comparisons.from_rankings(anchors=rows[:, 0], rankings=order, **given)
    near, far = seen((0, 1), (0, 2)).T
    return Comparisons(triplets=rows[:, :3], labels=near < far, **given)
