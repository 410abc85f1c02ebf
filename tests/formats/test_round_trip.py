"""What we write, we read back as it was."""

import gzip
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pygraphviz
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from reference.network_files import assert_identical, random_model

from fastbn._formats import files
from fastbn._formats.files import MODEL_SUFFIXES, read_model, write_model
from fastbn._runtime.errors import FileError, InputError, LimitError

ODD = [
    "(0, 12]",
    "très bon",
    'say "hi"',
    "a,b",
    "a b",
    "a_b",
    "A_b",
    "two\nlines",
    "\r",
    " ",
    "",
    "table",
    "-->",
]
texts = st.sampled_from(ODD) | st.text("aA1_ -.,;\"'\\/*%(){}<&\n", max_size=4) | st.text(max_size=5)
networks = st.dictionaries(
    texts, st.lists(texts, min_size=1, max_size=4, unique=True), min_size=1, max_size=5
)


@pytest.mark.parametrize("suffix", [".json", ".bif", ".xml", ".net", ".xdsl"])
@settings(max_examples=60)
@given(states=networks, seed=st.integers(0, 99))
@example(states={"x": ODD, "half \ud800": ["\udc80", "\x00", "\u2028", "\x85", "\ufeff"]}, seed=0)
def test_any_names_and_labels(tmp_path, suffix, states, seed):
    model = random_model(states, seed)
    write_model(model, tmp_path / f"n{suffix}")
    assert_identical(read_model(tmp_path / f"n{suffix}"), model)


@pytest.mark.parametrize("suffix", [*sorted(set(MODEL_SUFFIXES) - {".oobn"}), ".BIF"])
def test_gzip_is_the_same_file_packed_and_is_repeatable(tmp_path, suffix):
    model = random_model({"A": ["x", "y"], "B": ODD}, 1)
    plain, first, second = (tmp_path / name for name in (f"a{suffix}", f"a{suffix}.gz", f"b{suffix}.GZ"))
    for path in (plain, first, second):
        write_model(model, path)
    assert first.read_bytes() == second.read_bytes()
    assert gzip.decompress(first.read_bytes()) == plain.read_bytes()
    assert_identical(read_model(second), model)


@pytest.mark.parametrize(
    ("suffix", "labels"),
    [
        (".bif", ("a_b_2", "a_b", "tres_bon", "lt_5", "gt_5", "_1.5", "2", "0_12", "state_9", "table_")),
        (".net", ("a_b_2", "a_b", "tres_bon", "<5", ">5", "1.5", "2", "0_12", "state_9", "table")),
    ],
)
def test_stand_ins_are_reported_and_never_merged(tmp_path, load, suffix, labels):
    old = ["a b", "a_b", "très bon", "<5", ">5", "1.5", "2", "(0, 12]", "日本", "table"]
    path = tmp_path / f"n{suffix}"
    notes = " ".join(write_model(random_model({"M. Work": old}), path))
    changes = {(a, b) for a, b in zip(["M. Work", *old], ["M_Work", *labels], strict=True) if a != b}
    assert set(re.findall(r'"([^"]*)" to "([^"]*)"', notes)) == changes
    without_record = re.sub(r".* fastbn 1: .*", "", path.read_text())
    assert load(suffix, without_record).codings["M_Work"].labels == labels


@pytest.mark.parametrize("suffix", [".json", ".bif", ".xml", ".net", ".dot"])
def test_plain_names_need_no_note(tmp_path, suffix):
    path = tmp_path / f"n{suffix}"
    assert write_model(random_model({"age": ["young", "old"], "class": ["1", "2"]}), path) == []
    assert "fastbn 1:" not in path.read_text()


def test_an_edit_to_the_labels_outranks_the_record(tmp_path, load):
    write_model(random_model({"A": ["a b", "c"], "B": ["d e", "f"]}), tmp_path / "n.bif")
    model = load(".bif", re.sub(r'(?<!")a_b', "edited", (tmp_path / "n.bif").read_text()))
    assert (model.codings["A"].labels, model.codings["B"].labels) == (("edited", "c"), ("d e", "f"))


@pytest.mark.parametrize("every", [None, 0, 1])
def test_json_keeps_how_the_network_was_learned(tmp_path, every):
    model = random_model(dict.fromkeys("ABCDE", "xy"), 2)
    undecided = None if every is None else model.dag.edges[:every]
    learned = {"score_name": "bic", "score": -1.5, "optimal": True, "notes": ["é"]}
    write_model(replace(model, learned=learned, undecided=undecided), tmp_path / "n.json")
    back = read_model(tmp_path / "n.json")
    assert (back.learned, back.undecided) == (learned, undecided)
    assert json.loads((tmp_path / "n.json").read_bytes())["version"] == 1


def test_dot_shows_names_as_typed_and_marks_undecided_edges(tmp_path):
    names = ['a" -> "b', "end\\", "\\N", "&amp;", "<b>x</b>", "node", "très bon", "% fat", "%1"]
    model = random_model(dict.fromkeys(names, "xy"), 2)
    write_model(replace(model, undecided=(tuple(sorted(model.dag.edges[0])),)), tmp_path / "n.dot")
    graph = pygraphviz.AGraph(str(tmp_path / "n.dot"))
    svg = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    assert sorted(text.text for text in svg.findall(".//{*}text")) == sorted(names)
    name = dict(zip(graph.nodes(), names, strict=True))
    styles = {(name[edge[0]], name[edge[1]]): edge.attr["style"] or None for edge in graph.edges()}
    assert styles == dict.fromkeys(model.dag.edges) | {model.dag.edges[0]: "dashed"}


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_PROBABILITIES"])
def test_a_file_too_large_to_load_is_not_written(tmp_path, monkeypatch, limit):
    path = tmp_path / "n.bif"
    path.write_text("before")
    monkeypatch.setattr(files, limit, 1)
    with pytest.raises(LimitError):
        write_model(random_model({"A": "xy"}), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("before", [path])


def test_outputs_are_checked_beforehand(tmp_path):
    with pytest.raises(InputError, match=r"n\.csv.*\.dot"):
        write_model(None, tmp_path / "n.csv")
    with pytest.raises(FileError, match="does not exist"):
        write_model(None, tmp_path / "absent" / "n.bif")
