"""Noisy nodes in files."""

import json
import re

import numpy as np
import pytest
from reference.cases import cases
from reference.noisy import noisy_and_whole

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

GENIE = """<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="N"><nodes>
<cpt id="Flu"><state id="no" /><state id="bad" /><state id="some" />
<probabilities>.7 .1 .2</probabilities></cpt>
<cpt id="Cold"><state id="yes" /><state id="no" /><probabilities>0.3 0.7</probabilities></cpt>
<noisymax id="Fever"><state id="high" /><state id="mild" /><state id="none" />
<parents>Flu Cold</parents><strengths>1 2 0 0 1</strengths>
<parameters>0.6 0.3 0.1 0.2 0.4 0.4 0 0 1
0.05 0.25 0.7 0 0 1 0 0.02 0.98</parameters>
</noisymax></nodes></smile>
"""


def test_genies_noisymax(load, tmp_path):
    network = bn.Network(load(".xdsl", GENIE))
    assert network.states["Fever"] == ("high", "mild", "none")
    assert (network.conditional("Fever").kind, network.conditional("Fever").parameters) == ("noisy-max", 8)
    for flu, cold, none, at_most_mild in [
        ("bad", "yes", 0.07, 0.38),
        ("some", "no", 0.4, 0.8),
        ("no", "no", 1, 1),
    ]:
        answer = network.query("Fever", evidence={"Flu": flu, "Cold": cold})
        assert (answer["none"], answer["high"]) == pytest.approx((0.98 * none, 1 - at_most_mild))
    network.save(tmp_path / "n.xdsl")
    text = (tmp_path / "n.xdsl").read_text()
    assert "<parents>Cold Flu</parents>" in text and "<strengths>0 1 1 2 0</strengths>" in text
    written = re.search("<parameters>(.*)</parameters>", text)[1].split()
    rows = [[0.05, 0.25, 0.7], [0, 0, 1], [0.6, 0.3, 0.1], [0.2, 0.4, 0.4], [0, 0, 1], [0, 0.02, 0.98]]
    assert np.array(written, float).reshape(-1, 3).tolist() == rows


def test_without_strengths_the_states_are_in_their_own_order(load):
    network = bn.Network(load(".xdsl", re.sub("<strengths>.*", "", GENIE)))
    assert network.query("Fever", evidence={"Flu": "no", "Cold": "no"})["high"] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1 2 0 0 1", "1 2 2 0 1", 'line 7: .* each state of "Flu" once'),
        ("1 2 0 0 1", "1 2 0 0 1 2", 'line 7: .* each state of "Cold" once'),
        ("1 2 0 0 1", "1 2 0", 'line 7: .* each state of "Cold" once'),
        ("0.7 0 0 1", "0.7 0 0.5 0.5", 'line 9: .* for "Cold" = "no" must all be on its last state'),
        ("0.02 0.98", "0.2 0.98", "line 9: .* the leak sum to 1.18"),
        (" 0 0.02 0.98", "", "line 8: .* needs 18 probabilities"),
        ("noisymax", "noisyadder", "line 6: .* general chance node"),
    ],
)
def test_damage_is_named(load, old, new, message):
    with pytest.raises(bn.InputError, match=message):
        load(".xdsl", GENIE.replace(old, new))


@pytest.mark.parametrize("suffix", [".json", ".xdsl", ".bif", ".net", ".bifxml"])
def test_it_comes_back(tmp_path, suffix):
    for rng in cases(5, "noisy files"):
        noisy, whole = noisy_and_whole(rng)
        noisy.save(path := tmp_path / f"n{suffix}")
        back = bn.load(path)
        assert (back.dag.nodes, back.states) == (noisy.dag.nodes, noisy.states)
        assert back.conditional("n").kind == ("noisy-max" if suffix in (".json", ".xdsl") else "table")
        for node in whole.dag.nodes:
            assert back.cpt(node) == pytest.approx(whole.cpt(node), abs=1e-14)
        if suffix == ".xdsl":  # as GeNIe sees it, without our comments and properties
            path.write_text(re.sub("<!--.*-->|<property.*</property>", "", path.read_text()))
            theirs, ours = bn.load(path), whole.query("n")
            rising = [ours[state] for state in noisy.conditional("n").states]
            assert list(theirs.query("n").values()) == pytest.approx(rising[::-1])
            assert theirs.query("below") == pytest.approx(whole.query("below"))


def test_a_parent_whose_every_state_acts_makes_a_table_for_genie(tmp_path):
    fever = bn.NoisyOr({("Flu", "no"): 0.1, ("Flu", "yes"): 0.8})
    with pytest.warns(bn.Note, match='whole table: "Fever"'):
        bn.Network.from_tables({"Flu": {"no": 0.5, "yes": 0.5}, "Fever": fever}).save(tmp_path / "n.xdsl")
    assert bn.load(tmp_path / "n.xdsl").cpt("Fever") == pytest.approx(np.array([[0.9, 0.1], [0.2, 0.8]]))


STORED = """{"format": "fastbn", "version": 3, "variables": [
{"name": "Flu", "parents": [], "coding": {"labels": ["no", "yes"]}, "table": [[0.5, 0.5]]},
{"name": "Fever", "parents": ["Flu"], "coding": {"labels": ["yes", "no"]},
 "noisy-max": {"states": ["no", "yes"], "causes": [["Flu", "yes"]], "chances": [0.2, 0.8, 0.9, 0.1]}}]}"""


def test_version_3(load, tmp_path):
    network = bn.Network(load(".json", STORED))
    assert network.cpt("Fever") == pytest.approx(np.array([[0.1, 0.9], [0.82, 0.18]]))
    network.save(tmp_path / "n.json")
    assert json.loads(STORED).items() <= json.loads((tmp_path / "n.json").read_text()).items()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"states": ["no", "yes"]', '"states": ["no", "no"]'),
        ('"states": ["no", "yes"]', '"states": [1, "no"]'),
        ('"states": ["no", "yes"], ', ""),
        ('[["Flu", "yes"]]', '[["Flu", "maybe"]]'),
        ('[["Flu", "yes"]]', '[["Fever", "yes"]]'),
        ('[["Flu", "yes"]]', '[[["Flu"], "yes"]]'),
        ('[["Flu", "yes"]]', "3"),
        ("0.2, 0.8", "0.2, 0.9"),
        ("0.2, 0.8", "0.2"),
        ('"noisy-max": {', '"noisy-max": [], "x": {'),
    ],
)
def test_damage_to_version_3_is_named(load, old, new):
    with pytest.raises(bn.InputError, match=r'line 3: .*"Fever"'):
        load(".json", STORED.replace(old, new))
