"""A legend below the axes, where it hides nothing."""

from __future__ import annotations

from typing import Any

from matplotlib.legend_handler import HandlerPatch
from matplotlib.patches import Ellipse
from matplotlib.transforms import offset_copy

from ._labels import AS_TYPED

_BELOW_AXES = 36  # points, for the ticks and the axis' name


def legend_below(ax: Any, entries: list[tuple[Any, str]]) -> Any:
    """Draw ``entries``, each a handle and its text, in as many columns as fit."""
    anchor = offset_copy(ax.transAxes, ax.figure, y=-_BELOW_AXES, units="points")
    for n_columns in range(min(len(entries), 5), 0, -1):
        legend = ax.legend(
            [handle for handle, _ in entries],
            ["-"] * len(entries),  # Matplotlib would drop a text that starts with "_"
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=anchor,
            ncols=n_columns,
            frameon=False,
            fontsize=8,
            borderaxespad=0,
            columnspacing=1.2,
            handletextpad=0.4,
            handler_map={Ellipse: HandlerPatch(_ellipse)},
        )
        for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
            text.set(text=name, **AS_TYPED)
        if legend.get_window_extent().width <= ax.bbox.width:
            break
    if ax.figure.get_layout_engine() is None:  # then nothing else makes room
        page = ax.figure.transSubfigure.inverted()
        cell = ax.get_subplotspec() and ax.get_subplotspec().get_position(ax.figure)
        box = ax.get_position(original=True)
        needed = page.transform_bbox(legend.get_window_extent()).height
        lift = min(needed, box.height / 2) - (box.y0 - cell.y0 if cell else 0)
        ax.set_position([box.x0, box.y0 + lift, box.width, box.height - lift])
        ax.set_in_layout(True)
    return legend


def _ellipse(xdescent: float, ydescent: float, width: float, height: float, **_: Any) -> Ellipse:
    return Ellipse((width / 2 - xdescent, height / 2 - ydescent), width, 1.3 * height)
