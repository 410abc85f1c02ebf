"""Numbers that are kept as numbers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.tables import content, noted

import fastbn as bn
from fastbn._data.cells import Cells, Column
from fastbn._data.coded import has_gaps
from fastbn._data.coding import GAP
from fastbn._data.options import Known
from fastbn._data.read import read_nodes
from fastbn._data.recode import recode, write_filled

X = np.random.default_rng(0).normal(size=40)
GAPPY = np.where(np.arange(40) == 3, np.nan, X)
TABLE = {"x": X, "y": X**2, "few": [1, 2] * 20, "word": ["a", "b"] * 20}


def csv(table):
    rows = zip(*([name, *map(str, values)] for name, values in table.items()), strict=True)
    return "".join(",".join(row) + "\n" for row in rows)


def test_columns_that_would_be_binned_are_continuous(file, parser):
    path = file(csv(TABLE))
    data, usual = (bn.read_data(path, continuous=own, bins={"y": 2}) for own in (None, False))
    assert data.continuous == ("x",) and list(data.states) == ["y", "few", "word"]
    assert data._table.numbers["x"].tolist() == X.tolist()
    assert data._table.codings == usual._table.codings and np.array_equal(
        data._table.codes, usual._table.codes
    )
    assert noted(usual, "Binned", "continuous=True") and not noted(data, "continuous=True")
    assert bn.read_data(data, continuous=False).states == bn.read_data(usual, continuous=False).states


def test_named_columns_are_continuous_however_few_their_values():
    data = bn.read_data({**TABLE, "row": range(40), "one": [5] * 40}, continuous=["row", "few", "one"])
    assert data.continuous == ("few", "row") and data.states["one"] == ("5",)
    assert noted(bn.read_data({"few": [1, 2]}, continuous=True), "No variable is continuous")


def test_numbers_as_people_write_them(file):
    data = bn.read_data(file("a;b\n1.234,5;$3\n(2);$0,25\n"), continuous=["a", "b"])
    assert data.to_arrow().to_pydict() == {"a": [1234.5, -2], "b": [3, 0.25]}


def test_the_three_ways_with_gaps():
    table = {"x": GAPPY, "y": X}
    state, drop, em = (bn.read_data(table, continuous=True, missing=way) for way in ("state", "drop", "em"))
    assert state.continuous == ("x", "y") and state.rows == len(X)
    assert drop._table.numbers["x"].tolist() == drop._table.numbers["y"].tolist() == np.delete(X, 3).tolist()
    assert np.array_equal(em._table.numbers["x"], GAPPY, equal_nan=True) and em._table.codes[0, 3] == GAP


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([*X, "-inf"], {"continuous": True}, '"-inf" at line 42 of table.csv, which is infinite'),
        ([*GAPPY, "1e999"], {"missing": "drop"}, "at line 42"),
        ([*X * 1e200], {}, "past 1e\\+150"),
        ([*X, "many", "many"], {}, 'such as "many".*na_values'),
        (["NA"] * 3, {}, "has no values"),
        (X, {"bins": {"x": 3}}, "Both continuous and bins"),
        (X, {"continuous": ["z"]}, "not a column"),
        (abs(X), {"weights": "x"}, "is then no variable"),
    ],
)
def test_what_cannot_be_continuous(values, options, message, file, parser):
    with pytest.raises(bn.FastBNError, match=message):
        bn.read_data(file(csv({"x": values, "w": ["a"] * len(values)})), **{"continuous": ["x"], **options})


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_saving_keeps_every_digit(name, tmp_path):
    data = bn.read_data({"x": GAPPY, "word": TABLE["word"]}, continuous=True, missing="em")
    data.save(tmp_path / name)
    again = bn.read_data(tmp_path / name, continuous=True, missing="em")
    for values in (again._table.numbers["x"], data.to_pandas()["x"].to_numpy()):
        assert np.array_equal(values, GAPPY, equal_nan=True)
    assert repr(data) == "<Dataset of 40 rows, 2 variables: x (continuous) and word (2)>"


@settings(max_examples=40)
@given(
    st.lists(st.integers(-9, 30).map(float) | st.floats(-9, 9) | st.just(np.nan), min_size=30, max_size=60),
    st.sampled_from([{}, {"continuous": True}, {"bins": "none"}, {"bins": 7}, {"na_values": [-9, 0]}]),
    st.sampled_from(["state", "drop", "em"]),
    st.booleans(),
)
def test_plain_numbers_read_as_their_texts_do(values, options, missing, weighted):
    plain = [
        Column.of_numbers("x", [1.5, *values]),
        Column.of_numbers("n", np.arange(1, len(values) + 2) % 3),
    ]
    one, other = (
        bn.read_data(Cells(tuple(columns)), missing=missing, weights="n" if weighted else None, **options)
        for columns in (plain, [column.spelt() for column in plain])
    )
    assert one._table.codings == other._table.codings and np.array_equal(one._table.codes, other._table.codes)
    assert one.notes == other.notes and one.to_arrow().to_pydict() == other.to_arrow().to_pydict()


def test_parts_of_a_dataset_carry_their_numbers():
    data = bn.read_data({**TABLE, "n": range(1, 41)}, continuous=True, weights="n")
    part = bn.read_data(data._table.take([5, 2]), columns=["word", "x"])
    assert part.to_arrow().to_pydict() == {"word": ["b", "a"], "x": [X[5], X[2]], "count": [6, 3]}
    assert content(part._table.select(["word"]).take([0], None))[1] == {("b",): 1}


def test_new_rows_give_numbers_and_are_filled_with_them(file, capsys):
    data = bn.read_data({"x": X, "y": X}, continuous=True)
    path = file("x,memo\n1.50,a\n*,b\nhigh,c\n")
    recoded = recode(path, data._table.codings, continuous=data.continuous, verbatim=True)
    assert np.array_equal(recoded.numbers["x"], [1.5, np.nan, np.nan], equal_nan=True)
    assert recoded.codes[0].tolist() == [3, GAP, GAP] and noted(recoded, '"high"')
    write_filled(recoded, recoded.codes, numbers={"x": np.full(3, 0.25), "y": np.arange(3.0)})
    assert capsys.readouterr().out == "x,memo,y\n1.50,a,0\n0.25,b,1\nhigh,c,2\n"
    with pytest.raises(bn.FastBNError, match="row 2"):
        recode({"x": [1, np.inf]}, data._table.codings, continuous=data.continuous)


@pytest.mark.parametrize("continuous", [True, ["x", "y"]])
def test_numbers_with_gaps_stay_numbers(continuous, file, parser):
    path = file(csv({"x": GAPPY, "y": X}))
    data = bn.read_data(path, continuous=continuous)._table
    assert data.continuous == ("x", "y") and np.array_equal(data.numbers["x"], GAPPY, equal_nan=True)
    assert np.array_equal(data.codes[0] == data.codings["x"].gap_state, np.isnan(GAPPY))
    assert (
        not has_gaps(data)
        and data.codings["y"].gap_state is None
        and noted(data, '"x" (1)', "no row is lost")
    )
    lagged = bn.read_data(path, continuous=continuous, lags=1)._table
    assert np.isnan(lagged.numbers["x[t-1]"][3]) and lagged.codes[2, 3] == data.codings["x"].gap_state
    for source in ({"x": X, "y": GAPPY}, bn.read_data({"x": X, "y": GAPPY}, continuous=continuous)):
        new = read_nodes(source, ["x", "y"], {}, Known(data.codings, data.continuous))
        assert np.array_equal(new.numbers["y"], GAPPY, equal_nan=True)
        assert np.array_equal(new.codes[1] == new.codings["y"].gap_state, np.isnan(GAPPY))
