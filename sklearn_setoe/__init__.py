"""Ordinal embedding from comparisons between sets, for scikit-learn."""

from . import datasets, metrics
from ._estimators import PAPER_PARAMS, CentroidBaseline, SetOrdinalEmbedding
from ._input.comparisons import Comparisons
from ._input.items import UnknownItemWarning

__version__ = "0.1.0"

__all__ = [
    "PAPER_PARAMS",
    "CentroidBaseline",
    "Comparisons",
    "SetOrdinalEmbedding",
    "UnknownItemWarning",
    "datasets",
    "metrics",
]
