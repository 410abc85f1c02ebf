"""Pairs of features whose right answer needs a table of its own."""

import io
import json
import pickle

import numpy as np
import pytest

import fastbn as bn
from fastbn.sklearn import NetworkClassifier

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def test_a_classifier_has_more_classes_than_a_column_has_states():
    y = np.arange(10_001).repeat(3)
    X = (y % 2).reshape(-1, 1)
    model = NetworkClassifier(max_parents=0).fit(X, y).partial_fit(X[-1:], y[-1:])
    assert model.predict(X[:1]).tolist() == [10_000]


def test_a_variable_that_was_set_adds_nothing_to_the_likelihood(cli, tmp_path):
    network = bn.fit("[a][b|a]", {"a": list("xxxy"), "b": list("uuvv")}, ess=0)
    network.save(saved := tmp_path / "n.json")
    (rows := tmp_path / "rows.csv").write_text("a,b,set\nx,u,\nx,u,a\nx,u,b\n")
    terms = network.row_log_likelihoods(rows, interventions="set")
    assert np.exp(terms) == pytest.approx([1 / 2, 2 / 3, 3 / 4])
    printed = cli("likelihood", saved, rows, "--interventions", "set", "--json")[1]
    assert json.loads(printed)["rows"] == pytest.approx(terms)
    assert network.predict_proba(rows, "a", interventions="set")[::2, 0] == pytest.approx([1, 3 / 4])


@pytest.mark.usefixtures("linear_model")
def test_a_mixed_network_imputes_labels_that_can_occur_together():
    # Alone, "p" and "u" are each the likeliest, and yet they never meet.
    a, b = "pppppppqqqrr", "vvvvwwwuuuuu"
    table = {"a": list(a), "b": list(b), "x": np.arange(12) / 7}
    network = bn.fit("[a][b|a][x]", table, continuous=["x"], ess=0)
    filled = network.impute({"x": [0.5, 0.5], "a": [None, "q"]}).to_arrow().to_pydict()
    assert (filled["a"], filled["b"]) == (["p", "q"], ["v", "u"])


def test_an_update_can_read_gaps_in_another_way():
    network = bn.fit("[a]", {"a": ["x", "y", None]}, missing="drop", ess=0)
    rows = {"a": ["x", None]}
    assert network.update(rows).query("a") == pytest.approx({"x": 2 / 3, "y": 1 / 3})
    assert network.update(rows, missing="state").states["a"] == ("x", "y", "(missing)")


def test_equal_answers_about_a_number_are_equal():
    network = bn.fit("[x][y|x]", {"x": [0, 1, 2, 3], "y": [1.5, 2.5, 4.5, 7.5]}, continuous=["x", "y"])
    answer = network.query("y")
    assert answer == network.query("y") == pickle.loads(pickle.dumps(answer))
    assert answer != network.query("y", evidence={"x": 1})


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64"])
def test_codes_at_the_ends_of_their_type_keep_their_values(dtype):
    for first in (np.iinfo(dtype).min, np.iinfo(dtype).max - 5):
        values = [first + 5, first, first + 2, first]
        read = bn.read_data({"a": np.array(values, dtype)})
        assert read.states["a"] == tuple(map(str, sorted(set(values))))
        assert read.to_arrow().to_pydict()["a"] == list(map(str, values))


def test_a_title_of_one_word_above_spaced_words_is_not_misread_in_silence():
    text = "Survey\ncolour size\n" + "red small\nblue big\nred big\n" * 5
    assert "sep" in bn.read_data(io.StringIO(text)).notes[0]
    assert bn.read_data(io.StringIO(text), sep=" ").variables == ("colour", "size")
