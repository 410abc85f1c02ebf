"""Noisy-OR and noisy-MAX nodes in the page."""

import itertools
import math

import numpy as np
import pytest
from reference.cases import cases

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def test_a_noisy_or_of_forty_parents_is_exact(reader):
    rng = np.random.default_rng(0)
    names, priors, strengths = [f"c{k}" for k in range(40)], rng.uniform(0, 0.1, 40), rng.random(40)
    tables = {name: {"no": 1 - p, "yes": p} for name, p in zip(names, priors, strict=True)}
    causes = {(name, "yes"): p for name, p in zip(names, strengths, strict=True)}
    path = reader.open(bn.Network.from_tables(tables | {"sign": bn.NoisyOr(causes, leak=0.01)}))
    spared = 1 - priors * strengths
    absent = 0.99 * spared.prod()
    assert path.stat().st_size < 200_000
    assert reader.bars()["sign"]["no"] == pytest.approx(absent, abs=1e-12)
    reader.click("sign", "yes")
    bars, expected = reader.bars(), priors * (1 - absent / spared * (1 - strengths)) / (1 - absent)
    assert [bars[name]["yes"] for name in names] == pytest.approx(expected, abs=1e-12)
    reader.tab.click('[data-node="sign"] .name')
    assert reader.tab.locator("#details tbody tr").count() == 41


def test_a_noisy_max_answers_as_its_whole_table(reader):
    states = ("none", "mild", "high")
    for rng in cases(1, "noisy page"):
        roots = {p: dict(zip("xyz", rng.dirichlet([2, 2, 2]), strict=True)) for p in "bac"}
        causes = {(p, state): rng.dirichlet([1, 1, 1]).tolist() for p in roots for state in "yz"}
        leak, rows = rng.dirichlet([9, 1, 1]).tolist(), {}
        for case in itertools.product("xyz", repeat=3):
            acting = [causes[cause] for cause in zip(roots, case, strict=True) if cause in causes]
            at_most = math.prod(map(np.cumsum, [leak, *acting]))
            rows[case] = dict(zip(states, np.diff(at_most, prepend=0), strict=True))
        whole = bn.Network.from_tables(roots | {"n": bn.Table(list(roots), rows)})
        reader.open(bn.Network.from_tables(roots | {"n": bn.NoisyMax(causes, leak=leak, states=states)}))
        evidence = {}
        for node, state in {"a": "z", "n": "mild"}.items():
            reader.click(node, state)
            evidence[node], bars = state, reader.bars()
            for other, answer in whole.marginals(evidence=evidence).items():
                assert bars[other] == pytest.approx(answer, abs=1e-12)


def test_noisy_nodes_too_entangled_for_a_tree_are_sampled(reader):
    """Each of 25 signs has all 25 causes, and each sign is absent with the chance 0.95 ** 25."""
    tables = {f"c{k}": {"no": 0.9, "yes": 0.1} for k in range(25)}
    sign = bn.NoisyOr({(name, "yes"): 0.5 for name in tables}, leak=0)
    reader.open(bn.Network.from_tables(tables | {f"s{k}": sign for k in range(25)}), evidence={"s0": "yes"})
    absent, both = 0.95**25, 0.925**25
    bars, errors = reader.bars(), reader.errors()
    assert bars["c0"]["yes"] == pytest.approx(0.1 * (1 - 0.5 * absent / 0.95) / (1 - absent), abs=1e-12)
    assert 0 < abs(bars["s1"]["no"] - (absent - both) / (1 - absent)) < 5 * errors["s1"] < 0.02
