"""The column rules: numbers, dates, identifiers, gaps, case and weights."""

import random
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.tables import column, content, noted

import fastbn as bn
from fastbn._data.limits import MOST_STATES

SQUARES = [number**2 for number in range(40)]
MOMENTS = [datetime(2023, 11, 3, 1) + timedelta(days=5 * step, minutes=35 * step) for step in range(40)]


def one(values, **options):
    return bn.read_data({"x": values}, **options)


@pytest.mark.parametrize(
    ("values", "states"),
    [
        (["10", "9", "1.0", "1", 1, "-0", "1e1"], ("0", "1", "9", "10")),
        (["01", "1", "1.0", "None"], ("01", "1", "1.0", "None")),
        (["10", "02", "01"], ("01", "02", "10")),
        (["10%", "5%"], ("5%", "10%")),
        (["$5", "€5"], ("$5", "€5")),
        (["1,234.5", "12", "(3)"], ("(3)", "12", "1234.5")),
        (["1.234,5", "1 234,5", "2.000"], ("1234.5", "2000")),
        (["9007199254740993", "9007199254740992"], ("9007199254740992", "9007199254740993")),
        (["1.50-", "−1.5", "２．５"], ("-1.5", "2.5")),
        (["1_0", "10"], ("10", "1_0")),
        (["1.2.10", "1.2.9"], ("1.2.10", "1.2.9")),
        (["1 Feb 2024", "31 Jan 2024"], ("31 Jan 2024", "1 Feb 2024")),
        (["1:00 pm", "9:30 am", "12:10 am"], ("12:10 am", "9:30 am", "1:00 pm")),
        (["", " ", "NA", "N/A", "NaN", "null", "?", "(missing)", "Na"], ("Na", "(missing)")),
        (["yes", "Yes", "YES", "yes", "No", "no", "No"], ("No", "yes")),
        (["y", "Y", "y", "n"], ("n", "y")),
        (["iPhone", "iphone", "iPhone"], ("iPhone",)),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["AABB", "aabb", "Aabb"], ("AABB", "Aabb", "aabb")),
        (["A", "a", "B"], ("A", "B", "a")),
        (["5 mW", "5 MW"], ("5 MW", "5 mW")),
    ],
)
def test_states(values, states):
    assert one(values).states["x"] == one(values[::-1]).states["x"] == states


def test_case_is_noted_and_can_be_overridden():
    assert noted(one(["Yes", "yes"]), "Merged", '"x"') and noted(one(["AA", "aa"]), "Kept apart", '"x"')
    assert one(["Yes", "yes"], case="keep").states["x"] == ("Yes", "yes")
    assert one(["AA", "aa"], case="fold").states["x"] == ("AA",)


def test_bins_start_above_20_values():
    assert len(one(SQUARES[:20]).states["x"]) == 20
    assert one(SQUARES[:21]).continuous == ("x",)
    assert one(SQUARES[:21], continuous=False).states["x"] == (
        "(-inf, 30]",
        "(30, 110]",
        "(110, 240]",
        "(240, inf)",
    )


@given(st.lists(st.floats(-1e6, 1e6), min_size=21, max_size=60, unique=True), st.sampled_from([2, 4, 8]))
def test_bins_split_rows_as_quantiles_do(values, bins):
    cuts = np.quantile(values, np.arange(1, bins) / bins, method="lower")
    data = one(values, bins={"x": bins}, na_values=[])
    assert data._table.codes[0].tolist() == np.searchsorted(cuts, values).tolist()


@pytest.mark.parametrize("common", [0, 10_000])
def test_a_dominant_value_leaves_two_bins_and_no_empty_one(common):
    data = one(SQUARES + [common] * 500, continuous=False)
    assert len(data.states["x"]) == len(set(column(data, "x"))) == 2


def test_infinities_fall_in_the_outer_bins():
    assert one([-np.inf, *SQUARES, np.inf])._table.codes[0, [0, -1]].tolist() == [0, 3]


def test_bins_by_column():
    table = {"a": SQUARES, "b": SQUARES, "c": SQUARES, "d": [1, 2, 3, 4] * 10, "row": range(40)}
    states = bn.read_data(table, bins={"*": 3, "b": [-np.inf, 0.5, 9], "c": "none", "d": 2, "row": 5}).states
    assert [len(labels) for labels in states.values()] == [3, 3, 40, 2, 5]
    assert states["b"] == ("(-inf, 0.5]", "(0.5, 9]", "(9, inf)")
    assert one(MOMENTS, bins={"x": ["2024-01-01"]}).states["x"] == ("(-inf, 2024-01-01]", "(2024-01-01, inf)")


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"),
        *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S UTC", "%m/%d/%Y %I:%M %p", "%a, %d %b %Y %H:%M:%S +0100"),
        *("%H:%M", "%I:%M:%S %p"),
    ],
)
def test_dates_and_times_are_binned_in_any_one_spelling(spelling):
    data = one([moment.strftime(spelling) for moment in MOMENTS])
    assert data._table.codes[0].tolist() == [step // 10 for step in range(40)]
    assert not noted(data, "told apart")


def test_the_first_and_last_moments_can_be_cut():
    data = one(["0001-01-01T00:00+05:00", "9999-12-31 23:59:59.999999"], bins={"x": 2})
    assert column(data, "x") == ["(-inf, 5000-07-02]", "(5000-07-02, inf)"]


def test_day_and_month_that_cannot_be_told_apart():
    values = [f"{month:02}/{day:02}/2024" for month in range(1, 5) for day in range(1, 11)]
    with pytest.raises(bn.InputError, match='"04/01/2024" comes before "01/02/2024" only if'):
        one(values)
    monthly = [f"{month}/1/{year}" for year in (2023, 2024) for month in range(1, 13)]
    assert noted(one(monthly), '"x"', "day and month cannot be told apart")
    assert one(monthly)._table.codes.tolist() == one(monthly, dates="mdy")._table.codes.tolist()
    settled = one(values, dates="mdy")
    assert settled._table.codes[0].tolist() == [step // 10 for step in range(40)] and not noted(
        settled, "apart"
    )
    with pytest.raises(ValueError, match="31/01/2024"):
        one([*values, "31/01/2024"], dates="mdy")


def test_a_thousands_mark_that_could_be_a_decimal_mark(file):
    alone = bn.read_data(file('a,b\n"1,234",x\n5,y\n'))
    assert alone.states["a"] == ("5", "1234") and noted(alone, '"1,234"', "read as 1234")
    assert bn.read_data(file("a;b\n1,234;x\n5;y\n")).states["a"] == ("1.234", "5")
    assert bn.read_data(file("a;b\n1.234;0,5\n5;1\n")).states["a"] == ("5", "1234")
    assert bn.read_data({"a": [1.234, 5], "b": ["1,2", "3"]}).states["a"] == ("1.234", "5")


def test_a_stray_word_among_numbers_is_named():
    assert noted(one([*SQUARES * 3, "unknown"]), '"x"', '"unknown"', "na_values")
    assert one([*SQUARES * 3, "unknown"], na_values="unknown").continuous == ("x",)


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([f"p{n}" for n in range(20)], True),
        ([f"p{n}" for n in range(21)], False),
        ([f"p{n}" for n in range(21)] * 2, True),
        (([f"p{n}" for n in range(21)] * 2)[1:] + [None] * 50, False),
        (list(range(20)), True),
        (random.Random(0).sample(range(100, 121), 21), False),
        ([*range(21), 22], False),
        ([*range(21), 40], True),
        ([*range(21), 3], True),
        ([n + 0.5 for n in range(21)], True),
    ],
)
def test_identifiers(values, kept):
    table = {"x": values, "constant": ["c"] * len(values)}
    data = bn.read_data(table)
    assert data.variables == (("x", "constant") if kept else ("constant",))
    assert noted(data, "Left out", '"x"') != kept
    assert bn.read_data(table, columns=["constant", "x"]).variables == ("constant", "x")


def test_states_up_to_the_limit():
    assert len(one([f"s{n}" for n in range(1000)] * 2).states["x"]) == 1000
    with pytest.raises(ValueError, match=r'"x" has 70,000 states, but the limit is 10,000'):
        one([f"s{n}" for n in range(7 * MOST_STATES)], columns="x")


def test_na_values_replace_the_list():
    assert one(["NA", "-9.0", "", "x"], na_values=[-9]).states["x"] == ("NA", "x", "(missing)")


def test_the_three_ways_with_gaps():
    table = {"a": ["x", None, "y", None], "b": ["p", "q", "p", None], "blank": [None] * 4}
    state, drop, em = (bn.read_data(table, missing=way) for way in ("state", "drop", "em"))
    assert column(state, "a") == ["x", "(missing)", "y", "(missing)"]
    assert drop.states == {"a": ("x", "y"), "b": ("p",)} and noted(drop, "Dropped 2 rows")
    assert em.states == {"a": ("x", "y"), "b": ("p", "q")} and column(em, "a") == ["x", None, "y", None]
    assert noted(em, '"blank"') and noted(em, "1 row with only gaps")


def test_gaps_in_a_column_that_is_left_out_drop_no_rows():
    table = {"id": [None, *(f"p{n}" for n in range(29))], "a": [1, 2] * 15}
    assert bn.read_data(table, missing="drop").rows == 30


@given(st.lists(st.integers(0, 3), min_size=40, max_size=40).filter(any), st.sampled_from(["state", "em"]))
def test_a_frequency_table_equals_its_expanded_rows(counts, missing):
    table = {
        "number": SQUARES,
        "row": range(40),
        "text": [f"t{n}" for n in range(40)],
        "word": ["Yes", "yes", "no", None] * 10,
        "constant": ["c"] * 40,
    }
    expanded = {name: np.repeat(np.array(values, object), counts) for name, values in table.items()}
    weighted = bn.read_data({**table, "n": counts}, weights="n", missing=missing)
    assert content(weighted) == content(bn.read_data(expanded, missing=missing))
    assert weighted.rows == sum(counts)


def test_fractional_weights():
    data = bn.read_data({"x": SQUARES, "row": range(40), "w": [0.025] * 40}, weights="w")
    assert data.states == one(SQUARES).states and data.rows == pytest.approx(1)


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ("-2", 'negative weight, "-2", at line 4'),
        ("many", 'not a finite number, "many", at line 4'),
        ("", "no weight at line 4"),
        ("inf", "not a finite number"),
        ("3e9", "the limit, 2,000,000,000"),
        ("0", "no rows"),
    ],
)
def test_wrong_weights(weight, message, file, parser):
    with pytest.raises(ValueError, match=message):
        bn.read_data(file(f"a,n\nx,0\n\ny,{weight}\n"), weights="n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["Smokng"]}, 'columns names "Smokng", which is not a column. Did you mean "Smoking"'),
        ({"drop": "Age "}, "not a column"),
        ({"drop": ["Smoking", "age"]}, "No column of the table is left"),
        ({"weights": "n"}, "not a column"),
        ({"weights": [1, 2]}, "name of a column"),
        ({"bins": 1}, "from 2"),
        ({"bins": [1, 2]}, "belong to a column"),
        ({"bins": {"age": [2, 1]}}, "must rise"),
        ({"bins": {"age": []}}, "no cut points"),
        ({"bins": {"age": ["old"]}}, "not a number"),
        ({"bins": {"Smoking": 2}}, 'such as "no"'),
        ({"missing": "mean"}, "no missing option"),
        ({"missing": "drop"}, "leaves no rows"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.read_data({"Smoking": ["no", None], "age": [None, 3]}, **options)
