"""The stages of one fit: a lifted start, then on to convergence."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ._backend import Problem
from ._records import Model, Solution

_EXTRA_DIMS = 2
_LIFTED_ITER = 20
_HELD_ITER = 20
_START_SCALE = 0.3
_LEAST_SPREAD = 0.01  # 0 is stationary: answers that arrive later could not lift it


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, checked. None stands for "auto"."""

    dim: int
    loss: str
    margin: float
    max_variance: float | None
    alpha: float | None
    spread_weight: float | None
    pooling: str | None
    max_iter: int
    tol: float
    n_init: int
    n_jobs: int | None
    device: str
    verbose: int

    def report(self, message: str) -> None:
        if self.verbose:
            print(f"[sklearn_setoe] {message}")

    def learns_spread(self, problem: Problem) -> bool:
        return self.spread_weight is None and problem.has_spread

    def blank_model(self, shape: tuple[int, int], alpha: float, pooling: str) -> Model:
        """Return a model with these settings that knows no item."""
        return Model(
            embedding=np.zeros(shape),
            known=np.zeros(shape[0], dtype=bool),
            pooling=pooling,
            spread_weight=self.spread_weight or 0.0,
            max_variance=self.max_variance,
            loss=self.loss,
            margin=self.margin,
            alpha=alpha,
        )


def lifted_start(
    problem: Problem,
    alpha: float,
    pooling: str,
    settings: Settings,
    rng: np.random.Generator,
) -> Model:
    """Untangle the items with extra dimensions, then keep the principal axes.

    The extra room lets items pass each other, so one start is usually enough. A
    learned spread weight is held at 1 meanwhile: left free, it runs to 0 or far
    up before the spreads mean anything.
    """

    def run(model: Model, n_iter: int) -> Model:
        return problem.solve(model, learn_spread=False, max_iter=n_iter, tol=1e-4).model

    dim, learn_spread = settings.dim, settings.learns_spread(problem)
    model = settings.blank_model((problem.n_items, dim + _EXTRA_DIMS), alpha, pooling)
    if learn_spread:
        model = replace(model, spread_weight=1.0)
    model = run(place_new_items(problem, model, rng), _LIFTED_ITER)

    # einsum, not @: BLAS threads that spin on afterwards would slow Torch's.
    vectors = model.embedding[problem.items]
    centred = vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(np.einsum("ni,nj->ij", centred, centred))[1][:, ::-1]
    embedding = np.zeros((problem.n_items, dim))
    embedding[problem.items] = np.einsum("ni,ij->nj", vectors, axes[:, :dim])
    model = replace(model, embedding=embedding)
    return run(model, _HELD_ITER) if learn_spread else model


def resumed(problem: Problem, previous: Model, settings: Settings) -> Model:
    """Return ``previous`` under the present settings, with room for new items."""
    if settings.dim != previous.dim:
        raise ValueError(
            f"dim is {settings.dim}, but warm_start goes on from a fit with dim="
            f"{previous.dim}. Set warm_start=False to change it."
        )
    model = settings.blank_model(
        (problem.n_items, settings.dim),
        previous.alpha if settings.alpha is None else settings.alpha,
        settings.pooling or previous.pooling,
    )
    model.embedding[: len(previous.known)] = previous.embedding
    model.known[: len(previous.known)] = previous.known
    if settings.spread_weight is None:
        weight = max(previous.spread_weight, _LEAST_SPREAD * problem.has_spread)
        model = replace(model, spread_weight=weight)
    return replace(model, temperature=previous.temperature)


def place_new_items(problem: Problem, model: Model, rng: np.random.Generator) -> Model:
    """Scatter the items that ``model`` does not know around the origin."""
    new = problem.items[~model.known[problem.items]]
    scale = _START_SCALE / np.sqrt(model.dim)
    if model.pooling == "sum":
        scale /= problem.totals.mean()
    embedding = model.embedding.copy()
    embedding[new] = rng.normal(scale=scale, size=(len(new), model.dim))
    return replace(model, embedding=embedding)


def converge(problem: Problem, model: Model, settings: Settings) -> Solution:
    """Run until ``tol`` is met or ``max_iter`` is spent."""
    learn_spread = settings.learns_spread(problem)
    return problem.solve(
        model, learn_spread=learn_spread, max_iter=settings.max_iter, tol=settings.tol
    )
