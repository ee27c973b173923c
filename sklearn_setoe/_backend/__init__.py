"""The numerical core, and the only package that imports Torch.

NumPy records go in and come out. Nothing here knows of scikit-learn.
"""

from .gaussians import VARIANCES
from .inference import describe_sets, distance_gaps, placed_by_features, table_gaps, usable_part
from .laplace import Posterior
from .losses import LOSSES
from .problem import Problem
from .runtime import resolve_device
from .stochastic import UPDATES

__all__ = [
    "LOSSES",
    "UPDATES",
    "VARIANCES",
    "Posterior",
    "Problem",
    "describe_sets",
    "distance_gaps",
    "placed_by_features",
    "resolve_device",
    "table_gaps",
    "usable_part",
]
