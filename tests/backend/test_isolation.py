"""A fit neither depends on the process around it nor changes it."""

import copy
import os
import pickle
import random
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from sklearn_setoe import PAPER_PARAMS, Comparisons, SetOrdinalEmbedding
from sklearn_setoe._fit.training import Trainer


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


MODES = {
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu"),
    "float64": lambda: default_dtype(torch.float64),
    "float16": lambda: default_dtype(torch.float16),
    "meta device": lambda: torch.device("meta"),
}


MODELS = {
    "default": {},
    "paper": PAPER_PARAMS | {"tol": 1.0},
    "item": {"variance": "item", "loss": "student", "encoder": "mlp"},
    "max": {"pooling": "max"},
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("model", MODELS)
def test_torch_modes_change_nothing(toy, mode, model):
    est = SetOrdinalEmbedding(device="cpu", random_state=0, **MODELS[model])
    expected = est.fit(toy.comparisons).predict_triplets_proba(toy.comparisons)
    with MODES[mode]():
        found = est.fit(toy.comparisons).predict_triplets_proba(toy.comparisons)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("random_state", [None, 0])
def test_global_state_is_left_alone(toy, random_state):
    def state():
        return pickle.dumps(
            [
                random.getstate(),
                np.random.get_state(),  # noqa: NPY002
                torch.get_rng_state().tolist(),
                torch.get_num_threads(),
                torch.is_grad_enabled(),
            ]
        )

    before, y = state(), toy.means[:, 0]
    SetOrdinalEmbedding(n_init=2, random_state=random_state).fit(toy.sets, y).score(toy.sets, y)
    assert state() == before


def test_the_hash_seed_changes_nothing():
    code = """
from sklearn_setoe import SetOrdinalEmbedding, datasets
data = datasets.make_set_triplets(20, 50, 500, random_state=0)
sets = [{f"x{i}" for i in s} for s in data.sets]
est = SetOrdinalEmbedding(random_state=0).fit(sets, data.triplets, data.labels)
print(est.items_, est.embedding_.tolist())
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
    assert first.startswith(b"['x0' 'x1' 'x2'")


@pytest.mark.parametrize("warm_start", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_an_interrupted_or_failed_fit_keeps_the_last_model(toy, monkeypatch, warm_start, model):
    est = SetOrdinalEmbedding(warm_start=warm_start, **MODELS[model]).fit(toy.comparisons)
    before = pickle.dumps(est)
    converge = Trainer.converge

    def interrupted(*args):
        converge(*args)
        raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "converge", interrupted)
    with pytest.raises(KeyboardInterrupt):
        est.fit(toy.comparisons + Comparisons([[0, 1], [2, 30], [4, 5]], [[0, 1, 2]]))
    with pytest.raises(ValueError, match="triplets"):
        est.fit(np.array([[0, 1], [2, 30], [4, 5]]), [[0, 1, 3]])
    assert pickle.dumps(est) == before


def test_inputs_are_never_changed(toy):
    # Unsorted, with a duplicate and an explicit zero: all that reading tidies.
    sparse = csr_array(([1.0, 2, 3, 0, 1, 1], [2, 0, 2, 1, 3, 1], [0, 4, 5, 6]))
    for args in [
        (
            sparse,
            np.array([[0, 1, 2]] * 2, dtype=np.int32),
            np.array([-1, 0], dtype=np.int8),
        ),
        (np.array([[3, 1], [2, 0], [4, 1]]), np.array([[0, 1, 2]])),
        (copy.deepcopy(toy.sets), toy.means[:, 0].copy()),
    ]:
        before = pickle.dumps(args)
        SetOrdinalEmbedding().fit(*args).score(*args)
        assert pickle.dumps(args) == before
