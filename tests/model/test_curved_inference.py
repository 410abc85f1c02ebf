"""Posteriors through curves, against sums of the nodes' own densities over dense, even grids."""

import json
import math
import pickle
import warnings
from functools import cache

import numpy as np
import pytest
from reference.homes import HOMES, homes
from scipy.stats import kstest

import fastbn as bn
from fastbn._model.nodes.values import Values

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

FLEXIBLE = {"continuous": True, "model": "flexible"}
RANGES = {"Area": (-8, 8), "Price": (0, 1500), "Debt": (0, 60), "Rooms": (-15, 15)}


@cache
def network(model="flexible"):
    return bn.fit(HOMES, homes(), continuous=True, model=model)


@cache
def parabola(noise):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 2000)
    y = x**2 + rng.normal(0, noise, 2000)
    return bn.fit("[x][y|x][z|y]", {"x": x, "y": y, "z": y + rng.normal(0, 0.5, 2000)}, **FLEXIBLE)


def densities(fitted, cells):
    model, values = fitted._model, Values(fitted._model.codings)
    for name, value in cells.items():
        is_number = name in model.continuous
        values.put(name, np.atleast_1d(value * 1.0 if is_number else model.codings[name].code(value)))
    return np.exp(sum(model.nodes[name].log_density(values) for name in cells))


def dense(fitted, row, name, low, high, count=60_000):
    """Points, and the probability of the row with each."""
    points = low + (np.arange(count) + 0.5) * (high - low) / count
    masses = densities(fitted, row | {name: points}) * (high - low) / count
    if (atom := fitted.conditional(name).atom) is not None:
        return np.r_[atom, points], np.r_[densities(fitted, row | {name: atom}), masses]
    return points, masses


def rows_of(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


@pytest.mark.parametrize(("model", "name"), [*(("flexible", name) for name in RANGES), ("linear", "Area")])
def test_one_unknown_agrees_with_dense_integration(model, name):
    fitted, table = network(model), homes(6, seed=3)
    others = {key: column for key, column in table.items() if key != name}
    means, logs = fitted.predict(others, name), fitted.row_log_likelihoods(others)
    cells = {cell.row: cell for cell in fitted.surprises(table) if cell.variable == name}
    for place, row in enumerate(rows_of(table)):
        points, masses = dense(fitted, row, name, *RANGES[name])
        mean = np.average(points, weights=masses)
        close = 0.004 * math.sqrt(np.average((points - mean) ** 2, weights=masses))
        answer = fitted.query(name, evidence={key: row[key] for key in others})
        assert [answer.mean, means[place], cells[place].expected] == pytest.approx([mean] * 3, abs=close)
        assert logs[place] == pytest.approx(math.log(masses.sum()), abs=1e-3)
        below, above = (
            masses[side].sum() / masses.sum() for side in (points <= row[name], points >= row[name])
        )
        assert (answer.cdf(row[name]), answer.stderr) == (pytest.approx(below, abs=3e-3), 0)
        assert cells[place].p_value == pytest.approx(min(2 * below, 2 * above, 1), abs=5e-3)


def test_a_label_sees_the_bins_of_a_linear_number():
    fitted, table = network("linear"), homes(4, seed=3)
    for cell in (cell for cell in fitted.surprises(table) if cell.variable == "Price"):
        given = {name: column[cell.row] for name, column in table.items() if name != "Price"}
        below = (answer := fitted.query("Price", evidence=given)).cdf(cell.value)
        assert cell.p_value == pytest.approx(2 * min(below, 1 - below), abs=3e-3)
        assert cell.expected == pytest.approx(answer.mean, abs=0.02 * answer.sd)


@pytest.mark.parametrize("noise", [1, 0.1, 0.001])
def test_both_roots_of_a_parabola_are_found(noise):
    fitted = parabola(noise)
    points, masses = dense(fitted, {"y": 4}, "x", -4, 4, 200_000)
    answer, shares = fitted.query("x", evidence={"y": 4}), np.cumsum(masses) / masses.sum()
    levels = [0.1, 0.25, 0.75, 0.9]
    assert answer.quantile(levels) == pytest.approx(points[np.searchsorted(shares, levels)], abs=1e-4)
    assert answer.quantile([0.25, 0.75]) == pytest.approx([-2, 2], abs=0.15)
    assert fitted.predict({"y": [4.0]}, "x")[0] == pytest.approx(np.average(points, weights=masses), abs=5e-3)
    assert fitted.probability(evidence={"y": 4}) == pytest.approx(masses.sum(), rel=1e-5)
    drawn = fitted.sample(2000, evidence={"y": 4}, seed=0).to_arrow()["x"]
    assert kstest(drawn, answer.cdf).pvalue > 0.001
    assert pickle.loads(pickle.dumps(answer)) == answer


def test_two_unknowns_are_sampled_within_their_error():
    x, y = np.linspace(-4, 4, 801)[:, np.newaxis], np.linspace(-3, 12, 801)
    masses = densities(parabola(1), {"x": x, "y": y, "z": 5})
    answers = parabola(1).marginals(evidence={"z": 5})
    for name, points, own in (("x", x[:, 0], masses.sum(axis=1)), ("y", y, masses.sum(axis=0))):
        assert abs(answers[name].mean - np.average(points, weights=own)) < 5 * answers[name].stderr
        assert answers[name].cdf(points[600]) == pytest.approx(own[:601].sum() / own.sum(), abs=0.02)


def test_unknown_labels_are_summed_beside_the_number():
    given = {"Price": 30.0, "Rooms": 1.0, "Debt": 0.0}
    masses = [
        dense(network(), given | {"Zone": zone}, "Area", -8, 8)[1].sum() for zone in network().states["Zone"]
    ]
    assert [*network().query("Zone", evidence=given).values()] == pytest.approx(
        masses / np.sum(masses), abs=1e-6
    )


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_p_values_are_uniform_on_the_networks_own_rows(gaps):
    table = network().sample(3000 if not gaps else 400, seed=1).to_pandas()
    cells = network().surprises(table.mask(np.random.default_rng(0).random(table.shape) < gaps)).to_pandas()
    assert cells.p_value.is_monotonic_increasing
    for name in ("Area", "Price", "Rooms"):
        assert kstest(cells.p_value[cells.variable == name], "uniform").pvalue > 0.001
    for name in ("Sold", "Debt", "Zone"):  # with atoms, a p-value can only be cautious
        assert (cells.p_value[cells.variable == name] < 0.05).mean() < 0.08


def test_wrong_cells_come_first(cli, tmp_path):
    rng = np.random.default_rng(0)
    ages = rng.integers(18, 90, 1000)
    table = {
        "Age": ages,
        "Pay": 20 + 0.5 * ages + rng.normal(0, 5, 1000),
        "Post": np.where(ages > 65, "no", "yes"),
    }
    fitted = bn.fit("[Age][Pay|Age][Post|Age]", table, **FLEXIBLE)
    table = {name: column.tolist() for name, column in table.items()}
    table["Age"][7], table["Post"][9], table["Pay"][11] = 250, "yse", None
    cells = fitted.surprises(table)
    assert [(cell.row, cell.variable, cell.value) for cell in cells[:2]] == [
        (9, "Post", "yse"),
        (7, "Age", 250),
    ]
    assert 18 < cells[1].expected < 90 and len(cells) == 2999
    assert list(pickle.loads(pickle.dumps(cells[:5]))) == list(cells)[:5]
    assert repr(cells).startswith('row 9: Post is "yse", where')

    fitted.save(stored := tmp_path / "staff.json")
    (rows := tmp_path / "staff.csv").write_text("Age,Pay,Post\n40,41,yes\n250,40,yes\n")
    assert cli("surprises", stored, rows, "--top", 1)[1].startswith("row 1: Age is 250, where")
    listed = json.loads(cli("surprises", stored, rows, "--json", "-o", tmp_path / "out.csv")[1])
    assert (len(listed), listed[0]["value"]) == (6, 250)
    assert (tmp_path / "out.csv").read_text().startswith("row,variable,value,expected,p_value\n1,Age,250,")


def test_answers_keep_to_the_support():
    rng = np.random.default_rng(0)
    level = rng.normal(size=2000)
    table = {
        "Level": level,
        "Cases": rng.poisson(np.exp(1.5 + 0.8 * level)),
        "Gains": (rng.random(2000) < 0.08) * np.rint(np.exp(rng.normal(8, 1, 2000))),
        "Dose": np.exp(level + rng.normal(size=2000)),
    }
    fitted = bn.fit("[Level][Cases|Level][Gains][Dose|Level]", table, **FLEXIBLE)
    drawn = fitted.sample(20_000, seed=0).to_pandas()
    blanks = fitted.impute({"Level": [-6.0, 0.0, 1.0]}).to_pandas()
    for name in ("Cases", "Gains"):
        assert (drawn[name] == 0).mean() == pytest.approx(np.mean(table[name] == 0), abs=0.02)
        quantiles = fitted.query(name).quantile([0, 0.01, 0.5, 0.99])
        assert all(value >= 0 and value % 1 == 0 for value in (*drawn[name], *blanks[name], *quantiles))
    assert blanks["Gains"].tolist() == [0] * 3 and fitted.predict({"Level": [0.0]}, "Gains")[0] > 100
    assert fitted.query("Gains").cdf(0) == pytest.approx(np.mean(table["Gains"] == 0), abs=1e-3)
    assert drawn["Dose"].min() > 0 and fitted.query("Dose").cdf(0) == 0
    assert fitted.query("Cases", evidence={"Cases": 2.5}).mean == 2.5


def test_a_normal_that_is_never_negative_is_cut_at_zero():
    rng = np.random.default_rng(0)
    series = [50.0]
    for noise in rng.normal(0, 4, 400):
        series.append(5 + 0.9 * series[-1] + noise)
    fitted = bn.fit(bn.DAG([("x[t-1]", "x")]), {"x": np.rint(series)}, lags=1, **FLEXIBLE)
    line = fitted.regression("x")
    with pytest.warns(bn.Note, match="outside the data"):
        (step,) = fitted.forecast({"x": [-3]}, 1)["x"]
    answer = fitted.query("x", evidence={"x[t-1]": -3})  # a forecast is wider, by its coefficients' errors
    assert step.quantile(0.05) == 1 and step.quantile(0.9) % 1 == 0
    drawn = np.maximum(line.intercept - 3 * line.weights[0] + line.sd * rng.normal(size=200_000), 1)
    assert (answer.mean, answer.sd) == pytest.approx((drawn.mean(), drawn.std()), abs=0.03)
    assert answer.quantile([0.05, 0.9]).tolist() == np.rint(np.quantile(drawn, [0.05, 0.9])).tolist()


def test_beyond_the_data_a_curve_is_a_line_with_a_note():
    with pytest.warns(bn.Note, match="x = 30 lies outside the data"):
        means = [parabola(1).query("y", do={"x": x}).mean for x in (10, 20, 30)]
    assert means[2] - means[1] == pytest.approx(means[1] - means[0], rel=1e-4)
    with pytest.warns(bn.Note, match='a value of "x" lies outside the data'):
        assert parabola(1).predict({"x": [30.0]}, "y")[0] == pytest.approx(means[2], rel=1e-4)


def test_a_distribution_is_drawn_with_its_modes_and_its_atom():
    from matplotlib.figure import Figure

    ax = bn.plot(parabola(1).query("x", evidence={"y": 4}), ax=Figure().add_subplot())
    heights, edges, _ = ax.patches[-1].get_data()
    assert heights @ np.diff(edges) == pytest.approx(1, abs=0.01)
    assert heights[len(heights) // 2] < 0.01 < min(heights[:100].max(), heights[-100:].max())
    ax = bn.plot(network().query("Debt", evidence={"Area": 0}), ax=Figure().add_subplot())
    assert ax.get_legend().get_texts()[1].get_text().endswith("% at 0")


def test_an_update_is_nearly_one_fit_of_all_the_rows():
    first, second, held = homes(), homes(1500, seed=1), homes(1000, seed=2)
    second["Rooms"] = second["Rooms"] + 1
    second["Zone"] = np.where(np.arange(1500) < 100, "south", second["Zone"])
    updated = network().update(second)
    whole = bn.fit(HOMES, {name: np.r_[first[name], second[name]] for name in first}, **FLEXIBLE)
    rooms = [own.query("Rooms", do={"Area": 0, "Zone": "east"}).mean for own in (updated, whole)]
    assert rooms[0] == pytest.approx(rooms[1], abs=0.05)
    assert updated.log_likelihood(held) == pytest.approx(whole.log_likelihood(held), abs=60)
    assert np.isfinite(updated.log_likelihood(second))
    one = network().update({name: column[:1] for name, column in first.items()})
    assert one.log_likelihood(held) == pytest.approx(network().log_likelihood(held), abs=1)


def test_em_recovers_a_cause_that_its_curve_hides():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    y = x + 0.5 * x**2 + rng.normal(0, 0.7, 600)
    table = {"x": np.where((y > 1) & (rng.random(600) < 0.7), math.nan, x), "y": y}
    fitted, dropped = (bn.fit("[x][y|x]", table, missing=way, **FLEXIBLE) for way in ("em", "drop"))
    assert abs(fitted.query("x").mean - x.mean()) < 0.06 < abs(dropped.query("x").mean - x.mean())
    assert fitted.log_likelihood(table) > dropped.log_likelihood(table) + 10


@pytest.mark.filterwarnings("error::fastbn.Note")
def test_plain_lines_go_beyond_the_data_with_no_word_of_curves():
    pandas = pytest.importorskip("pandas")
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    data = bn.read_data({"x": x, "y": 2 * x + noise})
    with warnings.catch_warnings(action="ignore"):
        network = bn.fit("[x][y|x]", data)
    far = {"x": [0.5, 12.5]}
    assert network.predict(pandas.DataFrame(far), "y") == pytest.approx(network.predict(far, "y"))
