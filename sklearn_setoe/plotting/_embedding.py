"""The map of items and sets."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy.stats import chi2

from .._data.arguments import Rule, integer_in, non_negative
from .._data.arrays import Array
from .._data.comparisons import Comparisons, sets_of
from .._data.tables import set_names_of
from .._estimators.methods import fitted_model, fitted_record
from ._projection import project
from ._values import ITEMS, SETS, Key, for_each

_BACKING = {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5}  # of a name
_FEW_SETS = 30  # so few that a reader expects all their names
_CROWDED = 0.4  # sets that span less than this share of the map are zoomed in on


class EmbeddingDisplay:
    """A map of the items, and of each set's centroid and spread.

    Make one with :meth:`from_estimator`. Above two dimensions it shows two of the items'
    principal axes, and says what share of their variance each keeps. In one dimension
    the points are spread upward by rank.

    Parameters
    ----------
    items : ndarray of shape (n_items, dim)
        The item vectors. A row of NaN is not drawn.
    item_names : sequence, default=None
        The name of each item.
    means, variances : ndarray of shape (n_sets, dim), default=None
        The sets' Gaussians.
    set_names : sequence, default=None
        The name of each set.
    item_covariances : ndarray of shape (n_items, dim, dim), default=None
        From :func:`~sklearn_setoe.uncertainty.item_covariances`, drawn as dashed 90% regions.

    Attributes
    ----------
    ax_, figure_ : Axes and Figure
        Where it is drawn.
    items_, centroids_ : PathCollection
        The points. ``centroids_`` is None without sets.
    ellipses_, regions_ : EllipseCollection or None
        The sets' spreads, and the items' regions.
    labels_, thumbnails_ : list of Annotation and of AnnotationBbox
        The names, of which those that find no room are hidden, and the images.
    legend_ : Legend or None
        What each mark means.
    n_std_ : float
        How many standard deviations the sets' ellipses reach.
    projection_ : ndarray of shape (dim, 2)
        A vector ``x`` is drawn at ``x @ projection_``.
    variance_kept_ : float
        The share of the items' variance that the map shows.

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding
    >>> from sklearn_setoe.plotting import EmbeddingDisplay
    >>> sets = [["egg", "rice"], ["pea", "rice"], ["cocoa", "sugar"], ["jam", "sugar"]]
    >>> est = SetOrdinalEmbedding(random_state=0).fit(sets, [[0, 1, 2], [2, 3, 0]])
    >>> display = EmbeddingDisplay.from_estimator(est, sets, set_colors=["lunch"] * 2 + ["tea"] * 2)
    >>> display.variance_kept_
    1.0
    """

    def __init__(
        self,
        items: Any,
        *,
        item_names: Any = None,
        means: Any = None,
        variances: Any = None,
        set_names: Any = None,
        item_covariances: Any = None,
    ) -> None:
        self.items = items
        self.item_names = item_names
        self.means = means
        self.variances = variances
        self.set_names = set_names
        self.item_covariances = item_covariances

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        sets: Any = None,
        *,
        item_names: Any = None,
        set_names: Any = None,
        item_covariances: Any = None,
        **style: Any,
    ) -> Self:
        """Draw a fitted estimator's items, and any sets.

        Parameters
        ----------
        estimator : fitted estimator
            The model. Items that it could not place are not drawn.
        sets : collection of sets or Comparisons, default=None
            The sets to draw, new ones too.
        item_names : sequence, default=None
            A name for each row of ``embedding_``. By default ``items_``.
        set_names : sequence, default=None
            A name for each set. By default the names that ``sets`` has.
        item_covariances : ndarray of shape (n_items, dim, dim), default=None
            As for the class.
        **style
            The arguments of :meth:`plot`.

        Returns
        -------
        EmbeddingDisplay
        """
        est = fitted_model(estimator)
        model = fitted_record(est).model
        if isinstance(sets, Comparisons):
            if np.diff(sets_of(sets).matrix.indptr).max() == 1 and set_names is None:
                sets = None  # single items, which are drawn already
            elif set_names is None:
                set_names = sets.names
        elif set_names is None:
            set_names = set_names_of(sets)
        means, variances = (None, None) if sets is None else est.transform_distribution(sets)
        return cls(
            np.where(model.parameters.usable[:, None], model.embedding, np.nan),
            item_names=fitted_record(est).items.to_array() if item_names is None else item_names,
            means=means,
            variances=variances,
            set_names=set_names,
            item_covariances=item_covariances,
        ).plot(**style)

    def plot(
        self,
        ax: Any = None,
        *,
        axes: Any = None,
        item_colors: Any = None,
        set_colors: Any = None,
        item_thumbnails: Any = None,
        set_thumbnails: Any = None,
        thumbnail_size: float = 28,
        max_labels: int = 100,
        n_std: float | str = "auto",
        zoom: str = "auto",
        legend: bool = True,
    ) -> Self:
        """Draw the map.

        Parameters
        ----------
        ax : Axes, default=None
            Where to draw. By default a new figure.
        axes : pair of int or of str, default=None
            The horizontal and the vertical axis: principal axes by number from 0, as
            ``(0, 2)``, or the model's own by name, as ``("dim_0", "dim_3")``. By default the
            first two principal axes, or in two dimensions the model's own.
        item_colors, set_colors : colour, sequence, or dict or Series by name, default=None
            One colour for all, or for each point a colour, a class (with a legend) or a
            float (with a colour bar). Points that a dict lacks are grey. Past eight classes,
            the markers differ too.
        item_thumbnails, set_thumbnails : sequence, or dict by name, default=None
            For each point an image array, the path of one, or None.
        thumbnail_size : float, default=28
            The longer side of a thumbnail, in points.
        max_labels : int, default=100
            Most names of items, and of sets, to write. They are taken from all over the map.
        n_std : float or "auto", default="auto"
            How many standard deviations a set's ellipse reaches; 0 for no ellipses. "auto" is 1,
            or a round fraction at which an ellipse covers about one other centroid at most. The
            legend gives the number.
        zoom : {"auto", "all", "sets"}, default="auto"
            What must be in view. "auto" is "sets" if five or more sets crowd into a small part
            of the map. The legend then says that items lie outside.
        legend : bool, default=True
            Whether to explain the marks below the map.

        Returns
        -------
        EmbeddingDisplay
        """
        import matplotlib.pyplot as plt

        from ._labels import LabelPlacer

        integer_in(0).check("max_labels", max_labels)
        non_negative("auto").check("n_std", n_std)
        Rule(("auto", "all", "sets")).check("zoom", zoom)
        items = np.asarray(self.items, dtype=float)
        n_items, dim = items.shape
        means = np.empty((0, dim)) if self.means is None else np.asarray(self.means, dtype=float)
        if zoom == "sets" and not len(means):
            raise ValueError("zoom is 'sets', but there are no sets to draw.")
        item_names = for_each(self.item_names, None, n_items, "item_names")
        set_names = for_each(self.set_names, None, len(means), "set_names")
        self.projection_, axis_names, shares = project(items, axes)
        points = np.vstack([items, means]) @ self.projection_
        if dim == 1:
            points[:, 1] = points[:, 0].argsort().argsort()
        items, means = points[:n_items], points[n_items:]

        if ax is None:
            _, ax = plt.subplots(figsize=(7, 6), layout="constrained")
        self.ax_, self.figure_, self.variance_kept_ = ax, ax.figure, float(shares.sum())
        self.centroids_ = self.ellipses_ = self.regions_ = self.legend_ = None
        self.labels_: list[Any] = []
        self.thumbnails_: list[Any] = []
        self.n_std_, self._key = 0.0, Key(ax)

        self.items_, colors = self._key.scatter(
            items, item_colors, item_names, ITEMS, linewidth=0, zorder=3
        )
        if self.item_covariances is not None:
            self._draw_regions(items, colors)
        in_view = np.ones(n_items, dtype=bool)
        if len(means):
            outline = self._draw_sets(means, set_colors, set_names, n_std)
            if zoom == "sets" or (zoom == "auto" and dim > 1 and _crowded(means, outline, items)):
                in_view = self._zoom(outline, items)

        self._name(means, set_names, max_labels, weight="bold")
        n_important = len(self.labels_) if len(self.labels_) <= _FEW_SETS else 0
        self._name(np.where(in_view[:, None], items, np.nan), item_names, max_labels, color="0.25")
        self._show_images(means, set_names, set_thumbnails, "set", thumbnail_size)
        self._show_images(items, item_names, item_thumbnails, "item", thumbnail_size)
        ax.add_artist(LabelPlacer(self.labels_, n_important))
        ax.margins(0.08)
        ax.set(xlabel=axis_names[0], ylabel=axis_names[1])
        if dim == 1:
            ax.set_yticks([])
        else:
            ax.set_aspect("equal", adjustable="datalim")
        return self.add_legend() if legend else self

    def add_legend(self) -> Self:
        """Draw the legend anew, with any labelled marks that you have added to ``ax_``.

        Returns
        -------
        EmbeddingDisplay
        """
        from ._legend import legend_below

        added = zip(*self.ax_.get_legend_handles_labels(), strict=True)
        self.legend_ = legend_below(self.ax_, [*self._key.entries, *added])
        return self

    def _draw_regions(self, items: Array, colors: Array) -> None:
        covariances, dim = np.asarray(self.item_covariances, dtype=float), len(self.projection_)
        if covariances.shape != (len(items), dim, dim):
            raise ValueError(
                f"item_covariances has shape {covariances.shape}, not {len(items), dim, dim}."
            )
        known = np.isfinite(covariances).all(axis=(1, 2), keepdims=True)
        flat = self.projection_.T @ np.where(known, covariances, 0.0) @ self.projection_
        flat *= chi2.ppf(0.9, min(dim, 2))
        self.regions_ = self._ellipses(items, flat, colors, "--", "90% region of an item")

    def _draw_sets(self, means: Array, given: Any, names: Any, n_std: float | str) -> Array:
        """Draw the centroids and their ellipses, and return points that enclose them."""
        from ._ellipses import clear_size, corners

        self.centroids_, colors = self._key.scatter(
            means, given, names, SETS, edgecolor="white", linewidth=0.4, zorder=4
        )
        if self.variances is None or n_std == 0 or not np.any(np.asarray(self.variances) > 0):
            return means
        axes = self.projection_
        flat = np.einsum("ia,ni,ib->nab", axes, np.asarray(self.variances), axes)
        self.n_std_ = clear_size(means, flat) if n_std == "auto" else float(n_std)
        flat = flat * self.n_std_**2
        text = f"Spread of a set ({self.n_std_:g} SD)"
        self.ellipses_ = self._ellipses(means, flat, colors * [1, 1, 1, 0.7], "-", text)
        return corners(means, flat)

    def _ellipses(
        self, centres: Array, covariances: Array, colors: Array, line: str, text: str
    ) -> Any:
        from matplotlib.patches import Ellipse

        from ._ellipses import draw_ellipses

        style: dict[str, Any] = {"facecolor": "none", "linewidth": 0.7, "linestyle": line}
        color = tuple(colors[0]) if (colors == colors[0]).all() else ITEMS.color
        self._key.entries.append((Ellipse((0, 0), 1, 1, edgecolor=color, **style), text))
        return draw_ellipses(self.ax_, centres, covariances, edgecolor=colors, **style)

    def _zoom(self, outline: Array, items: Array) -> Array:
        """Fit the view to ``outline``, and return a mask of the items near it."""
        self.ax_.ignore_existing_data_limits = True
        self.ax_.update_datalim(outline)
        low, high = np.nanmin(outline, axis=0), np.nanmax(outline, axis=0)
        apart = abs(items - (low + high) / 2).max(axis=1) / ((high - low).max() or 1.0)
        if (apart > 0.5).any():
            self._key.entries[0] = self._key.entries[0][0], "Item (more lie outside the view)"
        return np.asarray(apart < 0.8)

    def _name(self, places: Array, names: list[Any] | None, most: int, **font: Any) -> None:
        from ._labels import AS_TYPED, far_apart

        for i in far_apart(places, most) if names else []:
            if names and names[i] is not None:
                label = self.ax_.annotate(
                    str(names[i]), places[i], (0, 0), textcoords="offset points", **AS_TYPED
                )
                label.set(size=8, zorder=6, in_layout=False, bbox=_BACKING, **font)
                self.labels_.append(label)

    def _show_images(self, places: Array, names: Any, given: Any, kind: str, size: float) -> None:
        from matplotlib.image import imread
        from matplotlib.offsetbox import AnnotationBbox, OffsetImage

        images = for_each(given, names, len(places), f"{kind}_thumbnails")
        for place, image in [] if images is None else zip(places, images, strict=True):
            if image is not None and np.isfinite(place).all():
                pixels = np.asarray(image)
                pixels = pixels if pixels.ndim else imread(image)
                picture = OffsetImage(pixels, zoom=size / max(pixels.shape[:2]), cmap="gray")
                box = AnnotationBbox(picture, tuple(place), pad=0.0, frameon=False, zorder=5)
                self.thumbnails_.append(self.ax_.add_artist(box))


def _crowded(means: Array, outline: Array, items: Array) -> bool:
    """Whether the sets, within their ``outline``, are too close together to be seen."""
    if np.isfinite(means).all(axis=1).sum() < 5:
        return False
    small, large = ((np.nanmax(x, axis=0) - np.nanmin(x, axis=0)).max() for x in (outline, items))
    return bool(0 < small < _CROWDED * large)
