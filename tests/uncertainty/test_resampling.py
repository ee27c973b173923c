"""Intervals, regions and tests count participants as the sample."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, SetOrdinalEmbeddingCV, datasets
from sklearn_setoe.uncertainty import bootstrap, compare_groups, item_covariances, score_interval

POINTS = np.random.default_rng(0).normal(size=(12, 2))
MOVED = POINTS + 2.5 * (np.arange(12) == 5)[:, None]
QUICK = {"n_resamples": 39, "random_state": 0, "verbose": False}


def crowd(n_people=20, n_each=150, differ=0.0, seed=0, points=POINTS, first=0):
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(n_people), n_each)
    own = points + differ * rng.normal(size=(n_people, *points.shape))
    rows = rng.random((len(person), len(points))).argsort(axis=1)[:, :3]
    seen = own[person[:, None], rows]
    near, far = np.linalg.norm(seen[:, 1:] - seen[:, :1], axis=2).T
    labels = rng.random(len(person)) < expit(3 * (far - near))
    return Comparisons(None, rows, labels, metadata={"participant": first + person})


def nameless(data):
    return Comparisons(None, data.triplets, data.labels)


def ratio(est):
    distances = est.pairwise_distances(None)
    return distances[0, 1:4] / distances.mean()


@pytest.fixture(scope="module")
def study():
    data = crowd(differ=0.6)
    return SetOrdinalEmbedding(random_state=0).fit(data), data


def test_the_interval_of_independent_questions_is_wilsons(study):
    est, data = study[0], nameless(crowd(seed=1))
    n_right = round(est.score(data) * len(data))
    for level in (0.95, 0.5):
        wilson = stats.binomtest(n_right, len(data)).proportion_ci(level, "wilson")
        assert_allclose(score_interval(est, data, confidence_level=level), wilson, atol=1e-4)


def test_the_interval_of_people_is_about_students_on_their_scores(study):
    est, data = study[0], crowd(differ=0.6, seed=1)
    each = [est.score(data[data.metadata["participant"] == i]) for i in range(20)]
    student = stats.ttest_1samp(each, 0).confidence_interval()
    assert_allclose(score_interval(est, data), student, atol=0.002)


def test_a_perfect_score_is_still_uncertain(study):
    est, data = study
    right = nameless(data[est.predict_triplets(data) == data.labels][:20])
    low, high = score_interval(est, right)
    assert 0.8 < low < 0.85 and high == pytest.approx(1)


def test_copies_of_a_persons_answers_add_no_certainty(study):
    est, data = study
    twice = data[np.tile(np.arange(len(data)), 2)]
    assert_allclose(score_interval(est, twice), score_interval(est, data))


def test_ratings_are_resampled_whole():
    rng = np.random.default_rng(0)
    pairs = np.tile(np.column_stack(np.triu_indices(12, 1)), (2, 1))
    rated = np.linalg.norm(np.subtract(*POINTS[pairs.T]), axis=1) + rng.normal(0, 0.4, len(pairs))
    data = Comparisons.from_distances(None, pairs, rated)
    est = SetOrdinalEmbedding(random_state=0).fit(data[:66])
    low, high = score_interval(est, data[66:])
    assert 0.06 < high - low < 0.25  # 2,145 independent comparisons would give 0.035
    assert (bootstrap(est, data[:66], ratio, **QUICK).standard_error > 0.03).all()
    assert compare_groups(est, data, np.arange(132) < 66, **QUICK).pvalue > 0.05


def test_the_bootstrap_is_wider_for_people_who_differ(study):
    est, data = study
    before = est.embedding_.copy()
    people, questions = (bootstrap(est, d, ratio, **QUICK) for d in (data, nameless(data)))
    assert (people.resampled, questions.resampled) == ("participants", "questions")
    assert people.standard_error.mean() > 1.3 * questions.standard_error.mean()
    assert people.bootstrap_distribution.shape == (3, 39)
    assert_array_equal(people.estimate, ratio(est))
    assert_array_equal(est.embedding_, before)
    half = bootstrap(est, data, ratio, confidence_level=0.5, **QUICK).confidence_interval
    assert (half.low > people.confidence_interval.low).all()


def test_a_model_of_other_answers_is_fitted_anew(study):
    est, _ = study
    other = crowd(differ=0.6, points=POINTS[::-1])  # the same questions
    fresh = SetOrdinalEmbedding(random_state=0)
    assert_array_equal(bootstrap(est, other, ratio, **QUICK).estimate, ratio(fresh.fit(other)))


def test_the_seed_fixes_the_result_for_any_number_of_jobs(study):
    from joblib import parallel_config

    est = SetOrdinalEmbedding()
    with parallel_config("threading"):
        one, two = (bootstrap(est, study[1], ratio, n_jobs=n, **QUICK) for n in (1, 2))
    assert_array_equal(one.bootstrap_distribution, two.bootstrap_distribution)
    assert not hasattr(est, "embedding_")


def test_the_bar_shows_when_asked(study, capsys):
    bootstrap(*study, ratio, n_resamples=3, verbose=True)
    assert "3/3" in capsys.readouterr().err


def test_sets_features_and_searches_are_refitted():
    data = datasets.make_set_triplets(12, 30, 600, noise=0.2, random_state=0).comparisons
    search = SetOrdinalEmbeddingCV({"dim": [2]}, cv=2)
    assert bootstrap(search, data, lambda e: e.embedding_, n_resamples=3).estimate.shape == (12, 2)
    est = SetOrdinalEmbedding(random_state=0).fit(data, item_features=POINTS)
    assert (
        compare_groups(est, data, np.arange(600) % 3, item_features=POINTS, n_resamples=3).moved
        == []
    )
    with pytest.raises(ValueError, match="fitted with item_features"):
        bootstrap(est, data, ratio)


def test_the_item_that_moved_is_found():
    data = crowd(10) + crowd(10, points=MOVED, seed=1, first=10)
    data.metadata["site"] = np.repeat(["a", "b"], 1500)
    result = compare_groups(SetOrdinalEmbedding(), data, "site", **QUICK)
    assert (result.pvalue, result.moved) == (1 / 40, [5])
    frame = result.to_frame()
    assert frame["distance"].idxmax() == 5 and frame["moved"].sum() == 1
    assert list(result.embeddings) == ["a", "b"]


def test_conditions_are_shuffled_within_people():
    data = crowd(10) + crowd(10, points=MOVED, seed=1)
    result = compare_groups(SetOrdinalEmbedding(), data, np.arange(3000) < 1500, **QUICK)
    assert result.moved == [5]


def test_people_who_differ_are_not_groups_that_differ():
    found = []
    for seed in range(3):
        data = crowd(differ=1.0, n_each=300, seed=seed)
        half = data.metadata["participant"] % 2
        est = SetOrdinalEmbedding(random_state=0).fit(data[half == 0])  # which must not matter
        found.append([compare_groups(est, d, half, **QUICK).pvalue for d in (data, nameless(data))])
    by_people, by_questions = np.median(found, axis=0)
    assert by_questions <= 0.05 < 0.15 < by_people


def test_an_item_that_one_group_never_saw_is_not_tested():
    data = crowd(10) + crowd(10, points=POINTS[:11], seed=1, first=10)
    result = compare_groups(SetOrdinalEmbedding(), data, np.arange(3000) < 1500, **QUICK)
    assert np.flatnonzero(np.isnan(result.item_pvalues)).tolist() == [11]
    assert np.isnan(result.embeddings[False][11]).all()


def test_too_few_people_are_pointed_out():
    with pytest.warns(UserWarning, match="So few participants"):
        result = compare_groups(SetOrdinalEmbedding(), crowd(2), "participant", **QUICK)
    assert result.pvalue == 1


def test_regions_widen_only_as_far_as_people_differ(study):
    def widening(est, data):
        wide, narrow = (item_covariances(est, data, participants=p) for p in (True, False))
        assert np.linalg.eigvalsh(wide - narrow).min() > -1e-9
        assert_array_equal(narrow, item_covariances(est, nameless(data)))
        return np.einsum("nii->", wide) / np.einsum("nii->", narrow)

    alike = crowd()
    assert widening(SetOrdinalEmbedding(random_state=0).fit(alike), alike) < 1.5
    assert widening(*study) > 2


def test_bad_arguments_are_named(study):
    est, data = study
    some = pd.array([None] + [1, 2] * 1499 + [1])
    for error, message, call in [
        (ValueError, "groups", lambda: compare_groups(est, data, [0, 1])),
        (ValueError, "2 to 50 labels", lambda: compare_groups(est, data, np.zeros(3000))),
        (ValueError, "no label for 1", lambda: compare_groups(est, data, some)),
        (ValueError, "metadata has", lambda: compare_groups(est, data, "age")),
        (TypeError, "got a Ridge", lambda: bootstrap(Ridge(), data, ratio)),
        (TypeError, "return numbers", lambda: bootstrap(est, data, repr)),
        (ValueError, "Lower n_resamples", lambda: bootstrap(est, data, ratio, n_resamples=10**9)),
        (ValueError, "confidence_level", lambda: score_interval(est, data, confidence_level=95)),
        (ValueError, "too few questions", lambda: score_interval(est, data[:1])),
        (NotFittedError, "not fitted", lambda: score_interval(SetOrdinalEmbedding(), data)),
    ]:
        with pytest.raises(error, match=message):
            call()
