import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from reference.cases import cases, random_constraints, random_table
from reference.optimum import obeys

import fastbn as bn
from fastbn._analysis import bootstrap

CLINIC = Path(__file__).resolve().parents[2] / "examples" / "clinic.csv"


def chain(variables, rows, noise=0.3):
    rng = np.random.default_rng(1)
    codes = np.cumsum(rng.random((variables, rows)) < noise, axis=0) % 2
    return {f"v{v:02}": column for v, column in enumerate(codes)}


@pytest.fixture(scope="module")
def wide():
    """Too wide to solve exactly, so replicates use the search."""
    return chain(24, 80)


def expected_edges(confidence):
    return sum(probability for *_, probability in confidence.edges)


def test_frequencies_match_the_enumerated_subsamples():
    counts, size, expected = np.array([6, 2, 2, 6]), 10, 0.0
    cells = {"A": [0, 0, 1, 1], "B": [0, 1, 0, 1]}
    for drawn in itertools.product(*map(range, counts + 1)):
        if sum(drawn) == size:
            joint = np.reshape(drawn, (2, 2))
            apart = np.outer(joint.sum(axis=1), joint.sum(axis=0)) / size
            gain = np.sum(joint[joint > 0] * np.log(joint[joint > 0] / apart[joint > 0]))
            chance = math.prod(map(math.comb, counts, drawn)) / math.comb(16, size)
            expected += (gain > math.log(size) / 2 + math.log(2)) * chance
    found = bn.edge_confidence({**cells, "n": counts}, weights="n", replicates=1000)
    assert 0.2 < expected < 0.8
    assert (
        found.probability("A", "B") == found.probability("B", "A") == pytest.approx(expected / 2, abs=0.025)
    )


@pytest.mark.parametrize("options", [{}, {"score": "bic"}, {"score": "bdeu"}, {"lags": 1}])
def test_repeated_rows_are_no_evidence(options):
    noise = np.random.default_rng(0).integers(0, 2, (200, 20))
    whole = len(bn.learn(noise, method="search", **options).dag.edges)
    assert expected_edges(bn.edge_confidence(noise, replicates=10, **options)) < 1.5 * whole + 2


def test_the_expected_count_of_edges_is_near_the_true_one(shared):
    rows = bn.read_data(shared / "data/numeric/ecoli70.csv", continuous=True).to_arrow()[:200]
    found = bn.edge_confidence(rows, continuous=True, replicates=10)
    assert expected_edges(found) == pytest.approx(70, rel=1 / 3)


def test_a_direction_counts_in_full_once_a_constraint_decides_it():
    table = chain(3, 2000, 0.2)
    free = bn.edge_confidence(table, replicates=10, max_parents=1)
    assert {p for *_, p in free.edges} == {0.5}
    assert free.consensus().cpdag() == bn.DAG([("v00", "v01"), ("v01", "v02")]).cpdag()
    fixed = bn.edge_confidence(table, replicates=10, max_parents=1, forbidden=[("v01", "v00")])
    assert fixed.edges == (("v00", "v01", 1.0), ("v01", "v02", 1.0))


@pytest.mark.parametrize("variables", [2, 24])
def test_no_name_wins_every_tie(variables):
    table = chain(variables, 300, 0.15)
    found = bn.edge_confidence({**table, "copy": table["v00"]}, replicates=40, max_parents=1)
    for twin in ("v00", "copy"):
        assert 0.2 < found.probability(twin, "v01") + found.probability("v01", twin) < 0.8


@pytest.mark.parametrize("variables", [6, 24])
def test_only_the_rows_and_the_seed_matter(variables):
    table = {name: np.tile(column, 2)[:110] for name, column in chain(variables, 80).items()}
    order = np.random.default_rng(0).permutation(110)
    shuffled = {name: table[name][order] for name in reversed(table)}
    rows, counts = np.unique(np.array(list(table.values())), axis=1, return_counts=True)
    frequencies = {**dict(zip(table, rows, strict=True)), "n": counts}

    def edges(data, **options):
        return bn.edge_confidence(data, replicates=5, **options).edges

    expected = edges(table, threads=1)
    assert edges(shuffled, threads=2) == expected
    assert edges(frequencies, weights="n", time_limit=600) == expected
    assert edges(table, seed=1) != expected


def test_a_dask_cluster_gives_the_same_numbers(cli, wide, tmp_path):
    distributed = pytest.importorskip("distributed")
    bn.read_data(wide).save(path := tmp_path / "wide.csv")
    command = "confidence", path, "--replicates", 8, "--require", "v03", "v04", "--json"
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        there = json.loads(cli(*command, "--scheduler", cluster.scheduler_address)[1])
        with cluster.get_client() as client:
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) > 0
    assert there["edges"] == json.loads(cli(*command)[1])["edges"]


def test_constraints_hold_in_every_replicate():
    for rng in cases(25):
        data = random_table(rng, 5, rows=(1, 8, 100))
        constraints = random_constraints(rng, data.variables)
        found = bn.edge_confidence(data, replicates=6, **constraints)
        assert all(found.probability(*edge) == 1 for edge in constraints.get("required", ()))
        assert all(found.probability(*edge) == 0 for edge in constraints.get("forbidden", ()))
        assert obeys(found.consensus(0), constraints)


def test_at_the_time_limit_the_first_replicates_are_the_answer(monkeypatch):
    table, replicate = chain(5, 50), bootstrap._replicate
    expected = bn.edge_confidence(table, replicates=3).edges
    monkeypatch.setattr(
        bootstrap, "_replicate", lambda task, flag: None if task[1] == 3 else replicate(task, flag)
    )
    found = bn.edge_confidence(table, replicates=9, time_limit=600)
    assert (found.edges, found.replicates) == (expected, 3)
    assert "3 of 9 replicates" in found.notes[-1]


def test_the_time_limit_ends_a_long_run(wide):
    assert 0 < bn.edge_confidence(chain(3, 50), replicates=1_000_000, time_limit=1).replicates < 1_000_000
    with pytest.raises(bn.FastBNError, match="No replicate was finished"):
        bn.edge_confidence(wide, time_limit=1e-6)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "search"}, '"bootstrap", "posterior"'),
        ({"prior": "uniform"}, 'belongs to the method "posterior"'),
        ({"prior": "flat", "method": "posterior"}, '"sparse", "uniform"'),
        ({"replicates": 0}, "replicates must be"),
        ({"replicate": 5}, 'Did you mean "replicates"'),
        ({"missing": "em", "method": "posterior"}, 'cannot use missing="em"'),
        ({"forbidden": [("Flue", "Fever")]}, 'Did you mean "Flu"'),
    ],
)
def test_refusals(options, words):
    with pytest.raises(bn.FastBNError, match=words):
        bn.edge_confidence(CLINIC, **options)


@pytest.mark.parametrize("method", [("--replicates", 10), ("--method", "posterior", "--prior", "sparse")])
def test_the_command(cli, tmp_path, method):
    status, out, _ = cli("confidence", CLINIC, *method, "--json", "--plot", tmp_path / "sure.svg")
    answer = json.loads(out)
    assert (status, answer["score_name"]) == (0, "bic" if "posterior" in method else "ebic")
    assert answer["prior"] == ("sparse" if "posterior" in method else None)
    assert all(0 < edge["probability"] <= 1 for edge in answer["edges"])
    assert ["Flu", "Cough"] in answer["consensus"]
    assert "confidence 100%" in (tmp_path / "sure.svg").read_text()
    assert "  Flu -> Cough " in cli("confidence", CLINIC, *method)[1]
    for wrong in (("--threshold", 50), ("--plot", tmp_path / "sure.txt")):
        assert cli("confidence", CLINIC, *method, *wrong)[:2] == (2, "")


def test_the_picture_shows_each_pairs_probability_as_its_width():
    found = bn.edge_confidence(chain(6, 120), replicates=20)
    picture = found._picture()
    assert picture.dag == found.consensus()
    for (a, b), width in picture.widths.items():
        assert width == pytest.approx(found.probability(a, b) + found.probability(b, a))
    assert len(set(picture.widths.values())) > 1
    with pytest.raises(bn.FastBNError, match='Did you mean "v01"'):
        found.probability("V01", "v00")
