"""Fitting: from a user's call down to the numerics, and back to fitted attributes."""

from __future__ import annotations

import reprlib
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._backend.parts.priors import FeaturePrior
from .._data.answers import Answers
from .._data.arguments import local_generator
from .._data.arrays import Array
from .._data.comparisons import Comparisons, answers_of, ratings_of
from .._data.features import Scaler, read_features
from .._data.forms import read_call
from .._data.graph import UnconnectedWarning, part_sizes
from .._data.items import Items
from .._data.limits import AMOUNTS, MAX_PARAMETERS, SUMMED_AMOUNTS, WEIGHTS, check_scale, check_size
from .._data.sets import read_sets
from .._data.targets import Targets
from .._fit.participants import fit_participants
from .._fit.progress import showing
from .._fit.ratings import with_rating_scale
from .._fit.stages import fit_model
from .fitted import Fitted
from .methods import SetModel
from .validation import read_init, read_participants, read_settings


class BaseSetEmbedding(SetModel):
    """Base of the two estimators. A subclass declares parameters and nothing else."""

    init: Any
    individual: bool
    target_type: str
    warm_start: bool
    random_state: Any
    verbose: int

    def fit(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
        item_features: Any = None,
        init: Any = None,
    ) -> Self:
        """Learn a vector for each item.

        The three forms are ``fit(sets, triplets, labels)``, ``fit(data)`` with a
        :class:`Comparisons`, and ``fit(sets, y)`` with one target for each set. If
        the fit fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets, in any form of :ref:`sets`. None makes each item its own set.
        y : array-like of shape (n_triplets, 3) or (n_sets,), default=None
            Triplets (I, J, K) of row numbers or names of ``X``, or targets from which
            triplets are drawn, with None or NaN for no label. Rows of four compare the
            pair I-J with K-L.
        labels : array-like of shape (n_triplets,), default=None
            +1 or True where J is closer to I than K is, -1 or False where K is
            closer, 0 for a tie. By default each row is anchor, closer, farther.
        comparisons : Comparisons, default=None
            Answers to fit in the place of ``X`` and ``y``, which in a pipeline are
            meant for the later steps.
        item_features : array-like, sparse matrix, DataFrame or dict, default=None
            Numbers that describe each item: row ``i`` for the integer item ``i``, or
            keyed by item name. Items that are in no answer, or in no set, are placed by
            them. Keyed features may omit items, with a warning. See :doc:`/features`.
        init : array-like of shape (n_items, dim) or DataFrame, default=None
            Item vectors to start from, in the place of the parameter ``init``.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        settings = read_settings(self.get_params(), has_features=item_features is not None)
        structure, prior = settings.structure, settings.structure.find(FeaturePrior)
        last = getattr(self, "_fitted", None) if self.warm_start else None
        sets, said = read_call(
            X,
            y,
            labels,
            comparisons,
            read=last.read if last else read_sets,
            target_type=self.target_type,
        )
        earlier, people, names = last.participants if last else None, None, None
        if self.individual:
            names = read_participants(said, earlier.names if earlier else [])
            check_size(len(names) * structure.dim, MAX_PARAMETERS, "axis weights", "Lower dim.")
        items = (last.items if last else Items()).extended(sets)
        if last and (last.scaler is None) != (prior is None):
            raise ValueError(
                "warm_start goes on from a fit that used item_features only if this one does "
                "too. Pass them to both or neither, or set warm_start=False."
            )
        given, scaler, features = None, None, None
        if prior:
            named = items.names is not None
            given = read_features(item_features, named=named, dim=structure.dim, X=X)
            items = items.extended(given.owners)
        membership = items.membership(sets)
        if given is not None:
            given.check_cover(items, membership)
        n_rows = items.count + (0 if given is None else given.values.shape[1])
        check_size(n_rows * structure.dim, MAX_PARAMETERS, "numbers in embedding_", "Lower dim.")
        if given is not None:
            scaler = (last and last.scaler) or Scaler.of(given)
            features = scaler(given, items)

        rng = local_generator(self.random_state)
        answers = said if isinstance(said, Targets) else answers_of(said, ties=True, known=names)
        if membership.nnz:
            bounds = SUMMED_AMOUNTS if structure.pooling == "sum" else AMOUNTS
            check_scale(membership.data.max(), bounds, "amounts", "Divide all amounts by it.")
        if isinstance(answers, Answers) and answers.weights is not None:
            check_scale(
                answers.weights.max(), WEIGHTS, "answers' weights", "Pass weights nearer to 1."
            )
        with showing(self.verbose) as progress:
            solution = fit_model(
                membership,
                answers,
                features,
                settings,
                rng,
                progress,
                previous=last.model if last else None,
                ratings=ratings_of(said),
                init=None
                if last
                else read_init(self.init if init is None else init, items, structure),
            )
            if names is not None and isinstance(answers, Answers):
                # What held-out answers chose is kept for as long as the group's choices are.
                kept = last and last.model.history.n_searched == solution.model.history.n_searched
                solution, people = fit_participants(
                    solution,
                    membership,
                    answers,
                    features,
                    names,
                    settings,
                    progress,
                    previous=earlier if kept else None,
                )
                # The map has moved since its rating scale was fitted.
                model = with_rating_scale(
                    solution.model, membership, ratings_of(said), answers, None
                )
                solution = replace(solution, model=model)
        if isinstance(answers, Answers) and len(parts := part_sizes(membership, answers.rows)) > 1:
            warnings.warn(
                f"The answers fall into {len(parts)} parts that none of them connects, of "
                f"{reprlib.repr(parts)} items. Where the parts lie relative to each other "
                "means nothing: ask questions that mix them.",
                UnconnectedWarning,
                stacklevel=2,
            )
        if not solution.converged:
            warnings.warn(
                f"{type(self).__name__} had not converged after max_iter="
                f"{settings.solver.max_iter} iterations. Raise max_iter, tol or alpha.",
                ConvergenceWarning,
                stacklevel=2,
            )

        shaped = comparisons is None or sets.layout == "membership"
        width, columns = (sets.width, sets.columns) if shaped else (None, None)
        if items.columns is not None and sets.layout == "membership":
            width, columns = len(items.columns), np.array(items.columns, dtype=object)
        return self._adopt(
            Fitted(
                solution.model,
                solution.curve,
                items,
                scaler,
                sets.layout,
                width,
                columns,
                said.kind if isinstance(said, Targets) else None,
                people,
            )
        )

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
        item_features: Any = None,
        init: Any = None,
    ) -> Array:
        """Fit, then transform the sets in ``X``.

        Parameters
        ----------
        X, y, labels, comparisons, item_features, init
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_sets, dim) or (n_sets, 2 * dim)
            As from :meth:`transform`.
        """
        return self.fit(
            X, y, labels, comparisons=comparisons, item_features=item_features, init=init
        ).transform(X)
