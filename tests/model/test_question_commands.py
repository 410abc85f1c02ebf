"""The commands give what the calls do, on discrete and on mixed networks."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from reference.mixed import by_joint_gaussians, random_model

import fastbn as bn

CASE = {
    "evidence": {"Cough": "mild"},
    "likelihood": {"Age": {"(-inf, 40]": 1, "(40, 59]": 2, "(59, inf)": 0.5}},
}
FLAGS = ["--given", "Cough", "mild", "--likelihood", "Age", "(-inf, 40]=1,(40, 59]=2,(59, inf)=5e-1"]


@pytest.fixture
def saved(clinic, tmp_path):
    clinic.save(tmp_path / "clinic.json")
    return tmp_path / "clinic.json"


@pytest.fixture(scope="module")
def mixed():
    return bn.Network(replace(random_model(np.random.default_rng(4), 2, 3, density=1), undecided=()))


@pytest.mark.parametrize(
    ("command", "call", "arguments"),
    [
        ("query", "marginals", []),
        ("explain", "explain", ["Flu"]),
        ("information", "information", ["Flu"]),
        ("sensitivity", "sensitivity", ["Flu", "yes"]),
    ],
)
def test_a_table_is_printed_written_and_dumped(cli, clinic, saved, tmp_path, command, call, arguments):
    frame = getattr(clinic, call)(*arguments, **CASE).to_pandas()
    status, out, _ = cli(command, saved, *arguments, *FLAGS, "--json", "-o", tmp_path / "answer.csv")
    assert status == 0
    assert all(repr(number) in json.dumps(json.loads(out)) for number in frame.iloc[:, -1])
    header, *rows = csv.reader(io.StringIO((tmp_path / "answer.csv").read_text()))
    assert header == list(frame)
    assert [float(row[-1]) for row in rows] == pytest.approx(frame.iloc[:, -1].tolist())
    assert frame["variable"][0] in cli(command, saved, *arguments, *FLAGS)[1]


def test_probability_sample_and_update(cli, clinic, clinic_csv, saved, tmp_path):
    assert json.loads(cli("probability", saved, *FLAGS, "--json")[1]) == {
        "probability": clinic.probability(**CASE)
    }
    rows = list(
        csv.DictReader(io.StringIO(cli("sample", saved, "--rows", 9, *FLAGS, "--do", "Flu", "no")[1]))
    )
    assert [(row["Cough"], row["Flu"]) for row in rows] == [("mild", "no")] * 9
    assert cli("update", saved, clinic_csv, "-o", tmp_path / "twice.json")[0] == 0
    assert np.array_equal(bn.load(tmp_path / "twice.json").cpt("Flu"), clinic.update(clinic_csv).cpt("Flu"))


@pytest.mark.parametrize("weights", ["yes", "yes=1,no", "yes=a,no=1", "yes=1,yes=2,no=1"])
def test_bad_weights(cli, saved, weights):
    assert cli("query", saved, "Flu", "--likelihood", "Cough", weights)[0] == 2


def test_a_mixed_network_takes_numbers_and_likelihoods(cli, mixed, tmp_path):
    weights = dict(zip(mixed.states["d0"], [3, 1, 0.5], strict=False))
    found = by_joint_gaussians(mixed._model, {"c0": 0.5}, {"c1": -1.0})
    shares = np.array([share * list(weights.values())[states["d0"]] for states, share, _ in found])
    mean = shares @ [normals["c2"][0] for *_, normals in found] / shares.sum()
    case = {"evidence": {"c0": "0.5"}, "do": {"c1": -1}}
    assert mixed.marginals(likelihood={"d0": weights}, **case)["c2"].mean == pytest.approx(mean)
    change = mixed.explain("c2", likelihood={"d0": weights}, **case)["d0"]
    assert change == pytest.approx(mean - mixed.query("c2", **case).mean)
    drawn = mixed.sample(20_000, likelihood={"d0": weights}, seed=0, **case).to_pandas()
    assert (set(drawn), drawn["c2"].mean()) == (set(mixed.dag.nodes), pytest.approx(mean, abs=0.05))

    mixed.save(tmp_path / "mixed.json")
    stored = json.loads(cli("query", tmp_path / "mixed.json", "c2", "--given", "c0", "0.5", "--json")[1])
    assert list(stored) == ["target", "mean", "sd", "quantiles", "stderr"]
    assert stored["quantiles"]["0.95"] == mixed.query("c2", evidence={"c0": 0.5}).quantile(0.95)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda network: network.sensitivity("d0"), "label must name"),
        (lambda network: network.query("d0", evidence={"c0": "high"}), "finite number"),
        (lambda network: network.query("d0", evidence={"c0": np.inf}), "finite number"),
        (lambda network: network.query("d0", do={"c0": None}), "finite number"),
        (lambda network: network.query("d0", likelihood={"c0": {}}), "has no weight for"),
        (lambda network: network.query("c0", samples=0), "samples must be"),
    ],
)
def test_what_a_mixed_network_refuses(mixed, ask, message):
    with pytest.raises(bn.FastBNError, match=message):
        ask(mixed)
