"""Small steps run on one thread, and the caller's setting comes back."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from numpy.testing import assert_array_equal

from sklearn_setoe import SetOrdinalEmbedding
from sklearn_setoe._backend import layout
from sklearn_setoe._backend.objective import Batch


@pytest.fixture(autouse=True)
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def fit(data):
    return SetOrdinalEmbedding(device="cpu", random_state=0).fit(data).embedding_


def test_a_small_fit_uses_one_thread(toy, monkeypatch):
    seen, objective = set(), Batch.objective
    monkeypatch.setattr(
        Batch, "objective", lambda *a: seen.add(torch.get_num_threads()) or objective(*a)
    )
    fit(toy.comparisons)
    assert (seen, torch.get_num_threads()) == ({1}, 3)


def test_blocks_give_the_same_on_any_number_of_threads(toy, monkeypatch):
    monkeypatch.setitem(layout._BLOCK, "cpu", 500)
    several = fit(toy.comparisons)
    with ThreadPoolExecutor(1) as new_thread:
        assert new_thread.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
    torch.set_num_threads(1)
    assert_array_equal(fit(toy.comparisons), several)


def test_fits_in_several_threads_leave_the_setting_alone(toy):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(fit, [toy.comparisons] * 6)
    for other in others:
        assert_array_equal(other, first)
    with ThreadPoolExecutor(1) as new_thread:
        assert new_thread.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
