"""A Dataset as a frame, a file or a pickle."""

import csv
import pickle
from datetime import date, timedelta

import numpy as np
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


def trial():
    """Shuffled rows of two sites, with a hole in time, gaps, experiments and weights of 0."""
    random = np.random.default_rng(0)
    rows = [
        {
            "site": site,
            "day": date(2024, 1, 1) + timedelta(day),
            "x": random.normal(),
            "y": random.choice(["a", "b", None], p=[0.45, 0.45, 0.1]),
            "set": random.choice(["", "x", "y;x"], p=[0.8, 0.1, 0.1]),
            "count": random.choice(3, p=[0.1, 0.6, 0.3]),
        }
        for site in "pq"
        for day in range(60)
        if day != 20
    ]
    return [rows[place] for place in random.permutation(len(rows))]


@pytest.mark.filterwarnings("ignore::fastbn.Note")
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("other", [{}, {"missing": "drop", "continuous": ["x"]}, {"weights": "count"}])
@pytest.mark.parametrize(
    "roles",
    [
        {"interventions": "set"},
        {"lags": 1},
        {"lags": 1, "series": "site"},
        {"lags": 2, "time": "day", "series": "site", "interventions": "set"},
    ],
)
def test_experiments_and_series_read_back_to_the_same_score(roles, other, name, tmp_path):
    data = bn.read_data(trial(), columns=["x", "y"], **roles, **other)
    pickle.loads(pickle.dumps(bn.read_data(data))).save(tmp_path / name)
    again = bn.read_data(tmp_path / name, **roles, **other)
    assert (again.variables, again.rows) == (data.variables, data.rows)
    dag = bn.DAG([("x", "y"), *((lagged, lagged[0]) for lagged in data.variables[2:])])
    assert bn.score(dag, again) == pytest.approx(bn.score(dag, data), abs=1e-9)


def test_a_part_of_a_series_is_saved(tmp_path):
    data = bn.read_data(trial(), lags=1, time="day", series="site", interventions="set")
    bn.read_data(data, columns="y").save(tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[0] == "y,set,day,site" and {line.split(",")[1] for line in lines[1:]} == {"", "y"}


def test_frames_pickles_and_repr():
    pytest.importorskip("pandas")
    data = bn.read_data({"a": [number**2 for number in range(30)], "b": [10, 9, None] * 10})
    for copy in (data.to_pandas(), data.to_arrow(), pickle.loads(pickle.dumps(data))):
        assert content(bn.read_data(copy)) == content(data)
    assert repr(data) == "<Dataset of 30 rows, 2 variables: a (continuous) and b (3)>"


def test_an_unknown_suffix_is_refused_and_the_file_kept(file):
    path = file("precious", "t.xlsx")
    with pytest.raises(ValueError, match=r"saved as \.csv"):
        bn.read_data({"a": [1]}).save(path)
    assert path.read_text() == "precious"


def test_labels_to_standard_output(capsys):
    write_labels({"a": ["x,y", "é"], "p": [0.5, 1.0]})
    assert capsys.readouterr().out == 'a,p\n"x,y",0.5\né,1\n'
