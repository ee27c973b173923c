"""Fitting classes: each set is closer to its class's prototype than to the other prototypes.

That takes a few answers for each set, where drawing other sets takes dozens. A prototype is a set
of two extra items, so that it has a free mean and spread. They are dropped after the fit.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag, csr_array, vstack

from .._data.answers import Answers
from .._data.features import Features
from .._data.targets import Targets, other_classes
from .._model import tuning
from .._model.model import Model


def with_prototypes(
    membership: csr_array, features: Features | None, targets: Targets
) -> tuple[csr_array, Features | None, Answers]:
    """Append a prototype for each class, and return the answers about them."""
    classes, n_sets = targets.values[targets.labelled], membership.shape[0]
    n_classes = int(classes.max()) + 1
    n_others = n_classes - 1 if n_classes <= tuning.MANY_CLASSES else tuning.DRAWN_CLASSES
    own = np.repeat(classes, n_others)
    if n_others == n_classes - 1:
        other = (own + np.tile(np.arange(1, n_classes), len(classes))) % n_classes
    else:
        other = other_classes(own, np.bincount(classes), np.random.default_rng(0))
    rows = np.column_stack([np.repeat(targets.labelled, n_others), own + n_sets, other + n_sets])

    n_extra = 2 * n_classes
    pairs = csr_array((np.ones(n_extra), np.arange(n_extra), np.arange(0, n_extra + 1, 2)))
    if features is not None:
        values = vstack([features.values, csr_array((n_extra, features.values.shape[1]))], "csr")
        features = Features(csr_array(values), np.pad(features.given, (0, n_extra)))
    membership = csr_array(block_diag([membership, pairs], format="csr"))
    return membership, features, Answers(rows.astype(np.int32), unit="set")


def without_prototypes(model: Model, n_items: int) -> Model:
    return replace(model, parameters=model.parameters.map_rows(lambda rows: rows[:n_items]))
