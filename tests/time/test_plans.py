"""Forecasts with dates, plans and doubt in the coefficients; and where an unrolled network starts."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from reference.cases import cases
from reference.series import days, shared_series

import fastbn as bn
from fastbn._model.time import forecasting

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

SHOP = bn.DAG([("ads[t-1]", "ads"), ("ads[t-1]", "sales"), ("sales[t-1]", "sales"), ("ads", "sales")])


def shop(rng, steps, week=0.0, start=(0.0, 0.0), first=0, ads_set=(), runs=()):
    ads, sales = ([np.full(runs, value)] for value in start)
    for step in range(steps):
        ads.append(0.5 * ads[-1] + rng.normal(size=runs))
        if step < len(ads_set) and ads_set[step] is not None:
            ads[-1] = np.full(runs, ads_set[step])
        season = week * ((first + step) % 7 == 5)
        sales.append(season + 0.5 * sales[-1] + 0.8 * ads[-2] + 0.3 * ads[-1] + rng.normal(size=runs))
    return {"ads": np.array(ads[1:]), "sales": np.array(sales[1:])}


@pytest.mark.parametrize("week", [0, 3])
@pytest.mark.parametrize("model", ["flexible", "linear"])
def test_a_plan_agrees_with_the_true_system(week, model):
    rng, plan = np.random.default_rng(0), [2.0, 2.0, None, -1.0]
    history = shop(rng, 3000, week)
    futures = shop(rng, 8, week, [own[-1] for own in history.values()], 3000, plan, 2000)
    history["day"] = days(3000)
    network = bn.learn(history, lags=1, time="day", continuous=True, model=model).network
    forecast = network.forecast(history, 8, do={"ads": plan}, samples=4000)
    assert [(own.mean, own.sd) for own in forecast["ads"][:2]] == [(2, 0)] * 2
    for found, true in zip(forecast["sales"], futures["sales"], strict=True):
        assert (found.mean, found.sd) == pytest.approx((true.mean(), true.std()), abs=0.2)


def test_sampled_futures_agree_with_exact_ones(monkeypatch):
    history = shop(np.random.default_rng(0), 60)
    network = bn.fit(SHOP, history, lags=1, continuous=True, model="linear")
    for plans in ({}, {"do": {"ads": [None, 3]}}, {"future": {"sales": [None, None, 1.5]}}):
        exact = network.forecast(history, 5, **plans)
        with monkeypatch.context() as patch:
            patch.setattr(forecasting, "exact_steps", lambda *_: [])
            sampled = network.forecast(history, 5, **plans)
        for name in history:
            for a, b in zip(exact[name], sampled[name], strict=True):
                assert not a.stderr and b.mean == pytest.approx(a.mean, abs=4 * b.stderr + 0.02)
                assert b.sd == pytest.approx(a.sd, rel=0.1)


def test_what_is_seen_bears_on_its_causes_and_what_is_set_does_not():
    history = shop(np.random.default_rng(0), 300) | {"day": days(300)}
    network = bn.fit(SHOP, history, lags=1, time="day", continuous=True, model="linear")
    plain, forced = (network.forecast(history, 3, do=do) for do in (None, {"sales": [None, 6]}))
    seen = network.forecast(history, 3, future={"sales": [None, 6]})
    assert forced["ads"][0].mean == pytest.approx(plain["ads"][0].mean)
    assert seen["ads"][0].mean > plain["ads"][0].mean + 1
    dated = {"day": [days(302)[-1], days(400)[-1], days(5)[-1]], "sales": [6, 0, 0]}
    assert network.forecast(history, 3, future=dated) == seen
    for plans, message in [
        ({"future": {"day": days(2), "sales": [1, 2]}}, "No time in future"),
        ({"do": {"ads": [1, 2, 3, 4]}}, "4 values"),
        ({"do": {"ads[t-1]": 1}}, "history or the clock"),
        ({"do": {"ads": ["many"]}}, "finite number"),
        ({"do": [1]}, "must map"),
    ]:
        with pytest.raises(bn.FastBNError, match=message):
            network.forecast(history, 3, **plans)


def test_bands_allow_for_doubt_in_the_coefficients():
    """With the coefficients taken as known, these hold about 0.8."""
    held, dag = [], bn.DAG([("y[t-1]", "y"), ("trend()", "y")])
    for rng in cases(25):
        values = rng.normal(size=25) + 0.2 * np.arange(25)
        answers = bn.fit(dag, {"y": values}, lags=1, continuous=True, model="linear").forecast(
            {"y": values}, 3
        )
        low, high = answers["y"][2].quantile([0.05, 0.95])
        future = rng.normal(size=500) + 0.2 * 27
        held.append(np.mean((low < future) & (future < high)))
    assert 0.86 < np.mean(held) < 0.95


def test_bands_allow_for_a_level_that_sways():
    rng, dag = np.random.default_rng(0), bn.DAG([("y[t-1]", "y")])
    table = {"y": np.repeat(rng.normal(0, 0.5, 30), 100) + rng.normal(size=3000)}
    assert bn.fit(dag, table, lags=1)._model.sway["y"] == pytest.approx(0.4, abs=0.12)
    assert not bn.fit(dag, {"y": rng.permutation(table["y"])}, lags=1)._model.sway


@pytest.mark.parametrize("model", ["flexible", "linear"])
def test_a_trend_goes_on_and_levels_off_and_bands_keep_to_the_support(model):
    rng, time = np.random.default_rng(0), np.arange(200)
    table = {"y": 0.1 * time + rng.normal(size=200), "dust": rng.exponential(size=200)}
    forecast = bn.learn(table, lags=1, continuous=True, model=model).network.forecast(table, 400, samples=200)
    assert forecast["y"][19].mean == pytest.approx(21.9, abs=0.6) and 22 < forecast["y"][-1].mean < 31
    assert min(own.quantile(0.001) for own in forecast["dust"][::50]) >= 0


def test_a_curve_does_not_feed_on_its_own_extremes():
    rng, logs = np.random.default_rng(0), [0.0]
    for _ in range(1500):
        logs.append(0.35 * min(np.exp(logs[-1]), 6) + rng.normal(-0.7, 0.6))
    table = {"y": np.exp(logs)}
    network = bn.fit(bn.DAG([("y[t-1]", "y")]), table, lags=1, continuous=True)
    assert network.forecast(table, 150, samples=1000)["y"][-1].mean == pytest.approx(
        table["y"].mean(), rel=0.3
    )


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([date(2021 + k // 12, k % 12 + 1, 1) for k in range(25)], [(2023, 2, 1), (2023, 3, 1)]),
        (
            [date(2021 + k // 12, k % 12 + 1, 1) - timedelta(1) for k in range(26)],
            [(2023, 2, 28), (2023, 3, 31)],
        ),
        ([f"{2015 + k // 4}Q{k % 4 + 1}" for k in range(24)], [(2021, 1, 1), (2021, 4, 1)]),
        ([day for day in days(40, date(2024, 1, 1)) if day.weekday() < 5], [(2024, 2, 12), (2024, 2, 13)]),
        (days(700)[::28], [(2020, 12, 1), (2020, 12, 29)]),
        ([1990 + 5 * k for k in range(25)], [2115, 2120]),
        (None, [25, 26]),
    ],
)
def test_a_forecast_carries_its_times(times, expected):
    table = {"y": np.arange(len(times or range(25))) % 2} | ({"t": times} if times else {})
    forecast = bn.learn(table, lags=1, time=times and "t").network.forecast(table, 2)
    assert forecast.times == [datetime(*own) if isinstance(own, tuple) else own for own in expected]
    assert forecast.to_pandas()["time"].tolist()[::2] == forecast.times


def test_each_series_is_forecast_at_its_own_level():
    table, options = shared_series("sites", np.random.default_rng(0), 1)
    network = bn.learn(table, lags=1, continuous=True, **options).network
    for site in (0, 4):
        history = {name: column[site::10] for name, column in table.items()}
        own = network.forecast(history, 20, samples=2000)["x0"][-1]
        assert own.mean == pytest.approx(history["x0"].mean(), abs=0.3)
    with pytest.warns(bn.Note, match="no level for the series"):
        unknown = network.forecast(history | {"site": ["new"] * 60}, 20, samples=2000)["x0"][-1]
    assert unknown.sd == pytest.approx(table["x0"].std(), rel=0.2)


def test_labels_follow_their_weekdays_exactly():
    table = {"day": days(100), "open": ["no" if day.weekday() == 6 else "yes" for day in days(100)]}
    forecast = bn.learn(table, lags=1, time="day").network.forecast(table, 14)
    assert [own["no"] > 0.9 for own in forecast["open"]] == [time.weekday() == 6 for time in forecast.times]
    assert all(type(own) is dict for own in forecast["open"])


@pytest.mark.parametrize("labels", [False, True])
def test_unroll_starts_from_the_joint_distribution(labels):
    history = shop(np.random.default_rng(0), 2000)
    history = {name: 1 * (own > 0) for name, own in history.items()} if labels else history
    rows = bn.read_data(history, lags=2, continuous=not labels).to_pandas().astype(float)
    ahead = bn.learn(history, lags=2, continuous=not labels).network.unroll(2)
    drawn = ahead.sample(8000, seed=0).to_pandas().astype(float)
    np.testing.assert_allclose(drawn[list(rows)].corr(), rows.corr(), atol=0.1)


def test_the_command_takes_plans(cli, tmp_path):
    history = shop(np.random.default_rng(0), 60) | {"day": days(60)}
    bn.read_data(history, lags=1, time="day", continuous=True).save(data := tmp_path / "shop.csv")
    network = bn.fit(SHOP, data, lags=1, time="day", continuous=True, model="linear")
    network.save(tmp_path / "n.json")
    (tmp_path / "future.csv").write_text("day,sales\n2019-03-03,2.5\n")
    flags = ["--steps", 3, "--do", "ads", "1,,2", "--future", tmp_path / "future.csv", "--json"]
    found = json.loads(cli("forecast", tmp_path / "n.json", data, *flags)[1])
    expected = network.forecast(data, 3, do={"ads": [1, None, 2]}, future={"sales": [None, 2.5]})
    assert found["times"] == ["2019-03-02", "2019-03-03", "2019-03-04"]
    assert [own["mean"] for own in found["forecast"]["sales"]] == [own.mean for own in expected["sales"]]
