"""Ordinal embedding from comparisons between sets, for scikit-learn."""

from . import datasets
from ._estimators import CentroidBaseline, SetOrdinalEmbedding
from ._input.comparisons import Comparisons
from ._input.items import UnknownItemWarning

__version__ = "0.1.0"

__all__ = [
    "CentroidBaseline",
    "Comparisons",
    "SetOrdinalEmbedding",
    "UnknownItemWarning",
    "datasets",
]
