"""Ordinal embedding from comparisons between sets, for scikit-learn."""

from importlib import import_module
from types import ModuleType

from . import active, datasets, inspection, metrics, model_selection, plotting, uncertainty
from ._data.comparisons import Comparisons
from ._data.features import MissingFeaturesWarning
from ._data.graph import UnconnectedWarning
from ._data.items import UnknownItemWarning
from ._data.summary import Summary
from ._estimators.cooccurrence import CooccurrenceEmbedding
from ._estimators.cv import SetOrdinalEmbeddingCV
from ._estimators.embedding import PAPER_PARAMS, CentroidBaseline, SetOrdinalEmbedding
from ._estimators.loading import load
from ._version import __version__ as __version__

__all__ = [
    "PAPER_PARAMS",
    "CentroidBaseline",
    "Comparisons",
    "CooccurrenceEmbedding",
    "MissingFeaturesWarning",
    "SetOrdinalEmbedding",
    "SetOrdinalEmbeddingCV",
    "Summary",
    "UnconnectedWarning",
    "UnknownItemWarning",
    "active",
    "datasets",
    "inspection",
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
