"""Plots of an embedding and of its error. They need Matplotlib: the extra ``plot``."""

from ._axes import attribute_arrows, top_items
from ._curves import error_by_answers, error_by_dim
from ._embedding import EmbeddingDisplay

__all__ = ["EmbeddingDisplay", "error_by_answers", "error_by_dim"]
__all__ += ["attribute_arrows", "top_items"]
