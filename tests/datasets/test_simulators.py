from itertools import chain, combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from sklearn_setoe.datasets import (
    chen_score,
    make_digit_sums,
    make_poker,
    make_set_triplets,
    make_shapes,
    poker_strength,
)


def true_gaps(data, oracle):
    spread = oracle == "wasserstein"
    points = [data.embedding[s] for s in data.sets]
    features = np.array([[*p.mean(axis=0), *p.std(axis=0) * spread] for p in points])
    i, j, k = features[data.triplets.T]
    return np.linalg.norm(i - k, axis=1) - np.linalg.norm(i - j, axis=1)


@pytest.mark.parametrize("oracle", ["wasserstein", "centroid"])
def test_exact_answers_follow_the_oracle(oracle):
    data = make_set_triplets(9, 200, 900, dim=3, set_size=(1, 4), oracle=oracle, random_state=0)
    assert data.embedding.shape == (9, 3)
    assert {len(set(s)) for s in data.sets} == {1, 2, 3, 4}
    assert all(len(set(row)) == 3 for row in data.triplets)
    assert_array_equal(data.labels, np.sign(true_gaps(data, oracle).round(12)))
    assert_allclose(data.variances, [data.embedding[s].var(axis=0) for s in data.sets])


def test_noise_is_a_logistic_temperature():
    data = make_set_triplets(n_triplets=20_000, noise=0.5, random_state=0)
    gaps = true_gaps(data, "wasserstein")
    right = (np.sign(gaps) == data.labels).mean()
    assert right == pytest.approx(expit(np.abs(gaps) / 0.5).mean(), abs=0.01)


def test_members_are_drawn_uniformly_without_repeats():
    sets = np.array(make_set_triplets(5, 5000, 1, set_size=3, random_state=0).sets)
    assert (np.diff(np.sort(sets)) > 0).all()
    assert_allclose(np.bincount(sets.ravel()), 3000, rtol=0.04)


SMALL = {
    make_set_triplets: (10, 20, 100),
    make_shapes: ("blobs", 20),
    make_digit_sums: (20, 30),
    make_poker: (100,),
}


@pytest.mark.parametrize("make", SMALL)
def test_simulators_are_seeded(make):
    first, same, other = (make(*SMALL[make], random_state=seed) for seed in (0, 0, 1))
    assert_array_equal(first.labels, same.labels)
    assert_array_equal(first.labels, first.comparisons.labels)
    assert first.labels.tolist() != other.labels.tolist()
    assert first.sets == same.sets != other.sets


@pytest.mark.parametrize(
    ("make", "kwargs"),
    [
        (make_set_triplets, {"set_size": 101}),
        (make_set_triplets, {"set_size": (3, 2)}),
        (make_set_triplets, {"oracle": "l1"}),
        (make_set_triplets, {"noise": -1}),
        (make_shapes, {"shape": "stars"}),
        (make_shapes, {"p": -1}),
        (make_digit_sums, {"max_size": 0}),
        (make_digit_sums, {"digits": [1, 2]}),
        (make_poker, {"n_community_cards": 2}),
        (make_poker, {"n_player_cards": 30}),
    ],
)
def test_simulators_name_a_bad_argument(make, kwargs):
    with pytest.raises(ValueError, match=f"^{next(iter(kwargs))} (must be|has shape)"):
        make(**kwargs)


@pytest.mark.parametrize("shape", ["blobs", "circles", "spirals", "moons"])
def test_shapes_are_overlapping_sets_compared_by_centroid(shape):
    data = make_shapes(shape, 100, set_size=4, overlap=3, p=2, random_state=0)
    assert len(data.triplets) == 1843  # 2 * 100 * 2 * ln(100)
    assert data.embedding.shape == (400, 2)
    assert {len(set(members)) for members in data.sets} == {7}
    assert_allclose(data.means, [data.embedding[s].mean(axis=0) for s in data.sets])
    assert_array_equal(data.labels, np.sign(true_gaps(data, "centroid").round(12)))
    assert_array_equal(data.item_target, np.repeat(data.target, 4))
    assert data.sets == make_shapes(shape, 100, set_size=4, overlap=3, random_state=0).sets


def test_circles_have_two_radii_and_the_spread_asked_for():
    data = make_shapes("circles", 400, set_size=20, overlap=0, spread=0.02, random_state=0)
    radius = np.linalg.norm(data.means, axis=1)
    assert_allclose(radius / radius[data.target == 0].mean(), 1 - data.target / 2, atol=0.02)
    assert np.sqrt(data.variances.mean()) == pytest.approx(0.02, rel=0.05)


def test_digit_sums_compare_sums_that_do_not_wrap():
    digits = np.arange(200, dtype=np.uint8) % 10
    data = make_digit_sums(200, 300, max_size=90, p=1, digits=digits, random_state=0)
    sums = np.array([sum(item % 10 for item in members) for members in data.sets])
    i, j, k = sums[data.triplets.T]
    assert_array_equal(data.sums, sums)
    assert_array_equal(data.labels, np.sign(abs(i - k) - abs(i - j)))
    assert len(data.triplets) == 2120  # 200 * 2 * ln(200)
    assert 80 < max(map(len, data.sets)) <= 90


def hand(text):
    return [4 * "23456789TJQKA".index(rank) + "cdhs".index(suit) for rank, suit in text.split()]


def test_all_five_card_hands_have_the_known_counts():
    hands = np.fromiter(chain.from_iterable(combinations(range(52), 5)), np.int8)
    strengths = poker_strength(hands.reshape(2_598_960, 5))
    counts = [1_302_540, 1_098_240, 123_552, 54_912, 10_200, 5108, 3744, 624, 40]
    assert np.bincount(strengths // 13**5).tolist() == counts
    distinct = [1277, 2860, 858, 858, 10, 1277, 156, 156, 10]
    assert np.bincount(np.unique(strengths) // 13**5).tolist() == distinct


def test_hands_are_ordered_within_their_category():
    rising = [
        "Kc Qd Jh Ts 8c",
        "Ac 6d 4h 3s 2c",
        "2c 2d Ah Ks Qc",
        "3c 3d 5h 4s 2c",
        "3c 3d 6h 4s 2c",
        "Qc Qd Jh Js Ac",
        "Kc Kd 2h 2s 3c",
        "Ac 2d 3h 4s 5c",
        "2d 3h 4s 5c 6c",
        "Tc Jd Qh Ks Ac",
        "2c 2d 2h As Ac",
        "3c 3d 3h 2s 2c",
        "Ac 2c 3c 4c 5c",
    ]
    assert (np.diff(poker_strength(list(map(hand, rising)))) > 0).all()


def test_the_best_five_of_seven_count():
    assert poker_strength(hand("2c 9h Th Jh Qd Kh 3h")) == poker_strength(hand("3s 9s Ts Js Ks"))


def test_chen_scores_by_hand():
    scores = {"As Ks": 12, "Tc Td": 10, "5h 7h": 6, "2c 7h": -1, "2c 2d": 5, "Ac Kd": 10}
    scores |= {"Js Ts": 9, "Qs Js": 9, "Ac 2d": 5, "9c 6d": 3, "Kc 9d": 4}
    assert chen_score(list(map(hand, scores))).tolist() == list(scores.values())


@pytest.mark.parametrize("cards", [[0, 0], [0, 52], [0, 1, 2], [0.0, 1.0]])
def test_impossible_cards_are_refused(cards):
    with pytest.raises(ValueError, match=r"^cards must be"):
        chen_score(cards)


@pytest.mark.parametrize(("p", "c"), [(2, 5), (1, 4), (5, 2)])
def test_the_winner_of_a_deal_is_closer_to_the_board(p, c):
    data = make_poker(60, n_player_cards=p, n_community_cards=c, random_state=0)
    for (i, j, k), label in zip(data.triplets, data.labels, strict=True):
        board, first, second = data.sets[i], data.sets[j], data.sets[k]
        assert (len(board), len(first), len({*board, *first, *second})) == (c, p, c + 2 * p)
        assert label == np.sign(poker_strength(board + first) - poker_strength(board + second))
    assert data.names[hand("Th")].tolist() == ["Th"]


def test_a_lone_split_pot_is_a_tie():
    assert 0 in {make_poker(1, random_state=seed).comparisons.labels[0] for seed in range(60)}
