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

    ``energy`` maps each distinct pair's distance ``D``, and ``dim``, to
    ``(E, D / (dE/dD))``. ``link`` maps each answer's ``z`` to its loss and a slope
    in [0, 1]. Differences of ``evidence`` are calibrated into probabilities.
    """

    energy: Callable[[Tensor, int], tuple[Tensor, Tensor | float]]
    link: Callable[[Tensor], tuple[Tensor, Tensor]]
    default_margin: float
    evidence: Callable[[Tensor, int], Tensor] = lambda distance, dim: distance


def _distance(distance: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    smooth = distance.square_().add_(SMOOTHING**2).sqrt_()
    return smooth, smooth


def _squared_distance(distance: Tensor, dim: int) -> tuple[Tensor, float]:
    return distance.square_(), 0.5


def _student(distance: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """Minus the log of Student's kernel, as in van der Maaten and Weinberger's t-STE."""
    freedom = max(dim - 1, 1)
    squared = distance.square_()
    energy = (squared / freedom).log1p_().mul_((freedom + 1) / 2)
    return energy, squared.add_(freedom).div_(freedom + 1)


def _logistic(z: Tensor) -> tuple[Tensor, Tensor]:
    # Further out the loss is below 1e-13, and soon denormal, which is slow.
    z.clamp_(min=-30.0)
    return softplus(z), torch.sigmoid(z)


def _hinge(z: Tensor) -> tuple[Tensor, Tensor]:
    z.clamp_(min=0.0)
    return z, z.sign()


LOSSES = {
    "logistic": Loss(_distance, _logistic, default_margin=0.0),
    "hinge": Loss(_squared_distance, _hinge, default_margin=1.0),
    "student": Loss(_student, _logistic, 0.0, evidence=lambda d, dim: _student(d, dim)[0]),
}
