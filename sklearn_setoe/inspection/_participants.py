"""Who answers like the group, who answers otherwise, and who guesses."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit
from sklearn.base import clone

from .._backend.inference import personal_gaps, set_vectors
from .._data.arrays import Array
from .._data.comparisons import (
    Comparisons,
    answers_of,
    check_comparisons,
    participants_of,
    sets_of,
    stored_rows,
)
from .._data.participants import find_participants, places_among
from .._estimators.base import BaseSetEmbedding
from .._estimators.cv import without_fold_warnings
from .._estimators.methods import fitted_record
from .._estimators.validation import read_participants
from .._fit.guessing import evidence_weights
from .._model.calibration import with_guessing
from ..model_selection import QuestionKFold

_N_FOLDS = 5
_EVIDENCE = np.log(9)  # a verdict other than "typical" needs odds of nine to one
_LEAST_GAIN = 0.02  # in log likelihood for each answer: a smaller difference hardly matters
_SLOPES = np.append(0.0, np.geomspace(0.1, 50, 28))  # for gaps whose mean size is 1


class _HeldOut(NamedTuple):
    """For each held-out answer: its person, its weights, and gaps that are positive if right."""

    who: Array
    weights: Array
    evidence: Array
    group: Array
    own: Array
    median: Array  # under the weights of the median participant


def participant_report(
    estimator: Any,
    comparisons: Comparisons,
    *,
    item_features: Any = None,
    n_jobs: int | None = None,
) -> Any:
    """Tell for each participant whether they are typical, different, or guessing.

    Clones of the estimator are fitted with ``individual=True`` on five folds of the questions,
    so each answer is predicted by a model that did not see it. It needs pandas. Read more in
    :doc:`/participants`.

    Parameters
    ----------
    estimator : SetOrdinalEmbedding, CentroidBaseline or fitted search
        The source of ``dim``, ``random_state`` and the other parameters. It may be unfitted.
    comparisons : Comparisons
        The answers, with ``metadata["participant"]``.
    item_features : optional
        As in :meth:`~sklearn_setoe.SetOrdinalEmbedding.fit`.
    n_jobs : int or None, default=None
        Folds to fit at once, through joblib.

    Returns
    -------
    DataFrame
        Indexed by participant, with these columns:

        - ``n_answers``: the questions that they answered.
        - ``failed_checks``: the attention checks that they failed. NaN if the checks in
          ``left_out`` name no participant.
        - ``group_agreement``, ``own_agreement``: the share of their held-out triplets that the
          group's map, and their own, has right. Guessing gives 0.5.
        - ``verdict``: "different" if their own axis weights clearly predict them better than
          the median participant's; "guessing" if they are clearly nearer to chance than to the
          others; and otherwise "typical", which includes those with too few answers to tell.
    """
    import pandas as pd

    check_comparisons(comparisons)
    template = getattr(estimator, "best_estimator_", estimator)
    if not isinstance(template, BaseSetEmbedding):
        raise TypeError(
            "estimator must be a SetOrdinalEmbedding, a CentroidBaseline or a fitted search over "
            f"one, got a {type(estimator).__name__}."
        )
    template = clone(template).set_params(individual=True, verbose=0)
    names = read_participants(comparisons, [], "participant_report")
    folds = Parallel(n_jobs)(
        delayed(_held_out)(template, comparisons[train], comparisons[test], names, item_features)
        for train, test in QuestionKFold(_N_FOLDS).split(comparisons)
    )
    held, n = _HeldOut(*map(np.concatenate, zip(*folds, strict=True))), len(names)

    def agreement(gaps: Array) -> Array:
        totals = np.bincount(held.who, held.weights, n)
        right = np.bincount(held.who, held.weights * (gaps > 0), n)
        return np.asarray(right / np.where(totals > 0, totals, np.nan))

    who = np.asarray(participants_of(comparisons, names))
    columns = {
        "n_answers": np.bincount(who[who >= 0], minlength=n),
        "failed_checks": _failed_checks(comparisons, names, who),
        "group_agreement": agreement(held.group),
        "own_agreement": agreement(held.own),
    }
    own = np.nan_to_num(columns["own_agreement"], nan=0.5)
    columns["verdict"] = _verdicts(held, own, columns["group_agreement"])
    return pd.DataFrame(columns, index=pd.Index(names, name="participant", tupleize_cols=False))


def _held_out(
    template: BaseSetEmbedding,
    train: Comparisons,
    test: Comparisons,
    names: list[Any],
    item_features: Any,
) -> _HeldOut:
    if not test.labels.any():  # all are ties
        return _HeldOut(np.zeros(0, int), *np.zeros((5, 0)))
    with without_fold_warnings():
        fitted = fitted_record(clone(template).fit(train, item_features=item_features))
        table = set_vectors(fitted.model, *fitted.match(sets_of(test)))
    answers, people = answers_of(test, ties=False, known=names), fitted.participants
    assert people is not None and answers.participant is not None
    who, structure = answers.participant, fitted.model.structure
    attentive = people.lapse <= max(0.5, people.lapse.min())
    weights = np.vstack([people.weights, np.median(people.weights[attentive], axis=0)])
    group, own, median = (
        answers.agreement(personal_gaps(table, answers.rows, structure, weights, row))
        for row in (
            np.full_like(who, -1),
            places_among(names, people.names)[who],
            np.full_like(who, len(people.names)),
        )
    )
    # The folds' maps differ in scale.
    own, median = (gaps / (np.abs(gaps).mean() or 1.0) for gaps in (own, median))
    counts = np.ones(len(who)) if answers.weights is None else answers.weights
    columns = who, counts, evidence_weights(answers), group, own, median
    return _HeldOut(*(column[who >= 0] for column in columns))


def _verdicts(held: _HeldOut, agreement: Array, of_group: Array) -> Array:
    n = len(agreement)
    counts = np.bincount(held.who, held.evidence, n)

    def log_likelihood(gaps: Array) -> Array:
        """At each person's best slope, so that being noisier is not being different."""
        each = (np.log(with_guessing(expit(slope * gaps), 0.02)) for slope in _SLOPES)
        return np.asarray(np.max([np.bincount(held.who, x * held.evidence, n) for x in each], 0))

    errors_above_chance = (2 * agreement - 1) * np.sqrt(counts)
    has_signal = errors_above_chance > 3
    gain = log_likelihood(held.own) - log_likelihood(held.median)
    different = has_signal & (agreement > of_group)
    different &= gain > np.maximum(_EVIDENCE, _LEAST_GAIN * counts)
    different |= errors_above_chance < -4  # reliably the opposite answer is no guess either
    # In a crowd with few answers each, those who show a signal are the lucky ones.
    shows = has_signal if has_signal.mean() > 0.25 else counts > 0
    usual = np.clip(np.median(agreement[shows]) if shows.any() else 0.5, 0.6, 0.9)
    for_chance = -counts * (agreement * np.log(2 * usual) + (1 - agreement) * np.log(2 - 2 * usual))
    guessing = (for_chance > _EVIDENCE) & (~has_signal | (agreement - 0.5 < (usual - 0.5) / 3))
    return np.select([different, guessing], ["different", "guessing"], "typical")


def _failed_checks(data: Comparisons, names: list[Any], who: Array) -> Array:
    """Count those that the reader left out, and those among the answers."""
    failed = who[:0]
    if (stored := stored_rows(data)).shown.shape[1] == 3:
        rows, labels = data.triplets, data.labels
        farther = np.where(labels > 0, rows[:, 2], rows[:, 1])
        wrong = (labels != 0) & (farther == rows[:, 0]) & (rows[:, 1] != rows[:, 2])
        failed = who[np.unique(stored.question_of_shown[wrong])]
    if (checks := data.left_out.get("attention checks")) is not None:
        if not {"participant", "failed_check"} <= set(checks.columns):
            return np.full(len(names), np.nan)
        people = checks["participant"].to_numpy()[checks["failed_check"].to_numpy(bool)]
        failed = np.append(failed, find_participants(people, names))
    return np.bincount(failed[failed >= 0], minlength=len(names))
