"""The estimators inside scikit-learn's own checks, pipelines and searches."""

import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    cross_val_score,
    learning_curve,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from sklearn_setoe import PAPER_PARAMS, CentroidBaseline, Comparisons, SetOrdinalEmbedding
from sklearn_setoe.datasets import make_set_triplets


@pytest.fixture(params=[False, True], ids=["no routing", "routing"])
def step(request):
    """The prefix of a fit parameter for the step "oe"."""
    with sklearn.config_context(enable_metadata_routing=request.param):
        yield "" if request.param else "oe__"


@pytest.fixture
def classes(toy):
    return np.where(toy.means[:, 0] > np.median(toy.means[:, 0]), "east", "west")


def classifier():
    embed = SetOrdinalEmbedding(dim=2, random_state=0)
    return Pipeline([("oe", embed), ("clf", LogisticRegression())])


@pytest.mark.filterwarnings("ignore::UserWarning")  # the checks' rows repeat items
@pytest.mark.parametrize(
    "estimator",
    [
        SetOrdinalEmbedding(),
        CentroidBaseline(),
        SetOrdinalEmbedding(**PAPER_PARAMS).set_params(max_iter=1, batch_size=10_000),
    ],
    ids=["defaults", "baseline", "paper"],
)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_skip=None)
    others = [r["check_name"] for r in results if r["status"] != "passed"]
    assert len(results) - len(others) >= 45
    assert set(others) <= {"check_array_api_input"}  # needs SCIPY_ARRAY_API set


def test_pipeline_draws_triplets_from_y(step):
    data = make_set_triplets(30, 1200, 1, random_state=0)
    X, y = data.sets, (data.means[:, 0] > 0).astype(int)
    plain = MultiLabelBinarizer().fit_transform(X)
    reference = LogisticRegression().fit(plain[:200], y[:200]).score(plain[200:], y[200:])
    assert classifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) >= reference - 0.02


def test_pipeline_trains_the_embedding_on_comparisons(toy, fitted, classes, step):
    pipe = classifier()
    pipe.fit(toy.sets[:60], classes[:60], **{f"{step}comparisons": toy.comparisons})
    assert_array_equal(pipe["oe"].embedding_, fitted.embedding_)
    assert pipe.score(toy.sets[60:], classes[60:]) >= 0.8


def test_pipeline_passes_labels(toy, fitted, step):
    pipe = Pipeline([("oe", SetOrdinalEmbedding(random_state=0))])
    pipe.fit(toy.sets, toy.triplets, **{f"{step}labels": toy.labels})
    assert_array_equal(pipe.transform(toy.sets), fitted.transform(toy.sets))
    assert pipe.score(toy.comparisons) == fitted.score(toy.comparisons)


def test_cross_validated_pipeline_keeps_comparisons_whole(toy, classes, step):
    params = {f"{step}comparisons": toy.comparisons}
    assert cross_val_score(classifier(), toy.sets, classes, cv=3, params=params).min() > 0.8


def test_search_over_a_pipeline_of_comparisons(toy, step):
    pipe = Pipeline([("oe", SetOrdinalEmbedding(random_state=0))])
    search = GridSearchCV(pipe, {"oe__dim": [1, 2]}, cv=2).fit(toy.comparisons)
    assert search.best_params_ == {"oe__dim": 2}
    assert search.best_score_ > 0.85


def test_grid_search_in_one_process_and_in_two(toy):
    grid = {"dim": [1, 2], "C": [1e-4, None], "margin": [0, 1]}
    one, two = (
        GridSearchCV(SetOrdinalEmbedding(random_state=0), grid, cv=2, n_jobs=n_jobs).fit(
            toy.comparisons
        )
        for n_jobs in (None, 2)
    )
    scores = one.cv_results_["mean_test_score"]
    assert (one.best_params_["dim"], one.best_params_["C"]) == (2, None)
    assert len(set(scores)) > 4
    assert_allclose(two.cv_results_["mean_test_score"], scores, atol=0.01)


def test_cross_val_score_by_participant(toy):
    who = np.arange(2000) % 6
    data = Comparisons(toy.sets, toy.triplets, toy.labels, metadata={"who": who})
    scores = cross_val_score(
        SetOrdinalEmbedding(random_state=0),
        data,
        groups=data.metadata["who"],
        cv=GroupKFold(3),
    )
    assert scores.min() > 0.87


@pytest.mark.filterwarnings("ignore::sklearn_setoe.UnknownItemWarning")
def test_learning_curve_rises(toy):
    sizes, _, scores = learning_curve(
        SetOrdinalEmbedding(random_state=0),
        toy.comparisons,
        None,
        train_sizes=[3, 60, 1000],
        cv=2,
    )
    assert sizes.tolist() == [3, 60, 1000]
    assert (np.diff(scores.mean(axis=1)) > 0.03).all()


@pytest.mark.parametrize("column", ["basket", ["basket"]])
def test_column_transformer(toy, classes, column):
    index = np.arange(80)[::-1]
    frame = pd.DataFrame({"basket": toy.sets, "price": np.arange(80.0)}, index=index)
    both = ColumnTransformer(
        [
            ("oe", CentroidBaseline(random_state=0), column),
            ("z", StandardScaler(), ["price"]),
        ]
    ).set_output(transform="pandas")
    out = both.fit_transform(frame, classes)
    assert list(out) == ["oe__centroidbaseline0", "oe__centroidbaseline1", "z__price"]
    assert_array_equal(out.index, index)
    alone = CentroidBaseline(random_state=0).fit_transform(toy.sets, classes)
    assert_array_equal(out.iloc[:, :2], alone)


@pytest.mark.parametrize(("output", "width"), [("centroid", 3), ("gaussian", 6)])
def test_set_output_names_every_column(toy, output, width):
    est = SetOrdinalEmbedding(dim=3, output=output).set_output(transform="pandas")
    frame = est.fit_transform(toy.comparisons)
    assert frame.shape == (80, width)
    assert list(frame) == [f"setordinalembedding{i}" for i in range(width)]
    assert list(frame) == est.get_feature_names_out().tolist()


def test_pickle_holds_no_torch_and_predicts_the_same(toy, fitted):
    stored = pickle.dumps(fitted)
    assert not any("torch" in str(arg) for _, arg, _ in pickletools.genops(stored))
    elsewhere = pickle.loads(stored).set_params(device="cuda:7")
    assert_array_equal(elsewhere.transform(toy.sets), fitted.transform(toy.sets))


@pytest.mark.parametrize(
    "method",
    [
        "transform",
        "transform_distribution",
        "pairwise_distances",
        "predict_triplets",
        "predict_triplets_proba",
        "score",
    ],
)
def test_a_clone_is_unfitted(toy, fitted, method):
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        getattr(clone(fitted), method)(toy.comparisons)
