"""Record what the installed release offers and stores, for test_released.py to hold later ones to.

From the project's root: PYTHONPATH=tests python tests/released/record.py tests/released/NAME
"""

import json
import os
import pickle
import sys
from pathlib import Path

import pandas as pd
from reference.stored import answers
from reference.surface import json_keys, surface

import fastbn as bn
from fastbn import experiment
from fastbn.sklearn import NetworkClassifier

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
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    frame.to_csv(TABLE, index=False)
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
    }
    # Everything is stored before any question fills a cache.
    for name, thing in things.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(thing))
    expected = {f"{name}.pickle": answers(thing, TABLE) for name, thing in things.items()}
    for name in ("network.json", "network.bif", "network.xml", "network.net"):
        result.network.save(name)
        expected[name] = answers(bn.load(name), TABLE)
    _write("answers.json", expected)
    _write("keys.json", {command: json_keys(command) for command in COMMANDS})
    Path("sets.jkl").unlink()
    Path("surface.txt").write_text("\n".join(sorted(surface())) + "\n", "utf-8")


def _write(name, entries):
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(name).write_text(f"{{\n{lines}\n}}\n", "utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
