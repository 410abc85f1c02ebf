"""Each question meets each kind of network, fitted with and without gaps, and is checked by a slow twin.

An exact answer must agree to 1e-9, and a sampled one within five of its standard errors. A "formless" network
hides its closed forms, as a curve or a logistic node has none, and so is sampled, or integrated to 1e-6.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from reference.twin import Twin, nudged

import fastbn as bn
from fastbn._model.model import Model
from fastbn._model.nodes.regression import RegressionNode

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

EDGES = [("a", "b"), ("a", "c"), ("b", "d"), ("c", "d"), ("c", "e")]
LAGS = [("a[t-1]", "a"), ("d[t-1]", "c")]
NUMBERS = {
    "discrete": "",
    "noisy-or": "",
    "gaussian": "abcde",
    "mixed": "cde",
    "lagged": "cde",
    "formless": "cde",
}
SAMPLES = 8000


class Formless(RegressionNode):
    def linear(self):
        return None


@dataclass
class Asked:
    """`model` is the network's, with its forms in view. e is seen, and any lags are given."""

    network: bn.Network
    model: Model
    table: pd.DataFrame
    forced: dict

    def twin(self, **seen):
        return Twin(self.model, {"e": self.value("e")} | seen, self.forced)

    def value(self, node):
        return 0.7 if node in self.model.continuous else 1

    def spelt(self, values):
        return {
            v: x if v in self.model.continuous else self.model.codings[v].labels[x] for v, x in values.items()
        }

    def case(self, **seen):
        given = {"evidence": self.spelt({"e": self.value("e")} | seen), "do": self.spelt(self.forced)}
        return given | {"samples": SAMPLES}


@cache
def fitted(kind, has_gaps):
    rng, columns = np.random.default_rng(len(kind)), {}
    for node in "abcde":
        columns[node] = sum(0.6 * columns[p] for p, child in EDGES if child == node) + rng.normal(size=150)
    table = pd.DataFrame(columns)
    for node in sorted(set("abcde") - set(NUMBERS[kind])):
        table[node] = np.array(["no", "yes"])[(table[node] > 0) * 1]
    table = table.mask(rng.random(table.shape) < 0.15 * has_gaps)
    options = {
        "continuous": list(NUMBERS[kind]),
        "missing": "em",
        "model": "linear",
        **({"lags": 1} if kind == "lagged" else {}),
    }
    network = bn.fit(bn.DAG(EDGES + LAGS * (kind == "lagged")), table, **options)
    if kind == "noisy-or":
        gates = {v: bn.NoisyOr({(p, "yes"): 0.6 for p in network.dag.parents(v)}, leak=0.2) for v in "cde"}
        network = bn.fit(network.replace(gates), table, missing="em")
        assert network.conditional("d").kind == "noisy-max"
    model = network._model
    if kind == "formless":
        network = bn.Network(
            model.with_nodes(Formless(v, model.nodes[v].parents, model.nodes[v].line) for v in "cd")
        )
    return Asked(network, model, table[-8:], {v: 0.7 if v in model.continuous else 1 for v in model.lagged})


@pytest.fixture(params=[(kind, gaps) for kind in NUMBERS for gaps in (False, True)], ids=str)
def asked(request):
    return fitted(*request.param)


def agrees(asked, found, expected, stderr=0.0):
    has_forms = asked.network._model is asked.model
    assert not (has_forms and np.any(stderr)), "this has an exact answer"
    return np.all(
        abs(np.ravel(found) - np.ravel(expected)) <= (1e-9 if has_forms else 1e-6) + 5 * np.ravel(stderr)
    )


def parts(answer):
    """Its probabilities or its mean, and their standard errors."""
    if isinstance(answer, bn.Distribution):
        return [answer.mean], answer.stderr
    return [*answer.values()], [*getattr(answer, "stderr", {0: 0}).values()]


def test_query_and_marginals(asked):
    set_c = replace(asked, forced=asked.forced | {"c": asked.value("c")})
    for own, nodes in ((asked, "abcd"), (set_c, "abd")):
        every, twin = own.network.marginals(**own.case()), own.twin()
        for node in nodes:
            for found, stderr in map(parts, (every[node], own.network.query(node, **own.case()))):
                assert agrees(own, found, twin.answer(node), stderr)


def test_a_joint_query_and_uncertain_evidence(asked):
    nodes = ["d"] if "a" in asked.model.continuous else ["d", "a", "b"]
    found, stderr = parts(asked.network.query(nodes, **asked.case()))
    expected = asked.twin().joint(nodes)
    assert agrees(asked, found, expected, np.add(stderr, 1e-4 * np.any(stderr)))  # a cell may have no sample
    weights = {label: 1 + k for k, label in enumerate(asked.model.codings["d"].labels)}
    found, stderr = parts(asked.network.query(nodes[-1:], likelihood={"d": weights}, **asked.case()))
    expected = np.moveaxis(expected, 0, -1) * [*weights.values()]
    expected = expected.sum(axis=(0, 2)) if len(nodes) > 1 else expected
    assert agrees(asked, found, expected / expected.sum(), stderr)


def test_probability(asked):
    seen = {"b": asked.value("b"), "d": asked.value("d")}
    found = asked.network.probability(**asked.case(**seen))
    assert agrees(asked, found, asked.twin(**seen).probability, getattr(found, "stderr", 0))


@pytest.mark.parametrize("variables", [None, "b", "db"])
def test_most_probable(asked, variables):
    found = asked.network.most_probable(variables=variables and list(variables), **asked.case())
    assert set(found) == set(variables or "abcd")
    labels = [node for node in found if node not in asked.model.continuous]
    joint = asked.twin().joint(labels)
    states = dict(zip(labels, np.unravel_index(joint.argmax(), joint.shape), strict=True))
    assert {node: found[node] for node in labels} == asked.spelt(states)
    for node in found.keys() - labels:
        stderr = asked.network.query(node, **asked.case(**states)).stderr
        assert agrees(asked, found[node], asked.twin(**states).answer(node), stderr)


def test_explain(asked):
    seen = {"b": asked.value("b")}
    for target in "ad":
        change = asked.network.explain(target, **asked.case(**seen))["b"]
        stderr = sum(np.array(parts(asked.network.query(target, **asked.case(**s)))[1]) for s in (seen, {}))
        expected = asked.twin(**seen).answer(target) - asked.twin().answer(target)
        assert agrees(asked, [*change.values()] if isinstance(change, dict) else change, expected, stderr)


@pytest.mark.parametrize("target", "ad")
def test_information(asked, target):
    found, twin = asked.network.information(target, **asked.case()), asked.twin()
    assert set(found) == set("abcd") - {target}
    for node, nats in found.items():
        if {target, node} <= asked.model.continuous.keys() and asked.model.tables:  # a double integral
            assert abs(nats - twin.information(target, node)) < 1e-4 + 5 * found.stderr[node] < 0.06
        else:
            assert agrees(asked, nats, twin.information(target, node), found.stderr.get(node, 0))


@pytest.mark.parametrize(("target", "by_label"), [("a", True), ("d", True), ("d", False)])
def test_sensitivity(asked, target, by_label):
    if not by_label and target not in asked.model.continuous:
        target, by_label = "e", True  # it was seen, so nothing moves it
    label = asked.model.codings[target].labels[1] if by_label else None
    rows = asked.network.sensitivity(target, label, **asked.case())
    assert len(rows) == asked.network.parameters
    for row in [*rows[:2], *rows[2::5]]:
        expected = asked.twin().derivative(
            lambda twin: twin.joint([target])[1] if by_label else twin.answer(target)[0],
            lambda step, row=row: nudged(asked.model, row, step),
        )
        assert agrees(asked, row.derivative, expected, row.stderr)


def test_sample(asked):
    case = asked.case()
    rows, twin = asked.network.sample(case.pop("samples"), seed=0, **case).to_pandas(), asked.twin()
    for node in "abcd":
        values = rows[node] if node in asked.model.continuous else rows[node] == "no"
        assert abs(values.mean() - twin.answer(node)[0]) < 5 * values.std() / math.sqrt(SAMPLES)


def test_new_rows(asked):
    network, model, table = asked.network, asked.model, asked.table
    table = table.assign(
        **{f"{v}[t-1]": asked.spelt(asked.forced)[f"{v}[t-1]"] for v in "ad" if model.lagged}
    )
    cells = [
        {
            v: x if v in model.continuous else ("no", "yes").index(x)
            for v, x in row.dropna().items()
            if v in "abcde"
        }
        for _, row in table.iterrows()
    ]
    error = (
        0 if network._model is model else 2 / math.sqrt(SAMPLES)
    )  # no answer's sd, nor a weight's, is above 2
    twins = [Twin(model, row, asked.forced) for row in cells]
    logs = network.row_log_likelihoods(table, samples=SAMPLES)
    assert agrees(asked, logs, [math.log(twin.probability) for twin in twins], error)
    assert network.log_likelihood(table, samples=SAMPLES) == pytest.approx(logs.sum())
    filled = network.impute(table, samples=SAMPLES).to_pandas()
    for node in "ac":
        rest = [{v: x for v, x in row.items() if v != node} for row in cells]
        expected = np.array([Twin(model, row, asked.forced).answer(node) for row in rest])
        guesses, gaps = network.predict(table, node, samples=SAMPLES), table[node].isna().to_numpy()
        if node in model.continuous:
            assert agrees(asked, guesses, expected, error)
            assert agrees(asked, filled[node][gaps], expected[gaps], error)
        else:
            assert agrees(asked, network.predict_proba(table, node, samples=SAMPLES), expected, error)
            clear = abs(expected[:, 0] - 0.5) > 5 * error
            assert (guesses == np.array(["no", "yes"])[expected.argmax(axis=1)])[clear].all()
            assert (filled[node].to_numpy() == guesses)[gaps & clear].all()


@pytest.mark.parametrize("has_gaps", [False, True])
def test_forecast_and_unroll(has_gaps, monkeypatch):
    monkeypatch.setattr("fastbn._model.time.exact.doubts", lambda model: {})
    asked = fitted("lagged", has_gaps)
    model, history = (
        asked.model,
        {"a": ["yes", None if has_gaps else "no"], "d": [0.7, None if has_gaps else -1]},
    )
    names = [{v: f"{v}{t}" for v in "abcde"} | {f"{v}[t-1]": f"{v}{t - 1}" for v in "ad"} for t in range(3)]
    nodes = [model.nodes[v].renamed(names[0]) for v in model.lagged]
    nodes += [model.nodes[v].renamed(step) for step in names for v in "abcde"]
    steps = Model.of({node.variable: model.codings[node.variable[0]] for node in nodes}, nodes)
    start = {"a-1": 1, "d-1": 0.7}
    twin = Twin(steps, {} if has_gaps else {"a0": 0, "d0": -1}, start)
    ahead = asked.network.forecast(history, 2)
    known = asked.spelt(asked.forced) | ({} if has_gaps else {"a": "no", "d": -1})
    unrolled = asked.network.unroll(2).marginals(evidence=known)
    for node in "abcde":
        for step in (1, 2):
            for found, stderr in map(parts, (ahead[node][step - 1], unrolled[f"{node}[t+{step}]"])):
                assert agrees(asked, found, twin.answer(f"{node}{step}"), stderr)
