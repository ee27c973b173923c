"""participant_report."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.datasets import fetch_faces, get_data_home
from sklearn_setoe.inspection import participant_report
from sklearn_setoe.io import LeftOutWarning, read_comparisons

from helpers import KINDS_OF_PEOPLE, people_study

EST = SetOrdinalEmbedding(random_state=0)


@pytest.mark.parametrize(("kind", "each"), [("triplet", 300), ("rating", 80)])
def test_verdicts(kind, each):
    report = participant_report(EST, people_study(kind, each))
    assert (report.verdict == KINDS_OF_PEOPLE).mean() >= 0.95
    assert (report.n_answers == each).all()
    means = report.groupby("verdict").mean()
    assert means.own_agreement["guessing"] == pytest.approx(0.5, abs=0.05)
    assert means.own_agreement["different"] > means.group_agreement["different"] + 0.05


def test_failed_checks_are_counted_by_person():
    rows = ["Who,Center,Left,Right,Answer", "7,a,a,b,b", "7,a,b,a,b", "8,a,b,a,a", "8,a,b,b,b"]
    rows += [f"{7 + i % 2},a,b,x{i},b" for i in range(12)]
    with pytest.warns(LeftOutWarning):
        data = read_comparisons(StringIO("\n".join(rows)), participant="Who")
    assert participant_report(EST, data).failed_checks.to_dict() == {7: 2, 8: 0}
    data.left_out["attention checks"].pop("participant")
    assert participant_report(EST, data).failed_checks.isna().all()


def test_a_twin_is_not_the_odd_one_out():
    table = pd.DataFrame([list(row) for row in ["aaba", "aabb", "abcc"]], columns=list("wxyz"))
    with pytest.warns(LeftOutWarning):
        data = read_comparisons(table, kind="odd_one_out", columns=list("wxyz"))
    assert data.left_out["attention checks"].failed_check.tolist() == [True, False]


def test_participants_must_be_known():
    with pytest.raises(ValueError, match="participant_report needs to know who"):
        participant_report(EST, Comparisons(None, [[0, 1, 2]]))


@pytest.mark.skipif(not (get_data_home() / "cfd_faces").exists(), reason="not in the data home")
def test_faces():
    faces = fetch_faces(download_if_missing=False)
    assert (len(faces.train), len(faces.test)) == (29_657, 7_577)
    assert len(faces.comparisons.left_out["attention checks"]) == 2234
    est = SetOrdinalEmbedding(8, individual=True, random_state=0).fit(faces.train)
    assert len(np.unique(est.participants_)) == 39
    assert est.score(faces.test) >= 0.765
