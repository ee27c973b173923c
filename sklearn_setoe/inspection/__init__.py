"""What a fitted model says about its axes, its participants and its sets."""

from ._attributes import attribute_directions
from ._axes import readable_axes
from ._participants import participant_report

__all__ = ["attribute_directions", "participant_report", "readable_axes"]
