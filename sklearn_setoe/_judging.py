"""Judging a model on held-out answers, and calibrating its probabilities on them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from ._backend import distance_gaps
from ._records import Answers, Array, Model


class Judge:
    """Scores models on fixed answers."""

    def __init__(self, membership: csr_array, answers: Answers) -> None:
        asked, answers = answers.compact(membership.shape[0])
        self._sets = membership[asked] if len(asked) < membership.shape[0] else membership
        self._rows = answers.in_order().rows
        weights = np.ones(len(answers)) if answers.weights is None else answers.weights
        self.weights = weights / weights.sum()

    def gaps(self, model: Model) -> Array:
        return distance_gaps(model, self._sets, self._rows)

    def losses(self, gaps: Array) -> Array:
        """Return what each answer adds to the mean log loss, at the best temperature."""
        return np.asarray(calibrate(gaps, self.weights)[1] * self.weights)

    def calibrated(self, model: Model, gaps: Array, growth: float = 1.0) -> Model:
        """Calibrate ``model`` on ``gaps``, beside which its own are ``growth`` times as wide."""
        temperature, floor = calibrate_with_floor(gaps, self.weights)
        return replace(model, temperature=temperature * growth, floor=floor)


def calibrate(gaps: Array, weights: Array) -> tuple[float, Array]:
    """Fit ``P(right) = sigmoid(gap / temperature)``; return it and each log loss.

    One pseudo-answer each way (Platt, 1999) keeps the temperature above zero when
    every answer is right.
    """
    scale = np.abs(gaps).mean()
    if scale == 0:
        return 1.0, np.full(len(gaps), np.log(2))
    x = gaps / scale
    weighted = x * weights
    target = (len(x) + 1) / (len(x) + 2)
    # From 0, Newton's steps rise to the optimum without passing it.
    slope = 0.0
    for _ in range(50):
        p = expit(slope * x)
        step = (weighted * (target - p)).sum() / (weighted * x * p * (1 - p)).sum()
        slope = max(slope + step, 1e-3)
        if step < 0.01 * slope:
            break
    return float(scale / slope), np.logaddexp(0, -slope * x)


def calibrate_with_floor(gaps: Array, weights: Array) -> tuple[float, float]:
    """Fit ``P(right) = floor + (1 - 2 * floor) * sigmoid(gap / temperature)``.

    People slip even where the answer is plain, which no temperature can say.
    """
    temperature = calibrate(gaps, weights)[0]
    x, target = gaps / temperature, (len(gaps) + 1) / (len(gaps) + 2)

    def at(point: Array) -> tuple[float, Array, Array]:
        """The likelihood, its gradient and Fisher's information, at a log slope and floor."""
        z, floor = np.exp(point[0]) * x, point[1]
        s = expit(z).clip(1e-12, 1 - 1e-12)
        p = floor + (1 - 2 * floor) * s
        slopes = np.stack([(1 - 2 * floor) * s * (1 - s) * z, 1 - 2 * s])
        scaled = slopes * (weights / (p * (1 - p)))
        value = (weights * (target * np.log(p) + (1 - target) * np.log1p(-p))).sum()
        return value, (scaled * (target - p)).sum(axis=1), np.einsum("an,bn->ab", scaled, slopes)

    point = np.array([0.0, min(0.01, 1 - target)])
    value, gradient, information = at(point)
    shrink = 1.0
    for _ in range(20):
        # A ridge of one answer keeps the two apart where the gaps cannot.
        step = np.linalg.solve(information + np.diag([0.01, 1.0]) * weights.mean(), gradient)
        if shrink * step @ gradient < 0.05 * weights.mean():
            break
        moved = np.clip(point + shrink * step.clip(-1, 1), [-20, point[1] / 10], [20, 0.25])
        found = at(moved)
        if found[0] > value:
            point, (value, gradient, information), shrink = moved, found, 1.0
        else:
            shrink /= 4
    return float(temperature / np.exp(point[0])), float(point[1])
