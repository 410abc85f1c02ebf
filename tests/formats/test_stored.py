"""Files that earlier releases wrote keep their meaning, bins and types included."""

import json
from pathlib import Path

import numpy as np
import pytest
from reference.cases import cases
from reference.mixed import random_model
from reference.network_files import assert_identical

import fastbn as bn
from fastbn._formats.files import read_model, write_model

VERSION_1 = Path(__file__).with_name("version1.json")
OPINION = 'avis, "libre"'


def test_version_1():
    model = read_model(VERSION_1)
    assert model.dag.nodes == ("age", "rooms", OPINION, "seen")
    assert model.dag.edges == (("age", OPINION), ("age", "rooms"), ("rooms", OPINION))
    assert model.undecided == (("age", "rooms"),)
    assert model.learned == {"score_name": "bic", "optimal": True}
    assert [model.codings["age"].code(value) for value in (8, 43, "43.5", None)] == [0, 0, 1, 2]
    assert [model.codings["seen"].code(day) for day in ("2024-06-27", "2024-06-28")] == [0, 1]


@pytest.mark.parametrize("suffix", [".json", ".bif", ".xml", ".net"])
def test_evidence_is_still_a_value_after_saving(tmp_path, suffix):
    path = tmp_path / f"n{suffix}"
    write_model(read_model(VERSION_1), path)
    assert_identical(read_model(path), read_model(VERSION_1))
    answer = bn.load(path).query(OPINION, evidence={"age": 8, "rooms": 2})
    assert answer == pytest.approx({"a,b\nc": 0.455, "très bon": 0.545})


@pytest.mark.filterwarnings("ignore:Only one state")
@pytest.mark.parametrize("suffix", [".json", ".bif", ".xml", ".net"])
def test_a_column_that_depends_on_nothing_survives(tmp_path, suffix):
    data = {"A": ["x", "y"] * 2, "B": ["x", "y"] * 2, "alone": ["p", "p", "p", "q"], "constant": ["k"] * 4}
    bn.fit(bn.DAG([("A", "B")], data), data, ess=0).save(tmp_path / f"n{suffix}")
    network = bn.load(tmp_path / f"n{suffix}")
    assert network.query("alone") == pytest.approx({"p": 0.75, "q": 0.25})
    assert network.query("constant") == {"k": 1.0}


def test_version_2():
    network = bn.load(VERSION_1.with_name("version2.json"))
    assert (network.continuous, list(network.states)) == (("dose", "age", "level"), ["smoker", "arm"])
    line = network.regression("level")
    assert (line.discrete_parents, line.continuous_parents) == (("arm", "smoker"), ("age", "dose"))
    answer = network.query("level", evidence={"smoker": "no", "arm": "b", "dose": 2, "age": 10})
    assert (answer.mean, answer.sd) == pytest.approx((20 + 3 * 2 + 4 * 10, 2))


@pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note")
def test_every_number_survives_and_only_continuous_nodes_need_version_2(tmp_path):
    for rng in cases(10, "json"):
        truth = bn.Network(random_model(rng, rng.integers(1, 4), rng.integers(4), binned=True))
        model = bn.fit(truth, truth.sample(2000, seed=0), ess=rng.random())._model
        write_model(model, path := tmp_path / "n.json")
        assert json.loads(path.read_text())["version"] == (2 if model.regressions else 1)
        found = read_model(path)
        assert (found.dag, found.dag.nodes, found.codings) == (model.dag, model.dag.nodes, model.codings)
        np.testing.assert_equal(dict(found.tables), dict(model.tables))
        for node in model.dag.nodes:
            np.testing.assert_equal(found.nodes[node].to_json(), model.nodes[node].to_json())


@pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note")
def test_counts_that_an_edit_has_outdated_are_left_out(tmp_path):
    table = {"a": list("pqpq"), "b": list("ppqq"), "x": [1, 2, 4, 8]}
    bn.fit("[a][b][x]", table, continuous=["x"]).save(path := tmp_path / "n.json")
    stored = json.loads(path.read_text())
    stored["variables"][0]["table"] = [[0.1, 0.9]]
    stored["variables"][2]["regression"]["intercept"] = [0]
    path.write_text(json.dumps(stored))
    assert [name for name, node in read_model(path).nodes.items() if node.counts] == ["b"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"sd": [1, 2, 3, 4]', '"sd": [1, 2, 0, 4]', '"sd" must be a list of 4 finite numbers, all above 0'),
        ('"sd": [1, 2, 3, 4]', '"sd": [1, 2, NaN, 4]', '"sd" must be'),
        ("[10, 20, 30, 40]", "[10, 20]", '"intercept" must be a list of 4'),
        ('[], "regression": {"weights": []', '["level"], "regression": {"weights": [1]', "cycle"),
        ('"dose", "parents": []', '"dose", "parents": ["levl"]', 'Did you mean "level"'),
        ('"dose", "parents": []', '"dose", "parents": ["dose"]', "twice"),
        ('"dose", "parents": []', '"dose", "counts": 3, "parents": []', '"counts" of "dose"'),
        ('"undecided"', '"lagged": {"level": ["x", 1]}, "undecided"', '"lagged" must give'),
    ],
)
def test_damage_to_version_2_is_named(tmp_path, old, new, message):
    text = VERSION_1.with_name("version2.json").read_text()
    (tmp_path / "n.json").write_text(text.replace(old, new))
    with pytest.raises(bn.FastBNError, match=rf"line \d+: .*{message}"):
        bn.load(tmp_path / "n.json")
