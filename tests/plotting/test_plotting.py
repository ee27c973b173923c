"""What the plots draw."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgba
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.metrics import align
from sklearn_setoe.plotting import PALETTE, EmbeddingDisplay, error_by_answers, error_by_dim

BLUE, ORANGE = PALETTE[:2]
POINTS = np.array([[0.0, 0], [1, 0], [0, 1]])


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_items_centroids_and_ellipses_are_the_models(toy, fitted):
    _, ax = plt.subplots()
    display = EmbeddingDisplay.from_estimator(fitted, toy.sets, ax=ax, n_std=1)
    means, variances = fitted.transform_distribution(toy.sets)
    assert display.ax_ is ax
    assert_allclose(display.items_.get_offsets(), fitted.embedding_)
    assert_allclose(display.centroids_.get_offsets(), means)
    assert_allclose(display.ellipses_.get_widths(), 2 * np.sqrt(variances.max(axis=1)))
    upright = np.isclose(display.ellipses_.get_angles() % 180, 90)
    assert (upright == (variances[:, 1] > variances[:, 0])).all()


def test_a_projection_says_what_it_keeps():
    items = np.vstack([np.diag([1.0, 3, 2]), -np.diag([1.0, 3, 2]), np.full(3, np.nan)])
    covariances = np.tile(np.diag([9.0, 1, 4]), (7, 1, 1))
    display = EmbeddingDisplay(items, item_covariances=covariances).plot()
    assert display.variance_kept_ == pytest.approx(13 / 14)
    assert "64%" in display.ax_.get_xlabel()
    assert_allclose(abs(display.items_.get_offsets()[:3]), [[0, 0], [3, 0], [0, 2]], atol=1e-12)
    assert_allclose(display.regions_.get_widths(), 2 * 2 * np.sqrt(-2 * np.log(0.1)))
    display.figure_.canvas.draw()


def test_one_dimension_is_spread_by_rank():
    display = EmbeddingDisplay([[5.0], [1], [3]], means=[[2.0]], variances=[[1.0]]).plot()
    assert display.items_.get_offsets().tolist() == [[5, 3], [1, 0], [3, 2]]


def test_names_never_cover_each_other_and_zooming_shows_more():
    points = np.random.default_rng(0).normal(size=(150, 2)) ** 3
    names = [f"ingredient {i}" for i in range(150)]
    assert len(EmbeddingDisplay(points, item_names=names).plot(max_labels=7).labels_) == 7
    display = EmbeddingDisplay(points, item_names=names).plot(max_labels=150)

    def shown():
        display.figure_.canvas.draw()
        labels = [label for label in display.labels_ if label.get_visible()]
        boxes = [label.get_window_extent() for label in labels]
        assert not any(a.fully_overlaps(b) for a, b in combinations(boxes, 2))
        return {label.get_text() for label in labels}

    before = shown()
    assert 20 < len(before) < 150
    display.ax_.set(adjustable="box", xlim=(-1, 1), ylim=(-1, 1))
    assert shown() - before


def test_names_stay_text(tmp_path):
    names = [r"$5 \or $6", "_hidden", "a_b^c"]
    display = EmbeddingDisplay(POINTS, item_names=names).plot(item_colors=names)
    with plt.rc_context({"svg.fonttype": "none"}):
        display.figure_.savefig(tmp_path / "map.svg")
    page = (tmp_path / "map.svg").read_text()
    assert [page.count(f">{name}</text>") for name in names] == [2, 2, 2]


@pytest.mark.parametrize(
    ("given", "colors", "legend"),
    [
        ("red", ["red"] * 3, []),
        (["red", "#00f", (0, 1, 0)], ["red", "blue", "lime"], []),
        (["m", "k", "m"], [ORANGE, BLUE, ORANGE], ["k", "m"]),
        ([10, 2, 10], [ORANGE, BLUE, ORANGE], ["2", "10"]),
        ({"c": "tea"}, ["0.75", "0.75", BLUE], ["tea", "no value"]),
        (pd.Series(["x", "y", "y"], ["c", "b", "a"]), [ORANGE, ORANGE, BLUE], ["x", "y"]),
        ([0.5, np.nan, 1.5], [plt.get_cmap()(0.0), "0.75", plt.get_cmap()(1.0)], ["no value"]),
    ],
)
def test_colours(given, colors, legend):
    display = EmbeddingDisplay(POINTS, item_names=["a", "b", "c"], means=POINTS, set_names="abc")
    display.plot(item_colors=given)
    assert_allclose(display.items_.get_facecolors(), list(map(to_rgba, colors)))
    texts = [text.get_text() for text in display.legend_.get_texts()]
    assert texts == ["Item", *legend, "Centroid of a set"]
    assert_allclose(
        display.plot(set_colors=given).centroids_.get_facecolors(), list(map(to_rgba, colors))
    )


def test_thumbnails_from_arrays_and_files(tmp_path):
    plt.imsave(tmp_path / "b.png", np.eye(5))
    display = EmbeddingDisplay(POINTS, item_names=["a", "b", "c"], means=[[2.0, 2]])
    images = {"b": tmp_path / "b.png", "c": np.ones((10, 20))}
    display.plot(item_thumbnails=images, set_thumbnails=[np.eye(8)], thumbnail_size=40)
    found = [(box.xy, box.offsetbox.get_zoom()) for box in display.thumbnails_]
    assert found == [((2, 2), 5), ((1, 0), 8), ((0, 1), 2)]
    with pytest.raises(ValueError, match="item_colors has 2 values, but there are 3"):
        display.plot(item_colors=[1, 2])


def legend_of(display):
    return [text.get_text() for text in display.legend_.get_texts()]


def test_axes_are_chosen_by_number_or_by_name():
    items = np.vstack([np.diag([1.0, 3, 2]), -np.diag([1.0, 3, 2])])
    display = EmbeddingDisplay(items).plot(axes=(0, 2))
    assert_allclose(abs(display.projection_), [[0, 1], [1, 0], [0, 0]], atol=1e-12)
    assert display.ax_.get_ylabel() == "principal axis 3: 7% of the variance"
    display = EmbeddingDisplay(items).plot(axes=("dim_2", "dim_0"))
    assert_allclose(display.items_.get_offsets(), items[:, [2, 0]])
    assert display.variance_kept_ == pytest.approx(5 / 14)
    for bad in [(0, 0), (0, 3), (0, "dim_1"), 1, "dim_0"]:
        with pytest.raises(ValueError, match="axes must be two different"):
            display.plot(axes=bad)


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_names_and_legend_hide_no_point(layout):
    points = np.random.default_rng(0).normal(size=(300, 2))
    fig, ax = plt.subplots(layout=layout)
    display = EmbeddingDisplay(points[:200], item_names=range(200))
    display.plot(ax, item_colors=np.arange(200) % 13)
    ax.scatter(*points[200:].T, label="mine")
    assert legend_of(display.add_legend()) == ["Item", *map(str, range(13)), "mine"]
    fig.canvas.draw()
    boxes = [one.get_window_extent() for one in display.labels_ if one.get_visible()]
    assert len(boxes) > 25
    legend = display.legend_.get_window_extent()
    assert not any(b.padded(2).count_contains(ax.transData.transform(points)) for b in boxes)
    assert legend.y0 >= 0
    assert legend.y1 <= ax.xaxis.label.get_window_extent().y0
    looks = {(h.get_color(), h.get_marker()) for h in display.legend_.legend_handles[1:-1]}
    assert len(looks) == 13


def test_crowded_sets_get_smaller_ellipses_and_a_closer_view():
    means = np.column_stack([np.arange(6.0), np.zeros(6)])
    display = EmbeddingDisplay(100 * POINTS, means=means, variances=np.full((6, 2), 16.0))
    # At 0.5 SD an ellipse reaches its neighbours, and at 0.2 it does not.
    assert display.plot().n_std_ == pytest.approx(0.2)
    assert_allclose(display.ellipses_.get_widths(), 1.6)
    assert display.ax_.get_xlim()[1] < 10
    assert legend_of(display) == [
        "Item (more lie outside the view)",
        "Centroid of a set",
        "Spread of a set (0.2 SD)",
    ]
    assert display.plot(zoom="all", n_std=0, legend=False).ax_.get_xlim()[1] > 100
    assert display.ellipses_ is display.legend_ is None


def test_too_many_classes_are_reported():
    with pytest.warns(UserWarning, match="41 classes"):
        EmbeddingDisplay(np.eye(41, 2)).plot(item_colors=[f"class {i}" for i in range(41)])


def test_error_curves_and_their_ceiling(toy):
    est = SetOrdinalEmbedding(random_state=0)
    by_dim = error_by_dim(est, toy.comparisons, [1, 2], cv=2)
    assert by_dim.test_scores[0].min() > by_dim.test_scores[1].max()
    # With chances spread evenly from 1/2 to 1, the best answer is wrong a quarter of the time.
    rng = np.random.default_rng(0)
    right = rng.binomial(4, rng.uniform(0.5, 1, len(toy.labels)))
    for_j = np.where(toy.labels > 0, right, 4 - right)
    votes = Comparisons.from_votes(toy.sets, toy.triplets, np.column_stack([for_j, 4 - for_j]))
    by_answers = error_by_answers(est, votes, [50, 900], cv=2)
    assert by_answers.test_scores[0].min() > by_answers.test_scores[1].max()
    (ceiling,) = (line for line in by_answers.ax_.lines if line.get_label() == "Noise ceiling")
    assert ceiling.get_ydata()[0] == pytest.approx(0.25, abs=0.02)


class Guess(BaseEstimator):
    def __init__(self, dim=1):
        self.dim = dim

    def fit(self, comparisons, y=None):
        return self

    def score(self, comparisons):
        return 0.5


def drawn_ceilings(data):
    lines = error_by_dim(Guess(), data, [1, 2], cv=2).ax_.lines
    return [line.get_ydata()[0] for line in lines if line.get_label() == "Noise ceiling"]


def test_the_drawn_ceiling_is_that_of_triplets_and_of_different_people():
    # With chances even over the simplex, the likelier of two options has 3/4 of their votes.
    rng = np.random.default_rng(0)
    choice = rng.multinomial(1, rng.dirichlet([1, 1, 1], 1000).repeat(3, axis=0)).argmax(axis=1)
    rows, people = np.arange(3000).reshape(-1, 3).repeat(3, axis=0), [0, 1, 2] * 1000
    data = Comparisons.from_odd_one_out(None, rows, choice=choice, metadata={"participant": people})
    assert drawn_ceilings(data) == [pytest.approx(0.25, abs=0.02)]
    assert drawn_ceilings(data + data[:2000]) == pytest.approx(drawn_ceilings(data))


def test_no_ceiling_is_drawn_from_a_few_repeats_or_from_copies():
    triplets = np.arange(300).reshape(-1, 3)
    once = Comparisons(None, triplets)
    assert drawn_ceilings(once + once[:3]) == []
    assert drawn_ceilings(once + once) == []
    assert drawn_ceilings(Comparisons(None, triplets, weights=[1, 2] * 50)) == []


def test_align_undoes_a_similarity_by_name(fitted):
    reference = fitted.to_frame()
    moved = (3 * reference @ np.array([[0.6, 0.8], [0.8, -0.6]]) + 7)[::-1]
    assert_allclose(align(moved, reference[:10]).sort_index(), reference, atol=1e-9)
    assert_allclose(align(moved, fitted, scale=False).std(), 3 * reference.std())
    with pytest.raises(ValueError, match="share 2 item"):
        align(moved[:2], fitted)


def test_sets_that_are_keyed_by_name_are_drawn_with_their_names():
    sets = {"omelette": {"egg": 90, "rice": 10}, "risotto": {"rice": 3}, "toast": ["jam"]}
    est = SetOrdinalEmbedding(random_state=0).fit(sets, [["omelette", "risotto", "toast"]])
    display = EmbeddingDisplay.from_estimator(est, sets)
    assert display.set_names.tolist() == list(sets)
    assert_allclose(display.centroids_.get_offsets(), est.transform(sets))
