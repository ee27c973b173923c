import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import sklearn_setoe
from sklearn_setoe import PAPER_PARAMS, SetOrdinalEmbedding
from sklearn_setoe.datasets import make_set_triplets

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(scope="module")
def data():
    return make_set_triplets(200, 1000, 60_000, noise=0.1, random_state=0).comparisons


def test_auto_fits_on_the_gpu_as_well_as_on_the_cpu(data):
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    gpu = SetOrdinalEmbedding(random_state=0).fit(data[:50_000])
    assert torch.cuda.max_memory_allocated() > before + 100_000
    cpu = SetOrdinalEmbedding(random_state=0, device="cpu").fit(data[:50_000])
    assert gpu.score(data[50_000:]) == pytest.approx(cpu.score(data[50_000:]), abs=0.005)


@pytest.mark.parametrize("params", [{}, {"pooling": "max"}, PAPER_PARAMS | {"tol": 1.0}])
def test_a_gpu_fit_is_repeatable_under_autocast_too(data, params):
    est = SetOrdinalEmbedding(device="cuda", random_state=0, **params)
    first = est.fit(data).embedding_
    with torch.autocast("cuda"):
        assert_array_equal(est.fit(data).embedding_, first)


def test_a_gpu_model_opens_without_a_gpu(data, tmp_path):
    est = SetOrdinalEmbedding(device="cuda", random_state=0).fit(data)
    (tmp_path / "model").write_bytes(pickle.dumps(est))
    code = (
        "import pickle, numpy; "
        "numpy.save('out', pickle.load(open('model', 'rb')).transform([[0, 1]]))"
    )
    checkout = str(Path(sklearn_setoe.__file__).parents[1])  # which may not be installed
    env = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": checkout}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=env, check=True)
    assert_array_equal(np.load(tmp_path / "out.npy"), est.transform([[0, 1]]))


def test_a_gpu_that_runs_out_of_memory_says_so():
    rows = np.random.default_rng(0).integers(10**5, size=(5 * 10**6, 3))
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(5e7 / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(MemoryError, match="device='cuda' ran out of memory"):
            SetOrdinalEmbedding().fit(None, rows)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
