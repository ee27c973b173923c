"""Every form of the same data gives the same model; bad data a clear error."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array, csr_array, csr_matrix
from sklearn.preprocessing import MultiLabelBinarizer

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe._data.items import Items
from sklearn_setoe._data.sets import read_sets
from sklearn_setoe._data.targets import read_targets
from sklearn_setoe.datasets import make_set_triplets


def fit(*args, **kwargs):
    return SetOrdinalEmbedding(random_state=0).fit(*args, **kwargs)


def padded(sets):
    return np.ma.masked_less([[*s, *[-1] * (6 - len(s))] for s in sets], 0)


def binarized(sets):
    return MultiLabelBinarizer().fit_transform(sets)


SET_FORMS = {
    "tuples": lambda sets: tuple(map(tuple, sets)),
    "sets": lambda sets: list(map(frozenset, sets)),
    "arrays": lambda sets: [np.array(s, dtype=np.uint8) for s in sets],
    "tensors": lambda sets: list(map(torch.tensor, sets)),
    "floats": lambda sets: [np.array(s, dtype=float) for s in sets],
    "reversed with repeats": lambda sets: [s[::-1] + s[:1] for s in sets],
    "names": lambda sets: [{str(item) for item in s} for s in sets],
    "arrays of names": lambda sets: [np.array([f"m{i}" for i in s]) for s in sets],
    "object array": lambda sets: np.array(sets, dtype=object),
    "series": lambda sets: pd.Series(sets, index=np.arange(len(sets))[::-1]),
    "frame": lambda sets: pd.DataFrame({"basket": sets}),
    "masked": padded,
    "binarized": binarized,
    "amounts of 1": lambda sets: [dict.fromkeys(s, 1) for s in sets],
    "by name": lambda sets: {f"set {i}": s for i, s in enumerate(sets)},
    "boolean": lambda sets: binarized(sets).astype(bool),
    "dummies": lambda sets: pd.DataFrame(binarized(sets)).add_prefix("has "),
    "csr": lambda sets: csr_matrix(binarized(sets), dtype=np.int8),
    "coo": lambda sets: coo_array(binarized(sets) > 0),
}


@pytest.mark.parametrize("form", SET_FORMS)
def test_forms_of_sets_agree(toy, fitted, form):
    sets = SET_FORMS[form](toy.sets)
    est = fit(sets, toy.triplets, toy.labels)
    assert_array_equal(est.embedding_, fitted.embedding_)
    assert_array_equal(est.transform(sets), fitted.transform(toy.sets))


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, float, object, str])
def test_a_2d_array_has_one_set_in_each_row(dtype):
    data = make_set_triplets(20, 60, 500, set_size=4, random_state=0)
    est = fit(np.array(data.sets).astype(dtype), data.triplets, data.labels)
    assert_array_equal(est.embedding_, fit(data.comparisons).embedding_)


ANSWER_FORMS = {
    "booleans": lambda t, y: (t, y > 0),
    "floats": lambda t, y: (t.astype(float), y.astype(float)),
    "small integers": lambda t, y: (t.astype(np.int8), y),
    "lists": lambda t, y: (t.tolist(), y.tolist()),
    "ordered": lambda t, y: (np.where(y[:, None] > 0, t, t[:, [0, 2, 1]]),),
    "swapped": lambda t, y: (t[:, [0, 2, 1]], -y),
    "pandas": lambda t, y: (
        pd.DataFrame(t, dtype="Int64"),
        pd.Series(y > 0, index=np.arange(len(y))[::-1], dtype="boolean"),
    ),
}


@pytest.mark.parametrize("form", ANSWER_FORMS)
def test_forms_of_answers_agree(toy, fitted, form):
    answers = ANSWER_FORMS[form](toy.triplets, toy.labels)
    assert_array_equal(fit(toy.sets, *answers).embedding_, fitted.embedding_)
    assert fitted.score(toy.sets, *answers) == fitted.score(toy.comparisons)


def test_renaming_classes_changes_nothing(toy):
    y = np.digitize(toy.means[:, 0], [-0.3, 0.3])
    names = pd.Series(np.array(["z", "a", "m"])[y], index=np.arange(80)[::-1])
    expected = fit(toy.sets, y).embedding_
    for other in (names, names.astype("category"), names.to_frame(), list(7 - y)):
        assert_array_equal(fit(toy.sets, other).embedding_, expected)


def test_small_integer_values_do_not_wrap(toy):
    y = np.random.default_rng(0).permutation(250)[:80]
    assert_array_equal(fit(toy.sets, y.astype(np.uint8)).embedding_, fit(toy.sets, y).embedding_)


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        (["a", "b", "a", "c"], "multiclass"),
        ([True, False, True], "multiclass"),
        ([1.0, 2.0, 1.0, 2.0, 3.0, 3.0], "multiclass"),
        ([0.5, 1.5, 0.5, 1.5], "continuous"),
        ([1990, 2001, 1984, 2001], "continuous"),
    ],
)
def test_auto_target_type(y, kind):
    assert read_targets(y, len(y), "auto").kind == kind


@given(st.lists(st.integers(0, 4), min_size=6, max_size=12).filter(lambda y: len(set(y)) > 1))
def test_drawn_triplets_are_true_of_the_targets(y):
    y = np.array(y)
    for kind in ("multiclass", "continuous"):
        i, j, k = read_targets(y, len(y), kind).draw(np.random.default_rng(0)).rows.T
        assert len(i) > 0
        assert ((i != j) & (abs(y[i] - y[j]) < abs(y[i] - y[k]))).all()
        assert kind == "continuous" or (y[i] == y[j]).all()


@given(st.lists(st.lists(st.text("ab01", max_size=3), max_size=5), min_size=1, max_size=6))
def test_membership_holds_exactly_the_members(sets):
    read = read_sets(sets)
    items = Items().extended(read)
    matrix = items.membership(read).toarray()
    assert [set(items.to_array()[row == 1]) for row in matrix] == list(map(set, sets))
    assert matrix.sum() == sum(len(set(s)) for s in sets)


def test_rare_classes_are_drawn_by_the_root_of_their_size():
    y = np.repeat([0, 1, 2], [400, 400, 4])
    i, _, k = y[read_targets(y, len(y), "auto").draw(np.random.default_rng(0)).rows.T]
    assert np.mean(k[i == 0] == 2) == pytest.approx(2 / 22, abs=0.01)


def test_names_come_in_natural_order():
    est = fit([["10", "2", "b10"], ["1", "007", "7"], ["b9", "a", "0"]], [[0, 1, 2]])
    assert est.items_.tolist() == ["0", "1", "2", "007", "7", "10", "a", "b9", "b10"]


def test_a_tie_is_both_answers_at_half_weight(toy):
    t, y = toy.triplets[:300], toy.labels[:300].copy()
    y[-1] = 0
    low, high = sorted(t[-1, 1:])
    both = np.vstack([t[:-1], [t[-1, 0], low, high], [t[-1, 0], high, low]])
    halves = Comparisons(toy.sets, both, [*y[:-1], 1, 1], weights=[1] * 299 + [0.5, 0.5])
    assert_array_equal(fit(toy.sets, t, y).embedding_, fit(halves).embedding_)


def test_a_weight_of_two_is_the_answer_twice(toy):
    est = SetOrdinalEmbedding(alpha=0.1, tol=1e-7, random_state=0)
    doubled = Comparisons(toy.sets, toy.triplets, toy.labels, weights=np.full(2000, 2))
    twice = toy.comparisons[np.tile(np.arange(2000), 2)]
    assert_allclose(est.fit(doubled).loss_curve_[-1], est.fit(twice).loss_curve_[-1], rtol=1e-4)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_of_the_weights_does_not_matter(toy, fitted, unit):
    est = fit(Comparisons(toy.sets, toy.triplets, toy.labels, weights=np.full(2000, unit)))
    assert est.alpha_ == pytest.approx(unit * fitted.alpha_)
    assert est.loss_curve_[-1] == pytest.approx(unit * fitted.loss_curve_[-1], rel=1e-3)


def test_how_a_dense_array_was_read_is_kept(toy, membership):
    by_rows = fit(np.array([[0, 1], [1, 2], [2, 3]]), [[0, 1, 2]])
    assert_array_equal(by_rows.transform(np.array([[0, 1]])), by_rows.transform([[0, 1]]))
    with pytest.raises(ValueError, match="pass lists"):
        by_rows.transform(np.array([[0, 1, 2]]))

    by_columns = fit(membership, toy.triplets, toy.labels)
    counts = membership * np.arange(1, 21)
    assert_array_equal(by_columns.transform(counts), by_columns.transform(csr_array(counts)))
    assert_array_equal(by_columns.transform(toy.sets), by_columns.transform(membership))
    assert not hasattr(by_columns.fit(toy.comparisons), "n_features_in_")


def test_a_model_of_lists_reads_a_dense_array_by_its_width(toy, fitted, membership):
    assert_array_equal(fitted.transform(membership), fitted.transform(toy.sets))
    assert_array_equal(fitted.transform(np.array([[0, 1]])), fitted.transform([[0, 1]]))


def test_rows_that_repeat_an_item_warn():
    with pytest.warns(UserWarning, match="1 of 3 rows of sets repeat an item"):
        fit(np.array([[1, 0, 0], [1, 2, 3], [4, 5, 0]]), [[0, 1, 2]])


def test_names_and_numbers_do_not_mix_across_calls(fitted):
    with pytest.raises(ValueError, match="are strings, but the model was fitted on"):
        fitted.transform([["1"]])


SETS, ROWS = [[0, 1], [1, 2], [3]], [[0, 1, 2], [1, 0, 2]]
REFUSED = [
    ((["salt", "egg", "rice"], ROWS), r"sets\[0\] is the str 'salt'.*split"),
    ((pd.DataFrame({"a": ["x y", "y", "z"]}), ROWS), r"sets\[0\] is the str 'x y'"),
    ((np.array(["ab", "c", "d"]), ROWS), r"sets\[0\] is the str"),
    (("abc", ROWS), "sets must be a sequence.*got a str"),
    (({5: [0], 6: [1]}, ROWS), "the name of a set is a string"),
    ((iter(SETS), ROWS), "sets must be a sequence"),
    (([], ROWS), "sets is empty"),
    (([0, 1, 2], ROWS), r"sets\[0\] is the int 0.*\[item\]"),
    (([[0], np.nan, [1]], ROWS), r"sets\[1\] is the float nan"),
    (([[0], {1: "much"}, [1]], ROWS), "holds the amount 'much'"),
    (([[0], {1: -0.5}, [1]], ROWS), "Negative values"),
    (([[0], {1: np.nan}, [1]], ROWS), "sets contains NaN"),
    (({"egg": 90, "rice": 10}, ROWS), "put a single set into a list"),
    ((pd.DataFrame(np.eye(3), columns=["a", "a", "b"]), ROWS), "Two columns"),
    (([[0], [np.nan], [1]], ROWS), "sets holds nan.*Drop NaN"),
    (([[0], [0.5], [1]], ROWS), "sets holds 0.5"),
    (([["a"], [np.nan], ["b"]], ROWS), "sets mixes names.*nan"),
    (([["a"], [None], ["b"]], ROWS), "sets argument.*None"),
    (([[True], [False], [True]], ROWS), "sets argument.*bool"),
    (([[0], [-1], [1]], ROWS), r"Negative values.*sets \(-1\)"),
    ((csr_array(-np.eye(3)), ROWS), "Negative values"),
    ((csr_array(np.eye(3) * np.nan), ROWS), "sets contains NaN"),
    (([[0], [10**12], [1]], ROWS), "sets holds item 1000000000000.*as strings"),
    (([[0], [10**30], [1]], ROWS), "sets holds item.*as strings"),
    (([[0], [2**63 + 1], [1]], ROWS), "sets holds item.*as strings"),
    (([[], [], []], ROWS), "sets.*empty"),
    ((None, [[0, 1, 10**12]]), "triplets holds item 1000000000000.*as strings"),
    ((SETS, [[0, 1, -2]]), "triplets holds the negative number -2"),
    ((SETS, [[1, 2, 3]]), "triplets holds 3, but there are 3 sets.*subtract 1"),
    ((SETS, [[0, 1, np.nan]]), "triplets holds NaN.* row 0"),
    ((SETS, [[0, 1, 1.5]]), "triplets holds 1.5"),
    ((SETS, [["a", "b", "c"]]), "triplets holds 'a'"),
    ((SETS, [[0, 1, 2], [0, 1]]), "rows of triplets differ in length"),
    ((SETS, [[0, 2]]), r"triplets must have shape.*got \(1, 2\)"),
    ((SETS, np.empty((0, 3))), r"triplets must have shape.*got \(0, 3\)"),
    ((SETS, ROWS, [1]), r"labels has shape \(1,\), but there are 2 triplets"),
    ((SETS, ROWS, [1, np.nan]), "labels holds NaN"),
    ((SETS, ROWS, [1, 2]), "labels holds 2"),
    ((SETS, ROWS, ["left", "right"]), "labels holds 'left'"),
    ((SETS, ROWS, [1, 0]), "two readings.*labels == 1.*labels == 0"),
    ((SETS, np.eye(3)), "one-hot.*argmax"),
    ((SETS, np.eye(3, 4, dtype=bool)), "one-hot"),
    ((np.array(ROWS * 2), [1, -1, 1, 1]), r"Pass \(None, triplets, responses\)"),
    ((ROWS * 2, [True, False, True, True]), r"Pass \(None, triplets, responses\)"),
    ((ROWS,), r"pass \(None, triplets\)"),
    ((SETS, [1, 2]), r"y has shape \(2,\), but there are 3 sets"),
    ((SETS, [1.0, np.inf, 2.0]), "y must hold.*infinity"),
    ((SETS, ["a", 1, "a"]), "y must hold"),
    ((SETS, [None, np.nan, None]), "no set has a label"),
    ((SETS, np.arange(3).astype("datetime64[D]")), "y must hold"),
    ((SETS, [4, 4, 4]), "1 class"),
    ((SETS, ["a", "b", "c"]), "has one set"),
    ((SETS, Comparisons(SETS, ROWS)), "y is a Comparisons"),
    ((Comparisons(SETS, ROWS), [1, 2]), "X is a Comparisons"),
]


@pytest.mark.parametrize(("args", "message"), REFUSED, ids=[m[:40] for _, m in REFUSED])
def test_bad_input_is_refused_with_the_cause(args, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(*args)


def test_comparisons_must_carry_their_sets():
    with pytest.raises(TypeError, match="must be a Comparisons"):
        fit(SETS, comparisons=ROWS)
    with pytest.raises(ValueError, match="Drop labels"):
        fit(SETS, ROWS, [1, 1], comparisons=Comparisons(SETS, ROWS))


def test_sets_of_three_with_boolean_classes_can_be_asked_for():
    sets, y = (
        np.array([[0, 1, 2], [1, 2, 3], [4, 5, 6], [5, 6, 7]]),
        [True, True, False, False],
    )
    assert SetOrdinalEmbedding(target_type="multiclass").fit(sets, y).score(sets, y) == 1
