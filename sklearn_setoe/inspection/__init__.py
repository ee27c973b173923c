"""What a fitted model says about its axes, its participants and its sets."""

from ._attributes import attribute_directions
from ._axes import readable_axes

__all__ = ["attribute_directions", "readable_axes"]
