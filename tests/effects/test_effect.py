import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from reference.cases import cases, pick, random_table

import fastbn as bn

CLINIC = Path(__file__).resolve().parents[2] / "examples" / "clinic.csv"
BINARY = {"values": (0, 1), "label": 1}


def confounded(rows=3000):
    """Z drives both X and Y. X adds 0.2 to the chance of Y, though the two differ by far more."""
    rng = np.random.default_rng(0)
    z = rng.random(rows) < 0.5
    x = rng.random(rows) < 0.2 + 0.6 * z
    return {"Z": z * 1, "X": x * 1, "Y": (rng.random(rows) < 0.1 + 0.2 * x + 0.6 * z) * 1}


def said(found, words):
    return any(words in note for note in found.notes)


def test_with_a_dag_the_estimate_is_what_fit_and_do_give():
    for rng in cases(25):
        data = random_table(rng, 5, rows=(30, 100))
        order = rng.permutation(data.variables).tolist()
        dag = bn.DAG(
            [(a, b) for i, a in enumerate(order) for b in order[i + 1 :] if rng.random() < 0.6], order
        )
        cause, outcome = rng.permutation(order)[:2].tolist()
        if len(data.states[cause]) > 1:
            values, label = data.states[cause][-2:], pick(rng, data.states[outcome])
            before, after = (bn.fit(dag, data).query(outcome, do={cause: value})[label] for value in values)
            found = bn.effect(data, cause, outcome, values=values, label=label, dag=dag, replicates=2)
            assert found.estimate == pytest.approx(after - before, abs=1e-12)


def test_with_numbers_too_the_estimate_is_what_fit_and_do_give():
    for rng in cases(20):
        names, is_mixed = list("abcde"), rng.random() < 0.5
        table = dict(zip(names, np.cumsum(rng.normal(size=(5, 80)), axis=0), strict=True))
        table["b"] = table["b"] > 0 if is_mixed else table["b"]
        data = bn.read_data(
            {**table, "set": rng.choice(["", "", "d"], 80)}, continuous=True, interventions="set"
        )
        dag = bn.DAG([(a, b) for a in names for b in names if a < b and rng.random() < 0.6], names)
        cause = pick(rng, "ac")
        before, after = (bn.fit(dag, data).query("e", do={cause: value}).mean for value in (-1, 2))
        found = bn.effect(data, cause, "e", values=(-1, 2), dag=dag, replicates=1)
        assert found.estimate == pytest.approx(after - before, abs=1e-9)


def test_the_interval_of_a_slope_is_that_of_least_squares():
    rng = np.random.default_rng(0)
    z, noise, error = rng.normal(size=(3, 800))
    x = z + noise
    table = {"z": z, "x": x, "y": 2 * x - 3 * z + error}
    found = bn.effect(table, "x", "y", values=(1, 3), dag="[z][x|z][y|x:z]", continuous=True, level=0.9)
    slope = np.linalg.lstsq(np.column_stack([x, z, np.ones(800)]), table["y"])[0][0]
    assert found.estimate == pytest.approx(2 * slope)
    assert np.diff(found.interval) == pytest.approx(2 * 2 * 1.645 / 800**0.5, rel=0.2)
    assert (found.no_path, found.label, found.values) == (0, None, (1, 3))
    assert said(found, "hidden common cause")


def test_an_interval_over_learned_networks_covers_the_effect():
    hits = []
    for rng in cases(30):
        z, noise, error, idle = rng.normal(size=(4, 150))
        table = {"z": z, "x": z + noise, "y": 2 * (z + noise) - 3 * z + error, "idle": idle}
        question = {"values": (0, 1), "tiers": ["z", "x", "y"], "replicates": 19, "level": 0.8, "threads": 1}
        low, high = bn.effect(table, "x", "y", continuous=True, **question).interval
        hits.append(low < 2 < high)
    assert np.mean(hits) == pytest.approx(0.8, abs=0.02 + 2.5 * 0.4 / len(hits) ** 0.5)


def test_unrelated_columns_seldom_have_a_path():
    noise = {f"v{v}": column for v, column in enumerate(np.random.default_rng(0).integers(0, 2, (20, 200)))}
    assert bn.effect(noise, "v0", "v1", **BINARY, score="bic", replicates=40).no_path > 0.9


def test_one_misspelt_label_costs_one_row():
    flats = pd.read_csv(CLINIC.with_name("flats.csv"))
    misspelt = flats.assign(District=["subrub", *flats.District[1:]])
    options = {"continuous": True, "roots": "District", "replicates": 8}
    right, wrong = (
        bn.effect(table, "District", "Rent", values=("suburb", "centre"), **options)
        for table in (flats, misspelt)
    )
    assert wrong.estimate == pytest.approx(right.estimate, rel=0.05)
    assert bn.edge_confidence(misspelt, **options).probability("District", "Rent") == 1


def test_undecided_directions_are_drawn_and_constraints_decide_them():
    table = confounded()
    free = bn.effect(table, "X", "Y", **BINARY, replicates=60)
    assert 0.3 < free.no_path < 0.7
    assert free.undecided == 1
    assert said(free, "X -- Y") and said(free, "no path leads from X to Y")
    known = bn.effect(table, "X", "Y", **BINARY, replicates=40, tiers=["Z", "X", "Y"])
    assert 0.1 < known.interval[0] < 0.2 < known.interval[1] < 0.3
    assert known.estimate == pytest.approx(np.mean(known.samples))
    assert (known.no_path, known.undecided, said(known, "undecided")) == (0, 0, False)
    assert bn.effect(table, "Y", "X", **BINARY, replicates=5, sinks="Y").interval == (0, 0)


def test_an_experiment_decides_a_direction():
    table, rng = confounded(), np.random.default_rng(1)
    table["X"][:1000] = rng.integers(2, size=1000)
    table["Y"] = (rng.random(3000) < 0.1 + 0.2 * table["X"] + 0.6 * table["Z"]) * 1
    table["set"] = ["X"] * 1000 + [""] * 2000
    found = bn.effect(table, "X", "Y", **BINARY, replicates=40, interventions="set")
    assert found.interval[0] < 0.2 < found.interval[1] < 0.3
    assert found.no_path == found.undecided == 0
    confidence = bn.edge_confidence(table, replicates=5, interventions="set")
    assert confidence.probability("Z", "X") == confidence.probability("X", "Y") == 1


def test_an_age_that_causes_a_disease_is_not_a_confident_zero():
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 80, 1000)
    table = {"age": age, "ill": rng.random(1000) < 1 / (1 + np.exp((50 - age) / 8))}
    question = {"values": (30, 70), "label": True, "continuous": True, "replicates": 40}
    found = bn.effect(table, "age", "ill", **question)
    assert found.undecided == 1
    assert said(found, "age -- ill")
    assert found.interval[0] == 0 < 0.7 < found.interval[1]
    assert bn.effect(table, "age", "ill", **question, roots="age").interval[0] > 0.7
    held = bn.effect(table, "age", "ill", **question, dag=bn.learn(table, continuous=True))
    assert said(held, "age -- ill")


def test_gaps_are_estimated():
    rng = np.random.default_rng(2)
    table = {
        name: np.where(rng.random(3000) < 0.2, "", own.astype(str)) for name, own in confounded().items()
    }
    question = {**BINARY, "missing": "em", "replicates": 4}
    assert bn.effect(table, "X", "Y", **question, tiers=["Z", "X", "Y"]).estimate == pytest.approx(
        0.2, abs=0.06
    )
    network = bn.fit("[Z][X|Z][Y|X:Z]", table, missing="em")
    expected = network.query("Y", do={"X": 1})["1"] - network.query("Y", do={"X": 0})["1"]
    assert bn.effect(table, "X", "Y", **question, dag=network).estimate == pytest.approx(expected, abs=1e-3)


def test_only_the_rows_and_the_seed_matter():
    table, order = confounded(200), np.random.default_rng(0).permutation(200)

    def samples(data, **options):
        return bn.effect(data, "X", "Y", **BINARY, replicates=8, **options).samples

    expected = samples(table, threads=1)
    assert samples({name: table[name][order] for name in reversed(table)}, threads=2) == expected
    assert samples(table, method="exact") == expected != samples(table, seed=1)
    with joblib.parallel_config(backend="sequential"):
        assert samples(table) == expected


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cause": "Smokr"}, 'Did you mean "Smoker"'),
        ({"outcome": "Smoker"}, "both the cause and the outcome"),
        ({"values": None}, 'two of "no" and "yes"'),
        ({"values": "no"}, "values must be"),
        ({"values": ("no", "yess")}, 'Did you mean "yes"'),
        ({"label": None}, "label must name"),
        ({"cause": "Age", "values": (19, 20)}, "different bins"),
        ({"cause": "Age", "values": ("old", 20), "continuous": True}, "set to a number"),
        ({"outcome": "Age", "continuous": True}, "Leave out label"),
        ({"level": 95}, "level must"),
        ({"dag": "[Smoker][Flu|Smoker]", "max_parents": 2}, "max_parents belongs to the search"),
        ({"dag": "[Smoker]"}, '"Flu" is not a node'),
        ({"lags": 1}, r"unroll.*forecast"),
    ],
)
def test_refusals(options, words):
    question = {"cause": "Smoker", "outcome": "Flu", "values": ("no", "yes"), "label": "yes"}
    with pytest.raises(bn.FastBNError, match=words):
        bn.effect(CLINIC, **question | options)


def test_the_command(cli, tmp_path):
    command = (
        "effect",
        CLINIC,
        "Vaccinated",
        "Flu",
        "--values",
        "no",
        "yes",
        "--label",
        "yes",
        "--replicates",
        5,
    )
    status, out, errors = cli(
        *command, "--dag", "[Vaccinated][Flu|Vaccinated]", "--json", "-o", tmp_path / "e.csv"
    )
    answer = json.loads(out)
    assert (status, answer["no_path"], len(answer["interval"])) == (0, 0, 2)
    assert answer["estimate"] == pytest.approx(-0.27, abs=0.05)
    assert "too narrow" in errors
    assert (tmp_path / "e.csv").read_text().splitlines()[1].startswith("Vaccinated,no,yes,Flu,yes,-0.2")
    assert "changes P(Flu = yes) by -0.2" in cli(*command, "--forbid", "Flu", "Vaccinated")[1]
    assert cli(*command, "--dag", "[Vaccinated][Flu]", "--tier", "Flu")[0] == 2
