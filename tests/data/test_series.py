"""Tables that are time series, and tables of experiments."""

import itertools
import random
from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from reference.tables import column, noted

import fastbn as bn
from fastbn._data.clock import Clock
from fastbn._data.coding import GAP
from fastbn._data.options import Known
from fastbn._data.read import read_nodes
from fastbn._data.recode import recode

DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(90)]
MONTHS = [date(2020 + month // 12, month % 12 + 1, 1) for month in range(40)]


def panel(seed):
    """Shuffled rows of three subjects, with holes, gaps and weights."""
    draw = random.Random(seed)
    rows = [
        {
            "who": who,
            "t": 5 * t,
            "x": draw.random(),
            "s": draw.choice([*"aaabbb", None]),
            "n": draw.randrange(6),
        }
        for who, t in itertools.product("pqr", range(20))
        if draw.random() > 0.15
    ]
    return draw.sample(rows, len(rows))


def pairs(times, **options):
    """The positions of the times that follow each other."""
    rows = random.Random(0).sample(list(enumerate(times)), len(times))
    table = {"x": [place for place, _ in rows], "t": [time for _, time in rows]}
    data = bn.read_data(table, lags=1, time="t", continuous=["x"], **options)
    return list(zip(data._table.numbers["x[t-1]"], data._table.numbers["x"], strict=True)), data


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("missing", ["state", "drop"])
def test_windows_equal_a_look_up_of_earlier_times(seed, missing):
    rows, lags = panel(seed), 1 + seed % 2
    data = bn.read_data(
        rows, lags=lags, time="t", series="who", weights="n", continuous=True, missing=missing
    )
    usable = {(r["who"], r["t"]): r for r in rows if r["n"] and (r["s"] or missing == "state")}
    windows = [[usable.get((who, t - 5 * lag)) for lag in range(lags + 1)] for who, t in sorted(usable)]
    windows = [window for window in windows if all(window)]
    assert data.variables[:4] == ("x", "s", "x[t-1]", "s[t-1]") and len(data.variables) == 2 * lags + 2
    for lag, suffix in enumerate(["", "[t-1]", "[t-2]"][: lags + 1]):
        assert data._table.numbers[f"x{suffix}"].tolist() == [window[lag]["x"] for window in windows]
        assert column(data, f"s{suffix}") == [window[lag]["s"] or "(missing)" for window in windows]
        assert data._table.codings[f"x{suffix}"] == data._table.codings["x"]
    assert data._table.weights.tolist() == [window[0]["n"] for window in windows]
    assert data._table.times.tolist() == [window[0]["t"] for window in windows]
    assert noted(data, f"Used {len(windows)} of {len(usable)} rows")


@pytest.mark.parametrize(
    "times",
    [
        range(1990, 2030),
        [step / 10 for step in range(40)],
        [round(2000 + month / 12, 3) for month in range(40)],
        DAYS,
        DAYS[::7],
        [day for day in DAYS if day.weekday() < 5],
        [day for day in DAYS if day.weekday() not in (4, 5)],
        [day for day in DAYS if day.weekday() in (0, 2, 4)],
        [int(f"{day:%Y%m%d}") for day in DAYS],
        [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(60)],
        MONTHS,
        MONTHS[::3],
        [day - timedelta(1) for day in MONTHS],
        *(
            [day.strftime(spelling) for day in MONTHS]
            for spelling in ("%Y-%m", "%Y%m", "%m/%d/%Y", "%d/%m/%Y")
        ),
        [f"{2000 + quarter // 4}Q{quarter % 4 + 1}" for quarter in range(20)],
        [f"{day - timedelta(30):%G-W%V}" for day in DAYS[::7]],
        [f"wave {number}" for number in range(1, 15)],
    ],
)
def test_regular_times_have_a_hole_only_where_one_is_missing(times):
    times = list(times)
    found, data = pairs(times[:6] + times[7:])
    assert found == [(place, place + 1) for place in range(len(times) - 2) if place != 5]
    assert noted(data, "1 hole") and not noted(data, "not regular") and not noted(data, "told apart")
    assert Clock.from_json(data._table.clock.to_json()) == data._table.clock


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize(
    "times",
    [MONTHS[1:12], DAYS[:12], [date(2020, m, d) for m, d in [(1, 9), (2, 2), (2, 7), (5, 1), (12, 4)]]],
)
def test_day_or_month_first_is_not_guessed(times, spelling):
    texts = [day.strftime(spelling) for day in times]
    with pytest.raises(bn.FastBNError, match=r'ambiguous.*Set dates to "dmy" or "mdy"'):
        pairs(texts)
    found, data = pairs(texts, dates="dmy" if spelling.startswith("%d") else "mdy")
    assert found == list(itertools.pairwise(range(len(times))))
    assert replace(data._table.clock, dates="dmy") == pairs(times)[1]._table.clock


@pytest.mark.parametrize("name", [None, "when"])
@pytest.mark.parametrize("kind", ["datetime", "zoned", "date", "period", "timedelta"])
@pytest.mark.parametrize("parquet", [False, True])
def test_a_frames_index_of_times_is_the_time(kind, name, parquet, tmp_path):
    pd = pytest.importorskip("pandas")
    days = pd.date_range("2024-01-01", periods=30)
    kinds = {
        "zoned": days.tz_localize("UTC"),
        "date": days.date,
        "period": days.to_period(),
        "timedelta": days - days[0],
    }
    frame = pd.DataFrame({"time": np.arange(30) / 2}, pd.Index(kinds.get(kind, days), name=name))[::-1]
    frame.to_parquet(tmp_path / "t.parquet")
    source = tmp_path / "t.parquet" if parquet else frame
    data = bn.read_data(source, lags=1, continuous=True)._table
    assert data.variables[:2] == ("time", "time[t-1]") and not noted(data, "reset_index")
    assert np.all(data.numbers["time"] - data.numbers["time[t-1]"] == 0.5)
    known = {"continuous": data.continuous, "lagged": data.lagged, "clock": data.clock}
    for history in (source, frame.rename_axis("other")):
        assert recode(history, data.codings, **known).latest(1).tolist() == [0]
        again = read_nodes(history, data.variables, {}, Known(data.codings, **known))
        assert np.array_equal(again.codes, data.codes)
    assert noted(bn.read_data(source), "reset_index") == bool(name)


def test_a_frames_index_gives_the_series_too():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(panel(0)).assign(day=lambda rows: pd.to_datetime(rows.t, unit="D")).drop(columns="t")
    expected = bn.read_data(frame, lags=1, time="day", series="who")._table
    for index, options in [
        (["who", "day"], {}),
        ("day", {"series": "who"}),
        ("who", {"time": "day", "series": "who"}),
    ]:
        data = bn.read_data(frame.set_index(index), lags=1, **options)._table
        assert np.array_equal(data.codes, expected.codes) and data.clock == expected.clock


def test_irregular_times_only_order_the_rows():
    found, data = pairs(np.cumsum(np.random.default_rng(0).exponential(size=30)))
    assert len(found) == 29 and noted(data, "not regular")


def test_without_a_time_each_series_is_in_the_order_of_the_table():
    data = bn.read_data({"x": list("abcdef"), "who": [2, 1] * 3}, lags=1, series="who")
    assert column(data, "x") == list("dfce") and column(data, "x[t-1]") == list("bdac")
    assert data._table.series.tolist() == [0, 0, 1, 1] and data._table.lagged == {"x[t-1]": ("x", 1)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "twice"}, 'time "1" is repeated, at row 1 and row 3.*series'),
        ({"time": "gappy"}, "no time at row 2"),
        ({"series": "gappy"}, "no series at row 2"),
        ({"time": "x"}, 'but it holds "a"'),
        ({"time": "t", "series": "t"}, "column of its own"),
        ({"time": "t", "lags": None}, "time needs lags"),
        ({"time": "when"}, "not a column"),
        ({"lags": 0}, "1 or more"),
        ({"lags": 400}, "the longest has 3"),
        *(({"lags": lags}, "the limit is 400") for lags in (401, 2000, 10**12)),
        ({"drop": []}, r'makes the variable "t\[t-1\]"'),
    ],
)
def test_wrong_series(options, message):
    table = {"x": list("abc"), "t": [1, 2, 3], "twice": [1, 2, 1], "gappy": [1, None, 2], "t[t-1]": [0, 1, 2]}
    with pytest.raises(bn.FastBNError, match=message):
        bn.read_data(table, **{"lags": 1, "drop": "t[t-1]", **options})


def test_lags_go_with_their_variable():
    data = bn.read_data({"a": list("xyx"), "b": list("ppq")}, lags=1)
    assert (
        bn.read_data(data, drop="b").variables == bn.read_data(data, columns="a").variables == ("a", "a[t-1]")
    )


def test_new_rows_get_their_lags_from_the_networks_clock():
    rows = panel(0)
    data = bn.read_data(rows, lags=2, time="t", series="who", drop="n", continuous=True)
    known = {"continuous": data.continuous, "lagged": data._table.lagged, "clock": data._table.clock}
    recoded = recode(rows, data._table.codings, **known)
    order = [record for record in recoded.timeline.order if recoded.windowed[record]]
    assert all(
        np.array_equal(recoded.numbers[name][order], data._table.numbers[name])
        for name in known["continuous"]
    )
    again = read_nodes(rows, data._table.variables, {}, Known(data._table.codings, **known))
    assert np.array_equal(again.codes, data._table.codes) and again.lagged == data._table.lagged
    with pytest.raises(bn.FastBNError, match="one series"):
        recoded.latest(2)

    history = recode({"t": [30, 5, 25], "x": [1, 2, 3], "s": list("aba")}, data._table.codings, **known)
    assert history.latest(2).tolist() == [0, 2] and history.codes[3].tolist() == [0, GAP, GAP]
    with pytest.raises(bn.FastBNError, match="has 2 after its last hole"):
        history.latest(3)


@pytest.mark.parametrize(("memory", "subjects"), [(0, 1), (0.7, 1), (-0.7, 1), (0, 4), (0.7, 4)])
def test_lags_are_suggested_where_rows_depend_on_the_ones_before(memory, subjects):
    values = list(
        itertools.accumulate(np.random.default_rng(0).normal(size=360), lambda a, b: memory * a + b)
    )
    length = 360 // subjects
    rows = [{"week": n % length, "who": f"p{n // length}", "x": x} for n, x in enumerate(values)]
    data = bn.read_data(random.Random(0).sample(rows, 360))
    assert noted(data, "set lags", '"week"') == bool(memory)
    assert noted(data, 'series to "who"') == (memory != 0 and subjects > 1)


def test_interventions():
    table = {
        "a": [1, 2, 1, None, 2],
        "b": list("xyxyx"),
        "c": list("ppqqp"),
        "do": ["", "a; b", None, "b", "NA"],
    }
    data = bn.read_data(table, interventions="do", missing="drop")
    assert data.variables == ("a", "b", "c") and data.rows == 4
    assert {name: rows.tolist() for name, rows in data._table.interventions.items()} == {
        "a": [0, 1, 0, 0],
        "b": [0, 1, 0, 0],
    }
    assert noted(bn.read_data(table, interventions="do", drop="b"), 'Some rows set "b"')
    lagged = bn.read_data(table, interventions="do", lags=2)
    assert {name: rows.tolist() for name, rows in lagged._table.interventions.items()} == {"b": [0, 1, 0]}
    with pytest.raises(bn.FastBNError, match=r'"A" was set, at row 2.*Did you mean "a"'):
        bn.read_data({"a": [1, 2], "do": ["", "A"]}, interventions="do")
