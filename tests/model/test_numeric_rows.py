"""New rows with numbers in them: predictions, imputations, likelihoods, lags, and their commands."""

import csv
import io
import json
import math

import numpy as np
import pytest
from reference.cases import cases
from reference.mixed import random_model
from scipy.stats import norm

import fastbn as bn
from fastbn._runtime.errors import Note

pytestmark = pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note")


@pytest.fixture(scope="module")
def flats(clinic_csv):
    dag = "[District][Area|District][Balcony|District][Rent|Area:Balcony:District]"
    return bn.fit(dag, clinic_csv.with_name("flats.csv"), continuous=True)


def test_predictions_and_imputations_are_the_answers_to_queries():
    for rng in cases(8, "predict"):
        network = bn.Network(random_model(rng, rng.integers(3), 3))
        rows = network.sample(8, seed=0).to_arrow().to_pylist()
        rows = [{node: value if rng.random() < 0.7 else None for node, value in row.items()} for row in rows]
        table = {node: [row[node] for row in rows] for node in network.dag.nodes}
        filled = network.impute(table).to_arrow().to_pydict()
        for target in network.dag.nodes:
            others = [{n: v for n, v in row.items() if n != target and v is not None} for row in rows]
            answers = [network.query(target, evidence=evidence) for evidence in others]
            if target in network.continuous:
                best = [answer.mean for answer in answers]
            else:
                best = [max(answer, key=answer.get) for answer in answers]
                chances = np.array([list(answer.values()) for answer in answers])
                assert network.predict_proba(table, target) == pytest.approx(chances)
            assert network.predict(table, target).tolist() == pytest.approx(best)
            kept = [guess if cell is None else cell for cell, guess in zip(table[target], best, strict=True)]
            assert filled[target] == pytest.approx(kept)


def test_a_frame_of_floats_gives_what_its_cells_do():
    pytest.importorskip("pandas")
    network = bn.Network(random_model(np.random.default_rng(0), 0, 6))
    frame = network.sample(20, seed=0).to_pandas()
    for _ in range(2):
        for target in frame:
            expected = network.predict(frame.to_dict("list"), target)
            assert network.predict(frame, target) == pytest.approx(expected, abs=1e-12)
            assert network.predict(frame.drop(columns=target), target) == pytest.approx(expected, abs=1e-12)
        frame.loc[3, "c1"] = math.nan
    frame.loc[3, "c1"] = math.inf
    with pytest.raises(bn.FastBNError, match="c1"):
        network.predict(frame, network.dag.markov_blanket("c1")[0])


def test_intervals_hold_their_share_of_fresh_rows():
    rng = np.random.default_rng(5)
    truth = bn.Network(random_model(rng, 2, 3, binned=True, density=0.7))
    network = bn.fit(truth, truth.sample(5000, seed=0))
    held = []
    for row in truth.sample(400, seed=1).to_arrow().to_pylist():
        value = row.pop("c1")
        held.append(0.05 < network.query("c1", evidence=row).cdf(value) < 0.95)
    assert 0.86 < np.mean(held) < 0.94


@pytest.mark.usefixtures("linear_model")
def test_a_sampled_row_is_noted_repeatable_and_independent_of_the_others():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = x + rng.normal(size=300)
    table = {"x": x, "y": y, "a": x + rng.normal(size=300) > 0, "b": y + rng.normal(size=300) > 0}
    network = bn.fit("[x][y|x][a|x][b|y]", table, continuous=True)
    rows = {"a": [True, False, True], "b": [True, False, False], "y": [None, None, 0.5]}
    with pytest.warns(Note, match="2 rows had no exact answer.*standard error"):
        answers = network.predict(rows, "x")
    assert network.predict({"a": [False], "b": [False]}, "x")[0] == answers[1]
    assert network.predict(rows, "x", seed=1)[0] != answers[0]
    with pytest.warns(Note) as caught:
        network.predict(rows, "x", samples=20)
    assert "Few samples carry the weight for row 1 and 1 more row" in str(caught[-1].message)


def test_answers_as_numbers():
    table = {
        "kind": list("ppppqq") * 3,
        "n": [1, 2, 3, 50, 70, None] * 3,
        "ok": [True, True, True, False, False, False] * 3,
    }
    network = bn.fit("[kind][n|kind][ok|kind]", table, bins={"n": [10]}, ess=0)
    rows = {"kind": ["p", "q"]}
    assert network.predict(rows, "n", answer="value").tolist() == [2, 60]
    assert network.predict(rows, "n", answer="mean").tolist() == [16.5, 60]
    assert network.predict(rows, "ok", answer="value").dtype == bool
    assert network.predict(rows, "ok", answer="mean").tolist() == [0.75, 0]
    assert network.predict({"ok": [True]}, "kind", answer="value").tolist() == ["p"]
    with pytest.raises(bn.FastBNError, match='"kind" has no mean'):
        network.predict(rows, "kind", answer="mean")
    with pytest.raises(bn.FastBNError, match='Did you mean "mean"'):
        network.predict(rows, "n", answer="means")


def test_bins_without_their_means_give_no_numbers(clinic_csv):
    network = bn.load(clinic_csv.parents[1] / "tests" / "formats" / "version1.json")
    with pytest.raises(bn.FastBNError, match='mean of each bin of "age"'):
        network.predict({"rooms": [2]}, "age", answer="value")


def test_a_continuous_target_has_no_probabilities(flats):
    with pytest.raises(bn.FastBNError, match='"Rent" is continuous'):
        flats.predict_proba({"Area": [50]}, "Rent")


def test_a_set_cell_is_no_evidence_of_its_parents(clinic):
    table = {"Vaccinated": ["yes"] * 2, "Age": [70, 70], "Flu": ["no"] * 2, "set": ["Vaccinated", ""]}
    data = bn.read_data(table, interventions="set")
    chances = clinic.predict_proba(data, "Age")
    assert chances[0] == pytest.approx(list(clinic.query("Age").values()))
    assert chances[1] == pytest.approx(list(clinic.query("Age", evidence={"Vaccinated": "yes"}).values()))
    terms = clinic.row_log_likelihoods(data)
    assert terms[1] - terms[0] == pytest.approx(math.log(clinic.cpt("Vaccinated")[2, 1]))


@pytest.mark.parametrize("continuous", [True, False])
@pytest.mark.usefixtures("linear_model")
def test_a_plain_table_is_given_its_lags(tmp_path, continuous):
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.normal(size=60)) if continuous else rng.choice(["p", "q"], 60)
    order = rng.permutation(60)
    table = {"week": order, "x": x[order]}
    bn.fit(bn.DAG([("x[t-1]", "x")]), table, lags=1, time="week", continuous=continuous).save(
        tmp_path / "n.json"
    )
    assert json.loads((tmp_path / "n.json").read_text())["version"] == 3
    network = bn.load(tmp_path / "n.json")
    if continuous:
        line = network.regression("x")
        best = line.intercept + line.weights[0] * x[:-1]
        terms = norm.logpdf(x[1:], best, line.sd)
    else:
        states = (x == "q").astype(int)
        best = np.array(["p", "q"])[network.cpt("x").argmax(axis=1)[states[:-1]]]
        terms = np.log(network.cpt("x")[states[:-1], states[1:]])
    with pytest.warns(Note, match="left out of the log-likelihood"):
        assert network.row_log_likelihoods(table) == pytest.approx(
            np.append(np.nan, terms)[order], nan_ok=True
        )
    assert network.log_likelihood(table) == pytest.approx(terms.sum())
    assert network.predict(table, "x")[np.argsort(order)][1:].tolist() == pytest.approx(best.tolist())
    assert network.parameters == (3 if continuous else 2)
    assert network.impute(table).variables == ("x",)
    with pytest.raises(bn.FastBNError, match="cannot have the parent"):
        bn.fit(bn.DAG([("x", "x[t-1]")]), table, lags=1)


def test_the_commands(cli, flats, tmp_path):
    flats.save(network := tmp_path / "n.json")
    (data := tmp_path / "d.csv").write_text(
        "id,District,Area,Balcony,Rent\n007,centre,50.10,no,\n008,,,yes,900\n"
    )

    def table(*arguments):
        status, output, _ = cli(*arguments)
        assert status == 0
        return list(csv.DictReader(io.StringIO(output)))

    rents = flats.predict(data, "Rent")
    rows = table("predict", network, data, "Rent", "--keep", "id")
    assert [(row["id"], float(row["Rent"])) for row in rows] == [("007", rents[0]), ("008", rents[1])]
    first, second = table("impute", network, data)
    assert (first["Area"], float(first["Rent"]), second["Rent"]) == ("50.10", round(rents[0]), "900")
    assert float(second["Area"]) == pytest.approx(flats.predict(data, "Area")[1])
    terms = flats.row_log_likelihoods(data).tolist()
    assert [float(row["log_likelihood"]) for row in table("likelihood", network, data)] == terms
    assert json.loads(cli("likelihood", network, data, "--json")[1]) == {
        "log_likelihood": sum(terms),
        "rows": terms,
    }
    assert cli("predict", network, data, "Rent", "--probabilities")[0] == 2
