"""New models, from which the search and the last run go on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._backend.losses import LOSSES
from .._backend.parts.spread import MemberSpread, Spread, spread_weight, with_spread_weight
from .._backend.problem import declared_parameters
from .._backend.study import Study
from .._data.arrays import Array
from .._model import tuning
from .._model.model import Model
from .._model.parameters import Parameters
from .._model.structure import Structure
from .training import Trainer, learns_spread


@dataclass(frozen=True)
class Start:
    """How to make a new model.

    With ``own_alpha`` it ends at the penalty of ``structure``, and otherwise at a middling one.
    A ``wide`` start has more extra dimensions, and learns the spread weight in them.
    """

    structure: Structure
    own_alpha: bool
    wide: bool = False


def new_model(trainer: Trainer, start: Start) -> Model:
    """Return a new model: random for mini-batches, and for L-BFGS roughly fitted.

    A learned spread weight is held meanwhile: left free, it runs to 0 or far up before the
    spreads mean anything. A given penalty that is weaker than the middling one comes afterwards
    too: the items would fly apart while still tangled.
    """
    structure, study, full_batch = start.structure, trainer.problem.study, trainer.solver.full_batch
    alpha = _middling_alpha(structure, study)
    if start.own_alpha and (structure.alpha > alpha or not full_batch):
        alpha = structure.alpha
    blank = Model(
        replace(structure, alpha=alpha), Parameters.of(np.zeros((study.n_items, structure.dim)))
    )
    if learns_spread(structure):
        blank = with_spread_weight(blank, 1.0, learned=True)
    model = trainer.initialised(
        _from_extra_dimensions(trainer, blank, start.wide) if full_batch else blank
    )
    if learns_spread(structure):
        model = trainer.improve(model, tuning.START_ITER, hold_spread=True)
    if not start.own_alpha or structure.alpha == alpha:
        return model
    # Exact answers would spend most of the run on growing to suit the weaker penalty.
    growth = (alpha / structure.alpha) ** tuning.GROWTH_EXPONENT if structure.alpha else 1.0
    model = model.changed(alpha=structure.alpha)
    return min(model, model.with_embedding(model.embedding * growth), key=trainer.problem.objective)


def _middling_alpha(structure: Structure, study: Study) -> float:
    redundancy = study.redundancy
    with_spread = learns_spread(structure) and redundancy == 1
    alpha = tuning.START_ALPHA_WITH_SPREAD if with_spread else tuning.START_ALPHA
    # Among sets of this size, the sum then starts as the very same model as the mean.
    size = float(study.totals.mean()) if structure.pooling == "sum" else 1.0
    return alpha * LOSSES[structure.loss].usual_alpha * size**2 * study.mean_weight * redundancy


def _from_extra_dimensions(trainer: Trainer, blank: Model, wide: bool) -> Model:
    """Fit briefly with extra dimensions, in which items can pass each other; keep the main axes.

    A learned variance would not turn with the axes, so it comes afterwards.
    """
    study, structure = trainer.problem.study, blank.structure
    width = structure.dim + (tuning.WIDE_EXTRA_DIMS if wide else tuning.EXTRA_DIMS)
    lifted = structure if structure.find(MemberSpread) else structure.without(Spread)
    model = replace(blank, structure=replace(lifted, dim=width)).with_embedding(
        np.zeros((study.n_items, width))
    )
    n_iter = tuning.WIDE_ITER if wide else tuning.START_ITER
    model = trainer.improve(trainer.initialised(model), n_iter, hold_spread=True)
    if wide:
        model = trainer.improve(model, n_iter)
        model = with_spread_weight(model, max(spread_weight(model), 1.0), learned=True)

    # einsum, not @: BLAS threads that spin on afterwards would slow Torch's.
    first_items = np.arange(1, trainer.n_folds) * (study.n_items // trainer.n_folds)
    folds = np.split(model.embedding[study.items], np.searchsorted(study.items, first_items))
    axes = [_principal_axes(vectors)[:, : structure.dim] for vectors in folds]
    turned = [np.einsum("ni,ij->nj", *pair) for pair in zip(folds, axes, strict=True)]
    declared = declared_parameters(model, study)
    parameters = model.parameters.without(
        [name for name, one in declared.items() if one.only_in_size]
    )
    parameters = parameters.with_array("embedding", blank.embedding, "item")
    found = {
        name: np.einsum("...i,ij->...j", parameters.arrays[name], axes[0])  # never with folds
        for name, one in declared.items()
        if one.rotates and one.axis == "shared"
    }
    return replace(
        blank,
        parameters=parameters.updated(study.items, found | {"embedding": np.concatenate(turned)}),
    )


def _principal_axes(vectors: Array) -> Array:
    centred = vectors - vectors.mean(axis=0)
    return np.linalg.eigh(np.einsum("ni,nj->ij", centred, centred))[1][:, ::-1]
