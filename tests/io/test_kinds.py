"""Every kind of question reads from its own file, and back from to_frame."""

import io

import numpy as np
import pandas as pd
import pytest

from sklearn_setoe import Comparisons
from sklearn_setoe.io import LeftOutWarning, read_comparisons


def read(text, **options):
    """Read a table whose lines are separated by slashes."""
    return read_comparisons(io.StringIO(text.replace(" / ", "\n")), **options)


def questions(data):
    """Spell out each question's triplets, whose names are single letters or digits."""
    rows = ["".join(row) for row in data.names[data.triplets]]
    return [
        " ".join(sorted(row for row, q in zip(rows, data.question, strict=True) if q == one))
        for one in dict.fromkeys(data.question)
    ]


SHOWN, LISTED = ["p", "q", "r", "said"], ["p", "options", "said"]
KINDS = [
    ("triplet", "p,q,r,said / a,b,c,c / b,c,a,c", {"columns": SHOWN}, ["acb", "bca"]),
    ("triplet", "p,q,r,said / a,b,c,r / b,c,a,q", {"columns": SHOWN}, ["acb", "bca"]),
    (
        "triplet",
        "p,q,r,said / a,b,c,2.0 / b,c,a,1",
        {"columns": SHOWN, "sides": (1, 2)},
        ["acb", "bca"],
    ),
    (
        "triplet",
        "p,right,left,said / a,b,c,left",
        {"columns": ["p", "right", "left", "said"]},
        ["acb"],
    ),
    (
        "triplet",
        "p;options;said / a;['b', 'c'];1 / b;['c', 'a'];0",
        {"columns": LISTED},
        ["acb", "bca"],
    ),
    (
        "triplet",
        "p;options;said / a;['b', 'c'];c / b;['c', 'a'];c",
        {"columns": LISTED},
        ["acb", "bca"],
    ),
    ("triplet", "p;options;said / 2;[1 0];1 / 0;[2 1];0", {"columns": LISTED}, ["201", "021"]),
    (
        "triplet",
        "p,options,said / a,b|c,c / b,c|a,c / c,a|b,a",
        {"columns": LISTED},
        ["acb", "bca", "cab"],
    ),
    (
        "triplet",
        "p,options,said / a,x+y,2",
        {"columns": LISTED, "sides": (1, 2), "item_sep": "+"},
        ["ayx"],
    ),
    ("quadruple", "0,1,2,3 / 0,2,1,3", {}, ["0123", "0213"]),
    (
        "quadruple",
        "i,j,k,l,first_closer / 0,1,2,3,1 / 0,3,1,2,0",
        {"sides": (1, 0)},
        ["0123", "1203"],
    ),
    ("quadruple", "s;t;u / [1, 2];[3, 4];1", {"columns": ["s", "t", "u"]}, ["3412"]),
    ("odd_one_out", "p,q,r,odd / a,b,c,a / b,c,d,d", {}, ["bca cba", "bcd cbd"]),
    (
        "odd_one_out",
        "a,b,c,odd / a,b,c,a / b,c,d,d",
        {"columns": [*"abc", "odd"]},
        ["bca cba", "bcd cbd"],
    ),
    ("odd_one_out", "p,q,r,said / a,b,c,2", {"columns": SHOWN, "sides": (1, 2, 3)}, ["acb cab"]),
    ("odd_one_out", "first,second,odd / 1,2,3", {}, ["123 213"]),
    (
        "odd_one_out",
        "s;t / [1, 2, 3];0 / [1, 2, 3, 4];3",
        {"columns": ["s", "t"]},
        ["231 321", "124 134 214 234 314 324"],
    ),
    ("most_central", "p,q,r,said / a,b,c,b", {"columns": SHOWN}, ["abc cba"]),
    (
        "selection",
        "p;options;said / a;['b', 'c', 'd'];['b', 'd'] / b;['a', 'c'];c",
        {"columns": LISTED},
        ["abc adc", "bca"],
    ),
    (
        "selection",
        "p;options;said / a;['b', 'c', 'd'];[0, 2] / b;['a', 'c'];1",
        {"columns": LISTED},
        ["abc adc", "bca"],
    ),
    (
        "selection",
        "p,near,far / a,b,c d / b,c d,a / c,a,b / d,a,b",
        {"columns": ["p", "near", "far"]},
        ["abc abd", "bca bda", "cab", "dab"],
    ),
    ("selection", "p,q,r,s,t,u / a,b,c,d,d,b", {"columns": [*"pqrs", ["t", "u"]]}, ["abc adc"]),
    ("selection", "p,q,r,s,t,u,v / a,b,c,d,1,0,1", {"columns": [*"pqrs", [*"tuv"]]}, ["abc adc"]),
    ("selection", 'p;options;said / a;["b","","c","d"];2', {"columns": LISTED}, ["acb acd"]),
    ("triplet", "p,q,r,s,t / a,b,c,false,true", {"columns": [*"pqr", [*"st"]]}, ["acb"]),
    ("triplet", "p;q;r;said / a;b;c;2,00", {"columns": SHOWN, "sides": (1, 2)}, ["acb"]),
    ("triplet", "p;options;said / a;c('b', 'c');1", {"columns": LISTED}, ["acb"]),
    ("triplet", "# head loser winner rt / 1 2 3 0.5", {}, ["132"]),
    ("quadruple", "resp,S1,S2,S3,S4 / 0,1,2,3,5", {"sides": (1, 0)}, ["3512"]),
    (
        "selection",
        "p,near,far / x,b/c,d/e / y,d/b,e/c / z,c/e,b/d",
        {"columns": ["p", "near", "far"]},
        ["xbd xbe xcd xce", "ybc ybe ydc yde", "zcb zcd zeb zed"],
    ),
    ("ranking", "p,q,r,s,t / a,b,c,d,d>b>c", {"columns": [*"pqrst"]}, ["abc adb adc"]),
    (
        "ranking",
        "p,q,r,s,t,u,v / a,b,c,d,2,3,1 / b,a,c,d,,1,",
        {"columns": {"shown": [*"pqrs"], "ranks": [*"tuv"]}},
        ["abc adb adc", "bca bcd"],
    ),
    ("ranking", "top,first,second,third / a,b,c,d / b,d,a,", {}, ["abc abd acd", "bda"]),
    ("ranking", "p;order / a;['b', 'c', 'd']", {"columns": ["p", "order"]}, ["abc abd acd"]),
    (
        "ranking",
        "p;options;said / a;['b', 'c', 'd'];[2, 0, 1]",
        {"columns": LISTED},
        ["abc adb adc"],
    ),
    (
        "ranking",
        "p;options;said / a;['b', 'c', 'd', 'e'];['d', 'b']",
        {"columns": LISTED},
        ["abc abe adb adc ade"],
    ),
]


@pytest.mark.parametrize(("kind", "text", "options", "expected"), KINDS)
def test_each_kind_gives_its_triplets_and_reads_back(kind, text, options, expected):
    data = read(text, kind=kind, **options)
    assert questions(data) == expected
    for again in ("triplet", kind):
        back = read(data.to_frame().to_csv(), kind=again)
        assert back.to_frame().equals(data.to_frame())


def ratings(data):
    frame = data.to_frame()
    pairs = map("-".join, map(sorted, zip(frame["first"], frame["second"], strict=True)))
    return sorted(zip(pairs, frame["distance"], strict=True))


RATED = [("lily-musk", 3), ("lily-rose", 7), ("musk-rose", 2)]


@pytest.mark.parametrize(
    "text",
    [
        "rose,lily,7 / rose,musk,2 / lily,musk,3",
        "# A study, 1 / word 1\tword 2\tmean / rose\tlily\t7,0 / rose\tmusk\t2 / lily\tmusk\t3",
        ",rose,lily,musk / rose,0,7,2 / lily,7,0,3 / musk,2,3,0",
        "odour,rose,lily,musk / musk,2,3,0 / rose,0,7,2 / lily,7,0,3",
        "rose,lily,musk / 0,7,2 / 7,0,3 / 2,3,0",
        "rose,0,7,2 / lily,7,0,3 / musk,2,3,0",
        "rose lily musk / rose 0 7 2 / lily 7 0 3 / musk 2 3 0",
        ",rose,lily,musk / rose,-,, / lily,7,-, / musk,2,3,-",
        ",rose,lily,musk / rose,0,7,2 / lily,0,0,3 / musk,0,0,0",
    ],
)
def test_rated_pairs_and_matrices(text):
    assert ratings(read(text, kind="distance")) == RATED
    data = read(text, kind="similarity")
    assert ratings(data) == [(pair, -rating) for pair, rating in RATED]
    for kind in ("triplet", "distance", "similarity"):
        assert read(data.to_frame().to_csv(), kind=kind).to_frame().equals(data.to_frame())


def test_a_matrix_in_memory_or_without_names():
    matrix = np.array([[0, 7, 2, 1], [7, 0, 3, 4], [2, 3, 0, 5], [1, 4, 5, 0]])
    expected = [("0-1", 7), ("0-2", 2), ("0-3", 1), ("1-2", 3), ("1-3", 4), ("2-3", 5)]
    frame = pd.DataFrame(matrix)
    assert ratings(read_comparisons(frame, kind="distance")) == expected
    for index, header in [(True, True), (False, True), (False, False)]:
        assert ratings(read(frame.to_csv(index=index, header=header), kind="distance")) == expected
    named = pd.DataFrame(matrix[:3, :3], *[["rose", "lily", "musk"]] * 2)
    assert ratings(read_comparisons(named.iloc[::-1], kind="distance")) == RATED
    from_r = '"","X1","X2","X3" / "1",0,7,2 / "2",6,0,3 / "3",2,4,0'
    both_ways = [("1-2", 6), ("1-2", 7), ("1-3", 2), ("1-3", 2), ("2-3", 3), ("2-3", 4)]
    assert ratings(read(from_r, kind="distance")) == both_ways


STUDIES = {
    "grids": lambda rows, **more: Comparisons.from_selections(
        None, rows[:, 0], rows[:, 1:3], rows[:, 3:], **more
    ),
    "rankings": lambda rows, **more: Comparisons.from_rankings(
        None, rows[:, 0], rows[:, 1:], **more
    ),
    "odd ones": lambda rows, **more: Comparisons.from_odd_one_out(None, rows, choice=1, **more),
    "central ones": lambda rows, **more: Comparisons.from_most_central(
        None, rows, choice=1, **more
    ),
    "votes": lambda rows, **more: Comparisons.from_votes(None, rows[:, :3], rows[:, 2:], **more),
    "quadruples": lambda rows, **more: Comparisons(None, rows[:, :4], rows[:, 4] % 3 - 1, **more),
    "checks": lambda rows, **more: Comparisons(None, rows[:, [0, 0, 1]], **more),
    "similarities": lambda rows, **more: Comparisons.from_distances(
        None, rows[:, :2], rows[:, 2] / 7, similarity=True, **more
    ),
    "ratings": lambda rows, **more: Comparisons.from_distances(
        None, rows[:, :2], rows[:, 2] / 7, **more
    ),
}


@pytest.mark.parametrize("study", STUDIES)
def test_to_frame_reads_back_whole_even_shuffled_and_numbered(study):
    rng = np.random.default_rng(0)
    rows = np.array([rng.permutation(12)[:5] for _ in range(40)])
    metadata = {"participant": ["007", "7"] * 20, "question": rng.random(40), "tie": rows[:, 0]}
    frame = STUDIES[study](rows, weights=rng.random(40), metadata=metadata).to_frame()
    for source in (frame, io.StringIO(frame.to_csv(index=False))):
        assert read_comparisons(source).to_frame().astype(str).equals(frame.astype(str))

    shuffled = frame.sample(frac=1, random_state=0)
    back = read_comparisons(shuffled.assign(row=np.arange(len(frame))))
    assert len(back) == 40
    assert (
        back.to_frame()
        .drop(columns="row")
        .astype(str)
        .equals(shuffled.reset_index(drop=True).astype(str))
    )


def test_similarities_read_back_as_similarities():
    frame = Comparisons.from_distances(None, [[0, 1], [1, 2]], [7, 2], similarity=True).to_frame()
    assert frame[["distance", "similarity"]].to_numpy().tolist() == [[-7, 7], [-2, 2]]
    back = read(frame.to_csv())
    assert (back.to_frame()["similarity"].tolist(), back.metadata) == ([7, 2], {})
    assert read(frame.assign(similarity=[1, 3]).to_csv()).metadata["similarity"].tolist() == [1, 3]


def test_questions_of_any_rows_read_back_shuffled():
    rows = np.random.default_rng(0).random((40, 9)).argsort()[:, :3]
    frame = Comparisons(None, rows, question=[f"q{i // 4}" for i in range(40)]).to_frame()
    assert len(read(frame.sample(frac=1, random_state=0).to_csv())) == 10
    text = frame.assign(question=["taste", "look"] * 20).to_csv()
    with pytest.raises(ValueError, match=r"'question': 'question'.*'question': None"):
        read(text)
    assert len(read(text, columns={"question": "question"})) == 2
    assert len(read(text, columns={"question": None})) == 40


def test_screens_that_start_anew_for_each_person_are_still_questions():
    text = "screen,anchor,closer,farther,worker / 1,a,b,c,p / 1,a,b,d,p / 1,b,a,c,q / 1,b,a,d,q"
    assert questions(read(text)) == ["abc abd", "bac bad"]


def test_a_column_that_may_or_may_not_part_a_question_is_refused():
    text = "question,anchor,closer,farther,n / 1,a,b,c,1 / 1,a,b,d,2 / 2,b,a,c,1 / 2,b,a,d,2"
    with pytest.raises(ValueError, match=r"participant='n'.*'question': 'question'.*None"):
        read(text)
    assert len(read(text, participant="n")) == len(read(text, columns={"question": None})) == 4
    data = read(text, columns={"question": "question"})
    assert (questions(data), data.metadata["n"].tolist()) == (["abc abd", "bac bad"], [(1, 2)] * 2)


def test_rows_of_each_kind_that_are_left_out():
    text = "p,q,r,said / a,b,c,a / a,b,c,late / ,,,ok / a,a,c,c / b,c,d,b"
    with pytest.warns(LeftOutWarning, match="1 unanswered, 1 attention checks, 1 other trials"):
        assert len(read(text, kind="odd_one_out", columns=SHOWN, missing=["late"])) == 2
    with pytest.warns(LeftOutWarning, match="1 unanswered"):
        assert len(read("a,a,0 / a,b,NA / b,c,2 / a,c,1", kind="distance")) == 3


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,c", {"kind": "pair"}, "kind must be one of"),
        ("p,r,said / a,b,c", {"columns": SHOWN}, "no column is called 'q'"),
        (",a,b,c / z,0,1,2 / b,1,0,3 / c,2,3,0", {"kind": "distance"}, r"not \['a', 'z'\]"),
        ("a,b,c", {"sides": (1, 2)}, "sides is given, but no answer"),
        ("i,j,k,l,said / 0,1,2,3,1", {"kind": "quadruple"}, "first pair more alike, second pair"),
        ("p,q,r,said / a,b,c,1", {"kind": "odd_one_out", "columns": SHOWN}, "pass sides="),
        ("p,q,r,said / a,b,c,1", {"kind": "odd_one_out", "sides": (1, 2)}, "3 different codes"),
        ("odd,x,y / a,b,c / b,c,a", {"kind": "odd_one_out"}, "does not say what its columns"),
        ("p;options;said / a;['b', 'c'];2", {"columns": LISTED}, "line 2: the answer '2'"),
        ("p;options;said / a;['b', 'c', 'd'];0", {"columns": LISTED}, "kind='selection'"),
        ("p,q,r,s / a,1,2,3 / b,3,1,2", {"kind": "ranking", "columns": [*"pqrs"]}, "unlike"),
        ("p1,a,b,c / p2,b,c,a", {"kind": "ranking"}, "participant=0"),
        ("p1,a,3 / p1,b,4 / p2,a,5", {"kind": "distance"}, "participant=0"),
        ("0.5,1,2 / 0.4,1,3", {"kind": "distance"}, "unlike"),
        ("a,b,similarity / x,y,2 / y,z,5", {"kind": "distance"}, "Pass kind='similarity'"),
        ("first,second,distance / x,y,2 / y,z,5", {"kind": "similarity"}, "Pass kind='distance'"),
        ("x,y,2 / y,z,5 / x,z,-99", {"kind": "distance"}, r"line 3.*missing=\['-99'\]"),
        ("p,q,r,s,t / a,b,c,2,1", {"kind": "ranking", "columns": [*"pqr", [*"st"]]}, "'ranks'"),
        (
            "p,q,r,s,t / a,b,c,1,1",
            {"kind": "ranking", "columns": {"shown": [*"pqr"], "ranks": [*"st"]}},
            "different numbers",
        ),
        ("r,i,j / 5,1,2 / 4,1,3", {"kind": "distance"}, "Pass columns="),
        ("a,b,1 / a,c,far / b,c,2 / a,d,1", {"kind": "distance"}, "line 2: 'far' is not a rating"),
        (",a,b,c / a,1,.2,.3 / b,.2,1,.4 / c,.3,.4,1", {"kind": "distance"}, "kind='similarity'"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)
