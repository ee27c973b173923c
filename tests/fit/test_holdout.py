"""The penalty search holds out whole units."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe._data.answers import Answers
from sklearn_setoe._data.comparisons import answers_of
from sklearn_setoe._fit.folds import side_by_side
from sklearn_setoe._fit.holdout import hold_out
from sklearn_setoe._fit.scoring import fit_temperature, fit_temperature_and_floor

from helpers import grids


def split_of(rows, question=None, *, membership=None, unit="question"):
    """Split ``rows``, each of which carries its position as its weight."""
    membership = np.eye(rows.max() + 1) if membership is None else membership
    answers = Answers(rows, np.arange(len(rows)), question, unit)
    return first_split(membership, answers)


def first_split(membership, answers):
    splits = hold_out(csr_array(membership), answers, several=False)
    return splits[0]._replace(train=answers.select(splits[0].train)) if splits else None


def assert_whole(split, unit):
    train, test = unit[split.train.weights], unit[split.test.weights]
    assert not set(train) & set(test)
    assert len(train) + len(test) == len(unit)
    assert 0.05 < len(test) / len(unit) < 0.25


def test_questions_stay_whole_in_any_order():
    rows, screen = grids(200)
    order = np.random.default_rng(0).permutation(len(rows))
    assert_whole(split_of(rows[order], screen[order]), screen[order])


def test_repeats_of_a_question_stay_with_it_whatever_their_answer():
    (first, screen), (again, _) = grids(200, noise=0), grids(200, noise=2)
    split = split_of(np.vstack([first, again]), np.concatenate([screen, screen + 200]))
    assert_whole(split, np.tile(screen, 2))


def test_bare_grids_are_found_by_their_runs():
    rows, screen = grids(200)
    assert_whole(split_of(rows), screen)


def test_rows_on_the_same_three_sets_stay_together():
    rng = np.random.default_rng(0)
    base = np.array([rng.choice(30, 3, replace=False) for _ in range(1000)])
    rows = np.vstack([base, base[:, [1, 0, 2]], base[:, [0, 2, 1]] + 30])
    twins = np.vstack([np.eye(30)] * 2)  # set i + 30 equals set i
    triple = np.unique(np.sort(rows % 30), axis=0, return_inverse=True)[1].ravel()
    assert_whole(split_of(rows, membership=twins), triple)


def test_a_file_sorted_by_anchor_loses_no_anchor():
    rows = np.random.default_rng(0).integers(30, size=(3000, 3))
    split = split_of(rows[np.argsort(rows[:, 0])])
    assert set(split.train.rows[:, 0]) == set(range(30))


def test_targets_hold_out_whole_sets(membership, toy):
    split = split_of(toy.triplets, membership=membership, unit="set")
    assert len(set(split.test.rows[:, 0])) == 8
    assert not set(split.test.rows[:, 0]) & set(split.train.rows.ravel())


def test_sets_that_share_no_item_are_not_held_out(toy):
    assert set(split_of(toy.triplets, unit="set").train.rows.ravel()) == set(range(80))


def test_ratings_hold_out_whole_pairs_with_their_repeats():
    rng = np.random.default_rng(0)
    pairs = rng.integers(25, size=(300, 2))
    data = Comparisons.from_distances(None, [*pairs, *pairs[:, ::-1]], rng.random(600))
    split = first_split(np.eye(25), answers_of(data, ties=True))
    trained = set(map(frozenset, split.train.rows.reshape(-1, 2)))
    held = set(map(frozenset, pairs)) - trained
    assert 0.05 < len(held) / len(trained) < 0.2
    assert all({frozenset(row[:2]), frozenset(row[2:])} & held for row in split.test.rows)


@pytest.mark.parametrize(("n_screens", "n_splits"), [(40, 5), (120, 2), (400, 1)])
def test_a_small_study_is_held_out_in_turns(n_screens, n_splits):
    rows, screen = grids(n_screens)
    answers = Answers(rows, np.arange(len(rows)), screen)
    splits = hold_out(csr_array(np.eye(60)), answers, several=True)
    assert len(splits) == n_splits
    assert sum(~split.train for split in splits).max() == 1
    for split in splits:
        assert_whole(split._replace(train=answers.select(split.train)), screen)

    copies, joined, _, both = side_by_side(csr_array(np.eye(60)), answers, None, splits)
    assert (copies.toarray() == np.eye(60 * n_splits)).all()
    trained = set(map(tuple, joined.rows[both.train]))
    for copy, split in enumerate(splits):
        assert set(map(tuple, rows[split.train] + 60 * copy)) <= trained
    assert (joined.rows[~both.train] == both.test.rows).all()


def test_one_question_cannot_be_split():
    assert split_of(*grids(1)) is None


def test_cutting_questions_would_pick_too_weak_a_penalty():
    rows, screen = grids(100, noise=1)
    shuffled = np.random.default_rng(0).permutation(rows)
    whole, bare, cut = (
        SetOrdinalEmbedding(dim=8, random_state=0).fit(data)
        for data in (
            Comparisons(None, rows, question=screen),
            Comparisons(None, rows),
            Comparisons(None, shuffled),
        )
    )
    fresh = Comparisons(None, grids(300, noise=1, seed=1)[0])
    assert min(whole.alpha_, bare.alpha_) >= 10 * cut.alpha_
    assert min(whole.score(fresh), bare.score(fresh)) > cut.score(fresh) + 0.02


def test_calibration_recovers_the_temperature():
    rng = np.random.default_rng(0)
    gaps = rng.normal(scale=5, size=50_000)
    gaps *= np.where(rng.random(50_000) < expit(gaps / 3), 1, -1)
    temperature = fit_temperature(gaps, np.ones(50_000))
    assert temperature == pytest.approx(3, rel=0.03)


def test_few_right_answers_give_no_certainty():
    temperature = fit_temperature(np.ones(8), np.ones(8))
    assert expit(1 / temperature) == pytest.approx(0.9, abs=0.002)


@pytest.mark.parametrize("floor", [0, 0.03, 0.15])
def test_calibration_recovers_the_floor(floor):
    rng = np.random.default_rng(0)
    gaps = rng.normal(scale=15, size=50_000)
    gaps *= np.where(rng.random(50_000) < floor + (1 - 2 * floor) * expit(gaps / 3), 1, -1)
    found = fit_temperature_and_floor(gaps, np.ones(50_000))
    assert (found.temperature, found.floor) == (
        pytest.approx(3, rel=0.06),
        pytest.approx(floor, abs=0.005),
    )


def test_the_search_crosses_the_flat_loss_of_maps_that_overfit():
    data = Comparisons(None, grids(100, noise=1)[0])
    est = SetOrdinalEmbedding(8, random_state=0).fit(data)
    given = SetOrdinalEmbedding(8, init=est.embedding_ * 1e-3, random_state=0).fit(data)
    assert given.alpha_ > 1
