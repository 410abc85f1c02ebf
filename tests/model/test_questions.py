"""Each question against the joint table, written out, with zeros, likelihoods and interventions."""

import math
import warnings
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from reference.cases import cases, pick
from reference.enumeration import from_families, joint, make_model, margin, random_model

import fastbn as bn
from fastbn._model.inference.discrete import engine as engine_module
from fastbn._runtime.errors import Note


class Asked:
    """A random network and case. With `rare`, the case also has findings too unlikely for a float."""

    def __init__(self, rng, rare=False):
        self.model = model = random_model(rng, most_nodes=6, zeros=pick(rng, [0, 0.3, 0.5]))
        arities = {node: table.shape[-1] for node, table in model.tables.items()}
        self.seen, self.forced = (
            {v: int(rng.integers(k)) for v, k in arities.items() if rng.random() < share}
            for share in (0.25, 0.1)
        )
        self.seen = {node: state for node, state in self.seen.items() if node not in self.forced}
        self.weights = {v: 3 * rng.random(k) for v, k in arities.items() if rng.random() < 0.2}
        for weights in self.weights.values():
            weights[rng.integers(len(weights))] *= len(weights) == 1 or rng.random() < 0.7
        self.target = pick(rng, model.dag.nodes)
        self.options = {
            "evidence": {node: f"s{state}" for node, state in self.seen.items()},
            "do": {node: f"s{state}" for node, state in self.forced.items()},
            "likelihood": {v: {f"s{k}": w for k, w in enumerate(ws)} for v, ws in self.weights.items()},
        }
        families = {node: (model.dag.parents(node), table) for node, table in model.tables.items()}
        for node, k in product(arities if rare else (), range(2)):
            families[f"{node}w{k}"] = ([node], [[1e-250, 1]] * arities[node])
            self.options["evidence"][f"{node}w{k}"] = "s0"
        self.network = bn.Network(replace(make_model(families), undecided=()))

    def table(self, model=None, without=None):
        seen = {node: state for node, state in self.seen.items() if node != without}
        table = joint(model or self.model, seen, self.forced)
        for axis, node in enumerate(self.model.dag.nodes):
            if node in self.weights and node != without:
                table = np.moveaxis(np.moveaxis(table, axis, -1) * self.weights[node], -1, axis)
        return table

    def posterior(self, nodes, **changes):
        table = margin(self.model, self.table(**changes), nodes)
        return table / table.sum()


def possible(count, salt, rare=0.2):
    for rng in cases(count, salt):
        asked = Asked(rng, rng.random() < rare)
        if asked.table().sum() > 0:
            yield asked


def close(answer, expected):
    return list(answer.values()) == pytest.approx(list(expected), abs=1e-9)


@pytest.mark.parametrize("splitting", [2e6, 0])
def test_marginals_and_queries(monkeypatch, splitting):
    monkeypatch.setattr(engine_module, "_CELLS_WORTH_SPLITTING", splitting)
    for asked in possible(60, "marginals"):
        answers = asked.network.marginals(**asked.options)
        assert tuple(answers) == asked.network.dag.nodes
        for node in asked.model.dag.nodes:
            assert close(answers[node], asked.posterior([node]))
        assert close(asked.network.query(asked.target, **asked.options), asked.posterior([asked.target]))


def test_probability_and_impossible_evidence():
    for rng in cases(100, "probability"):
        asked = Asked(rng)
        network, expected = asked.network, asked.table().sum()
        assert network.probability(**asked.options) == pytest.approx(expected, rel=1e-9, abs=0)
        calls = {"marginals": [], "most_probable": [], "sensitivity": [asked.target, "s0"]}
        calls |= {name: [asked.target] for name in ("query", "explain", "information")}
        for name, arguments in calls.items() if expected == 0 else ():
            with pytest.raises(bn.FastBNError, match="probability 0"):
                getattr(network, name)(*arguments, **asked.options)


def test_the_most_probable_states():
    for asked in possible(50, "most probable"):
        best = asked.network.most_probable(**asked.options) | asked.options["evidence"] | asked.options["do"]
        table = asked.table()
        assert table[tuple(int(best[v][1:]) for v in asked.model.dag.nodes)] == pytest.approx(table.max())


def test_explain():
    for asked in possible(60, "explain", rare=0):
        changes = asked.network.explain(asked.target, **asked.options)
        assert changes.keys() == {*asked.seen, *asked.weights}
        for node, change in changes.items():
            assert close(
                change, asked.posterior([asked.target]) - asked.posterior([asked.target], without=node)
            )


def test_information():
    for asked in possible(60, "information"):
        nats = asked.network.information(asked.target, **asked.options)
        assert nats.keys() == set(asked.model.dag.nodes) - {asked.target, *asked.seen, *asked.forced}
        assert list(nats.values()) == sorted(nats.values(), reverse=True)
        for node, value in nats.items():
            both = asked.posterior([asked.target, node])
            apart = np.outer(both.sum(axis=1), both.sum(axis=0))
            expected = sum(p * math.log(p / q) for p, q in zip(both.flat, apart.flat, strict=True) if p)
            assert value == pytest.approx(expected, abs=1e-9)


def test_sensitivity_equals_differences():
    for asked in possible(40, "sensitivity"):
        model = asked.model
        rows = asked.network.sensitivity(asked.target, "s0", **asked.options)
        sizes = [abs(row.derivative) for row in rows]
        assert sizes == sorted(sizes, reverse=True)
        free = np.concatenate([(asked.network.cpt(v) > 0).sum(-1).ravel() for v in asked.network.dag.nodes])
        assert len(rows) == free[free > 2].sum() + (free == 2).sum()
        here = margin(model, asked.table(), [asked.target])
        own = [row for row in rows if row.variable in model.tables]
        for row in own[:3] + own[3 :: len(own) // 10 + 1]:
            table = model.tables[row.variable].copy()
            entries = table[tuple(int(row.given[p][1:]) for p in model.dag.parents(row.variable))]
            is_own = np.arange(len(entries)) == int(row.label[1:])
            rest = entries * ~is_own
            entries += is_own - rest / rest.sum()
            # Both sides of the ratio are linear in the entry, so a difference of 1 is their exact slope.
            moved = asked.table(
                model=model.with_nodes([replace(model.nodes[row.variable], probabilities=table)])
            )
            slope = margin(model, moved, [asked.target]) - here
            expected = (slope[0] - here[0] * slope.sum() / here.sum()) / here.sum()
            assert row.derivative == pytest.approx(expected, rel=1e-8, abs=1e-9)


def test_marginals_need_no_tree_over_all_the_variables():
    roots = {f"r{k}": ([], [0.3, 0.7]) for k in range(45)}
    both = np.eye(2)[[[0, 1], [1, 1]]]
    pairs = {
        f"c{a}-{b}": ([f"r{a}", f"r{b}"], both)
        for a in range(45)
        for b in range(a)
        if (a + b) % 3 == 0 or b < 9
    }
    answers = bn.Network(make_model(roots | pairs)).marginals()
    assert all(answers[node]["s0"] == pytest.approx(0.09) for node in pairs)


def test_a_probability_too_small_for_a_float_gives_its_log():
    network = bn.Network(make_model({name: ([], [1e-200, 1]) for name in "ab"}))
    with pytest.warns(Note, match="-921.034"):
        assert network.probability({"a": "s0", "b": "s0"}) == 0


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        ({"xray": {"yes": 1}}, 'no weight for "no"'),
        ({"xray": {"yes": 1, "nope": 1}}, 'no state "nope"'),
        ({"xray": {"yes": -1, "no": 1}}, '"xray" at "yes" must be a number of 0 or more'),
        ({"xray": {"yes": math.nan, "no": 1}}, "0 or more"),
        ({"xray": {"yes": 0, "no": 0}}, "0 for every state"),
        ({"xray": [0.8, 0.2]}, "must map labels to weights"),
        ({"xry": {}}, 'Did you mean "xray"'),
        ("xray", "likelihood must map"),
        ({"either": {"yes": 0, "no": 1}}, 'probability 0: tub = "yes" and the likelihood of either'),
    ],
)
def test_bad_likelihoods(chest, likelihood, message):
    with pytest.raises(bn.FastBNError, match=message):
        chest.query("lung", evidence={"tub": "yes"}, likelihood=likelihood)


def equivalents(model):
    """Each network of the model's equivalence class, with the same joint table."""
    dag, whole = model.dag, joint(model)
    loose = dag.cpdag().undirected
    for flips in product([1, -1], repeat=len(loose)):
        with suppress(bn.FastBNError):  # a cycle
            edges = [*dag.cpdag().directed, *(edge[::flip] for edge, flip in zip(loose, flips, strict=True))]
            if (other := bn.DAG(edges, dag.nodes)).cpdag() == dag.cpdag():
                sums = {v: margin(model, whole, [*other.parents(v), v]) for v in dag.nodes}
                families = {v: (other.parents(v), t / t.sum(-1, keepdims=True)) for v, t in sums.items()}
                yield from_families(model.codings, families)


def test_do_gives_a_note_whenever_an_undecided_edge_changes_the_answer():
    for rng in cases(80, "undecided"):
        model = random_model(rng, most_nodes=5)
        target, *others = model.dag.nodes
        roles = {node: pick(rng, ["do", "evidence", None]) for node in others}
        known = {role: {v: "s0" for v in others if roles[v] == role} for role in ("do", "evidence")}
        if len(model.dag.cpdag().undirected) > 6:
            continue
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            answer = bn.Network(model).query(target, **known)
        for other in () if notes else equivalents(model):
            assert bn.Network(other).query(target, **known) == pytest.approx(answer)


@pytest.mark.parametrize(
    ("structure", "seen", "edge"),
    [
        ("[x][y|x]", "", "x - y"),
        ("[z][x|z][y|x:z]", "", "x - y and x - z"),
        ("[x][z|x][y|z]", "", "x - z"),
        ("[x][z|x][y|z]", "z", None),
        ("[x][z][y|x:z]", "", None),
        ("[w][x|w][z][y|x:z]", "", None),
        ("[w][x|w][z][y|x:z]", "w", None),
        ("[w][x|w][z][y|x:z:w]", "w", None),
        ("[w][x|w][z][y|x:z:w]", "", "x - w"),
    ],
)
def test_the_note_names_just_the_edges_that_matter(recwarn, structure, seen, edge):
    dag = bn.DAG.from_modelstring(structure)
    model = make_model(
        {v: (dag.parents(v), np.full([2] * (len(dag.parents(v)) + 1), 0.5)) for v in dag.nodes}
    )
    for undecided in (None, ()):
        network = bn.Network(replace(model, undecided=undecided))
        network.query("y", do={"x": "s0"}, evidence=dict.fromkeys(seen, "s0"))
    named = [str(note.message).partition("direction of ")[2].partition(", which")[0] for note in recwarn]
    assert named == ([edge] if edge else [])


def test_samples_follow_the_posterior():
    for asked in possible(25, "sample"):
        nodes, rows = asked.model.dag.nodes, 4000
        drawn = asked.network.sample(rows, seed=1, **asked.options)
        assert drawn.variables == asked.network.dag.nodes
        expected = asked.posterior(nodes)
        counts = np.zeros(expected.shape)
        np.add.at(counts, tuple(drawn._table.codes[: len(nodes)]), 1)
        assert not counts[expected == 0].any()
        assert np.all(abs(counts - rows * expected) <= 5.5 * np.sqrt(rows * expected) + 5)
        assert np.array_equal(
            drawn._table.codes, asked.network.sample(rows, seed=1, **asked.options)._table.codes
        )
    assert asked.network.sample(0, **asked.options).rows == 0
