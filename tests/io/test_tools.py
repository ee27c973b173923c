"""Each row of the manual's table of survey tools, on an invented file in the tool's form."""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest

from sklearn_setoe.io import read_comparisons

NAMES = ["fig", "kiwi", "lime", "pear", "plum", "yam"]
# Anchor, left and right, and the position of the chosen one.
TRIALS = [(0, 1, 2, 0), (1, 3, 4, 1), (2, 5, 0, 0), (3, 0, 5, 1), (4, 2, 1, 0), (5, 4, 3, 1)]
NUMBERED = [[str(i) for i in (a, (b, c)[k], (c, b)[k])] for a, b, c, k in TRIALS]
NAMED = [[NAMES[int(i)] for i in row] for row in NUMBERED]


def each(line, *above, below=()):
    """Write a line for each trial, from the names a, b, c, the chosen one w, and its position k."""
    rows = [
        line.format(
            n=n,
            a=NAMES[a],
            b=NAMES[b],
            c=NAMES[c],
            w=NAMES[(b, c)[k]],
            k=k,
            key=("left", "right")[k],
        )
        for n, (a, b, c, k) in enumerate(TRIALS)
    ]
    return "\r\n".join([*above, *rows, *below]) + "\r\n"


def next_json():
    def query(*shown):
        labels = zip(["center", "left", "right"], shown, strict=True)
        targets = [{"label": k, "target_id": i, "primary_description": NAMES[i]} for k, i in labels]
        return {"target_indices": targets, "alg_label": "Test"}

    answered = [query(a, b, c) | {"target_winner": float((b, c)[k])} for a, b, c, k in TRIALS]
    return json.dumps({"participant_responses": {"p1": [*answered, query(0, 1, 2)]}})


def salmon_json():
    return json.dumps(
        [
            {
                "head": a,
                "left": b,
                "right": c,
                "winner": (b, c)[k],
                "loser": (c, b)[k],
                "puid": "p1",
            }
            for a, b, c, k in TRIALS
        ]
    )


def jspsych_json():
    trials = [
        {"stimulus": NAMES[a], "choices": [NAMES[b], NAMES[c]], "response": k}
        for a, b, c, k in TRIALS
    ]
    others = [
        {"stimulus": "+", "response": None},
        {"stimulus": "Agree?", "choices": ["Yes", "No"], "response": 0},
    ]
    return json.dumps([trial | {"subject": "p1"} for trial in [*others, *trials]])


def zipped_on_a_mac():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("answers.csv", each("{a},{b},{c},{w}", "center,left,right,answer"))
        archive.writestr("__MACOSX/._answers.csv", b"\0\5\26\7")
    return file.getvalue()


# For each tool, the files that it writes with their answers and the number of rows left out.
FILES = {
    "NEXT, JSON": [(next_json(), NAMED, 1)],
    "NEXT, CSV": [
        (
            each(
                "{n},p1,{a},{b},{c},{w}",
                ",participant_uid,target_center,target_left,target_right,target_winner",
            ),
            NAMED,
            0,
        ),
    ],
    "Salmon": [(salmon_json(), NUMBERED, 0)],
    "tripletTools": [
        (
            each(
                '"{n}",1,2,3,"p1","{a}","{b}","{c}","{w}"',
                '"","head","winner","loser","worker_id","Center","Left","Right","Answer"',
            ),
            NAMED,
            0,
        ),
    ],
    "jsPsych": [
        (jspsych_json(), NAMED, 2),
        (
            each(
                '"html-button-response","{a}","[""{b}"",""{c}""]","{k}","p1"',
                '"trial_type","stimulus","choices","response","subject"',
                '"preload","","","","p1"',
                '"html-keyboard-response","<p style=""a:b;c:d"">Hello,\nyou</p>",""," ","p1"',
                '"html-button-response","Ready?","[""Continue""]","0","p1"',
                below=[
                    '"html-button-response","fig","[""kiwi"",""yam""]","null","p1"',
                    '"html-keyboard-response","fig","[""kiwi"",""yam""]","enter","p1"',
                ],
            ),
            NAMED,
            5,
        ),
    ],
    "PsychoPy": [
        (
            each(
                "{a},{b},{c},{n},{key},p1,",
                "\ufefftarget,left_image,right_image,trials.thisN,key_resp.keys,participant,",
                ",,,,,p1,",
                below=["fig,kiwi,yam,6,None,p1,"],
            ),
            NAMED,
            2,
        ),
    ],
    "Qualtrics": [
        (
            each(
                "p1,{a},{b},{c},{w}",
                "ResponseId,top,one,two,Q1",
                'Response ID,top,one,two,"Which is\nmore alike?"',
                ",".join(
                    f'"{{""ImportId"":""{name}""}}"'
                    for name in ["_recordId", "top", "one", "two", "QID1"]
                ),
            ),
            NAMED,
            0,
        ),
    ],
    "MTurk": [
        (
            each(
                '"h{n}","words;taste;","p1","{a}","{b}","{c}","{key}"',
                '"HITId","Keywords","WorkerId","Input.top","Input.left","Input.right","Answer.choice","Approve","Reject"',
            ),
            NAMED,
            0,
        ),
    ],
    "MLDS, quadruples": [
        ('"resp" "S1" "S2" "S3" "S4"\n"1" 1 1 2 3 6\n"2" 0 1 4 5 6\n', [[*"1236"], [*"5614"]], 0),
    ],
    "MLDS, triads": [("resp,S1,S2,S3\n1,1,2,5\n0,1,4,5\nNA,2,3,4\n", [[*"215"], [*"451"]], 1)],
    "A zip made on a Mac": [(zipped_on_a_mac(), NAMED, 0)],
}


def calls_in_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "files.rst").read_text("utf-8")
    rows = re.findall(r"\* - ([^\n]+)\n +- ``read_comparisons\(path(.*?)\)``", page, re.DOTALL)
    return {tool: eval(f"dict({arguments.lstrip(',')})") for tool, arguments in rows}


def test_the_manual_lists_these_tools():
    assert list(calls_in_the_manual()) == list(FILES)


@pytest.mark.filterwarnings("ignore::sklearn_setoe.io.LeftOutWarning")
@pytest.mark.parametrize("tool", FILES)
def test_the_call_in_the_manual_reads_the_export(saved, tool):
    arguments = calls_in_the_manual()[tool]
    for content, expected, n_left_out in FILES[tool]:
        data = read_comparisons(saved(content, "export"), **arguments)
        assert data.names[data.triplets].tolist() == expected
        assert sum(data.summary().left_out.values()) == n_left_out
        if "participant" in arguments:
            assert set(data.metadata["participant"]) == {"p1"}


@pytest.mark.parametrize(("tool", "column"), [("MTurk", "Answer.choice"), ("jsPsych", "choices")])
def test_without_columns_an_export_is_refused_with_its_header(saved, tool, column):
    with pytest.raises(ValueError, match=f"'{column}'.*columns"):
        read_comparisons(saved(FILES[tool][-1][0]))
