"""The hand-written numerics against hand-computed values and autograd."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from sklearn_setoe._backend import Problem, objective, sparse
from sklearn_setoe._backend.lbfgs import minimize
from sklearn_setoe._backend.losses import SMOOTHING
from sklearn_setoe._records import Answers, Model

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=no_gpu)]


def model_of(embedding, **changes):
    embedding = np.array(embedding, dtype=float)
    plain = Model(
        embedding=embedding,
        known=np.ones(len(embedding), dtype=bool),
        pooling="mean",
        spread_weight=0.0,
        max_variance=None,
        loss="logistic",
        margin=0.0,
        alpha=0.0,
    )
    return replace(plain, **changes)


def evaluate(model, membership, answers, device="cpu"):
    problem = Problem(csr_array(membership), answers, device)
    vectors = torch.tensor(model.embedding, dtype=torch.float32, device=device)
    weight = vectors.new_tensor(model.spread_weight) if model.spread_weight else None
    results = problem.evaluate(model, vectors, weight)
    return [None if r is None else r.cpu().numpy() for r in results]


def by_autograd(model, membership, answers):
    """The objective as the docs write it, one set and one answer at a time."""
    vectors = torch.tensor(model.embedding, requires_grad=True)
    weight = torch.tensor(model.spread_weight, dtype=torch.float64, requires_grad=True)
    features = []
    for member_weights in torch.tensor(membership):
        shares = member_weights / member_weights.sum()
        mean = shares @ vectors
        variance = weight**2 * (shares @ (vectors - mean) ** 2 + SMOOTHING**2)
        if model.max_variance is not None:
            variance = variance.clamp(max=model.max_variance)
        mu = member_weights @ vectors if model.pooling == "sum" else mean
        features.append(torch.cat([mu, variance.sqrt()]) if model.spread_weight else mu)
    i, j, k = torch.stack(features)[torch.tensor(answers.rows.T).long()]
    near, far = ((i - j) ** 2).sum(1), ((i - k) ** 2).sum(1)
    if model.loss == "hinge":
        losses = (model.margin + near - far).relu()
    else:
        z = model.margin + (near + SMOOTHING**2).sqrt() - (far + SMOOTHING**2).sqrt()
        losses = (1 + z.exp()).log()
    value = losses @ torch.tensor(answers.weights)
    value = value + model.alpha * (1 + weight**2) * (vectors**2).sum()
    value.backward()
    return value.item(), vectors.grad.numpy(), weight.grad.item()


@pytest.fixture
def ragged():
    """Weighted sets, with a singleton and two equal ones, and repeated pairs."""
    rng = np.random.default_rng(0)
    membership = rng.random((12, 9)) * (rng.random((12, 9)) < 0.5)
    membership[0], membership[1], membership[2:4] = np.eye(9)[4], 1.0, membership[4]
    answers = Answers(rng.integers(12, size=(300, 3)), rng.random(300) * 3)
    return rng.normal(size=(9, 3)), membership, answers


def test_hinge_of_one_answer_by_hand():
    # I = {0, 2}: mu 1, sigma 1. J = {4}: W2^2 = 9 + 1. K = {2}: W2^2 = 1 + 1.
    membership = np.array([[1.0, 1, 0], [0, 0, 1], [0, 1, 0]])
    model = model_of([[0], [2], [4]], loss="hinge", margin=1, spread_weight=1, alpha=0.5)
    value, _, _ = evaluate(model, membership, Answers(np.array([[0, 1, 2]])))
    assert_allclose(value, (1 + 10 - 2) + 0.5 * 2 * 20, rtol=1e-6)


def test_logistic_loss_of_one_answer_by_hand():
    model = model_of([[0, 0], [3, 4], [0, 5]])
    value, gradient, _ = evaluate(model, np.eye(3), Answers(np.array([[0, 1, 2]])))
    assert_allclose(value, np.log(2), rtol=1e-6)
    assert_allclose(gradient, [[-0.3, 0.1], [0.3, 0.4], [0, -0.5]], atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize("pooling", ["mean", "sum"])
@pytest.mark.parametrize(("weight", "bound"), [(0, None), (0.7, None), (-1.3, 0.8)])
def test_gradient_is_autograd_of_the_formula(ragged, device, loss, pooling, weight, bound):
    embedding, membership, answers = ragged
    model = model_of(embedding, loss=loss, pooling=pooling, margin=0.4, alpha=0.3)
    model = replace(model, spread_weight=weight, max_variance=bound)
    value, by_vectors, by_weight = evaluate(model, membership, answers, device)
    expected = by_autograd(model, membership, answers)
    assert_allclose(value, expected[0], rtol=1e-5)
    assert_allclose(by_vectors, expected[1], atol=1e-4 * np.abs(expected[1]).max())
    assert_allclose(by_weight or 0.0, expected[2], rtol=1e-4)


def test_blocks_and_chunks_change_nothing(ragged, monkeypatch):
    embedding, membership, answers = ragged
    model = model_of(embedding, spread_weight=0.7)
    whole = evaluate(model, membership, answers)
    monkeypatch.setitem(objective._BLOCK, "cpu", 41)
    monkeypatch.setitem(sparse._CHUNK, "cpu", 43)
    for part, expected in zip(evaluate(model, membership, answers), whole, strict=True):
        assert_allclose(part, expected, rtol=1e-4, atol=1e-3)


def test_coincident_items_have_a_zero_gradient(ragged):
    _, membership, answers = ragged
    model = model_of(np.zeros((9, 2)), spread_weight=1)
    value, gradient, _ = evaluate(model, membership, answers)
    assert_allclose(value, np.log(2) * answers.weights.sum(), rtol=1e-5)
    assert_allclose(gradient, 0, atol=1e-6)


@pytest.mark.parametrize("device", DEVICES)
def test_lbfgs_follows_the_rosenbrock_valley(device):
    def rosenbrock(x):
        x = x.detach().requires_grad_()
        value = 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2
        value.backward()
        return value.detach(), x.grad

    start = torch.tensor([-1.2, 1.0], device=device)
    x, curve, converged = minimize(rosenbrock, start, max_iter=100, tol=1e-6)
    assert converged
    assert_allclose(x.cpu(), [1, 1], atol=1e-3)
    assert (np.diff(curve) < 0).all()


def test_overflow_is_reported(ragged):
    embedding, membership, answers = ragged
    problem = Problem(csr_array(membership), answers, "cpu")
    with pytest.raises(FloatingPointError, match="overflows"):
        problem.solve(
            model_of(embedding, margin=1e38), learn_spread=False, max_iter=5, tol=0
        )
