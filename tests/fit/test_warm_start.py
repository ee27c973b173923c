"""A warm start keeps its map, and its numbers stay right as answers arrive."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import chi2

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, load
from sklearn_setoe.datasets import make_set_triplets
from sklearn_setoe.metrics import align, procrustes_distance
from sklearn_setoe.uncertainty import item_covariances

from helpers import overconfidence


def warm(data, **params):
    return SetOrdinalEmbedding(warm_start=True, random_state=0, **params).fit(data)


@pytest.mark.parametrize("params", [{}, {"alpha": 0.3}])
@pytest.mark.parametrize("steps", [[10_000], range(1000, 10_001, 1000)])
def test_probabilities_and_regions_follow_the_answers(steps, params):
    sim = make_set_triplets(30, 30, 15000, set_size=1, noise=1, random_state=1)
    data = sim.comparisons
    est = warm(data[:450], **params)
    for n_answers in steps:
        est.fit(data[:n_answers])
    assert abs(overconfidence(est, data[10_000:])) < 0.03
    errors = align(sim.embedding, est).to_numpy() - est.embedding_
    precisions = np.linalg.inv(item_covariances(est, data[:10_000]))
    # Of only 30 items, chance alone leaves up to 7 outside.
    assert np.sum(np.einsum("ni,nij,nj->n", errors, precisions, errors) > chi2.ppf(0.9, 2)) <= 7


def test_a_wrong_map_from_few_noisy_answers_is_given_up():
    sim = make_set_triplets(30, 30, 15000, set_size=1, noise=1, random_state=10)
    est = SetOrdinalEmbedding(warm_start=True, random_state=10).fit(sim.comparisons[:450])
    assert procrustes_distance(sim.embedding, est.fit(sim.comparisons[:10_000])) < 0.03


def test_a_new_search_does_not_turn_the_map():
    data = make_set_triplets(30, 30, 6000, set_size=1, noise=0.2, random_state=0).comparisons
    est = warm(data[:1000])
    before = est.embedding_
    after = est.fit(data).embedding_
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("part", [slice(-50, None), slice(1000, None), slice(500)])
def test_a_part_of_the_answers_is_refused_even_after_saving(toy, tmp_path, part):
    data = toy.comparisons
    warm(data[:1000]).save(tmp_path / "model")
    est = load(tmp_path / "model")
    with pytest.raises(ValueError, match="Pass all answers"):
        est.fit(data[part])
    shuffled = data[np.random.default_rng(0).permutation(1200)[:1100]]
    assert est.fit(shuffled).score(data[1200:]) > 0.85


def test_answers_about_other_items_leave_the_known_ones_alone(toy):
    est = warm(toy.comparisons)
    before = est.embedding_
    assert_array_equal(
        est.fit(Comparisons([[20], [21], [22]], [[0, 1, 2]])).embedding_[:20], before
    )


def test_a_warm_start_on_classes_takes_new_sets_and_items(toy):
    y = toy.means[:, 0] > 0
    est = SetOrdinalEmbedding(warm_start=True, random_state=0).fit(toy.sets[:60], y[:60])
    est.fit([*toy.sets, [0, 20]], [*y, True])
    assert est.embedding_.shape == (21, 2)
    assert est.score(toy.sets, y) > 0.7
