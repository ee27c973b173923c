"""Measures of an embedding, and of how many answers it needs."""

from ._ceiling import noise_ceiling
from ._measures import (
    align,
    choice_accuracy,
    procrustes_distance,
    triplet_budget,
    triplet_error,
    wasserstein_distance,
)
from ._rsa import RSAResult, rsa

__all__ = [
    "RSAResult",
    "align",
    "choice_accuracy",
    "noise_ceiling",
    "procrustes_distance",
    "rsa",
    "triplet_budget",
    "triplet_error",
    "wasserstein_distance",
]
