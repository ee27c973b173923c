"""What a fitted estimator can do."""

from __future__ import annotations

import copy
import os
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._backend.inference import set_vectors
from .._data.answers import Answers
from .._data.arrays import Array
from .._data.columns import read_sample_weight
from .._data.comparisons import (
    Comparisons,
    answers_of,
    for_one_call,
    participants_of,
    ratings_of,
    sets_of,
    stored_rows,
)
from .._data.forms import read_call
from .._data.limits import MAX_DISTANCES, check_size
from .._data.membership import Sets, singletons
from .._data.references import SetLookup
from .._data.triplets import read_pairs
from .._model.model import Model
from .fitted import Fitted
from .model_file import write_model
from .ratings import predict_ratings
from .validation import RULES


class SetModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The methods that all estimators share. A subclass adds parameters and ``fit``."""

    # Answers and features that reach a pipeline can only be meant for this step.
    __metadata_request__fit: ClassVar = {"labels": True, "comparisons": True, "item_features": True}
    __metadata_request__transform: ClassVar = {"item_features": True}
    __metadata_request__score: ClassVar = {
        "labels": True,
        "comparisons": False,
        "item_features": False,
    }

    _fitted: Fitted

    def transform(self, X: Any, *, item_features: Any = None, participant: Any = None) -> Array:
        """Place sets, new ones too.

        Items with no training answer and no features are left out, with one
        :class:`UnknownItemWarning`. A set with no other item sits at the origin.

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets. None stands for each item as its own set.
        item_features : array-like, sparse matrix, DataFrame or dict, default=None
            Features of items that no answer touched, with the columns that ``fit`` had.
            They place those items for this call.
        participant : str or int, default=None
            One of ``participants_``, whose own map to use. By default the group's.

        Returns
        -------
        ndarray of shape (n_sets, dim) or (n_sets, 2 * dim)
            Each set's ``mu``, or with ``output="gaussian"`` its ``[mu, sigma]``.
        """
        est = self._given(item_features)
        (membership,) = est._fitted.match(est._read(X))
        found = _described(est._fitted.model, membership, spread=est._outputs_spread())
        return est._fitted.as_seen_by(participant, found)

    def transform_distribution(
        self, X: Any, *, item_features: Any = None, participant: Any = None
    ) -> tuple[Array, Array]:
        """Describe each set as a diagonal Gaussian.

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets.
        item_features, participant : optional
            As in :meth:`transform`.

        Returns
        -------
        means : ndarray of shape (n_sets, dim)
            The pooled vectors of the members.
        variances : ndarray of shape (n_sets, dim)
            The variances that the model's distance uses, after ``spread_weight``
            and ``C``. Zero for a model of centroids alone.
        """
        est = self._given(item_features)
        (membership,) = est._fitted.match(est._read(X))
        found = _described(est._fitted.model, membership, spread=True)
        mu, sigma = np.hsplit(est._fitted.as_seen_by(participant, found), 2)
        return mu, np.square(sigma)

    def pairwise_distances(
        self, X: Any, other: Any = None, *, item_features: Any = None, participant: Any = None
    ) -> Array:
        """Compute the model's 2-Wasserstein distances between sets.

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets of the rows.
        other : collection of sets or Comparisons, default=None
            The sets of the columns. By default ``X``.
        item_features, participant : optional
            As in :meth:`transform`.

        Returns
        -------
        ndarray of shape (n_sets, n_other_sets)
            Distances, not squared.
        """
        est = self._given(item_features)
        read = [est._read(X)] + ([] if other is None else [est._read(other)])
        check_size(
            len(read[0]) * len(read[-1]),
            MAX_DISTANCES,
            "distances",
            "Pass X in parts, or search for neighbours in transform(X) with output='gaussian'.",
        )
        tables = [set_vectors(est._fitted.model, m) for m in est._fitted.match(*read)]
        tables = [est._fitted.as_seen_by(participant, table) for table in tables]
        return np.asarray(cdist(tables[0], tables[-1]))

    def predict_triplets(self, X: Any, triplets: Any = None, *, item_features: Any = None) -> Array:
        """Answer triplets (I, J, K).

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets, or a :class:`Comparisons` that holds the triplets too.
        triplets : array-like of shape (n_triplets, 3), default=None
            Row numbers or names of the sets.
        item_features : optional
            As in :meth:`transform`.

        Returns
        -------
        ndarray of shape (n_triplets,)
            +1 where J is closer to I than K is, and otherwise -1.
        """
        est = self._given(item_features)
        return np.where(est._fitted.gaps(*est._asked(X, triplets)) > 0, 1, -1)

    def predict_triplets_proba(
        self, X: Any, triplets: Any = None, *, item_features: Any = None
    ) -> Array:
        """Estimate the probability that J is called closer in (I, J, K).

        It is a sigmoid of ``D_IK - D_IJ``, whose slope and floor are fitted on
        the answers that :meth:`fit` held out. It is nearer to a half for sets that no training
        answer showed. See :doc:`/model`.

        Parameters
        ----------
        X, triplets, item_features
            As in :meth:`predict_triplets`.

        Returns
        -------
        ndarray of shape (n_triplets,)
            The probability of the label +1.
        """
        est = self._given(item_features)
        return est._fitted.probabilities(*est._asked(X, triplets))

    def predict_ratings(
        self, X: Any, pairs: Any = None, *, interval: float | None = None, item_features: Any = None
    ) -> Any:
        """Predict ratings, after a fit to rated pairs.

        They are on the scale of the training ratings and within their range: similarities if
        those were similarities, and distances if those were distances. See :doc:`/ratings`.

        Parameters
        ----------
        X : collection of sets, Comparisons or None
            The sets, or a :class:`Comparisons` of rated pairs, which holds the pairs too.
        pairs : array-like of shape (n_pairs, 2), default=None
            Row numbers or names of the sets.
        interval : float, default=None
            A level between 0 and 1, such as 0.9, to get an interval too. It holds that share of
            the ratings of pairs like those that :meth:`fit` held out.
        item_features : optional
            As in :meth:`transform`.

        Returns
        -------
        ratings : ndarray of shape (n_pairs,)
            The expected rating of each pair.
        lower, upper : ndarray of shape (n_pairs,)
            The ends of its interval. Only with ``interval``.
        """
        est = self._given(item_features)
        if pairs is not None:
            lookup = SetLookup(None if X is None else est._read(X))
            rows = read_pairs(pairs, lookup)
            sets = lookup.sets or singletons(int(rows.max()) + 1)
            return predict_ratings(est._fitted, sets, rows, interval)
        if (rated := ratings_of(X)) is None:
            raise ValueError("pairs is None. Pass (sets, pairs) or a Comparisons of rated pairs.")
        return predict_ratings(est._fitted, sets_of(X), rated.pairs, interval)

    def triplet_error(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
        sample_weight: Any = None,
        item_features: Any = None,
    ) -> float:
        """Compute the share of answers that the model gets wrong.

        A predicted tie is an error. Answers that are ties are left out. From
        targets, the same triplets are drawn in every call. With ``individual``, the answers of
        a known participant are predicted by that person's own model.

        Parameters
        ----------
        X, y, labels, comparisons
            As in :meth:`fit`.
        sample_weight : array-like, default=None
            One weight for each triplet; for a :class:`Comparisons`, each question;
            with targets, each set (a triplet weighs the product of its three).
        item_features : optional
            As in :meth:`transform`.

        Returns
        -------
        float
            From 0 to 1. Guessing gives 0.5.
        """
        est = self._given(item_features)
        sets, said = read_call(
            X,
            y,
            labels,
            comparisons,
            read=est._read,
            target_type=est._parameter("target_type", "auto"),
            fitted_type=est._fitted.target_type,
        )
        if isinstance(said, Comparisons):
            known = est._fitted.participant_names
            answers = answers_of(said, ties=False, sample_weight=sample_weight, known=known)
        else:
            answers = said.draw(np.random.default_rng(0))
            if sample_weight is not None:
                each = read_sample_weight(sample_weight, len(sets), "set")
                answers = Answers(answers.rows, each[answers.rows].prod(axis=1)).counted()
        return answers.error(est._fitted.gaps(sets, answers.rows, answers.participant))

    def score(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
        sample_weight: Any = None,
        item_features: Any = None,
    ) -> float:
        """Compute ``1 - triplet_error``, because searches maximise.

        Parameters
        ----------
        X, y, labels, comparisons, sample_weight, item_features
            As in :meth:`triplet_error`.

        Returns
        -------
        float
            The share of answers that the model gets right.
        """
        return 1.0 - self.triplet_error(
            X,
            y,
            labels,
            comparisons=comparisons,
            sample_weight=sample_weight,
            item_features=item_features,
        )

    def to_frame(self) -> Any:
        """Convert the embedding to a pandas DataFrame.

        Returns
        -------
        DataFrame of shape (n_items, dim)
            ``embedding_``, indexed by ``items_``, with the columns ``dim_0``, ``dim_1``...
        """
        check_is_fitted(self)
        return self._fitted.frame()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to a file that :func:`load` opens.

        The file holds arrays and JSON, and no code. It appears whole or not at all.
        See :doc:`/saving`.

        Parameters
        ----------
        path : path
            The file. One that exists is replaced.
        """
        estimator = fitted_model(self)
        write_model(path, type(estimator), estimator.get_params(), estimator._fitted)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags

    def _parameter(self, name: str, default: Any) -> Any:
        return getattr(self, name, default)

    def _outputs_spread(self) -> bool:
        output = self._parameter("output", "centroid")
        RULES["output"].check("output", output)
        return bool(output == "gaussian")

    @property
    def _n_features_out(self) -> int:
        return self._fitted.model.structure.dim * (1 + self._outputs_spread())

    def _adopt(self, fitted: Fitted, **more: Any) -> Self:
        """Take on a fit in one assignment, so that an interrupt cannot leave parts of two."""
        attributes = fitted.attributes() | more | {"_fitted": fitted}
        if "spread_weight" not in more.get("best_estimator_", self).get_params():
            attributes["spread_weight_"] = None
        stale = {*attributes, *getattr(self, "_fitted", fitted).attributes()}
        kept = {k: v for k, v in vars(self).items() if k not in stale}
        self.__dict__ = kept | {k: v for k, v in attributes.items() if v is not None}
        return self

    def _given(self, item_features: Any) -> Self:
        """Return a copy that also knows the items of these features."""
        check_is_fitted(self)
        if item_features is None:
            return self
        extended = copy.copy(self)
        extended._fitted = self._fitted.with_features(item_features)
        return extended

    def _read(self, X: Any) -> Sets:
        """Read sets for a fitted model; a 2-D array must be like the one in fit."""
        check_is_fitted(self)
        if X is None:
            return singletons(self._fitted.items.count)
        if isinstance(X, Comparisons):
            return sets_of(X)
        sets = self._fitted.read(X)
        if sets.layout == "membership" and sets.names is not None:
            return sets  # its columns are matched by name
        width = getattr(self, "n_features_in_", None)
        same_kind = (sets.layout == "membership") == (self._fitted.layout == "membership")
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

    def _asked(self, X: Any, triplets: Any) -> tuple[Sets, Array, Array | None]:
        check_is_fitted(self)
        if triplets is not None:
            X = for_one_call(None if X is None else self._read(X), triplets)
        elif not isinstance(X, Comparisons):
            raise ValueError("triplets is None. Pass (sets, triplets) or a Comparisons.")
        who = participants_of(X, self._fitted.participant_names)
        return (
            sets_of(X),
            X.triplets,
            who if who is None else stored_rows(X).choices.per_triplet(who),
        )


def fitted_model(estimator: Any) -> SetModel:
    """Return the fitted estimator itself, or the one in a search or a pipeline of one step."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if isinstance(estimator, Pipeline) and len(estimator) == 1:
        estimator = estimator[0]
    if not isinstance(estimator, SetModel):
        raise TypeError(
            f"estimator must be one of sklearn_setoe, got a {type(estimator).__name__}. Of a "
            "pipeline, pass the step."
        )
    check_is_fitted(estimator)
    return estimator


def fitted_record(estimator: Any) -> Fitted:
    """Return all that the fit of ``estimator`` left behind."""
    return fitted_model(estimator)._fitted


def read_as_fitted(estimator: Any, X: Any) -> Sets:
    """Read sets as the methods of ``estimator`` do."""
    return fitted_model(estimator)._read(X)


def with_record(estimator: SetModel, fitted: Fitted) -> SetModel:
    """Return a copy of ``estimator`` that holds another fit."""
    return copy.copy(estimator)._adopt(fitted)


def _described(model: Model, membership: csr_array, *, spread: bool) -> Array:
    """Return ``mu``, or ``[mu, sigma]`` with zeros for a model that has no spread."""
    found = set_vectors(model, membership, spread=spread)
    return (
        np.hstack([found, 0 * found]) if spread and found.shape[1] == model.structure.dim else found
    )
