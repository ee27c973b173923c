"""Each kind of question implies the right triplets, and stays one row."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.metrics import triplet_error

POINTS = np.random.default_rng(0).normal(size=(20, 2))
APART = cdist(POINTS, POINTS)


def questions(data):
    return [data[row].triplets.tolist() for row in range(len(data))]


def test_odd_one_out_and_most_central():
    rows = [[4, 5, 6], [7, 8, 9]]
    assert questions(Comparisons.from_odd_one_out(None, rows, choice=[2, 1])) == [
        [[4, 5, 6], [5, 4, 6]],
        [[7, 9, 8], [9, 7, 8]],
    ]
    assert questions(Comparisons.from_most_central(None, rows, choice=0)) == [
        [[5, 4, 6], [6, 4, 5]],
        [[8, 7, 9], [9, 7, 8]],
    ]
    of_four = Comparisons.from_odd_one_out(None, [[1, 2, 3, 4]], choice=0).triplets
    assert (len(np.unique(of_four, axis=0)), set(of_four[:, 2])) == (6, {1})
    with pytest.raises(TypeError, match="choice"):
        Comparisons.from_odd_one_out(None, rows)


def test_selections_may_be_ragged_or_padded():
    expected = [[[0, 1, 3], [0, 1, 4], [0, 2, 3], [0, 2, 4]], [[5, 6, 7]]]
    padded = np.ma.masked_less([[3, 4], [7, -1]], 0)
    for picked, others in [([[1, 2], [6]], [[3, 4], [7]]), ([(1, 2), 6], padded)]:
        assert questions(Comparisons.from_selections(None, [0, 5], picked, others)) == expected


@given(st.lists(st.lists(st.integers(0, 19), min_size=3, max_size=7, unique=True), min_size=1))
def test_a_ranking_implies_each_of_its_pairs_once(shown):
    rankings = [sorted(others, key=APART[anchor].__getitem__) for anchor, *others in shown]
    data = Comparisons.from_rankings(None, [row[0] for row in shown], rankings)
    assert triplet_error(POINTS, data) == 0
    for ranking, triplets in zip(rankings, questions(data), strict=True):
        assert len(set(map(tuple, triplets))) == len(ranking) * (len(ranking) - 1) // 2


def test_votes_are_weighted_answers():
    triplets = [[0, 1, 2], [1, 2, 3], [2, 3, 0], [3, 0, 1]]
    votes = [[3, 1, 0], [2, 2, 1], [0, 4, 0], [0, 0, 0]]
    data = Comparisons.from_votes(None, triplets, votes, weights=[1, 1, 2, 1])
    assert data.question.tolist() == [0, 0, 1, 1, 1, 2, 3]
    assert data.labels.tolist() == [1, -1, 1, -1, 0, -1, 1]
    assert data.weights.tolist() == [3, 1, 2, 2, 1, 8, 0]
    assert triplet_error([[0], [1], [3], [7]], data) == (1 + 2) / 16


def test_the_weight_of_the_votes_decides_the_fit():
    for votes, label in [([9, 1], 1), ([1, 9], -1)]:
        data = Comparisons.from_votes(None, [[0, 1, 2]], [votes])
        est = SetOrdinalEmbedding(alpha=0.01, random_state=0).fit(data)
        assert est.predict_triplets(None, [[0, 1, 2]]) == label
        assert est.score(data) == 0.9


def test_ratings_are_compared_among_the_rows_present():
    pairs, ratings = (
        [[0, 1], [2, 3], [4, 5], [6, 7]],
        np.array([5, 1, 3, 3], dtype=np.uint8),
    )
    data = Comparisons.from_distances(None, pairs, ratings, weights=[1, 2, 3, 4])
    assert repr(data) == "Comparisons(4 rated pairs, 8 items, weighted)"
    assert len(data.triplets) == 5
    assert data[[0, 2]].triplets.tolist() == [[4, 5, 0, 1]]
    assert data[[1, 2]].weights.tolist() == [6]
    assert (data[:1] + data[1:2]).triplets.tolist() == [[2, 3, 0, 1]]
    assert data.to_frame()["distance"].tolist() == [5, 1, 3, 3]
    alike = Comparisons.from_distances(None, pairs, ratings, similarity=True)
    assert alike[[0, 2]].triplets.tolist() == [[0, 1, 4, 5]]


def test_many_ratings_are_sampled():
    pairs = np.random.default_rng(0).integers(20, size=(10_000, 2))
    data = Comparisons.from_distances(None, pairs, APART[tuple(pairs.T)])
    assert 290_000 < len(data.triplets) <= 300_000
    assert triplet_error(POINTS, data) == 0


def test_ratings_predict_unseen_pairs():
    pairs = np.transpose(np.triu_indices(20, 1))[np.random.default_rng(0).permutation(190)]
    data = Comparisons.from_distances(None, pairs, np.exp(APART[tuple(pairs.T)]))
    assert cross_val_score(SetOrdinalEmbedding(random_state=0), data, cv=3).min() > 0.93


def test_rows_of_four_take_labels_and_ties():
    rows = np.random.default_rng(0).integers(20, size=(3000, 4))
    labels = np.sign(APART[rows[:, 2], rows[:, 3]] - APART[rows[:, 0], rows[:, 1]])
    assert set(labels) == {-1, 0, 1}
    est = SetOrdinalEmbedding(random_state=0).fit(None, rows[:2000], labels[:2000])
    assert est.score(None, rows[2000:], labels[2000:]) > 0.97
    assert (est.predict_triplets(None, rows) == labels).mean() > 0.97


def test_tuples_give_the_same_model_as_a_table_of_sets(toy):
    tuples = [[toy.sets[row][:: 1 - i % 2 * 2] for row in t] for i, t in enumerate(toy.triplets)]
    data = Comparisons.from_tuples(tuples, toy.labels)
    assert len(data.sets) == len(set(map(frozenset, toy.sets)))
    assert [[set(data.sets[row]) for row in t] for t in data.triplets] == [
        list(map(set, t)) for t in tuples
    ]
    assert_array_equal(data.labels, toy.labels)


def test_weights_and_metadata_follow_the_questions():
    data = Comparisons.from_odd_one_out(
        None, [[0, 1, 2], [1, 2, 3]], choice=0, weights=[1, 5], metadata={"who": ["a", "b"]}
    )
    assert (data[1].weights.tolist(), data[1].metadata["who"].tolist()) == ([5, 5], ["b"])


SETS = [[0], [1], [2], [3]]
REFUSED = [
    ("odd_one_out", ([[0, 1, 2]],), {"choice": 3}, "choice runs from 3.*subtract 1"),
    ("odd_one_out", ([[0, 1, 2]],), {"choice": -1}, "choice runs from -1"),
    ("odd_one_out", ([[0, 1, 2]],), {"choice": [0, 1]}, "choice has shape"),
    ("odd_one_out", ([[0, 1]],), {"choice": 0}, "rows must have shape"),
    ("most_central", ([[1, 2, 4]],), {"choice": 0}, "rows holds 4, but there are 4 sets"),
    ("selections", ([0], [[]], [[1, 2]]), {}, r"picked\[0\] holds 0"),
    ("selections", ([0], [[1]], [[1, 2]]), {}, "Set 1 is in both"),
    ("selections", ([0, 1], [[1]], [[2]]), {}, "picked has shape"),
    ("selections", ([0], [[True]], [[False]]), {}, "picked holds booleans"),
    ("rankings", ([0], [{1, 2}]), {}, "no order"),
    ("rankings", ([0], [[1]]), {}, r"rankings\[0\] holds 1"),
    ("rankings", ([0], [[1, 2, 1]]), {}, r"Set 1 is twice in rankings\[0\]"),
    ("rankings", ([0], [[1] * 30_000]), {}, "the limit is 200,000,000"),
    ("votes", ([[0, 1, 2]], [3]), {}, "votes has shape"),
    ("votes", ([[0, 1, 2]], [[3, -1]]), {}, "votes runs from -1"),
    ("distances", ([[0, 1, 2]], [1]), {}, "pairs must have shape"),
    ("distances", ([[0, 1]], [np.nan]), {}, "distances holds NaN"),
    ("distances", ([[0, 1]], [1, 2]), {}, "distances has shape"),
]


@pytest.mark.parametrize(("kind", "args", "kwargs", "message"), REFUSED)
def test_bad_questions_are_refused(kind, args, kwargs, message):
    with pytest.raises(ValueError, match=message):
        getattr(Comparisons, f"from_{kind}")(SETS, *args, **kwargs)


def test_tuples_of_bare_strings_or_of_two_are_refused():
    with pytest.raises(ValueError, match="is the str 'cat'"):
        Comparisons.from_tuples([("cat", "dog", "car")])
    with pytest.raises(ValueError, match=r"rows of \[2\] sets"):
        Comparisons.from_tuples([([0], [1])])
