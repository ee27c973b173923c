"""A file as people save it reads like the clean one, or says what is unclear."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score

from sklearn_setoe import Comparisons, SetOrdinalEmbedding
from sklearn_setoe.datasets import get_data_home
from sklearn_setoe.io import LeftOutWarning, read_comparisons, read_sets

CLEAN = "anchor,closer,farther,who,rt\n007,7,NA,01,1.5\n7,NA,é,1,2\né,007,7,01,3\n"
ANSWERS = [["007", "7", "NA"], ["7", "NA", "é"], ["é", "007", "7"]]
HEADER, *BODY = CLEAN.splitlines()


def answers(data):
    return data.to_frame()[["anchor", "closer", "farther"]].to_numpy().tolist()


def lines(*rows):
    return "\n".join(rows) + "\n"


def numbered(sep=","):
    return [f'"{i + 1}"{sep}{row.replace(",", sep)}' for i, row in enumerate(BODY)]


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "a decomposed accent": CLEAN.replace("é", "e\u0301", 1),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "quoted": lines(*('"' + row.replace(",", '","') + '"' for row in [HEADER, *BODY])),
    "title": "Study 2, wave 1\n\nExported today,,,,\n" + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": lines("", HEADER, "", BODY[0], ",,,,", "  ", *BODY[1:], ",,,,", ""),
    "empty columns": lines(*(f",{row},," for row in [HEADER, *BODY])),
    "trailing separators": lines(HEADER, *(row + "," for row in BODY)),
    "R's write.csv": lines('"",' + HEADER, *numbered()),
    "R's write.table": lines(HEADER.replace(",", " "), *numbered(" ")),
    "pasted from Markdown": "```csv\n" + CLEAN + "```\n",
    "two files joined": lines(HEADER, BODY[0], HEADER, *BODY[1:]),
    "letter case": CLEAN.replace("anchor,closer,farther", "ANCHOR, Closer ,Further"),
    "Salmon's names": CLEAN.replace("anchor,closer,farther", "head,winner,loser"),
    "another order": lines(*(",".join(row.split(",")[::-1]) for row in [HEADER, *BODY])),
    "sides": lines(
        "Center,Left,Right,Answer,who,rt",
        "007,NA,7,7,01,1.5",
        "7,NA,é,NA,1,2",
        "é,7,007,007,01,3",
    ),
    "side words": lines(
        "Center,Left,Right,Answer,who,rt",
        "007,NA,7,Right,01,1.5",
        "7,NA,é,left,1,2",
        "é,7,007,R,01,3",
    ),
}


def assert_clean(data):
    assert answers(data) == ANSWERS
    assert data.sets == [["007"], ["7"], ["NA"], ["é"]]
    assert {k: v.tolist() for k, v in data.metadata.items()} == {
        "who": ["01", "1", "01"],
        "rt": [1.5, 2, 3],
    }


@pytest.mark.parametrize("way", SAVED_AS)
def test_text_reads_like_the_clean_file(saved, way):
    assert_clean(read_comparisons(saved(SAVED_AS[way])))


def clean_frame():
    return pd.read_csv(io.StringIO(CLEAN), dtype=str, na_filter=False).astype({"rt": float})


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.zip", "a.csv.bz2", "a.xlsx"])
def test_compressed_files_and_workbooks(tmp_path, name):
    if name.endswith("xlsx"):
        clean_frame().to_excel(tmp_path / name, startrow=2, startcol=1)
    else:
        clean_frame().to_csv(tmp_path / name)
    assert_clean(read_comparisons(tmp_path / name))


def test_frames_and_file_objects():
    frame = clean_frame().set_axis([9, 9, 4])
    for source in (
        frame,
        frame.astype("category"),
        io.StringIO(CLEAN),
        io.BytesIO(CLEAN.encode()),
    ):
        assert_clean(read_comparisons(source))
    titled = pd.read_csv(io.StringIO("Study 2,,,,\n" + CLEAN), dtype=str, na_filter=False)
    assert_clean(read_comparisons(titled))
    assert frame.equals(clean_frame().set_axis([9, 9, 4]))


def test_a_workbook_of_several_tables_needs_a_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        clean_frame()[:1].to_excel(book, sheet_name="pilot")
        clean_frame().to_excel(book, sheet_name="main")
    with pytest.raises(ValueError, match=r"2 sheets.*sheet="):
        read_comparisons(tmp_path / "a.xlsx")
    assert_clean(read_comparisons(tmp_path / "a.xlsx", sheet="main"))


def test_another_encoding_is_named(saved):
    path = saved(CLEAN.encode("cp1252"))
    with pytest.raises(ValueError, match=r"not utf-8 text.*encoding="):
        read_comparisons(path)
    assert_clean(read_comparisons(path, encoding="cp1252"))


@pytest.mark.parametrize(
    "text",
    [
        "1,2,10\n10,1,2\n",
        "1 2 10\n\n10 1 2",
        "Pilot\n1;2;10\n10;1;2\n",
        '"","V1","V2","V3"\n"1",1,2,10\n"2",10,1,2\n',
        "{0} {1} {2}\n{2} {0} {1}".format(*(f"{number:.18e}" for number in (1, 2, 10))),
        "head,winner,loser\n1,2.0,10.0\n10,1.0,2.0\n",
    ],
)
def test_a_one_based_file_gains_no_item(saved, text):
    data = read_comparisons(saved(text))
    assert answers(data) == [["1", "2", "10"], ["10", "1", "2"]]
    assert SetOrdinalEmbedding().fit(data).items_.tolist() == ["1", "2", "10"]


@pytest.mark.parametrize("header", ["", "head,winner,loser\n"])
@pytest.mark.parametrize("times", [2, 20_000])
def test_a_column_of_nothing_but_numbers_keeps_its_zeros(saved, header, times):
    data = read_comparisons(saved(header + "007,1,1e3\n7,1e3,01\n" * times))
    assert answers(data) == [["007", "1", "1e3"], ["7", "1e3", "01"]] * times


@pytest.mark.parametrize("way", SAVED_AS)
def test_long_files_read_like_short_ones(saved, monkeypatch, way):
    monkeypatch.setattr("sklearn_setoe.io._delimited._SAMPLE_BYTES", 4)
    monkeypatch.setattr("sklearn_setoe.io._delimited._ROWS_AT_ONCE", 1)
    monkeypatch.setattr("sklearn_setoe.io._delimited._has_few_values", lambda cells: cells.name % 2)
    assert_clean(read_comparisons(saved(SAVED_AS[way])))


def test_a_long_name_below_short_ones_is_read_whole(saved):
    data = read_comparisons(saved("a,b,c\n" * 300 + "a,stimulus1,stimulus2\n"))
    assert data.names.tolist() == ["a", "b", "c", "stimulus1", "stimulus2"]


def test_a_cell_of_several_lines_may_lie_where_a_long_file_is_cut(monkeypatch):
    monkeypatch.setattr("sklearn_setoe.io._delimited._SAMPLE_BYTES", 4)
    monkeypatch.setattr("sklearn_setoe.io._delimited._ROWS_AT_ONCE", 0)
    data = read('head,winner,loser,note / a,b,c,ok / b,c,a,"two / lines" / c,a,b,ok')
    assert data.metadata["note"].tolist() == ["ok", "two\nlines", "ok"]


@pytest.mark.parametrize("row", [2**18 - 1, 2**18, 2**18 + 1])
def test_an_extra_cell_is_found_where_the_parser_starts_a_new_chunk(saved, row):
    with pytest.raises(ValueError, match=f"line {row + 1}"):
        read_comparisons(saved("a,b,c\n" * row + "a,b,jr,c\n" + "a,b,c\n" * 9))


def test_the_caller_names_columns_codes_and_separator(saved):
    path = saved("b:pick:ref:a:n\ny:2:x:z:3\nx:1:y:z:1\n")
    roles = {"anchor": "Ref", "left": "a", "right": "b", "answer": "pick", "weight": "n"}
    data = read_comparisons(path, columns=roles, sides=(1, 2), sep=":")
    assert (answers(data), data.weights.tolist()) == (
        [["x", "y", "z"], ["y", "z", "x"]],
        [3, 1],
    )
    by_position = read_comparisons(saved("1,2,3,p\n2,3,1,q\n"), columns=[2, 0, 1])
    assert answers(by_position) == [["3", "1", "2"], ["1", "2", "3"]]
    assert len(read_comparisons(saved("i,j,k\n1,2,3\n"), header=False)) == 2


def test_unanswered_rows_and_checks_are_reported_and_kept(saved):
    text = lines(
        "center,left,right,answer,who",
        "a,b,c,b,p",
        "a,b,x,,p",
        "",
        "a,a,y,a,q",
        "b,c,a,NA,q",
    )
    with pytest.warns(LeftOutWarning, match="2 unanswered, 1 attention checks"):
        data = read_comparisons(saved(text))
    assert (answers(data), data.names.tolist()) == ([["a", "b", "c"]], ["a", "b", "c"])
    assert data.left_out["unanswered"].index.tolist() == [3, 6]
    assert data.left_out["attention checks"]["who"].tolist() == ["q"]
    assert (data + data).summary().left_out == {"unanswered": 4, "attention checks": 2}


def test_names_that_differ_only_in_case_are_pointed_out(saved):
    with pytest.warns(UserWarning, match="'Cat' and 'cat' differ only in letter case"):
        read_comparisons(saved("anchor,closer,farther\ncat,dog,car\ndog,Cat,car\n"))
    with pytest.warns(UserWarning, match="'soup' and 'SOUP.' differ"):
        read_sets(saved("set,item\nsoup,leek\nSOUP.,salt\n"))


def test_a_word_for_missing_leaves_a_column_numeric(saved):
    data = read_comparisons(saved(CLEAN.replace("1.5", "n/a")))
    np.testing.assert_array_equal(data.metadata["rt"], [np.nan, 2, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("i,j,k\n1,2,3\n2,3,1\n", r"line 1: \['i', 'j', 'k'\] looks like a header"),
        ("ref,one,two\na,b,c\nb,c,a\n", "line 1.*looks like a header"),
        ("1,2,0.5\n2,3,1\n", "line 1.*like rated pairs"),
        ("anchor,left,right\na,b,c\n", "line 1.*looks like a header"),
        ("\n1,2,3,1\n2,3,1,0\n", "line 2.*neither 3 bare columns"),
        (
            "center,left,right,answer\na,b,c,b\n\na,b,c,d\n",
            "line 4: the answer 'd' is neither",
        ),
        ("center,left,right,answer\n1,2,3,2\n2,3,4,1\n", "line 3.*sides="),
        ("anchor,closer,farther\na,b,c\n,b,c\n", "line 3.*is empty"),
        ("anchor,closer,farther\na,b,c\na,b, jr,c\n", "line 3: 'c' stands beyond"),
        ("anchor,closer,farther\n" + "a,b,c\n" * 300 + "a,b,c,d\n", "line 302"),
        ("anchor,closer,closer,farther\na,b,c,d\n", "two columns are called 'closer'"),
        (
            "anchor,closer,farther,answer_weight\na,b,c,many\n",
            "line 2: 'many' is not a weight",
        ),
        ("anchor,closer,farther\na,,\n", r"no answer to fit \(1 unanswered\)"),
        ("anchor,closer,farther\n", "no row of data"),
        ("", "no row of data"),
    ],
)
def test_an_ambiguous_file_names_the_line_and_the_cause(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_comparisons(saved(text))


def test_a_column_of_screens_groups_rows_only_if_they_are_one_question(saved):
    header = "anchor,closer,farther,screen,who"
    assert len(read_comparisons(saved(lines(header, "a,b,c,1,p", "a,b,d,1,p", "b,c,d,2,p")))) == 2
    assert len(read_comparisons(saved(lines(header, "a,b,c,1,p", "a,b,d,1,q", "b,c,d,2,p")))) == 3
    path = saved(lines(header, "a,b,c,1,p", "c,b,d,1,p", "b,c,d,2,p"))
    assert len(read_comparisons(path)) == 3
    assert len(read_comparisons(path, columns={"question": "screen"})) == 2


def test_to_frame_reads_back(tmp_path):
    rows = [[0, 1, 2], [0, 1, 3], [3, 2, 1]]
    data = Comparisons(
        None,
        rows,
        [1, 0, -1],
        weights=[1, 2.5, 3],
        question=[8, 8, 4],
        metadata={"rt": [1, 2]},
    )
    data.to_frame().to_csv(tmp_path / "a.csv")
    back = read_comparisons(tmp_path / "a.csv")
    assert len(back) == 2
    assert back.to_frame().astype(str).equals(data.to_frame().astype(str))


def test_a_next_export(saved):
    def query(center, left, right, **more):
        shown = {"right": right, "center": center, "left": left}
        return {"target_indices": [{"label": k, "index": v} for k, v in shown.items()]} | more

    queries = {"p": [query(0, 1, 2, index_winner=2, response_time=1.5), query(1, 2, 3)]}
    path = saved(json.dumps({"meta": {}, "participant_responses": queries}), "next.json")
    with pytest.warns(LeftOutWarning, match="1 unanswered"):
        frame = read_comparisons(path).to_frame()
    assert frame.iloc[0].tolist() == [0, "0", "2", "1", "p", 1.5]
    with pytest.raises(ValueError, match="not an export of NEXT"):
        read_comparisons(saved('{"answers": []}', "other.json"))


def test_metadata_filters_and_groups(toy):
    frame = toy.comparisons.to_frame().assign(who=np.arange(2000) % 4)
    data = read_comparisons(frame, sets=dict(enumerate(toy.sets)))
    assert len(data[data.metadata["who"] == 3]) == 500
    est, who = SetOrdinalEmbedding(random_state=0), data.metadata["who"]
    assert cross_val_score(est, data, groups=who, cv=GroupKFold(2)).min() > 0.87


@pytest.mark.filterwarnings("ignore::sklearn_setoe.io.LeftOutWarning")
@pytest.mark.parametrize(
    ("name", "n_questions", "n_triplets", "n_items", "left_out"),
    [
        ("alien_eggs/responses.csv", 17_611, 17_611, 300, {}),
        ("alien_eggs/salmon_responses.csv", 1000, 1000, 30, {}),
        ("alien_eggs/next_first5.json", 250, 250, 30, {}),
        (
            "cfd_faces/cfd36_triplets_individual.csv",
            37_234,
            37_234,
            36,
            {"attention checks": 2234},
        ),
        ("food100/triplets.csv.gz", 15_320, 250_320, 100, {}),
    ],
)
def test_real_exports(name, n_questions, n_triplets, n_items, left_out):
    if not (path := get_data_home() / name).exists():
        pytest.skip(f"{name} is not in the data home")
    found = read_comparisons(path).summary()
    assert (found.n_questions, found.n_triplets) == (n_questions, n_triplets)
    assert (found.n_items, found.left_out) == (n_items, left_out)


def test_the_reader_and_the_fetcher_agree(eggs):
    assert answers(read_comparisons(eggs.path)) == answers(eggs.comparisons)


def read(text, **options):
    """Read a table whose lines are separated by slashes."""
    return read_comparisons(io.StringIO(text.replace(" / ", "\n")), **options)


def test_positions_are_never_taken_for_a_header():
    rows = ["3,4,0", "4,3,1", "0,2,1", "1,3,4", "2,0,4", "0,1,2"]
    for order in (rows, rows[::-1]):
        assert answers(read(lines(*order), columns=[0, 1, 2])) == [r.split(",") for r in order]
    for header in (",0,1,2 / 0,", "anchor,closer,farther / "):
        assert answers(read(header + "a,b,c", columns=[0, 2, 1])) == [["a", "c", "b"]]


def test_a_whole_number_is_one_name_however_it_is_written():
    data = read("anchor,closer,farther / 1.0,0.5,2.0 / 2.0,1.0,0.5")
    assert answers(data) == [["1", "0.5", "2"], ["2", "1", "0.5"]]
    assert read(
        "head,winner,loser / 1.0,2,0.5", sets={"1.0": [0], 2: [1], 0.5: [2]}
    ).triplets.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("0,1,2 / cat,dog,car / dog,cat,car", "header=True, columns=[0, 1, 2]", 2),
        ("0,1,2 / cat,dog,car / dog,cat,car", "header=False", 3),
        ("0,1,2 / " + "1,2,3 / 3,1,2 / " * 9, "header=True, columns=[0, 1, 2]", 18),
        ("x,y,z / cat,dog,car / dog,cat,car", "header=True, columns=['x', 'y', 'z']", 2),
        ("rose,lily,7 / rose,musk,2 / lily,musk,3", "kind='similarity'", 3),
        ("rose,lily,7 / rose,musk,2 / lily,musk,3", "columns={'shown': [0, 1, 2]}", 3),
        ("".join(f"{i + 9},{i + 10},{i % 7} / " for i in range(50)), "kind='distance'", 50),
        ("rose,lily,70% / rose,musk,20% / lily,musk,30%", "kind='similarity'", 3),
        ("1,2,7 / 1,3,2 / 2,3,5 / 1,4,6 / 2,4,7 / 3,4,1", "kind='similarity'", 6),
        ("rose,lily,high / rose,musk,low", "columns={'shown': [0, 1, 2]}", 2),
        ("rose,lily,TRUE / rose,musk,FALSE", "columns={'shown': [0, 1, 2]}", 2),
        ("p1,rose,lily / p2,rose,musk", "columns={'shown': [0, 1, 2]}", 2),
        ("rose,lily,subj_1 / rose,musk,subj_2", "columns={'shown': [0, 1, 2]}", 2),
        ("a,b,gut / b,c,mies / c,a,gut / " * 2, "columns={'shown': [0, 1, 2]}", 6),
        ("head,winner,loser / 1,2,3 / 2,NA,1", "missing=['NA']", 1),
        ("head,winner,loser / 1,2,3 / 2,NA,1", "missing=[]", 2),
        ("a,b,c / b,c,a / a,c,b / x,y,z / c,a,b", "header=False", 5),
        ("a,b;c,d;e / c;d,e,a;b", "sep=','", 2),
        ("center,left,right,answer / a,b,c,b / a,b,c,late", "missing=['late']", 1),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn_setoe.io.LeftOutWarning")
def test_a_refusal_gives_the_argument_that_works(text, arguments, expected):
    with pytest.raises(ValueError, match=r"[Pp]ass") as refusal:
        read(text)
    assert arguments in str(refusal.value)
    assert len(read(text, **eval(f"dict({arguments})"))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" / cat,dog,car / anchor,farther,closer / cat,car,dog", "line 3.*looks like a header"),
        (" / cat,dog,car / head,loser,winner / cat,car,dog", "line 3.*looks like a header"),
        (" / cat,dog,car / dog,cat,car / ref,far,near / cat,car,dog", "line 4.*second header"),
        (',note / a,b,c,"fine / b,c,a,ok / c,a,b,5" tall', "line 2: a quote"),
        (',note / a,b,c,"fine / b,c,a,ok"', "line 2: a quote"),
        (',note / a,b,c,"fine / b,c,a,ok', "never closed"),
        (',note / a,b,c,"two / lines" / ,b,c,', "line 4.*is empty"),
        (',answer_weight / a,b,c,"1,500"', "Write numbers like"),
    ],
)
def test_no_row_is_lost_or_reversed(text, message):
    with pytest.raises(ValueError, match=message):
        read("anchor,closer,farther" + text)


def test_answers_above_a_header_are_no_title():
    with pytest.raises(ValueError, match=r"line 1.*above the header in line 2"):
        read("cat,dog,car / anchor,closer,farther / dog,cat,car")


def test_a_second_header_is_not_an_answer():
    text = "Q1,Q2,Q3 / Top,Near,Far / " + "a,b,c / b,c,a / " * 4
    with pytest.raises(ValueError, match=r"line 2.*second header"):
        read(text, columns=["Q1", "Q2", "Q3"])
    assert len(read(text, columns=["Q1", "Q2", "Q3"], header=True)) == 9


@pytest.mark.parametrize("people", [("7", "007"), ("1.1", "1.10"), ("1000", "1e3")])
def test_participants_stay_apart_wherever_they_stand(people):
    text = "head,winner,loser,participant,id / " + f"a,b,c,x,{people[0]} / " * 300
    data = read(text + f"a,b,c,x,{people[1]}", participant="id")
    assert set(data.metadata["participant"]) == set(people)
    assert set(data.metadata["participant_3"]) == {"x"}


def test_decimal_commas_beside_tabs():
    data = read("anchor\tcloser\tfarther\tanswer_weight\trt / a\tb\tc\t0,5\t1,25")
    assert (data.weights.tolist(), data.metadata["rt"].tolist()) == ([0.5], [1.25])


def test_open_workbooks_and_zips(saved):
    workbook, packed = io.BytesIO(), io.BytesIO()
    clean_frame().to_excel(workbook)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("study/answers.csv", CLEAN)
    with saved(packed.getvalue(), "a.zip").open("rb") as file:
        for source in (io.BytesIO(workbook.getvalue()), file, zipfile.ZipFile(packed)):
            assert_clean(read_comparisons(source))
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("more.csv", CLEAN)
    with pytest.raises(ValueError, match=r"2 files.*open\(name\)"):
        read_comparisons(saved(packed.getvalue(), "b.zip"))
    with pytest.raises(ValueError, match=r"cannot be read as a workbook.*\.xlsx"):
        read_comparisons(saved(b"\xd0\xcf\x11\xe0 and no more", "a.xls"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf_16_is_named(saved, encoding):
    path = saved(CLEAN.replace("é", "e").encode(encoding))
    for wrong in ("utf-8", "cp1252"):
        with pytest.raises(ValueError, match=r"encoding=.*'utf-16'"):
            read_comparisons(path, encoding=wrong)
    assert len(read_comparisons(path, encoding="utf-16")) == 3


@pytest.mark.parametrize(
    "text",
    [
        "X3,X1,X2 / X2,X1,X3 / X1,X2,X3 / X3,X2,X1",
        "X1,X2,X3 / X3,X2,X1",
        "left,arm,leg / arm,right,leg / leg,center,arm / foot,reference,answer / arm,foot,leg",
        "egg,egg rice,rice / rice,egg,rice cake / cake,rice,egg / egg,cake,rice",
    ],
)
@pytest.mark.parametrize("header", ["", "head,winner,loser / "])
def test_names_that_look_like_headings_or_lists(text, header):
    assert answers(read(header + text)) == [row.split(",") for row in text.split(" / ")]


@pytest.mark.parametrize("sep", ";/")
def test_options_in_one_cell_that_are_never_anchors(sep):
    data = read(f"s,c,r / x,b{sep}c,b / y,d{sep}e,e", columns=["s", "c", "r"])
    assert answers(data) == [["x", "b", "c"], ["y", "e", "d"]]


def test_the_answer_that_pandas_took_for_a_header_is_not_lost():
    text = "0,2,1\n1,2,0\n2,0,1\n"
    with pytest.raises(ValueError, match="header=None"):
        read_comparisons(pd.read_csv(io.StringIO(text)), columns=[0, 1, 2])
    frame = pd.read_csv(io.StringIO(text), header=None)
    assert len(read_comparisons(frame, columns=[0, 1, 2])) == 3


def test_numbers_that_differ_in_final_zeros_are_pointed_out():
    with pytest.warns(UserWarning, match="'0.5' and '0.50' differ"):
        read("head,winner,loser / 1,0.50,2 / 2,1,0.5")


def test_the_wording_of_a_question_is_no_id():
    assert len(read("head,winner,loser,question / a,b,c,Closer? / a,b,d,Closer?")) == 2


def test_large_and_shuffled_questions_read_back():
    rows = np.random.default_rng(0).random((40, 9)).argsort()
    triplets = Comparisons(None, rows[:, :3], question=np.arange(40) // 20)
    assert len(read_comparisons(triplets.to_frame())) == 2
    quadruples = Comparisons(None, rows[:, :4], question=np.arange(40) // 2)
    assert len(read_comparisons(quadruples.to_frame().sample(frac=1, random_state=0))) == 20
