"""The bootstrap and the posterior on numbers, gaps and time series."""

import itertools
import math

import numpy as np
import pytest
from reference.study import all_dags, members

import fastbn as bn
from fastbn._analysis.resampling import Resampler
from fastbn._data.read import as_dataset


def collider(rows):
    a, b, noise = np.random.default_rng(0).normal(size=(3, rows))
    return {"A": a, "B": b, "C": a + b + noise}


def test_numbers_are_resampled_as_numbers_whatever_their_order():
    table, order = collider(60), np.random.default_rng(0).permutation(60)
    found = bn.edge_confidence(table, continuous=True, replicates=30, penalty=2)
    assert found.consensus() == bn.DAG([("A", "C"), ("B", "C")])
    shuffled = {name: table[name][order] for name in reversed(table)}
    assert bn.edge_confidence(shuffled, continuous=True, replicates=30, penalty=2).edges == found.edges
    drawn = Resampler(as_dataset(table, continuous=True)).draw(np.random.default_rng(0))
    assert (len(set(drawn.numbers["A"])), drawn.rows) == (37, 37)


@pytest.mark.parametrize("weights", [[1] * 100, [30, 70], [0.5, 1.5] * 50])
def test_rows_are_drawn_by_their_weights(weights):
    x, random = np.arange(len(weights)) ** 2.0, np.random.default_rng(0)
    resampler = Resampler(as_dataset({"x": x, "n": weights}, continuous=["x"], weights="n"))
    tables = (resampler.draw(random) for _ in range(500))
    means = [np.average(table.numbers["x"], weights=table.weights) for table in tables]
    error = math.sqrt(np.cov(x, aweights=weights, ddof=0) / 100)
    assert np.mean(means) == pytest.approx(np.average(x, weights=weights), abs=error / 7)


def test_a_required_line_survives_a_resample_that_has_few_rows_of_a_rare_state():
    table, options = collider(60), {"continuous": True, "required": [("kind", "C")], "replicates": 20}
    assert bn.edge_confidence({**table, "kind": [0] * 57 + [1] * 3}, **options).probability("kind", "C") == 1
    assert bn.edge_confidence({**table, "kind": [0] * 58 + [1] * 2}, **options).probability("kind", "C") == 1


@pytest.mark.parametrize(("score", "continuous"), [("bge", "ABC"), (None, "ABC"), (None, "AC")])
def test_the_posterior_of_numbers_sums_over_all_dags(score, continuous):
    table, names = collider(8 if score else 40), list("ABC")
    table = {name: own if name in continuous else np.sign(own) for name, own in table.items()}
    data = as_dataset(table, continuous=list(continuous))
    dags = [
        bn.DAG([(names[u], names[v]) for v in range(3) for u in members(masks[v])], names)
        for masks in all_dags(3)
    ]
    weights = np.exp([bn.score(dag, data, score=score or "bic") for dag in dags]) / [
        3 ** len(dag.edges) for dag in dags
    ]
    found = bn.edge_confidence(data, method="posterior", score=score)
    assert found.score_name == (score or "bic")
    for edge in itertools.permutations(names, 2):
        expected = np.average([edge in dag.edges for dag in dags], weights=weights)
        assert found.probability(*edge) == pytest.approx(expected, abs=1e-9)


def test_the_posterior_knows_which_cells_were_set():
    table = {"A": list("0011" * 3), "B": list("001100010110"), "set": [""] * 8 + ["B"] * 4}
    data = as_dataset(table, interventions="set")
    weights = np.exp([bn.score(dag, data, score="bdeu") for dag in ("[A][B|A]", "[B][A|B]", "[A][B]")])
    found = bn.edge_confidence(data, method="posterior", prior="uniform")
    assert [found.probability("A", "B"), found.probability("B", "A")] == pytest.approx(
        weights[:2] / sum(weights)
    )


@pytest.mark.parametrize("options", [{"continuous": True}, {"bins": 2}])
def test_gaps_are_estimated_in_each_replicate(options):
    rng = np.random.default_rng(1)
    table = {name: np.where(rng.random(500) < 0.2, np.nan, own) for name, own in collider(500).items()}
    found = bn.edge_confidence(
        table, missing="em", replicates=3, forbidden=[("A", "B"), ("B", "A")], **options
    )
    assert [found.probability(name, "C") + found.probability("C", name) for name in "AB"] == [1, 1]


def test_one_series_is_drawn_in_blocks_and_many_as_wholes():
    rng = np.random.default_rng(0)
    steps = {"x": np.arange(1001.0), "who": np.arange(1001) // 11}

    def runs(**options):
        drawn = Resampler(as_dataset(steps, continuous=["x"], lags=1, **options)).draw(rng)
        counts = np.bincount(drawn.numbers["x"].astype(int), drawn.weights, 1001)
        return counts, drawn.rows

    counts, rows = runs(drop="who")
    assert (rows, counts.max()) == (620, 1)
    assert np.count_nonzero(np.diff(counts)) <= 2 * 38 + 2  # the ends of the blocks that were left out
    counts, rows = runs(series="who")
    assert (rows, counts.max()) == (560, 1)
    assert np.ptp(counts.reshape(91, 11)[:, 1:], axis=1).max() == 0 < np.ptp(counts[1::11])


def test_lagged_variables_have_no_parents_in_any_replicate():
    x = np.cumsum(np.random.default_rng(0).random(300) < 0.2) % 2
    for method in ({"replicates": 5}, {"method": "posterior"}):
        found = bn.edge_confidence({"x": x, "y": np.roll(x, 1)}, lags=1, **method)
        assert {child for _, child, _ in found.edges} == {"x", "y"}
        assert found.probability("x[t-1]", "y") > 0.9


def test_the_edges_as_a_table(cli, tmp_path):
    found = bn.edge_confidence(collider(40), replicates=10)
    frame = found.to_pandas()
    assert list(zip(frame.parent, frame.child, frame.probability, strict=True)) == list(found.edges)
    bn.read_data(collider(40)).save(path := tmp_path / "t.csv")
    assert cli("confidence", path, "--replicates", 3, "-o", "-")[1].startswith(
        "parent,child,probability,pair\n"
    )
