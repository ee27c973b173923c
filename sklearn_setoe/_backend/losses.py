"""Losses of one answer: ``link(margin + energy(D_IJ) - energy(D_IK))``."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

# A square root has no gradient at zero, which singletons and equal sets reach.
# Training therefore reads sqrt(x) as sqrt(x + SMOOTHING**2). Distances are in
# logits, so this moves a probability by at most a quarter of a point.
SMOOTHING = 0.01


class Loss(NamedTuple):
    """The parts of a loss, each of which may overwrite its argument.

    ``energy`` maps each distinct pair's squared distance ``D**2``, and ``dim``, to
    ``(E, D / (dE/dD))``. ``link`` maps each answer's ``z``, and the lapse rate, to its loss
    and a slope in [0, 1]. Differences of ``evidence``, a function of ``D``, are calibrated
    into probabilities.
    """

    energy: Callable[[Tensor, int], tuple[Tensor, Tensor | float]]
    link: Callable[[Tensor, float], tuple[Tensor, Tensor]]
    default_margin: float = 0.0
    default_lapse: float = 0.0
    usual_alpha: float = 1.0  # beside that of the logistic loss
    evidence: Callable[[Tensor, int], Tensor] = lambda distance, dim: distance


def _distance(squared: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    smooth = squared.add_(SMOOTHING**2).sqrt_()
    return smooth, smooth


def _squared_distance(squared: Tensor, dim: int) -> tuple[Tensor, float]:
    return squared, 0.5


def _student(squared: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """Minus the log of Student's kernel, as in van der Maaten and Weinberger's t-STE."""
    freedom = max(dim - 1, 1)
    energy = (squared / freedom).log1p_().mul_((freedom + 1) / 2)
    return energy, squared.add_(freedom).div_(freedom + 1)


def _logistic(z: Tensor, lapse: float) -> tuple[Tensor, Tensor]:
    """Minus the log of ``lapse / 2 + (1 - lapse) * sigmoid(-z)``, less its least value."""
    # Further out the loss is below 1e-13, and soon denormal, which is slow.
    z.clamp_(min=-30.0)
    if not lapse:
        return softplus(z), torch.sigmoid(z)
    wrong = z.sigmoid_()
    # The likelihood, as a share of its highest, is 1 + lost.
    lost = wrong * ((lapse - 1) / (1 - lapse / 2))
    return lost.log1p().neg_(), wrong.sub_(1.0).mul_(lost).div_(lost.add_(1.0))


def _hinge(z: Tensor, lapse: float) -> tuple[Tensor, Tensor]:
    z.clamp_(min=0.0)
    return z, z.sign()


LOSSES = {
    "logistic": Loss(_distance, _logistic, default_lapse=0.15),
    "hinge": Loss(_squared_distance, _hinge, default_margin=1.0, usual_alpha=30.0),
    "student": Loss(_student, _logistic, evidence=lambda d, dim: _student(d.square_(), dim)[0]),
}
