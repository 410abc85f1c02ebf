"""Fitting continuous nodes, with weights, experiments and gaps; and refitting a network."""

import math
import pickle

import numpy as np
import pytest
from reference.cases import cases
from reference.mixed import random_model
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import fastbn as bn
from fastbn._runtime.errors import Note

pytestmark = [
    pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note"),
    pytest.mark.usefixtures("linear_model"),
]


def least_squares(child, parents, weights):
    design = np.column_stack([np.ones(len(child)), *parents])
    line = np.linalg.lstsq(design * weights[:, None] ** 0.5, child * weights**0.5)[0]
    return [*line, math.sqrt(np.average((child - design @ line) ** 2, weights=weights))]


def line_at(regression, at=()):
    return [regression.intercept[at], *regression.weights[at], regression.sd[at]]


def test_coefficients_equal_least_squares_on_the_rows_where_the_child_was_not_set():
    for rng in cases(12, "lines"):
        truth = bn.Network(random_model(rng, rng.integers(3), 3, binned=True))
        table = truth.sample(400, seed=0).to_arrow().to_pydict()
        weights, was_set = rng.uniform(1, 3, 400), rng.random(400) < 0.3
        table |= {"w": weights, "set": np.where(was_set, "c0", "")}
        network = bn.fit(truth.dag, table, continuous=True, weights="w", interventions="set")
        assert network.continuous == truth.continuous
        for node in network.continuous:
            found = network.regression(node)
            for at in np.ndindex(found.sd.shape):
                usable = ~was_set | (node != "c0")
                rows = usable.copy()
                for parent, state in zip(found.discrete_parents, at, strict=True):
                    rows &= np.array(table[parent]) == network.states[parent][state]
                if weights[rows].sum() < len(found.continuous_parents) + 3:
                    kept = network.conditional(node).counts.total.rows
                    if not math.isclose(kept, weights[usable].sum()):
                        assert weights[usable].sum() - kept < 3  # a lone row is left out, to hide it
                        continue
                    rows = usable
                elif rows.sum() < len(found.continuous_parents) + 3:
                    continue
                child, *parents = (np.array(table[name])[rows] for name in (node, *found.continuous_parents))
                assert line_at(found, at) == pytest.approx(
                    least_squares(child, parents, weights[rows]), abs=1e-9
                )


def test_tiny_and_unseen_configurations_get_the_line_of_all_rows():
    rng = np.random.default_rng(0)
    table = {"a": ["p"] * 20 + ["q"] * 3, "b": ["u", "v"] * 10 + ["u"] * 3, "x": rng.normal(size=23)}
    table["y"] = 2 * table["x"] + rng.normal(size=23)
    with pytest.warns(Note, match='lines of "y" rest on too few rows'):
        found = bn.fit("[a][b][x][y|a:b:x]", table, continuous=True).regression("y")
    pooled = least_squares(table["y"], [table["x"]], np.ones(23))
    assert line_at(found, (1, 0)) == line_at(found, (1, 1)) == pytest.approx(pooled)
    assert line_at(found, (0, 0)) != pytest.approx(pooled)
    flat = bn.fit("[x][y|x]", {"x": [0, 1, 2], "y": [0, 3, 6]}, continuous=["x", "y"]).regression("y")
    assert line_at(flat) == pytest.approx([3, 0, math.sqrt(6)])


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e6)])
def test_copies_and_totals_give_finite_answers_in_any_units(scale, shift):
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    table = {"a": a, "copy": a, "b": b, "total": a + b}
    table = {name: values * scale + shift for name, values in table.items()}
    network = bn.fit("[a][b][copy|a][total|a:b:copy]", table, continuous=list(table))
    assert network.regression("total").weights == pytest.approx([0.5, 1, 0.5], abs=1e-6)
    assert 0 < network.regression("total").sd < 0.01 * scale
    assert (network.predict(table, "b") - shift) / scale == pytest.approx(b, abs=1e-4)
    assert math.isfinite(network.log_likelihood(table))


def test_a_parent_that_is_constant_in_a_group_has_no_slope_there():
    table = {"g": list("pq") * 10, "x": [0.1, 1] * 5 + [0.1, 2] * 5, "y": np.arange(20) / 7}
    assert bn.fit("[g][x][y|g:x]", table, continuous=["x", "y"]).regression("y").weights[0, 0] == 0


def test_a_variable_set_in_every_row_is_fitted_to_its_assigned_values():
    table = {"drug": ["y", "y", "y", "n"], "well": ["y", "y", None, "n"], "set": ["drug"] * 4}
    for missing in ("state", "em"):
        network = bn.fit("[drug][well|drug]", table, interventions="set", missing=missing, ess=0)
        assert network.cpt("drug").tolist() == [0.25, 0.75]


def test_em_leaves_out_the_rows_where_a_discrete_child_was_set():
    table = {
        "a": ["p", "p", "q", "q", None, None, "p"],
        "b": ["u", "u", "v", "v", "v", "v", "v"],
        "set": ["", "", "", "", "b", "b", "b"],
    }
    network = bn.fit("[a][b|a]", table, interventions="set", missing="em", ess=0)
    assert network.cpt("a") == pytest.approx([0.6, 0.4], abs=1e-4)
    assert network.cpt("b") == pytest.approx(np.eye(2), abs=1e-4)


def test_em_reaches_the_greatest_likelihood_of_the_observed_numbers():
    rng = np.random.default_rng(1)
    x = rng.normal(1, 2, 120)
    was_set = np.arange(120) < 20
    y = np.where(was_set, 9.0, 3 - x + rng.normal(size=120))
    x[rng.random(120) < 0.3] = y[(rng.random(120) < 0.3) & ~was_set] = math.nan
    table = {"x": x, "y": y, "set": np.where(was_set, "y", "")}
    network = bn.fit("[x][y|x]", table, continuous=True, missing="em", interventions="set")

    def loss(parameters):
        mean, sd, intercept, slope, noise = parameters
        means = np.array([mean, intercept + slope * mean])
        covariance = sd**2 * np.outer([1, slope], [1, slope]) + np.diag([0, noise**2])
        values, total = np.column_stack([x, np.where(was_set, math.nan, y)]), 0
        for seen in map(np.array, ([True, True], [True, False], [False, True])):
            rows = values[(~np.isnan(values) == seen).all(axis=1)][:, seen]
            total -= multivariate_normal.logpdf(rows, means[seen], covariance[np.ix_(seen, seen)]).sum()
        return total

    found = line_at(network.regression("x")) + line_at(network.regression("y"))
    assert found == pytest.approx(minimize(loss, [0, 1, 0, 0, 1]).x, abs=1e-4)
    data = bn.read_data(table, continuous=True, missing="em", interventions="set")
    assert network.log_likelihood(data) == pytest.approx(-loss(found))


def test_each_kind_of_node_names_the_call_for_the_other():
    network = pickle.loads(pickle.dumps(bn.Network(random_model(np.random.default_rng(0), 1, 1))))
    assert (list(network.states), network.continuous) == (["d0"], ("c0",))
    with pytest.raises(bn.FastBNError, match=r'regression\("c0"\)'):
        network.cpt("c0")
    with pytest.raises(bn.FastBNError, match=r'table\("d0"\)'):
        network.regression("d0")
    with pytest.raises(ValueError, match="read-only"):
        network.regression("c0").sd[...] = 0


def test_refitting_keeps_the_bins_states_and_kinds():
    first = {"age": range(18, 68), "size": np.linspace(0, 1, 50), "kind": ["q", "p"] * 25}
    network = bn.fit("[age][size|age][kind]", first, continuous=["size"], columns=list(first))
    later = {"age": [20, 21, 22, 23], "size": [1, 2, 3, 4], "kind": ["q", "q", "a", "q"]}
    with pytest.warns(Note) as caught:
        again = bn.fit(network, later)
    assert any('"a"' in str(warning.message) for warning in caught)
    assert again.states == {"age": network.states["age"], "kind": ("p", "q", "a")}
    assert again.continuous == ("size",)
    assert bn.fit(network, later, bins={"age": [21]}).states["age"] == ("(-inf, 21]", "(21, inf)")


def test_a_node_whose_column_is_all_gaps_has_no_values():
    table = {"a": ["p", "q"], "b": [None, None]}
    for data, options in ((table, {"missing": "em"}), (bn.read_data(table), {})):
        with pytest.raises(bn.FastBNError, match=r'"b".* has no values'):
            bn.fit("[a][b|a]", data, **options)
