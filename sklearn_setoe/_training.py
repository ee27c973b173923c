"""The stages of one fit: a start, then on to convergence."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ._backend import LOSSES, Problem
from ._initial import initialised
from ._records import Model, Solution, Solver, slices

# Paths of penalties start in the middle: a start at a strong one collapses.
_MIDDLE_ALPHA = 0.1
_MIDDLE_FOR_SETS = 0.03  # at more, a small study of choices loses its spread for good
_LEAST_TIGHTNESS, _EXCESS, _MOST_RELAXATIONS = 0.35, 1.5, 4
_EXTRA_DIMS = 2
_STAGE_ITER = 20
_WIDE_EXTRA_DIMS, _WIDE_ITER = 6, 40
_STAGE_TOL = 1e-4
_NO_SPREAD = 1e-3  # a learned weight below this is dropped, and its cost with it
_LEAST_SPREAD = 0.01  # 0 is stationary: answers that arrive later could not lift it


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, checked. None stands for "auto"."""

    dim: int
    loss: str
    margin: float
    lapse: float
    max_variance: float | None
    alpha: float | None
    variance: str
    spread_weight: float | None
    pooling: str | None
    encoder: str
    prior: str | None
    learn_weights: bool
    hidden_size: int
    solver: Solver
    n_init: int
    n_jobs: int | None
    device: str
    # Only the search changes these.
    wide_start: bool = False
    trust: float = 0.5
    weight_penalty: float = 100.0  # for answers that weigh 1


@dataclass(frozen=True)
class Trainer:
    """Makes and improves models of one problem under one group of settings."""

    problem: Problem
    settings: Settings
    rng: np.random.Generator
    n_copies: int = 1  # of one study, side by side in the problem

    @property
    def learns_spread(self) -> bool:
        return self.settings.spread_weight is None and self.problem.has_spread

    def converge(self, model: Model) -> Solution:
        """Run until ``tol`` is met or ``max_iter`` is spent."""
        return self.problem.solve(
            self._complete(model),
            self.settings.solver,
            self.rng,
            learn_spread=self.learns_spread,
        )

    def best_copy(self, model: Model) -> Model:
        """Of a model of several copies of this problem, return the copy that suits it best."""
        if len(model.known) == self.problem.n_items:
            return model
        copies = []
        for i, span in enumerate(slices(len(model.known), self.problem.n_items)):
            copy = model.only(span)
            if "prior.w" in copy.extra:
                weights = np.split(copy.extra["prior.w"], len(model.known) // len(copy.known))
                copy = replace(copy, extra=copy.extra | {"prior.w": weights[i]})
            copies.append(self._complete(copy))
        return min(copies, key=self.problem.objective)

    def improve(self, model: Model, n_iter: int, *, hold_spread: bool = False) -> Model:
        """Run a short stage to a loose tolerance."""
        solver = self.settings.solver
        solver = replace(solver, max_iter=min(n_iter, solver.max_iter), tol=_STAGE_TOL)
        learn_spread = self.learns_spread and not hold_spread
        model = self.problem.solve(model, solver, self.rng, learn_spread=learn_spread).model
        if learn_spread and model.spread_weight < _NO_SPREAD:
            return replace(model, spread_weight=0.0)
        return model

    def start(self, pooling: str, redundancy: float) -> Model:
        """Return a new model: random for mini-batches, and for L-BFGS untangled.

        A learned spread weight is held at 1 meanwhile: left free, it runs to 0 or
        far up before the spreads mean anything. A given penalty that is weaker than the
        middle one comes afterwards too: the items would fly apart while still tangled.
        """
        model, given = self._blank(pooling, redundancy), self.settings.alpha
        if given is not None and (given > model.alpha or self.settings.solver.name != "lbfgs"):
            model = replace(model, alpha=given)
        if self.learns_spread:
            model = replace(model, spread_weight=1.0)
        if self.settings.solver.name == "lbfgs":
            model = self._untangled(model)
        model = self._complete(model)
        if self.learns_spread:
            model = self.improve(model, _STAGE_ITER, hold_spread=True)
        if given is None or given == model.alpha:
            return model
        # Exact answers would spend most of the run on growing to fit the weaker penalty.
        growth = (model.alpha / given) ** 0.2 if given else 1.0
        model = replace(model, alpha=given)
        grown = replace(model, embedding=model.embedding * growth)
        return min(model, grown, key=self.problem.objective)

    def go_on(self, model: Model) -> Solution:
        """Converge from a resumed model. An "auto" penalty gives way as answers spread the items.

        Otherwise the one that suited the first few answers would hold back all later ones.
        """
        if self.settings.alpha is not None:
            return self.converge(model)
        limit = max(model.chosen_tightness, _LEAST_TIGHTNESS)
        excess = max(1.0, model.tightness / limit)
        for _ in range(_MOST_RELAXATIONS):
            solution = self.converge(replace(model, alpha=model.alpha / excess))
            model = solution.model
            # The items spread by about the cube root of what alpha gives up.
            if (excess := (model.tightness / limit) ** 1.5) < _EXCESS:
                break
        return solution

    def resumed(self, previous: Model) -> Model:
        """Return ``previous`` under the present settings, with room for new items."""
        settings = self.settings
        widths = (len(v) for k, v in previous.extra.items() if k.endswith(".b1"))
        now = vars(settings) | {"encoder": settings.prior or settings.encoder}
        for name, before in [
            ("dim", previous.dim),
            ("encoder", previous.prior or previous.encoder),
            ("variance", previous.variance),
            ("learn_weights", "log_weight" in previous.extra),
            ("hidden_size", next(widths, settings.hidden_size)),
        ]:
            if now[name] != before:
                raise ValueError(
                    f"{name} is {now[name]!r}, but warm_start goes on from a "
                    f"fit with {name}={before!r}. Set warm_start=False to change it."
                )
        weight = settings.spread_weight
        if weight is None:
            weight = max(previous.spread_weight, _LEAST_SPREAD * self.learns_spread)
        return replace(
            previous.with_items(self.problem.n_items),
            pooling=settings.pooling or previous.pooling,
            spread_weight=weight,
            max_variance=settings.max_variance,
            loss=settings.loss,
            margin=settings.margin,
            lapse=settings.lapse,
            alpha=previous.alpha if settings.alpha is None else settings.alpha,
        )

    def _blank(self, pooling: str, redundancy: float) -> Model:
        """Return a model of zeros, with alpha in the middle of its path."""
        settings, problem = self.settings, self.problem
        unit = problem.mean_weight * redundancy
        middle = _MIDDLE_FOR_SETS if self.learns_spread and redundancy == 1 else _MIDDLE_ALPHA
        # Among sets of this size, the sum then starts as the very same model as the mean.
        size = float(problem.totals.mean()) if pooling == "sum" else 1.0
        return Model(
            embedding=np.zeros((self.problem.n_items, settings.dim)),
            known=np.zeros(self.problem.n_items, dtype=bool),
            pooling=pooling,
            spread_weight=settings.spread_weight or 0.0,
            max_variance=settings.max_variance,
            loss=settings.loss,
            margin=settings.margin,
            lapse=settings.lapse,
            alpha=middle * LOSSES[settings.loss].usual_alpha * size**2 * unit,
            encoder=settings.encoder,
            variance=settings.variance,
            prior=settings.prior,
            trust=settings.trust if settings.prior else 0.0,
            weight_penalty=settings.weight_penalty * unit * settings.learn_weights,
        )

    def _complete(self, model: Model) -> Model:
        return initialised(self.problem, model, self.settings.hidden_size, self.rng)

    def _untangled(self, blank: Model) -> Model:
        """Fit briefly with extra dimensions, then keep the principal axes.

        The extra room lets items pass each other, so one start is usually enough.
        A learned variance would not turn with the axes, so it comes afterwards.
        """
        items, dim = self.problem.items, blank.dim
        wide = self.settings.wide_start
        width = dim + (_WIDE_EXTRA_DIMS if wide else _EXTRA_DIMS)
        model = replace(blank, embedding=np.zeros((len(blank.known), width)))
        if blank.variance != "empirical":
            model = replace(model, variance="empirical", spread_weight=0.0)
        n_iter = _WIDE_ITER if wide else _STAGE_ITER
        model = self.improve(self._complete(model), n_iter, hold_spread=True)
        if wide:
            model = self.improve(model, n_iter)
            blank = replace(blank, spread_weight=max(model.spread_weight, 1.0))

        # einsum, not @: BLAS threads that spin on afterwards would slow Torch's.
        firsts = np.arange(1, self.n_copies) * (len(blank.known) // self.n_copies)
        turned = []
        for vectors in np.split(model.embedding[items], np.searchsorted(items, firsts)):
            centred = vectors - vectors.mean(axis=0)
            axes = np.linalg.eigh(np.einsum("ni,nj->ij", centred, centred))[1][:, ::-1][:, :dim]
            turned.append(np.einsum("ni,ij->nj", vectors, axes))
        found = {"embedding": np.concatenate(turned)}
        for name in {"encoder.w2", "encoder.b2"} & model.extra.keys():  # never with copies
            found[name] = np.einsum("...i,ij->...j", model.extra[name], axes)
        return replace(blank, extra=model.without("prior.").extra).updated(items, found)
