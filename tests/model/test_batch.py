"""Predicting, imputing and the likelihood of new rows."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.enumeration import joint, make_model, margin, observed, random_codes, random_model

import fastbn as bn
from fastbn._data.coding import GAP
from fastbn._runtime.errors import Note

pytestmark = pytest.mark.filterwarnings("error::fastbn._runtime.errors.Note")


@pytest.fixture
def gappy():
    """A blank B is the likeliest B, and a sign that A is y."""
    table = {"A": ["x"] * 5 + ["y"] * 4, "B": ["p", "p", "p", "q", None, None, None, None, "q"]}
    return bn.fit("[A][B|A]", bn.read_data(table), ess=0)


def columns(dataset):
    return dataset.to_arrow().to_pydict()


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_every_batch_answer_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    network, codes, nodes = bn.Network(model), random_codes(rng, model, 6), model.dag.nodes
    table = {nodes[k]: [None if s == GAP else f"s{s}" for s in codes[k]] for k in rng.permutation(len(nodes))}
    evidence = [observed(model, column) for column in codes.T]

    others = [{node: state for node, state in row.items() if node != nodes[0]} for row in evidence]
    expected = np.array([margin(model, joint(model, row), nodes[:1]) for row in others])
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(network.predict_proba(table, nodes[0]), expected)
    assert network.predict(table, nodes[0]).tolist() == [f"s{state}" for state in expected.argmax(axis=1)]

    joints = [joint(model, row) for row in evidence]
    assert network.log_likelihood(table) == pytest.approx(sum(math.log(j.sum()) for j in joints), abs=1e-9)
    modes = {node: [f"s{margin(model, j, [node]).argmax()}" for j in joints] for node in table}
    assert list(columns(network.impute(table)).items()) == list(modes.items())


def test_an_unseen_label_is_unknown_and_noted():
    network = bn.fit("[colour][size|colour]", {"colour": ["red", "red", "blue"], "size": ["S", "S", "L"]})
    with pytest.warns(Note, match='"colour".*"green"') as caught:
        answer = network.predict_proba({"colour": ["green", "blue"]}, "size")
    assert caught[0].filename == __file__
    assert answer[0] == pytest.approx(list(network.query("size").values()))
    assert answer[1] == pytest.approx(list(network.query("size", evidence={"colour": "blue"}).values()))


def test_absent_and_extra_columns_are_noted(clinic):
    with pytest.warns(Note) as caught:
        answer = clinic.predict_proba({"Ward": ["east"], "Age": [71]}, "Flu")
    assert answer[0] == pytest.approx(list(clinic.query("Flu", evidence={"Age": 71}).values()))
    text = " ".join(str(warning.message) for warning in caught)
    assert '"Ward"' in text
    assert '"Smoker"' in text
    assert '"Flu"' not in text


def test_a_blank_is_evidence_in_predict_and_unknown_in_impute(gappy):
    assert gappy.predict({"B": [None, "(missing)", "p"]}, "A").tolist() == ["y", "y", "x"]
    assert gappy.log_likelihood({"A": [None], "B": [None]}) == pytest.approx(math.log(4 / 9))
    assert columns(gappy.impute({"A": [None], "B": ["(missing)"]})) == {"A": ["x"], "B": ["p"]}


def test_the_gap_state_is_never_the_answer(gappy):
    assert gappy.predict_proba({"A": ["y"]}, "B").tolist() == [[0, 0.25, 0.75]]
    assert gappy.predict({"A": ["y"]}, "B").tolist() == ["q"]
    imputed = gappy.impute({"A": ["y", "x"], "B": [None, "q"]})
    assert columns(imputed)["B"] == ["q", "q"]
    assert imputed.states["B"] == ("p", "q")
    assert imputed.notes == ('Filled 1 cell in "B".',)


def test_a_gap_state_in_any_position_or_alone():
    labels = {"A": ["p", "(missing)", "q"], "B": ["(missing)"]}
    network = bn.Network(make_model({"A": ([], [0.1, 0.6, 0.3]), "B": ([], [1])}, labels))
    table = {"A": ["p", "q", None], "B": [None] * 3}
    assert columns(network.impute(table)) == {"A": ["p", "q", "q"], "B": [None] * 3}
    with pytest.raises(bn.FastBNError, match="cannot be predicted"):
        network.predict(table, "B")


def test_imputing_a_chain_never_builds_the_joint_table():
    names = [f"v{k}" for k in range(25)]
    sticky = 0.05 + 0.75 * np.eye(5)
    families = {"v0": ([], [0.2] * 5)} | {names[k]: ([names[k - 1]], sticky) for k in range(1, 25)}
    table = {name: [None] for name in names} | {"v0": ["s1"], "v23": ["s3"]}
    imputed = columns(bn.Network(make_model(families)).impute(table))
    assert [imputed[name][0] for name in names] == ["s1"] * 12 + ["s3"] * 13


def test_an_imputed_row_is_never_impossible():
    """Cell by cell, A is s0 and B is s1, but those two never occur together."""
    network = bn.Network(make_model({"A": ([], [0.4, 0.3, 0.3]), "B": (["A"], [[1, 0], [0, 1], [0, 1]])}))
    assert columns(network.impute({"A": [None], "B": [None]})) == {"A": ["s0"], "B": ["s0"]}


def test_an_impossible_row_is_noted_and_spoils_no_other(chest):
    table = {"lung": ["no", "yes"], "either": ["no", "no"], "tub": [None] * 2, "xray": [None] * 2}
    table["smoke"] = [None] * 2
    with pytest.warns(Note, match="probability 0 to row 2"):
        assert chest.predict_proba(table, "smoke")[:, 0] == pytest.approx([0.9 / 1.89, 10 / 11])
    with pytest.warns(Note, match="probability 0 to row 2"):
        assert columns(chest.impute(table))["smoke"] == ["no", "yes"]
    with pytest.warns(Note, match="probability 0 to row 2"):
        assert chest.log_likelihood(table) == -math.inf
    assert chest.log_likelihood({**table, "n": [2, 0]}, weights="n") == pytest.approx(
        2 * math.log(0.945 * 0.9896)
    )


def test_the_likelihood_of_a_dataset_counts_its_weights():
    dataset = bn.read_data({"A": ["x", "y"], "n": [3, 1]}, weights="n")
    network = bn.fit("[A]", dataset, ess=0)
    assert network.log_likelihood(dataset) == pytest.approx(3 * math.log(0.75) + math.log(0.25))
    assert network.impute(dataset).rows == 4


def test_a_file_a_frame_and_a_dataset_give_the_same_answers(clinic, clinic_csv):
    pandas = pytest.importorskip("pandas")
    expected = clinic.predict_proba(clinic_csv, "Flu")
    for data in (pandas.read_csv(clinic_csv).iloc[:, ::-1], bn.read_data(clinic_csv, bins={"Age": [40, 59]})):
        assert clinic.predict_proba(data, "Flu").tolist() == expected.tolist()


def test_reading_options(gappy):
    assert gappy.predict({"B": ["-"]}, "A", na_values=["-"]).tolist() == ["y"]
    with pytest.raises(bn.FastBNError, match='no option "bins"'):
        gappy.predict({"B": ["p"]}, "A", bins=3)
