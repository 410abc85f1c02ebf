"""Networks for the tests of files, and other tools' readings of a file in one plain form.

The plain form is {variable: (labels, parents, table)}, with the table's axes in the order of the parents.
"""

import shutil
import subprocess

import numpy as np
import pytest
from reference.enumeration import from_families

from fastbn._data.coding import Coding

_BNLEARN = """
path = commandArgs(TRUE)
fitted = if (endsWith(path, ".bif")) bnlearn::read.bif(path) else bnlearn::read.net(path)
for (node in fitted) {
  table = node$prob
  fields = list(node$node, dimnames(table)[[1]], node$parents, dim(table), sprintf("%.17g", table))
  writeLines(paste(sapply(fields, paste, collapse = " "), collapse = "\\t"))
}
"""


def random_model(states, seed=0):
    """Random edges and tables over {variable: labels}, with some zeros and some tiny probabilities."""
    random = np.random.default_rng(seed)
    names = list(states)
    families = {}
    for position, name in enumerate(names):
        parents = [names[p] for p in random.permutation(position)[: random.integers(4)]]
        table = random.random([len(states[v]) for v in (*parents, name)]) ** 6
        table[..., 1:] *= random.random(table[..., 1:].shape) < 0.9
        families[name] = parents, table / table.sum(axis=-1, keepdims=True)
    return from_families({name: Coding.of_labels(states[name]) for name in names}, families)


def assert_identical(found, expected):
    assert found.dag == expected.dag
    assert found.dag.nodes == expected.dag.nodes
    for name in expected.dag.nodes:
        assert found.codings[name].to_json() == expected.codings[name].to_json()
        np.testing.assert_array_equal(found.tables[name], expected.tables[name])


def assert_read_as(families, model, spelling=None, tolerance=1e-6):
    """`families` is in the plain form, under the names that `spelling` gave."""
    names = spelling.names if spelling else {name: name for name in model.dag.nodes}
    assert set(families) == set(names.values())
    for name in model.dag.nodes:
        labels, parents, table = families[names[name]]
        ours = [names[parent] for parent in model.dag.parents(name)]
        assert list(labels) == list(spelling.labels[name] if spelling else model.codings[name].labels)
        assert sorted(parents) == sorted(ours)
        table = table.transpose([*map(parents.index, ours), len(ours)])
        np.testing.assert_allclose(table, model.tables[name], rtol=0, atol=tolerance)


def read_with_pgmpy(path):
    tools = pytest.importorskip("pgmpy.readwrite")
    reader = getattr(tools, f"{'XMLBIF' if path.suffix == '.xml' else path.suffix[1:].upper()}Reader")
    return {
        cpd.variable: (cpd.state_names[cpd.variable], cpd.variables[1:], np.moveaxis(cpd.values, 0, -1))
        for cpd in reader(str(path)).get_model().get_cpds()
    }


def read_with_pyagrum(path):
    pyagrum = pytest.importorskip("pyagrum")
    network = pyagrum.BayesNet()
    getattr(network, f"load{'BIFXML' if path.suffix == '.xml' else path.suffix[1:].upper()}")(str(path))
    return {
        name: (
            network.variable(name).labels(),
            list(network.cpt(name).names[:0:-1]),
            network.cpt(name).toarray(),
        )
        for name in network.names()
    }


def read_with_bnlearn(path):
    lines = run_bnlearn(_BNLEARN, path).splitlines()
    families = {}
    for name, labels, parents, shape, values in (line.split("\t") for line in lines):
        table = np.array(values.split(), dtype=float).reshape(list(map(int, shape.split())), order="F")
        families[name] = labels.split(), parents.split(), np.moveaxis(table, 0, -1)
    return families


def run_bnlearn(script, *arguments):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    check = 'if (!requireNamespace("bnlearn", quietly = TRUE)) quit(status = 9)\n'
    run = subprocess.run(["Rscript", "-", *arguments], input=check + script, capture_output=True, text=True)
    if run.returncode == 9:
        pytest.skip("bnlearn is not installed")
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout
