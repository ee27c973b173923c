"""The hand-written numerics against hand-computed values and autograd."""

import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from sklearn_setoe._backend import answer_loss, blocks, distances, layout, sparse
from sklearn_setoe._backend.lbfgs import minimize
from sklearn_setoe._backend.losses import SMOOTHING
from sklearn_setoe._backend.mini_batches import epoch
from sklearn_setoe._backend.objective import Batch, gradients
from sklearn_setoe._backend.problem import Problem
from sklearn_setoe._backend.study import Study
from sklearn_setoe._data.answers import Answers, flipped
from sklearn_setoe._data.features import Features
from sklearn_setoe._model.settings import Solver

from helpers import DEVICES, model_of, with_parts

FEATURES = np.random.default_rng(2).normal(size=(9, 3)).clip(min=-0.5) + 0.5


def problem_of(membership, answers, device="cpu"):
    features = Features(csr_array(FEATURES), np.ones(9, bool)) if membership.shape[1] == 9 else None
    return Problem(Study(csr_array(membership), answers, None, features, device=device), 3)


def evaluate(model, membership, answers, device="cpu", batch_size=None):
    """Return the objective and its gradients, at once or summed over mini-batches."""
    problem, total, summed = problem_of(membership, answers, device), 0, {}
    structure, declared, params = problem._prepared(model)
    free = [name for name in declared if name != "codes"]
    per_item = [name for name in params if model.parameters.axes[name] == "item"]
    rng = np.random.default_rng(0)
    batches = epoch(problem.study, problem._all_sets, None, batch_size, rng)
    for batch in batches if batch_size else [problem._all]:
        rows = problem.study.items if batch.items is None else batch.items.cpu().numpy()
        local = {k: v[rows] if k in per_item else v.clone() for k, v in params.items()}
        leaves = [local[name].requires_grad_() for name in free]
        with torch.no_grad():
            value, slopes = batch.objective(structure, declared, local)
        total += value.item()
        for name, gradient in zip(free, gradients(slopes, leaves), strict=True):
            gradient = gradient.cpu().numpy()
            if name in per_item:
                gradient = np.eye(len(model.embedding))[:, rows] @ gradient
            summed[name] = summed.get(name, 0) + gradient
    return total, summed


def by_autograd(fitted, membership, answers):
    """The objective as the docs write it, one set and one answer at a time."""
    model, arrays = fitted.structure, dict(fitted.parameters.arrays)
    hidden_penalty = 0.03 * np.square(fitted.embedding).mean()
    if "codes" in arrays:
        del arrays["embedding"]
    p = {k: torch.tensor(v.astype(float), requires_grad=k != "codes") for k, v in arrays.items()}
    has_prior = any(name.startswith("prior.") for name in p)

    def network(name, x):
        return (x @ p[f"{name}.w1"] + p[f"{name}.b1"]).relu() @ p[f"{name}.w2"] + p[f"{name}.b2"]

    def root(x):
        return (x + SMOOTHING**2).sqrt()

    def pool(x, weights):
        if model.pooling in ("min", "max"):
            return getattr(x[weights > 0], f"a{model.pooling}")(0)
        return weights @ x / (weights.sum() if model.pooling == "mean" else 1)

    vectors = network("encoder", p["codes"]) if "codes" in p else p["embedding"]
    weight = p.get("spread_weight", torch.tensor(0.0))
    features = []
    for weights in torch.tensor(membership):
        weights = weights * p["log_weight"][:, 0].exp() if "log_weight" in p else weights
        mu, shares = pool(vectors, weights), weights / weights.sum()
        if "variance.w1" in p:
            sigma = root(network("variance", mu) ** 2)
        elif "item_sigma" in p:
            sigma = pool(root(p["item_sigma"] ** 2), weights)
        else:
            sigma = weight.abs() * root(shares @ (vectors - shares @ vectors) ** 2)
        features.append(torch.cat([mu, sigma.clamp(max=(model.max_variance or np.inf) ** 0.5)]))
    i, j, k = torch.stack(features)[torch.tensor(answers.rows.T).long()]
    near, far = ((i - j) ** 2).sum(1), ((i - k) ** 2).sum(1)
    if model.loss == "hinge":
        losses = (model.margin + near - far).relu()
    elif model.loss == "logistic":
        losses = (1 + (model.margin + root(near) - root(far)).exp()).log()
    else:  # t-STE with dim - 1 = 2 degrees of freedom
        right, wrong = (1 + near / 2) ** -1.5, np.exp(model.margin) * (1 + far / 2) ** -1.5
        losses = -(right / (right + wrong)).log()
    if model.lapse:
        guess = model.lapse / 2
        losses = -((guess + (1 - model.lapse) * (-losses).exp()) / (1 - guess)).log()
    learned = sum((v**2).sum() for k, v in p.items() if k.startswith(("variance", "item")))
    size = (vectors**2).sum()
    if has_prior:
        given = torch.tensor(FEATURES)
        expected = given @ p["prior.w"] if "prior.w" in p else network("prior", given)
        own = sum(
            (v**2).sum() * (hidden_penalty if k.endswith("1") else 1)
            for k, v in p.items()
            if k.startswith("prior.")
        )
        size = ((vectors - expected) ** 2).sum() / (1 - 0.8) + own / 0.8
    penalty = (1 + weight**2) * size + learned
    value = losses @ torch.tensor(answers.weights) + model.alpha * penalty
    if "log_weight" in p:
        value = value + 0.7 * (p["log_weight"] ** 2).sum()
    value.backward()
    return value.item(), {k: v.grad.numpy() for k, v in p.items() if k != "codes"}


def assert_same(found, expected):
    assert_allclose(found[0], expected[0], rtol=1e-5)
    assert found[1].keys() == expected[1].keys()
    largest = max(np.abs(gradient).max() for gradient in expected[1].values())
    for name, gradient in expected[1].items():
        assert_allclose(found[1][name], gradient, atol=1e-4 * largest, err_msg=name)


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
    value, _ = evaluate(model, membership, Answers(np.array([[0, 1, 2]])))
    assert_allclose(value, (1 + 10 - 2) + 0.5 * 2 * 20, rtol=1e-6)


def test_logistic_loss_of_one_answer_by_hand():
    model = model_of([[0, 0], [3, 4], [0, 5]])
    value, gradients = evaluate(model, np.eye(3), Answers(np.array([[0, 1, 2]])))
    assert_allclose(value, np.log(2), rtol=1e-6)
    assert_allclose(gradients["embedding"], [[-0.3, 0.1], [0.3, 0.4], [0, -0.5]], atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("loss", "lapse"), [("logistic", 0), ("logistic", 0.2), ("hinge", 0), ("student", 0.1)]
)
@pytest.mark.parametrize("pooling", ["mean", "sum", "min", "max"])
@pytest.mark.parametrize(("weight", "bound"), [(0, None), (0.7, None), (-1.3, 0.8)])
def test_gradient_is_autograd_of_the_formula(ragged, device, loss, lapse, pooling, weight, bound):
    embedding, membership, answers = ragged
    if pooling in ("min", "max"):
        membership = np.sign(membership)
        embedding[1] = embedding[0]  # a tie for the extreme
    model = model_of(embedding, weight, loss=loss, lapse=lapse, pooling=pooling, max_variance=bound)
    args = model.changed(margin=0.4, alpha=0.3), membership, answers
    assert_same(evaluate(*args, device), by_autograd(*args))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("encoder", ["table", "mlp", "features linear", "features mlp"])
@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("variance", ["empirical", "network", "item"])
@pytest.mark.parametrize(("pooling", "bound"), [("mean", 0.3), ("sum", None)])
def test_gradient_of_each_encoder_and_variance(
    ragged, device, encoder, weights, variance, pooling, bound
):
    embedding, membership, answers = ragged
    model = model_of(embedding, pooling=pooling, max_variance=bound, spread_weight=1, alpha=3)
    args = with_parts(model, encoder, variance, weights), membership, answers
    assert_same(evaluate(*args, device), by_autograd(*args))


@pytest.mark.parametrize("variance", ["empirical", "network", "item"])
@pytest.mark.parametrize("encoder", ["table", "features mlp"])
def test_mini_batches_add_up_to_the_whole_objective(ragged, encoder, variance):
    embedding, membership, answers = ragged
    model = with_parts(model_of(embedding, spread_weight=1, alpha=3), encoder, variance, True)
    whole = evaluate(model, membership, answers)
    for size in (2, 97):
        assert_same(evaluate(model, membership, answers, batch_size=size), whole)


def test_a_mini_batch_holds_only_its_own_items():
    n = 100_000
    pairs = csr_array((np.ones(2 * n), np.arange(2 * n), np.arange(0, 2 * n + 1, 2)))
    rows = np.vstack([[5, 99_999, 70], np.arange(3 * n).reshape(-1, 3) % n])
    in_order = SimpleNamespace(permutation=lambda n: np.array([1, 0]))
    problem = Problem(Study(pairs, Answers(rows)), 2)
    batches = epoch(problem.study, problem._all_sets, None, 1, in_order)
    next(batches)
    tracemalloc.start()
    batch = next(batches)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert batch.items.tolist() == [10, 11, 140, 141, 199_998, 199_999]
    assert peak < n / 2


@pytest.mark.parametrize("device", DEVICES)
def test_a_triplet_is_a_row_of_four(ragged, device):
    embedding, membership, answers = ragged
    model, four = model_of(embedding, spread_weight=0.7), answers.rows[:, [1, 0, 2, 0]]
    found = evaluate(model, membership, replace(answers, rows=four), device)
    assert_same(found, by_autograd(model, membership, answers))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("block", [41, 1000])
@pytest.mark.parametrize("kind", ["distinct pairs", "all pairs", "table"])
@pytest.mark.parametrize("lean_from", [0, 10**6])
@pytest.mark.parametrize("adds_in_order", [set(), {"cpu"}])
def test_each_layout_of_the_answers_gives_the_formula(
    ragged, monkeypatch, device, block, kind, lean_from, adds_in_order
):
    lay_out_as(kind, block, device, monkeypatch)
    monkeypatch.setitem(layout._LEAN_FROM, device, lean_from)
    monkeypatch.setattr(answer_loss, "_ADDS_IN_ORDER", adds_in_order)
    args = model_of(ragged[0], spread_weight=0.7, lapse=0.1), *ragged[1:]
    first = problem_of(*ragged[1:], device)._all.loss.blocks[0]
    assert (isinstance(first, blocks.PairTable), first.pair_of is None) == (
        kind == "table",
        kind == "all pairs",
    )
    assert_same(evaluate(*args, device), by_autograd(*args))


def lay_out_as(kind, block, device, monkeypatch):
    monkeypatch.setitem(layout._BLOCK, device, block)
    monkeypatch.setattr(layout, "_TABLE_DIM", 1 if kind == "table" else 99)
    monkeypatch.setattr(layout, "few_pairs_repeat", lambda *_: kind == "all pairs")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["distinct pairs", "all pairs", "table"])
def test_votes_count_near_pairs_less_far_ones(ragged, monkeypatch, device, kind):
    lay_out_as(kind, 41, device, monkeypatch)
    answers, expected = ragged[2], np.zeros((12, 12))
    for (anchor, near, far), weight in zip(answers.rows, answers.weights, strict=True):
        expected[anchor, near] += weight
        expected[anchor, far] -= weight
    loss = answer_loss.AnswerLoss(layout.blocks_of(answers, 12, 2, device), 4.0)
    found = 4.0 * loss.votes(torch.eye(12, device=device))
    assert_allclose(found.cpu(), expected + expected.T, atol=1e-4)


def test_held_out_answers_can_be_added_again(ragged):
    model, whole = model_of(ragged[0], spread_weight=0.7, alpha=1), problem_of(*ragged[1:])
    part = whole.without(np.arange(300) % 7 == 0)
    assert part.objective(model) < 0.95 * whole.objective(model)
    assert part.with_the_rest().objective(model) == pytest.approx(whole.objective(model), rel=1e-6)


@pytest.mark.parametrize("lean_from", [0, 10**6])
@pytest.mark.parametrize("block", [11, 41])
def test_blocks_and_chunks_change_nothing(ragged, monkeypatch, block, lean_from):
    embedding, membership, answers = ragged
    model = model_of(embedding, spread_weight=0.7)
    whole = evaluate(model, membership, answers)
    monkeypatch.setitem(layout._BLOCK, "cpu", block)
    monkeypatch.setitem(distances._CHUNK, "cpu", 43)
    monkeypatch.setitem(layout._LEAN_FROM, "cpu", lean_from)
    monkeypatch.setattr(sparse, "_LONGEST_ROW", 2)
    assert_same(evaluate(model, membership, answers), whole)


@pytest.mark.parametrize("device", DEVICES)
def test_long_rows_in_pieces_have_the_same_sums_and_maxima(device):
    rng = np.random.default_rng(0)
    has = np.arange(10_000) < np.array([[3], [0], [10_000], [4096], [4097]])
    dense = rng.normal(size=(10_000, 2))
    matrix = sparse.SparseMatrix.from_scipy(csr_array(has * 2.0), np.float64, device)
    assert matrix.indptr.diff().tolist() == [3, 4096, 4096, 1808, 4096, 4096, 1]
    assert_allclose((matrix @ torch.tensor(dense, device=device)).cpu(), 2 * has @ dense)
    highest = [dense[row].max(axis=0) if row.any() else [0, 0] for row in has]
    assert_allclose(matrix.maximum(torch.tensor(dense, device=device)).cpu(), highest)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("n_sets", [12, 2**15 - 1, 2**15, 70_000])
def test_pairs_are_told_apart_among_any_number_of_sets(ragged, device, n_sets):
    answers, model = ragged[2], model_of(np.zeros((1, 2))).structure
    features = torch.tensor(np.random.default_rng(0).normal(size=(n_sets, 2)), device=device)
    place, turned = np.arange(n_sets - 12, n_sets), np.arange(300) % 3 == 0
    as_given = replace(answers, rows=flipped(answers.rows, turned), swapped=turned)
    spread_out = layout.blocks_of(as_given, n_sets, 2, device, None, place)
    value, gradient = answer_loss.AnswerLoss(spread_out, 3)(features.float(), model)
    expected = answer_loss.AnswerLoss(layout.blocks_of(answers, 12, 2, device), 3)(
        features[-12:].float(), model
    )
    assert_allclose(value.item(), expected[0].item(), rtol=1e-6)
    assert_allclose(gradient[-12:].cpu(), expected[1].cpu(), atol=1e-3)
    assert not gradient[:-12].any()


def test_the_lapse_bounds_what_one_answer_can_cost():
    model = model_of([[0], [1000], [0.1]], lapse=0.2)
    value, gradients = evaluate(model, np.eye(3), Answers(np.array([[0, 1, 2]])))
    assert_allclose(value, np.log(0.9 / 0.1), rtol=1e-5)
    assert_allclose(gradients["embedding"], 0, atol=1e-6)


def test_an_evaluation_makes_one_trip_to_the_host(ragged, monkeypatch):
    embedding, membership, answers = ragged
    problem, calls = problem_of(membership, answers), []
    model = model_of(embedding, spread_weight=1, alpha=0.1)
    problem.objective(model)  # builds the blocks

    def counted(owner, name):
        plain = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: calls.append(name) or plain(*a))

    for name in ("cpu", "item", "tolist", "__float__", "__int__", "__bool__", "nonzero"):
        counted(torch.Tensor, name)
    counted(Batch, "objective")
    problem.solve(model, Solver("lbfgs", 20, 0), None)
    loop = calls[: calls.count("objective") * 2]
    assert len(loop) >= 40
    assert loop == ["objective", "cpu"] * (len(loop) // 2)


def test_coincident_items_have_a_zero_gradient(ragged):
    _, membership, answers = ragged
    model = model_of(np.zeros((9, 2)), spread_weight=1)
    value, gradients = evaluate(model, membership, answers)
    assert_allclose(value, np.log(2) * answers.weights.sum(), rtol=1e-5)
    assert_allclose(gradients["embedding"], 0, atol=1e-6)


@pytest.mark.parametrize("device", DEVICES)
def test_lbfgs_follows_the_rosenbrock_valley(device):
    def rosenbrock(x):
        x = x.detach().requires_grad_()
        value = 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2
        value.backward()
        return value.detach(), x.grad

    start = torch.tensor([-1.2, 1.0], device=device)
    x, curve, converged = minimize(rosenbrock, start, Solver("lbfgs", 100, 1e-6))
    assert converged
    assert_allclose(x.cpu(), [1, 1], atol=1e-3)
    assert (np.diff(curve) < 0).all()


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_overflow_is_reported(ragged, solver):
    embedding, membership, answers = ragged
    problem, rng = problem_of(membership, answers), np.random.default_rng(0)
    with pytest.raises(FloatingPointError, match=r"overflows|diverged"):
        problem.solve(model_of(embedding, margin=1e38), Solver(solver, 5, 0), rng)


def test_lbfgs_judges_progress_by_the_least_scale_once_the_value_is_below_it():
    def quartic(x):
        return (x**4).sum(), 4 * x**3

    solver = Solver("lbfgs", 100, 1e-3, window=1, least_scale=10.0)
    _, curve, converged = minimize(quartic, torch.tensor([3.0, 1.0]), solver)
    gains = -np.diff(curve)
    assert converged
    assert 1e-3 * curve[-1] < gains[-1] <= 0.01 < gains[:-1].min()
