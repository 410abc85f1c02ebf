import json

import numpy as np
import pytest
from reference.cases import SCORES

import fastbn as bn


def table_file(folder, columns, rows=300):
    rng = np.random.default_rng(columns)
    cells = rng.integers(3, size=(rows, columns))
    for v in range(1, columns):
        cells[:, v] = np.where(
            rng.random(rows) < 0.7, cells[:, rng.integers(v, size=2)].max(axis=1) % 2, cells[:, v]
        )
    cells[:, -1] = 0
    names = [f"col {columns - v}" for v in range(columns)]
    np.savetxt(folder / "table.csv", cells, "%d", ",", header=",".join(names), comments="")
    return folder / "table.csv", names


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(
    ("columns", "flags", "limits"),
    [
        (6, [], {}),
        (14, ["--max-parents", 2], {"max_parents": 2}),
        (
            6,
            [
                "--require",
                "col 2",
                "col 6",
                "--forbid",
                "col 5",
                "col 4",
                "--tier",
                "col 3",
                "--tier",
                "col 5",
            ],
            {
                "required": [("col 2", "col 6")],
                "forbidden": [("col 5", "col 4")],
                "tiers": ["col 3", "col 5"],
            },
        ),
    ],
)
def test_the_file_has_the_optimum_of_the_table(cli, tmp_path, score, columns, flags, limits):
    table, names = table_file(tmp_path, columns)
    output = tmp_path / ("out.jkl.gz" if flags else "out.jkl")
    status, out, _ = cli("parent-sets", table, "-o", output, "--score", score, "--json", *flags)
    assert (status, json.loads(out)["variables"]) == (0, names)
    result = bn.learn(output)
    dag = bn.DAG([(names[int(a)], names[int(b)]) for a, b in result.dag.edges], names)
    assert result.optimal
    assert result.score == pytest.approx(bn.learn(table, score=score, **limits).score, abs=1e-6)
    assert result.score == pytest.approx(bn.score(dag, bn.read_data(table), score=score), abs=1e-6)


def test_the_file_is_numbers_alone_in_the_order_of_the_columns(cli, tmp_path):
    (tmp_path / "t.csv").write_text("B,A\n0,0\n0,0\n1,1\n1,1\n")
    assert cli("parent-sets", tmp_path / "t.csv", "-o", tmp_path / "t.jkl")[1].endswith("  0 B\n  1 A\n")
    words = [
        [float(word) for word in line.split(" ")] for line in (tmp_path / "t.jkl").read_text().splitlines()
    ]
    linked, alone = pytest.approx(-np.log(8)), pytest.approx(-5 * np.log(2))
    assert words == [[2], [0, 2], [linked, 1, 1], [alone, 0], [1, 2], [linked, 1, 0], [alone, 0]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--time-limit", 1e-9], "within the time limit"),
        (["--memory-limit", "2kB"], "nothing was written"),
        (["--missing", "em", "--na-values", "2"], "no score of its own"),
        (["-o", "out.txt"], "must end in .jkl"),
    ],
)
def test_a_failure_leaves_the_old_file(cli, tmp_path, flags, message):
    output = tmp_path / "out.jkl"
    output.write_text("old")
    status, _, error = cli("parent-sets", table_file(tmp_path, 14)[0], "-o", output, *flags)
    assert (status, output.read_text()) == (2, "old")
    assert message in error
