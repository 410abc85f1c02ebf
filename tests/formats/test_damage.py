"""A file gives a network or one clear error, and nothing else."""

import gzip
import random
import re

import numpy as np
import pytest
from reference.network_files import random_model
from reference.network_texts import BIF, TEXTS, XML

from fastbn._formats import files
from fastbn._runtime.errors import FileError, InputError, LimitError

FAULTS = [
    (".bif", "0.55, 0.45", "0.5, 0.4", 13, 'of "C" given "B" = "mid", "A" = "yes" sum to 0.9, not 1'),
    (".net", "0.55 0.45", "0.5 0.4", 9, "sum to 0.9"),
    (".xml", "0.55 0.45", "0.5 0.4", 10, "sum to 0.9"),
    (".json", "0.55, 0.45", "0.5, 0.4", 6, '"B" = "mid", "A" = "yes" sum to 0.9'),
    (".bif", "0.55, 0.45", "-0.1, 1.1", 13, "-0.1, which is not from 0 to 1"),
    (".bif", "0.55, 0.45", "nan, 1", 13, "nan, which is not"),
    (".bif", "0.55, 0.45", "0.55, O.45", 13, '"O.45" is not a number'),
    (".bif", "0.55, 0.45", "0,55, 0,45", 13, "needs 2 probabilities here, but has 4"),
    (".bif", "0.45;\n  (high, yes) 1,", "0.45, 1;\n  (high, yes)", 13, "but has 3"),
    (".bif", "0.55, 0.45;", "0.55, 0.45", 13, 'end with ";"'),
    (".bif", "(mid, yes)", "(mid, yse)", 13, '"A" has no state "yse". Did you mean "yes"'),
    (".bif", "(mid, yes)", "(mid, no)", 13, "given twice"),
    (".bif", "(mid, yes)", "(mid)", 13, "names 1 states, but the table has 2 parents"),
    (".bif", "  (mid, yes) 0.55, 0.45;\n", "", 8, '"B" = "mid", "A" = "yes" are missing'),
    (".bif", "C | B, A", "C | b, A", 8, 'no variable "b". Did you mean "B"'),
    (".bif", "C | B, A", "C | B, B", 8, 'names "B" twice'),
    (".bif", "[ 3 ]", "[ 4 ]", 4, "4 states are declared, but 3 listed"),
    (".bif", "off, on", "on, on", 5, 'the state "on" twice'),
    (".bif", "variable C", "variable A", 5, "already declared at line 3"),
    (".bif", "( B )", "( A )", 7, "already has a table, at line 6"),
    (".bif", "( A ) { table", "( A | C ) { default", 8, "form a cycle"),
    (".bif", "probability ( A ) { table 0.25, 0.75; }", "", 3, '"A" has no table'),
    (".bif", "1, 0;\n}", "1, 0;", 14, "the file ends"),
    (".net", "discrete node", "continuous node", 4, "only discrete nodes"),
    (".net", "discrete node", "decision", 4, "only discrete nodes"),
    (".net", "(1 0)", "(1 x)", 10, '"x" is not a number'),
    (".net", "(1 0)", "", 8, "needs 12 probabilities here, but has 10"),
    (".net", "data = (0.2 0.3 0.5)", "model_data = (Binomial (2, 0.5))", 6, "expressions"),
    (".xml", '"nature"', '"utility"', 3, 'the type "utility"'),
    (".xml", "<FOR>B</FOR>", "", 7, "must hold one <FOR>"),
    (".xml", "<FOR>B</FOR>", "<FOR>B</FRO>", 7, "mismatched tag"),
    (".xml", "BIF", "smile", 2, "not XMLBIF"),
    (".json", '"version": 1', '"version": 99', 2, "Upgrade fastbn"),
    (".xdsl", "0.55 0.45", "0.5 0.4", 7, "sum to 0.9"),
    (".xdsl", "<parents>B A", "<parents>B a", 6, 'no variable "a"'),
    (".xdsl", "cpt", "demorgan", 3, '"A" is a "demorgan" node'),
    (".xdsl", "</nodes>", '<utility id="U" /></nodes>', 8, '"U" is a "utility" node'),
    (".xdsl", '<cpt id="B"', '<cpt id="B" dynamic="plate"', 4, "dynamic"),
    (".xdsl", "smile", "BIF", 2, "not XDSL"),
    (".net", "(1 0)", "(0 0)", 10, "sum to 0"),
    (".net", "(1 0)", "(3 -1)", 10, "not from 0 to 1"),
    (".json", '"format"', '"edges"', 1, "not a saved network"),
    (".json", "[1, 0]]", "[1, 0]", 7, "JSON is damaged"),
    (".json", "[1, 0]", "[true, 0]", 6, "must be 2 numbers"),
    (".json", '["no", "yes"]', "[0, 1]", 4, '"labels" must be a list'),
    (".json", "null", '[["A", "B"]]', 8, "the network's edges"),
]
PIECES = [
    *'{}()[];,|"<>=%/\\&\n \0é',
    "/*",
    "-1",
    "1e999",
    "nan",
    "9" * 30,
    "null",
    "[]",
    "{}",
    "table",
    "A",
    "C",
]


@pytest.mark.parametrize(("suffix", "old", "new", "line", "cause"), FAULTS)
def test_a_fault_is_named_with_its_line(load, suffix, old, new, line, cause):
    with pytest.raises(InputError, match=rf"network{suffix} line {line}: .*{re.escape(cause)}"):
        load(suffix, TEXTS[suffix].replace(old, new))


@pytest.mark.parametrize("suffix", TEXTS)
def test_a_file_cut_short_never_loads(load, suffix):
    text = TEXTS[suffix].rstrip()
    start = text.index("0.25")
    for length in range(start, len(text)):
        with pytest.raises(InputError, match=r"line \d+: "):
            load(suffix, text[:length])


def mutated(text, chance):
    tokens = re.findall(r"[\w.]+|\s+|.", text)
    for _ in range(chance.choice([1, 1, 2, 5])):
        start = chance.randrange(len(tokens))
        new = chance.choice([[], [chance.choice(PIECES)], [chance.choice(tokens)], tokens[start : start + 9]])
        tokens[start : start + chance.choice([0, 1, 1, 6])] = new
    return "".join(tokens)


@pytest.mark.filterwarnings("ignore::fastbn.Note")
@pytest.mark.parametrize("suffix", TEXTS)
def test_fuzz(load, tmp_path, suffix):
    ours = tmp_path / f"ours{suffix}"
    files.write_model(random_model({"a b": ["(0, 1]", "é\0"], "C": ["1", "2"], "A": ["x"]}, 3), ours)
    chance = random.Random(suffix)
    loaded = 0
    for text in [TEXTS[suffix], ours.read_text("utf-8")] * 400:
        try:
            model = load(suffix, mutated(text, chance))
        except InputError as error:
            assert f"network{suffix}" in str(error)
            continue
        loaded += 1
        for name in model.dag.nodes:
            shape = tuple(len(set(model.codings[v].labels)) for v in (*model.dag.parents(name), name))
            assert model.tables[name].shape == shape
            assert model.tables[name].min() >= 0
            np.testing.assert_allclose(model.tables[name].sum(axis=-1), 1)
    assert 10 < loaded < 700


@pytest.mark.parametrize("entity", ['<!ENTITY e "high">', '<!ENTITY e SYSTEM "label.txt">'])
def test_xml_entities_are_refused(load, tmp_path, entity):
    (tmp_path / "label.txt").write_text("high")
    with pytest.raises(InputError, match="line 2: XML entities are never expanded"):
        load(".xml", XML.replace("<BIF ", f"<!DOCTYPE BIF [{entity}]><BIF ").replace("high", "&e;"))


def test_an_entity_of_an_outside_dtd_is_not_dropped_in_silence(load):
    with pytest.raises(InputError, match="line 4: XML entities"):
        load(".xml", XML.replace("<BIF ", '<!DOCTYPE BIF SYSTEM "bif.dtd"><BIF ').replace("high", "h&e;"))


@pytest.mark.parametrize(
    ("suffix", "text"), [(".json", "[" * 100_000), (".xml", "<a>" * 100_000)], ids=["json", "xml"]
)
def test_deep_nesting(load, suffix, text):
    with pytest.raises(InputError, match="nested"):
        load(suffix, text)


@pytest.mark.parametrize(
    ("states", "parents", "cause"), [("a, b", 40, "2,199,023,255,552"), ("a", 70, "70 parents")]
)
def test_a_huge_table_is_refused_before_it_is_built(load, states, parents, cause):
    names = [f"v{number}" for number in range(parents + 1)]
    text = "".join(f"variable {v} {{ type discrete [{len(states.split())}] {{{states}}}; }}\n" for v in names)
    with pytest.raises(InputError, match=f'"v0" has {cause}'):
        load(".bif", text + f"probability ({' '.join(names)}) {{ default 0.5 0.5; }}")


def test_the_size_limit_counts_unpacked_bytes(load, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    with pytest.raises(LimitError, match="10 kB"):
        load(".bif.gz", gzip.compress((BIF + " " * 10_000).encode()))


def test_files_that_hold_no_network(load, tmp_path):
    with pytest.raises(InputError, match="is empty"):
        load(".bif", " \n")
    with pytest.raises(InputError, match="damaged gzip"):
        load(".bif.gz", gzip.compress(BIF.encode())[:-20])
    with pytest.raises(InputError, match=r"network\.net"):
        load(".net", random.Random(0).randbytes(2000))
    with pytest.raises(InputError, match=r"must end in one of \.json, \.bif"):
        load(".dot", "digraph {}")
    with pytest.raises(FileError, match=r"absent\.bif"):
        files.read_model(tmp_path / "absent.bif")
    with pytest.raises(InputError, match="named by a path"):
        files.read_model(None)
