"""Held-out error with default parameters."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from sklearn_setoe import PAPER_PARAMS, CentroidBaseline, Comparisons, SetOrdinalEmbedding
from sklearn_setoe.datasets import fetch_reuters, make_digit_sums, make_set_triplets


def errors_on_new_sets(oracle, seed):
    data = make_set_triplets(100, 1000, 160_000, oracle=oracle, random_state=seed).comparisons
    train, test = data[(data.triplets < 500).all(1)], data[(data.triplets >= 500).all(1)]
    return [
        cls(random_state=seed).fit(train).triplet_error(test)
        for cls in (SetOrdinalEmbedding, CentroidBaseline)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_spread_cuts_the_error_to_a_tenth_where_it_matters(seed):
    ours, baseline = errors_on_new_sets("wasserstein", seed)
    assert ours <= baseline / 10


@pytest.mark.parametrize("seed", range(3))
def test_the_spread_costs_nothing_where_it_does_not(seed):
    ours, baseline = errors_on_new_sets("centroid", seed)
    assert ours <= baseline + 0.005


def test_new_screens_of_dishes(food):
    train, test = train_test_split(food.comparisons, test_size=0.2, random_state=0)
    assert SetOrdinalEmbedding(random_state=0).fit(train).triplet_error(test) <= 0.16


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnknownItemWarning")
def test_new_dishes_are_placed_by_their_ingredients(food):
    new = (np.random.default_rng(0).permutation(90) < 18)[food.triplets]
    est = SetOrdinalEmbedding(dim=8, random_state=0)
    est.fit(food.sets, food.triplets[~new.any(axis=1)])
    asked = food.triplets[new[:, 0] & ~new[:, 1:].any(axis=1)]
    assert est.triplet_error(food.sets, asked) <= 0.28


def test_material_majority_answers(material):
    est = SetOrdinalEmbedding(dim=10, random_state=0).fit(material.train)
    told = material.comparisons.metadata
    assert est.score(None, material.triplets[told["is_test"] & ~told["is_tied"]]) >= 0.875


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnknownItemWarning")
@pytest.mark.parametrize("seed", [0, 7])
def test_odour_distances_on_the_published_folds(odour, seed):
    found = []
    for fold in range(5):
        test = odour.fold == fold
        est = SetOrdinalEmbedding(dim=16, random_state=seed).fit(odour.comparisons[~test])
        predicted = est.pairwise_distances(odour.sets)[tuple(odour.pairs[test].T)]
        found.append(np.corrcoef(predicted, odour.distances[test])[0, 1])
    assert np.mean(found) >= 0.75


@pytest.mark.parametrize("seed", range(3))
def test_answers_that_depend_more_on_spreads_than_on_centroids(seed):
    sim = make_set_triplets(200, 1000, 30_000, set_size=(2, 8), random_state=seed)
    i, j, k = np.hstack([sim.means, 2.5 * np.sqrt(sim.variances)])[sim.triplets.T]
    labels = np.linalg.norm(i - j, axis=1) < np.linalg.norm(i - k, axis=1)
    data = Comparisons(sim.sets, sim.triplets, labels)
    est = SetOrdinalEmbedding(random_state=seed).fit(data[:20_000])
    assert est.triplet_error(data[20_000:]) < 0.05
    assert est.spread_weight_ == pytest.approx(2.5, abs=0.2)


def test_a_pilot_study_comes_near_its_best_penalty():
    found = []
    for seed in range(8):
        data = make_set_triplets(20, 20, 5300, set_size=1, noise=0.3, random_state=seed).comparisons
        models = (SetOrdinalEmbedding(alpha=a, random_state=seed) for a in ("auto", 0.01, 0.1, 1))
        found.append([est.fit(data[:300]).triplet_error(data[300:]) for est in models])
    auto, *fixed = np.mean(found, axis=0)
    assert auto < min(fixed) + 0.005


def test_the_hinge_finds_the_strong_penalty_that_human_answers_need(eggs):
    train, test = train_test_split(eggs.comparisons, train_size=6000, random_state=0)
    assert SetOrdinalEmbedding(5, loss="hinge", random_state=0).fit(train).score(test) > 0.8


def test_a_weak_given_penalty_does_not_freeze_the_start():
    data = make_set_triplets(500, 500, 16_000, set_size=1, random_state=0).comparisons
    est = SetOrdinalEmbedding(alpha=1e-4, random_state=0).fit(data[:6000])
    assert est.triplet_error(data[6000:]) < 0.1


@pytest.mark.parametrize(
    "params",
    [{}, {"loss": "hinge"}, {"loss": "student"}, PAPER_PARAMS | {"tol": 0.01}],
    ids=["logistic", "hinge", "student", "paper"],
)
def test_probabilities_are_calibrated_on_human_answers(eggs, params):
    train, test = train_test_split(eggs.comparisons, train_size=6000, random_state=0)
    p = SetOrdinalEmbedding(5, random_state=0, **params).fit(train).predict_triplets_proba(test)
    confidence, right = np.maximum(p, 1 - p), (p > 0.5) == (test.labels == 1)
    bins = np.array_split((confidence - right)[np.argsort(confidence)], 10)
    assert sum(abs(part.sum()) for part in bins) / len(p) <= 0.03


@pytest.fixture(scope="module")
def words(reuters):
    return fetch_reuters(items="words")  # skipped with that fixture, where the data is not at hand


def accuracy_from_200_labels(data, alpha="auto", features=None):
    train = np.random.default_rng(9).choice(np.flatnonzero(~data.is_test), 200, replace=False)
    X, new_X = ([data.sets[i] for i in rows] for rows in (train, np.flatnonzero(data.is_test)))
    est, y = SetOrdinalEmbedding(16, alpha=alpha, random_state=9), data.target[train]
    classifier = LogisticRegression(max_iter=1000).fit(
        est.fit(X, y, item_features=features).transform(X), y
    )
    return classifier.score(est.transform(new_X), data.target[data.is_test])


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnknownItemWarning")
def test_200_labelled_documents_come_near_a_well_chosen_penalty(words):
    assert accuracy_from_200_labels(words) > max(accuracy_from_200_labels(words, 1e-5) - 0.03, 0.65)


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnknownItemWarning")
def test_useless_features_cost_200_labelled_documents_little(words):
    names, rng = sorted(set().union(*words.sets)), np.random.default_rng(0)
    noise = dict(zip(names, rng.normal(size=(len(names), 32)), strict=True))
    assert accuracy_from_200_labels(words, features=noise) > accuracy_from_200_labels(words) - 0.03


def test_exact_answers_lower_the_penalty_again_once_a_large_study_uses_them_all():
    data = make_digit_sums(6000, 10_000, max_size=50, random_state=0).comparisons
    auto, given = (
        SetOrdinalEmbedding(alpha=alpha, random_state=0).fit(data[20_000:]) for alpha in ("auto", 3)
    )
    assert auto.triplet_error(data[:20_000]) < 0.8 * given.triplet_error(data[:20_000])
