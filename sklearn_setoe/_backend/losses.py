"""Losses of one answer: ``link(energy(D_IK) - energy(D_IJ) - margin)``."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import softplus

from .._model.calibration import with_guessing

# A square root has no gradient at zero, which singletons and equal sets reach.
# Training therefore reads sqrt(x) as sqrt(x + SMOOTHING**2). Distances are in
# logits, so this moves a probability by at most a quarter of a point.
SMOOTHING = 0.01


class Loss(NamedTuple):
    """The parts of a loss, each of which may overwrite its argument.

    ``energy`` maps each distinct pair's squared distance ``D**2``, and ``dim``, to
    ``(E, D / (dE/dD))``. ``link`` maps each answer's gap, and the lapse rate, to its loss and to
    minus its slope, which is in [0, 1]. Differences of ``evidence``, a function of ``D**2`` and
    ``dim``, are calibrated into probabilities.
    """

    energy: Callable[[Tensor, int], tuple[Tensor, Tensor | float]]
    link: Callable[[Tensor, float], tuple[Tensor, Tensor]]
    default_margin: float = 0.0
    default_lapse: float = 0.0
    usual_alpha: float = 1.0  # beside that of the logistic loss
    evidence: Callable[[Tensor, int], Tensor] = lambda squared, dim: squared.sqrt()


def _distance(squared: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    smooth = squared.add_(SMOOTHING**2).sqrt_()
    return smooth, smooth


def _squared_distance(squared: Tensor, dim: int) -> tuple[Tensor, float]:
    return squared, 0.5


def _student_energy(squared: Tensor, dim: int) -> Tensor:
    """Minus the log of Student's kernel, as in van der Maaten and Weinberger's t-STE."""
    freedom = max(dim - 1, 1)
    return (squared / freedom).log1p() * ((freedom + 1) / 2)


def _student(squared: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    freedom = max(dim - 1, 1)
    return _student_energy(squared, dim), squared.add_(freedom).div_(freedom + 1)


def _logistic(gap: Tensor, lapse: float) -> tuple[Tensor, Tensor]:
    """Minus the log of the answer's probability, as a share of the highest that it can have."""
    # Further out the loss is below 1e-13, and soon denormal, which is slow.
    if not lapse:
        against = gap.clamp_(max=30.0).neg_()
        return softplus(against), against.sigmoid_()
    right = gap.clamp_(-30.0, 30.0).sigmoid_()
    probability = with_guessing(right, lapse / 2)
    slope = right.addcmul_(right, right, value=-1.0).div_(probability).mul_(1 - lapse)
    return probability.log_().sub_(math.log1p(-lapse / 2)).neg_(), slope


def _hinge(gap: Tensor, lapse: float) -> tuple[Tensor, Tensor]:
    shortfall = gap.clamp_(max=0.0).neg_()
    return shortfall, shortfall.sign()


LOSSES = {
    "logistic": Loss(_distance, _logistic, default_lapse=0.15),
    "hinge": Loss(_squared_distance, _hinge, default_margin=1.0, usual_alpha=30.0),
    "student": Loss(_student, _logistic, evidence=_student_energy),
}
