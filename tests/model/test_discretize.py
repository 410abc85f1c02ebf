"""Bins in place of numbers, against integration."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

import fastbn as bn
from fastbn._model.discretizing import discretized

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def linear(dag, rows, model="linear", **options):
    numbers = [name for name, cells in rows.items() if cells.dtype.kind == "f"]
    return bn.fit(dag, rows, continuous=numbers, model=model, **options)


def edges(network, name):
    return np.array([-np.inf, *network._model.codings[name].cuts, np.inf])


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    group = rng.choice(["p", "q"], 2000, p=[0.97, 0.03])
    x = rng.normal(size=2000) + 2 * (group == "q")
    y = 2 * x + rng.normal(size=2000)
    rows = {"g": group, "x": x, "y": y, "z": x - y + rng.normal(size=2000)}
    return linear(
        "[g][x|g][y|x][z|x:y][k|x]", rows | {"k": np.where(x + rng.normal(size=2000) > 0, "u", "v")}
    )


@pytest.mark.parametrize("bins", [2, 4, 7])
def test_each_row_is_the_networks_own_given_the_bins(mixed, bins):
    tables, (x, y, z) = mixed.discretize(bins=bins), map(mixed.regression, "xyz")
    assert (tables.dag, tables.continuous) == (mixed.dag, ())
    assert list(tables.query("x").values()) == pytest.approx([1 / bins] * bins, abs=0.03)
    assert tables.cpt("x") == pytest.approx(
        np.diff(norm.cdf(edges(tables, "x"), x.intercept[:, None], x.sd[:, None])), abs=0.006
    )

    def points(name, finer=()):
        """Midpoints and widths of a grid that has a line at each cut, and each one's bin."""
        lines = np.unique([*np.linspace(-16, 16, 600), *edges(tables, name)[1:-1], *finer])
        middles = (lines[1:] + lines[:-1]) / 2
        return middles, np.diff(lines), np.eye(bins)[np.searchsorted(edges(tables, name)[1:-1], middles)]

    own_cuts = mixed._model.codings["x"].cuts
    (xs, dx, x_bin), (ys, dy, y_bin) = points("x", own_cuts), points("y")
    of_x = dx * (norm.pdf(xs[:, None], x.intercept, x.sd) @ mixed.cpt("g"))
    of_xy = of_x[:, None] * dy * norm.pdf(ys, y.intercept + y.weights[0] * xs[:, None], y.sd)
    means = z.intercept + z.weights[0] * xs[:, None] + z.weights[1] * ys
    of_xyz = of_xy[..., None] * np.diff(norm.cdf(edges(tables, "z"), means[..., None], z.sd))
    joints = {
        "k": x_bin.T @ (of_x[:, None] * mixed.cpt("k")[np.searchsorted(own_cuts, xs)]),
        "y": x_bin.T @ of_xy @ y_bin,
        "z": np.einsum("xyz,xa,yb->abz", of_xyz, x_bin, y_bin, optimize=True),
    }
    for name, joint in joints.items():
        mass = joint.sum(axis=-1, keepdims=True)
        error = 2.5 / np.sqrt(2**18 * np.minimum(mass, 1 / mass.size))  # five standard errors
        assert np.all(abs(tables.cpt(name) - joint / mass) < error)
    assert tables.cpt("z").min() > 0


def test_it_is_repeatable_and_takes_numbers_as_evidence(mixed):
    first, second = mixed.discretize(), mixed.discretize()
    assert all(np.array_equal(first.cpt(v), second.cpt(v)) for v in mixed.dag.nodes)
    assert first.query("y", evidence={"x": 9}) == first.query("y", evidence={"x": first.states["x"][-1]})
    assert first.discretize(bins=2).states == first.states


def test_flexible_nodes_against_long_sampling(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 1500)
    rows = {"x": x, "y": np.exp(x**2 / 4 + rng.normal(0, 0.3, 1500))}
    rows["k"] = np.where(rng.logistic(size=1500) < 2 * x, "u", "v")
    rows["gain"] = np.where(rng.logistic(size=1500) < x - 1, rng.lognormal(3, 0.5, 1500), 0)
    network = linear("[x][y|x][k|x][gain|x]", rows, model="flexible")
    assert [network.conditional(v).kind for v in ("y", "k", "gain")] == [
        "regression",
        "logistic",
        "point-mass",
    ]
    tables, drawn = network.discretize(bins=5), network.sample(300_000, seed=1).to_pandas()
    assert len(tables.states["gain"]) == 5 and tables.states["gain"][0] == "(-inf, 0]"
    states = {v: np.searchsorted(edges(tables, v)[1:], drawn[v]) for v in network.continuous}
    states["k"] = drawn["k"].map(tables.states["k"].index).to_numpy(int)
    for child in ("y", "k", "gain"):
        counts = np.zeros(tables.cpt(child).shape)
        np.add.at(counts, (states["x"], states[child]), 1)
        assert tables.cpt(child) == pytest.approx(counts / counts.sum(axis=1, keepdims=True), abs=0.012)
    for suffix in (".json", ".bif"):
        tables.save(tmp_path / f"n{suffix}")
        assert np.array_equal(bn.load(tmp_path / f"n{suffix}").cpt("gain"), tables.cpt("gain"))


def test_a_bin_that_the_network_never_reaches_has_a_row(mixed):
    model = mixed._model
    far = replace(model.codings["y"], cuts=(0.0, 100.0), labels=("a", "b", "c"))
    tables = bn.Network(discretized(replace(model, codings={**model.codings, "y": far}), 3))
    assert tables.cpt("z")[:, 2, 0] == pytest.approx([1, 1, 1], abs=1e-4)


def test_every_lag_has_the_same_bins():
    x = np.cumsum(np.random.default_rng(0).normal(size=300))
    tables = linear(bn.DAG([("x[t-1]", "x"), ("x[t-2]", "x")]), {"x": x}, lags=2).discretize(bins=5)
    assert len(set(tables.states.values())) == 1
    ahead = tables.forecast({"x": [x.max()] * 2}, 1)["x"][0]
    assert max(ahead, key=ahead.get) == tables.states["x"][-1]


def test_limits(tmp_path):
    rows = dict(zip("abcdefghijy", np.random.default_rng(0).normal(size=(11, 50)), strict=True))
    network = linear(bn.DAG([(parent, "y") for parent in "abcdefghij"]), rows)
    with pytest.raises(bn.LimitError, match=r'n\.bif.*"y" would have 10 parents and 4,194,304 .* fewer bins'):
        network.save(tmp_path / "n.bif")
    assert network.discretize(bins=2).cpt("y").size == 2**11
    for bins in (1, 2.5, "4", 1001):
        with pytest.raises(bn.FastBNError, match="bins"):
            network.discretize(bins=bins)
