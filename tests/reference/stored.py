"""Questions that every release can put to the objects that one release stored."""

import dataclasses
import json

import fastbn as bn

EVIDENCE = {"Age": 70, "Fever": "yes"}


def _network(network, table):
    return {
        "edges": network.dag.edges,
        "states": dict(network.states),
        "query": network.query("Flu", evidence=EVIDENCE),
        "do": network.query("Fever", do={"Flu": "yes"}),
        "most probable": network.most_probable(evidence=EVIDENCE),
        "log-likelihood": network.log_likelihood(table),
    }


def _result(result, table):
    claims = {name: getattr(result, name) for name in ("score", "optimal", "parameters", "undecided")}
    return {**claims, **_network(result.network, table)}


def _dataset(data, table):
    return {"rows": data.rows, "states": dict(data.states), "score": bn.learn(data).score}


def _dag(dag, table):
    return {"edges": dag.edges, "undirected": dag.cpdag().undirected, "score": bn.score(dag, table)}


def _confidence(confidence, table):
    return {"probability": confidence.probability("Flu", "Fever"), "consensus": confidence.consensus().edges}


def _comparison(comparison, table):
    scores = {entry.score_name: entry.result.score for entry in comparison.scores}
    # The curve is made on first use, from random subsamples. Only its last point, the whole table, is fixed.
    curve = {name: [list(points), points[max(points)]] for name, points in comparison.curve.items()}
    return {"scores": scores, "reading": comparison.reading, "curve": curve}


def _study(study, table):
    return {"rows": _rows(study.rows), "trials": study.settings["trials"]}


def _classifier(classifier, table):
    import pandas as pd

    rows = pd.read_csv(table).drop(columns="Flu")[:3]
    return {"classes": list(classifier.classes_), "probabilities": classifier.predict_proba(rows).tolist()}


def _rows(records):
    return [dataclasses.astuple(record) for record in records]


_QUESTIONS = {
    "Comparison": _comparison,
    "Confidence": _confidence,
    "DAG": _dag,
    "Dataset": _dataset,
    "Network": _network,
    "NetworkClassifier": _classifier,
    "Result": _result,
    "Study": _study,
}


def answers(thing, table):
    """Each number or word, by its path."""
    return dict(_flat(json.loads(json.dumps(_QUESTIONS[type(thing).__name__](thing, table))), ""))


def _flat(value, path):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(inner, f"{path}/{key}")
    else:
        yield path, value
