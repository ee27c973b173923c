"""The map of items and sets."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy.stats import chi2

from .._data.arguments import integer_in
from .._data.arrays import Array
from .._data.comparisons import Comparisons, sets_of
from .._data.tables import set_names_of
from .._estimators.methods import fitted_model, fitted_record
from ._values import for_each, point_colors

_BACKING = {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5}  # of a name


class EmbeddingDisplay:
    """A map of the items, and of each set's centroid and spread.

    Make one with :meth:`from_estimator`. Above two dimensions it shows the items' two
    principal axes, and says what share of their variance each keeps. In one dimension
    the points are spread upward by rank.

    Parameters
    ----------
    items : ndarray of shape (n_items, dim)
        The item vectors. A row of NaN is not drawn.
    item_names : sequence, default=None
        The name of each item.
    means, variances : ndarray of shape (n_sets, dim), default=None
        The sets' Gaussians. An ellipse reaches one standard deviation from the centroid.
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
        item_colors: Any = None,
        set_colors: Any = None,
        item_thumbnails: Any = None,
        set_thumbnails: Any = None,
        thumbnail_size: float = 28,
        max_labels: int = 100,
    ) -> Self:
        """Draw the map.

        Parameters
        ----------
        ax : Axes, default=None
            Where to draw. By default a new figure.
        item_colors, set_colors : colour, sequence, or dict or Series by name, default=None
            One colour for all, or for each point a colour, a class (with a legend) or a
            float (with a colour bar). Points that a dict lacks are grey.
        item_thumbnails, set_thumbnails : sequence, or dict by name, default=None
            For each point an image array, the path of one, or None.
        thumbnail_size : float, default=28
            The longer side of a thumbnail, in points.
        max_labels : int, default=100
            Most names of items, and of sets, to write. They are taken from all over the map.

        Returns
        -------
        EmbeddingDisplay
        """
        import matplotlib.pyplot as plt

        from ._labels import AS_TYPED, LabelPlacer

        integer_in(0).check("max_labels", max_labels)
        items = np.asarray(self.items, dtype=float)
        n_items, dim = items.shape
        means = np.empty((0, dim)) if self.means is None else np.asarray(self.means, dtype=float)
        item_names = for_each(self.item_names, None, n_items, "item_names")
        set_names = for_each(self.set_names, None, len(means), "set_names")
        axes, shares = _principal_axes(items)
        points = np.vstack([items, means]) @ axes
        if dim == 1:
            points[:, 1] = points[:, 0].argsort().argsort()
        items, means = points[:n_items], points[n_items:]

        if ax is None:
            _, ax = plt.subplots(figsize=(7.5, 6), layout="constrained")
        self.ax_, self.figure_, self.variance_kept_ = ax, ax.figure, float(shares.sum())
        self.centroids_ = self.ellipses_ = self.regions_ = None
        self.labels_: list[Any] = []
        self.thumbnails_: list[Any] = []
        legend: list[tuple[Any, str]] = []

        colors = point_colors(ax, item_colors, "0.35", item_names, n_items, "item", "o", legend)
        self.items_ = ax.scatter(*items.T, s=14, color=colors, linewidths=0, zorder=3)
        if self.item_covariances is not None:
            covariances = np.asarray(self.item_covariances, dtype=float)
            if covariances.shape != (n_items, dim, dim):
                raise ValueError(
                    f"item_covariances has shape {covariances.shape}, not {n_items, dim, dim}."
                )
            known = np.isfinite(covariances).all(axis=(1, 2), keepdims=True)
            flat = axes.T @ np.where(known, covariances, 0.0) @ axes * chi2.ppf(0.9, min(dim, 2))
            style = {"facecolors": "none", "edgecolors": colors, "linestyles": "--"}
            self.regions_ = self._ellipses(items, flat, linewidths=0.7, **style)
        if len(means):
            colors = point_colors(ax, set_colors, "C0", set_names, len(means), "set", "D", legend)
            self.centroids_ = ax.scatter(*means.T, s=24, color=colors, marker="D", zorder=4)
            if self.variances is not None:
                flat = np.einsum("ia,ni,ib->nab", axes, np.asarray(self.variances), axes)
                fill = min(0.15, 3 / len(means))
                faces, edges = colors * [1, 1, 1, fill], colors * [1, 1, 1, 0.1 + 2 * fill]
                self.ellipses_ = self._ellipses(means, flat, facecolors=faces, edgecolors=edges)

        for places, names, images, kind, font in [
            (means, set_names, set_thumbnails, "set", {"weight": "bold"}),
            (items, item_names, item_thumbnails, "item", {"color": "0.2"}),
        ]:
            for name, place in [
                (names[i], places[i]) for i in _far_apart(places, max_labels) if names
            ]:
                label = ax.annotate(
                    str(name), place, (4, 0), textcoords="offset points", **AS_TYPED
                )
                label.set(size=8, zorder=6, in_layout=False, bbox=_BACKING, **font)
                self.labels_.append(label)
            images = for_each(images, names, len(places), f"{kind}_thumbnails")
            for place, image in [] if images is None else zip(places, images, strict=True):
                if image is not None and np.isfinite(place).all():
                    self._thumbnail(place, image, thumbnail_size)
        ax.add_artist(LabelPlacer(self.labels_))
        if legend:
            # Matplotlib would drop a label that starts with "_".
            box = ax.legend([handle for handle, _ in legend], ["-"] * len(legend), fontsize=8)
            for text, (_, name) in zip(box.get_texts(), legend, strict=True):
                text.set(text=name, **AS_TYPED)

        ax.margins(0.08)
        if dim == 1:
            ax.set(xlabel="dim_0", ylabel="rank", yticks=[])
        else:
            ax.set_aspect("equal", adjustable="datalim")
            kept = [
                f"principal axis {i + 1}: {s:.0%} of the variance" for i, s in enumerate(shares)
            ]
            ax.set(
                **dict(
                    zip(["xlabel", "ylabel"], kept if dim > 2 else ["dim_0", "dim_1"], strict=True)
                )
            )
        return self

    def _ellipses(self, centres: Array, covariances: Array, **style: Any) -> Any:
        from matplotlib.collections import EllipseCollection

        variances, directions = np.linalg.eigh(covariances)
        minor, major = 2 * np.sqrt(variances.clip(min=0)).T
        angles = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1]))
        ellipses = EllipseCollection(
            major, minor, angles, units="xy", offsets=centres, offset_transform=self.ax_.transData
        )
        ellipses.set(**style)
        reach = np.sqrt(covariances.diagonal(axis1=1, axis2=2).clip(min=0))
        self.ax_.update_datalim(np.vstack([centres - reach, centres + reach]))
        return self.ax_.add_collection(ellipses, autolim=False)

    def _thumbnail(self, place: Array, image: Any, size: float) -> None:
        from matplotlib.image import imread
        from matplotlib.offsetbox import AnnotationBbox, OffsetImage

        pixels = np.asarray(image)
        pixels = pixels if pixels.ndim else imread(image)
        picture = OffsetImage(pixels, zoom=size / max(pixels.shape[:2]), cmap="gray")
        box = AnnotationBbox(picture, (place[0], place[1]), pad=0.0, frameon=False, zorder=5)
        self.thumbnails_.append(self.ax_.add_artist(box))


def _principal_axes(items: Array) -> tuple[Array, Array]:
    """Return the (dim, 2) map onto the page, and the share of the variance along each axis."""
    dim = items.shape[1]
    if dim <= 2:
        return np.eye(dim, 2), np.array([1.0, 0.0])
    drawn = items[np.isfinite(items).all(axis=1)]
    centred = drawn - drawn.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return axes[:, :-3:-1], variances[:-3:-1] / (variances.sum() or 1.0)


def _far_apart(points: Array, n: int) -> list[int]:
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
