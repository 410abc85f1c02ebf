"""The less usual types of a frame's columns, and columns that are kept as numbers."""

import io
import subprocess
import sys
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.cases import cases
from reference.tables import column, noted

import fastbn as bn
from fastbn._data.coding import Gaps
from fastbn._data.numerals import parse_number
from fastbn._data.sources import text_grid
from fastbn._data.sources.decimals import read_decimals
from fastbn._data.sources.tables import read_cells

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")


def parquet(table):
    pq.write_table(pa.table(table), saved := io.BytesIO())
    return io.BytesIO(saved.getvalue())


ROUTES = {"frame": lambda frame: frame, "arrow": pa.table, "parquet": parquet}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "values",
    [
        pd.arrays.IntervalArray.from_tuples([(10, 20), (2, 10), (10, 20)]),
        pd.arrays.IntervalArray.from_tuples([(0.5, 1), None, (1, 2.5)], closed="left"),
        pd.PeriodIndex(["2024-01", None, "2023-12"], freq="M"),
        pd.PeriodIndex(["2024Q1", "2024Q3", "2024Q1"], freq="Q"),
        pd.Categorical([n * n for n in range(30)] * 3),
        [Decimal("0.12345678901234567"), Decimal("0.12345678901234568"), None],
        [Decimal("1234567890123456.7"), Decimal("1234567890123456.8")],
    ],
    ids=range(7),
)
def test_the_labels_that_pandas_shows(values, route):
    frame = pd.DataFrame({"a": values})
    shown = ["(missing)" if pd.isna(value) else str(value) for value in frame["a"]]
    assert column(bn.read_data(ROUTES[route](frame)), "a") == shown


@pytest.mark.parametrize("route", ["frame", "arrow"])
def test_cut_columns_keep_their_order(route):
    frame = pd.DataFrame({"a": pd.cut([15, 3, 150], [0, 5, 10, 100])})
    assert bn.read_data(ROUTES[route](frame)).states["a"] == ("(0, 5]", "(5, 10]", "(10, 100]", "(missing)")


def test_pandas_types_in_parquet_before_pandas_is_imported(tmp_path):
    frame = pd.DataFrame({"i": pd.interval_range(8, 11), "p": pd.period_range("2024Q1", periods=3, freq="Q")})
    frame.to_parquet(tmp_path / "t.parquet")
    program = "import sys, fastbn; print(fastbn.read_data(sys.argv[1]).states)"
    assert subprocess.check_output(
        [sys.executable, "-c", program, tmp_path / "t.parquet"], text=True
    ).strip() == str({"i": ("(8, 9]", "(9, 10]", "(10, 11]"), "p": ("2024Q1", "2024Q2", "2024Q3")})


def test_encoded_and_extension_types():
    prices = [Decimal("1.50"), Decimal("2.25")]
    table = pa.table(
        {
            "d32": pa.array(prices, pa.decimal32(4, 2)),
            "d64": pa.array(prices, pa.decimal64(18, 2)),
            "runs": pa.RunEndEncodedArray.from_arrays([1, 2], ["x", "y"]),
            "json": pa.array(['{"k": 1}', "[]"], pa.json_()),
            "bool8": pa.array([1, 0], pa.int8()).cast(pa.bool8()),
            "view": pa.array([b"x", b"y"], pa.binary_view()),
        }
    )
    expected = {
        "d32": ("1.5", "2.25"),
        "d64": ("1.5", "2.25"),
        "runs": ("x", "y"),
        "json": ("[]", '{"k": 1}'),
    }
    expected |= {"bool8": ("False", "True"), "view": ("x", "y")}
    assert (
        bn.read_data(table).states
        == bn.read_data(table.to_pandas(types_mapper=pd.ArrowDtype)).states
        == expected
    )


@pytest.mark.parametrize(
    "source",
    [
        lambda: parquet({"a": ["x", "y"], "odd": [[1], [2, 3]]}),
        lambda: parquet({"a": ["x", "y"], "odd": pa.array([uuid.UUID(int=1).bytes] * 2, pa.uuid())}),
        lambda: pl.DataFrame({"a": ["x", "y"], "odd": [{"k": 1}, {"k": 2}]}),
        lambda: pd.DataFrame({"a": ["x", "y"], "odd": [[1], [2, 3]]}),
    ],
)
def test_a_column_without_labels_is_left_out(source):
    data = bn.read_data(source())
    assert data.variables == ("a",) and noted(data, "Left out", '"odd"')
    for options in ({"drop": "odd"}, {"columns": "a"}):
        assert bn.read_data(source(), **options).notes == bn.read_data({"a": ["x", "y"]}).notes
    with pytest.raises(bn.FastBNError, match='"odd"'):
        bn.read_data(source(), columns=["a", "odd"])


def values_of(cells):
    """What the texts of the first column stand for, cell by cell."""
    texts = map(cells.columns[0].text, range(cells.records))
    return [
        None if text in Gaps() else text if parse_number(text) is None else float(parse_number(text))
        for text in texts
    ]


ODD = [
    "",
    " ",
    "NA",
    "?",
    "nan",
    "-nan",
    "Nan",
    "inf",
    "1e999",
    "007",
    "+5",
    " 2.5 ",
    "-0.0",
    "1e-320",
    "1.",
    ".5",
]
ODD += ["9007199254740993", "0x1p3", "1_000", "word", '"3.5"', '"1,5"', "1e5", "$3", "1d5"]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(ODD) | st.floats().map(repr), max_size=3),
    st.sampled_from([1, 1 / 7]),
    st.booleans(),
)
def test_numbers_have_the_values_of_their_texts(odd, step, early):
    first = [n * step for n in range(30 if early else 210)]
    saved = "a,b\n" + "".join(f"{cell},x\n" for cell in [*first, *odd, 1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_grid, "_ARROW_FROM_BYTES", 0)
        quick, slow = (read_cells(io.StringIO(saved), numbers=numbers) for numbers in (True, False))
    assert values_of(quick) == values_of(slow)
    if set(odd) <= {"", "NA", " 2.5 ", "1e5"}:
        assert quick.columns[0].numbers is not None
    if {"007", "9007199254740993"} & set(odd):
        assert quick.columns[0].numbers is None


def test_the_kernel_rounds_as_python_does():
    texts = [
        "9007199254740993.0",
        "9007199254740995e0",
        "4503599627370496.5",
        "9999999999999999999e-3",
        "-0e5",
    ]
    for value in [
        v for rng in cases(4) for v in (rng.normal(size=1000) * 10 ** rng.uniform(-25, 25, 1000)).tolist()
    ]:
        tie = (Decimal(value) + Decimal(np.nextafter(value, np.inf))) / 2
        texts += [repr(value), f"{value:.18e}", f"{value:.{len(texts) % 25 + 1}f}", f"{tie:.18e}"]
    values, slots = np.empty((1, len(texts))), np.zeros(1, np.intc)
    assert read_decimals("\n".join(texts).encode(), 0, ord(","), slots, values, ()) == len(texts)
    assert slots[0] == 0 and values[0].tolist() == list(map(float, texts))


@given(st.text('1.e-NA,,,"" x\n\n\r', max_size=14), st.sampled_from([1, 2]))
def test_numbers_change_no_record(end, width):
    saved = "\n".join(",".join([cell] * width) for cell in ["a", *(f"{n}.5" for n in range(30)), end])

    def outcome(numbers):
        try:
            cells = read_cells(io.StringIO(saved), numbers=numbers, names=["a", "b"][:width], header_rows=1)
        except bn.FastBNError as error:
            return str(error)
        return values_of(cells), cells.spacers().tolist()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_grid, "_ARROW_FROM_BYTES", 0)
        assert outcome(True) == outcome(False)


def test_points_that_may_be_thousands_keep_their_texts(monkeypatch):
    monkeypatch.setattr(text_grid, "_ARROW_FROM_BYTES", 0)
    saved = "a;b\n" + "".join(f"1.{n};0,5\n" for n in range(100, 140))
    assert read_cells(io.StringIO(saved), numbers=True).columns[0].numbers is None


@pytest.mark.parametrize("kind", ["float64", "float32", "int32", "Float64", "Float32", "Int64"])
def test_a_frames_numbers_need_no_texts(kind):
    values = np.arange(-20, 20) * (1 if "nt" in kind else 0.1)
    frame = pd.DataFrame({"a": pd.array([*values, 0 if kind == "int32" else None], kind)})
    for source in (frame, pa.table(frame).slice(0), pl.from_pandas(frame), parquet(frame)):
        quick = read_cells(source, numbers=True)
        assert quick.columns[0].numbers is not None and values_of(quick) == values_of(read_cells(frame))
    assert read_cells(np.arange(50.0)[:, None], numbers=True).columns[0].numbers.tolist() == list(range(50))
    assert read_cells(np.arange(50)[:, None] + 2**53, numbers=True).columns[0].numbers is None
