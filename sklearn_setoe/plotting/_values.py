"""Reading what users give for each point: names, images and colours."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._data.arrays import Array

_LEGEND_ENTRIES = 20


def point_colors(
    ax: Any,
    given: Any,
    default: str,
    names: list[Any] | None,
    n: int,
    kind: str,
    marker: str,
    legend: list[tuple[Any, str]],
) -> Array:
    """Return each point's RGBA, and add a colour bar or legend entries."""
    from matplotlib import cm, colormaps, colors, lines

    if given is None or isinstance(given, str):
        return np.tile(colors.to_rgba(given or default), (n, 1))
    values = for_each(given, names, n, f"{kind}_colors") or []
    present = np.array([value is not None for value in values])
    values = [value for value in values if value is not None]
    rgba = np.tile(colors.to_rgba("0.75"), (n, 1))
    numbers = all(isinstance(value, int | float | np.number) for value in values)
    if numbers and (len(set(values)) > _LEGEND_ENTRIES or any(value % 1 for value in values)):
        scale = cm.ScalarMappable(colors.Normalize(min(values), max(values)))
        rgba[present] = scale.to_rgba(np.array(values, dtype=float))
        ax.figure.colorbar(scale, ax=ax, shrink=0.7)
    # Short strings such as "m" and "1" are colours to Matplotlib, but classes to people.
    elif all(colors.is_color_like(v) and not _short(v) for v in values):
        rgba[present] = colors.to_rgba_array(values)
    else:
        classes = sorted(set(values), key=None if numbers else str)
        used = len(legend)
        palette = colormaps["tab10" if used + len(classes) <= 10 else "tab20"]
        of_class = {c: palette((used + i) % palette.N) for i, c in enumerate(classes)}
        rgba[present] = [of_class[value] for value in values]
        if len(classes) <= _LEGEND_ENTRIES:
            for name, color in of_class.items():
                handle = lines.Line2D([], [], color=color, marker=marker, linestyle="")
                legend.append((handle, str(name)))
    return rgba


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
