"""Each parameter has its effect, and a bad value is refused by name."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from sklearn_setoe import CentroidBaseline, Comparisons, SetOrdinalEmbedding
from sklearn_setoe._fit import stages
from sklearn_setoe.datasets import make_set_triplets


def fit(data, *args, **params):
    return SetOrdinalEmbedding(**{"random_state": 0} | params).fit(data, *args)


def size(est):
    return np.linalg.norm(est.embedding_)


@pytest.mark.parametrize("dim", [1, 3, 30])
def test_dim(toy, dim):
    assert fit(toy.comparisons, dim=dim, alpha=0.1).embedding_.shape == (20, dim)


def test_c_bounds_each_variance_after_the_weight(toy, fitted):
    assert fitted.transform_distribution(toy.sets)[1].max() > 1
    est = fit(toy.comparisons, C=0.5, spread_weight=2)
    assert est.transform_distribution(toy.sets)[1].max() == pytest.approx(0.5)


@pytest.mark.parametrize(("loss", "auto"), [("logistic", 0), ("hinge", 1)])
def test_margin(toy, loss, auto):
    default, same, wider = (
        fit(toy.comparisons, loss=loss, margin=margin, alpha=0.1)
        for margin in ("auto", auto, auto + 3)
    )
    assert_array_equal(default.embedding_, same.embedding_)
    assert size(wider) > 1.1 * size(default)


def test_the_hinge_is_zero_once_every_answer_clears_the_margin():
    data = make_set_triplets(10, 10, 60, set_size=1, random_state=0).comparisons
    assert fit(data, loss="hinge", alpha=0).loss_curve_[-1] == 0
    assert fit(data, loss="logistic", alpha=1e-3).loss_curve_[-1] > 0


def test_lapse_forgives_careless_answers():
    data = make_set_triplets(100, 100, 10_000, set_size=1, random_state=0).comparisons
    train, test = data[:5000], data[5000:]
    slips = np.where(np.random.default_rng(0).random(5000) < 0.1, -1, 1)
    careless = Comparisons(None, train.triplets, train.labels * slips)
    assert fit(careless).triplet_error(test) < 0.7 * fit(careless, lapse=0).triplet_error(test)
    assert fit(train).triplet_error(test) < fit(train, lapse=0).triplet_error(test) + 0.002
    with pytest.raises(ValueError, match="loss='hinge' has none"):
        fit(train, loss="hinge", lapse=0.1)


def test_alpha_shrinks_the_embedding(toy):
    weak, strong = fit(toy.comparisons, alpha=0.01), fit(toy.comparisons, alpha=3)
    assert (weak.alpha_, strong.alpha_) == (0.01, 3)
    assert size(strong) < size(weak) / 2


def test_auto_alpha_follows_the_noise():
    exact, noisy = (
        make_set_triplets(60, 60, 4000, set_size=1, noise=noise, random_state=0).comparisons
        for noise in (0, 1)
    )
    assert fit(exact).alpha_ <= 0.011
    assert fit(noisy, dim=8).alpha_ >= 0.9


@pytest.mark.parametrize(("oracle", "weight"), [("wasserstein", 1), ("centroid", 0)])
def test_spread_weight_is_learned_or_kept(oracle, weight):
    data = make_set_triplets(30, 200, 4000, oracle=oracle, random_state=0).comparisons
    assert fit(data).spread_weight_ == pytest.approx(weight, abs=0.05)
    assert fit(data, spread_weight=0.3).spread_weight_ == 0.3


@pytest.mark.parametrize("truth", ["mean", "sum"])
def test_pooling_is_found_or_kept(toy, truth):
    pooled = np.array([getattr(toy.embedding[s], truth)(axis=0) for s in toy.sets])
    i, j, k = pooled[toy.triplets.T]
    labels = np.linalg.norm(i - j, axis=1) < np.linalg.norm(i - k, axis=1)
    data = Comparisons(toy.sets, toy.triplets, labels)
    assert fit(data).pooling_ == truth
    assert CentroidBaseline().fit(data).pooling_ == "mean"
    est = fit(toy.comparisons, pooling=truth)
    assert_allclose(est.transform([[1, 5]])[0], getattr(est.embedding_[[1, 5]], truth)(0))


def test_target_type_decides_whether_numbers_have_an_order():
    y = np.tile([0, 1, 9], 10)
    sets = [[value, 10 + i % 2] for i, value in enumerate(y)]

    def far_over_near(target_type):
        d = fit(sets, y, target_type=target_type).pairwise_distances([[0], [1], [9]])
        return d[0, 2] / d[0, 1]

    assert far_over_near("continuous") > 1.5
    assert far_over_near("auto") == far_over_near("multiclass") == pytest.approx(1, abs=0.2)


def test_targets_use_the_spread_only_where_centroids_fail():
    data = make_set_triplets(20, 400, 1, dim=1, set_size=(2, 3), random_state=0)
    assert fit(data.sets, data.means[:, 0]).spread_weight_ == 0
    sets = [[a, b] for a in range(12) for b in range(a)]
    mixed = [(a < 6) != (b < 6) for a, b in sets]
    est = fit(sets, mixed, dim=1)
    assert est.spread_weight_ > 0.5
    assert est.score(sets, mixed) > CentroidBaseline(1).fit(sets, mixed).score(sets, mixed)


def test_max_iter_warns_when_it_stops_the_fit(toy):
    with pytest.warns(ConvergenceWarning, match="max_iter=2 "):
        assert fit(toy.comparisons, max_iter=2).n_iter_ == 2


def test_tol(toy):
    loose, tight = (fit(toy.comparisons, tol=tol) for tol in (0.1, 1e-7))
    assert loose.n_iter_ < tight.n_iter_
    assert tight.loss_curve_[-1] < loose.loss_curve_[-1]


def test_n_init_keeps_the_best_start_in_any_number_of_processes(toy, monkeypatch):
    asked = []
    parallel = stages.Parallel
    monkeypatch.setattr(stages, "Parallel", lambda n, **k: asked.append(n) or parallel(n, **k))
    few = toy.comparisons[:100]
    one, many, spread = (
        fit(few, alpha=0.01, n_init=n_init, n_jobs=n_jobs).loss_curve_[-1]
        for n_init, n_jobs in [(1, None), (8, None), (8, 2)]
    )
    assert many < one
    assert spread == pytest.approx(many, rel=1e-3)
    assert asked == [None, 2]


def test_warm_start_matches_names_and_appends_new_ones(toy):
    named = [[f"i{item}" for item in members] for members in toy.sets]
    early = ~np.array([0 in members for members in toy.sets])[toy.triplets].any(axis=1)
    without = [[name for name in members if name != "i0"] for members in named]
    est = fit(Comparisons(without, toy.triplets[early], toy.labels[early]), warm_start=True)
    before, alpha = est.embedding_, est.alpha_
    kept = before.copy()
    est.fit(named, toy.triplets, toy.labels)
    assert est.items_.tolist() == [f"i{i}" for i in [*range(1, 20), 0]]
    assert alpha / 3 < est.alpha_ <= alpha
    assert np.corrcoef(kept.ravel(), est.embedding_[:19].ravel())[0, 1] > 0.97
    assert est.score(named, toy.triplets, toy.labels) > 0.9
    assert_array_equal(before, kept)
    with pytest.raises(ValueError, match="dim is 3, but warm_start"):
        est.set_params(dim=3).fit(named, toy.triplets)


def test_random_state(toy, fitted):
    assert_array_equal(fit(toy.comparisons).embedding_, fitted.embedding_)
    assert not np.allclose(fit(toy.comparisons, random_state=1).embedding_, fitted.embedding_)


def test_verbose_shows_a_bar_and_then_the_trials(toy, fitted, capsys):
    fit(toy.comparisons)
    assert capsys.readouterr() == ("", "")
    assert_array_equal(fit(toy.comparisons, verbose=1).embedding_, fitted.embedding_)
    out, bar = capsys.readouterr()
    assert out == ""
    for part in ("starting with the mean", "trying alpha=", "fitting all answers"):
        assert part in bar
    assert bar.rstrip().endswith(f"loss={fitted.loss_curve_[-1]:.6g}]")
    fit(toy.comparisons, verbose=2, n_init=2, n_jobs=2)
    out, bar = capsys.readouterr()
    assert "held-out loss" in out
    assert "further starts" in bar


def test_device_takes_a_torch_device(toy):
    by_name, by_object = (fit(toy.comparisons, device=d) for d in ("cpu", torch.device("cpu")))
    assert_array_equal(by_name.embedding_, by_object.embedding_)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("dim", 0),
        ("dim", 2.0),
        ("dim", True),
        ("dim", 10**9),
        ("C", -1),
        ("C", "auto"),
        ("loss", "l2"),
        ("margin", np.nan),
        ("lapse", 1.0),
        ("alpha", np.inf),
        ("alpha", None),
        ("spread_weight", -0.5),
        ("pooling", "median"),
        ("variance", "full"),
        ("encoder", "cnn"),
        ("hidden_size", 0),
        ("solver", "newton"),
        ("learning_rate", 0),
        ("batch_size", 0),
        ("target_type", "binary"),
        ("output", "both"),
        ("device", "gpu"),
        ("device", "cuda:99"),
        ("device", "meta"),
        ("device", None),
        ("max_iter", 0),
        ("tol", -1),
        ("n_init", 0),
        ("n_jobs", 0),
        ("warm_start", "yes"),
        ("random_state", -1),
        ("verbose", "loud"),
    ],
)
def test_a_bad_value_is_named(toy, name, value):
    with pytest.raises(ValueError, match=f"^{name}") as caught:
        fit(toy.comparisons, **{name: value})
    assert repr(value) in str(caught.value)
