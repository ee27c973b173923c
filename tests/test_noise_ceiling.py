"""The noise ceiling, against the true one of simulated people."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from sklearn_setoe import Comparisons
from sklearn_setoe._data.responses import count_options, whole_responses
from sklearn_setoe.metrics import noise_ceiling


def questions(n, width=3):
    return np.arange(n * width).reshape(n, width)


def study(repeats, noise=0.3, dim=2, width=3, seed=0, n=1000):
    """Return each answer's question, sets and label, and the chance of the likelier label."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(width, n, dim))
    gaps = np.linalg.norm(x[0 if width == 3 else 2] - x[-1], axis=1)
    gaps -= np.linalg.norm(x[0] - x[1], axis=1)
    asked = np.repeat(np.arange(n), np.resize(repeats, n))
    chance = expit(gaps[asked] / noise)
    labels = np.where(rng.random(len(asked)) < chance, 1, -1)
    return asked, questions(n, width)[asked], labels, np.maximum(chance, 1 - chance)


@pytest.mark.parametrize("repeats", [2, 3, 10, range(2, 11)])
@pytest.mark.parametrize(("noise", "dim", "width"), [(0.1, 2, 3), (0.3, 10, 3), (0.7, 5, 4)])
def test_logistic_noise(repeats, noise, dim, width):
    for seed in range(3):
        _, rows, labels, best = study(repeats, noise, dim, width, seed)
        found = noise_ceiling(Comparisons(None, rows, labels))
        assert found == pytest.approx(best.mean(), abs=0.03)


def choose(scores, repeats, rng):
    scores = scores.repeat(repeats, axis=0)
    said = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return said, softmax(scores, axis=1).max(axis=1).mean()


@pytest.mark.parametrize("repeats", [2, 5])
@pytest.mark.parametrize("width", [3, 4, 6])
def test_odd_ones_out_in_any_order(repeats, width):
    rng = np.random.default_rng(0)
    said, truth = choose(3 * rng.normal(size=(1000, width)), repeats, rng)
    rows = questions(1000, width).repeat(repeats, axis=0)
    shuffled = rng.permuted(rows, axis=1)
    choice = (shuffled % width == said[:, None]).argmax(axis=1)
    data = Comparisons.from_odd_one_out(None, shuffled, choice=choice)
    assert noise_ceiling(data) == pytest.approx(truth, abs=0.03)


def test_rankings_beside_triplets():
    rng, orders = np.random.default_rng(0), np.array(list(permutations([1, 2, 3])))
    said, truth = choose(3 * rng.normal(size=(1000, 4))[:, orders] @ [0, 1, 2], 3, rng)
    anchors = questions(1000, 4)[:, 0].repeat(3)
    ranked = Comparisons.from_rankings(None, anchors, anchors[:, None] + orders[said])
    assert noise_ceiling(ranked) == pytest.approx(truth, abs=0.03)
    _, rows, labels, best = study(3, noise=1)
    both = ranked + Comparisons(None, rows, labels)
    assert noise_ceiling(both) == pytest.approx((truth + best.mean()) / 2, abs=0.03)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (Comparisons(None, [[0, 1, 2, 3]]), 2),
        (Comparisons.from_odd_one_out(None, [range(5)], choice=0), 5),
        (Comparisons.from_most_central(None, [range(3)], choice=0), 3),
        (Comparisons.from_selections(None, [0], [[1, 2]], [[3, 4, 5]]), 10),
        (Comparisons.from_rankings(None, [0], [[1, 2, 3, 4]]), 24),
    ],
)
def test_the_options_of_each_kind_of_question(data, options):
    assert count_options(whole_responses(data).answers).tolist() == [options]


def test_by_hand():
    # Each tally is equally common if the chances are even from 0 to 1, whose larger side is 3/4.
    votes = [[3, 0], [2, 1], [1, 2], [0, 3]] * 250
    data = Comparisons.from_votes(None, questions(1000), votes)
    assert noise_ceiling(data) == pytest.approx(0.75, abs=1e-4)
    many = Comparisons.from_votes(None, questions(400), [[9e5, 1e5], [3e5, 7e5]] * 200)
    assert noise_ceiling(many) == pytest.approx(0.8, abs=1e-4)


def test_coins_predict_nothing():
    # The majority of ten coins agrees with 62% of them.
    heads = np.random.default_rng(0).binomial(10, 0.5, 5000)
    data = Comparisons.from_votes(None, questions(5000), np.column_stack([heads, 10 - heads]))
    assert noise_ceiling(data) == pytest.approx(0.5, abs=0.02)


def test_votes_tallies_and_single_answers_agree():
    asked, rows, labels, _ = study(range(1, 6))
    expected = pytest.approx(noise_ceiling(Comparisons(None, rows, labels)))
    votes = np.column_stack([np.bincount(asked, labels == side) for side in (1, -1)])
    counted = Comparisons.from_votes(None, questions(1000), votes)
    assert noise_ceiling(counted) == noise_ceiling(counted + counted) == expected
    assert noise_ceiling(Comparisons.from_votes(None, questions(1000), votes / 8)) == expected
    tally = Comparisons(None, counted.triplets, counted.labels, weights=counted.weights)
    assert noise_ceiling(tally) == expected
    with pytest.raises(ValueError, match="not whole numbers"):
        noise_ceiling(Comparisons.from_votes(None, questions(1000), np.sqrt(votes)))
    with pytest.warns(UserWarning, match="less often than guesses"):
        noise_ceiling(Comparisons(None, counted.triplets, counted.labels))


@pytest.mark.parametrize("unit", [1, 0.37])
def test_weights_of_single_answers_weigh_them_and_are_not_votes(unit):
    _, rows, labels, best = study(5, noise=0.5)
    weights = unit * np.random.default_rng(0).integers(1, 6, len(rows))
    found = noise_ceiling(Comparisons(None, rows, labels, weights=weights))
    assert found == pytest.approx(np.average(best, weights=weights), abs=0.02)


def test_a_person_is_the_same_by_number_and_by_text():
    people = np.array([7, "7"] * 100, dtype=object)
    data = Comparisons(None, questions(100).repeat(2, axis=0), metadata={"participant": people})
    with pytest.raises(ValueError, match="twice by different people"):
        noise_ceiling(data)


def test_copies_without_participants_do_not_agree():
    _, rows, labels, _ = study(2)
    data = Comparisons(None, rows, labels)
    expected = pytest.approx(noise_ceiling(data))
    assert noise_ceiling(data + data + data) == expected
    assert noise_ceiling(data[np.r_[:2000, :700]]) == expected
    for once in (data[::2], data[::2] + data[::2]):
        with pytest.raises(ValueError, match="No question was answered twice"):
            noise_ceiling(once)


def test_each_person_counts_once():
    _, rows, labels, _ = study(2)
    people = {"participant": ["ann", "bo"] * 1000}
    data = Comparisons(None, rows, labels, metadata=people)
    expected = pytest.approx(noise_ceiling(Comparisons(None, rows, labels)))
    assert noise_ceiling(data + data[:700]) == expected
    assert noise_ceiling(data + Comparisons(None, rows, -labels, metadata=people)[::2]) == expected
    weighted = Comparisons(None, rows, labels, weights=[3] * 2000, metadata=people)
    assert noise_ceiling(weighted) == expected
    with pytest.raises(ValueError, match="by different people"):
        noise_ceiling(Comparisons(None, rows, labels, metadata={"participant": [7] * 2000}))


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, ""])
def test_unknown_participants_are_not_one_person(missing):
    _, rows, labels, _ = study(3)
    data = Comparisons(None, rows, labels, metadata={"participant": ["a", missing, missing] * 1000})
    assert noise_ceiling(data) == pytest.approx(noise_ceiling(Comparisons(None, rows, labels)))


@pytest.mark.parametrize("votes", [[[2, 0]] * 3, [[90, 10]], [[2, 0], [2, 0], [1, 1]] * 15])
def test_too_few_repeats_warn(votes):
    with pytest.warns(UserWarning, match="too few") as caught:
        found = noise_ceiling(Comparisons.from_votes(None, questions(len(votes)), votes))
    assert 0.5 <= found <= 1
    assert caught[0].filename == __file__


def test_perfect_agreement_is_believed_only_of_named_people():
    with pytest.warns(UserWarning, match="may be copies"):
        noise_ceiling(Comparisons(None, questions(200), weights=[2] * 200))
    rows, people = questions(200).repeat(2, axis=0), {"participant": [0, 1] * 200}
    assert noise_ceiling(Comparisons(None, rows, metadata=people)) == pytest.approx(1, abs=1e-4)
