"""individual=True: each participant's axis weights and guess rate."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from sklearn_setoe import (
    CentroidBaseline,
    Comparisons,
    SetOrdinalEmbedding,
    SetOrdinalEmbeddingCV,
    load,
    metrics,
)

from helpers import KINDS_OF_PEOPLE, overconfidence, people_study

GUESSES = KINDS_OF_PEOPLE == "guessing"


def fit(data, **params):
    return SetOrdinalEmbedding(**{"individual": True, "random_state": 0} | params).fit(data)


def given_by(data, name):
    metadata = {"participant": [name] * len(data)}
    return Comparisons(data.sets, data.triplets, data.labels, metadata=metadata)


@pytest.fixture(scope="module")
def study():
    data = people_study(each=600)
    return fit(data[::2]), data[::2], data[1::2]


@pytest.mark.parametrize(
    ("kind", "set_size"),
    [("triplet", 1), ("triplet", 3), ("odd", 1), ("ranking", 1), ("rating", 1)],
)
def test_people_are_found_in_every_kind_of_question(kind, set_size):
    data = people_study(kind, 160 if kind == "rating" else 500, set_size=set_size)
    train, test = data[::2], data[1::2]
    est = fit(train)
    assert est.score(test) > fit(train, individual=False).score(test) + 0.01
    assert est.participants_.tolist() == [f"p{i}" for i in range(20)]
    assert (
        est.participant_lapse_[GUESSES].min() > 0.6 > 0.3 > est.participant_lapse_[~GUESSES].max()
    )
    weights = est.participant_weights_
    assert_allclose(np.square(weights).mean(axis=1), 1)
    assert np.ptp(weights[KINDS_OF_PEOPLE == "different"], axis=1).min() > 0.6
    assert weights[1].argmax() == weights[11].argmax() != weights[6].argmax()


def test_people_who_do_not_differ_keep_the_pooled_map():
    data = people_study(mixed=False)
    est = fit(data)
    assert_array_equal(est.embedding_, fit(data, individual=False).embedding_)
    assert_array_equal(est.participant_weights_, 1)
    assert est.participant_lapse_.max() < 0.15


def test_a_persons_map_is_the_groups_times_their_weights(study):
    est, _, test = study
    own = est.embedding_ * est.participant_weights_[6]
    assert_allclose(est.transform(None, participant="p6"), own)
    assert_allclose(est.transform_distribution(None, participant="p6")[0], own)
    assert_allclose(est.pairwise_distances(None, participant="p6"), cdist(own, own))
    theirs = test[test.metadata["participant"] == "p6"]
    error = metrics.triplet_error(own, theirs)
    assert error < metrics.triplet_error(est.embedding_, theirs) - 0.05
    assert est.triplet_error(theirs) == metrics.triplet_error(est, theirs) == error
    assert metrics.choice_accuracy(est, theirs) == pytest.approx(1 - error)
    assert np.mean(est.predict_triplets(theirs) != theirs.labels) == error


@pytest.mark.parametrize("name", ["stranger", None])
def test_strangers_get_the_groups_model(study, name):
    est, _, test = study
    expected = est.predict_triplets_proba(test.sets, test.triplets)
    assert_allclose(est.predict_triplets_proba(given_by(test, name)), expected)


def test_probabilities_know_who_guesses(study):
    est, _, test = study
    assert np.abs(est.predict_triplets_proba(given_by(test, "p0")) - 0.5).max() < 0.1
    assert abs(overconfidence(est, test)) < 0.02


def test_mistakes_are_named(study):
    est, train, _ = study
    with pytest.raises(ValueError, match="'p99' is not one of participants_"):
        est.transform(None, participant="p99")
    with pytest.raises(ValueError, match="fitted with individual=True"):
        fit(train, individual=False).pairwise_distances(None, participant="p1")
    for data in (Comparisons(None, train.triplets), given_by(train, None)):
        with pytest.raises(ValueError, match="who gave each answer"):
            fit(data)


def test_participants_are_saved(study, tmp_path):
    est, _, test = study
    est.save(tmp_path / "model")
    again = load(tmp_path / "model")
    assert again.individual
    assert_array_equal(again.participants_, est.participants_)
    assert_array_equal(again.predict_triplets_proba(test), est.predict_triplets_proba(test))


def test_a_warm_start_appends_new_people_and_keeps_the_axes(study):
    _, train, test = study
    est = fit(train[train.metadata["participant"] != "p6"], warm_start=True)
    before = est.participant_weights_
    est.fit(train)
    assert est.participants_[-1] == "p6"
    assert_allclose(est.participant_weights_[1], before[1], atol=0.1)
    assert est.score(test) > study[0].score(test) - 0.005
    assert not hasattr(est.set_params(individual=False).fit(train), "participants_")


def test_a_search_passes_participants_through(study):
    base = CentroidBaseline(individual=True)
    search = SetOrdinalEmbeddingCV({"dim": [2]}, estimator=base, cv=2, random_state=0)
    assert search.fit(study[1]).participant_weights_.shape == (20, 2)
    assert search.score(study[2]) > study[0].score(study[2]) - 0.005


def test_features_place_new_items_on_the_turned_map(study):
    est, train, test = study
    features = est.embedding_ @ [[0.6, 0.8], [-0.8, 0.6]]
    est = SetOrdinalEmbedding(individual=True, random_state=0)
    est.fit(train[(train.triplets > 1).all(axis=1)], item_features=features)
    assert est.score(test[(test.triplets <= 1).any(axis=1)]) > study[0].score(test) - 0.04


@pytest.mark.parametrize("n", [1, 2, 10])
def test_tiny_studies_fit(n):
    data = people_study(each=1)[:n]
    assert np.isfinite(fit(data).predict_triplets_proba(data)).all()
