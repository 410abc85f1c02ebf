"""Where a table starts and ends, and what separates its cells, in files as people publish them."""

import csv
import io
import random

import pytest
from reference.tables import column, content, noted

import fastbn as bn
from fastbn._data.sources.tables import read_cells

LABELS = "red,small,yes\nblue,big,no\nred,big,yes\nblue,small,no\n"
FLOWERS = "4.9,3.0,rose\n5.1,3.5,iris\n4.7,3.2,rose\n6.4,2.9,iris\n"
ANSWERS = "".join(f"{n},{'Yes' if n % 2 else 'No'},{'Yes' if n % 3 else 'No'}\n" for n in range(1, 31))
AGES = "age,ward\n" + "".join(f"{20 + n % 50},{'AB'[n % 2]}\n" for n in range(200))


def read(text, **options):
    return read_cells(io.StringIO(text), **options)


def rows_of(cells):
    return [[c.text(record) for c in cells.columns] for record in range(cells.records)]


def said(cells, *words):
    return any(all(word in doubt for word in words) for doubt in cells.doubts)


@pytest.mark.parametrize(
    "text",
    [
        LABELS,
        FLOWERS,
        "yes,yes,no\nno,yes,yes\nyes,no,no\nno,no,yes\n",
        "yes,no\nno,yes\n" * 10,
        "?,small,yes\n" + LABELS,
        ",small,yes\n" + LABELS * 3,
        "green,small,yes,a\n" + "red,small,yes,a\nblue,big,no,b\n" * 9,
        ANSWERS,
        "39, State-gov, 77516\n50, Private, 83311\n38, State-gov, 215646\n53, Private, 234721\n",
        "2024-01-05,Ann\n2024-02-11,Bo\n2024-03-20,Cy\n",
        "#DIV/0!,small,yes\n"
        + "".join(f"{n}.5,{line[line.index(',') + 1 :]}\n" for n, line in enumerate(LABELS.split())),
        "4.9\n5.1\n4.7\n6.4\n",
    ],
)
def test_with_no_header_every_row_is_data(text, parser):
    cells, lines = read(text), text.splitlines()
    assert rows_of(cells) == [[cell.strip() for cell in line.split(",")] for line in lines]
    assert cells.names[0] == "column 1" and said(cells, "read as data", "header_rows to 1", "names")


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n" + "0,1,2\n1,2,0\n2,0,1\n1,1,1\n" * 5,
        "1,2,3,5,8\n" + "1,2,3,5,4\n2,1,5,3,3\n" * 9,
        "0,1,2,class\n" + "0,1,2,x\n1,0,0,y\n" * 9,
        "496,13,8\n5.6,9.1,7.7\n6.1,12.2,8.5\n5.9,14.5,7.5\n",
        "country,2019,2020\nA,1800,2500\nB,2400,1700\nC,90,10\n",
        "a,b,c\n" + "a,b,c\nb,c,a\nc,a,b\n" * 5,
        "smoker,drinker\n" + "smoker,non-drinker\nnon-smoker,drinker\nsmoker,drinker\n" * 5,
        "Apple,Pear\n" + "Apple,\n,Pear\nApple,Pear\n" * 5,
        "male,age\n" + "male,30\nfemale,41\n" * 9,
        "colour,size,ok\n" + LABELS * 5 + "colour,size,ok\n" + LABELS * 5,
    ],
)
def test_a_header_that_resembles_its_data_stays_one(text):
    assert read(text).names == tuple(text.split("\n")[0].split(","))


def test_a_doubtful_header_is_noted_and_a_plain_one_is_not():
    assert said(read("0,1\n" + "0,1\n1,0\n1,1\n" * 5), "could be data", "header_rows to 0")
    assert said(read("".join(f"X{n},Y{n}\n" for n in range(20))), "could be data")
    assert read(AGES).doubts == read("colour,size,ok\n" + LABELS).doubts == ()


def test_no_guess_depends_on_the_order_of_the_rows():
    rows = ["blue,big,no\n"] * 400 + ["red,small,no\n", "red,big,yes\n", "blue,small,yes\n"]
    for seed in range(3):
        assert read("red,small,yes\n" + "".join(rows)).records == 404
        assert read("colour,size,ok\n" + "".join(rows)).records == 403
        random.Random(seed).shuffle(rows)


@pytest.mark.parametrize("odd", ["unknown,refused,Yes", "0,Maybe,Never", ",Maybe,Never", "NA,NA,NA", "-,-,-"])
def test_an_unusual_first_record_is_data(odd):
    assert read(f"id,smoke,drink\n{odd}\n{ANSWERS}").records == 31


@pytest.mark.parametrize(
    "extra",
    [
        ",Response,Response\n",
        ",Open-Ended Response,Response\n",
        "Response ID,Do you smoke?,Do you drink?\n",
        ",How much do you smoke in a week,Tell us whether you ever drink\n",
        'id,Smoke,Drink\n"{""ImportId"":""_id""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n',
        "number,per day,per week\n",
        "---,---,---\n",
    ],
)
def test_extra_header_rows_are_skipped(extra, parser):
    text = f"id,smoke,drink\n{extra}{ANSWERS}"
    cells = read(text)
    assert cells.names == ("id", "smoke", "drink") and said(cells, "Skipped", "header_rows to 1")
    assert rows_of(cells) == rows_of(read(ANSWERS))
    assert read(text, header_rows=1).records == 30 + extra.count("\n")
    assert rows_of(read(text, header_rows=1 + extra.count("\n"))) == rows_of(cells)


def test_a_first_record_of_new_labels_is_noted():
    cells = read("a,b,c\ngreen,huge,maybe\n" + LABELS * 5)
    assert cells.records == 21 and said(cells, '"green"', "header_rows to 2")


def test_parts_of_a_question_that_look_like_its_answers():
    cells = read("id,Rank,,Sex\n,1,2,Response\n" + "5,1,2,M\n6,2,1,F\n" * 3)
    assert (cells.names, cells.records) == (("id", "Rank: 1", "Rank: 2", "Sex"), 6)


def test_a_survey_of_one_answer():
    assert rows_of(read("id,smoke,drink\n,Response,Response\n1,Yes,No\n")) == [["1", "Yes", "No"]]


def test_a_row_of_units():
    data = bn.read_data(io.StringIO("a,b\nkg,cm\n" + "1,2\n3,4\n" * 10))
    assert data.states == {"a": ("1", "3"), "b": ("2", "4")} and noted(data, "row of units")


@pytest.mark.parametrize("header_rows", [None, 2])
@pytest.mark.parametrize("title", ["", "Our survey,,,\n,,,\n"])
@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("id,Fruit,,Age\n,Apple,Pear,Response\n", ["Apple,,young", ",Pear,old", "Apple,Pear,old"]),
        ("id,Fruit,,Age\n,Apple,Pear,\n", ["Apple,,young", ",Pear,old", "Apple,Pear,old"]),
        ("id,Fruit,,Age\n,Apple,Pear,Response\n", ["good,bad,young", "bad,good,old", "bad,bad,old"]),
        ("id,Fruit,Fruit,Age\n,Apple,Pear,group\n", ["good,bad,young", "bad,good,old", "bad,bad,old"]),
    ],
)
def test_one_question_over_several_columns(header, body, title, header_rows):
    cells = read(title + header + "".join(f"{n},{body[n % 3]}\n" for n in range(12)), header_rows=header_rows)
    assert (cells.names, cells.records) == (("id", "Fruit: Apple", "Fruit: Pear", "Age"), 12)


def test_groups_above_a_full_row_of_names_are_a_title():
    assert read(",Habits,\nid,smoke,drink\n" + ANSWERS).names == ("id", "smoke", "drink")


@pytest.mark.parametrize(
    "title", ["|1x3 Cross validator\n", "# by hand, 1981\n# second line\n", "Toys,,\n\n"]
)
@pytest.mark.parametrize("header_rows", [None, 0])
def test_a_title_above_no_header(title, header_rows):
    cells = read(title + LABELS, header_rows=header_rows)
    assert rows_of(cells) == rows_of(read(LABELS)) and said(cells, "above the table")


def test_names_and_header_rows(parser):
    names = ["colour", "size", "ok"]
    expected = content(bn.read_data(io.StringIO("colour,size,ok\n" + LABELS)))
    for text, options in [
        (LABELS, {}),
        (LABELS.replace("\n", ",\n"), {}),
        ("a,a,a\n" + LABELS, {"header_rows": 1}),
        ("a,b,c\nd,e,f\n" + LABELS, {"header_rows": 2}),
    ]:
        assert content(bn.read_data(io.StringIO(text), names=names, **options)) == expected
    assert content(bn.read_data([line.split(",") for line in LABELS.split()], names=names)) == expected
    assert read("a,b\nx,y\n", header_rows=0).records == 2
    assert read(LABELS, header_rows=1).names == ("red", "small", "yes")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": ["a", "b"]}, "2 names, but the file has 3 columns"),
        ({"names": ["a", "b", "a"]}, 'names repeats the name "a"'),
        ({"names": "abc"}, "must be a list"),
        ({"header_rows": -1}, "whole number"),
        ({"header_rows": True}, "whole number"),
        ({"header_rows": 4}, "no rows"),
        ({"header_rows": 9}, "has 4 rows"),
        ({"footer_rows": 9}, "no rows"),
    ],
)
def test_wrong_options(options, message, parser):
    with pytest.raises(bn.FastBNError, match=message):
        read(LABELS, **options)


def test_a_frame_has_no_header_rows():
    with pytest.raises(bn.FastBNError, match="header_rows does not apply"):
        bn.read_data({"a": [1]}, header_rows=2)


@pytest.mark.parametrize(
    "footer",
    [
        "\nSource: clinic records,\n",
        "Source: clinic records,\n",
        "\nSource: clinic records, 2021\n",
        ",\nNotes,\n1,Ages are in whole years\n2,Ward B closed in May\n,\n",
        '\n"Figures are provisional,\nand may change",\n',
        "These figures are provisional,\n",
        "* Rounded to whole years\n† Not checked, by us, at all\n",
        "(200 rows)\n",
        "1 Provisional figures,\n2 Excludes visitors,\n",
        "\nData from the clinic, 2021\n",
        "\nExported,2024-01-01\n",
        "\n\nEND\n",
        "\nSource: x\n" + "A remark\n" * 60,
    ],
)
def test_a_footer_is_skipped(footer, parser):
    cells = read(AGES + footer)
    assert rows_of(cells) == rows_of(read(AGES)) and said(cells, "below the table", "footer_rows to 0")


def test_footnotes_may_outnumber_the_records():
    cells = read("a,b,c\nx,1,2\ny,3,4\n,,\nSource: us,,\n" + "Rounded up,,\n" * 5)
    assert (cells.names, cells.records) == (("a", "b", "c"), 2)


@pytest.mark.parametrize(
    "last",
    ["\nNew York,\n", "Los Angeles,\n", "\n\nOslo,\n", '"Rome\n\nSource: Italy",\n', "Note: closed,3\n"],
)
def test_a_sparse_last_record_is_data(last):
    text = "city,n\n" + "New York,1\nNote: closed,2\n" * 9 + last
    assert rows_of(read(text)) == rows_of(read(text, footer_rows=0))


@pytest.mark.parametrize("last", ["31\n", "31,A,extra\n", "Smith, John,34,A\n"])
def test_a_ragged_last_record_is_still_an_error(last):
    with pytest.raises(bn.FastBNError, match="line 202 has"):
        read(AGES + last)


def test_footer_rows(parser):
    assert read(AGES + "\nSource: us,\n", footer_rows=0).records > 200
    assert rows_of(read(AGES + "Total,200\n\nSource: us\n\n", footer_rows=2)) == rows_of(read(AGES))
    assert read(AGES + "\x1a").records == 200


@pytest.mark.parametrize(
    "text",
    [
        "a b\nx y\ny x\n",
        "a    b\nx    y\ny    x\n",
        " a b\n x y\n y x\n",
        "  a \t b  \r\n  x    y\r\n\r\ny x \r\n",
        '"a" "b"\n"x" "y"\n"y" "x"\n',
        "a\tb\nx\t\ty\ny\tx\n",
        "# made with care\na b\nx y\ny x\n",
        "a b\nx y\ny x\n\nSource: our records\n",
    ],
)
def test_spaces_separate_columns(text, parser):
    cells = read(text)
    assert (cells.names, rows_of(cells)) == (("a", "b"), [["x", "y"], ["y", "x"]])
    assert said(cells, "spaces", "sep")


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ('"a" "b"\n"1" "x,  y" NA\n"2" "u, v" 2\n"3" "w, z" 3\n', ("", "a", "b"), ["1", "x,  y", "NA"]),
        ("   a  b\n0  x  5\n1  y  6\n2  x  7\n", ("", "a", "b"), ["0", "x", "5"]),
        ('"a" "b"\n"Fiat 500" 1 2\n"Audi" 3 4\n', ("", "a", "b"), ["Fiat 500", "1", "2"]),
        ("a b\n1,5 2,5\n3,5 4,5\n", ("a", "b"), ["1,5", "2,5"]),
        ("a b c\n1  3\n4 5 \n", ("a", "b", "c"), ["1", "", "3"]),
        ("# a b\n1.5 2.5\n3.5 4.5\n", ("a", "b"), ["1.5", "2.5"]),
        ("home town  n\nNew York   1\nOslo       2\nRome       3\n", ("home town", "n"), ["New York", "1"]),
        (
            '18.0   8   307.0\t"a b"\n15.0   8   350.0\t"c"\n17.0   6   318.0\t"d e f"\n',
            ("column 1", "column 2", "column 3", "column 4"),
            ["18.0", "8", "307.0", "a b"],
        ),
        ("city\nNew York\nLos Angeles\n", ("city",), ["New York"]),
        ("best fruit\nred apple\ngreen apple\npear\n", ("best fruit",), ["red apple"]),
        ("pay\n1 200\n3 400\n", ("pay",), ["1 200"]),
        ("first name,last name\nAnn Lee,Bo Kim\n", ("first name", "last name"), ["Ann Lee", "Bo Kim"]),
        ("a b\tc d\nx y\tz w\n", ("a b", "c d"), ["x y", "z w"]),
    ],
)
def test_text_tables(text, names, first, parser):
    cells = read(text)
    assert (cells.names, rows_of(cells)[0]) == (names, first)


def test_a_short_line_among_spaced_numbers_is_an_error():
    with pytest.raises(bn.FastBNError, match="line 22 has 1 cell"):
        read("a b\n" + "1.5 2\n" * 20 + "3\n" + "1.5 2\n")


@pytest.mark.parametrize(
    ("comments", "header", "names"),
    [
        ("# made by\n# units m/s\n", "u v\n", ("u", "v")),
        ("# a b c d e f g h i j k l m\n", "u v\n", ("u", "v")),
        pytest.param('# one, two; three | 5" wide\n\n#\n' * 150, "u v\n", ("u", "v"), id="long"),
        ("#made by\n% on Monday\n", "u v\n", ("u", "v")),
        ("# made by me\n# u v\n", "", ("u", "v")),
        ("#u v\n", "", ("u", "v")),
        ("# made by\n# units are m/s\n", "", ("column 1", "column 2")),
        ("# by hand, 1981\n", "", ("column 1", "column 2")),
    ],
)
@pytest.mark.parametrize("sep", [" ", ",", "\t"])
@pytest.mark.parametrize("body", ["1 2\n2 1\n", "1.5 2.5\n2.5 1.25\n1.5 1.25\n"])
def test_leading_comments(comments, header, names, sep, body, parser):
    cells = read(comments + (header + body).replace(" ", sep))
    assert cells.names == names and rows_of(cells) == [line.split() for line in body.splitlines()]
    assert cells.place(0) == f"line {len((comments + header).splitlines()) + 1}"


@pytest.mark.parametrize("header", ["#,ward", "#id,ward", "# of beds,ward", "% full,ward"])
def test_a_name_may_start_like_a_comment(header):
    cells = read(AGES.replace("age,ward", header))
    assert (cells.names, cells.records, cells.doubts) == (tuple(header.split(",")), 200, ())


def test_comments_above_labels():
    assert read("# my notes\na b\nx y\ny x\n").names == read("# a,b\nx,y\ny,x\nx,x\n").names == ("a", "b")


@pytest.mark.parametrize("padding", [";;;,,,,,\n", ";;;,,,,,\r\n" * 50, ";,,\n;;;\n", ";;;;;;,"], ids=len)
@pytest.mark.parametrize("commas", ["", ",,"])
def test_padding_is_skipped(padding, commas, parser):
    text = "a;b;;\n" + "".join(f"{n % 3},5;{n % 4};;\n" for n in range(30))
    padded = io.StringIO(text.replace("\n", f"{commas}\n") + padding)
    assert content(bn.read_data(padded)) == content(bn.read_data(io.StringIO(text)))


def test_sep_keeps_spaces_in_cells():
    assert column(bn.read_data(io.StringIO("a b\nx y\n"), sep=","), "a b") == ["x y"]


@pytest.mark.parametrize(
    "table", ["real/car", "real/titanic", "real/zoo", "numeric/credit", "numeric/wine-red"]
)
def test_a_real_table_without_its_header(table, shared):
    header, _, body = (shared / f"data/{table}.csv").read_text().partition("\n")
    whole = bn.read_data(shared / f"data/{table}.csv")
    assert content(bn.read_data(io.StringIO(body), names=next(csv.reader([header])))) == content(whole)
    assert bn.read_data(io.StringIO(body)).rows == whole.rows
