"""The kernel for participants, against autograd on the plain formula."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from sklearn_setoe._backend import personal_loss
from sklearn_setoe._backend.study import Study
from sklearn_setoe._data.answers import Answers, pair_columns

from helpers import DEVICES, model_of


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("n_columns", [3, 4])
def test_loss_and_gradients_match_autograd(device, n_columns, monkeypatch):
    monkeypatch.setitem(personal_loss._BLOCK, "cpu", 200)
    rng = np.random.default_rng(0)
    rows, who = rng.integers(9, size=(300, n_columns)), rng.integers(-1, 4, size=300)
    weights, lapse = rng.random(300), rng.random(5)
    answers = Answers(rows, weights, participant=who)
    study = Study(csr_array(np.eye(9)), answers, device=device)
    table, logs = (torch.tensor(rng.normal(size=s), requires_grad=True) for s in [(9, 4), (4, 2)])

    squares = torch.cat([logs.exp(), torch.ones(1, 2)]).repeat(1, 2)[who]
    i, j, k, m = table[rows[:, pair_columns(rows)].T]
    near, far = (((d**2 * squares).sum(1) + 1e-4).sqrt() for d in (i - j, k - m))
    floor = torch.tensor(lapse[who + 1] / 2)
    chance = (floor + (1 - 2 * floor) * (far - near).sigmoid()) / (1 - floor)
    expected = -(torch.tensor(weights) * chance.log()).sum()
    expected.backward()

    blocks = personal_loss.PersonalProblem(study, 2, lapse)._all.blocks
    loss = personal_loss._PersonalLoss(blocks, logs.detach().float().to(device))
    value, gradient = loss(table.detach().float().to(device), model_of(np.eye(2)).structure)
    assert float(value) == pytest.approx(expected.item(), rel=1e-5)
    assert_allclose(gradient.cpu(), table.grad, atol=1e-4)
    assert_allclose(loss.by_log_square.cpu(), logs.grad, atol=1e-4)
