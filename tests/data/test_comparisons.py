import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn.model_selection import KFold, train_test_split

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, UnconnectedWarning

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
    assert repr(data) == (
        "Comparisons(3 questions, 5 triplets, 4 sets of 4 items, weighted, metadata ['who'])"
    )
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


@given(st.lists(st.integers(0, 9), min_size=4, max_size=40).filter(lambda q: len(set(q)) > 2))
def test_no_splitter_cuts_a_question(question):
    weights = np.arange(len(question)) + 1
    data = Comparisons(SETS, ROWS[:1] * len(question), weights=weights, question=question)
    folds = [(data[a], data[b]) for a, b in KFold(3, shuffle=True, random_state=0).split(data)]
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


def spelled_out(data):
    return [[sorted(data.sets[row]) for row in triplet] for triplet in data.triplets]


def test_a_second_wave_adds_its_new_sets(data):
    second = Comparisons([["e", "a"], ["b", "a"], ["d"]], [[1, 0, 2]], metadata={"rt": [0.5]})
    both = data + second
    assert both.sets == [*SETS, ["a", "e"]]
    assert spelled_out(both) == spelled_out(data) + spelled_out(second)
    assert both.question.tolist() == ["z", "m", "z", "a", "m", 0]
    assert both.labels.tolist() == [1, -1, 0, 1, 1, 1]
    assert both.weights.tolist() == [1, 2, 3, 4, 5, 1]
    assert both.metadata["who"].tolist() == ["p1", "p2", "p3", None]
    assert_array_equal(both.metadata["rt"], [np.nan, np.nan, np.nan, 0.5])


def test_waves_with_the_same_ids_keep_their_questions_apart(data):
    thrice = Comparisons.concatenate([data] * 3)
    assert (len(thrice), len(set(thrice.question)), thrice.sets) == (9, 9, SETS)
    assert thrice[4].triplets.tolist() == data[1].triplets.tolist()


def test_single_items_and_rows_of_four_join():
    both = Comparisons(None, [[0, 1, 2]]) + Comparisons(None, [[1, 2, 3, 4]])
    assert both.sets is None
    assert both.triplets.tolist() == [[0, 1, 0, 2], [1, 2, 3, 4]]


def test_sets_that_differ_only_in_weights_stay_apart():
    first, second = (
        Comparisons(csr_array([[1.0, w], [1, 0], [0, 1]]), [[0, 1, 2]]) for w in (1, 2)
    )
    assert (first + second).sets.toarray().tolist() == [[1, 1], [1, 0], [0, 1], [1, 2]]
    assert (first + second).triplets.tolist() == [[0, 1, 2], [3, 1, 2]]


def test_waves_that_do_not_match_are_refused(data):
    with pytest.raises(ValueError, match="strings as items and another integers"):
        data + Comparisons(None, ROWS)
    with pytest.raises(ValueError, match="Rated pairs cannot be joined"):
        data + Comparisons.from_distances(SETS, [[0, 1], [2, 3]], [1, 2])


def test_to_frame(data):
    assert data.to_frame().to_dict("list") == {
        "question": ["z", "m", "z", "a", "m"],
        "anchor": [0, 3, 0, 2, 3],
        "closer": [1, 1, 1, 3, 2],
        "farther": [2, 2, 3, 0, 0],
        "tie": [False, False, True, False, False],
        "answer_weight": [1, 2, 3, 4, 5],
        "who": ["p1", "p2", "p1", "p3", "p2"],
    }


def test_summary_by_hand():
    sets = [["a"], ["a", "b"], ["c"], ["d"], ["e"], ["f"], ["never"], ["c"]]
    rows = [[0, 1, 2], [0, 7, 1], [0, 1, 2], [1, 0, 2], [0, 0, 1], [3, 4, 5], [3, 4, 5]]
    found = Comparisons(sets, rows, [1, 1, 1, 1, 1, 0, -1]).summary()
    assert (found.n_questions, found.n_triplets, found.n_sets, found.n_items) == (
        7,
        7,
        8,
        7,
    )
    assert (found.never_compared, found.seldom_compared) == (
        ["never"],
        ["c", "d", "e", "f"],
    )
    assert found.part_sizes == [3, 3]
    assert (found.n_ties, found.n_contradictions, found.n_repeating) == (1, 1, 1)
    assert "never compared                1 ['never']" in repr(found)


def test_a_fit_on_unconnected_parts_warns():
    est, rows = SetOrdinalEmbedding(random_state=0), [[0, 1, 2], [3, 4, 5]]
    with pytest.warns(UnconnectedWarning, match=r"2 parts.*\[3, 3\].*means nothing"):
        est.fit(None, rows)
    with pytest.warns(UnconnectedWarning):  # this orders two lengths, and places nothing
        est.fit(None, [[0, 1, 2, 3]])
    est.fit([[0], [1], [2], [2, 3], [4], [5]], rows)  # a shared item ties them


def test_a_late_answer_connects_parts():
    rows = [[0, 1, 2], [3, 4, 5]] * 500
    assert Comparisons(None, rows).summary().part_sizes == [3, 3]
    assert Comparisons(None, [*rows, [2, 1, 5]]).summary().part_sizes == [6]
