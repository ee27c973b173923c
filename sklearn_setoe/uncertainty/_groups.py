"""A permutation test of whether groups share one map."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._data.arguments import integer_in, local_generator
from .._data.arrays import Array
from .._data.columns import as_column, check_length
from .._data.comparisons import Comparisons, check_comparisons
from .._data.participants import number_participants
from .._data.units import Units, units_of
from .._estimators.methods import fitted_record
from .._fit.refit import Refitter
from ._alignment import aligned
from ._resampling import check_results, fit_clone, refitter_of, run_resamples

_LEVEL = 0.05
_MOST_GROUPS = 50
_ALIGNMENT_ROUNDS = 4  # plain least squares would spread the move of one item over all the others


@dataclass(frozen=True)
class GroupComparison:
    """The result of :func:`compare_groups`.

    Attributes
    ----------
    pvalue : float
        The chance of so large a difference if all groups share one map.
    moved : list
        The items whose entry in ``item_pvalues`` is at most 0.05, the clearest first. It is
        empty unless ``pvalue`` is at most 0.05 too.
    statistic : float
        The difference, in standard deviations above that between shuffled groups.
    null_distribution : ndarray of shape (n_resamples,)
        The same for each shuffle.
    items : ndarray of shape (n_items,)
        The items, as in ``items_``.
    item_pvalues : ndarray of shape (n_items,)
        Corrected for the number of items. NaN for one that fewer than two groups saw.
    distances : ndarray of shape (n_items,)
        The root mean square distance between an item's places in two groups, over that between
        two items of the pooled map.
    embeddings : dict of ndarray of shape (n_items, dim)
        Each group's map, aligned to the pooled one. An item that it did not see is NaN.
    resampled : {"participants", "questions"}
        What was shuffled.
    """

    pvalue: float
    moved: list[Any]
    statistic: float
    null_distribution: Array = field(repr=False)
    items: Array = field(repr=False)
    item_pvalues: Array = field(repr=False)
    distances: Array = field(repr=False)
    embeddings: dict[Any, Array] = field(repr=False)
    resampled: str

    def to_frame(self) -> Any:
        """Return a DataFrame of each item's ``distance``, ``pvalue`` and ``moved``."""
        import pandas as pd

        index = pd.Index(self.items, name="item")
        columns = {"distance": self.distances, "pvalue": self.item_pvalues}
        return pd.DataFrame(columns | {"moved": index.isin(self.moved)}, index=index)


def compare_groups(
    estimator: Any,
    comparisons: Comparisons,
    groups: Any,
    *,
    n_resamples: int = 199,
    item_features: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: bool | None = None,
) -> GroupComparison:
    """Test whether groups have different maps, and find the items that moved.

    Each group's map is fitted, and then again with the labels shuffled: among the participants
    if ``metadata["participant"]`` names them, within a participant who is in several groups,
    and otherwise among the questions. Shifts, turns and scale do not count as differences.
    See :doc:`/uncertainty`.

    Parameters
    ----------
    estimator : estimator
        The model, fitted or not. A clone is fitted to all answers, with one map for all people.
    comparisons : Comparisons
        The answers of all groups.
    groups : array-like of shape (n_questions,) or str
        The group of each question, or the name of a column of ``metadata``. There may be from
        2 to 50 groups.
    n_resamples : int, default=199
        Number of shuffles. No p-value is below ``1 / (n_resamples + 1)``.
    item_features, n_jobs, random_state, verbose
        As in :func:`bootstrap`.

    Returns
    -------
    GroupComparison

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding, datasets
    >>> from sklearn_setoe.uncertainty import compare_groups
    >>> data = datasets.make_set_triplets(20, 50, 2000, noise=0.2, random_state=0).comparisons
    >>> waves = ["spring"] * 1000 + ["autumn"] * 1000
    >>> compare_groups(SetOrdinalEmbedding(), data, waves, n_resamples=39, random_state=0).moved
    []
    """
    check_comparisons(comparisons)
    integer_in(1).check("n_resamples", n_resamples)
    labels, group = _read_groups(groups, comparisons)
    units, rng = units_of(comparisons), local_generator(random_state)
    shuffler = _Shuffler(units, group, len(labels))
    if shuffler.least_pvalue() > _LEVEL:
        warnings.warn(
            f"So few {units.name} cannot give a p-value of {_LEVEL}, however they differ. To "
            "compare these very people, pass answers without metadata['participant'].",
            UserWarning,
            stacklevel=2,
        )
    # All refits start from this map. It never saw the labels, so it favours no shuffle, whereas
    # the caller's own fit may be that of one group.
    est = fit_clone(estimator, comparisons, item_features, rng, individual=False, verbose=0)
    refitter = refitter_of(est, comparisons, item_features, units, tol=1.0)
    check_results(n_resamples, 4 * len(labels) * refitter.model.embedding.size)

    maps, evidence = _fit_groups(refitter, group, rng)
    resample = partial(_shuffled_deviations, refitter, shuffler)
    null = run_resamples(resample, n_resamples, rng, n_jobs, verbose)
    by_item = _standardised(np.concatenate([_deviations(maps, evidence)[None], null]))
    seen = evidence > 0
    compared = seen.sum(axis=0) > 1
    if np.count_nonzero(compared) < 3:
        raise ValueError("The groups share fewer than three items, so no maps can be compared.")
    by_item = by_item[:, compared]
    # The sum finds many small moves, and the maximum a few large ones.
    both = np.stack([by_item.sum(axis=1), by_item.max(axis=1)])
    overall = ((both.T - both.mean(axis=1)) / (both.std(axis=1) + 1e-12)).max(axis=1)
    pvalue = float(_share_at_least(overall, overall[0]))

    items, item_pvalues = fitted_record(est).items.to_array(), np.full(len(compared), np.nan)
    item_pvalues[compared] = _share_at_least(both[1], by_item[0])
    order = np.flatnonzero(compared)[np.argsort(-by_item[0], kind="stable")]
    moved = order[(item_pvalues[order] <= _LEVEL) & (pvalue <= _LEVEL)]
    maps[~seen], distances = np.nan, np.full(len(items), np.nan)
    spread = np.nanvar(maps[:, compared], axis=0, ddof=1).sum(axis=1)
    pooled = refitter.model.embedding[seen.any(axis=0)]
    distances[compared] = np.sqrt(spread / pooled.var(axis=0, ddof=1).sum())
    return GroupComparison(
        pvalue,
        items[moved].tolist(),
        float(overall[0]),
        overall[1:],
        items,
        item_pvalues,
        distances,
        dict(zip(labels, maps, strict=True)),
        units.name,
    )


def _read_groups(groups: Any, data: Comparisons) -> tuple[list[Any], Array]:
    if isinstance(groups, str):
        if groups not in data.metadata:
            raise ValueError(f"groups is {groups!r}, but metadata has {list(data.metadata)}.")
        groups = data.metadata[groups]
    column = as_column(groups)
    check_length(column, "groups", len(data), "question")
    labels, group = number_participants(column)  # any labels are numbered as people are
    if (group < 0).any():
        raise ValueError(
            f"groups has no label for {np.count_nonzero(group < 0)} question(s). Leave those "
            "out of both comparisons and groups."
        )
    if not 2 <= len(labels) <= _MOST_GROUPS:
        raise ValueError(f"groups must have 2 to {_MOST_GROUPS} labels, got {len(labels)}.")
    return labels, group


class _Shuffler:
    """Shuffles the labels of cells. A cell is all that one unit answered in one group.

    The cells of a unit that has several are one stratum, and all others together are another.
    Labels stay in their stratum.
    """

    def __init__(self, units: Units, group: Array, n_groups: int) -> None:
        cells, self._cell = np.unique(units.of_question * n_groups + group, return_inverse=True)
        unit, self._label = np.divmod(cells, n_groups)
        self._stratum = np.where(np.bincount(unit)[unit] > 1, unit + 1, 0)
        self._places = np.argsort(self._stratum, kind="stable")

    def draw(self, rng: np.random.Generator) -> Array:
        """Return a new group for each question."""
        label = np.empty_like(self._label)
        label[self._places] = self._label[np.argsort(self._stratum + rng.random(len(label)))]
        return np.asarray(label[self._cell])

    def least_pvalue(self) -> float:
        """Return the chance that a shuffle gives the same groups, under any of their names."""
        alone = np.bincount(self._label[self._stratum == 0], minlength=self._label.max() + 1)
        log_ways = gammaln(np.bincount(self._stratum) + 1).sum() - gammaln(alone + 1).sum()
        log_namings = gammaln(np.unique(alone, return_counts=True)[1] + 1).sum()
        return float(np.exp(log_namings - log_ways))


def _fit_groups(refitter: Refitter, group: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return each group's aligned map, and how much its answers say about each item."""
    pooled = refitter.model.embedding.astype(np.float64)
    maps = np.tile(pooled, (group.max() + 1, 1, 1))
    evidence = np.zeros(maps.shape[:2])
    for label in range(len(maps)):
        study = refitter.study(1.0 * (group == label))
        model, items = refitter.refit(study, rng), study.items
        evidence[label, items] = study.exposure(model.structure.pooling)[:, 0] / study.redundancy
        maps[label, items] = aligned(model.embedding[items], pooled[items], _ALIGNMENT_ROUNDS)
    return maps, evidence


def _deviations(maps: Array, evidence: Array) -> Array:
    """Return each group's deviation from the mean map, times the root of its evidence.

    Without that factor, a group that answered less would seem to differ by its noise alone.
    """
    weights = evidence[:, :, None]
    mean = (weights * maps).sum(axis=0) / (weights.sum(axis=0) + 1e-300)
    return np.asarray(np.sqrt(weights) * (maps - mean), dtype=np.float32)


def _shuffled_deviations(
    refitter: Refitter, shuffler: _Shuffler, rng: np.random.Generator
) -> Array:
    return _deviations(*_fit_groups(refitter, shuffler.draw(rng), rng))


def _standardised(deviations: Array) -> Array:
    """Turn (splits, groups, items, dim) into squared Mahalanobis lengths, (splits, items).

    The true split enters the covariances like any other, which keeps the test exact.
    """
    n_splits, n_groups, n_items, dim = deviations.shape
    by_item = deviations.reshape(-1, n_items, dim).transpose(1, 0, 2).astype(np.float64)
    covariances = by_item.transpose(0, 2, 1) @ by_item / n_splits
    ridge = np.einsum("nii->n", covariances) * (1 / n_splits + 0.05 / dim) + 1e-300
    inverses = np.linalg.inv(covariances + ridge[:, None, None] * np.eye(dim))
    lengths = np.einsum("nsi,nsi->sn", by_item @ inverses, by_item)
    return np.asarray(lengths.reshape(n_splits, n_groups, n_items).sum(axis=1))


def _share_at_least(values: Array, observed: Any) -> Array:
    """Return the share of ``values`` that reach ``observed``, but for rounding."""
    n_below = np.searchsorted(np.sort(values), observed - 1e-4 * np.abs(observed))
    return np.asarray((len(values) - n_below) / len(values))
