"""Files that earlier releases wrote keep their meaning, bins and types included."""

from pathlib import Path

import pytest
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
