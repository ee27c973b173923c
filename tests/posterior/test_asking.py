"""How well the answers fix each item, and which questions to ask next."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.stats import chi2

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe._backend.inference import set_vectors, set_vectors_with_jacobian
from sklearn_setoe._backend.parts.residual import ResidualNetwork
from sklearn_setoe._data.answers import Answers
from sklearn_setoe._estimators.methods import fitted_record
from sklearn_setoe._posterior import laplace
from sklearn_setoe._posterior.fitted import posterior_of
from sklearn_setoe._posterior.laplace import Posterior
from sklearn_setoe._posterior.symmetries import Symmetries
from sklearn_setoe.active import select_triplets
from sklearn_setoe.datasets import make_set_triplets
from sklearn_setoe.metrics import align
from sklearn_setoe.uncertainty import item_covariances

from helpers import model_of, with_parts


def fit(data, seed=0, **params):
    return SetOrdinalEmbedding(random_state=seed, **params).fit(data)


def singles(n_items, n_answers, noise=0.2, seed=0):
    return make_set_triplets(
        n_items, n_items, n_answers, set_size=1, noise=noise, random_state=seed
    )


def sizes(covariances):
    return covariances.trace(axis1=1, axis2=2)


def test_the_covariance_of_one_answer_by_hand():
    # At 0, -1 and 1 the answer is a coin: information 1/4 along (-2, 1, 1), with T = 1.
    posterior = Posterior(model_of([[0], [-1], [1]]), csr_array(np.eye(3)), prior_variance=2)
    posterior.add(Answers(np.array([[0, 1, 2]])))
    factor = posterior.factor(1, None, exact_up_to=3)
    precision = np.eye(3) / 2 + np.outer([-2, 1, 1], [-2, 1, 1]) / 4
    assert_allclose(factor @ factor.T, np.linalg.inv(precision), atol=1e-3)


@pytest.mark.parametrize("variance", ["empirical", "network", "item"])
@pytest.mark.parametrize("pooling", ["mean", "sum", "max"])
def test_the_jacobian_is_the_slope_of_the_sets(variance, pooling):
    rng = np.random.default_rng(0)
    membership = csr_array(1.0 * (rng.random((6, 9)) < 0.6))
    model = model_of(5 * rng.normal(size=(9, 3)), pooling=pooling, spread_weight=0.7)
    model, move = with_parts(model, "table", variance, pooling != "max"), rng.normal(size=(9, 3))
    here, there = (
        set_vectors(model.with_embedding(model.embedding + h * move), membership) for h in (0, 1e-6)
    )
    slope = set_vectors_with_jacobian(model, membership)[1] @ move.ravel()
    assert_allclose(slope, (there - here).ravel() / 1e-6, atol=0.01, rtol=0.01)


@pytest.mark.parametrize("shape", [{"n_sets": 30, "set_size": 1}, {"n_sets": 200}], ids=str)
def test_regions_cover_the_truth_and_match_refits_on_fresh_answers(shape):
    sim = make_set_triplets(30, n_triplets=12 * 5000, noise=0.2, random_state=0, **shape)
    studies = [sim.comparisons[i::12] for i in range(12)]
    fits, inside = [fit(study) for study in studies], []
    for est, study in zip(fits, studies, strict=True):
        off = (align(sim.embedding, est) - est.to_frame()).to_numpy()
        precision = np.linalg.inv(item_covariances(est, study))
        inside.append(np.einsum("ni,nij,nj->n", off, precision, off) < chi2.ppf(0.9, 2))
    assert 0.85 <= np.mean(inside) <= 0.95
    scatter = np.var([align(est, fits[0]) for est in fits], axis=0, ddof=1).sum(axis=1)
    assert 0.7 < np.median(scatter / sizes(item_covariances(fits[0], studies[0]))) < 1.3


def test_draws_agree_with_the_dense_inverse(toy, fitted, monkeypatch):
    exact = sizes(item_covariances(fitted, toy.comparisons))
    monkeypatch.setattr(laplace, "_MOST_DENSE", 0)
    monkeypatch.setattr(laplace, "_NUMBERS_AT_ONCE", 4000)
    first, second = (
        sizes(item_covariances(fitted, toy.comparisons, random_state=s)) for s in (0, 1)
    )
    assert_allclose(first, exact, rtol=0.3)
    assert first.sum() == pytest.approx(exact.sum(), rel=0.06)
    assert (first != second).all()


@pytest.mark.parametrize("n_answers", [600, 6000], ids=["own pairs", "shared pairs"])
def test_a_mostly_exact_covariance_is_close_and_the_same_on_any_threads(n_answers, monkeypatch):
    data = singles(60, n_answers, noise=0.3).comparisons
    est = fit(data)
    exact = sizes(item_covariances(est, data))
    monkeypatch.setattr(laplace, "_MOST_DENSE", 0)
    monkeypatch.setattr(laplace, "_ANSWERS_AT_ONCE", 100)
    found, before = [], torch.get_num_threads()
    try:
        for n_threads in (1, 2):
            torch.set_num_threads(n_threads)
            found.append(sizes(item_covariances(est, data)))
    finally:
        torch.set_num_threads(before)
    assert_array_equal(*found)
    assert np.abs(found[0] / exact - 1).mean() < 0.06


@pytest.mark.parametrize("shift", [False, True])
@pytest.mark.parametrize("rotate", [False, True])
def test_what_is_kept_of_a_move_of_one_item(shift, rotate):
    points, each = np.random.default_rng(0).normal(size=(7, 3)), np.arange(7)
    symmetries = Symmetries(points, each != 2, shift=shift, rotate=rotate)
    whole = symmetries.remove(np.eye(21).reshape(7, 3, 21)).reshape(7, 3, 7, 3)
    assert_allclose(symmetries.kept_of_own_move(), whole[each, :, each], atol=1e-7)


def test_after_a_network_shifts_and_turns_are_uncertain_too():
    data = singles(20, 1000).comparisons
    plain = posterior_of(fitted_record(fit(data)), data)
    structure = plain.model.structure
    structure = replace(structure, parts=(*structure.parts, ResidualNetwork(1.0, 1.0)))
    bent = plain._replace(model=replace(plain.model, structure=structure))
    turn = plain.model.embedding @ [[0, 1], [-1, 0]]
    for posterior, moves in [(plain, False), (bent, True)]:
        factor = posterior.covariance_factor(1, None, exact_up_to=40)
        assert (np.abs(factor.mean(axis=0)).max() > 1e-4) == moves
        assert (np.abs(np.tensordot(turn, factor, 2)).max() > 1e-2) == moves


def test_shrunk_draws_agree_with_new_ones(monkeypatch):
    data, rng = singles(300, 20_000, noise=0.5).comparisons, np.random.default_rng(0)
    monkeypatch.setattr(laplace, "_MOST_DENSE", 0)
    fitted = posterior_of(fitted_record(fit(data)), data)
    before = fitted.covariance_factor(512, rng, exact_up_to=0)
    shrunk, answers = before.copy(), Answers(rng.permutation(300)[:60].reshape(20, 3))
    fitted.posterior.add_and_shrink(answers, np.full(20, 50.0), shrunk.reshape(600, -1), rng)
    new, asked = fitted.covariance_factor(512, rng, exact_up_to=0), answers.rows.ravel()
    old, found, expected = (np.square(z[asked]).sum() for z in (before, shrunk, new))
    assert found == pytest.approx(expected, rel=0.04)
    assert found < 0.9 * old
    assert_array_equal(np.delete(shrunk, asked, axis=0), np.delete(before, asked, axis=0))


def test_an_item_with_few_answers_or_none_is_uncertain():
    sim = singles(20, 4000)
    keep = ~(sim.triplets == 0).any(axis=1) | (np.arange(4000) < 100)
    data = Comparisons([[i] for i in range(21)], sim.triplets[keep], sim.labels[keep])
    est = fit(data)
    found = sizes(item_covariances(est, data))
    assert found[0] > 5 * np.median(found)
    assert found[20] == pytest.approx(est.embedding_[:20].var(axis=0).sum())


def test_a_question_that_repeats_itself_tells_no_more():
    sim = singles(20, 2000)
    est = fit(sim.comparisons)
    rows, labels = sim.triplets.repeat(4, axis=0), sim.labels.repeat(4)
    once, as_one, as_four = (
        sizes(item_covariances(est, data))
        for data in (
            sim.comparisons,
            Comparisons(None, rows, labels, question=np.arange(8000) // 4),
            Comparisons(None, rows, labels),
        )
    )
    assert_allclose(as_one, once, rtol=1e-6)
    assert_allclose(as_four, once / 4, rtol=0.1)


@pytest.mark.parametrize(
    ("shape", "noise"), [({"n_sets": 40, "set_size": 1}, 0.1), ({"n_sets": 150}, 0)]
)
def test_chosen_questions_beat_twice_as_many_random_ones(shape, noise):
    sim = make_set_triplets(40, n_triplets=30_000, random_state=0, **shape)
    truth, rng = np.hstack([sim.means, np.sqrt(sim.variances)]), np.random.default_rng(0)

    def ask(rows):
        i, j, k = truth[rows.T]
        gaps = np.linalg.norm(i - k, axis=1) - np.linalg.norm(i - j, axis=1)
        return Comparisons(sim.sets, rows, gaps + noise * rng.logistic(size=len(rows)) > 0)

    data = ask(sim.triplets[:300])
    est = fit(data, warm_start=True)
    first_alpha = est.alpha_
    for _ in range(9):
        data += ask(select_triplets(est, data, 100, random_state=rng))
        est.fit(data)
    test = sim.comparisons[2400:]
    assert est.triplet_error(test) < fit(ask(sim.triplets[:2400])).triplet_error(test)
    assert noise or est.alpha_ < first_alpha / 10


def distinct(rows):
    return len({(i, *sorted(pair)) for i, *pair in rows.tolist()})


@pytest.mark.parametrize("dense", [True, False])
def test_a_batch_is_varied_repeatable_and_in_random_order(toy, fitted, monkeypatch, dense):
    monkeypatch.setattr(laplace, "_MOST_DENSE", 2500 * dense)
    rows, same, other = (
        select_triplets(fitted, toy.comparisons, 250, random_state=s) for s in (0, 0, 1)
    )
    assert_array_equal(rows, same)
    assert (rows != other).any()
    assert distinct(rows) == 250
    assert all(len({frozenset(toy.sets[i]) for i in row}) == 3 for row in rows)
    assert len(set(rows.ravel())) > 50
    assert 0.4 < (fitted.predict_triplets(toy.sets, rows) == 1).mean() < 0.6


@pytest.mark.parametrize("listed", [False, True])
def test_untouched_sets_come_first_with_new_items_too(toy, fitted, listed):
    sets = [*toy.sets, *([20 + i] for i in range(10)), *(list(range(i, i + 7)) for i in range(10))]
    data = Comparisons(sets, toy.triplets, toy.labels)
    candidates = np.random.default_rng(0).integers(100, size=(30_000, 3)) if listed else None
    rows = select_triplets(fitted, data, 20, candidates=candidates, random_state=0)
    assert set(rows.ravel()) >= set(range(80, 100))
    assert not listed or set(map(tuple, rows)) <= set(map(tuple, candidates))


def test_few_questions_are_all_given_and_no_more():
    data = Comparisons(None, [[0, 1, 2], [3, 4, 0]])
    est = fit(data)
    assert distinct(select_triplets(est, data, 30)) == 30
    for n, candidates, message in [
        (31, None, "only 30 different"),
        (2, [[0, 1, 2], [0, 2, 1]], "only 1 different"),
        (1, [[0, 1, 5]], "there are 5 sets"),
        (0, None, "n must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            select_triplets(est, data, n, candidates=candidates)
    with pytest.raises(TypeError, match="must be a Comparisons"):
        item_covariances(est, data.triplets)
