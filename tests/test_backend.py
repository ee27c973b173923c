"""The hand-written numerics against hand-computed values and autograd."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from sklearn_setoe._backend import Problem, objective, sparse
from sklearn_setoe._backend.batch import Batch, mentions
from sklearn_setoe._backend.lbfgs import minimize
from sklearn_setoe._backend.losses import SMOOTHING
from sklearn_setoe._backend.penalty import Penalty
from sklearn_setoe._backend.pooling import Pooling
from sklearn_setoe._backend.prior import Prior
from sklearn_setoe._records import PER_ITEM, Answers, Model, Solver, flipped

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=no_gpu)]
FIXED = ("codes", "hidden_unit")
FEATURES = np.random.default_rng(2).normal(size=(9, 3)).clip(min=-0.5) + 0.5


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


def evaluate(model, membership, answers, device="cpu", whole=None):
    """Return the objective, and its gradients with a row for every item."""
    features = csr_array(FEATURES) if model.prior else None
    if whole is None:
        pooling = Pooling(csr_array(membership), np.float32, device)
        prior = None if features is None else Prior(features, np.float32, device)
        loss = objective.AnswerLoss(answers, len(membership), device)
        batch = Batch(pooling, loss, Penalty(prior))
    else:
        batch = Batch.part(csr_array(membership), answers, device, whole, features)
    arrays = model.parameters(batch.items, spread=model.spread_weight != 0)
    params = {k: torch.tensor(v, dtype=torch.float32, device=device) for k, v in arrays.items()}
    value, gradients = batch.evaluate(model, params)
    gradients = {name: gradient.cpu().numpy() for name, gradient in gradients.items()}
    spread_out = np.eye(len(model.embedding))[:, batch.items]
    return value.item(), {k: spread_out @ v if k in PER_ITEM else v for k, v in gradients.items()}


def with_parts(model, encoder, variance, weights=False):
    """Give a model of dim 3 random parameters for this encoder and variance."""
    shapes = {"item_sigma": (9, 3)} if variance == "item" else {}
    if weights:
        model, shapes["log_weight"] = replace(model, weight_penalty=0.7), (9, 1)
    if encoder.startswith("features"):
        prior, encoder = encoder.split()[1], "table"
        model = replace(model, prior=prior, trust=0.8)
        shapes |= {"prior.w": (3, 3)} if prior == "linear" else {"hidden_unit": ()}
    kinds = {"encoder": encoder, "variance": variance, "prior": model.prior}
    for name, kind in kinds.items():
        if kind in ("mlp", "network"):
            layers = {"w1": (3, 5), "b1": (5,), "w2": (5, 3), "b2": (3,)}
            shapes |= {f"{name}.{part}": shape for part, shape in layers.items()}
    if encoder == "mlp":
        shapes["codes"] = (9, 3)
    rng = np.random.default_rng(1)
    extra = {name: rng.normal(scale=0.7, size=shape) for name, shape in shapes.items()}
    return replace(model, encoder=encoder, variance=variance, extra=extra)


def by_autograd(model, membership, answers):
    """The objective as the docs write it, one set and one answer at a time."""
    arrays = model.parameters(slice(None), spread=model.spread_weight != 0)
    p = {k: torch.tensor(v.astype(float), requires_grad=k not in FIXED) for k, v in arrays.items()}

    def network(name, x):
        return (x @ p[f"{name}.w1"] + p[f"{name}.b1"]).relu() @ p[f"{name}.w2"] + p[f"{name}.b2"]

    def root(x):
        return (x + SMOOTHING**2).sqrt()

    def pool(x, weights):
        if model.pooling in ("min", "max"):
            return getattr(x[weights > 0], f"a{model.pooling}")(0)
        return weights @ x / (weights.sum() if model.pooling == "mean" else 1)

    vectors = network("encoder", p["codes"]) if model.encoder == "mlp" else p["embedding"]
    weight = p.get("spread_weight", torch.tensor(0.0))
    features = []
    for weights in torch.tensor(membership):
        weights = weights * p["log_weight"][:, 0].exp() if "log_weight" in p else weights
        mu, shares = pool(vectors, weights), weights / weights.sum()
        if model.variance == "network":
            sigma = root(network("variance", mu) ** 2)
        elif model.variance == "item":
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
    if model.prior:
        given = torch.tensor(FEATURES)
        expected = given @ p["prior.w"] if model.prior == "linear" else network("prior", given)
        own = sum(
            (v**2).sum() * (p["hidden_unit"] if k.endswith("1") else 1)
            for k, v in p.items()
            if k.startswith("prior.")
        )
        size = ((vectors - expected) ** 2).sum() / (1 - model.trust) + own / model.trust
    penalty = (1 + weight**2) * size + learned
    value = losses @ torch.tensor(answers.weights) + model.alpha * penalty
    if "log_weight" in p:
        value = value + model.weight_penalty * (p["log_weight"] ** 2).sum()
    value.backward()
    return value.item(), {k: v.grad.numpy() for k, v in p.items() if k not in FIXED}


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
    model = model_of(embedding, loss=loss, lapse=lapse, pooling=pooling, margin=0.4, alpha=0.3)
    args = replace(model, spread_weight=weight, max_variance=bound), membership, answers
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
    whole = mentions(csr_array(membership), answers.times_asked(12)), len(answers)
    values, gradients = zip(
        *(
            evaluate(model, membership, answers.take(part), whole=whole)
            for part in np.split(np.arange(300), [1, 3, 100])
        ),
        strict=True,
    )
    total = sum(values), {name: sum(g[name] for g in gradients) for name in gradients[0]}
    assert_same(total, evaluate(model, membership, answers))


def test_a_mini_batch_holds_only_its_own_items():
    n = 100_000
    pairs = csr_array((np.ones(2 * n), np.arange(2 * n), np.arange(0, 2 * n + 1, 2)))
    answers = Answers(np.array([[5, 99_999, 70]]))
    whole = np.ones(2 * n), 1
    tracemalloc.start()
    batch = Batch.part(pairs, answers, "cpu", whole)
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


def test_blocks_and_chunks_change_nothing(ragged, monkeypatch):
    embedding, membership, answers = ragged
    model = model_of(embedding, spread_weight=0.7)
    whole = evaluate(model, membership, answers)
    monkeypatch.setitem(objective._BLOCK, "cpu", 41)
    monkeypatch.setitem(sparse._CHUNK, "cpu", 43)
    monkeypatch.setitem(objective._LEAN_FROM, "cpu", 0)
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
    answers, model = ragged[2], model_of(np.zeros((1, 2)))
    features = torch.tensor(np.random.default_rng(0).normal(size=(n_sets, 2)), device=device)
    place, turned = np.arange(n_sets - 12, n_sets), np.arange(300) % 3 == 0
    as_given = replace(answers, rows=flipped(answers.rows, turned), swapped=turned)
    value, gradient = objective.AnswerLoss(as_given, n_sets, device, None, place)(
        features.float(), model
    )
    expected = objective.AnswerLoss(answers, 12, device)(features[-12:].float(), model)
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
    problem, calls = Problem(csr_array(membership), answers, "cpu"), []
    model = model_of(embedding, spread_weight=1, alpha=0.1)
    problem.objective(model)  # builds the blocks

    def counted(owner, name):
        plain = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: calls.append(name) or plain(*a))

    for name in ("cpu", "item", "tolist", "__float__", "__int__", "__bool__", "nonzero"):
        counted(torch.Tensor, name)
    counted(Batch, "evaluate")
    problem.solve(model, Solver("lbfgs", 20, 0), None, learn_spread=True)
    loop = calls[: calls.count("evaluate") * 2]
    assert len(loop) >= 40
    assert loop == ["evaluate", "cpu"] * (len(loop) // 2)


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
    problem, rng = Problem(csr_array(membership), answers, "cpu"), np.random.default_rng(0)
    with pytest.raises(FloatingPointError, match=r"overflows|diverged"):
        problem.solve(
            model_of(embedding, margin=1e38), Solver(solver, 5, 0), rng, learn_spread=False
        )
