"""The edges depend on neither the order of the table, nor the threads, nor the process."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from reference.cases import cases, random_columns, random_constraints, random_score, random_table, table_of

import fastbn as bn
from fastbn._data.coded import CodedTable
from fastbn._data.read import as_dataset


def shuffled(rng, data):
    rows = rng.permutation(data.codes.shape[1])
    mixed = CodedTable(
        data.codings,
        data.codes[:, rows],
        None if data.weights is None else data.weights[rows],
    )
    return as_dataset(mixed, columns=rng.permutation(data.variables).tolist())


@pytest.mark.parametrize(
    ("method", "sizes", "count"),
    [("exhaustive", (2, 6), 20), ("exact", (2, 14), 25), ("auto", (2, 14), 15), ("search", (5, 25), 6)],
)
def test_shuffles_and_threads_change_nothing(method, sizes, count):
    for rng in cases(count, method):
        data = random_table(rng, rng.integers(*sizes), gaps=True)
        options = {"method": method, **random_score(rng), **random_constraints(rng, data.variables)}
        first = bn.learn(data, threads=1, **options)
        for threads in (2, 5):
            again = bn.learn(shuffled(rng, data), threads=threads, **options)
            assert (again.dag.edges, again.undecided, again.score) == (
                first.dag.edges,
                first.undecided,
                first.score,
            )


def test_other_processes_give_the_same_edges(tmp_path):
    rng = np.random.default_rng(0)
    columns = random_columns(rng, 4, 200)
    bn.Dataset(table_of(rng, columns * 3)).save(path := tmp_path / "copies.csv")
    runs = [(score, method) for score in ("bic", "k2") for method in ("exact", "search")]
    program = (
        "import json, sys, fastbn as bn;"
        f"print(json.dumps([bn.learn(sys.argv[1], score=s, method=m).dag.modelstring() for s, m in {runs}]))"
    )
    expected = [bn.learn(path, score=score, method=method).dag.modelstring() for score, method in runs]
    for seed in ("1", "2"):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        assert (
            json.loads(subprocess.check_output([sys.executable, "-c", program, path], env=environment))
            == expected
        )
