"""Input with two readings is refused, and the calls that the refusal offers give the right one."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, SetOrdinalEmbeddingCV
from sklearn_setoe._data.targets import read_targets

ROWS = [[0, 1, 2], [2, 1, 0]]
SCENTS = ["linalool", "vanillin", "citral"]
PERCENT = pd.DataFrame([[70, 20, 10], [10, 20, 70], [0, 50, 50]], columns=SCENTS)


def fit(*args, **kwargs):
    return SetOrdinalEmbedding(random_state=0).fit(*args, **kwargs)


def refusal(call, *args, **kwargs):
    with pytest.raises(ValueError) as caught:
        call(*args, **kwargs)
    return str(caught.value)


def follow(message, advice, **names):
    """Run a piece of advice, which must stand in the message word for word."""
    assert advice in message
    return eval(advice, {"numpy": np, "scipy": scipy, "Comparisons": Comparisons} | names)


def members(sets):
    """Return each set as {item: amount}, as it is understood."""
    data = Comparisons(sets, ROWS)._sets
    items = data.names or range(data.matrix.shape[1])
    return [{i: v for i, v in zip(items, row, strict=True) if v} for row in data.matrix.toarray()]


@pytest.mark.parametrize("dtype", [int, float, "Int64", object, pd.SparseDtype(int, 0)])
def test_whole_numbers_under_named_columns(dtype):
    sets = PERCENT.astype(dtype)
    message = refusal(fit, sets, ROWS)
    assert refusal(Comparisons, sets, ROWS) == message
    assert members(follow(message, "sets.to_dict('records')", sets=sets)) == [
        {"linalool": 70, "vanillin": 20, "citral": 10},
        {"linalool": 10, "vanillin": 20, "citral": 70},
        {"vanillin": 50, "citral": 50},
    ]
    with pytest.warns(UserWarning, match="repeat an item"):
        as_items = members(follow(message, "sets.to_numpy(int)", sets=sets))
    assert list(map(set, as_items)) == [{10, 20, 70}, {10, 20, 70}, {0, 50}]


def test_the_advice_keeps_names_and_drops_padding():
    sets = pd.DataFrame([[3, 4], [5, None], [6, 2]], ["x", "y", "z"], ["a", "b"])
    message = refusal(fit, sets, ROWS)
    by_name = follow(message, "sets.fillna(0).to_dict('index')", sets=sets)
    assert (list(by_name), members(by_name)[1]) == (["x", "y", "z"], {"a": 5})
    listed = follow(message, "[row.dropna().tolist() for _, row in sets.iterrows()]", sets=sets)
    assert members(listed)[1] == {5: 1}


def test_a_model_of_named_items_reads_whole_numbers_as_amounts():
    est = fit(PERCENT.to_dict("records"), ROWS)
    assert_allclose(est.transform(PERCENT), est.transform(PERCENT.to_dict("records")))


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "Float64", pd.SparseDtype(float)])
def test_missing_cells_are_not_guessed(dtype):
    sets = pd.DataFrame({"a": [1, None, 1], "b": [None, 1, 1]}).astype(dtype)
    advice = "sets.fillna(False)" if dtype == "boolean" else "sets.fillna(0)"
    filled = follow(refusal(fit, sets, ROWS), advice, sets=sets)
    assert members(filled) == [{"a": 1}, {"b": 1}, {"a": 1, "b": 1}]


def test_marks_and_a_column_of_names_are_not_items():
    sets = pd.DataFrame({"leek": list("YNY"), "salt": list("NYY")})
    marked = follow(refusal(fit, sets, ROWS), "sets == 'Y'", sets=sets)
    assert members(marked) == [{"leek": 1}, {"salt": 1}, {"leek": 1, "salt": 1}]
    sets = marked.assign(dish=["soup", "chips", "stew"])
    indexed = follow(refusal(fit, sets, ROWS), "sets.set_index('dish')", sets=sets)
    assert members(indexed) == members(marked)


def test_a_series_of_numbers_as_one_set():
    sets = [row for _, row in PERCENT.iterrows()]
    as_amounts = follow(refusal(fit, sets, ROWS), "[s.to_dict() for s in sets]", sets=sets)
    assert members(as_amounts)[2] == {"vanillin": 50, "citral": 50}


@pytest.mark.parametrize("form", [np.array, np.float32, pd.DataFrame, np.ndarray.tolist, list])
@pytest.mark.parametrize("stray", [2, 99])
def test_one_stray_value_in_a_matrix_of_0_and_1(form, stray):
    sets = form(np.array([[1, 0, 0], [0, stray, 1], [1, 1, 0]]))
    message = refusal(fit, sets, ROWS)
    for advice, second in [
        ("scipy.sparse.csr_array(numpy.array(sets))", {1: stray, 2: 1}),
        ("numpy.array(sets) > 0", {1: 1, 2: 1}),
        ("[set(row) for row in numpy.array(sets).tolist()]", {0: 1, 1: 1, stray: 1}),
    ]:
        assert members(follow(message, advice, sets=sets))[1] == second


def test_a_masked_matrix_of_0_and_1():
    sets = np.ma.masked_less([[1, 0, 0], [0, -1, 1], [1, 1, 0]], 0)
    assert members(follow(refusal(fit, sets, ROWS), "sets.filled(0)", sets=sets))[1] == {2: 1}


@pytest.mark.parametrize("marks", [("x", ""), ("✓", "✗"), ("TRUE", "FALSE"), ("80%", "0")])
def test_other_marks(marks):
    sets = np.where(np.eye(3) > 0, *marks)
    for form in (sets, sets.tolist()):
        assert f"sets == {marks[0]!r}" in refusal(fit, form, ROWS)


def test_lists_of_0_and_1_are_refused(fitted, membership):
    assert "two readings" in refusal(fitted.transform, membership.tolist())
    assert "two readings" in refusal(fitted.transform, membership[:, 1:])
    assert_array_equal(fitted.transform([[0, 0, 1]] * 2), fitted.transform([[0, 1]] * 2))


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, np.ndarray.tolist])
@pytest.mark.parametrize(
    ("codes", "labels"),
    [((1, 0), "rows[:, 3] == 1"), ((1, -1), "rows[:, 3]"), ((1, 2), "rows[:, 3] == 1")],
)
def test_labels_in_a_fourth_column(toy, fitted, form, codes, labels):
    table = form(np.c_[toy.triplets, np.where(toy.labels > 0, *codes)])
    message = refusal(fit, toy.sets, table)
    assert refusal(fitted.score, toy.sets, table) == refusal(Comparisons, None, table) == message
    given = {"sets": toy.sets, "rows": np.array(table)}
    data = follow(message, f"Comparisons(sets, rows[:, :3], {labels})", **given)
    assert_array_equal(data.triplets, toy.triplets)
    assert_array_equal(data.labels, toy.labels)
    if min(codes) >= 0:
        fours = follow(message, "Comparisons(sets, rows, numpy.ones(len(rows)))", **given)
        assert_array_equal(fours.triplets, table)


def test_other_columns_of_answers(toy):
    rows, closer = toy.triplets, toy.labels > 0
    names = np.char.add("s", rows.astype(str))
    for table, advice in [
        (pd.DataFrame(rows).assign(closer=closer), "rows[:, :3], rows[:, 3] == 1"),
        (np.c_[closer, rows], "rows[:, 1:], rows[:, 0] == 1"),
        (np.c_[rows, np.where(closer, *rows.T[1:])], "rows[:, :3], rows[:, 3] == rows[:, 1]"),
        (np.c_[names, np.where(closer, "left", "right")], "rows[:, :3], rows[:, 3] == 'left'"),
        (np.c_[names, toy.labels], "rows[:, :3], rows[:, 3] == '1'"),
    ]:
        message = refusal(Comparisons, None, table)
        data = follow(message, f"Comparisons(sets, {advice})", sets=None, rows=np.array(table))
        assert_array_equal(data.labels, toy.labels)


def test_true_rows_of_four_are_taken(toy):
    pairs = toy.triplets[:, :2]
    for rows in ([[2, 3, 0, 1]], np.c_[pairs, pairs * 0 + [0, 1]], toy.triplets[:, [0, 1, 0, 2]]):
        assert_array_equal(Comparisons(None, rows).triplets, rows)


def test_named_columns_in_another_order():
    triplets = Comparisons(None, ROWS).to_frame()
    advice = "triplets[['anchor', 'closer', 'farther']]"
    rows = follow(refusal(fit, None, triplets), advice, triplets=triplets)
    assert Comparisons(None, rows).triplets.tolist() == ROWS


def test_signed_counts():
    advice = "Comparisons(sets, triplets, numpy.greater(labels, 0), weights=numpy.abs(labels))"
    data = follow(
        refusal(fit, None, ROWS, [3, -2]), advice, sets=None, triplets=ROWS, labels=[3, -2]
    )
    assert (data.labels.tolist(), data.weights.tolist()) == ([1, -1], [3, 2])
    assert "(None, triplets, responses)" in refusal(fit, np.array(ROWS * 2), [3, -2, 1, 5])
    assert "tensor of signed counts" in refusal(fit, None, np.zeros((3, 3, 3)))


@pytest.mark.parametrize("form", [np.array, list, pd.Series, np.float64])
def test_minus_one_for_no_label(form):
    y = form([-1] * 12 + [0, 0, 1, 1, 2, 2])
    message = refusal(fit, [[i % 5, 5 + i] for i in range(18)], y)
    unlabelled = follow(message, "numpy.where(numpy.equal(y, -1), numpy.nan, y)", y=y)
    assert read_targets(unlabelled, 18, "auto").labelled.tolist() == list(range(12, 18))
    assert "target_type='multiclass'" in message
    assert len(set(read_targets(y, 18, "multiclass").values)) == 4
    assert len(set(read_targets([-1] * 12 + [0, 0, 1, 1], 16, "auto").values)) == 3


@pytest.mark.parametrize(
    "y",
    [
        ["a", None, "a", np.nan, "b", "b"],
        [3, None, 3, None, 4, 4],
        [True, None, True, None, False, False],
        np.array([0.5, np.nan, 0.6, np.nan, 2.5, 2.4]),
        pd.array([3, None, 3, None, 4, 4], dtype="Int64"),
        pd.Series(["a", None, "a", None, "b", "b"], dtype="string"),
        pd.Categorical(["a", None, "a", None, "b", "b"]),
        np.ma.masked_less([3, -1, 3, -1, 4, 4], 0),
    ],
)
def test_a_set_with_no_label_is_in_no_triplet(y):
    rows = read_targets(y, 6, "auto").draw(np.random.default_rng(0)).rows
    assert set(rows.ravel()) == {0, 2, 4, 5}


def test_a_fit_and_a_search_on_few_labels(toy):
    y = np.digitize(toy.means[:, 0], [-0.3, 0.3]).astype(float)
    partly = np.where(np.arange(80) % 2, y, np.nan)
    for est in (fit(toy.sets, partly), SetOrdinalEmbeddingCV({"dim": [2]}).fit(toy.sets, partly)):
        assert est.score(toy.sets, partly) == est.score(toy.sets[1::2], y[1::2]) > 0.9


def test_multilabel_targets():
    sets, table = [[0, 1], [1, 2], [3], [4]], np.array([[1, 1, 0]] * 2 + [[1, 0, 1]] * 2)
    of_table = "list(map(str, numpy.array(y).tolist()))"
    of_lists = "[str(sorted(labels)) for labels in y]"
    for y, advice in [
        (table, of_table),
        (table.tolist(), of_table),
        (pd.DataFrame(table[:, :2] > 0), of_table),
        (scipy.sparse.csr_array(table), "list(map(str, y.toarray().tolist()))"),
        ([["a"], ["a"], ["a", "b"], ["b", "a"]], of_lists),
        (pd.Series([{1, 2}, {1, 2}, {1, 3}, {1, 3}]), of_lists),
        ([["a", "b", "c"]] * 2 + [["a", "b", "d"]] * 2, of_lists),
    ]:
        classes = follow(refusal(fit, sets, y), advice, y=y)
        assert read_targets(classes, 4, "auto").values.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("unit", [1e-45, 1e300])
def test_weights_beyond_single_precision(toy, fitted, unit):
    weights, given = np.full(2000, unit), (toy.sets, toy.triplets, toy.labels)
    message = refusal(Comparisons, *given, weights=weights)
    assert (follow(message, "weights / numpy.max(weights)", weights=weights) == 1).all()
    assert "votes / numpy.max(votes)" in refusal(
        Comparisons.from_votes, None, ROWS[:1], [[unit, 0]]
    )
    assert "Divide all amounts" in refusal(fit, [{"a": unit}, {"b": unit}, {"c": unit}], ROWS)
    assert fitted.score(*given, sample_weight=weights) == pytest.approx(fitted.score(*given))
    y = toy.means[:, 0]
    weighted = fitted.score(toy.sets, y, sample_weight=weights[:80])
    assert weighted == pytest.approx(fitted.score(toy.sets, y))


def test_a_part_whose_weights_are_all_tiny_is_refused():
    data = Comparisons(None, ROWS, weights=[1e-45, 1])
    assert "answers' weights is 1e-45" in refusal(fit, data[:1])


def test_a_column_that_counts_the_rows_is_no_item():
    frame = pd.DataFrame({"egg": [0.5, 0.2, 0.1, 0], "jam": [0.5, 0.8, 0.9, 1]}).reset_index()
    with pytest.raises(ValueError, match=r"drop\(columns='index'\).*to_dict"):
        Comparisons(frame, [[0, 1, 2]])
    assert Comparisons(frame.drop(columns="index"), [[0, 1, 2]]).summary().n_items == 2


@pytest.mark.parametrize(("yes", "no"), [("in", "out"), ("ja", "nein"), ("Checked", "Unchecked")])
def test_frames_know_the_marks_that_files_do(yes, no):
    with pytest.raises(ValueError, match=f"sets == '{yes}'"):
        Comparisons(pd.DataFrame({"egg": [yes, no, yes], "jam": [no, yes, yes]}), [[0, 1, 2]])
