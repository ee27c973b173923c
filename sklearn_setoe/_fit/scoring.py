"""Scoring a model on held-out answers, and calibrating its probabilities on them."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize, newton
from scipy.sparse import csr_array
from scipy.special import expit

from .._backend.inference import distance_gaps
from .._data.answers import Answers
from .._data.arrays import Array
from .._model.calibration import Calibration, with_guessing
from .._model.model import Model


class HeldOutScorer:
    """Scores models on fixed answers."""

    def __init__(self, membership: csr_array, answers: Answers) -> None:
        asked, answers = answers.compact(membership.shape[0])
        self._sets = membership[asked] if len(asked) < membership.shape[0] else membership
        self._rows = answers.in_order().rows
        weights = np.ones(len(answers)) if answers.weights is None else answers.weights
        self._weights = weights / weights.sum()

    def gaps(self, model: Model) -> Array:
        return distance_gaps(model, self._sets, self._rows)

    def losses(self, gaps: Array, temperature: float) -> Array:
        """Return what each answer adds to the mean log loss."""
        return np.asarray(np.logaddexp(0, -gaps / temperature) * self._weights)

    def temperature(self, gaps: Array) -> float:
        return fit_temperature(gaps, self._weights)

    def calibrate(self, gaps: Array) -> Calibration:
        return fit_temperature_and_floor(gaps, self._weights)


def _target(n_answers: int) -> float:
    """One made-up answer each way (Platt, 1999) keeps a fit finite when all answers are right."""
    return (n_answers + 1) / (n_answers + 2)


def fit_temperature(gaps: Array, weights: Array) -> float:
    """Fit ``P(right) = sigmoid(gap / temperature)``."""
    scale = np.abs(gaps).mean()
    if scale == 0:
        return 1.0
    x, target = gaps / scale, _target(len(gaps))
    weighted = x * weights

    def newton_step(slope: float) -> float:
        p = expit(slope * x)
        return float((weighted * (p - target)).sum() / (weighted * x * p * (1 - p)).sum())

    # From 0, Newton's steps rise to the optimum without passing it. Value and derivative share
    # their sigmoid, so SciPy is given their ratio.
    slope = newton(newton_step, 0.0, lambda slope: 1.0, rtol=0.01, disp=False)
    return float(scale / max(slope, 1e-3))


def fit_temperature_and_floor(gaps: Array, weights: Array) -> Calibration:
    """Fit a ``Calibration``. People slip even where the answer is plain, which needs the floor."""
    temperature, target = fit_temperature(gaps, weights), _target(len(gaps))
    x, unit = gaps / temperature, 0.05  # a step in the floor that matters as much as one of 1

    def loss(point: Array) -> tuple[float, Array]:
        z, floor = np.exp(point[0]) * x, point[1] * unit
        s = expit(z)
        p = with_guessing(s, floor)
        value = -(weights * (target * np.log(p) + (1 - target) * np.log1p(-p))).sum()
        grad_p = weights * (p - target) / (p * (1 - p))
        return value, np.array(
            [
                (1 - 2 * floor) * (grad_p * s * (1 - s) * z).sum(),
                unit * (grad_p * (1 - 2 * s)).sum(),
            ]
        )

    # It stops once a step gains less than a twentieth of one answer's log likelihood.
    options = {"ftol": 0.05 / len(gaps), "gtol": 0.0}
    start, bounds = [0.0, min(0.01, 1 - target) / unit], [(-20, 20), (1e-9, 0.25 / unit)]
    log_slope, floor = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return Calibration(float(temperature / np.exp(log_slope)), float(floor * unit))
