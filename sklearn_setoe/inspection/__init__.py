"""What a fitted model says about its axes, its participants and its sets."""

from ._distance import explain_distance
from ._edits import suggest_edits
from ._neighbours import nearest_sets

__all__ = ["explain_distance", "nearest_sets", "suggest_edits"]
