"""What a file says beyond its tables: intervals, positions, and which arrows are in doubt."""

import re
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from reference.network_files import random_model
from reference.network_texts import BIF, NET, TABLE_OF_C, TEXTS, XDSL

import fastbn as bn
from fastbn._formats.files import read_model, write_model

OTHERS = [".bif", ".xml", ".net", ".xdsl"]


def test_an_entry_just_below_zero_is_rounding(load):
    assert load(".net", NET.replace("(1 0)", "(1 -1.2E-7)")).tables["C"].tolist() == TABLE_OF_C


@pytest.mark.parametrize(
    ("row", "expected"),
    [("1 1", [0.5, 0.5]), ("30 70", [0.3, 0.7]), ("0.25 1", [0.2, 0.8]), (".2 .2", [0.5, 0.5])],
)
def test_net_weights_are_normalised_with_a_note(load, row, expected):
    with pytest.warns(bn.Note, match='Normalised .* "A"'):
        assert load(".net", NET.replace("0.25 0.75", row)).tables["A"].tolist() == expected


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        (".net", '("low" "mid" "high")', '("" "" ""); subtype = interval; state_values = (0 5 10 20)'),
        (".net", '"high")', '"high"); subtype = interval; state_values = (0 5 10 20)'),
        (".net", '("low" "mid" "high")', "([0;5[ [5;10[ [10;20] )"),
        (".xdsl", '<state id="high" />', '<state id="high" /><intervals>0 5 10 20</intervals>'),
    ],
)
def test_a_number_finds_its_interval(load, tmp_path, suffix, old, new):
    model = load(suffix, TEXTS[suffix].replace(old, new))
    for saved in (".json", *OTHERS):
        write_model(model, tmp_path / f"n{saved}")
        coding = read_model(tmp_path / f"n{saved}").codings["B"]
        assert [coding.code(x) for x in (-1, 0, 4.99, 5, "7", 10, 20, 21)] == [None, 0, 0, 1, 1, 2, 2, None]
    assert bn.load(tmp_path / "n.json").query("C", evidence={"A": "no", "B": 5})["on"] == pytest.approx(0.8)


def test_an_interval_of_no_width(load):
    states = '("" "" ""); subtype = interval; state_values = (-infinity 0 0 infinity)'
    coding = load(".net", NET.replace('("low" "mid" "high")', states)).codings["B"]
    assert [coding.code(x) for x in (-1e9, -1e-9, 0, 1e-9, 1e9)] == [0, 0, 1, 2, 2]


def test_an_object_oriented_file_with_one_class(load):
    text = "class demo\n{ inputs = (); outputs = ();\n" + NET.partition("\n")[2] + "} % class demo\n"
    assert load(".oobn", text).tables["C"].tolist() == TABLE_OF_C
    with pytest.raises(bn.FastBNError, match="one class"):
        load(".oobn", text + text)


@pytest.mark.parametrize(
    "text",
    [
        BIF.replace("{\n}", "{", 1),
        BIF.replace("{\n}", "{", 1) + "}",
        BIF.replace("{\n}", "{\n property url http://example.org/a ;\n}", 1),
        BIF.replace("yes }; }", "yes }; property files /data/*.bif; } // property x;"),
    ],
)
def test_loosely_written_bif(load, text):
    assert load(".bif", text).tables["C"].tolist() == TABLE_OF_C


def test_a_deterministic_node(load):
    node = '<deterministic id="D"><state id="p" /><state id="q" /><parents>B A</parents>'
    text = XDSL.replace(
        "</nodes>", node + "<resultingstates>p q q q p p</resultingstates></deterministic></nodes>"
    )
    assert load(".xdsl", text).tables["D"][..., 1].tolist() == [[0, 1, 0], [1, 1, 0]]
    for new, message in [("p q", "needs 6 resulting states"), ("p q q q p r", 'no state "r"')]:
        with pytest.raises(bn.FastBNError, match=message):
            load(".xdsl", text.replace("p q q q p p", new))


@pytest.mark.parametrize("suffix", OTHERS)
def test_only_our_own_arrows_can_be_in_doubt(load, tmp_path, suffix):
    assert load(suffix, TEXTS[suffix]).undecided == ()
    model = random_model(dict.fromkeys(["node a", "b--", "C", "D", "E"], "xy"), 2)
    for undecided in (None, (), tuple(tuple(sorted(edge)) for edge in model.dag.edges)):
        write_model(replace(model, undecided=undecided), tmp_path / f"n{suffix}")
        assert read_model(tmp_path / f"n{suffix}").undecided == undecided


@pytest.mark.parametrize("suffix", [".bif", ".xml", ".net"])
@pytest.mark.parametrize("label", ["x", "x y "])
def test_our_earlier_files_keep_their_doubts(load, tmp_path, suffix, label):
    write_model(random_model(dict.fromkeys("ABC", (label, "z")), 2), tmp_path / f"n{suffix}")
    earlier = re.sub(
        r".*(fastbn undecided|node_size|position).*\n", "", (tmp_path / f"n{suffix}").read_text()
    )
    assert load(suffix, earlier).undecided is None


def test_nodes_stand_apart_and_below_their_parents(tmp_path):
    dag = bn.DAG.from_modelstring("[D|B:C][A][B|A][C|A][E]")
    network = bn.fit(dag, {node: ["x", "y"] for node in dag.nodes})
    network.save(tmp_path / "n.net")
    network.save(tmp_path / "n.xdsl")
    found = re.findall(r"node (\w)\n[^}]*position = \((\d+) (\d+)\)", (tmp_path / "n.net").read_text())
    hugin = {node: (int(x), -int(y)) for node, x, y in found}
    root = ElementTree.parse(tmp_path / "n.xdsl")
    genie = {n.get("id"): tuple(map(int, n.findtext("position").split())) for n in root.iterfind(".//node")}
    assert min(map(min, genie.values())) >= 0
    declared = [node.get("id") for node in root.iterfind(".//cpt")]
    assert all(declared.index(parent) < declared.index(child) for parent, child in dag.edges)
    for at in (hugin, genie):
        assert all(at[parent][1] < at[child][1] for parent, child in dag.edges) and len(at) == 5
        assert all(abs(a[0] - b[0]) >= 120 or abs(a[1] - b[1]) >= 48 for a, b in combinations(at.values(), 2))


@pytest.mark.parametrize(("options", "what"), [({}, "continuous"), ({"lags": 1, "bins": 4}, "lags")])
def test_other_tools_get_bins_and_roots(tmp_path, options, what):
    data = bn.read_data({"x": np.random.default_rng(0).normal(size=40), "k": list("ab") * 20}, **options)
    network = bn.fit(bn.DAG([], data.variables), data)
    for suffix in OTHERS:
        with pytest.warns(bn.Note) as notes:
            network.save(tmp_path / f"n{suffix}")
        assert re.search(rf'has no {what}.*"x.*\.json', str(notes[0].message))
        back, tables = bn.load(tmp_path / f"n{suffix}"), network.discretize()
        assert back._model.codings == tables._model.codings
        assert all(np.array_equal(back.cpt(v), tables.cpt(v)) for v in network.dag.nodes)
    network.save(tmp_path / "n.dot")
    graph = pygraphviz.AGraph(str(tmp_path / "n.dot"))
    assert dict(graph.get_node("x[t-1]" if what == "lags" else "x").attr) != dict(graph.get_node("k").attr)
