"""Large inputs: read in place, refused past the limits, and spread over workers."""

import tracemalloc

import joblib
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from sklearn.model_selection import GridSearchCV, cross_val_score

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe._backend.objective import Batch
from sklearn_setoe.active import select_triplets
from sklearn_setoe.datasets import make_set_triplets


def mapped(path, array, mode="r"):
    np.save(path / "rows.npy", array)
    return np.load(path / "rows.npy", mmap_mode=mode)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint16, np.uint32, np.uint64, ">i4"])
@pytest.mark.parametrize("order", "CF")
def test_a_memory_map_gives_the_same_model(toy, fitted, tmp_path, dtype, order):
    rows = mapped(tmp_path, toy.triplets.astype(dtype, order=order))
    data = Comparisons(toy.sets, rows, toy.labels)
    est = SetOrdinalEmbedding(random_state=0).fit(data)
    assert_array_equal(est.embedding_, fitted.embedding_)
    assert est.score(toy.sets, rows, toy.labels) == fitted.score(toy.comparisons)
    assert data.summary() == toy.comparisons.summary()


@pytest.mark.parametrize(("mode", "in_place"), [("r", True), ("r+", False)])
def test_only_triplets_that_cannot_change_are_kept_in_place(toy, tmp_path, mode, in_place):
    rows = mapped(tmp_path, toy.triplets, mode)
    assert np.shares_memory(Comparisons(toy.sets, rows).triplets, rows) == in_place


def test_a_fit_makes_no_copy_of_the_triplets(tmp_path):
    data = make_set_triplets(20, 20, 100_000, set_size=1, noise=1, random_state=0)
    rows, labels = mapped(tmp_path, np.tile(data.triplets, (60, 1))), np.tile(data.labels, 60)
    # Rows are converted a block at a time, and a block for a GPU is larger than this whole study.
    est = SetOrdinalEmbedding(alpha=1, tol=1, max_iter=6, device="cpu")
    tracemalloc.start()  # it sees NumPy's memory, and not Torch's
    est.fit(None, rows, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) * 15  # keys and masks; a copy in 32 bits would add 12


def test_sizes_past_the_limits_are_refused_before_allocation(fitted):
    endless = np.broadcast_to(np.arange(3), (2**31, 3))
    one, fit = [[0, 1, 2]], SetOrdinalEmbedding().fit
    wide, many = SetOrdinalEmbedding(1024).fit(None, one), Comparisons([[0]] * 9000, one)
    tracemalloc.start()
    for call, what in [
        (lambda: Comparisons(None, endless), "2,147,483,648 triplets"),
        (lambda: fitted.transform(endless[: 2**30]), "3,221,225,472 entries of sets"),
        (lambda: fitted.transform(coo_array((2**31, 20))), "2,147,483,648 sets"),
        (lambda: fitted.transform([range(2**31)]), "2,147,483,648 entries of sets"),
        (
            lambda: SetOrdinalEmbedding(1000).fit([[0], [1], [10**6 - 1]], [[0, 1, 2]]),
            "1,000,000,000 numbers in embedding_",
        ),
        (lambda: Comparisons.from_odd_one_out(None, endless, choice=0), "648 rows in.*rows"),
        (lambda: Comparisons.from_rankings(None, range(2**31), endless), "648 anchors"),
        (lambda: Comparisons.from_distances(None, endless[:, :2], [1]), "648 rows in.*pairs"),
        (lambda: Comparisons.from_tuples(endless[:, :, None]), "648 tuples"),
        (lambda: Comparisons(None, one, weights=endless[:, 1]), "648 rows in.*weights"),
        (lambda: fit(None, one, item_features=coo_array((3, 2**28))), "columns of item_features"),
        (lambda: fit(None, one, item_features=endless[: 2**30]), "values of item_features"),
        (lambda: select_triplets(wide, many, 1), "9,216,000 coordinates of sets or items"),
        (lambda: fitted.pairwise_distances([[0]] * 50_000), "2,500,000,000 distances"),
    ]:
        with pytest.raises(ValueError, match=f"{what} are past the limit"):
            call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_a_full_device_is_reported_with_what_to_do(toy, monkeypatch):
    def full(*args):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Batch, "objective", full)
    with pytest.raises(MemoryError, match=r"ran out of memory.*lower dim"):
        SetOrdinalEmbedding().fit(toy.comparisons)


def test_workers_share_the_cores(toy, monkeypatch):
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    threads = cross_val_score(
        SetOrdinalEmbedding(),
        toy.comparisons,
        scoring=lambda est, X: torch.get_num_threads(),
        cv=2,
        n_jobs=2,
    )
    assert threads.sum() <= max(2, joblib.cpu_count())


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # Dask's sockets
def test_a_search_and_restarts_run_on_a_dask_cluster(toy):
    distributed = pytest.importorskip("distributed")

    def work():
        search = GridSearchCV(SetOrdinalEmbedding(random_state=0), {"dim": [1, 2]}, cv=2, n_jobs=2)
        est = SetOrdinalEmbedding(n_init=3, n_jobs=2, random_state=0)
        scores = search.fit(toy.comparisons).cv_results_["mean_test_score"]
        return [*scores, est.fit(toy.comparisons).score(toy.comparisons)]

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        found = work()
        fitted_there = client.run(lambda: "sklearn_setoe" in __import__("sys").modules)
    assert any(fitted_there.values())
    with joblib.parallel_config(backend="sequential"):
        assert_allclose(found, work(), atol=0.01)
