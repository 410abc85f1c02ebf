"""A Dataset as a frame, a file or a pickle."""

import csv
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.tables import content

import fastbn as bn
from fastbn._data.labels import shielded, unshielded
from fastbn._data.write import write_labels

LABELS = [
    "=1+1",
    "'=1+1",
    "@x",
    "-ve",
    "-1.5",
    "+",
    "'tis",
    "(0, 12]",
    "très bon",
    'a "b"',
    "a\nb",
    "a;b",
    None,
]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "T.TSV.GZ", "t.parquet"])
@pytest.mark.parametrize("missing", ["state", "em"])
def test_labels_are_read_back(name, missing, tmp_path, parser):
    for table in ({"=a": LABELS, "b": range(len(LABELS))}, {"a": LABELS}):
        data = bn.read_data(table, missing=missing)
        data.save(tmp_path / name)
        assert content(bn.read_data(tmp_path / name, missing=missing)) == content(data)


def test_a_spreadsheet_finds_no_formula(tmp_path):
    bn.read_data({"=a": ["=1+1", "@x", "-2+3", "-2"]}).save(tmp_path / "t.csv")
    cells = [cell for (cell,) in csv.reader((tmp_path / "t.csv").read_text().splitlines())]
    assert cells == ["'=a", "'=1+1", "'@x", "'-2+3", "-2"]


@given(st.text("'=+-@ 1a", max_size=5))
def test_shielding_is_undone(text):
    assert unshielded(shielded(text)) == text


def test_weights_are_saved(tmp_path):
    data = bn.read_data({"count": ["x", "y"], "n": [2, 0.5]}, weights="n")
    with pytest.warns(UserWarning, match="count_"):
        data.save(tmp_path / "t.csv")
    for source in (tmp_path / "t.csv", data.to_arrow()):
        assert content(bn.read_data(source, weights="count_")) == content(data)


def test_frames_pickles_and_repr():
    pytest.importorskip("pandas")
    data = bn.read_data({"a": [number**2 for number in range(30)], "b": [10, 9, None] * 10})
    for copy in (data.to_pandas(), data.to_arrow(), pickle.loads(pickle.dumps(data))):
        assert content(bn.read_data(copy)) == content(data)
    assert repr(data) == "<Dataset of 30 rows, 2 variables: a (4) and b (3)>"


def test_an_unknown_suffix_is_refused_and_the_file_kept(file):
    path = file("precious", "t.xlsx")
    with pytest.raises(ValueError, match=r"saved as \.csv"):
        bn.read_data({"a": [1]}).save(path)
    assert path.read_text() == "precious"


def test_labels_to_standard_output(capsys):
    write_labels({"a": ["x,y", "é"], "p": [0.5, 1.0]})
    assert capsys.readouterr().out == 'a,p\n"x,y",0.5\né,1\n'
