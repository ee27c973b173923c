"""Names beside points, placed so that they cover no other name, point or image."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.offsetbox import AnnotationBbox
from matplotlib.text import Annotation, Text

from .._data.arrays import Array

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}

# All lengths here are in points, and a box is (left, bottom, right, top).
_PAD = 1.0
_BESIDE = 5.5  # from a point to a name that needs no line
_WITH_LINE = (13.0, 21.0, 30.0)
_WITH_LONG_LINE = (42.0, 56.0, 72.0)  # for the labels that matter most
_ANGLES = np.radians([0, 180, 90, 270, 45, 225, 135, 315, 20, 200, 160, 340, 70, 250, 110, 290])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_ALONG_A_LINE = np.linspace(0.15, 0.9, 12)[:, None]


class LabelPlacer(Artist):
    """Before each drawing, moves every label to a free place near its point, or hides it.

    Earlier labels choose first, and a label that had to move away gets a line to its point.
    The first ``n_important`` may move farther, and their lines may cross points.
    Whatever was added to the axes later is avoided too. Zooming in makes room for more.
    """

    def __init__(self, labels: list[Annotation], n_important: int) -> None:
        super().__init__()
        self._labels, self._n_important = labels, n_important
        self.set(zorder=2.5, in_layout=False)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        if not self._labels:
            return
        pixels = renderer.points_to_pixels(1.0)
        frame = ax.bbox.extents / pixels
        marks, taken = _Marks(ax, frame, pixels), self._other_boxes(ax, renderer) / pixels
        images = [box for box in ax.artists if isinstance(box, AnnotationBbox)]
        reach = {tuple(box.xy): max(box.get_window_extent(renderer).size) / 2 for box in images}
        points = ax.transData.transform([label.xy for label in self._labels]) / pixels
        beside, lines = np.hstack([points - _BESIDE - 2, points + _BESIDE + 2]), []
        for number, (label, point) in enumerate(zip(self._labels, points, strict=True)):
            label.set(visible=bool(ax.bbox.contains(*point * pixels)), ha="center", va="center")
            if not label.get_visible():
                continue
            half = label.get_window_extent(renderer).size / pixels / 2 + _PAD
            important = number < self._n_important
            gaps = np.repeat([_BESIDE, *_WITH_LINE, *_WITH_LONG_LINE * important], len(_DIRECTIONS))
            directions = np.tile(_DIRECTIONS, (len(gaps) // len(_DIRECTIONS), 1))
            steps = directions * (gaps + reach.get(tuple(label.xy), 0.0) / pixels)[:, None]
            offsets = steps + half * np.clip(3 * directions, -1, 1)
            boxes = np.hstack([point + offsets - half, point + offsets + half])
            allowed = (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(1)
            # Beside another named point, a label with a line would seem to be that point's.
            rivals = beside[: self._n_important if important else None]
            allowed &= (gaps == _BESIDE) | ~_overlap(boxes, np.delete(rivals, number, axis=0))
            for i in np.flatnonzero(allowed & ~marks.within(boxes) & ~_overlap(boxes, taken)):
                if gaps[i] > _BESIDE:
                    start = point + steps[i] - directions[i] * gaps[i]
                    line = np.tile(start + _ALONG_A_LINE * directions[i] * gaps[i], 2)
                    if _overlap(line, taken).any() or (
                        not important and marks.within(line[3:]).any()
                    ):
                        continue
                    taken = np.vstack([taken, line + np.array([-1, -1, 1, 1])])
                    lines.append(
                        ax.transData.inverted().transform(pixels * (point + [[0], [1]] * steps[i]))
                    )
                label.xyann = tuple(offsets[i])
                taken = np.vstack([taken, boxes[i]])
                break
            else:
                label.set_visible(False)
        leaders = LineCollection(lines, colors="0.45", linewidths=0.4, transform=ax.transData)
        leaders.set_figure(ax.figure)
        leaders.draw(renderer)

    def _other_boxes(self, ax: Any, renderer: Any) -> Array:
        own = set(self._labels)
        boxes = [
            Text.get_window_extent(text, renderer)  # without any arrow
            for text in ax.texts
            if text not in own and text.get_visible() and text.get_text()
        ]
        others = [box for box in ax.artists if isinstance(box, AnnotationBbox)]
        boxes += [one.get_window_extent(renderer) for one in [*others, ax.get_legend()] if one]
        return np.array([box.extents for box in boxes]).reshape(-1, 4)


def _overlap(boxes: Array, others: Array) -> Array:
    """Mark the ``boxes`` that overlap any of the ``others``."""
    meet = (boxes[:, None, :2] < others[:, 2:]) & (boxes[:, None, 2:] > others[:, :2])
    return np.asarray((meet[..., 0] & meet[..., 1]).any(axis=1))


class _Marks:
    """Where an axes' scattered points lie, as a summed-area table of cells one point wide."""

    def __init__(self, ax: Any, frame: Array, pixels: float) -> None:
        self._origin, self._shape = frame[:2], np.ceil(frame[2:] - frame[:2]).astype(int) + 1
        corners = np.zeros(self._shape + 1, dtype=np.int64)
        for dots in ax.collections:
            if isinstance(dots, PathCollection) and dots.get_visible():
                centres = np.ma.filled(dots.get_offsets(), np.nan)
                centres = dots.get_offset_transform().transform(centres) / pixels
                radius = 0.7 * np.sqrt(np.resize(dots.get_sizes(), len(centres)))[:, None]
                boxes = np.hstack([centres - radius, centres + radius])
                for x, y, sign in self._corners(boxes[np.isfinite(boxes).all(axis=1)]):
                    np.add.at(corners, (x, y), sign)
        covered = corners.cumsum(axis=0).cumsum(axis=1) > 0
        self._sums = np.pad(covered.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))

    def _corners(self, boxes: Array) -> list[tuple[Array, Array, int]]:
        left, bottom = np.floor(boxes[:, :2] - self._origin).clip(0, self._shape).astype(int).T
        right, top = np.ceil(boxes[:, 2:] - self._origin).clip(0, self._shape).astype(int).T
        return [(left, bottom, 1), (right, top, 1), (left, top, -1), (right, bottom, -1)]

    def within(self, boxes: Array) -> Array:
        """Mark the boxes that hold any part of a point."""
        return np.asarray(sum(sign * self._sums[x, y] for x, y, sign in self._corners(boxes)) > 0)


def far_apart(points: Array, n: int) -> list[int]:
    """Pick up to ``n`` points, each as far as possible from those before it."""
    drawn = np.flatnonzero(np.isfinite(points).all(axis=1))
    picked: list[int] = []
    if len(drawn):
        room = np.linalg.norm(points[drawn] - points[drawn].mean(axis=0), axis=1)
        for _ in range(min(n, len(drawn))):
            best = room.argmax()
            picked.append(int(drawn[best]))
            apart = np.linalg.norm(points[drawn] - points[drawn[best]], axis=1)
            room = np.minimum(room, apart) if len(picked) > 1 else apart
            room[best] = -1.0
    return picked
