"""What the axes mean: the top items of each, and attributes as arrows."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from .._data.arguments import integer_in
from .._data.limits import check_size
from ._embedding import EmbeddingDisplay
from ._values import PALETTE

_MOST_PANELS, _MOST_BARS, _MOST_ARROWS = 100, 50, 50
_RED = "#A63F00"
_REACH = 0.45  # of a perfect attribute's arrow, as a share of the map's shorter side


def top_items(axes: Any, n_items: int = 6, *, n_columns: int = 4, figure: Any = None) -> Any:
    """Draw the items that weigh most on each axis, as one bar chart for each.

    Parameters
    ----------
    axes : DataFrame of shape (n_all_items, n_axes)
        From :func:`~sklearn_setoe.inspection.readable_axes`, or some of its columns, whose names
        become the titles. There may be up to 100.
    n_items : int, default=6
        Bars in each chart, at most 50. Items of weight 0 are left out.
    n_columns : int, default=4
        Charts side by side.
    figure : Figure or SubFigure, default=None
        Where to draw. By default a new figure.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from sklearn_setoe import inspection, plotting
    >>> axes = inspection.readable_axes([[0.0], [0.1], [0.2], [5.0], [5.1]], 2)
    >>> [ax.get_title() for ax in plotting.top_items(axes, 2).axes]
    ['axis_0', 'axis_1']
    """
    import matplotlib.pyplot as plt

    from ._labels import AS_TYPED

    if not hasattr(axes, "columns") or axes.empty:
        raise TypeError("axes must be a DataFrame of items by axes, as from readable_axes.")
    integer_in(1, _MOST_BARS).check("n_items", n_items)
    integer_in(1).check("n_columns", n_columns)
    check_size(axes.shape[1], _MOST_PANELS, "axes", "Pass some of the columns.")
    n_columns, n_items = min(n_columns, axes.shape[1]), min(n_items, len(axes))
    n_rows = -(-axes.shape[1] // n_columns)
    if figure is None:
        width = 1.1 + 0.06 * min(40, max(len(str(name)) for name in axes.index))
        size = width * n_columns, 0.3 + (0.55 + 0.14 * n_items) * n_rows
        figure = plt.figure(figsize=size, layout="constrained")
    largest = float(axes.max().max()) or 1.0
    for i, (title, weights) in enumerate(axes.items()):
        ax, top = (
            figure.add_subplot(n_rows, n_columns, i + 1),
            weights[weights > 0].nlargest(n_items),
        )
        ax.barh(range(len(top)), top.to_numpy(), color=PALETTE[0])
        ax.set_yticks(range(len(top)), list(map(str, top.index)), **AS_TYPED)
        ax.set_title(str(title), fontsize=9, **AS_TYPED)
        ax.set(xlim=(0, largest), ylim=(n_items - 0.5, -0.5))
        ax.tick_params(labelsize=8, left=False)
        ax.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("weight on the axis", fontsize=9)
    return figure


def attribute_arrows(display: Any, directions: Any, *, min_r2: float = 0.1) -> EmbeddingDisplay:
    """Draw on a map an arrow for each attribute, the way in which it grows.

    An arrow's length is the root of the attribute's ``r2``, times the share of its direction
    that lies in the page.

    Parameters
    ----------
    display : EmbeddingDisplay or fitted estimator
        The map. That of an estimator is drawn first.
    directions : DataFrame
        From :func:`~sklearn_setoe.inspection.attribute_directions`, for the same model.
    min_r2 : float, default=0.1
        Attributes that fit worse get no arrow, because their direction is mostly noise. A note
        counts them. At most 50 may remain.

    Returns
    -------
    EmbeddingDisplay

    Examples
    --------
    >>> from sklearn_setoe import inspection, plotting
    >>> points = [[0, 0], [1, 3], [2, 1], [3, 2], [4, 0], [5, 3]]
    >>> directions = inspection.attribute_directions(points, {"size": [0, 2, 4, 6, 8, 10]})
    >>> display = plotting.attribute_arrows(plotting.EmbeddingDisplay(points).plot(), directions)
    """
    from ._labels import AS_TYPED

    if "r2" not in getattr(directions, "columns", ()):
        raise TypeError("directions must be the DataFrame that attribute_directions returns.")
    shown = directions[directions["r2"] >= min_r2]
    check_size(len(shown), _MOST_ARROWS, "arrows", "Raise min_r2, or pass some of the rows.")
    if not isinstance(display, EmbeddingDisplay):
        display = EmbeddingDisplay.from_estimator(display)
    elif not hasattr(display, "ax_"):
        display.plot()
    vectors, projection = shown.filter(regex=r"^dim_\d+$").to_numpy(), display.projection_
    page = np.asarray(display.items_.get_offsets())[np.isfinite(display.items).all(axis=1)]
    if vectors.shape[1] != len(projection):
        raise ValueError(
            f"directions has {vectors.shape[1]} dimensions, and the map {len(projection)}. Pass "
            "those of the same model."
        )
    centre, sides = (page.min(axis=0) + page.max(axis=0)) / 2, np.ptp(page, axis=0)
    reach = _REACH * (sides[0] if len(projection) == 1 else max(sides.min(), sides.max() / 2))
    steps = reach * np.sqrt(shown[["r2"]].to_numpy().clip(min=0)) * (vectors @ projection)
    ax, arrow = display.ax_, {"arrowstyle": "-|>", "color": _RED, "shrinkA": 0, "shrinkB": 0}
    backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
    for (name, r2), step in zip(shown["r2"].items(), steps, strict=True):
        tip = tuple(centre + step)
        ax.annotate("", tip, tuple(centre), arrowprops=arrow, annotation_clip=False, zorder=9)
        label = ax.annotate(f"{name} (R² {r2:.2f})", tip, (4, 0), textcoords="offset points")
        label.set(color=_RED, size=8, weight="bold", zorder=8, bbox=backing, **AS_TYPED)
        label.set_in_layout(False)
        display.labels_.insert(0, label)  # which gives it the first choice of a free place
    ax.update_datalim(centre + steps)
    ax.autoscale_view()
    note = "Arrows: the way in which an attribute grows"
    if n_hidden := len(directions) - len(shown):
        note += f" ({n_hidden} with R² < {min_r2:g} not drawn)"
    ax.set_title(note, loc="left", fontsize=8, color=_RED)
    return cast(EmbeddingDisplay, display)
