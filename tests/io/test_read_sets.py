"""Tables of sets, long and wide, with and without amounts."""

import io

import pandas as pd
import pytest

from sklearn_setoe import SetOrdinalEmbedding
from sklearn_setoe.io import read_comparisons, read_sets


def lines(*rows):
    return "\n".join(rows) + "\n"


def read(text, **options):
    """Read a table whose lines are separated by slashes."""
    return read_sets(io.StringIO(text.replace(" / ", "\n")), **options).to_dict()


SETS = {"soup": ["leek", "007"], "toast": ["NA"], "tea": ["leek", "7"]}
LONG = "soup,leek\nsoup,007\ntoast,NA\ntea,leek\ntea,7\n"
R_ROWS = [f"{i + 1},{row}" for i, row in enumerate(LONG.splitlines())]
SET_TABLES = {
    "long": "set,item\n" + LONG,
    "long, other headings": "meal,part\n" + LONG,
    "long, no header": LONG,
    "long, repeats": "Dish,Ingredient\n" + LONG + "soup,leek\n",
    "long, title and more": "Menu, 2027\n\nyear;item;set\n"
    + lines(*("5;" + ";".join(r.split(",")[::-1]) for r in LONG.split())),
    "long, write.csv": lines(",meal,part", *R_ROWS),
    "long, write.table": lines("meal,part", *R_ROWS).replace(",", " "),
    "wide": "meal,part1,part2\nsoup,leek,007\ntoast,NA,\ntea,leek,7\n",
    "wide, one heading": "dish,ingredient,ingredient\nsoup,leek,007\ntoast,NA,\ntea,leek,7\n",
    "wide, via pandas": "set,item,item.1\nsoup,leek,007\ntoast,NA,\ntea,leek,7\n",
    "wide, ragged": "soup,leek,007\ntoast,NA\ntea,leek,7\n",
    "marks": ",leek,007,NA,7\nsoup,1,1,0,0\ntoast,0,0,1,0\ntea,1,0,0,1\n",
    "crosses": "meal;leek;007;NA;7\nsoup;x;X;;\ntoast;;;x;\ntea;x;;;x\n",
}


@pytest.mark.parametrize("way", SET_TABLES)
def test_tables_of_sets(saved, way):
    assert read_sets(saved(SET_TABLES[way])).to_dict() == SETS


def test_a_known_heading_hides_no_other_column_of_items(saved):
    marks = read_sets(saved("document,word,cat\nd1,1,1\nd2,0,1\n"))
    assert marks.to_dict() == {"d1": ["word", "cat"], "d2": ["cat"]}
    named = read_sets(saved("meal,part,cook,part\nsoup,leek,Al,salt\n"), columns=["meal", "part"])
    assert named.to_dict() == {"soup": ["leek", "salt"]}


def test_options_of_read_sets(saved):
    path = saved("n,meal,parts\n2,soup,leek; 007\n1,toast,NA\n2,tea,leek;7\n")
    assert read_sets(path, columns=["meal", "parts"], item_sep=";").to_dict() == SETS
    assert len(read_sets(saved("a,x\nb,y\n"), header=False)) == 2
    assert len(read_sets(saved("a,x\nb,x\n"), header=True)) == 1
    marks = pd.DataFrame({"leek": [True, False], "egg": [True, True]}, index=["pie", "flan"])
    assert read_sets(marks).to_dict() == {"pie": ["leek", "egg"], "flan": ["egg"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "meal,part,year\nsoup,leek,5\nsoup,salt,1\n",
            "line 3: the set 'soup' comes again",
        ),
        ("meal,leek,salt\nsoup,5,1\ntea,0,2\n", "cells='amounts'.*cells='items'"),
        ("meal,cook,part1,part2\nsoup,Al,a,b\n", "role of the column 'cook' is unclear"),
        ('meal,parts\nsoup,"leek, salt"\n', "line 2.*item_sep="),
        ("set,item\nsoup,leek\n,salt\n", "line 3: the set has no name"),
        ("soup\ntea\n", "one column"),
        ("set,item\nsoup,\n", "no set has an item"),
    ],
)
def test_an_ambiguous_table_of_sets(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_sets(saved(text))


def test_answers_find_their_sets_by_name(saved):
    sets = read_sets(saved(LONG, "sets.csv"))
    data = read_comparisons(saved("anchor,closer,farther\ntea,soup,toast\n"), sets=sets)
    assert (data.sets, data.triplets.tolist()) == (list(SETS.values()), [[2, 0, 1]])
    est = SetOrdinalEmbedding().set_output(transform="pandas").fit(data)
    assert est.transform(sets).index.tolist() == list(SETS)
    with pytest.raises(ValueError, match="line 3: 'pie' is not among the 3 names"):
        read_comparisons(saved("anchor,closer,farther\ntea,soup,toast\ntea,pie,soup\n"), sets=sets)
    with pytest.raises(TypeError, match="names, not positions"):
        read_comparisons(saved("a,b,c\n"), sets=list(SETS.values()))


SOUP = {"soup": ["leek"], "toast": ["salt"]}
GRAMS = {"soup": {"leek": 80, "salt": 0.5}, "toast": {"salt": 2}}
TWO_EACH = {"soup": ["leek", "potato"], "toast": ["bread", "butter"]}


@pytest.mark.parametrize(
    "marks",
    [
        "Checked Unchecked",
        "* ",
        "1 .",
        "Y N",
        "y n",
        "T F",
        "TRUE FALSE",
        "Yes No",
        "\u2713 ",
        "\u2713 x",
        "1 NA",
        "1.0 0.0",
        "x -",
    ],
)
def test_marks_say_which_items_are_members(marks):
    yes, no = marks.split(" ")
    assert read(f"dish,leek,salt / soup,{yes},{no} / toast,{no},{yes}") == SOUP
    assert read(f"food,leek,salt / soup,{yes},{no}") == {"soup": ["leek"]}
    long = f"dish,ingredient,present / soup,leek,{yes} / soup,bread,{no} / toast,salt,{yes}"
    assert read(long) == SOUP


@pytest.mark.parametrize(
    "text",
    [
        "dish,ingredient,grams / soup,leek,80 / soup,salt,0.5 / toast,salt,2",
        "Amount (g);Ingredient;Dish / 80;leek;soup / 0,5;salt;soup / 2;salt;toast",
        "food,part,share / soup,leek,80% / soup,salt,0.5% / toast,salt,2 %",
        "dish,ingredient,g / soup,leek,50 / soup,salt,0.5 / toast,salt,2 / soup,leek,30",
        "dish,leek,salt / soup,80,0.5 / toast,0,2",
        "dish,leek,salt / soup,80%,0.5% / toast,,2%",
        ",leek,salt / soup,80,0.5 / toast,NA,2",
        "leek salt / soup 80 0.5 / toast 0 2",
        "dish,item1,amount1,item2,amount2 / soup,leek,80,salt,0.5 / toast,salt,2,,",
    ],
)
def test_amounts_are_kept(text):
    assert read(text) == GRAMS


def test_amounts_reach_the_model():
    sets = read_sets(io.StringIO("dish,leek,salt\nsoup,0.75,0.25\nleek,1,0\nsalt,0,1"))
    data = read_comparisons(io.StringIO("anchor,closer,farther\nsoup,leek,salt"), sets=sets)
    soup, leek, salt = SetOrdinalEmbedding(random_state=0).fit(data).transform(sets)
    assert soup == pytest.approx(0.75 * leek + 0.25 * salt)


@pytest.mark.parametrize(
    "text",
    [
        "dish,ingredient,second ingredient / soup,leek,potato / toast,bread,butter",
        "dish,Ingredient A,Ingredient B / soup,leek,potato / toast,bread,butter",
        "dish,base,extra / soup,leek,potato / toast,bread,butter",
        "food,p1,p2 / soup,leek,potato / toast,bread,butter",
        'dish,ingredients / soup,"[""leek"", ""potato""]" / toast,"[\'bread\', \'butter\']"',
        "dish,item1,item2 / soup,leek,potato / dish,item1,item2 / toast,bread,butter",
        "dish,item1,item2,item3,item4 / soup,leek,potato,NA,NA / toast,bread,butter,NA,NA",
        "dish,ingredient,shop / soup,leek,A / soup,potato,B / toast,bread,C / toast,butter,A",
    ],
)
def test_every_column_of_items_is_read(text):
    assert read(text) == TWO_EACH


# A table, and for each argument that its refusal offers, what that gives.
TWO_READINGS = [
    (
        "dish,item1,item2 / soup,leek,salt / toast,bread,NA",
        {
            "missing=['NA']": {"soup": ["leek", "salt"], "toast": ["bread"]},
            "missing=[]": {"soup": ["leek", "salt"], "toast": ["bread", "NA"]},
        },
    ),
    (
        "soup,leek,potato / toast,bread,butter",
        {"header=False": TWO_EACH, "header=True": {"toast": ["bread", "butter"]}},
    ),
    (
        "tea,leaf / soup,leek / soup,salt / stew,leek / stew,salt",
        {"header=False": {"tea": ["leaf"], "soup": ["leek", "salt"], "stew": ["leek", "salt"]}},
    ),
    (
        'dish,cuisine,ingredients / soup,French,"leek, salt"',
        {"columns=['dish', 'ingredients'], item_sep=','": {"soup": ["leek", "salt"]}},
    ),
    (
        "recipe_id,name,ingredient / 1,soup,leek / 1,soup,salt / 2,soup,pea",
        {
            "columns=['recipe_id', 'ingredient']": {"1": ["leek", "salt"], "2": ["pea"]},
            "columns=['name', 'ingredient']": {"soup": ["leek", "salt", "pea"]},
        },
    ),
    (
        "dish,ingredient,dose / soup,leek,3 / soup,salt,0",
        {
            "columns=['dish', 'ingredient'], amount='dose'": {"soup": {"leek": 3}},
            "columns=['dish', 'ingredient']": {"soup": ["leek", "salt"]},
        },
    ),
    (
        "blend,rose,musk / a,70,30 / b,30,70",
        {
            "cells='amounts'": {"a": {"rose": 70, "musk": 30}, "b": {"rose": 30, "musk": 70}},
            "cells='items'": {"a": ["70", "30"], "b": ["30", "70"]},
        },
    ),
    (
        "dish,cuisine,leek,salt / soup,French,Y,N / toast,Welsh,N,Y",
        {"columns=['dish', 'leek', 'salt']": SOUP},
    ),
    (
        "dish,leek,salt,total / soup,80,0.5,80.5 / toast,0,2,2",
        {"columns=['dish', 'leek', 'salt']": GRAMS},
    ),
    ("dish,parts / soup,leek+potato / toast,bread+butter", {"item_sep='+'": TWO_EACH}),
    (
        "mix,leek,salt / soup,salt,pea",
        {"header=False": {"mix": ["leek", "salt"], "soup": ["salt", "pea"]}},
    ),
    (
        "soup,a1,a2 / toast,b1,b2",
        {"header=False": {"soup": ["a1", "a2"], "toast": ["b1", "b2"]}},
    ),
    (
        "dish,item1,item2,item3 / soup,a,b,c / toast,d,0,0",
        {"missing=['0']": {"soup": ["a", "b", "c"], "toast": ["d"]}},
    ),
    (
        "dish,price,leek,salt / soup,2.5,1,0 / toast,1.5,0,1",
        {
            "columns=['dish', 'leek', 'salt']": SOUP,
            "columns=['dish', 'leek', 'salt', 'price'], cells='amounts'": {
                "soup": {"price": 2.5, "leek": 1},
                "toast": {"price": 1.5, "salt": 1},
            },
        },
    ),
    (
        "dish,ingredient,amount,unit / soup,leek,1,kg / toast,salt,2,g",
        {"columns=['dish', 'ingredient']": SOUP},
    ),
    *(
        (f"dish,parts / soup,leek{sep}potato / toast,bread{sep}butter", {advice: TWO_EACH})
        for sep in (";", "/", " & ", " + ", " and ", "\u3001")
        for advice in [f"item_sep={sep if sep == ' and ' else sep.strip()!r}"]
    ),
    ('dish,parts / soup,"[leek, potato]" / toast,"[bread, butter]"', {"item_sep=','": TWO_EACH}),
    (
        "dish,item / soup,leek/salt / soup,pea / toast,salt/leek",
        {
            "item_sep='/'": {"soup": ["leek", "salt", "pea"], "toast": ["salt", "leek"]},
            "cells='items'": {"soup": ["leek/salt", "pea"], "toast": ["salt/leek"]},
        },
    ),
    (
        "soup: leek, potato / toast: bread, butter",
        {"sep=':', item_sep=',', header=False": TWO_EACH},
    ),
    *(
        (
            f"{name},leek,potato / toast,bread,butter",
            {
                "header=False": {name: ["leek", "potato"], "toast": ["bread", "butter"]},
                "header=True": {"toast": ["bread", "butter"]},
            },
        )
        for name in ("mix", "sample", "drink", "set")
    ),
    (
        "soup,saffron,truffle"
        + "".join(f" / {name},{'abcd'[i % 4]},e" for i, name in enumerate("EFGHIJKL")),
        {
            "header=False": {"soup": ["saffron", "truffle"]}
            | {name: ["abcd"[i % 4], "e"] for i, name in enumerate("EFGHIJKL")}
        },
    ),
    *(
        (
            f"dish,item,state / soup,leek,{yes} / soup,salt,{no} / toast,salt,{yes}",
            {
                f"columns=['dish', 'item'], amount='state'{more}": SOUP,
                "columns=['dish', 'item']": {"soup": ["leek", "salt"], "toast": ["salt"]},
            },
        )
        for yes, no, more in [
            ("in", "out", ""),
            ("tak", "nie", ", missing=['nie']"),
            ("kept", "", ", missing=[]"),
            ("1", "2", ", missing=['2']"),
        ]
    ),
    (
        "dish,item,present / 1,leek,1 / 1,salt,2 / 2,salt,1",
        {
            "columns=['dish', 'item'], amount='present', missing=['2']": {
                "1": ["leek"],
                "2": ["salt"],
            }
        },
    ),
    ("dish,leek,salt,egg / soup,1,2,2 / toast,2,1,2", {"missing=['2']": SOUP}),
    ("dish,item1,item2 / soup,leek,-99 / toast,salt,", {"missing=['-99']": SOUP}),
    ("dish,item1,item2,item3 / soup,leek,nix,nix / toast,salt,nix,nix", {"missing=['nix']": SOUP}),
    ("dish,item1,item2,item3 / soup,NA,NA,leek / toast,NA,salt,NA", {"missing=['NA']": SOUP}),
    (
        "soup,2,leek,salt / toast,1,salt",
        {"columns=[0, 2, 3]": {"soup": ["leek", "salt"], "toast": ["salt"]}},
    ),
]


@pytest.mark.parametrize(("text", "readings"), TWO_READINGS)
def test_a_refusal_gives_the_argument_for_each_reading(text, readings):
    with pytest.raises(ValueError, match=r"[Pp]ass") as refusal:
        read(text)
    for arguments, expected in readings.items():
        assert arguments in str(refusal.value)
        assert read(text, **eval(f"dict({arguments})")) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "dish,leek,salt / soup,tak,nie / toast,nie,tak / pie,tak,tak / tea,nie,tak",
            "may not be items",
        ),
        ("dish,item,g,used / soup,leek,3,ja / soup,pea,4,nee / pie,pea,2,ja", "without their rows"),
        ("dish,leek,salt,Remarks / soup,1,0,checked / toast,1,1,checked", "'Remarks' is unclear"),
        ("dish,item,not present / soup,leek,0 / soup,pea,1", "is unclear"),
        ("dish,leek,salt / Dish,Has leek?,Has salt? / soup,1,0 / toast,0,1", "may not be items"),
        ("dish,leek,salt / soup,80 g,2 g / toast,0,5 g", "may not be items"),
        ("dish,leek,salt,egg / soup,Y,N,? / toast,N,Y,N", "is unclear"),
        ("dish,leek,salt / soup,1,0 / pie,1,1 / Total,2,1", "line 4.*row of totals"),
        ("dish,leek,salt / soup,<1,trace / toast,5,2", "may not be items"),
        ("dish,ingredient,amount / soup,leek,5 g / soup,salt,2 g", "line 2: '5 g' is not an"),
        ("dish,ingredient,dose / soup,leek,5 g / soup,salt,2 g", "'dose' is unclear"),
        ("dish,ingredient,molar mass / soup,leek,100 / soup,salt,58", "is unclear"),
        ("dish,ingredient,other ingredient / soup,leek,pea / soup,salt,oil", "is unclear"),
        ("leek,salt,egg / 1,0,1 / 0,1,1", "nothing names the sets"),
        ("rose,musk,lime / 70,20,10 / 10,20,70", "nothing names the sets"),
        ("item1,item2,item3 / a,b,c / b,c,d", "nothing names the sets"),
        ("dish,grams / soup,90 / soup,2", "no column is left for the items"),
        ("soup,1,0,1 / toast,0,1,1", "a header must name"),
        ("dish,ingredient,grams / soup,leek,5 / soup,salt,", "line 3.*is not an amount"),
        ("dish,ingredient,grams / soup,leek,5 / soup,salt,a pinch", "line 3: 'a pinch' is not"),
        ("dish,ingredient,grams / soup,leek,-5", "line 2.*0 or more"),
        ("dish\tingredient\tgrams / soup\tleek\t1,500", "Write numbers like"),
    ],
)
def test_cells_that_are_no_items_never_become_items(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_two_words_of_any_language_mark_the_members():
    text = "dish,leek,salt / soup,tak,nie / toast,nie,tak"
    assert read(text, header=True, cells="amounts", missing=["nie"]) == SOUP


def test_a_column_that_describes_the_items_is_no_mark():
    rows = [f"{dish},{item}" for dish in "abc" for item in ("leek,fresh", "salt,dry")]
    assert read(" / ".join(["dish,item,sort", *rows])) == {dish: ["leek", "salt"] for dish in "abc"}


def test_amounts_in_a_list_are_no_part_of_the_names():
    with pytest.raises(ValueError, match="seems to give amounts"):
        read("dish,items / soup,leek:80;salt:2 / toast,salt:2", item_sep=";")


def test_columns_by_position_and_a_frame_with_a_numbered_index():
    text = "soup,leek,80 / soup,salt,0.5 / toast,salt,2"
    assert read(text, columns=[0, 1], amount=2) == GRAMS
    frame = pd.DataFrame({"leek": [1, 0], "salt": [0, 1]}, index=pd.Index([7, 9], name="key"))
    assert read_sets(frame).to_dict() == {"7": ["leek"], "9": ["salt"]}


def test_a_long_set_below_short_ones_is_read_whole():
    text = "".join(f"s{i},a,b / " for i in range(300)) + "last,a,b,c,d"
    assert read(text)["last"] == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "dish 1,item1 / dish 1,item2 / dish 2,item1",
            {"dish 1": ["item1", "item2"], "dish 2": ["item1"]},
        ),
        (
            "soup,leek / mix,salt,pea / stew,leek",
            {"soup": ["leek"], "mix": ["salt", "pea"], "stew": ["leek"]},
        ),
        ("blend,rose / blend,musk / tea,leaf", {"blend": ["rose", "musk"], "tea": ["leaf"]}),
        (
            "dish,items / soup,img/1.png / pie,img/2.png",
            {"soup": ["img/1.png"], "pie": ["img/2.png"]},
        ),
        ("dish,item / soup,AC/DC / soup,oil / pie,oil", {"soup": ["AC/DC", "oil"], "pie": ["oil"]}),
        (
            'dish,items / soup,"c(""leek"", ""oil"")" / pie,oil',
            {"soup": ["leek", "oil"], "pie": ["oil"]},
        ),
        ("dish,leek,salt / soup,in,out / toast,out,in", SOUP),
        ("Gericht,Zutat / soup,leek / toast,salt", SOUP),
        ("dish,leek,salt,pea / soup,Y,N,N", {"soup": ["leek"]}),
        ("odor,note / rose,sweet / rose,soft", {"rose": ["sweet", "soft"]}),
        ("blend,base,top / a,1-butanol,78-70-6", {"a": ["1-butanol", "78-70-6"]}),
        ("dish,item1,item2,item3 / soup,leek,.,. / toast,salt,.,.", SOUP),
        ("dish,item1,item2,item3 / soup,leek,na,na / toast,salt,na,na", SOUP),
        ("key,part,grams / 1,3,35 / 1,1,72", {"1": {"3": 35, "1": 72}}),
        ("dish,leek,salt,egg / soup,0.5,0,0", {"soup": {"leek": 0.5}}),
        ("odor,rose,musk / 7410,1,0 / 326,0,1", {"7410": ["rose"], "326": ["musk"]}),
    ],
)
def test_ordinary_tables_with_unusual_names(text, expected):
    assert read(text) == expected


def test_frames_of_tuples_and_dicts_and_with_two_levels():
    for sets, cells in [(TWO_EACH, map(tuple, TWO_EACH.values())), (GRAMS, GRAMS.values())]:
        frame = pd.DataFrame({"dish": list(sets), "items": list(cells)})
        assert read_sets(frame).to_dict() == read(frame.to_csv(index=False)) == sets
    rows = [(dish, item, grams) for dish, own in GRAMS.items() for item, grams in own.items()]
    frame = pd.DataFrame(rows, columns=["dish", "item", "grams"]).set_index(["dish", "item"])
    assert read_sets(frame).to_dict() == GRAMS


def test_a_frame_without_names_is_named_by_its_index():
    frame = pd.DataFrame({"leek": [0.5, 0.2], "salt": [0, 0.8], "egg": [0.5, 0]})
    with pytest.raises(ValueError, match=r"rename_axis\('set'\)"):
        read_sets(frame)
    assert read_sets(frame.rename_axis("set"))["1"] == {"leek": 0.2, "salt": 0.8}
