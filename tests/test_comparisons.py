import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold, train_test_split

from sklearn_setoe import Comparisons

SETS = [["a"], ["a", "b"], ["c"], ["d"]]
ROWS = [[0, 1, 2], [3, 2, 1], [0, 1, 3], [2, 3, 0], [3, 2, 0]]


@pytest.fixture
def data():
    return Comparisons(
        SETS,
        ROWS,
        [1, -1, 0, 1, 1],
        weights=[1, 2, 3, 4, 5],
        question=["z", "m", "z", "a", "m"],
        metadata=pd.DataFrame({"who": ["p1", "p2", "p3"]}, index=[2, 1, 0]),
    )


def test_a_row_is_a_question(data):
    assert (len(data), data.shape) == (3, (3,))
    assert repr(data) == "Comparisons(3 questions, 5 triplets, 4 sets)"
    assert len(Comparisons(SETS, ROWS)) == 5
    assert len(data[[]]) == 0


@pytest.mark.parametrize(
    "key", [1, -2, slice(1, 2), [1], np.array([False, True, False]), (np.array([1]), ...)]
)
def test_indexing_takes_whole_questions(data, key):
    part = pickle.loads(pickle.dumps(data))[key]
    assert part.triplets.tolist() == [[3, 2, 1], [3, 2, 0]]
    assert part.labels.tolist() == [-1, 1]
    assert part.weights.tolist() == [2, 5]
    assert part.question.tolist() == ["m", "m"]
    assert part.metadata["who"].tolist() == ["p2"]
    assert part.sets == SETS


def test_a_bootstrap_repeats_questions(data):
    part = data[[2, 0, 0]]
    assert len(part) == 3
    assert part.weights.tolist() == [4, 1, 3, 1, 3]
    assert part[2].weights.tolist() == [1, 3]


@given(
    st.lists(st.integers(0, 9), min_size=4, max_size=40).filter(lambda q: len(set(q)) > 2)
)
def test_no_splitter_cuts_a_question(question):
    weights = np.arange(len(question)) + 1
    data = Comparisons(SETS, ROWS[:1] * len(question), weights=weights, question=question)
    folds = [
        (data[a], data[b]) for a, b in KFold(3, shuffle=True, random_state=0).split(data)
    ]
    for train, test in [*folds, train_test_split(data, random_state=0)]:
        assert not set(train.question) & set(test.question)
        assert_array_equal(np.sort([*train.weights, *test.weights]), weights)
        assert_array_equal(np.take(question, test.weights.astype(int) - 1), test.question)


def test_metadata_may_repeat_for_each_triplet():
    question = [5, 2, 5, 2, 2]
    times = {"rt": [0.5, np.nan, 0.5, np.nan, np.nan]}
    data = Comparisons(SETS, ROWS, question=question, metadata=times)
    assert_array_equal(data.metadata["rt"], [0.5, np.nan])
    with pytest.raises(ValueError, match=r"metadata\['rt'\] differs"):
        Comparisons(SETS, ROWS, question=question, metadata={"rt": range(5)})


def test_what_was_checked_cannot_change():
    rows = np.array(ROWS, dtype=np.int32)
    data = Comparisons(SETS, rows)
    rows[0, 0] = 99
    assert data.triplets[0, 0] == 0
    with pytest.raises(ValueError, match="read-only"):
        data.triplets[0, 0] = 99


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"weights": [1, 2]}, "weights has shape"),
        ({"weights": [1, 1, 1, 1, -1]}, "weights runs from -1"),
        ({"weights": [0] * 5}, "not all zero"),
        ({"weights": [1, 1, 1, 1, np.nan]}, "weights holds NaN"),
        ({"question": [1, 2]}, "question has shape"),
        ({"question": [1, 2, 3, 4, np.nan]}, "question holds missing ids"),
        ({"question": ["a", "b", None, "c", "d"]}, "question holds missing ids"),
        ({"question": ["a", "b", np.nan, "c", "d"]}, "question holds missing ids"),
        ({"metadata": {"who": [1, 2]}}, r"metadata\['who'\] has shape"),
    ],
)
def test_bad_columns_are_refused(kwargs, message):
    with pytest.raises(ValueError, match=message):
        Comparisons(SETS, ROWS, **kwargs)
