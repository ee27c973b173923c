"""Participants' names, and ratings within a person."""

import numpy as np
import pytest

from sklearn_setoe import Comparisons
from sklearn_setoe._data.participants import find_participants, number_participants


def rated(who):
    """Pair i is (i, i + 1), at the distance i."""
    each = np.arange(len(who))
    pairs = np.column_stack([each, each + 1])
    return Comparisons.from_distances(None, pairs, each, metadata={"participant": who})


def compared(data):
    return sorted(data.triplets[:, ::2].tolist())


def test_names_are_in_natural_order_and_may_be_missing():
    names, codes = number_participants(np.array(["p10", None, "p2", np.nan, ""], dtype=object))
    assert (names, codes.tolist()) == (["p2", "p10"], [1, -1, 0, -1, -1])
    assert find_participants([7.0, np.nan, 8.0], ["007", "7"]).tolist() == [1, -1, -1]


def test_ratings_are_compared_within_a_person():
    data = rated(["a", "b", "a", "b", "a"])
    assert compared(data) == [[0, 2], [0, 4], [1, 3], [2, 4]]
    assert compared(data[:3]) == compared(data[:2] + data[2:3]) == [[0, 2]]
    assert compared(data[:2]) == [[0, 1]]  # nothing else is left to compare
    data.metadata["participant"] = np.array([1, 1, 2, 2, 2])
    assert compared(data) == [[0, 1], [2, 3], [2, 4], [3, 4]]
    del data.metadata["participant"]
    assert len(data.triplets) == 10


@pytest.mark.parametrize("each", [1, 2])
def test_a_crowd_with_one_or_two_ratings_each_shares_a_scale(each):
    assert len(rated(np.arange(40) // each).triplets) == 40 * 39 // 2


def test_sampled_comparisons_stay_within_a_person():
    who = np.minimum(np.arange(3000) % 1000, 2) + 3 * (np.arange(3000) % 2)
    near, far = rated(who).triplets[:, ::2].T
    assert (who[near] == who[far]).all()
    assert (near < far).all()
    assert len(near) <= 250_000
    assert set(who[near]) == set(who)
