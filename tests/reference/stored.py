"""Questions that every release can put to the objects that one release stored."""

import dataclasses
import json
from pathlib import Path

import fastbn as bn

EVIDENCE = {"Age": 70, "Fever": "yes"}


def _network(network, table):
    if "sales[t-1]" in network.dag.nodes:
        return {"forecast": _frame(network.forecast(Path(table).with_name("shop.csv"), 2))}
    if network.continuous:
        flats, given = Path(table).with_name("flats.csv"), {"District": "centre", "Area": 70}
        return {
            "edges": network.dag.edges,
            "query": _distribution(network.query("Rent", evidence=given)),
            "updated": _distribution(network.update(flats).query("Rent", evidence=given)),
        }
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
    facts = {"rows": data.rows, "states": dict(data.states)}
    if getattr(data, "continuous", ()):
        return {**facts, "sums": data.to_pandas()[list(data.continuous)].sum().to_dict()}
    return {**facts, "score": bn.learn(with_gaps_as_labels(data), score="bic").score}


def _dag(dag, table):
    return {
        "edges": dag.edges,
        "undirected": dag.cpdag().undirected,
        "score": bn.score(dag, with_gaps_as_labels(bn.read_data(table, bins=4)), score="bic"),
    }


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


def _regressor(regressor, table):
    import pandas as pd

    rows = pd.read_csv(Path(table).with_name("flats.csv"))[list(regressor.feature_names_in_)][:3]
    return {"predictions": regressor.predict(rows).tolist()}


def _distribution(answer, table=None):
    return {"mean": answer.mean, "sd": answer.sd, "decile": answer.quantile(0.1), "cdf": answer.cdf(1300)}


def _regression(line, table):
    return {name: getattr(line, name).tolist() for name in ("intercept", "weights", "sd")}


def _table(rows, table):
    return {"parents": rows.parents, "rows": dict(rows), "at 70": rows[70]}


def _sensitivity(entries, table):
    return {"largest": max(abs(entry.derivative) for entry in entries)}


def _frame(result, table=None):
    return json.loads(result.to_pandas().to_json(double_precision=15))


def _fields(record, table):
    return dataclasses.asdict(record)


def with_gaps_as_labels(data):
    """The recorded scores count `(missing)` as any other label, so it is renamed to one."""
    codings = {
        name: dataclasses.replace(
            own, labels=tuple(label.replace("(missing)", "blank") for label in own.labels)
        )
        for name, own in data._table.codings.items()
    }
    return bn.Dataset(data._table.replace(codings=codings))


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
    "NetworkRegressor": _regressor,
    "Distribution": _distribution,
    "Regression": _regression,
    "Table": _table,
    "Sensitivity": _sensitivity,
    "Sampled": lambda answer, table: {"answer": answer, "stderr": answer.stderr},
    **dict.fromkeys(["CPDAG", "Difference", "Entry"], _fields),
    **dict.fromkeys(["Effect", "Explanation", "Forecast", "Information", "Marginals", "Strength"], _frame),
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
