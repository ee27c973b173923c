"""The splitters, and the search over parameters."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sklearn_setoe import CentroidBaseline, Comparisons, SetOrdinalEmbedding, SetOrdinalEmbeddingCV
from sklearn_setoe.datasets import make_set_triplets
from sklearn_setoe.model_selection import QuestionKFold, SetKFold

from helpers import grids

pytestmark = pytest.mark.filterwarnings("ignore:dim=. was chosen")


def search(grid=None, **params):
    return SetOrdinalEmbeddingCV(grid or {"dim": [1, 2]}, **{"cv": 3, "random_state": 0} | params)


def test_question_folds_keep_bare_screens_and_their_repeats_whole():
    (first, screen), (again, _) = grids(50), grids(50, noise=2)
    screen, data = np.tile(screen, 2), Comparisons(None, np.vstack([first, again]))
    folds = list(QuestionKFold().split(data))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(data)))
    for train, test in folds:
        assert (len(set(screen[test])), len(set(screen[train]))) == (10, 40)


def test_question_folds_keep_repeated_ratings_whole():
    pairs = np.array([[0, 1], [2, 3], [1, 0], [0, 2], [3, 2]])
    data = Comparisons.from_distances(None, pairs, [1, 2, 3, 4, 5])
    assert sorted(test.tolist() for _, test in QuestionKFold(3).split(data)) == [
        [0, 2],
        [1, 4],
        [3],
    ]
    with pytest.raises(ValueError, match="3 different questions, too few for 4"):
        list(QuestionKFold(4).split(data))


@pytest.mark.parametrize("kind", ["triplets", "questions", "ratings"])
def test_set_folds_hold_out_each_set_once_with_its_twins(toy, kind):
    rows = toy.triplets + 80 * np.random.default_rng(0).integers(2, size=(2000, 3))
    data = {
        "triplets": Comparisons(toy.sets * 2, rows),
        "questions": Comparisons(toy.sets * 2, rows, question=np.arange(2000) // 2),
        "ratings": Comparisons.from_distances(toy.sets * 2, rows[:, :2], np.arange(2000)),
    }[kind]
    shown = {"questions": rows.reshape(-1, 6), "ratings": rows[:, :2]}.get(kind, rows)
    members = np.array([frozenset(members) for members in toy.sets * 2])[shown]
    held_out = []
    for train, test in SetKFold(4).split(data):
        held = set(members.ravel()) - set(members[train].ravel())
        assert all(held & set(row) for row in members[test])
        assert len(train) + len(test) == len(data)
        held_out += held
    assert sorted(map(sorted, held_out)) == sorted(map(sorted, set(members.ravel())))


def test_set_folds_of_plain_sets_and_of_wide_questions():
    tests = [test.tolist() for _, test in SetKFold(2).split([[0, 1], [2], [1, 0]])]
    assert sorted(tests) == [[0, 2], [1]]
    with pytest.raises(ValueError, match="none is left to train on"):
        list(SetKFold(2).split(Comparisons(None, [[0, 1, 2], [0, 1, 3]], question=[0, 0])))


@pytest.mark.parametrize("splitter", [QuestionKFold, SetKFold])
def test_the_seed_fixes_the_folds(toy, splitter):
    a, b, c = (next(splitter(random_state=s).split(toy.comparisons))[1] for s in (1, 1, 2))
    assert a.tolist() == b.tolist() != c.tolist()


def test_new_sets_are_harder_than_new_questions_when_they_share_no_item():
    data = make_set_triplets(30, 30, 1500, set_size=1, random_state=0).comparisons
    est = SetOrdinalEmbedding(random_state=0)
    with pytest.warns(UserWarning, match="left out"):
        assert cross_val_score(est, data, cv=SetKFold(3)).mean() < 0.7
    assert cross_val_score(est, data, cv=QuestionKFold(3)).mean() > 0.95


@pytest.mark.parametrize("dim", [1, 2, 3, 5])
def test_the_true_dimension_is_found(dim):
    sim = make_set_triplets(40, 40, 6000, dim=dim, set_size=1, noise=0.3, random_state=dim)
    found = SetOrdinalEmbeddingCV(random_state=0).fit(None, sim.triplets, sim.labels)
    assert found.best_params_ == {"dim": dim}
    assert found.embedding_.shape == (40, dim)


def test_selection_takes_the_smallest_near_dim_or_the_best(toy):
    # dim 3 has the mean 0.9, and the standard error 0.1 / sqrt(3).
    table = {1: [0.84] * 3, 2: [0.85] * 3, 3: [0.8, 0.9, 1.0]}
    for selection, dim in [("one_se", 2), ("best", 3)]:
        left = {key: list(scores) for key, scores in table.items()}
        scoring = lambda est, data, left=left: left[est.dim].pop()  # noqa: E731
        found = search({"dim": [3, 2, 1]}, selection=selection, scoring=scoring)
        found.fit(toy.comparisons[:300])
        assert (found.best_estimator_.dim, found.best_index_) == (dim, 3 - dim)
        assert found.best_score_ == pytest.approx(np.mean(table[dim]))


def test_the_first_two_forms_agree_and_act_as_the_best_estimator(toy):
    grid = {"dim": [1, 2], "C": [0.01, None], "margin": [0, 1]}
    gaussian = SetOrdinalEmbedding(output="gaussian")
    first = search(grid, estimator=gaussian).fit(toy.sets, toy.triplets, toy.labels)
    second = search(grid, estimator=gaussian, n_jobs=2).fit(toy.comparisons)
    assert (first.best_params_["dim"], first.best_params_["C"]) == (2, None)
    scores = [found.cv_results_["mean_test_score"] for found in (first, second)]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)
    assert_array_equal(first.transform(toy.sets), first.best_estimator_.transform(toy.sets))
    assert len(first.get_feature_names_out()) == 4
    assert first.score(toy.comparisons) == first.best_estimator_.score(toy.comparisons)


@pytest.mark.parametrize("cv", [3, StratifiedKFold(3), SetKFold(3)], ids=str)
def test_targets_in_a_pipeline(toy, cv):
    y = (toy.means > np.median(toy.means, axis=0)) @ [1, 2]
    pipe = make_pipeline(search(cv=cv, estimator=CentroidBaseline()), LogisticRegression())
    assert pipe.fit(toy.sets, y).score(toy.sets, y) > 0.85
    assert pipe[0].best_params_ == {"dim": 2}
    assert not hasattr(pipe[0], "spread_weight_")


def test_groups_and_features_reach_the_folds_whole(toy):
    tested = []
    person = np.arange(2000) % 4
    data = Comparisons(toy.sets, toy.triplets, toy.labels, metadata={"person": person})

    def scoring(est, part):
        tested.append(set(part.metadata["person"]))
        return len(est.embedding_)

    features = np.random.default_rng(0).normal(size=(2000, 2))  # as long as the data
    found = search({"dim": [2]}, cv=GroupKFold(4), scoring=scoring)
    assert found.fit(data, groups=person, item_features=features).best_score_ == 2000
    assert sorted(map(tuple, tested)) == [(0,), (1,), (2,), (3,)]
    with pytest.raises(ValueError, match="groups needs a splitter"):
        search().fit(data, groups=person)


def test_verbose_and_bad_values(toy, capsys):
    search(verbose=1).fit(toy.comparisons[:300])
    assert "3 folds for each of 2 candidates" in capsys.readouterr().out
    for bad, message in [
        (search({"dim": [2, 0]}), "dim must be"),
        (search({"depth": [1]}), "Invalid parameter 'depth'"),
        (search(selection="first"), "selection must be"),
        (search(cv=1), "cv must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            bad.fit(toy.comparisons)


@pytest.mark.filterwarnings("ignore::UserWarning")  # the checks' rows repeat items
def test_check_estimator():
    results = check_estimator(SetOrdinalEmbeddingCV({"dim": [1, 2]}, cv=2), on_skip=None)
    others = [r["check_name"] for r in results if r["status"] != "passed"]
    assert len(results) - len(others) >= 45
    assert set(others) <= {"check_array_api_input"}


@pytest.mark.filterwarnings("error")
def test_the_edge_of_the_grid_is_pointed_out_and_the_seed_does_not_choose():
    data = make_set_triplets(30, 30, 2000, dim=3, set_size=1, noise=0.2, random_state=0).comparisons
    with pytest.warns(UserWarning, match="dim=2 was chosen, and is the largest"):
        search().fit(data)
    first, second = (search({"dim": [3, 4]}, random_state=seed).fit(data) for seed in (0, 1))
    assert first.best_params_ == second.best_params_ == {"dim": 3}
    assert first.best_score_ == pytest.approx(second.best_score_, abs=0.005)
