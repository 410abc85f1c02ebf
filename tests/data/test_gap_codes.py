"""Numbers that stand for no value, and real values that only look like them."""

import numpy as np
import pytest
from reference.tables import column, content, noted

import fastbn as bn
from fastbn._data.coding import Coding
from fastbn._data.recode import recode

RANDOM = np.random.default_rng(0)
ROWS = 600
X, Y = RANDOM.normal(20, 3, (2, ROWS)).round(2)
LOST = np.arange(ROWS) % 33 == 5
AGES, ANSWERS = RANDOM.integers(18, 91, ROWS), RANDOM.integers(1, 6, ROWS)
GAINS = np.where(RANDOM.random(ROWS) < 0.9, 0, RANDOM.lognormal(8.6, 0.7, ROWS).round())


def coded(values, code):
    return np.where(LOST, code, values)


def codes_in(table, **options):
    codings = bn.read_data(table, **options)._table.codings
    return {name: coding.gap_codes for name, coding in codings.items() if coding.gap_codes}


@pytest.mark.parametrize("code", [-999, -200, -9999, 9999, 1e20, -99.9, 999.9, -1, -32768, 9.96921e36])
@pytest.mark.parametrize("missing", ["state", "drop", "em"])
def test_a_code_reads_as_a_blank_does(code, missing):
    data = bn.read_data({"x": coded(X, code), "y": coded(Y, code)}, missing=missing)
    assert content(data) == content(
        bn.read_data({"x": coded(X, np.nan), "y": coded(Y, np.nan)}, missing=missing)
    )
    assert noted(data, "as a gap", '"x"', '"y"', "na_values") and data._table.codings["x"].is_gap(code)


@pytest.mark.parametrize("spelling", ["-200,0", "-200", "-200,000"])
def test_a_code_with_a_decimal_comma(spelling, file, parser):
    def read(gap):
        cells = [gap if lost else str(x).replace(".", ",") for x, lost in zip(X, LOST, strict=True)]
        return bn.read_data(file("x;y\n" + "".join(f"{cell};a\n" for cell in cells)))

    assert content(read(spelling)) == content(read(""))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (coded(AGES, 999), (999,)),
        (coded(AGES, -1), (-1,)),
        (coded(GAINS, -9), (-9,)),
        (coded(ANSWERS, 99), (99,)),
        (coded(ANSWERS, -9), (-9,)),
        (coded(X - 20, -999), (-999,)),
        ([*coded(AGES, 998), 999, 999], (998, 999)),
        ([*coded(X, -999), 9999, 9999], (-999, 9999)),
        ([*X, -9999], (-9999,)),
    ],
)
def test_kinds_of_code(values, codes):
    assert codes_in({"x": values}) == {"x": codes}


@pytest.mark.parametrize(
    "values",
    [
        coded(GAINS, 99999),
        coded(RANDOM.lognormal(10, 1, ROWS).round(), 999_999),
        coded(AGES, 99),
        coded(X, 0),
        coded(X, 100),
        [*X, 1000],
        [-1, 0, 1] * 9,
        [-1, 1] * 9,
        [0, 9, 99] * 9,
        [0, 49, 99, 999] * 9,
        [1, 10, 100, 1000] * 9,
        [-100, 0, 50, 100] * 9,
        [0, 999] * 9,
        [0, 4111111111111111, 5500000000000004] * 9,
        np.maximum(RANDOM.normal(12, 5, ROWS).round(), -1),
        np.clip(RANDOM.normal(0, 60, ROWS), -100, 100),
        RANDOM.normal(size=ROWS) * 1e20,
        10.0 ** RANDOM.uniform(0, 30, ROWS),
    ],
)
def test_real_values_survive(values):
    assert codes_in({"x": values}) == {}


def test_a_shared_code_makes_no_edge():
    table = {"x": coded(X, -999), "y": coded(Y, -999)}
    assert not bn.learn(table, threads=1).dag.edges
    assert bn.learn(table, continuous=True, na_values=[], threads=1).dag.edges


def test_columns_share_a_code():
    once = np.where(np.arange(ROWS) == 5, 9999, Y)
    table = {"x": coded(X, 9999), "once": once, "tail": coded(GAINS / 9, 9999), "inside": coded(GAINS, 9999)}
    assert set(codes_in(table)) == {"x", "once", "tail"} and codes_in({"once": once}) == {}


def test_na_values_lists_the_gaps_in_full():
    table = {"x": coded(X, -999), "y": coded(Y, 9999)}
    assert codes_in(table, na_values=[]) == {}
    data = bn.read_data(table, na_values=[9999], continuous=["x"])
    assert data._table.numbers["x"].min() == -999 and column(data, "y").count("(missing)") == LOST.sum()


def test_a_frequency_table_has_the_codes_of_its_rows():
    assert codes_in({"x": [1, 2, 3, 99], "n": [9, 9, 9, 4]}, weights="n") == {"x": (99,)}


def test_new_rows_have_the_same_codes_and_plain_new_ones():
    data = bn.read_data({"x": coded(X, -200), "y": Y, "answer": coded(ANSWERS, 99)})
    codings = {name: Coding.from_json(coding.to_json()) for name, coding in data._table.codings.items()}
    rows = {"x": [-200, 20, -3], "y": [20, -999, 250], "answer": [1, 2, 99]}
    recoded = recode(rows, codings)
    assert np.array_equal(recoded.blank, np.eye(3)) and len(recoded.notes) == 1 and noted(recoded, "-999")
    assert not recode(rows, codings, na_values=[]).blank.any()


def test_no_outside_table_loses_a_value(shared):
    paths = [
        path for folder in ("real", "numeric", "classes") for path in (shared / "data" / folder).glob("*.csv")
    ]
    assert paths and {path.name: codes for path in paths if (codes := codes_in(path))} == {}
