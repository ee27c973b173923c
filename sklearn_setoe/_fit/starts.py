"""New models, from which the search and the last run go on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._backend.inference import set_vectors
from .._backend.losses import LOSSES
from .._backend.parts.base import Stage
from .._backend.parts.encoders import ItemTable
from .._backend.parts.spread import (
    MemberSpread,
    Spread,
    spread_weight,
    with_spread_weight,
)
from .._backend.problem import declared_parameters
from .._backend.study import Study
from .._data.answers import pair_columns
from .._data.arrays import Array
from .._model import tuning
from .._model.model import Model
from .._model.parameters import Parameters
from .._model.structure import Structure
from .design import unrolled
from .projection import nearest_to_coordinates, principal_axes, straightened
from .training import Trainer, learns_spread


@dataclass(frozen=True)
class Start:
    """How to make a new model.

    With ``own_alpha`` it ends at the penalty of ``structure``, and otherwise at a middling one.
    A ``wide`` start has more extra dimensions, and learns the spread weight in them. A ``spectral``
    one puts single items where ``spectral.py`` does. With an ``embedding``, it starts from those
    item vectors, of which rows of NaN are drawn at random; if they have extra columns, they are
    fitted in those, and then unrolled. If the answers only ask for ``separable`` classes, nothing
    can tangle, and any start will do. They are ``by_items_alone`` if no features help.
    """

    structure: Structure
    own_alpha: bool
    wide: bool = False
    spectral: bool = False
    embedding: Array | None = None
    separable: bool = False
    by_items_alone: bool = False


class NewModel(NamedTuple):
    """A model, and if it was projected from extra dimensions, what it was in those."""

    model: Model
    lifted: Model | None


def new_model(trainer: Trainer, start: Start) -> NewModel:
    """Return a new model: random for mini-batches, and for L-BFGS roughly fitted.

    A learned spread weight is held meanwhile: left free, it runs to 0 or far up before the
    spreads mean anything. A given penalty that is weaker than the middling one comes afterwards
    too: the items would fly apart while still tangled.
    """
    structure, study, full_batch = start.structure, trainer.problem.study, trainer.solver.full_batch
    blank = Model(structure, Parameters.of(np.zeros((study.n_items, structure.dim))))
    if learns_spread(structure):
        blank = with_spread_weight(blank, 1.0, learned=True)
    variance = study.set_variance(structure.pooling)
    if start.embedding is not None:
        blank, of_compared = _at_given_vectors(trainer, blank, _vectors_of(trainer, start))
        # Sets keep the usual penalty. Under a weaker one, their members overfit while they settle.
        variance = variance if study.has_spread else of_compared * tuning.GIVEN_START_ALPHA
    alpha = tuning.START_ALPHA * LOSSES[structure.loss].usual_alpha * variance
    alpha *= study.mean_weight * study.redundancy
    if start.by_items_alone:
        alpha *= tuning.CLASSES_ALPHA
    if start.own_alpha and (structure.alpha > alpha or not full_batch):
        alpha = structure.alpha
    model, lifted = blank.changed(alpha=alpha), None
    if start.embedding is not None:
        scaled = (model.with_embedding(model.embedding * by) for by in tuning.GIVEN_START_SCALES)
        model = min(scaled, key=trainer.problem.objective)
    elif full_batch and not (start.separable and structure.find(Spread) is None):
        lifted = _in_extra_dimensions(trainer, model, start)
        model = _projected(trainer, lifted, model)
    model = trainer.initialised(model)
    if learns_spread(structure):
        model = trainer.improve(model, tuning.START_ITER, hold_spread=True)
    if start.own_alpha and structure.alpha != alpha:
        # Exact answers would spend most of the run on growing to suit the weaker penalty.
        growth = (alpha / structure.alpha) ** tuning.GROWTH_EXPONENT if structure.alpha else 1.0
        model = model.changed(alpha=structure.alpha)
        grown = model.with_embedding(model.embedding * growth)
        model = min(model, grown, key=trainer.problem.objective)
    return NewModel(model, lifted)


def _vectors_of(trainer: Trainer, start: Start) -> Array:
    """Return the vectors that ``start`` gives the items of all folds."""
    assert start.embedding is not None
    study, structure, width = trainer.problem.study, start.structure, start.embedding.shape[1]
    if width > structure.dim:
        # A lapse would let the answers about a misplaced item go.
        lifted = replace(structure, dim=width, lapse=0.0)
        model = new_model(trainer, Start(lifted, own_alpha=False, embedding=start.embedding)).model
        model = trainer.improve(
            model.changed(alpha=model.structure.alpha * tuning.UNROLLING_ALPHA), tuning.TRIAL_ITER
        )
        return unrolled(study, model.embedding, structure.dim, trainer.n_folds)
    n_missing = study.n_items // trainer.n_folds - len(start.embedding)  # the items of prototypes
    given = np.pad(start.embedding, [(0, n_missing), (0, 0)], constant_values=np.nan)
    return np.tile(given, (trainer.n_folds, 1))


def _at_given_vectors(trainer: Trainer, blank: Model, given: Array) -> tuple[Model, float]:
    """Scale the ``given`` vectors so that compared sets are about 1 apart.

    Also return half their mean squared distance, as a share of the items' mean square.
    """
    study = trainer.problem.study
    model, placed = trainer.initialised(blank), np.flatnonzero(~np.isnan(given).any(axis=1))
    drawn = model.embedding * (given[placed].std() / (model.embedding[study.items].std() or 1.0))
    # A little noise parts items that coincide, which no gradient would.
    vectors = given[placed].mean(axis=0) + drawn
    vectors[placed] = given[placed] + 1e-3 * drawn[placed]
    if blank.structure.pooling != "sum":
        vectors -= vectors[study.items].mean(axis=0)
    model = replace(model, parameters=model.parameters.knowing(study.items)).with_embedding(vectors)

    rows = study.sample(1000).rows
    points = set_vectors(model, study.members(), spread=False)[rows[:, pair_columns(rows)].ravel()]
    squared = np.square(points[::2] - points[1::2]).sum(axis=1).mean() or 1.0
    size = np.square(vectors[study.items]).sum(axis=1).mean() or 1.0
    return model.with_embedding(vectors / np.sqrt(squared)), float(squared / size / 2)


def as_sum(model: Model, study: Study) -> Model | None:
    """Return a model without spread whose sums lie about as the means of ``model`` do.

    Return None if scaling its item vectors would not give that.
    """
    if learns_spread(model.structure):
        model = with_spread_weight(model, 0.0, learned=False)
    if model.structure.find(Spread) or not model.structure.find(ItemTable):
        return None
    ratio = study.set_variance("mean") / study.set_variance("sum")
    model = model.changed(pooling="sum", alpha=model.structure.alpha / ratio)
    return model.with_embedding(model.embedding * np.sqrt(ratio))


def _in_extra_dimensions(trainer: Trainer, blank: Model, start: Start) -> Model:
    """Fit briefly with extra dimensions, in which items can pass each other.

    A learned variance would not turn with the axes, so it comes afterwards.
    """
    study, structure = trainer.problem.study, blank.structure
    width = structure.dim + (tuning.WIDE_EXTRA_DIMS if start.wide else tuning.EXTRA_DIMS)
    lifted = structure if structure.find(MemberSpread) else structure.without(Spread)
    lifted = replace(lifted, parts=tuple(p for p in lifted.parts if p.stage < Stage.TRANSFORM))
    model = replace(blank, structure=replace(lifted, dim=width)).with_embedding(
        np.zeros((study.n_items, width))
    )
    model = trainer.initialised(model)
    if start.spectral:
        model = _at_spectral_map(trainer, model)
    model = trainer.improve(model, tuning.START_ITER, hold_spread=True)
    if start.spectral:
        embedding = model.embedding.copy()
        embedding[study.items] = straightened(embedding[study.items])
        model = model.with_embedding(embedding)
    if start.wide:
        model = trainer.improve(model, tuning.WIDE_LEARN_ITER)
        model = with_spread_weight(model, max(spread_weight(model), 1.0), learned=True)
    return model


def _at_spectral_map(trainer: Trainer, model: Model) -> Model:
    points = trainer.problem.spectral_map(model.structure.dim, trainer.rng)
    radius = np.sqrt(np.square(points).sum(axis=1).mean())
    # The random start stays, to part items that the votes do not.
    embedding = model.embedding.copy()
    embedding[trainer.problem.study.members().indices] += points * (tuning.SPECTRAL_RADIUS / radius)
    return model.with_embedding(embedding)


def _projected(trainer: Trainer, model: Model, blank: Model) -> Model:
    """Give ``blank`` the main axes of a ``model`` with extra dimensions."""
    study, structure = trainer.problem.study, blank.structure
    # einsum, not @: BLAS threads that spin on afterwards would slow Torch's.
    folds = [model.embedding[items] for items in study.items_by_fold(trainer.n_folds)]
    axes = [principal_axes(vectors)[:, : structure.dim] for vectors in folds]
    if structure.find(MemberSpread):
        axes = list(map(nearest_to_coordinates, axes))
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
