"""Reading what users give for each point: names, images and colours."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._data.arrays import Array

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
_MISSING = "0.75"
_MOST_NUMBERED_CLASSES = 20  # more different whole numbers are a scale


class Kind(NamedTuple):
    """A kind of point. Its classes take the next of ``markers`` once the colours run out."""

    name: str
    legend: str
    color: str
    markers: str
    size: float


ITEMS = Kind("item", "Item", "0.55", "os^v<", 12)
SETS = Kind("set", "Centroid of a set", PALETTE[0], "DXP*p", 30)


class Key:
    """Gives points their colours and markers, and collects the legend's ``entries``."""

    def __init__(self, ax: Any) -> None:
        self._ax, self._classes = ax, dict[Any, int]()
        self.entries: list[tuple[Any, str]] = []

    def scatter(
        self, points: Array, given: Any, names: list[Any] | None, kind: Kind, **style: Any
    ) -> tuple[Any, Array]:
        """Draw ``points`` in the colours ``given``; return their collection and their RGBA."""
        from matplotlib.markers import MarkerStyle

        rgba, shapes = self._styles(given, names, len(points), kind)
        dots = self._ax.scatter(*points.T, s=kind.size, color=rgba, marker=kind.markers[0])
        dots.set(**style)
        if shapes.any():
            styles = map(MarkerStyle, kind.markers)
            paths = [one.get_path().transformed(one.get_transform()) for one in styles]
            dots.set_paths([paths[shape] for shape in shapes])
        return dots, rgba

    def _add(self, text: str, color: Any, marker: str) -> None:
        from matplotlib.lines import Line2D

        self.entries.append((Line2D([], [], color=color, marker=marker, ms=4.5, ls=""), text))

    def _styles(
        self, given: Any, names: list[Any] | None, n: int, kind: Kind
    ) -> tuple[Array, Array]:
        """Return each point's RGBA, and the number of its marker."""
        from matplotlib import colors

        shapes = np.zeros(n, dtype=int)
        if given is None or isinstance(given, str):
            self._add(kind.legend, given or kind.color, kind.markers[0])
            return np.tile(colors.to_rgba(given or kind.color), (n, 1)), shapes
        self._add(kind.legend, ITEMS.color, kind.markers[0])
        values = for_each(given, names, n, f"{kind.name}_colors") or []
        present = np.array([value is not None for value in values])
        values = [value for value in values if value is not None]
        rgba = np.tile(colors.to_rgba(_MISSING), (n, 1))
        numbers = all(isinstance(value, int | float | np.number) for value in values)
        if numbers and (len(set(values)) > _MOST_NUMBERED_CLASSES or any(v % 1 for v in values)):
            title = getattr(given, "name", None)
            rgba[present] = self._scale(values, str(title or f"value of each {kind.name}"))
        # Short strings such as "m" and "1" are colours to Matplotlib, but classes to people.
        elif all(colors.is_color_like(v) and not _short(v) for v in values):
            rgba[present] = colors.to_rgba_array(values)
        else:
            place = self._number(sorted(set(values), key=None if numbers else str), kind)
            turn, color = np.divmod([place[value] for value in values], len(PALETTE))
            rgba[present] = colors.to_rgba_array(PALETTE)[color]
            shapes[present] = turn % len(kind.markers)
        if not present.all():
            self._add("no value", _MISSING, kind.markers[0])
        return rgba, shapes

    def _scale(self, values: list[Any], title: str) -> Array:
        from matplotlib import cm, colors

        from ._labels import AS_TYPED

        scale = cm.ScalarMappable(colors.Normalize(min(values), max(values)))
        self._ax.figure.colorbar(scale, ax=self._ax, shrink=0.7).set_label(title, **AS_TYPED)
        return np.asarray(scale.to_rgba(np.array(values, dtype=float)))

    def _number(self, classes: list[Any], kind: Kind) -> dict[Any, int]:
        """Number the classes. One that both items and sets have keeps its colour."""
        place = {one: self._classes.setdefault(one, len(self._classes)) for one in classes}
        if len(classes) > (most := len(PALETTE) * len(kind.markers)):
            warnings.warn(
                f"{kind.name}_colors has {len(classes)} classes, but only {most} can be told "
                "apart, so the legend leaves them out. Merge the rare ones.",
                stacklevel=5,
            )
            return place
        for one, number in place.items():
            turn, color = divmod(number, len(PALETTE))
            self._add(str(one), PALETTE[color], kind.markers[turn % len(kind.markers)])
        return place


def _short(value: Any) -> bool:
    return isinstance(value, str) and (len(value) == 1 or value[0].isdigit())


def for_each(given: Any, names: list[Any] | None, n: int, argument: str) -> list[Any] | None:
    """Return a value for each point, None where it is missing."""
    if given is None:
        return None
    keys = list(given.keys()) if hasattr(given, "keys") else []
    keyed = isinstance(given, Mapping) or (names is not None and bool(set(keys) & set(names)))
    values = [given.get(name) for name in names or range(n)] if keyed else list(given)
    if len(values) != n:
        raise ValueError(f"{argument} has {len(values)} values, but there are {n} to draw.")
    return [None if isinstance(v, float) and np.isnan(v) else v for v in values]
