"""What the estimators share: every method. Their parameters are in _estimators."""

from __future__ import annotations

import reprlib
import warnings
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._backend import describe_sets, distance_gaps
from ._input.comparisons import Comparisons
from ._input.forms import read_call
from ._input.graph import UnconnectedWarning, part_sizes
from ._input.items import Items, UnknownItemWarning
from ._input.sets import Layout, Sets, read_sets, singletons
from ._input.targets import Targets
from ._input.triplets import read_weights
from ._limits import MAX_DISTANCES, MAX_PARAMETERS, check_size
from ._parameters import RULES, local_generator, read_settings
from ._records import Answers, Array, Model, renumber
from ._tuning import fit_model


class BaseSetEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Base of the estimators. A subclass declares parameters and nothing else."""

    # Answers that reach a pipeline can only be meant for this step.
    __metadata_request__fit: ClassVar = {"labels": True, "comparisons": True}
    __metadata_request__score: ClassVar = {"labels": True, "comparisons": False}

    target_type: str
    warm_start: bool
    random_state: Any
    _model: Model
    _items: Items
    _layout: Layout
    _target_type: str | None

    def fit(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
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
            Triplets (I, J, K) of row numbers of ``X``, or targets from which
            triplets are drawn. Rows of four compare the pair I-J with K-L.
        labels : array-like of shape (n_triplets,), default=None
            +1 or True where J is closer to I than K is, -1 or False where K is
            closer, 0 for a tie. By default each row is anchor, closer, farther.
        comparisons : Comparisons, default=None
            Answers to fit in the place of ``X`` and ``y``, which in a pipeline are
            meant for the later steps.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        settings = read_settings(self.get_params())
        warm = self.warm_start and hasattr(self, "_model")
        sets, said = read_call(
            X,
            y,
            labels,
            comparisons,
            read=self._read_as_fitted if warm else read_sets,
            target_type=self.target_type,
        )
        items = (self._items if warm else Items()).extended(sets)
        check_size(
            items.count * settings.dim, MAX_PARAMETERS, "numbers in embedding_", "Lower dim."
        )
        rng = local_generator(self.random_state)

        answers = said.draw(rng) if isinstance(said, Targets) else said._answers(ties=True)
        membership = items.membership(sets)
        solution = fit_model(
            membership,
            answers,
            settings,
            rng,
            previous=self._model if warm else None,
        )
        settings.report(
            f"objective {solution.curve[-1]:.6g} after {len(solution.curve)} iterations"
        )
        if len(parts := part_sizes(membership, answers.rows)) > 1:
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

        model = solution.model
        fitted = {
            "_model": model,
            "_items": items,
            "_layout": sets.layout,
            "_target_type": said.kind if isinstance(said, Targets) else None,
            "embedding_": model.embedding,
            "items_": items.to_array(),
            "alpha_": model.alpha,
            "pooling_": model.pooling,
            "n_iter_": len(solution.curve),
            "loss_curve_": solution.curve,
        }
        if hasattr(self, "spread_weight"):
            fitted["spread_weight_"] = model.spread_weight
        shape = {"n_features_in_": sets.width, "feature_names_in_": sets.columns}
        if comparisons is None or sets.layout == "membership":
            fitted |= {name: value for name, value in shape.items() if value is not None}
        # One assignment, so that an interrupt cannot leave parts of two models.
        self.__dict__ = {k: v for k, v in vars(self).items() if k not in shape} | fitted
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
    ) -> Array:
        """Fit, then transform the sets in ``X``.

        Parameters
        ----------
        X, y, labels, comparisons
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_sets, dim) or (n_sets, 2 * dim)
            As from :meth:`transform`.
        """
        return self.fit(X, y, labels, comparisons=comparisons).transform(X)

    def transform(self, X: Any) -> Array:
        """Place sets, new ones too.

        Items that no training answer touched are left out, with one
        :class:`UnknownItemWarning`. A set with no other item sits at the origin.

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets. None stands for each item as its own set.

        Returns
        -------
        ndarray of shape (n_sets, dim) or (n_sets, 2 * dim)
            Each set's ``mu``, or with ``output="gaussian"`` its ``[mu, sigma]``.
        """
        (membership,) = self._match(self._read(X))
        return describe_sets(self._model, membership, spread=self._outputs_spread())

    def transform_distribution(self, X: Any) -> tuple[Array, Array]:
        """Describe each set as a diagonal Gaussian.

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets.

        Returns
        -------
        means : ndarray of shape (n_sets, dim)
            The pooled vectors of the members.
        variances : ndarray of shape (n_sets, dim)
            The variances that the model's distance uses, after ``spread_weight``
            and ``C``. Zero for a model of centroids alone.
        """
        (membership,) = self._match(self._read(X))
        mu, sigma = np.hsplit(describe_sets(self._model, membership, spread=True), 2)
        return mu, np.square(sigma)

    def pairwise_distances(self, X: Any, other: Any = None) -> Array:
        """Compute the model's 2-Wasserstein distances between sets.

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets of the rows.
        other : collection of sets or Comparisons, default=None
            The sets of the columns. By default ``X``.

        Returns
        -------
        ndarray of shape (n_sets, n_other_sets)
            Distances, not squared.
        """
        read = [self._read(X)] + ([] if other is None else [self._read(other)])
        check_size(
            len(read[0]) * len(read[-1]),
            MAX_DISTANCES,
            "distances",
            "Pass X in parts, or search for neighbours in transform(X) with output='gaussian'.",
        )
        spread = self._model.has_spread
        tables = [describe_sets(self._model, m, spread=spread) for m in self._match(*read)]
        return np.asarray(cdist(tables[0], tables[-1]))

    def predict_triplets(self, X: Any, triplets: Any = None) -> Array:
        """Answer triplets (I, J, K).

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets, or a :class:`Comparisons` that holds the triplets too.
        triplets : array-like of shape (n_triplets, 3), default=None
            Row numbers of the sets.

        Returns
        -------
        ndarray of shape (n_triplets,)
            +1 where J is closer to I than K is, and otherwise -1.
        """
        return np.where(self._asked_gaps(X, triplets) > 0, 1, -1)

    def predict_triplets_proba(self, X: Any, triplets: Any = None) -> Array:
        """Estimate the probability that J is called closer in (I, J, K).

        It is ``sigmoid((D_IK - D_IJ) / T)``. The temperature ``T`` is fitted on
        the answers that :meth:`fit` held out; see :doc:`/model`.

        Parameters
        ----------
        X, triplets
            As in :meth:`predict_triplets`.

        Returns
        -------
        ndarray of shape (n_triplets,)
            The probability of the label +1.
        """
        return np.asarray(expit(self._asked_gaps(X, triplets) / self._model.temperature))

    def triplet_error(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
        sample_weight: Any = None,
    ) -> float:
        """Compute the share of answers that the model gets wrong.

        A predicted tie is an error. Answers that are ties are left out. From
        targets, the same triplets are drawn in every call.

        Parameters
        ----------
        X, y, labels, comparisons
            As in :meth:`fit`.
        sample_weight : array-like, default=None
            One weight for each triplet; for a :class:`Comparisons`, each question;
            with targets, each set (a triplet weighs the product of its three).

        Returns
        -------
        float
            From 0 to 1. Guessing gives 0.5.
        """
        check_is_fitted(self)
        sets, said = read_call(
            X,
            y,
            labels,
            comparisons,
            read=self._read,
            target_type=self._target_type or self.target_type,
        )
        if isinstance(said, Comparisons):
            answers = said._answers(ties=False, sample_weight=sample_weight)
        else:
            answers = said.draw(np.random.default_rng(0))
            if sample_weight is not None:
                each = read_weights(sample_weight, "sample_weight", len(sets), "set")
                answers = Answers(answers.rows, each[answers.rows].prod(axis=1)).counted()
        return answers.error(self._gaps(sets, answers.rows))

    def score(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
        sample_weight: Any = None,
    ) -> float:
        """Compute ``1 - triplet_error``, because searches maximise.

        Parameters
        ----------
        X, y, labels, comparisons, sample_weight
            As in :meth:`triplet_error`.

        Returns
        -------
        float
            The share of answers that the model gets right.
        """
        return 1.0 - self.triplet_error(
            X, y, labels, comparisons=comparisons, sample_weight=sample_weight
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags

    def _outputs_spread(self) -> bool:
        output = getattr(self, "output", "centroid")
        RULES["output"].check("output", output)
        return output == "gaussian"

    @property
    def _n_features_out(self) -> int:
        return self._model.dim * (1 + self._outputs_spread())

    def _read_as_fitted(self, X: Any) -> Sets:
        return read_sets(X, self._layout, self._items.count)

    def _read(self, X: Any) -> Sets:
        """Read sets for a fitted model; a 2-D array must be like the one in fit."""
        check_is_fitted(self)
        if X is None:
            return singletons(self._items.count)
        if isinstance(X, Comparisons):
            return X._sets
        sets = self._read_as_fitted(X)
        width = getattr(self, "n_features_in_", None)
        same_kind = (sets.layout == "membership") == (self._layout == "membership")
        if same_kind and None not in (sets.width, width) and sets.width != width:
            raise ValueError(
                f"X has {sets.width} features, but {type(self).__name__} is expecting "
                f"{width} features as input. For sets of other sizes, pass lists."
            )
        names = getattr(self, "feature_names_in_", None)
        if not (names is None or sets.columns is None or np.array_equal(names, sets.columns)):
            raise ValueError(
                "The feature names should match those that were passed during fit. "
                "Pass X[estimator.feature_names_in_]."
            )
        return sets

    def _match(self, *collections: Sets) -> list[csr_array]:
        """Return membership matrices over the model's items, warning once of others."""
        known = self._model.known
        unknown = set().union(*(self._items.unknown(sets, known) for sets in collections))
        if unknown:
            warnings.warn(
                f"{len(unknown)} item(s) that no training answer touched are left out "
                f"of their sets: {reprlib.repr(unknown)}. A set with no other item "
                "sits at the origin.",
                UnknownItemWarning,
                stacklevel=4,
            )
        return [self._items.membership(sets) for sets in collections]

    def _gaps(self, sets: Sets, rows: Array) -> Array:
        asked, rows = renumber(rows, len(sets))
        (membership,) = self._match(sets.take(asked))
        return distance_gaps(self._model, membership, rows)

    def _asked_gaps(self, X: Any, triplets: Any) -> Array:
        check_is_fitted(self)
        if triplets is not None:
            X = Comparisons._borrowing(None if X is None else self._read(X), triplets)
        elif not isinstance(X, Comparisons):
            raise ValueError("triplets is None. Pass (sets, triplets) or a Comparisons.")
        return self._gaps(X._sets, X.triplets)
