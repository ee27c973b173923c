"""The numerical core, and the only package that imports Torch.

NumPy records go in and come out. Nothing here knows of scikit-learn.
"""

from .gaussians import VARIANCES
from .inference import describe_sets, distance_gaps, table_gaps
from .losses import LOSSES
from .problem import Problem
from .runtime import resolve_device
from .stochastic import UPDATES

__all__ = [
    "LOSSES",
    "UPDATES",
    "VARIANCES",
    "Problem",
    "describe_sets",
    "distance_gaps",
    "resolve_device",
    "table_gaps",
]
