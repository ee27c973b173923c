"""Choosing parameters by cross-validation, from any of the three forms of ``fit``."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, ParameterGrid, check_cv

from .._data.arguments import Rule, integer_in, local_generator
from .._data.arrays import Array
from .._data.comparisons import Comparisons, from_stored
from .._data.features import MissingFeaturesWarning, read_features
from .._data.forms import read_call
from .._data.graph import UnconnectedWarning
from .._data.items import UnknownItemWarning
from .._data.membership import Sets
from .._data.sets import read_sets
from .._data.storage import Choices
from .._data.targets import Targets
from ..model_selection import QuestionKFold
from .base import BaseSetEmbedding
from .embedding import SetOrdinalEmbedding
from .methods import SetModel
from .validation import read_settings

DIMS = (1, 2, 3, 4, 5, 6, 8, 12)
Folds = list[tuple[Array, Array]]


@contextmanager
def without_fold_warnings() -> Iterator[None]:
    """A fold may lack items or connections that the study has, which is no fault of the study."""
    with warnings.catch_warnings(action="ignore", category=UnknownItemWarning):
        warnings.simplefilter("ignore", UnconnectedWarning)
        warnings.simplefilter("ignore", MissingFeaturesWarning)
        yield


class SetOrdinalEmbeddingCV(SetModel):
    """Choose the parameters of an embedding by cross-validation, and fit it.

    Unlike ``GridSearchCV``, on which it stands, it takes all three forms of ``fit``, and
    its folds never part a question from its repeats. Once fitted, it has the methods and
    attributes of ``best_estimator_``. Read more in :doc:`/choosing`.

    Parameters
    ----------
    param_grid : dict or list of dicts, default=None
        The values to try, as in ``GridSearchCV``. By default ``dim`` is 1 to 6, 8 or 12.
    estimator : SetOrdinalEmbedding or CentroidBaseline, default=None
        The source of the other parameters. By default ``SetOrdinalEmbedding()``.
    cv : int, splitter or iterable, default=5
        A number means :class:`~sklearn_setoe.model_selection.QuestionKFold`, or with
        targets, shuffled folds of sets. A splitter splits questions, or with targets, sets.
    scoring : callable or None, default=None
        ``scoring(estimator, comparisons)``, higher being better. By default ``score``.
    selection : {"one_se", "best"}, default="one_se"
        "one_se" takes the smallest ``dim`` whose mean score is within one standard error
        of the best, with the other values that suit it best. "best" takes the best.
    n_jobs : int or None, default=None
        Fits to run at once, through joblib.
    random_state : int, RandomState or None, default=None
        Seed of ``estimator`` if that has none. The folds depend on the data alone, so that the
        seed does not decide the choice.
    verbose : int, default=0
        As in ``GridSearchCV``.

    Attributes
    ----------
    best_params_ : dict
        The chosen values.
    best_estimator_ : SetOrdinalEmbedding or CentroidBaseline
        Fitted with them on all answers.
    best_score_ : float
        Their mean score over the folds.
    best_index_ : int
        Their place in ``cv_results_``.
    cv_results_ : dict
        As in ``GridSearchCV``.

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbeddingCV
    >>> from sklearn_setoe.datasets import make_set_triplets
    >>> sim = make_set_triplets(30, 30, 2000, dim=3, set_size=1, noise=0.2, random_state=0)
    >>> search = SetOrdinalEmbeddingCV(random_state=0).fit(sim.sets, sim.triplets, sim.labels)
    >>> search.best_params_
    {'dim': 3}
    """

    best_estimator_: BaseSetEmbedding

    def __init__(
        self,
        param_grid: Any = None,
        *,
        estimator: BaseSetEmbedding | None = None,
        cv: Any = 5,
        scoring: Any = None,
        selection: str = "one_se",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.param_grid = param_grid
        self.estimator = estimator
        self.cv = cv
        self.scoring = scoring
        self.selection = selection
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any = None,
        labels: Any = None,
        *,
        comparisons: Comparisons | None = None,
        item_features: Any = None,
        groups: Any = None,
    ) -> Self:
        """Search, and then fit all answers with the chosen values.

        Parameters
        ----------
        X, y, labels, comparisons, item_features
            As in :meth:`SetOrdinalEmbedding.fit`.
        groups : array-like, default=None
            For a splitter that takes groups: one for each question, or with targets, set.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        Rule(("one_se", "best")).check("selection", self.selection)
        base = SetOrdinalEmbedding() if self.estimator is None else clone(self.estimator)
        if not isinstance(base, BaseSetEmbedding):
            raise TypeError("estimator must be a SetOrdinalEmbedding or a CentroidBaseline.")
        grid = {"dim": DIMS} if self.param_grid is None else self.param_grid
        for params in ParameterGrid(grid):  # a bad value is refused before any fit
            candidate = clone(base).set_params(**params).get_params()
            read_settings(candidate, has_features=item_features is not None)
        rng = local_generator(self.random_state)
        seed = int(rng.integers(2**31))
        if base.random_state is None:
            base.set_params(random_state=seed)

        sets, said = read_call(
            X, y, labels, comparisons, read=read_sets, target_type=base.target_type
        )
        if item_features is not None:
            item_features = read_features(item_features, named=sets.names is not None, X=X)
        cv = 5 if self.cv is None else self.cv
        if isinstance(cv, Integral):
            integer_in(2).check("cv", cv)
            if groups is not None:
                raise ValueError("groups needs a splitter that reads them: cv=GroupKFold().")
        if isinstance(said, Targets):
            data, folds = _folds_of_targets(sets, said, cv, groups, rng)
        else:
            splitter = QuestionKFold(int(cv)) if isinstance(cv, Integral) else cv
            data, folds = said, list(check_cv(splitter).split(said, None, groups))

        search = GridSearchCV(
            base,
            grid,
            scoring=self.scoring,
            n_jobs=self.n_jobs,
            refit=False,
            cv=folds,
            verbose=self.verbose,
            error_score="raise",
        )
        with without_fold_warnings():
            results = search.fit(data, item_features=item_features).cv_results_
        index = self._select(results, len(folds), base.get_params()["dim"])
        dims = [params.get("dim", 0) for params in results["params"]]
        if min(dims) < dims[index] == max(dims):
            warnings.warn(
                f"dim={dims[index]} was chosen, and is the largest in the grid. The answers may "
                "hold more dimensions: add larger ones to param_grid.",
                UserWarning,
                stacklevel=2,
            )
        best = base.set_params(**results["params"][index])
        best.fit(X, y, labels, comparisons=comparisons, item_features=item_features)
        return self._adopt(
            best._fitted,
            best_estimator_=best,
            best_params_=results["params"][index],
            best_score_=float(results["mean_test_score"][index]),
            best_index_=index,
            cv_results_=results,
        )

    def fit_transform(self, X: Any, y: Any = None, labels: Any = None, **params: Any) -> Array:
        """Fit as :meth:`fit` does, then transform the sets in ``X``."""
        return self.fit(X, y, labels, **params).transform(X)

    def _select(self, results: dict[str, Any], n_folds: int, default_dim: int) -> int:
        mean = results["mean_test_score"]
        best = int(np.nanargmax(mean))
        if self.selection == "best":
            return best
        error = results["std_test_score"][best] / np.sqrt(max(n_folds - 1, 1))
        near = np.flatnonzero(mean >= mean[best] - error)
        return int(
            min(near, key=lambda i: (results["params"][i].get("dim", default_dim), -mean[i]))
        )

    def _parameter(self, name: str, default: Any) -> Any:
        return self.best_estimator_._parameter(name, default)


def _folds_of_targets(
    sets: Sets, targets: Targets, cv: Any, groups: Any, rng: np.random.Generator
) -> tuple[Comparisons, Folds]:
    """Draw triplets once. A fold trains on those among its sets, and tests the others' own."""
    rows = targets.draw(rng).rows
    choices = Choices(rows, np.ones(len(rows), dtype=np.int8), None, None, unit="set")
    data = from_stored(sets, choices)
    if isinstance(cv, Integral):
        matrix = sets.matrix
        shares_an_item = matrix @ (np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1)
        if np.count_nonzero(shares_an_item) < max(len(sets) / 2, 2 * int(cv)):
            # A held-out set could not be placed at all.
            return data, list(QuestionKFold(int(cv)).split(data))
        cv = KFold(cv, shuffle=True, random_state=0)
    folds = [
        (
            np.flatnonzero(np.isin(rows, train).all(axis=1)),
            np.flatnonzero(np.isin(rows[:, 0], test)),
        )
        for train, test in check_cv(cv).split(sets.matrix, targets.values, groups)
    ]
    return data, [fold for fold in folds if all(map(len, fold))]
