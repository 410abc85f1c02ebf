"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import io
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.tables import column, content, noted

import fastbn as bn
from fastbn._data import limits
from fastbn._data.read import read_cells
from fastbn._data.sources import long_text, text_grid


def text(rows, sep=",", end="\n", **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=sep, lineterminator=end, **dialect).writerows(rows)
    return out.getvalue()


def commas(rows):
    return [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]


def indexed(rows, name, first=0):
    return [[*name, *rows[0]], *([str(number), *row] for number, row in enumerate(rows[1:], first))]


def padded(rows):
    return "".join(" , ".join('"{}"'.format(cell.replace('"', '""')) for cell in row) + "\n" for row in rows)


FORMS = {
    "semicolons": lambda rows: text(rows, ";"),
    "tabs": lambda rows: text(rows, "\t"),
    "bars": lambda rows: text(rows, "|"),
    "decimal commas": lambda rows: text(commas(rows), ";"),
    "quoted decimal commas": lambda rows: text(commas(rows)),
    "BOM": lambda rows: text(rows).encode("utf-8-sig"),
    "BOM before a quote": lambda rows: text(rows, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "UTF-16": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda rows: ("\ufeff" + text(rows)).encode("utf-16-be"),
    "cp1252": lambda rows: text(rows).encode("cp1252"),
    "CR": lambda rows: text(rows, end="\r"),
    "mixed line ends": lambda rows: text(rows[:9], end="\r\n") + text(rows[9:]).rstrip("\n"),
    "gzip": lambda rows: gzip.compress(text(rows).encode()),
    "empty rows": lambda rows: text([[], *rows[:3], [], ["  "], [""] * len(rows[0]), *rows[3:], ["", ""]]),
    "empty columns": lambda rows: text([["", *row[:2], "", *row[2:], "", ""] for row in rows]),
    "rows end in a separator": lambda rows: text([rows[0], *([*row, ""] for row in rows[1:])]),
    "header ends in a separator": lambda rows: text([[*rows[0], ""], *rows[1:]]),
    "title": lambda rows: "A survey\n" + text(rows, ";"),
    "title with commas": lambda rows: "A survey, by post, 1981\n" + text(rows),
    "padded title": lambda rows: text([["Survey"] + [""] * (len(rows[0]) - 1), [""] * len(rows[0]), *rows]),
    "export details": lambda rows: text([["Exported", "2024-01-01"], ["Rows", "60"], [], *rows]),
    "all at once": lambda rows: ("Title\r\n\r\n" + text(commas(indexed(rows, [""])), ";")).encode("utf-16"),
    "sep line": lambda rows: "sep=;\n" + text(rows, ";"),
    "padded cells": lambda rows: text([[f" {cell}\u00a0" for cell in row] for row in rows]),
    "padded quotes": padded,
    "pandas index": lambda rows: text(indexed(rows, [""])),
    "pandas index, read back": lambda rows: text(indexed(rows, ["Unnamed: 0"])),
    "write.csv": lambda rows: text(indexed(rows, [""], 1), quoting=csv.QUOTE_ALL),
    "write.table": lambda rows: text(indexed(rows, [], 1), "\t"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(form, patients, file, parser):
    clean = bn.read_data(file(text(patients)))
    assert clean.variables == ("drink", "visits", "weight", "seen", "ward")
    assert content(bn.read_data(file(FORMS[form](patients)))) == content(clean)


@pytest.mark.parametrize("table", ["titanic", "coronary"])
def test_every_form_of_a_real_table(table, shared, file, parser):
    path = shared / f"data/real/{table}.csv"
    rows, clean = list(csv.reader(path.read_text().splitlines())), content(bn.read_data(path))
    assert [form for form, save in FORMS.items() if content(bn.read_data(file(save(rows)))) != clean] == []


def test_titanic_and_zoo(shared):
    titanic = bn.read_data(shared / "data/real/titanic.csv")
    assert titanic.rows == 891
    assert titanic.variables == ("survived", "pclass", "sex", "age", "sibsp", "parch", "fare", "embarked")
    assert noted(titanic, "Left out", "name", "ticket", "cabin") and noted(titanic, "Kept", "age", "fare")
    assert noted(titanic, '"age" (177)', '"drop"', '"em"') and noted(titanic, '"embarked" (2)')
    assert "animal" not in bn.read_data(shared / "data/real/zoo.csv").variables


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ('a,b\n"x\r\ny",1\n"x\ny",2\n', {"a": ["x\ny", "x\ny"], "b": ["1", "2"]}),
        ("a,b\n5'2\",x\n6',y\n", {"a": ["5'2\"", "6'"], "b": ["x", "y"]}),
        ("a;b\n1,5;2,5\n3,5;4\n", {"a": ["1.5", "3.5"], "b": ["2.5", "4"]}),
        ("kg, net;b\n1,5;x\n3,5;y\n", {"kg, net": ["1.5", "3.5"], "b": ["x", "y"]}),
        ("a,b\nx;y,1\nz;y,2\n", {"a": ["x;y", "z;y"], "b": ["1", "2"]}),
        ("tags\nx|y\nz\nz\nw\n", {"tags": ["x|y", "z", "z", "w"]}),
        ('a\nx\n\n""\n  \ny\n', {"a": ["x", "(missing)", "y"]}),
        ("Title\na;b\nx;y\n", {"a": ["x"], "b": ["y"]}),
        (",a\n0,x\n1,y\n", {"a": ["x", "y"]}),
        (",a\nu,x\nu,y\n", {"column 1": ["u", "u"], "a": ["x", "y"]}),
        ("a,,c\nx,p,1\ny,q,2\nx,p,2\n", {"a": list("xyx"), "column 2": list("pqp"), "c": list("122")}),
        ("a,,c\nx,p,u\ny,q,v\n", {"a": list("xy"), "column 2": list("pq"), "c": list("uv")}),
        ("a,b\nNA,NA\nx,y\n", {"a": ["(missing)", "x"], "b": ["(missing)", "y"]}),
        ("a,b\ne\u0301,#1\n\u00e9,#2\n", {"a": ["é", "é"], "b": ["#1", "#2"]}),
    ],
)
def test_small_files(saved, expected, file, parser):
    data = bn.read_data(file(saved))
    assert {name: column(data, name) for name in data.variables} == expected


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "is empty"),
        ("\n ,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n,\n", "no rows"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "line 4 has 3 cells, but the header has 2"),
        ("a;b\n1;2\n3\n", "line 3 has 1 cell, but the header has 2"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells"),
        ("a,b\nx,y,z\nu,v,w\n", "line 2 has 3 cells"),
        ("a,b,c\nx,y\nz,w\n", "line 2 has 2 cells"),
        ('a,b\n"1\n2",3\n4\n', "line 4 has 1 cell"),
        ('a,b\n1,2\n3,"x\n4,5\n', "line 3 has an unclosed quote"),
        ('a,b\n1,2\n"3,x\n4,5\n', "line 3 has an unclosed quote"),
        ('a,b\n1,"x\n4,"y"\n', "line 2 has an unclosed quote"),
        ('a,b\n1,2\n3,"x', "line 3 has an unclosed quote"),
        ('a,b\n1,2\n3","x', "line 3 has an unclosed quote"),
        ('"a,b\n"1",2\n3,4\n', "line 1 has an unclosed quote"),
        ('"a,b\n1,2\n', "line 1 has an unclosed quote"),
        pytest.param('a,b\n1,"x\n' + "4,5\n" * 50_000, "line 2 has an unclosed quote", id="long quote"),
        ("a,b,a \n1,2,3\n", 'repeats the name "a", in columns 1 and 3'),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file"),
        (bytes(range(128)), "binary file"),
        ("a,b\n1,2\n".encode("utf-16-le"), "name its encoding"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "damaged gzip"),
        (b"PAR1\0\0\0\0", "damaged Parquet"),
        (b"PK\x03\x04 not a workbook", "cannot be read as a workbook"),
    ],
)
def test_errors_name_the_cause(saved, message, file, parser):
    with pytest.raises(bn.FastBNError, match=message):
        bn.read_data(file(saved))


def test_paths_that_cannot_be_read(tmp_path):
    for path, message in [
        (tmp_path / "none.csv", "no such file"),
        (tmp_path, "folder"),
        ("a,b\n1,2", "StringIO"),
    ]:
        with pytest.raises(OSError, match=message) as caught:
            bn.read_data(path)
        assert isinstance(caught.value, bn.FastBNError)


def test_sep_and_encoding_override_detection(file, parser):
    path = file("a:b\nда:1,5\n".encode("cp1251"))
    assert bn.read_data(path, sep=":", encoding="cp1251").states == {"a": ("да",), "b": ("1.5",)}
    for options, message in [
        ({"encoding": "utf-8"}, "line 2 is not in the encoding"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"sep": "::"}, "one character"),
        ({"sheet": "One"}, "does not apply"),
    ]:
        with pytest.raises(ValueError, match=message):
            bn.read_data(path, **options)


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ("Survey\n\na,b\nx,y\n", ["Skipped 1 line", "Survey"]),
        ("a,b\nx,y\n,\n", ["Skipped 1 empty row"]),
        ("3,7\n1,2\n", ["header holds only numbers"]),
        ("a,b\nkg,\n" + "1,x\n" * 20, ["row of units", "read as data"]),
        ("a,b\n" + "x,1\n" * 20 + "Total,7\n", ["last row", "called a total"]),
        ("a:b\nx:y\n", ["Only one column"]),
        ("a,b\né,y\n".encode("cp1252"), ["cp1252"]),
    ],
)
def test_guesses_are_noted(saved, words, file):
    assert noted(bn.read_data(file(saved)), *words)


def test_standard_input_and_open_files(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a;b\nx;y\n", mtime=0))))
    for source in ("-", io.StringIO("a,b\nx,y\n"), io.BytesIO(b"a,b\nx,y\n")):
        assert bn.read_data(source).states == {"a": ("x",), "b": ("y",)}


def test_blocks_of_a_long_file_share_their_labels(file, parser, monkeypatch):
    monkeypatch.setattr(long_text, "_BLOCK_BYTES", 1)
    monkeypatch.setattr(text_grid, "_CELLS_AT_ONCE", 1)
    rows = [[f"s{number // 10}", f"x\n{number % 7}"] for number in range(3000)]
    data = bn.read_data(file(text([["a", "b"], *rows])))
    assert [list(row) for row in zip(column(data, "a"), column(data, "b"), strict=True)] == rows


def outcome(saved, arrow_from):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_grid, "_ARROW_FROM_BYTES", arrow_from)
        try:
            cells = read_cells(io.BytesIO(saved))
        except bn.FastBNError as error:
            return str(error)
    return [(c.name, [c.cleaned[place] for place in c.index]) for c in cells.columns]


@given(st.text('xy1,,,;" \n\n\r', max_size=30), st.sampled_from(["", "a,b\n", "a,b\nx,y\nx,y\n"]))
def test_the_parsers_agree_on_any_text(body, start):
    assert outcome((start + body).encode(), 0) == outcome((start + body).encode(), 2**62)


@given(st.binary(max_size=40))
def test_any_bytes_give_a_table_or_a_message(saved):
    assert outcome(saved, 0) == outcome(saved, 2**62)


def test_limits(file, monkeypatch):
    wide = text([[f"v{number}" for number in range(10_000)], ["x"] * 10_000, ["y"] * 10_000])
    assert len(bn.read_data(file(wide)).variables) == 10_000
    monkeypatch.setattr(limits, "MOST_COLUMNS", 9_999)
    with pytest.raises(ValueError, match="10,000 columns, but the limit is 9,999"):
        bn.read_data(file(wide))


def test_a_gzip_file_too_large_for_memory_is_refused(file, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 100)
    monkeypatch.setattr(limits, "memory_budget", lambda: 10_000)
    with pytest.raises(ValueError, match="of memory"):
        bn.read_data(file(gzip.compress(b"a,b\n" * 100_000)))


def test_reading_a_file_does_not_import_pandas(file):
    small, large = file("a,b\nx,1\n", "small.csv"), file("a,b\n" + "x,1\n" * 100_000)
    program = (
        "import sys, fastbn; fastbn.read_data(sys.argv[1]); assert 'pyarrow' not in sys.modules;"
        "fastbn.read_data(sys.argv[2]); print('pyarrow' in sys.modules, 'pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, small, large]).split() == [
        b"True",
        b"False",
    ]
