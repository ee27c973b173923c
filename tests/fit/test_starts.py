"""The default fit finds the right map on hard designs, and a given start is used."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone

from benchmarks.designs import DESIGNS
from sklearn_setoe import CentroidBaseline, Comparisons, SetOrdinalEmbedding, load
from sklearn_setoe._backend.study import Study
from sklearn_setoe._data.answers import Answers
from sklearn_setoe._fit.design import unrolled
from sklearn_setoe._fit.spread_traps import with_items_from_means
from sklearn_setoe.datasets import make_digit_sums, make_poker, make_set_triplets
from sklearn_setoe.metrics import procrustes_distance

from helpers import overconfidence


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "name",
    [
        "15 nearest",
        "15 nearest, noisy",
        "chain",
        "difference scaling",
        "the same, shuffled",
        "strong spread",
    ],
)
def test_hard_designs_give_the_true_map(name, seed):
    train, _, truth = DESIGNS[name](seed)
    est = SetOrdinalEmbedding(truth.shape[1], random_state=seed).fit(train)
    assert procrustes_distance(truth, est.embedding_) <= 0.02


@pytest.mark.parametrize(
    ("name", "seed", "limit"),
    [
        ("15 nearest", 18, 0.02),  # outliers fold inwards
        ("chain", 55, 0.01),  # one end twists
        ("large sets", 13, 0.05),  # many items are stuck where no mean sees it
        ("large sets", 31, 0.05),
        ("large sets, noisy", 1043, 0.1),
        ("strong spread", 279, 0.003),  # one item is stuck, but not at its mirror image
        ("strong spread", 1054, 0.003),  # the projection tangles the start
        ("nearest sets", 2093, 0.02),
        ("Zipf sets", 214, 0.02),
        ("difference scaling", 1027, 0.02),  # only some of the folds go wrong
    ],
)
def test_studies_with_a_deep_wrong_minimum_give_the_true_map(name, seed, limit):
    train, _, truth = DESIGNS[name](seed)
    est = SetOrdinalEmbedding(truth.shape[1], random_state=seed).fit(train)
    assert procrustes_distance(truth, est.embedding_) <= limit


def test_a_bent_strip_is_unrolled_in_each_fold():
    angles = np.arange(12) * np.pi / 6  # steps of 2 sin(15 degrees) around a unit circle
    bent = np.column_stack([np.cos(angles), np.sin(angles)])
    rows = np.arange(1, 11)[:, None] + [0, -1, 1]
    study = Study(csr_array(np.eye(24)), Answers(np.vstack([rows, rows + 12])))
    flat = unrolled(study, np.vstack([bent, 3 * bent]), 1, n_folds=2).reshape(2, 12)
    for line in flat:
        assert abs(np.corrcoef(line, angles)[0, 1]) == pytest.approx(1)


def test_items_that_no_mean_tells_apart_go_to_one_place():
    sets = csr_array(np.array([[1.0, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]]))
    study = Study(sets, Answers(np.array([[0, 1, 2]])))
    model = SetOrdinalEmbedding(1, spread_weight=1.0).fit(sets, [[0, 1, 2]])._fitted.model
    moved = with_items_from_means(model.with_embedding(np.array([[0.0], [4], [5], [11]])), study)
    assert moved.embedding.ravel() == pytest.approx([2, 2, 8, 8])


@pytest.mark.parametrize(("n_classes", "sizes"), [(5, (1, 10)), (20, (3, 5))])
def test_classes_of_a_sum_get_sum_pooling(n_classes, sizes):
    rng = np.random.default_rng(0)
    values = rng.normal(size=50)
    X = [rng.choice(50, n, replace=False) for n in rng.integers(*sizes, 2000, endpoint=True)]
    y = pd.qcut([values[one].sum() for one in X], n_classes, labels=False).astype(str)
    assert SetOrdinalEmbedding(4, random_state=0).fit(X, y).pooling_ == "sum"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "params",
    [
        {"variance": "item"},
        {"variance": "network"},
        {"spread_weight": 0.3},
        {"learn_weights": True},
        {"encoder": "mlp"},
        {"solver": "adam"},
    ],
)
def test_every_kind_of_model_finds_that_the_answers_are_about_sums(params):
    data = make_digit_sums(40, 150, p=1, random_state=0).comparisons
    assert SetOrdinalEmbedding(max_iter=60, random_state=0, **params).fit(data).pooling_ == "sum"


@pytest.mark.parametrize("seed", range(5))
def test_a_few_ordered_quadruples_give_the_right_order(seed):
    rows, scale = np.array(list(combinations(range(6), 4))), np.arange(6) ** 1.3
    closer = np.diff(scale[rows[:, :2]])[:, 0] < np.diff(scale[rows[:, 2:]])[:, 0]
    line = SetOrdinalEmbedding(1, random_state=seed).fit(Comparisons(None, rows, closer)).embedding_
    assert abs(np.sign(np.diff(line[:, 0])).sum()) == 5


@pytest.mark.parametrize("name", ["difference scaling", "the same, shuffled"])
@pytest.mark.parametrize("seed", [11, 34, 53])  # studies with a deep minimum at a folded scale
def test_a_noisy_difference_scale_is_not_folded(name, seed):
    train, _, truth = DESIGNS[name](seed)
    assert procrustes_distance(truth, SetOrdinalEmbedding(1, random_state=0).fit(train)) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_large_sets_keep_their_spread(seed):
    data = make_set_triplets(300, 200, 14000, set_size=(30, 60), random_state=seed).comparisons
    est = SetOrdinalEmbedding(random_state=seed).fit(data[:10_000])
    assert est.spread_weight_ > 0.5
    assert est.triplet_error(data[10_000:]) <= 0.07


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnconnectedWarning")
@pytest.mark.parametrize("n_answers", [10, 30, 100, 300])
def test_a_small_study_never_shrinks_to_a_point(n_answers):
    for seed in range(10):
        sim = make_set_triplets(50, 50, n_answers, set_size=1, noise=0.3, random_state=seed)
        assert SetOrdinalEmbedding(random_state=seed).fit(sim.comparisons).embedding_.std() > 0.2


def test_the_seed_does_not_choose_the_penalty_or_the_map(eggs):
    fits = [SetOrdinalEmbedding(4, random_state=seed).fit(eggs.comparisons) for seed in range(3)]
    assert len({est.alpha_ for est in fits}) == 1
    assert procrustes_distance(fits[0].embedding_, fits[1].embedding_) <= 0.02


def test_the_dishes_have_one_outcome(food):
    weights = [
        SetOrdinalEmbedding(8, random_state=s).fit(food.comparisons).spread_weight_
        for s in range(4)
    ]
    assert np.ptp(weights) < 0.05


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnknownItemWarning")
def test_probabilities_about_new_sets_are_less_sure_and_right(tmp_path):
    found = []
    for seed in range(4):
        data = make_set_triplets(150, 400, 80_000, noise=0.2, random_state=seed).comparisons
        old = (data.triplets < 200).all(axis=1)
        SetOrdinalEmbedding(random_state=seed).fit(data[old][:8000]).save(tmp_path / "model")
        est = load(tmp_path / "model")
        found.append([overconfidence(est, data[old][8000:]), overconfidence(est, data[~old])])
    assert np.abs(np.mean(found, axis=0)).max() < 0.03


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_network_joins_where_it_wins_and_gives_its_own_distances(tmp_path, fitted):
    train, test = (
        make_poker(n, n_player_cards=5, n_community_cards=2, random_state=n) for n in (20_000, 2000)
    )
    est = SetOrdinalEmbedding(8, output="gaussian", max_iter=100, random_state=0).fit(
        train.comparisons
    )
    plain = SetOrdinalEmbedding(8, spread_weight=est.spread_weight_, random_state=0).fit(
        train.comparisons
    )
    assert (est.has_network_, plain.has_network_, fitted.has_network_) == (True, False, False)
    assert est.triplet_error(test.comparisons) < plain.triplet_error(test.comparisons) - 0.02

    est.save(tmp_path / "model")
    sets, opened = test.sets[:5], load(tmp_path / "model")
    means, variances = opened.transform_distribution(sets)
    table = np.hstack([means, np.sqrt(variances)])
    assert table == pytest.approx(est.transform(sets))
    assert np.linalg.norm(table - table[0], axis=1) == pytest.approx(
        est.pairwise_distances(sets)[0]
    )
    assert opened.set_params(output="centroid").transform(sets) == pytest.approx(means)


@pytest.mark.parametrize("model", [SetOrdinalEmbedding, CentroidBaseline])
@pytest.mark.parametrize("sign", [1, -1])
def test_init_sets_the_side_of_the_map_as_an_array_or_by_name(model, sign, tmp_path):
    sim = make_set_triplets(30, 30, 1500, set_size=1, noise=0.1, random_state=0)
    names, start = [f"item {i}" for i in range(30)], sign * 1000 * sim.embedding
    data = Comparisons([[name] for name in names], sim.triplets, sim.labels)
    frame = pd.DataFrame(start, names).iloc[::-1][3:]
    for est in (
        model(init=start, random_state=0).fit(data),
        clone(model(init=frame, random_state=0)).fit(data),
        model(random_state=0).fit(data, init=frame),
    ):
        assert np.corrcoef(start.ravel(), est.embedding_.ravel())[0, 1] > 0.95
        est.save(tmp_path / "model")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"init": np.eye(20, 3)}, "3 columns, but dim is 2"),
        ({"init": np.eye(19, 2)}, "19 rows, but there are 20 items"),
        ({"init": np.ones((20, 2))}, "all items at one point"),
        ({"init": pd.DataFrame(np.eye(2), ["a", "b"])}, "matched by its index"),
        ({"init": np.eye(20, 2), "encoder": "mlp"}, "takes no init"),
    ],
)
def test_a_bad_init_is_refused(toy, params, message):
    with pytest.raises(ValueError, match=message):
        SetOrdinalEmbedding(**params).fit(toy.comparisons)
