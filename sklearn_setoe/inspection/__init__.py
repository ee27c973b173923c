"""What a fitted model says about its axes, its participants and its sets."""

from ._attributes import attribute_directions
from ._axes import readable_axes
from ._distance import explain_distance
from ._edits import suggest_edits
from ._neighbours import nearest_sets
from ._participants import participant_report

__all__ = [
    "attribute_directions",
    "explain_distance",
    "nearest_sets",
    "participant_report",
    "readable_axes",
    "suggest_edits",
]
