"""From what earlier releases pickled to today's objects. No other module knows a former layout.

Before states had versions, a pickle held each object's attributes. Its parts are migrated before the whole.
A private part arrives with its former attributes, in today's class of that name or in a stand-in, so it is
read through `vars` alone. The first release lacked some attributes: `get` gives what it meant.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fastbn._pickles import VERSION, check_version, class_of, kind_of, restored
from fastbn._runtime.stored import State

# What an estimator did before it had these parameters.
_ESTIMATOR = {
    "model": "linear",
    "penalty": 1,
    "roots": (),
    "sinks": (),
    "continuous": False,
    "missing": "state",
    "supervised_bins": False,
    "discriminative": False,
}


def migrated(thing: object, attributes: State) -> Any:
    """An object of the kind of `thing`, from the attributes that it was pickled with."""
    kind = kind_of(thing)
    if kind in _WITH_ROWS:
        return _WITH_ROWS[kind](attributes)
    if isinstance(thing, dict):
        attributes = {**attributes, "items": dict(thing)}
    return restored(kind, VERSION, _STATES.get(kind, dict)(attributes))


def estimator_attributes(state: State) -> State:
    if state.keys() != {"version", "attributes"}:
        return _ESTIMATOR | state
    check_version(state["version"])
    return dict(state["attributes"])


def _public(thing: object) -> State:
    """Without what it had cached."""
    return {name: value for name, value in vars(thing).items() if not name.startswith("_")}


def _json(thing: object) -> Any:
    """A coding or a clock."""
    if thing is None:
        return None
    given = {name: value for name, value in _public(thing).items() if value is not None}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}


def _flat(thing: object, *names: str) -> State:
    return {name: np.ravel(getattr(thing, name)).tolist() for name in names}


def _model(old: State) -> State:
    """As version 2 of the JSON file."""
    dag, lines, counts = old["dag"], old.get("regressions", {}), old.get("counts", {})
    variables = []
    for node in dag.nodes:
        entry = {"name": node, "parents": dag.parents(node), "coding": _json(old["codings"][node])}
        if node in lines:
            entry["regression"] = _flat(lines[node], "intercept", "weights", "sd")
        else:
            table = old["tables"][node]
            entry["table"] = table.reshape(-1, table.shape[-1]).tolist()
        if node in counts:
            entry["counts"] = {
                name: value if name in ("ess", "floor") else np.ravel(value).tolist()
                for name, value in _public(counts[node]).items()
            }
        variables.append(entry)
    content = {"format": "fastbn", "version": 2, "variables": variables}
    content |= {name: old[name] for name in ("learned", "undecided", "missing") if name in old}
    if old.get("lagged"):
        content |= {"lagged": old["lagged"], "clock": _json(old["clock"])}
    return dict(json.loads(json.dumps(content)))  # with lists for tuples


def _dataset(old: State) -> State:
    state = {name[1:]: value for name, value in old.items() if name != "_uncut"}
    codings = {name: _json(coding) for name, coding in state["codings"].items()}
    return state | {"codings": codings, "clock": _json(state.get("clock"))}


def _table(old: State) -> State:
    return {"parents": old["_parents"], "rows": old["_rows"], "codings": list(map(_json, old["_codings"]))}


def _distribution(old: State) -> State:
    form = _public(old["_form"])
    summary = {name: old[name] for name in ("mean", "sd", "stderr")}
    return summary | {"mixture" if "shares" in form else "points": form}


def _sensitivity(old: State) -> State:
    return {name: old[f"_{name}"] for name in ("model", "nodes", "slopes")}


def _confidence(old: State) -> State:
    return {name: value for name, value in old.items() if not name.startswith("_")} | {
        "prior": "uniform" if old["method"] == "posterior" else None,
        "constraints": _public(old["_constraints"]),
        "rows": old["_rows"],
        "continuous": old.get("_continuous", ()),
    }


def _effect(old: State) -> State:
    """It came from two queries of a network, and so had none of these."""
    return old | {"adjusted_for": (), "overlap": np.nan, "robustness": np.nan, "by": None, "groups": {}}


def _study(old: State) -> State:
    settings = _public(old["_settings"])
    scores = {name: (score.name, score.ess) for name, score in settings["scores"].items()}
    truth = settings["truth"] and {name: vars(settings["truth"])[name] for name in ("name", "model")}
    tables = {name: old[name] for name in ("rows", "differences", "findings")}
    return tables | {"settings": settings | {"scores": scores, "truth": truth}}


def _result(old: State) -> Any:
    from fastbn._data.dataset import coded_in

    fields = {name: value for name, value in old.items() if name != "network"}
    result = class_of("Result")(**fields | {"_data": coded_in(old["_data"])})
    if "network" in old:
        vars(result)["network"] = old["network"]
    return result


def _comparison(old: State) -> Any:
    from fastbn._analysis.compare.compare import traced_curve
    from fastbn._analysis.compare.folds import Rows
    from fastbn._data.read import as_dataset
    from fastbn._learning.settings import Settings
    from fastbn._scores.definitions import Score

    rows, whole, settings, seconds = old["_trace"].args
    options = {name: value for name, value in _public(settings).items() if name not in ("score", "memory")}
    today = Settings.checked(time_limit=options.pop("seconds"), model="linear", **options)
    counts = {Score.named(s.name, s.ess, vars(s).get("multiplier", 1)): count for s, count in whole.items()}
    fields = {name: value for name, value in old.items() if name != "curve"}
    trace = (
        old["curve"].copy
        if "curve" in old
        else partial(traced_curve, Rows(as_dataset(rows.data)), counts, today, seconds)
    )
    return class_of("Comparison")(**{"_has_unfinished_networks": False} | fields | {"_trace": trace})


_STATES: dict[str, Callable[[State], State]] = {
    "Confidence": _confidence,
    "Dataset": _dataset,
    "Distribution": _distribution,
    "Effect": _effect,
    "Model": _model,
    "Entry": lambda old: dict(zip(("variable", "given", "label", "derivative"), old, strict=True)),
    "Sensitivity": _sensitivity,
    "Table": _table,
    "experiment.Study": _study,
}
# These held rows, to make the network or the curve on first use. So they do until they are pickled anew.
_WITH_ROWS: dict[str, Callable[[State], Any]] = {"Comparison": _comparison, "Result": _result}
