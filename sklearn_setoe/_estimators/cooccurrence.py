"""The estimator that learns from sets with no answers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if

from .._backend.parts.length import FixedLength
from .._data.arguments import local_generator
from .._data.arrays import in_use
from .._data.comparisons import Comparisons, sets_of
from .._data.items import Items
from .._data.limits import MAX_PARAMETERS, check_size
from .._data.sets import read_sets
from .._fit.cooccurrence import cooccurrence_vectors
from .._model import tuning
from .._model.model import Model
from .._model.parameters import Parameters
from .._model.structure import Structure
from .fitted import Fitted
from .methods import SetModel
from .validation import RULES


class CooccurrenceEmbedding(SetModel):
    """Learn item vectors from sets alone: items lie close if they occur in similar sets.

    It needs no answer and no label, so it can use every recipe, basket or document that
    you have. Use its set vectors as they are, or pass ``item_features=co.to_frame()`` to the
    ``fit`` of another estimator. Read more in :doc:`/cooccurrence`.

    Parameters
    ----------
    dim : int, default=32
        Numbers in each vector. Axes come in order of their variance. If the sets cannot fill
        them all, the last ones are 0.
    normalize : bool, default=True
        If True, the mean of a set's item vectors is scaled to a fixed length, so that sets are
        compared by the angle between them. If False, a set is the plain mean.
    random_state : int, RandomState or None, default=None
        Seed of the factorisation.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_items, dim)
        The item vectors. Items that are rare, or are in sets of every kind, have short ones. An
        item that never shares a set is unknown, and its row is 0.
    items_ : ndarray of shape (n_items,)
        The item of each row.
    n_features_in_ : int
        Columns of ``X``, if it was a 2-D array.
    feature_names_in_ : ndarray of str
        Their names, if it was a data frame.

    Examples
    --------
    >>> from sklearn_setoe import CooccurrenceEmbedding
    >>> recipes = [["rice", "soy", "tofu"], ["rice", "soy", "pork"],
    ...            ["flour", "sugar", "jam"], ["flour", "sugar", "cocoa"]]
    >>> co = CooccurrenceEmbedding(dim=2, random_state=0).fit(recipes)
    >>> to_pork, to_jam = co.pairwise_distances([["tofu"]], [["pork"], ["jam"]])[0]
    >>> bool(to_pork < to_jam)
    True
    """

    # In a pipeline, answers and features are meant for another step.
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ["labels", "comparisons", "item_features"], UNUSED
    )
    __metadata_request__transform: ClassVar = {"item_features": False}

    def __init__(self, dim: int = 32, *, normalize: bool = True, random_state: Any = None) -> None:
        self.dim = dim
        self.normalize = normalize
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn a vector for each item. The sets are not kept.

        Parameters
        ----------
        X : collection of sets or Comparisons
            The sets, in any form of :ref:`sets`. Amounts count as shares of their set.
        y : ignored
            Pipelines pass it.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        for name in ("dim", "normalize"):
            RULES[name].check(name, getattr(self, name))
        dim, rng = int(self.dim), local_generator(self.random_state)
        sets = sets_of(X) if isinstance(X, Comparisons) else read_sets(X)
        items = Items().extended(sets)
        check_size(items.count * dim, MAX_PARAMETERS, "numbers in embedding_", "Lower dim.")
        membership = items.membership(sets)
        shared = membership[np.diff(membership.indptr) > 1]
        if shared.nnz == 0:
            raise ValueError(
                f"None of the sets (n_samples={len(sets)}, n_features={sets.width or items.count}) "
                "has two items, so no items occur together. Pass sets of several items, such as "
                "[['egg', 'rice'], ['egg', 'ham']], and split any text into its words first."
            )
        known = in_use(shared.indices, items.count)
        embedding = np.zeros((items.count, dim), np.float32)
        embedding[known] = tuning.SET_LENGTH * cooccurrence_vectors(shared[:, known], dim, rng)
        structure = Structure(dim, (FixedLength(tuning.SET_LENGTH),) if self.normalize else ())
        model = Model(structure, Parameters.of(embedding).knowing(known))
        return self._adopt(
            Fitted(model, [], items, None, sets.layout, sets.width, sets.columns, None)
        )

    # Probabilities are calibrated on answers, and this estimator has seen none.
    predict_triplets_proba = available_if(lambda self: False)(SetModel.predict_triplets_proba)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        return replace(tags, target_tags=replace(tags.target_tags, required=False))

    def _adopt(self, fitted: Fitted, **more: Any) -> Self:
        of_answers = ["alpha_", "pooling_", "has_network_", "n_iter_", "loss_curve_"]
        return super()._adopt(fitted, **dict.fromkeys(of_answers), **more)
