"""Record what the installed release offers and stores, for test_released.py to hold later ones to.

From the project's root: PYTHONPATH=tests python tests/released/record.py tests/released/NAME
"""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from reference.stored import EVIDENCE, answers
from reference.surface import json_keys, surface

import fastbn as bn
from fastbn import experiment
from fastbn.sklearn import NetworkClassifier, NetworkRegressor

TABLE = "table.csv"
COMMANDS = (
    "learn table.csv",
    "learn table.csv --missing em",
    "score table.csv [Flu][Fever|Flu]",
    "query network.json Flu --given Fever yes",
    "compare table.csv --folds 2",
    "confidence table.csv --replicates 3",
    "confidence table.csv --method posterior",
    "parent-sets table.csv -o sets.jkl",
    "learn sets.jkl",
)


def record(folder):
    frame = pd.read_csv("examples/clinic.csv")[["Age", "Vaccinated", "Flu", "Fever", "Cough"]][:300]
    flats = pd.read_csv("examples/flats.csv")[["District", "Area", "Heating", "Rent"]].dropna()[:150]
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    frame.to_csv(TABLE, index=False)
    flats.to_csv("flats.csv", index=False)
    gaps = frame.assign(Cough=frame.Cough.mask(frame.index % 7 == 0))
    result = bn.learn(TABLE, required=[("Age", "Vaccinated")])
    things = {
        "classifier": NetworkClassifier().fit(frame.drop(columns="Flu"), frame.Flu),
        "comparison": bn.compare_scores(TABLE, scores=["k2", "bic"], folds=2),
        "confidence": bn.edge_confidence(TABLE, replicates=5),
        "dag": result.dag,
        "dataset": bn.read_data(TABLE),
        "dataset-with-gaps": bn.read_data(gaps, missing="em"),
        "network": bn.fit(result.dag, TABLE),
        "result": result,
        "study": experiment.run(nodes=2, samples=[5, 10], trials=20),
        "result-with-gaps": bn.learn(gaps, missing="em"),
        "posterior": bn.edge_confidence(TABLE, method="posterior", tiers=[["Age"], ["Flu"]]),
        "effect": bn.effect(TABLE, "Flu", "Fever", values=("no", "yes"), label="yes", replicates=5),
        "strength": bn.edge_strength(result, TABLE),
        "cpdag": result.dag.cpdag(),
        "difference": result.dag.difference(bn.DAG([("Fever", "Flu")], result.dag.nodes)),
        "dataset-of-an-experiment": bn.read_data(
            frame.assign(set=np.where(frame.index % 3, "", "Vaccinated"), n=frame.index % 2 + 1),
            interventions="set",
            weights="n",
        ),
        **_answers(bn.fit(result.dag, TABLE)),
        **_of_numbers(flats),
        **_of_a_series(),
    }
    # These are stored with what they make on first use.
    things["result-used"], things["comparison-used"] = bn.learn(TABLE), bn.compare_scores(TABLE, folds=2)
    assert things["result-used"].network and things["comparison-used"].curve
    # Everything is stored before any question fills a cache.
    for name, thing in things.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(thing))
    expected = {f"{name}.pickle": answers(thing, TABLE) for name, thing in things.items()}
    for name in ("network.json", "network.bif", "network.xml", "network.net", "network.xdsl"):
        result.network.save(name)
        expected[name] = answers(bn.load(name), TABLE)
    for name in ("mixed.json", "lags.json"):
        things[name.removesuffix(".json")].save(name)
        expected[name] = answers(bn.load(name), TABLE)
    _write("answers.json", expected)
    _write("keys.json", {command: json_keys(command) for command in COMMANDS})
    Path("sets.jkl").unlink()
    Path("surface.txt").write_text("\n".join(sorted(surface())) + "\n", "utf-8")


def _answers(network):
    return {
        "table": network.table("Vaccinated"),
        "marginals": network.marginals(evidence=EVIDENCE),
        "explanation": network.explain("Flu", EVIDENCE),
        "information": network.information("Flu"),
        "sensitivity": network.sensitivity("Flu", "yes", evidence=EVIDENCE),
        "entry": network.sensitivity("Flu", "yes", evidence=EVIDENCE)[0],
        "study-of-a-network": experiment.run(network=network, samples=[5], trials=3),
    }


def _of_numbers(flats):
    result = bn.learn("flats.csv", continuous=True)
    network = bn.fit(result, "flats.csv")
    inexact = bn.fit("[Area][Rent|Area][District|Area:Rent]", "flats.csv", continuous=True)
    return {
        "mixed-result": result,
        "mixed": network,
        "mixed-dataset": bn.read_data("flats.csv", continuous=True),
        "regression": network.regression("Rent"),
        "mixture": network.query("Rent"),
        "sampled-number": inexact.query("Rent", evidence={"District": "centre"}, samples=100),
        "sampled-labels": inexact.query("District", samples=100),
        "regressor": NetworkRegressor().fit(flats[["District", "Area"]], flats.Heating),
    }


def _of_a_series():
    adverts, noise = np.random.default_rng(0).normal(size=(2, 60))
    days = pd.date_range("2020-01-01", periods=60).strftime("%Y-%m-%d")
    shop = pd.DataFrame({"day": days, "adverts": adverts, "sales": 20 + 2 * np.roll(adverts, 1) + noise})
    shop.round(2).to_csv("shop.csv", index=False)
    result = bn.learn("shop.csv", lags=1, time="day", continuous=True)
    network = bn.fit(result, "shop.csv")
    return {
        "lags-result": result,
        "lags": network,
        "lags-dataset": bn.read_data("shop.csv", lags=1, time="day"),
        "forecast": network.forecast("shop.csv", 2),
    }


def _write(name, entries):
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(name).write_text(f"{{\n{lines}\n}}\n", "utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
