"""Ratings on their own scale, and their noise ceiling."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils import Bunch

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, load
from sklearn_setoe.io import read_comparisons
from sklearn_setoe.metrics import noise_ceiling


@pytest.fixture(scope="module")
def study():
    """Similarities from about 10 to 90 among 20 items, with noise of 4."""
    rng = np.random.default_rng(0)
    points, pairs = rng.normal(size=(20, 2)), rng.integers(20, size=(2400, 2))
    true = 10 + 80 * np.exp(-np.linalg.norm(np.subtract(*points[pairs.T]), axis=1))
    rated = true + rng.normal(scale=4, size=2400)
    data = Comparisons.from_distances(None, pairs, rated, similarity=True)
    est = SetOrdinalEmbedding(random_state=0).fit(data[:300] + data[300:500])
    return Bunch(pairs=pairs, true=true, rated=rated, data=data, est=est)


def test_similarities_come_back_on_their_scale_with_intervals_that_hold(study):
    ratings, lower, upper = study.est.predict_ratings(study.data[500:], interval=0.9)
    assert np.sqrt(np.mean((ratings - study.true[500:]) ** 2)) < 3.5
    assert 0.82 < np.mean((lower <= study.rated[500:]) & (study.rated[500:] <= upper)) < 0.98
    _, low, high = study.est.predict_ratings(None, study.pairs[500:], interval=0.5)
    assert (high - low < upper - lower).all()


def test_the_reader_keeps_the_direction_and_units_do_not_matter(study):
    table = pd.DataFrame(study.pairs[:60], columns=["first", "second"]).map("i{}".format)
    found = []
    for kind, values in [("similarity", study.rated), ("distance", 1 - study.rated / 100)]:
        data = read_comparisons(table.assign(**{kind: values[:60]}), kind=kind)
        found.append(SetOrdinalEmbedding(random_state=0).fit(data).predict_ratings(data))
    assert_allclose(found[1], 1 - found[0] / 100, atol=1e-6)


def test_the_scale_survives_saving_and_a_warm_start(study, tmp_path):
    study.est.save(tmp_path / "m")
    before = study.est.predict_ratings(study.data, interval=0.9)
    assert_array_equal(load(tmp_path / "m").predict_ratings(study.data, interval=0.9), before)
    warm = copy.deepcopy(study.est).set_params(warm_start=True).fit(study.data[:520])
    assert np.abs(np.subtract(warm.predict_ratings(study.data, interval=0.9), before)).mean() < 2


def test_what_has_no_rating_is_refused(study, fitted):
    with pytest.raises(ValueError, match="no rating scale"):
        fitted.predict_ratings(None, [[0, 1]])
    mixed = study.data[:40] + Comparisons.from_distances(None, [[0, 1]], [3])
    with pytest.raises(ValueError, match="all distances or all similarities"):
        SetOrdinalEmbedding(random_state=0).fit(mixed).predict_ratings(mixed)
    for arguments, message in [
        ({}, "pairs is None"),
        ({"pairs": [[0, 1, 2]]}, "n_pairs, 2"),
        ({"pairs": [[0, 1]], "interval": 90}, "level such as"),
        ({"pairs": [[0, 1]], "interval": 0.9999}, "too few"),
    ]:
        with pytest.raises(ValueError, match=message):
            study.est.predict_ratings(None, **arguments)


def test_the_ceiling_is_the_correlation_of_the_truth_and_ignores_copies(study):
    ceiling = noise_ceiling(study.data)
    assert ceiling == pytest.approx(np.corrcoef(study.true, study.rated)[0, 1], abs=0.003)
    assert noise_ceiling(study.data + study.data) == pytest.approx(ceiling)
    assert noise_ceiling(study.data[np.r_[:2400, :900]]) == pytest.approx(ceiling)


def test_the_ceiling_by_hand_and_with_too_few_repeats():
    rated = None, [[0, 1], [1, 0], [2, 3], [2, 3]], [0, 2, 4, 6]
    with pytest.warns(UserWarning, match="too few"):
        assert noise_ceiling(Comparisons.from_distances(*rated)) == pytest.approx(0.7**0.5)
    with pytest.raises(ValueError, match="rated twice by different people"):
        noise_ceiling(Comparisons.from_distances(*rated, metadata={"participant": [1] * 4}))


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnknownItemWarning")
def test_odour_ratings_reach_the_published_correlation(odour):
    found = []
    for test in (odour.fold == k for k in range(5)):
        est = SetOrdinalEmbedding(16, random_state=0).fit(odour.comparisons[~test])
        ratings = est.predict_ratings(odour.sets, odour.pairs[test])
        found.append(np.corrcoef(ratings, odour.distances[test])[0, 1])
    assert np.mean(found) >= 0.78


@pytest.mark.parametrize("individual", [False, True])
def test_a_few_often_repeated_pairs_do_not_stretch_the_scale(individual):
    rng = np.random.default_rng(0)
    pairs, people = rng.integers(10, size=(400, 2)), {"participant": np.arange(400) % 4}
    true = 100 - 10 * np.ptp(pairs, axis=1)
    rated = true + rng.normal(scale=5, size=400)
    data = Comparisons.from_distances(None, pairs, rated, similarity=True, metadata=people)
    est = SetOrdinalEmbedding(individual=individual, random_state=0).fit(data)
    ratings, _, _ = est.predict_ratings(data, interval=0.9)
    assert np.abs(ratings - true).mean() < 2.5
