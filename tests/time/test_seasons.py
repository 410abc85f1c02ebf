"""Seasons, a trend and levels as given parents; wandering series; lists of lags; times in several columns."""

import itertools
import json
import math
import pickle
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from reference.cases import cases, pick
from reference.series import KINDS, LINKS, between, days, shared_series

import fastbn as bn
from fastbn._graph.constraints import Constraints
from fastbn._scores.definitions import Score
from fastbn._scores.table import source_of

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

MODELS = ("flexible", "linear")
TERMS = {"trend": "trend()", "week": "season(week)", "year": "season(year)", "sites": "series()"}
OFF = {"seasons": [], "trend": False, "levels": False}


def learned(table, options, **more):
    return bn.learn(table, **{"lags": 1, "continuous": True, "threads": 1, **options, **more})


@pytest.mark.parametrize(("kind", "model"), list(itertools.product(KINDS, MODELS)))
def test_what_series_share_makes_no_edge_and_hides_none(kind, model):
    for rng in cases(1, kind):
        table, options = shared_series(kind, rng, 4, LINKS[:1])
        dag = learned(table, options, model=model).dag
        assert between(dag) == {("x0[t-1]", "x1")}
        assert {node for node in dag.nodes if node.endswith(")")} == (
            {TERMS[kind]} if kind in TERMS else set()
        )
        if kind != "walks":
            assert len(between(learned(table, options, model="linear", **OFF).dag)) > 2


@pytest.mark.parametrize("kind", ["week", "year", "sites"])
def test_labels_have_seasons_and_levels_too(kind):
    table, options = shared_series(kind, np.random.default_rng(0), 3, labels=True)
    result = learned(table, options, score="bdeu")
    assert result.optimal and not result.network.continuous and result.dag.children(TERMS[kind])
    assert len(between(learned(table, options).dag)) < len(between(learned(table, options, **OFF).dag))
    if kind == "week":
        assert result.network.states["season(week)"] == ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def test_proofs_agree_with_brute_force_over_the_score():
    for rng in cases(6):
        kind, model = pick(rng, KINDS), pick(rng, MODELS)
        table, options = shared_series(kind, rng, 2, LINKS[: rng.integers(2)], labels=rng.random() < 0.2)
        table = {name: column[:120] for name, column in table.items()}
        data = bn.read_data(table, lags=1, continuous=True, seasons=pick(rng, [["week"], [4.5]]), **options)
        result, given = bn.learn(data, model=model), [*data._table.lagged]
        source = source_of(
            data._table, Score.named("ebic", model=model), Constraints.checked(data._table.variables)
        )

        def best(child, others, source=source, given=given):
            pool = sorted(source.names.index(name) for name in [*given, *others])
            sets = (own for size in range(len(pool) + 1) for own in itertools.combinations(pool, size))
            return max(source.family_score(source.names.index(child), own) for own in sets)

        optimum = max(best(a, []) + best(b, [a]) for a, b in (("x0", "x1"), ("x1", "x0")))
        assert result.optimal and result.score == pytest.approx(optimum, abs=1e-6)
        assert bn.score(result, table, model=model) == pytest.approx(result.score, abs=1e-6)


@pytest.mark.parametrize(("period", "columns"), [(7, 6), (2, 1), (12, 11), (30.5, 2)])
def test_a_season_is_scored_and_fitted_as_least_squares_on_harmonics(period, columns):
    rng, time = np.random.default_rng(0), np.arange(400)
    wave = (
        5 * rng.normal(size=period)[time % period] if period % 1 == 0 else np.sin(2 * np.pi * time / period)
    )
    table, dag = {"y": wave + rng.normal(size=400)}, bn.DAG([(f"season({period})", "y")])
    turns = 2 * np.pi * time[1:] / period
    design = np.c_[np.ones(399), *(f(k * turns) for k in range(1, 7) for f in (np.cos, np.sin))]
    left = (
        table["y"][1:]
        - design[:, : columns + 1] @ np.linalg.lstsq(design[:, : columns + 1], table["y"][1:])[0]
    )
    likelihood = -399 / 2 * (math.log(2 * math.pi * left.var()) + 1)
    options = {"lags": 1, "continuous": True, "model": "linear"}
    assert bn.score(dag, table, score="bic", **options) == pytest.approx(
        likelihood - (columns + 2) * math.log(399) / 2
    )
    assert bn.fit(dag, table, **options).row_log_likelihoods(table)[1:].sum() == pytest.approx(likelihood)


def test_only_ebic_asks_more_of_an_edge_between_walks():
    walks = shared_series("walks", np.random.default_rng(0), 2)[0]
    steady = {name: np.diff(walks[name], prepend=0) for name in ("x0", "x1")}
    dag = bn.DAG([("x0[t-1]", "x0"), ("x1[t-1]", "x0")], ["x1"])
    for table, more in ((walks, math.log(499)), (steady, 0)):
        ebic, bic = (
            bn.score(dag, table, lags=1, continuous=True, model="linear", score=s) for s in ("ebic", "bic")
        )
        assert bic - ebic == pytest.approx(2 * math.log(4) + more)


@pytest.mark.parametrize(
    ("step", "count", "offered"),
    [
        (timedelta(hours=1), 400, ["day", "week"]),
        (timedelta(1), 300, ["week"]),
        (timedelta(1), 400, ["week", "year"]),
        (timedelta(7), 60, ["year"]),
        (timedelta(365), 30, []),
    ],
)
def test_the_times_suggest_the_seasons(step, count, offered):
    table = {"when": [datetime(2020, 1, 1) + k * step for k in range(count)], "y": np.arange(count) % 3}
    data = bn.read_data(table, lags=1, time="when")
    assert data._table.clock_terms == [*(f"season({name})" for name in offered), "trend()"]
    assert data.variables == ("y", "y[t-1]") == tuple(data.to_pandas())


def test_true_asks_for_a_term_and_false_rules_it_out():
    table, options = shared_series("sites", np.random.default_rng(0), 2)
    dag = learned(table, options, trend=True, levels=False, forbidden=[("trend()", "x1")]).dag
    assert dag.children("trend()") == ("x0",) and "series()" not in dag.nodes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seasons": ["month"]}, 'A season is "day"'),
        ({"seasons": [1]}, "2 steps or more"),
        ({"seasons": "year"}, "needs a time column of dates"),
        ({"levels": True}, "needs series"),
        ({"trend": "yes"}, "True, False or None"),
        ({"lags": None, "trend": True}, "trend needs lags"),
        ({"lags": []}, "empty list"),
        ({"lags": [1, 0]}, "lags must be"),
        ({"lags": [1, 500]}, "limit is 400"),
        ({"time": ["y", "z"]}, '"z", which is not a column'),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.read_data({"y": np.arange(50) % 3}, **{"lags": 1, **options})


def test_a_list_gives_just_those_lags(cli, tmp_path):
    values = np.random.default_rng(0).normal(size=600)
    for step in range(7, 600):
        values[step] += 0.3 * values[step - 1] + 0.5 * values[step - 7]
    network = learned({"y": values}, {"lags": [7, 1]}).network
    assert network.dag.nodes == ("y", "y[t-1]", "y[t-7]") and len(network.dag.edges) == 2
    line = network.regression("y")
    assert network.forecast({"y": values}, 1)["y"][0].mean == pytest.approx(
        line.intercept + line.weights @ values[[-1, -7]]
    )
    first = network.unroll(1).sample(4000, seed=0).to_pandas()
    assert first["y[t-3]"].corr(first["y[t-4]"]) == pytest.approx(
        np.corrcoef(values[1:], values[:-1])[0, 1], abs=0.1
    )
    bn.read_data({"y": values}, continuous=True).save(tmp_path / "y.csv")
    status, out, _ = cli(
        "learn", tmp_path / "y.csv", "--lags", "1,7", "--seasons", "", "--no-trend", "--json"
    )
    assert (status, json.loads(out)["variables"]) == (0, list(network.dag.nodes))


@pytest.mark.parametrize(
    "spelling",
    [
        {"Date": "%d/%m/%Y", "Time": "%H.%M.%S"},
        {"Date": "%Y-%m-%d", "Time": "%I:%M %p"},
        {"when": "%Y%m%d", "hr": "%H"},
        {"Time": "%H%M", "Date": "%d %b %Y"},
        {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"},
        {"yr": "%Y", "Month": "%B", "d": "%d", "h": "%H"},
    ],
)
def test_a_time_in_several_columns(spelling, tmp_path):
    rng = np.random.default_rng(0)
    hours = [datetime(2004, 3, 28, 18) + timedelta(hours=int(k)) for k in rng.permutation(120)]
    values = {"y": [np.sin(when.hour / 24 * 2 * np.pi) + rng.normal(0, 0.2) for when in hours]}
    table = values | {name: [when.strftime(form) for when in hours] for name, form in spelling.items()}
    result, expected = learned(table, {"time": list(spelling)}), learned(values | {"t": hours}, {"time": "t"})
    assert (result.dag, result.score) == (expected.dag, expected.score) and "season(day)" in result.dag.nodes
    assert result.network.forecast(table, 1).times == [max(hours) + timedelta(hours=1)]
    assert bn.score(result, table) == pytest.approx(result.score)
    if "Date" in spelling:
        assert f"time to {json.dumps(list(spelling))}" in " ".join(bn.read_data(table).notes)
    bn.read_data(table, lags=1, time=list(spelling), continuous=True).save(tmp_path / "t.csv")
    assert learned(tmp_path / "t.csv", {"time": list(spelling)}).score == result.score


@pytest.mark.parametrize("labels", [False, True])
def test_a_network_with_every_term_is_stored_whole(labels, tmp_path):
    table, options = shared_series("sites", np.random.default_rng(0), 2, labels=labels)
    dag = bn.DAG(
        [("series()", "x0"), ("trend()", "x1"), ("season(week)", "x1"), ("x0[t-1]", "x1"), ("x1[t-1]", "x0")]
    )
    network = bn.fit(dag, table, lags=1, continuous=not labels, **options)
    history = {name: column[3::10] for name, column in table.items()}
    network.save(tmp_path / "n.json")
    for again in (bn.load(tmp_path / "n.json"), pickle.loads(pickle.dumps(network))):
        assert again.forecast(history, 3, samples=200) == network.forecast(history, 3, samples=200)
        assert again.log_likelihood(table) == network.log_likelihood(table)
    forecast = network.forecast(history, 2, samples=200)
    assert pickle.loads(pickle.dumps(forecast)).times == forecast.times
    network.save(tmp_path / "n.bif")
    assert bn.load(tmp_path / "n.bif").states["season(week)"][0] == "Mon"


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("has_times", [True, False])
def test_update_and_new_rows_keep_to_the_networks_clock(model, has_times):
    rng, time = np.random.default_rng(0), np.arange(400)
    table = {"y": 0.05 * time + 3 * np.sin(2 * np.pi * time / 12) + rng.normal(size=400)}
    table |= {"day": days(400, date(2020, 1, 1))} if has_times else {}
    dag = bn.DAG([("trend()", "y"), ("season(12)", "y")], ["y[t-1]"])
    options = {"lags": 1, "continuous": True, "model": model, "time": "day" if has_times else None}
    early, late = (
        {name: column[part] for name, column in table.items()} for part in (slice(205), slice(204, None))
    )
    network, ahead = bn.fit(dag, early, **options), np.arange(400, 406)
    found = [own.mean for own in network.update(late).forecast(table, 6, samples=4000)["y"]]
    assert found == pytest.approx(0.05 * ahead + 3 * np.sin(2 * np.pi * ahead / 12), abs=0.35)
    later = {name: column[205:] for name, column in table.items()}
    assert network.row_log_likelihoods(later)[1:] == pytest.approx(network.row_log_likelihoods(table)[206:])


def test_a_year_in_beijing(shared):
    table = pytest.importorskip("pandas").read_csv(shared / "data" / "numeric" / "beijing.csv")
    before = table[table.date < "2014"]
    result = bn.learn(before, lags=1, time="date", method="search", threads=1)
    assert ("pm", "direction") not in result.dag.edges or ("direction", "pm") in result.undecided
    forecast = result.network.forecast(before, 212, samples=200)
    assert np.mean([own.mean for own in forecast["temp"][181:]]) == pytest.approx(28.2, abs=2.5)
    assert min(own.quantile(0.05) for own in forecast["pm"]) >= 0


def test_the_analyses_and_em_see_the_season():
    table, options = shared_series("week", np.random.default_rng(0), 2)
    table = {name: column[:150] for name, column in table.items()}
    options |= {"lags": 1, "continuous": True, "threads": 1}
    for more in ({"replicates": 4}, {"method": "posterior"}):
        consensus = bn.edge_confidence(table, **options, **more).consensus()
        assert consensus.children("season(week)") == ("x0", "x1") and not between(consensus)
        assert "trend()" not in consensus.nodes
    assert (
        bn.compare_scores(table, scores=["ebic", "bic"], folds=2, **options)
        .to_pandas()
        .notna()
        .any(axis=None)
    )
    table["x0"] = np.where(np.arange(150) % 11 == 3, np.nan, table["x0"])
    for model in MODELS:
        dag = bn.learn(table, missing="em", model=model, **options).dag
        assert dag.children("season(week)") == ("x0", "x1") and not between(dag)


@pytest.mark.parametrize("slip", ["NORTH", "north.", "ｎｏｒｔｈ"])
def test_a_series_name_is_read_as_a_label_is(slip):
    sites = ["north"] * 20 + ["south"] * 20
    table = {"site": [*sites[:9], slip, *sites[10:]], "x": np.random.default_rng(0).normal(size=40)}
    data = bn.read_data(table, lags=1, series="site")
    assert data.rows == 38 and any(slip in note for note in data.notes)
    assert bn.read_data(table, lags=1, series="site", case="keep").rows == 37
    network = bn.fit(bn.DAG([("x[t-1]", "x")]), data)
    assert network.log_likelihood(table) == network.log_likelihood(table | {"site": sites})


@pytest.mark.parametrize(("kind", "model"), list(itertools.product(["week", "year"], MODELS)))
def test_independence_tests_allow_for_a_season(kind, model):
    table, options = shared_series(kind, np.random.default_rng(1), 4, LINKS[:1])
    options |= {"lags": 1, "model": model, "alpha": 0.001}
    true = {("x0[t-1]", "x1"), *((own, f"x{k}") for k in range(4) for own in (TERMS[kind], f"x{k}[t-1]"))}
    assert set(bn.learn(table, method="pc", **options).dag.edges) <= true
    assert not bn.check(bn.DAG(true), table, **options).rejected
    assert bn.check(bn.DAG(true - {(TERMS[kind], "x2")}), table, **options).rejected


@pytest.mark.parametrize("is_label", [False, True])
def test_intervals_of_effects_hold_where_seasons_confound(is_label):
    held, time = [], np.arange(750)
    for rng in cases(20, is_label):
        season = rng.normal(size=7)[time % 7] + np.sin(2 * np.pi * time / 365.25)
        x = season / 2 + rng.normal(size=750)
        x = 1 * (x > 0) if is_label else x
        y = np.roll(x, 1) + season + 2 * np.roll(season, 1) + rng.normal(size=750)
        options = {"lags": 1, "time": "day", "adjust_for": ["season(week)", "season(year)"], "threads": 1}
        found = bn.effect({"day": days(750), "x": x, "y": y}, "x[t-1]", "y", values=(0, 1), **options)
        held.append(found.interval[0] < 1 < found.interval[1] < found.interval[0] + 0.6)
    assert np.mean(held) >= 0.85


def test_a_series_that_grows_by_shares_is_taken_in_logs_and_its_bands_hold():
    held, time = [], np.arange(156)
    for rng in cases(8, "growth"):
        sales = np.exp(time / 100 + np.sin(time * np.pi / 6) / 7 + rng.normal(0, 0.04, 156))
        past = {"sales": sales[:144], "steady": 5 + time[:144] / 10 + rng.normal(0, 0.3, 144)}
        result = bn.learn(past, lags=1, seasons=[12], threads=1)
        assert [result.network.conditional(name).scale for name in past] == ["log", "identity"]
        assert bn.score(result, past) == pytest.approx(result.score)
        answers = result.network.forecast(past, 12, samples=1000)["sales"]
        held += [0.05 < answer.cdf(true) < 0.95 for answer, true in zip(answers, sales[144:], strict=True)]
    assert 0.82 < np.mean(held) < 0.99


def test_the_posterior_takes_no_variable_for_the_sites():
    table, options = shared_series("sites", np.random.default_rng(0), 4, LINKS[:1])
    found = bn.edge_confidence(table, lags=1, method="posterior", **options)
    assert between(found.consensus()) == {("x0[t-1]", "x1")}


@pytest.mark.parametrize("model", MODELS)
def test_any_shape_of_a_day_makes_no_edge(model):
    rng = np.random.default_rng(0)
    shape = rng.normal(size=24)[np.arange(1200) % 24]
    table = {f"x{k}": (1 + k / 4) * shape + rng.normal(size=1200) for k in range(4)}
    assert not between(learned(table, {"seasons": [24]}, model=model).dag)


@pytest.mark.parametrize("model", MODELS)
def test_a_dense_network_with_a_season_is_searched(model):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 10)) @ np.triu(rng.uniform(0.5, 1, (10, 10)))
    table = {f"x{k}": own + np.arange(600) % 7 for k, own in enumerate(values.T)}
    for step in range(1, 600):
        for own in table.values():
            own[step] += own[step - 1] / 2
    result = learned(table, {"seasons": [7]}, model=model, method="search")
    assert len(result.dag.edges) > 2 * len(result.dag.nodes)
