"""Queries, interventions and the most probable explanation, through the public Network."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.enumeration import joint, make_model, margin, random_model

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore:The answer could change")


def labelled(states):
    return {node: f"s{state}" for node, state in states.items()}


def some_states(rng, model, share):
    return {v: int(rng.integers(model.tables[v].shape[-1])) for v in model.dag.nodes if rng.random() < share}


@settings(max_examples=400)
@given(st.integers(0, 2**32), st.sampled_from([0.0, 0.3]))
def test_queries_equal_enumeration(seed, zeros):
    rng = np.random.default_rng(seed)
    model = random_model(rng, zeros=zeros)
    network = bn.Network(model)
    evidence, forced = some_states(rng, model, 0.3), some_states(rng, model, 0.15)
    targets = [str(node) for node in rng.permutation(model.dag.nodes)[: rng.integers(1, 4)]]
    expected = margin(model, joint(model, evidence, forced), targets)
    if expected.sum() == 0:
        with pytest.raises(bn.FastBNError, match="probability 0"):
            network.query(targets, evidence=labelled(evidence), do=labelled(forced))
        return
    answer = network.query(targets, evidence=labelled(evidence), do=labelled(forced))
    assert list(answer) == list(product(*(network.states[target] for target in targets)))
    assert list(answer.values()) == pytest.approx(expected.ravel() / expected.sum(), abs=1e-12)


@given(st.integers(0, 2**32))
def test_the_most_probable_explanation_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    evidence = some_states(rng, model, 0.3)
    table = joint(model, evidence)
    best = dict(zip(model.dag.nodes, np.unravel_index(table.argmax(), table.shape), strict=True))
    expected = labelled({node: state for node, state in best.items() if node not in evidence})
    assert bn.Network(model).most_probable(evidence=labelled(evidence)) == expected


def test_a_joint_query_has_its_axes_in_the_order_asked_for():
    families = {"A": ([], [0.2, 0.8]), "B": (["A"], [[0.5, 0.5], [1, 0]])}
    network = bn.Network(make_model(families, {"A": ["a0", "a1"], "B": ["b0", "b1"]}))
    expected = {("b0", "a0"): 0.1, ("b0", "a1"): 0.8, ("b1", "a0"): 0.1, ("b1", "a1"): 0}
    assert network.query(["B", "A"]) == pytest.approx(expected)
    assert network.query(["A"]) == pytest.approx({("a0",): 0.2, ("a1",): 0.8})


def test_setting_is_not_seeing(chest):
    assert chest.query("smoke", evidence={"lung": "yes"})["yes"] == pytest.approx(10 / 11)
    assert chest.query("smoke", do={"lung": "yes"})["yes"] == pytest.approx(0.5)
    assert chest.query("xray", evidence={"lung": "yes"}, do={"either": "no"})["yes"] == pytest.approx(0.05)


@pytest.mark.parametrize("suffix", [".json", ".bif", ".xml", ".net"])
def test_evidence_is_a_value_and_not_a_position(tmp_path, suffix):
    network = bn.fit("[A][B|A]", {"A": [1, 2, 3], "B": ["x", "y", "z"]}, ess=0)
    network.save(tmp_path / f"network{suffix}")
    for asked, value in product((network, bn.load(tmp_path / f"network{suffix}")), (2, 2.0, "2", np.int8(2))):
        assert asked.query("B", evidence={"A": value}) == {"x": 0, "y": 1, "z": 0}
    with pytest.raises(bn.FastBNError, match='"A" has no state "0"'):
        network.query("B", evidence={"A": 0})


def test_a_number_finds_its_bin(clinic):
    for value, state in [(8, 0), (40, 0), ("40.5", 1), (200, 2), (clinic.states["Age"][1], 1)]:
        answer = clinic.query("Vaccinated", evidence={"Age": value})
        assert list(answer.values()) == pytest.approx(clinic.cpt("Vaccinated")[state])


def test_blank_evidence_is_read_as_a_blank_cell(clinic):
    assert clinic.query("Flu", evidence={"Cough": None}) == clinic.query("Flu")
    assert clinic.query("Fever", evidence={"Fever": float("nan")})["(missing)"] == 1


@pytest.mark.parametrize("target", ["smoke", "xray", "lung"])
def test_impossible_evidence_is_named_whatever_the_target(chest, target):
    evidence = {"either": "no", "xray": "no", "lung": "yes"}
    message = r'probability 0: either = "no" and lung = "yes"\.$'
    with pytest.raises(bn.FastBNError, match=message):
        chest.query(target, evidence=evidence)
    with pytest.raises(bn.FastBNError, match=message):
        chest.most_probable(evidence=evidence)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("lungs", {}, 'Did you mean "lung"'),
        ("lung", {"evidence": {"smok": "yes"}}, 'Did you mean "smoke"'),
        ("lung", {"evidence": {"smoke": "maybe"}}, '"smoke" has no state "maybe".*"yes", "no"'),
        ("lung", {"evidence": {"smoke": ["yes", "no"]}}, "one value"),
        ("lung", {"evidence": ["smoke"]}, "evidence must map"),
        ("lung", {"do": {"smoke": None}}, "has no state"),
        ("lung", {"do": {"smoke": "yes"}, "evidence": {"smoke": "no"}}, "probability 0"),
        ([], {}, "at least one"),
        (["lung", "lung"], {}, "more than once"),
        (None, {}, "not a node"),
    ],
)
def test_bad_queries(chest, target, options, message):
    with pytest.raises(bn.FastBNError, match=message):
        chest.query(target, **options)


def test_a_joint_answer_too_large_is_refused_with_its_size():
    network = bn.Network(make_model({f"v{k}": ([], [0.5, 0.5]) for k in range(40)}))
    with pytest.raises(bn.FastBNError, match="1,099,511,627,776 entries"):
        network.query(network.dag.nodes)


def test_a_long_chain_does_not_underflow():
    step = [[0.9, 0.1], [0.1, 0.9]]
    families = {"h0": ([], [0.5, 0.5])} | {f"h{k}": ([f"h{k - 1}"], step) for k in range(1, 3000)}
    families |= {f"o{k}": ([f"h{k}"], [[0.01, 0.99], [0.02, 0.98]]) for k in range(3000)}
    belief = np.array([0.5, 0.5])
    for _ in range(3000):
        belief = belief @ step * [0.01, 0.02]
        belief /= belief.sum()
    network, evidence = bn.Network(make_model(families)), {f"o{k}": "s0" for k in range(3000)}
    assert list(network.query("h2999", evidence=evidence).values()) == pytest.approx(belief)
    assert set(network.most_probable(evidence=evidence).values()) == {"s1"}


def test_asia_refuses_either_without_its_cause(shared):
    with pytest.raises(bn.FastBNError, match="probability 0"):
        bn.load(shared / "data/networks/asia.bif").query("dysp", evidence={"either": "no", "lung": "yes"})


@pytest.mark.parametrize("name", ["alarm", "hepar2", "andes", "pigs", "munin", "link"])
def test_queries_equal_pyagrum(shared, name):
    gum = pytest.importorskip("pyagrum")
    path = shared / "data/networks" / f"{name}.bif"
    network, theirs = bn.load(path), gum.loadBN(str(path))
    rng = np.random.default_rng(0)
    for row in network.sample(12, seed=0).to_arrow().to_pylist():
        target, *seen = map(str, rng.choice(network.dag.nodes, 6, replace=False))
        evidence = {node: row[node] for node in seen}
        inference = gum.LazyPropagation(theirs)
        inference.setEvidence({node: network.states[node].index(label) for node, label in evidence.items()})
        inference.addTarget(target)
        expected = inference.posterior(target).tolist()
        assert list(network.query(target, evidence=evidence).values()) == pytest.approx(expected, abs=1e-6)
