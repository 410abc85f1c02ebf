"""One table gives one Dataset from every source."""

import csv
import io
import pickle
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reference.tables import column, content, noted

import fastbn as bn
from fastbn._data import limits
from fastbn._data.read import as_dataset, read_cells

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
openpyxl = pytest.importorskip("openpyxl")


def saved(write, path):
    write(path)
    return path


SOURCES = {
    "pandas": lambda frame, folder: frame,
    "objects": lambda frame, folder: frame.astype(object),
    "nullable": lambda frame, folder: frame.convert_dtypes(),
    "pandas on Arrow": lambda frame, folder: frame.convert_dtypes(dtype_backend="pyarrow"),
    "float32": lambda frame, folder: frame.astype({"weight": "float32"}),
    "float32 in Arrow": lambda frame, folder: pa.table(frame.astype({"weight": "float32"})),
    "nanoseconds": lambda frame, folder: pa.table(frame.astype({"seen": "datetime64[ns]"})),
    "shuffled": lambda frame, folder: pa.table(frame.sample(frac=1, random_state=0)),
    "chunks": lambda frame, folder: pa.Table.from_batches(pa.table(frame).to_batches(7)),
    "polars": lambda frame, folder: pl.from_pandas(frame),
    "polars categorical": lambda frame, folder: pl.from_pandas(frame).cast({"ward": pl.Categorical}),
    "polars series": lambda frame, folder: pl.from_pandas(frame).to_dict(),
    "lists": lambda frame, folder: frame.to_dict("list"),
    "arrays": lambda frame, folder: {name: values.to_numpy() for name, values in frame.items()},
    "records": lambda frame, folder: frame.to_dict("records"),
    "structured": lambda frame, folder: frame.to_records(index=False),
    "parquet": lambda frame, folder: saved(
        frame.sample(frac=1, random_state=0).to_parquet, folder / "t.parquet"
    ),
    "xlsx": lambda frame, folder: saved(frame.to_excel, folder / "t.xlsx"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_source_equals_the_csv(source, patients, tmp_path):
    path = tmp_path / "t.csv"
    with path.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows(patients)
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], parse_dates=["seen"])
    assert content(bn.read_data(SOURCES[source](frame, tmp_path))) == content(bn.read_data(path))


def test_arrays():
    expected = {"0": ("1", "2"), "1": ("0.1", "(missing)")}
    values = [[1, 0.1], [2, np.nan]]
    masked = np.ma.masked_equal([[1, 0.1], [2, 9]], 9)
    for source in (np.array(values), np.array(values, np.float32), np.array(values, object), values, masked):
        assert bn.read_data(source).states == expected


def test_every_null_is_one_kind_of_gap():
    values = ["p", "q", None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s"), Decimal("NaN")]
    for source in ({"a": values}, pd.DataFrame({"a": values})):
        data = bn.read_data(source, na_values=[])
        assert data.states == {"a": ("p", "q", "(missing)")} and noted(data, '"a" (6)')


def test_integers_booleans_and_categories_are_all_states():
    frame = pd.DataFrame({"i": [1, 0], "b": [True, False], "c": pd.Categorical(["y", "x"]), "m": [True, 1]})
    assert bn.read_data(frame).states == {
        "i": ("0", "1"),
        "b": ("False", "True"),
        "c": ("x", "y"),
        "m": ("1", "True"),
    }


def test_declared_categories_keep_their_order_and_unused_states(tmp_path):
    order, values = ["low", "mid", "high", "HIGH"], ["high", "low", None]
    frame = pd.DataFrame({"a": pd.Categorical(values, order)})
    pq.write_table(pa.table(frame), tmp_path / "t.parquet")
    enum = pl.DataFrame({"a": pl.Series(values, dtype=pl.Enum(order))})
    for source in (frame, pa.table(frame), enum, {"a": frame["a"].array}, tmp_path / "t.parquet"):
        data = bn.read_data(source)
        assert data.states == {"a": (*order, "(missing)")}
        assert column(data, "a") == ["high", "low", "(missing)"]
    numbers = pd.DataFrame({"a": pd.Categorical(list(range(300)) * 2, range(299, -1, -1))})
    assert bn.read_data(numbers).states["a"] == tuple(map(str, range(299, -1, -1)))


def test_less_usual_arrow_types():
    table = pa.table(
        {
            "null": pa.nulls(2),
            "decimal": [Decimal("1.50"), Decimal("2.00")],
            "time": pa.array([time(9), time(10, 30)], pa.time64("ns")),
            "bytes": [b"x", b"y"],
            "long": pa.array([2**64 - 1, 2**64 - 2], pa.uint64()),
        }
    )
    assert bn.read_data(table).states == {
        "decimal": ("1.5", "2"),
        "time": ("09:00:00", "10:30:00"),
        "bytes": ("x", "y"),
        "long": (str(2**64 - 2), str(2**64 - 1)),
    }


def test_polars_types_that_arrow_lacks():
    frame = pl.DataFrame({"a": pl.Series(["x", 1], dtype=pl.Object), "b": pl.Series([2, 1], dtype=pl.Int128)})
    assert bn.read_data(frame).states == {"a": ("1", "x"), "b": ("1", "2")}


@pytest.mark.parametrize("save", ["to_excel", "to_parquet"])
def test_a_damaged_file_gives_a_table_or_a_message(save):
    getattr(pd.DataFrame({"a": ["x", "y"], "b": [1.5, 2]}), save)(whole := io.BytesIO())
    refused = 0
    for place in range(4, len(whole.getvalue()), 29):
        damaged = bytearray(whole.getvalue())
        damaged[place] ^= 0x55
        try:
            bn.read_data(io.BytesIO(damaged))
        except bn.FastBNError:
            refused += 1
    assert refused


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active["A1"] = "Read me first"
    sheet = book.create_sheet("Data")
    rows = [["Survey"], [], [None, "n", "code", 2024], [None, 1, "01", date(2024, 1, 2)], []]
    for row in [*rows, [None, 2.5, 1, datetime(2024, 1, 2, 9)], [None, -1, "x"]]:
        sheet.append(row)
    other = book.create_sheet("Other")
    other.append(["z"])
    other.append([True])
    book.save(path := tmp_path / "t.xlsx")
    data = bn.read_data(path)
    assert data.states == {
        "n": ("-1", "1", "2.5"),
        "code": ("01", "1", "x"),
        "2024": ("2024-01-02", "2024-01-02 09:00:00", "(missing)"),
    }
    assert noted(data, '"Data"', '"Other"')
    assert bn.read_data(path, sheet="Other").states == bn.read_data(path, sheet=2).states == {"z": ("True",)}
    for options, message in [
        ({"sheet": "Othr"}, 'no sheet "Othr". Did you mean "Other"'),
        ({"sep": ","}, "does not apply"),
        ({"weights": "n"}, 'negative weight, "-1", at row 7'),
    ]:
        with pytest.raises(ValueError, match=message):
            bn.read_data(path, **options)


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="XFD1048576"):
        bn.read_data(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "Cannot read a table from NoneType"),
        ({}, "no rows"),
        ({"a": []}, "no rows"),
        (pa.table({"a": pa.array([], pa.string())}), "no rows"),
        ({"a": [1, 2], "b": [1]}, '"b" has 1 value, but "a" has 2'),
        ({"a": "xy"}, "list of values"),
        ({"a": [[1], [2]]}, '"a" cannot be read'),
        (pa.table({"a": [[1], [2]]}), '"a" cannot be read'),
        ({1: [1], "1": [2]}, "repeats the name"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "repeats the name"),
        (pd.Series([1]), "from Series"),
        (pl.LazyFrame({"a": [1]}), "collect"),
        (np.zeros(3), "2 dimensions"),
        ([[1, 2], [3]], "Row 2 has 1 cell"),
        (np.broadcast_to(np.int8(0), (limits.MOST_CELLS, 2)), "the limit is"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors(source, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.read_data(source)


def test_options_are_never_ignored():
    table = {"a": [1, 2], "b": [3, 4]}
    data = bn.read_data(table)
    assert as_dataset(data) is data._table
    assert content(as_dataset(data, drop="a")) == content(bn.read_data(table, columns=["b"]))
    for source, options in [(data, {"bins": 3}), (data, {"missing": "drop"}), (table, {"sep": ";"})]:
        with pytest.raises(ValueError, match="does not apply"):
            as_dataset(source, **options)
    with pytest.raises(ValueError, match='Did you mean "weights"'):
        as_dataset(table, weight="a")


def test_a_subset_of_cells_is_read_as_those_rows_alone(file):
    values = [number**2 for number in range(60)]
    cells = read_cells(file("x,y\n" + "".join(f"{value},v{value // 900}\n" for value in values)))
    part = pickle.loads(pickle.dumps(cells)).take(np.arange(30))
    assert content(bn.read_data(part)) == content(bn.read_data({"x": values[:30], "y": ["v0"] * 30}))
