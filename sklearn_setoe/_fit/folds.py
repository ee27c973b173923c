"""Fitting several folds as one block-diagonal problem, in which each has its own items.

A small fit costs the number of its calls, so all folds take little longer than one.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag, csr_array

from .._backend.problem import declared_parameters
from .._backend.study import Study
from .._data.answers import Answers
from .._data.features import Features
from .._model.model import Model
from .._model.parameters import Parameters
from .._model.settings import Settings
from .holdout import Split


def can_fit_folds_together(settings: Settings, study: Study) -> bool:
    """A shared network would leak between folds, so it gets one fold. One number cannot leak."""
    blank = Model(settings.structure, Parameters.of(np.zeros((0, settings.structure.dim))))
    declared = declared_parameters(blank, study).values()
    return settings.solver.full_batch and all(p.axis != "shared" or not p.shape for p in declared)


def side_by_side(
    membership: csr_array, answers: Answers, features: Features | None, splits: list[Split]
) -> tuple[csr_array, Answers, Features | None, Split]:
    """Join the splits into one split of one study."""
    if len(splits) == 1:
        return membership, answers, features, splits[0]
    n_folds, n_sets = len(splits), membership.shape[0]

    def copies(matrix: csr_array) -> csr_array:
        return csr_array(block_diag([matrix] * n_folds, format="csr"))

    def joined(parts: list[Answers]) -> Answers:
        parts = [part.in_order() for part in parts]
        rows = [part.rows.astype(np.int64) + i * n_sets for i, part in enumerate(parts)]
        weights = [part.weights for part in parts if part.weights is not None]
        return Answers(np.concatenate(rows), np.concatenate(weights) if weights else None)

    train, tests, units = zip(*splits, strict=True)
    split = Split(np.concatenate(train), joined(list(tests)), np.concatenate(units))
    if features is not None:
        features = Features(copies(features.values), np.tile(features.given, n_folds))
    return copies(membership), joined([answers] * n_folds), features, split


def separated(model: Model, n_folds: int) -> list[Model]:
    """Return the model of each fold."""

    def of_fold(fold: int) -> Parameters:
        return model.parameters.map_rows(
            lambda rows: np.split(rows, n_folds)[fold], ("item", "feature")
        )

    return [replace(model, parameters=of_fold(fold)) for fold in range(n_folds)]


def repeated(model: Model, n_folds: int) -> Model:
    """Return a model that has the items of ``model`` in each fold."""
    parameters = model.parameters.map_rows(lambda rows: np.concatenate([rows] * n_folds))
    return replace(model, parameters=parameters)
