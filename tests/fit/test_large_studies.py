"""The shortcuts that large studies take do not change the map."""

import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array

from benchmarks.designs import DESIGNS, large, uniform
from sklearn_setoe import SetOrdinalEmbedding
from sklearn_setoe._backend.problem import Problem
from sklearn_setoe._backend.scans import walk_eigenvalue
from sklearn_setoe._backend.study import Study
from sklearn_setoe._data.answers import Answers
from sklearn_setoe._fit.design import is_local
from sklearn_setoe._fit.projection import straightened
from sklearn_setoe.metrics import procrustes_distance

from helpers import DEVICES


def study_of(design, device="cpu"):
    rows, closer = design.train.triplets, design.train.labels > 0
    answers = Answers(np.where(closer[:, None], rows, rows[:, [0, 2, 1]]))
    return Study(csr_array(eye_array(len(design.truth))), answers, device=device)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", [name for name in DESIGNS if name.startswith("2,000 items")])
def test_the_map_is_as_good_as_from_the_truth(name, seed):
    train, test, truth = DESIGNS[name](seed)
    est = SetOrdinalEmbedding(random_state=seed).fit(train)
    from_truth = SetOrdinalEmbedding(alpha=0.01, init=truth, random_state=seed).fit(train)
    assert est.triplet_error(test) <= from_truth.triplet_error(test) + 0.003
    assert procrustes_distance(truth, est.embedding_) <= 0.04


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dim", [2, 5])
def test_the_spectral_map_has_the_true_shape(dim, device):
    design = uniform(0, n=500, dim=dim, n_answers=60_000, noise=0.1)
    found = Problem(study_of(design, device), dim).spectral_map(dim + 2, np.random.default_rng(0))
    assert procrustes_distance(design.truth, found[:, :dim]) < 0.2


def test_answers_that_cancel_out_still_give_a_map():
    rows = np.random.default_rng(0).integers(50, size=(70_000, 3))
    est = SetOrdinalEmbedding(random_state=0).fit(None, np.vstack([rows, rows[:, [0, 2, 1]]]))
    assert est.predict_triplets_proba(None, rows[:1000]) == pytest.approx(0.5, abs=0.01)


def test_straightening_takes_out_the_arch_and_nothing_else():
    x, side = np.repeat(np.arange(-5.0, 6), 2), np.tile([-0.1, 0.1], 11)
    found = straightened(np.column_stack([x, 0.2 * x**2 + side, side]))
    assert found == pytest.approx(np.column_stack([x, side, side]), abs=1e-9)


@pytest.mark.parametrize("device", DEVICES)
def test_the_walk_around_a_ring_has_the_known_eigenvalue(device):
    ring = np.column_stack([np.arange(16), (np.arange(16) + 1) % 16])
    assert walk_eigenvalue(ring, 16, 9, device) == pytest.approx(np.cos(2 * np.pi / 16), abs=1e-3)


@pytest.mark.parametrize(("nearest", "expected"), [(100, True), (900, True), (0, False)])
def test_questions_within_half_of_the_map_count_as_local(nearest, expected):
    assert is_local(study_of(large(0, nearest=nearest))) is expected


def test_many_dimensions_are_found_without_a_sample():
    train, _, truth = uniform(0, n=200, dim=20, n_answers=250_000, noise=0.1)
    est = SetOrdinalEmbedding(20, random_state=0).fit(train)
    assert procrustes_distance(truth, est.embedding_) <= 0.01
