"""Names beside points, placed so that none covers another."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.text import Annotation

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
_PLACES = [  # offset in points, and alignment
    ((4, 0), "left", "center"),
    ((-4, 0), "right", "center"),
    ((0, 4), "center", "bottom"),
    ((0, -4), "center", "top"),
    ((3, 3), "left", "bottom"),
    ((-3, -3), "right", "top"),
    ((-3, 3), "right", "bottom"),
    ((3, -3), "left", "top"),
]


class LabelPlacer(Artist):
    """Before each drawing, moves every label to a free side of its point, or hides it.

    Earlier labels choose first. Zooming in makes room for more.
    """

    def __init__(self, labels: list[Annotation]) -> None:
        super().__init__()
        self._labels = labels
        self.set(zorder=-1, in_layout=False)

    def draw(self, renderer: Any) -> None:
        frame = np.asarray(self.axes.bbox.extents)  # type: ignore[union-attr]
        taken = np.empty((0, 4))
        for label in self._labels:
            label.set_visible(True)
            for offset, horizontal, vertical in _PLACES:
                label.xyann = offset
                label.set(ha=horizontal, va=vertical)
                box = np.asarray(label.get_window_extent(renderer).padded(2).extents)
                inside = (box[:2] >= frame[:2]).all() and (box[2:] <= frame[2:]).all()
                covers = (box[:2] < taken[:, 2:]) & (box[2:] > taken[:, :2])
                if inside and not covers.all(axis=1).any():
                    taken = np.vstack([taken, box])
                    break
            else:
                label.set_visible(False)
