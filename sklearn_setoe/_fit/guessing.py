"""Each participant's guess rate, shrunk toward the rates that the others have.

The distribution of rates among people is estimated on a grid (empirical Bayes). Unlike a bell
curve, it lets a few guessers stand apart from an attentive crowd.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from .._data.answers import Answers
from .._data.arrays import Array
from .._model import tuning
from .._model.calibration import with_guessing

_RATES = np.linspace(0.005, 0.995, 23)
_N_BINS, _MOST_PEOPLE, _EM_STEPS = 24, 1000, 40


def evidence_weights(answers: Answers) -> Array:
    """Return how many independent answers each row is worth.

    The rows of one question, or of one rating, are right or wrong together.
    """
    assert answers.participant is not None
    weights = np.ones(len(answers)) if answers.weights is None else answers.weights
    weights = weights / weights.mean()
    if answers.question is None:
        return np.asarray(weights)
    who, first = answers.participant + 1, np.unique(answers.question, return_index=True)[1]
    rows_each = (
        np.bincount(who)[who] / np.maximum(np.bincount(who[first], None, who.max() + 1), 1)[who]
    )
    if answers.unit == "pair":
        return np.asarray(weights * np.minimum(1, tuning.ANSWERS_IN_A_RATING / rows_each))
    return np.asarray(weights / np.sqrt(rows_each))


def guess_rates(agreement: Array, answers: Answers, n_participants: int) -> Array:
    """Return the rate of strangers, and then each participant's.

    ``agreement`` is the gap of each answer, positive where the model has it right.
    """
    assert answers.participant is not None
    # Answers are counted in bins of their gap's size, so that each later step costs little.
    sizes = np.abs(agreement) / (np.abs(agreement).mean() or 1.0)
    sample = sizes[:: 1 + len(sizes) // 20_000]
    marks = np.quantile(sample, np.linspace(0, 1, 2 * _N_BINS + 1))
    bins = np.searchsorted(marks[2:-1:2], sizes) + _N_BINS * (agreement < 0)
    centres = np.concatenate([marks[1::2], -marks[1::2]])
    counts = csr_array(
        (evidence_weights(answers), (answers.participant + 1, bins)),
        shape=(n_participants + 1, 2 * _N_BINS),
    )
    present = np.flatnonzero(np.diff(counts.indptr))
    some = counts[present[:: 1 + len(present) // _MOST_PEOPLE]]

    def log_likelihoods(counts: csr_array, log_slope: float) -> Array:
        right = expit(np.exp(log_slope) * centres)[:, None]
        return np.asarray(counts @ np.log(with_guessing(right, _RATES / 2)))

    def population(log_slope: float) -> tuple[float, Array]:
        """Return minus the marginal log likelihood, and the share of people at each rate."""
        logs = log_likelihoods(some, log_slope)
        best = logs.max(axis=1, keepdims=True)
        likely, shares = np.exp(logs - best), np.full(len(_RATES), 1 / len(_RATES))
        for _ in range(_EM_STEPS):
            # Half a made-up person, spread over the grid, keeps every rate possible.
            shares = shares * ((1 / (likely @ shares)) @ likely) + 0.5 / len(_RATES)
            shares /= shares.sum()
        # A steep slope with many guesses fits much as a gentle one with few. Prefer the second.
        return float(shares @ _RATES - best.sum() - np.log(likely @ shares).sum()), shares

    log_slope = minimize_scalar(
        lambda x: population(x)[0], bounds=(-0.5, 5), method="bounded", options={"xatol": 0.02}
    ).x
    logs = log_likelihoods(counts, log_slope) + np.log(population(log_slope)[1])
    return np.asarray(softmax(logs, axis=1) @ _RATES)
