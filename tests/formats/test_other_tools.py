"""Other tools' files in our readers, and ours in theirs."""

from itertools import pairwise

import numpy as np
import pytest
from reference.network_files import (
    assert_read_as,
    random_model,
    read_with_bnlearn,
    read_with_pgmpy,
    read_with_pyagrum,
    run_bnlearn,
)
from reference.noisy import noisy_and_whole

import fastbn as bn
from fastbn._formats import bif, net, xdsl, xmlbif
from fastbn._formats.files import read_model, write_model
from fastbn._formats.spelling import Spelling

RULES = {".bif": bif.RULES, ".net": net.RULES, ".xml": xmlbif.RULES, ".xdsl": xdsl.RULES}
READERS = [
    (read, suffix)
    for read in (read_with_pgmpy, read_with_pyagrum, read_with_bnlearn)
    for suffix in RULES
    if read is not read_with_bnlearn or suffix in (".bif", ".net")
]
AWKWARD = {
    "lymph_node": ["(0, 12]", "(12, 40.5]", "(missing)"],
    "defaulted": ["très bon", "a b", "a_b"],
    "M. Work": ["<140", ">=140", "12+", "5%"],
    "table": ["default", "table", "type", "NA"],
    "Age": ["3", "-1", "2"],
    "age": ["1.5", "1e5", "2nd", "0-3_days"],
    "data": ["data=1", "node x", 'states = ("a")', "potential (a)"],
    "2 größe": ["http://a", "/* b", "c\\", "{d;}", "e|f"],
    "class": ["日本", "中国", "one\ntwo"],
}
NETWORKS = "alarm andes asia child hailfinder hepar2 insurance link munin pigs sachs water win95pts"


def spelling_for(read, model, suffix):
    spelling = Spelling(model, RULES[suffix])
    if (read, suffix) == (read_with_pyagrum, ".xdsl"):  # which goes by the names that GeNIe shows
        spelling.names = {name: name for name in model.dag.nodes}
    return spelling


@pytest.mark.parametrize(("read", "suffix"), READERS)
def test_other_tools_read_awkward_names(tmp_path, read, suffix):
    model = random_model(AWKWARD, 5)
    write_model(model, tmp_path / f"n{suffix}")
    assert_read_as(read(tmp_path / f"n{suffix}"), model, spelling_for(read, model, suffix))


@pytest.mark.filterwarnings("ignore::fastbn.Note")
@pytest.mark.parametrize(("read", "suffix"), READERS)
def test_other_tools_read_numbers_lags_and_noisy_nodes(tmp_path, read, suffix):
    rng = np.random.default_rng(0)
    rows = {"x": rng.normal(size=99), "y": rng.exponential(size=99), "k": rng.choice(["a", "b"], 99)}
    dag = bn.DAG([("x[t-1]", "x"), ("x", "y"), ("k", "y"), ("x", "k")])
    networks = [bn.fit(dag, rows, lags=1, continuous=["x", "y"]), noisy_and_whole(rng)[0]]
    for network in networks[: 1 if suffix == ".xdsl" else 2]:  # only GeNIe reads a noisymax node
        network.save(path := tmp_path / f"n{suffix}")
        model = read_model(path)
        assert_read_as(read(path), model, spelling_for(read, model, suffix))


def test_pyagrum_knows_xmlbif_by_its_suffix(tmp_path):
    write_model(random_model({"A": "xy", "B": "uvw"}), tmp_path / "n.bifxml")
    assert pytest.importorskip("pyagrum").loadBN(str(tmp_path / "n.bifxml")).names() == {"A", "B"}


@pytest.mark.parametrize("suffix", [".bif", ".net"])
def test_we_read_what_bnlearn_writes(tmp_path, suffix):
    script = f"""
    rows = data.frame(A = cut(c(1, 1, 1, 20), c(0, 12, 40)), B = factor(c("u v", "w", "w", "w")))
    bnlearn::write{suffix}(commandArgs(TRUE), bnlearn::bn.fit(bnlearn::model2network("[A][B|A]"), rows))
    """
    run_bnlearn(script, tmp_path / f"n{suffix}")
    model = read_model(tmp_path / f"n{suffix}")
    assert model.tables["B"].ravel() == pytest.approx([1 / 3, 2 / 3, 0, 1], abs=1e-6)


@pytest.mark.parametrize("suffix", RULES)
def test_we_read_what_pgmpy_and_pyagrum_write(tmp_path, suffix):
    tools, pyagrum = pytest.importorskip("pgmpy.readwrite"), pytest.importorskip("pyagrum")
    model = random_model({name: ["u", "v", "w", "x"][: 2 + ord(name) % 3] for name in "EDCBAF"}, 5)
    ours, theirs = str(tmp_path / "ours.bif"), str(tmp_path / f"theirs{suffix}")
    write_model(model, ours)
    writer = getattr(tools, f"{'XMLBIF' if suffix == '.xml' else suffix[1:].upper()}Writer")
    network = pyagrum.loadBN(ours)
    save = getattr(network, f"save{'BIFXML' if suffix == '.xml' else suffix[1:].upper()}")
    for write in (writer(tools.BIFReader(ours).get_model()).write, save):
        write(theirs)
        back = read_model(theirs)
        assert back.undecided == ()
        families = {v: (back.codings[v].labels, back.dag.parents(v), back.tables[v]) for v in network.names()}
        assert_read_as(families, model, tolerance=1e-5)


@pytest.mark.parametrize("name", NETWORKS.split())
def test_the_standard_networks(shared, name):
    path = shared / "data" / "networks" / f"{name}.bif"
    read = read_with_bnlearn if name == "child" else read_with_pyagrum
    assert_read_as(read(path), read_model(path))


@pytest.mark.parametrize(
    ("file", "read"),
    [
        ("agrum_WaterSprinkler.bif", read_with_pyagrum),
        ("bnlearn_child.bif", read_with_bnlearn),
        ("bnlearn_coronary.bif", None),
        ("hugin_chest_clinic.net", read_with_bnlearn),
        ("javabayes_asia.bif", read_with_pgmpy),
        ("javabayes_dog-problem.bif", read_with_pgmpy),
        ("javabayes_dog-problem.xml", read_with_pgmpy),
        ("pyagrum_survey.bif", read_with_pyagrum),
        ("weka_iris.xml", read_with_pgmpy),
    ],
)
def test_each_tools_own_file(shared, file, read):
    path = shared / "data" / "other-tools" / file
    model = read_model(path)
    if read:
        assert_read_as(read(path), model)
    else:
        assert model.dag.parents("M. Work") == ("P. Work", "Pressure", "Smoking")
        assert model.codings["Pressure"].labels == ("<140", ">140")
        assert model.tables["M. Work"][0, 1, 1] == pytest.approx([0.2684564, 0.7315436])


@pytest.mark.parametrize(("read", "suffix"), [pair for pair in READERS if pair[1] != ".xml"])
def test_other_tools_read_the_binned_titanic_network(shared, tmp_path, read, suffix):
    data = bn.read_data(shared / "data" / "real" / "titanic.csv", continuous=False)
    columns = data.variables
    dag = bn.DAG([*pairwise(columns), *zip(columns, columns[2:], strict=False)])
    bn.fit(dag, data).save(tmp_path / "titanic.json")
    model = read_model(tmp_path / "titanic.json")
    assert sum(coding.cuts is not None for coding in model.codings.values()) >= 2
    write_model(model, tmp_path / f"titanic{suffix}")
    assert_read_as(read(tmp_path / f"titanic{suffix}"), model, spelling_for(read, model, suffix))
