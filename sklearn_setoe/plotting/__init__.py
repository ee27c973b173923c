"""Plots of an embedding and of its error. They need Matplotlib: the extra ``plot``."""

from ._axes import attribute_arrows, top_items
from ._curves import error_by_answers, error_by_dim
from ._embedding import EmbeddingDisplay
from ._values import PALETTE

__all__ = [
    "PALETTE",
    "EmbeddingDisplay",
    "attribute_arrows",
    "error_by_answers",
    "error_by_dim",
    "top_items",
]
