import json
import math
import pickle
from functools import cache

import numpy as np
import pytest
from reference.flexible import Twin
from reference.homes import HOMES, homes

import fastbn as bn
from fastbn._data.read import as_dataset
from fastbn._model.inference.evidence import Evidence
from fastbn._model.nodes.values import Values

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

FLEXIBLE = {"continuous": True, "model": "flexible"}


@cache
def network():
    return bn.fit(HOMES, homes(), **FLEXIBLE)


def skeleton(result):
    return {"".join(sorted(edge)) for edge in result.dag.edges}


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_is_found_through_exponentials(seed):
    steps = np.random.default_rng(seed).normal(size=(3, 1000))
    result = bn.learn(dict(zip("abc", np.exp(steps.cumsum(axis=0)), strict=True)), **FLEXIBLE)
    assert skeleton(result) == {"ab", "bc"}
    assert result.network.conditional("b").scale == "log"


def test_a_parabola_is_an_edge():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 1000)
    result = bn.learn({"x": x, "y": x**2 + rng.normal(size=1000)}, **FLEXIBLE)
    assert result.dag.edges == (("x", "y"),)
    assert "a curve in x" in result.choices["y"]
    assert result.network.query("y", evidence={"x": 2}).mean == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize("model", ["flexible", "linear"])
def test_one_blank_leaves_a_slope_as_it_is(model):
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    table = {"x": np.r_[math.nan, x[1:]], "y": 2 * x + rng.normal(size=1000)}
    fitted = bn.fit("[x][y|x]", table, continuous=True, model=model)
    low, high = (fitted.query("y", do={"x": value}) for value in (0, 1))
    assert (high.mean - low.mean, high.stderr) == (pytest.approx(2, abs=0.1), 0)
    assert np.isfinite(fitted.row_log_likelihoods(table)).all()


def test_blank_parents_leave_the_slopes_of_their_near_copies(tmp_path):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=2000) + 0.3 * rng.normal(size=(2, 2000))
    kind = rng.integers(2, size=2000)
    table = {"kind": np.array(["u", "v"])[kind], "y": 3 * a - b + kind + rng.normal(0, 0.2, 2000)}
    table |= {name: np.where(rng.random(2000) < 0.15, math.nan, x) for name, x in (("a", a), ("b", b))}
    options = {"score": "bic", "sinks": ["y"], **FLEXIBLE}
    (result := bn.learn(table, **options)).network.save(tmp_path / "near.json")
    fitted = bn.load(tmp_path / "near.json")
    entries = fitted.sensitivity("y", do={"a": 2, "b": 1})
    slopes = {row.label: row.derivative for row in entries if row.variable == "y"}
    low, high = (fitted.query("y", do={"a": value, "b": 0, "kind": "u"}) for value in (0, 1))
    assert (high.mean - low.mean, low.sd) == pytest.approx((3, 0.2), abs=0.05)
    assert slopes["intercept"] == pytest.approx(1, abs=0.05)
    low, high = fitted.predict({"a": [None] * 2, "b": [0.0, 1.0], "kind": ["u"] * 2}, "y")
    assert high - low == pytest.approx(3 / 1.09 - 1, abs=0.2)  # b stands in for a
    node, values = fitted.conditional("y"), Values.of(result._data)
    expected = bn.score(result.dag, table, score="bic", by_node=True, **FLEXIBLE)["y"]
    assert node.log_density(values).sum() - math.log(2000) / 2 * node.parameters == pytest.approx(expected)
    assert Twin(result._data, "bic").family_score("y", node.parents) == pytest.approx(expected)
    assert fitted.update(table).log_likelihood(table) >= fitted.log_likelihood(table)


def test_a_label_follows_a_number_without_bins():
    rng = np.random.default_rng(0)
    x = rng.normal(2, 1, 2000)
    died = np.where(rng.random(2000) < 1 / (1 + np.exp(4 - 2 * x)), "yes", "no")
    fitted = bn.fit("[x][died|x]", {"x": x, "died": died}, **FLEXIBLE)
    chances = [fitted.query("died", evidence={"x": value})["yes"] for value in (2, 2.5, 5)]
    assert chances == pytest.approx([0.5, 0.73, 1], abs=0.03)


def test_each_node_says_what_it_is():
    price, sold, debt = map(network().conditional, ["Price", "Sold", "Debt"])
    assert [node.kind for node in (price, sold, debt)] == ["regression", "logistic", "point-mass"]
    assert (price.parents, price.terms) == (("Area", "Zone"), {"Area": "curve", "Zone": "levels"})
    assert price.scale == "log" and "heavy tails" in price.noise
    assert repr(price).startswith(
        "<Price given Area, Zone: log scale; a curve in Area; a level for each Zone"
    )
    assert repr(sold) == "<Sold given Price: logistic; a line in log Price>"
    assert "a point mass at 0" in repr(debt)
    for ask, name in [(network().regression, "Price"), (network().cpt, "Sold"), (network().table, "Debt")]:
        with pytest.raises(bn.FastBNError, match=r'conditional.*model="linear"'):
            ask(name)


def test_shared_slopes_are_still_exact():
    line = network().regression("Rooms")
    assert line.weights.ravel() == pytest.approx([2] * 3, abs=0.05) and np.ptp(line.weights) == 0
    answer = network().query("Area", evidence={"Rooms": 3, "Zone": "west"})
    area = network().regression("Area")
    pull = line.weights[2, 0] / line.sd[2] ** 2
    precision = area.sd**-2 + pull * line.weights[2, 0]
    expected = (area.intercept / area.sd**2 + pull * (3 - line.intercept[2])) / precision
    assert (answer.mean, answer.stderr) == (pytest.approx(expected, abs=1e-9), 0)


@pytest.mark.parametrize("penalty", [1, 8])
def test_a_result_keeps_its_model_and_its_penalty(penalty):
    table = homes(500)
    result = bn.learn(table, score="bic", penalty=penalty, **FLEXIBLE)
    price = penalty * math.log(500) / 2
    for fitted in (result.network, bn.fit(result, table), bn.fit(result.network, table)):
        assert fitted.parameters == result.parameters
        assert fitted.log_likelihood(table) - price * fitted.parameters == pytest.approx(result.score, abs=1)
    assert bn.fit(result, table, model="linear").conditional("Price").scale == "identity"


def test_the_command_says_what_was_chosen(cli, tmp_path):
    bn.read_data(homes(500), continuous=True).save(path := tmp_path / "homes.csv")
    arguments = "learn", path, "--continuous", "--model", "flexible"
    words = json.loads(cli(*arguments, "--json")[1])["choices"]["Debt"]
    assert words.startswith("a point mass at 0")
    assert f"Debt: {words}" in cli(*arguments, "--report", tmp_path / "homes.html")[1]
    assert f"Debt: {words}" in (tmp_path / "homes.html").read_text()


def test_files_and_pickles_keep_every_bit_and_no_row(tmp_path):
    network().save(path := tmp_path / "homes.json")
    expected = network().row_log_likelihoods(table := homes())
    for copy in (bn.load(path), pickle.loads(pickle.dumps(network()))):
        assert np.array_equal(copy.row_log_likelihoods(table), expected) and copy._model.is_flexible
    numbers = set()
    assert json.loads(path.read_text(), parse_float=lambda text: numbers.add(float(text)))["version"] == 3
    assert numbers.intersection(np.concatenate([table[name] for name in network().continuous])) == {0}


def places(part):
    for key in list(part) if isinstance(part, dict) else range(len(part)):
        yield part, key
        if isinstance(part[key], dict | list):
            yield from places(part[key])


def test_damage_is_an_error_or_leaves_a_network_that_works(tmp_path):
    from fastbn._formats.native import Damage, read

    network().save(path := tmp_path / "homes.json")
    stored, refused = json.loads(path.read_text()), 0
    values = Values.of(as_dataset(homes(200), continuous=True).take(range(3)))
    keys = ("flexible", "logistic", "point-mass", "fitted")
    forms = [entry[key] for entry in stored["variables"] for key in keys if key in entry]
    for turn, (holder, key) in enumerate(place for form in forms for place in places(form)):
        kept = holder[key]
        for holder[key] in ([None, "x", math.nan, {}][turn % 4], [-1, 0, [], [7]][turn % 4]):
            try:
                model = read(json.dumps(stored))
            except Damage:
                refused += 1
            else:
                assert not any(np.isnan(node.log_density(values)).any() for node in model.nodes.values())
        holder[key] = kept
    assert refused > turn


@pytest.mark.parametrize("name", ["Price", "Sold", "Debt", "Rooms"])
def test_draws_follow_the_density(name):
    node, values = network().conditional(name), Values(network()._model.codings)
    for parent, value in {"Area": 0.7, "Zone": 1, "Price": 25.0}.items():
        values.put(parent, np.array([value]))
    drawn = node.draw(values, (40_000,), np.random.default_rng(0))
    if name == "Sold":
        cut, points, widths = 0, np.array([0]), 1
    else:
        cut = np.quantile(drawn, 0.8)
        edges = np.linspace(drawn.min() - 1, cut, 20_001)
        points, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        if node.atom is not None:
            points, widths = np.r_[points, node.atom], np.r_[widths, 1]
    values.put(name, points)
    assert np.sum(np.exp(node.log_density(values)) * widths) == pytest.approx(np.mean(drawn <= cut), abs=0.01)


@pytest.mark.parametrize("name", ["Price", "Sold", "Debt", "Rooms"])
def test_a_refit_reaches_a_maximum_and_recalled_rows_change_nothing(name):
    node = network().conditional(name)
    values, ones = Values.of(as_dataset(homes(600, seed=1), continuous=True)), np.ones(600)
    refitted = node.fit(node.statistics(values, ones))
    assert refitted.log_density(values).sum() > node.log_density(values).sum()
    assert max(map(abs, refitted.gradient(values, ones).values())) < 0.05
    assert max(map(abs, node.gradient(values, ones).values())) > 1
    drawn = Values.of(network()._inference.draws(500, Evidence(), np.random.default_rng(0)))
    again = node.fit(node.recalled(lambda: drawn))
    assert again.rows == pytest.approx(1500)
    assert again.log_density(values) == pytest.approx(node.log_density(values), abs=2e-3)


def test_signs():
    from fastbn._model.signs import edge_sign

    edges = [("Area", "Price"), ("Price", "Sold"), ("Area", "Debt"), ("Area", "Rooms")]
    assert [edge_sign(network()._model, *edge) for edge in edges] == ["mixed", "-", "+", "+"]


def test_a_curved_series_is_forecast():
    rng, series = np.random.default_rng(0), [0.0]
    for noise in rng.normal(0, 0.4, 1500):
        series.append(2 * math.cos(series[-1]) + noise)
    fitted = bn.fit(bn.DAG([("x[t-1]", "x")]), {"x": series}, lags=1, **FLEXIBLE)
    first, second = fitted.forecast({"x": [1.0]}, 2)["x"]
    assert first.mean == pytest.approx(2 * math.cos(1), abs=0.1)
    assert second.mean == pytest.approx(2 * math.cos(2 * math.cos(1)) * math.exp(-0.08), abs=0.15)
