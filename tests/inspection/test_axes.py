"""Readable axes, attributes' directions, RSA, and their plots."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from sklearn_setoe import plotting
from sklearn_setoe.inspection import _axes, attribute_directions, readable_axes
from sklearn_setoe.metrics import rsa

RNG = np.random.default_rng(0)
KIND = np.repeat([0, 1, 2], [30, 20, 10])
MAP = pd.DataFrame(5 * np.eye(3)[KIND] + RNG.normal(0, 0.5, (60, 3))).rename(index="${}_$".format)
NOISE = pd.DataFrame(RNG.normal(size=(60, 3)), index=MAP.index)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("n_landmarks", [2000, 40])
def test_axes_find_clusters_under_any_rotation(n_landmarks, monkeypatch):
    monkeypatch.setattr(_axes, "_MOST_LANDMARKS", n_landmarks)
    axes = readable_axes(MAP, 3)
    assert axes.index.equals(MAP.index) and axes.min().min() == 0 and axes.max().max() == 1
    assert axes.to_numpy().argmax(axis=1).tolist() == KIND.tolist()
    turned = 7 * MAP @ stats.ortho_group.rvs(3, random_state=0) + 3
    assert_allclose(readable_axes(turned, 3), axes, atol=0.01)


def test_directions_are_matched_by_name_and_scored_on_held_out_items():
    table = pd.DataFrame({"slope": NOISE @ [3, 0, -4], "noise": MAP[0], "kind": NOISE[1] > 0})
    table["kind"] = table["kind"].map({True: "up", False: "down"})
    table.iloc[:4, 0] = np.nan
    found = attribute_directions(NOISE, table[::-1])
    assert_allclose(found.loc["slope"], [0.6, 0, -0.8, 1, 56], atol=1e-3)
    assert found.loc["noise", "r2"] < 0.05
    assert found.loc["kind=up", "dim_1"] > 0.9 > -0.9 > found.loc["kind=down", "dim_1"]


@pytest.mark.parametrize(
    ("method", "correlate"), [("spearman", stats.spearmanr), ("pearson", stats.pearsonr)]
)
def test_rsa_is_the_correlation_of_distances(method, correlate):
    features = MAP + NOISE
    expected = correlate(pdist(MAP), pdist(features, "cosine")).statistic
    table = pd.DataFrame(squareform(pdist(features, "cosine")), MAP.index, MAP.index)
    for given, metric in [(features[::-1], "cosine"), (table, "precomputed")]:
        result = rsa(MAP, given, metric=metric, method=method, n_resamples=99, random_state=0)
        assert (result.statistic, result.pvalue) == (pytest.approx(expected), 0.01)


def test_rsa_permutes_items():
    # Of the 24 orders of four points with distinct distances, one gives them back.
    points = [[0], [1], [3], [7]]
    assert rsa(points, points, n_resamples=3000, random_state=0).pvalue == pytest.approx(
        1 / 24, abs=0.01
    )
    assert rsa(MAP, NOISE, random_state=0).pvalue > 0.05


def test_tables_that_do_not_match_are_pointed_out():
    with pytest.warns(UserWarning, match="check the spelling"):
        assert rsa(MAP, NOISE.rename(index={"$0_$": "typo"}), n_resamples=1).n_items == 59
    for message, call in [
        ("whose each row", lambda: rsa(MAP, NOISE.to_numpy())),
        ("whose each row", lambda: attribute_directions(MAP, NOISE.reset_index())),
        ("has 0 of the model's items", lambda: rsa(MAP, NOISE.rename(index="x{}".format))),
        ("label twice", lambda: rsa(MAP, pd.concat([NOISE, NOISE]))),
        ("all equal", lambda: rsa(MAP, 0 * NOISE)),
        ("symmetric table", lambda: rsa(MAP, NOISE, metric="precomputed")),
        ("not all equal", lambda: attribute_directions(MAP, 0 * NOISE)),
        ("also '-'", lambda: attribute_directions(MAP, NOISE.astype(object).where(NOISE < 1, "-"))),
        ("n_axes", lambda: readable_axes(MAP, 61)),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_top_items_are_written_as_typed():
    axes = readable_axes(MAP, 3)
    figure = plotting.top_items(axes, 4, n_columns=2)
    figure.canvas.draw()
    for ax, (_, weights) in zip(figure.axes, axes.items(), strict=True):
        assert [text.get_text() for text in ax.get_yticklabels()] == list(weights.nlargest(4).index)


def test_arrows_point_where_the_attribute_grows_on_the_page():
    display = plotting.EmbeddingDisplay(MAP.to_numpy()).plot()
    upward = np.asarray(display.items_.get_offsets())[:, 1]
    table = pd.DataFrame({"$up_$": upward, "noise": NOISE[0]})
    plotting.attribute_arrows(display, attribute_directions(MAP, table)).figure_.canvas.draw()
    (arrow,) = (text for text in display.ax_.texts if text.arrow_patch and not text.get_text())
    across, up = np.subtract(arrow.xy, arrow.xyann)
    assert up > 100 * abs(across)
    assert "1 with R²" in display.ax_.get_title("left")
