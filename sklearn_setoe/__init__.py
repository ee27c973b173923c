"""Ordinal embedding from comparisons between sets, for scikit-learn."""

from importlib import import_module
from types import ModuleType

from . import active, datasets, metrics, model_selection, plotting, uncertainty
from ._cv import SetOrdinalEmbeddingCV
from ._estimators import PAPER_PARAMS, CentroidBaseline, SetOrdinalEmbedding
from ._input.comparisons import Comparisons
from ._input.graph import UnconnectedWarning
from ._input.items import UnknownItemWarning
from ._input.summary import Summary
from ._saving import load

__version__ = "0.1.0"

__all__ = [
    "PAPER_PARAMS",
    "CentroidBaseline",
    "Comparisons",
    "SetOrdinalEmbedding",
    "SetOrdinalEmbeddingCV",
    "Summary",
    "UnconnectedWarning",
    "UnknownItemWarning",
    "active",
    "datasets",
    "load",
    "metrics",
    "model_selection",
    "plotting",
    "uncertainty",
]


def __getattr__(name: str) -> ModuleType:
    """Import ``io`` on first use, because it needs pandas."""
    if name == "io":
        return import_module(".io", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
