import json
import math
from pathlib import Path

import numpy as np
import pytest
from reference.cases import cases, random_score, random_table

import fastbn as bn

CLINIC = Path(__file__).resolve().parents[2] / "examples" / "clinic.csv"


def entropy(data, names):
    rows = np.unique(data.select(names).codes, axis=1, return_inverse=True)[1].ravel() if names else None
    shares = np.bincount(rows, data.weights) / data.rows if names else np.ones(1)
    return -np.sum(shares[shares > 0] * np.log(shares[shares > 0]))


def test_each_row_against_its_definition():
    for rng in cases(25):
        data, scoring = random_table(rng, 4, rows=(8, 100)), random_score(rng)
        names = data.variables
        dag = bn.DAG([(a, b) for a in names for b in names if a < b and rng.random() < 0.6], names)
        rows = bn.edge_strength(dag, data, **scoring).edges
        assert sorted((row.parent, row.child) for row in rows) == list(dag.edges)
        for row in rows:
            without = bn.DAG(set(dag.edges) - {(row.parent, row.child)}, names)
            loss = bn.score(dag, data, **scoring) - bn.score(without, data, **scoring)
            assert row.score_loss == pytest.approx(loss, abs=1e-6)
            rest, ends = without.parents(row.child), ([row.parent], [row.child], [row.parent, row.child], [])
            a, b, both, neither = (entropy(data, [*rest, *own]) for own in ends)
            assert row.information == pytest.approx(a + b - both - neither, abs=1e-7)


@pytest.mark.usefixtures("linear_model")
def test_numbers_and_signs():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    table = {"x": x, "y": rng.normal(size=600) - x, "far": abs(x) > 1, "hue": rng.choice(list("rgb"), 600)}
    found = bn.edge_strength("[x][y|x][far|x][hue|x]", table, continuous=True)
    rows = {row.child: row for row in found.edges}
    assert {child: row.sign for child, row in rows.items()} == {"y": "-", "far": "mixed", "hue": None}
    assert rows["y"].information == pytest.approx(-math.log(1 - np.corrcoef(x, table["y"])[0, 1] ** 2) / 2)
    assert found.to_pandas()["child"].tolist()[-1] == "hue"
    network = bn.fit("[x][y|x][far|x][hue|x]", table, continuous=True)
    assert bn.edge_strength(network, table).edges == found.edges


def test_rows_in_which_the_child_was_set_say_nothing_of_its_edge():
    table = {"A": [0, 1] * 20, "B": [0, 1] * 10 + [1, 0] * 10, "set": [""] * 20 + ["B"] * 20}
    (row,) = bn.edge_strength("[A][B|A]", table, interventions="set").edges
    assert (row.information, row.sign) == (pytest.approx(math.log(2)), "+")


def test_the_command(cli, tmp_path):
    command = "strength", CLINIC, "[Vaccinated][Flu|Vaccinated]"
    (row,) = json.loads(cli(*command, "--json", "-o", tmp_path / "s.csv")[1])["edges"]
    assert (row["parent"], row["child"], row["sign"]) == ("Vaccinated", "Flu", "-")
    assert (
        (tmp_path / "s.csv")
        .read_text()
        .startswith("parent,child,score_loss,information,sign\nVaccinated,Flu,")
    )
    assert "Vaccinated -> Flu" in cli(*command)[1]
    assert "Fever" in cli("strength", CLINIC, "[Flu][Fever|Flu]", "--missing", "em")[1]
