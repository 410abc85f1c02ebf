"""Noisy-OR and noisy-MAX nodes, against the tables that their definition gives."""

import itertools
import math
import pickle

import numpy as np
import pytest
from reference.cases import cases
from reference.noisy import noisy_and_whole

import fastbn as bn
from fastbn._model.signs import edge_sign

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

COIN = {"no": 0.5, "yes": 0.5}
FEVER = bn.NoisyOr({("Flu", "yes"): 0.8, ("Cold", "yes"): 0.4}, leak=0.05)


def clinic(fever=FEVER):
    return bn.Network.from_tables({"Flu": COIN, "Cold": COIN, "Fever": fever})


def test_every_question_has_the_whole_tables_answer():
    for rng in cases(8, "noisy"):
        noisy, whole = noisy_and_whole(rng)
        assert noisy.cpt("n") == pytest.approx(whole.cpt("n"), abs=1e-14)
        rows = whole.sample(30, seed=0).to_pandas()
        seen = {name: rows[name][0] for name in ("n", "below", "c") if rng.random() < 0.6}
        do = {} if "n" in seen or rng.random() < 0.7 else {"n": rows["n"][0]}
        for node, answer in whole.marginals(evidence=seen, do=do).items():
            assert noisy.marginals(evidence=seen, do=do)[node] == pytest.approx(answer, abs=1e-12)
        assert noisy.probability(seen) == pytest.approx(whole.probability(seen))
        assert noisy.query(["a", "n"]) == pytest.approx(whole.query(["a", "n"]), abs=1e-12)
        assert noisy.most_probable(evidence=seen) == whole.most_probable(evidence=seen)
        assert dict(noisy.information("a", evidence=seen)) == pytest.approx(
            dict(whole.information("a", evidence=seen)), abs=1e-10
        )
        gappy = rows.mask(rng.random(rows.shape) < 0.3)
        assert noisy.row_log_likelihoods(gappy) == pytest.approx(whole.row_log_likelihoods(gappy))
        assert noisy.predict_proba(gappy, "n") == pytest.approx(whole.predict_proba(gappy, "n"), abs=1e-12)
        assert noisy.impute(gappy).to_pandas().equals(whole.impute(gappy).to_pandas())
        for evidence in ({}, seen):
            drawn = noisy.sample(4000, evidence=evidence, seed=0).to_pandas()["n"]
            for label, chance in whole.query("n", evidence=evidence).items():
                assert abs((drawn == label).mean() - chance) <= 5 * math.sqrt(chance * (1 - chance) / 4000)
        for parent in noisy.dag.parents("n"):
            assert edge_sign(noisy._model, parent, "n") == edge_sign(whole._model, parent, "n")
        assert pickle.loads(pickle.dumps(noisy)).cpt("n") == pytest.approx(whole.cpt("n"), abs=1e-14)


def test_sensitivity_lists_each_cause_and_the_leak():
    def answer(flu=0.8, cold=0.4, leak=0.05):
        fever = bn.NoisyOr({("Flu", "yes"): flu, ("Cold", "yes"): cold}, leak=leak)
        return clinic(fever).query("Flu", evidence={"Fever": "yes"})["yes"]

    rows = clinic().sensitivity("Flu", "yes", evidence={"Fever": "yes"})
    slopes = {
        tuple(row.given): row.derivative * (1 if row.label == "yes" else -1)
        for row in rows
        if row.variable == "Fever"
    }
    moved = {
        ("Flu",): answer(flu=0.8 + 1e-7),
        ("Cold",): answer(cold=0.4 + 1e-7),
        (): answer(leak=0.05 + 1e-7),
    }
    assert slopes == pytest.approx({key: (value - answer()) / 1e-7 for key, value in moved.items()}, abs=1e-5)


@pytest.mark.parametrize("count", [40, 200])
def test_many_parents_need_no_table(count, tmp_path):
    rng, names = np.random.default_rng(0), [f"c{k}" for k in range(count)]
    priors, strengths = rng.uniform(0, 2 / count, count), rng.random(count)
    tables = {name: {"no": 1 - p, "yes": p} for name, p in zip(names, priors, strict=True)}
    causes = {(name, "yes"): p for name, p in zip(names, strengths, strict=True)}
    network = bn.Network.from_tables(tables | {"sign": bn.NoisyOr(causes, leak=0.01)})
    spared, seen = 1 - priors * strengths, {"sign": "yes"}
    absent = 0.99 * spared.prod()
    expected = priors * (1 - absent / spared * (1 - strengths)) / (1 - absent)
    for suffix in (".json", ".xdsl"):
        network.save(tmp_path / f"n{suffix}")
        answers = bn.load(tmp_path / f"n{suffix}").marginals(evidence=seen)
        assert [answers[name]["yes"] for name in names] == pytest.approx(expected, abs=1e-12)
    assert network.parameters == 2 * count + 1
    assert network.log_likelihood({"sign": ["no", "yes"]}) == pytest.approx(math.log(absent * (1 - absent)))
    assert len(network.sensitivity("c0", "yes", evidence=seen)) == 2 * count + 1
    assert set(network.sample(20, evidence=seen, seed=0).to_pandas()["sign"]) == {"yes"}
    if count == 40:
        likeliest = names[np.argmax(priors / (1 - priors) * (1 - 0.99 * (1 - strengths)))]
        assert network.most_probable(evidence=seen) == dict.fromkeys(names, "no") | {likeliest: "yes"}
        assert len(network.information("sign")) == count
    with pytest.raises(bn.LimitError, match=r'"sign" would have .* limit is 2,097,152.*\.json'):
        network.save(tmp_path / "n.bif")
    with pytest.raises(bn.LimitError, match="conditional"):
        network.cpt("sign")


def test_tiny_probabilities_keep_their_digits():
    network = clinic(bn.NoisyOr({("Flu", "yes"): 1e-20}, leak=1e-18))
    assert network.cpt("Fever")[:, 1] == pytest.approx([1e-18, 1.01e-18], rel=1e-12, abs=0)


def test_beside_numbers_and_lags():
    rng = np.random.default_rng(0)
    rows = {"x": rng.normal(size=200), "on": rng.choice(["no", "yes"], 200)}
    fitted = bn.fit(bn.DAG([("x[t-1]", "x"), ("on[t-1]", "on")]), rows, lags=1, continuous=["x"])
    top = fitted._model.codings["x"].labels[-1]
    network = fitted.replace({"on": bn.NoisyOr({("on[t-1]", "yes"): 0.7, ("x", top): 0.5}, leak=0.1)})
    whole = network.replace({"on": network.table("on")})
    past = {"on[t-1]": "yes", "x[t-1]": 0.5}
    for step in ("on", "on[t+1]"):
        ours, theirs = (own.unroll(1).query(step, evidence=past) for own in (network, whole))
        assert ours == pytest.approx(theirs, abs=0.01 if hasattr(ours, "stderr") else 1e-12)
    ours, theirs = (own.forecast(rows, 1)["on"][0] for own in (network, whole))
    assert ours == pytest.approx(theirs, abs=5 * ours.stderr["yes"] if hasattr(ours, "stderr") else 1e-12)
    assert network.discretize(3).cpt("on") == pytest.approx(whole.discretize(3).cpt("on"))


def likelihood_is_highest(network, rows, states):
    """No small move of probability within a cause's row raises it."""
    node, best = network.conditional("n"), network.log_likelihood(rows)
    for row, (a, b) in itertools.product(range(len(node.chances)), itertools.permutations(range(3), 2)):
        chances = node.chances.copy()
        chances[row, [a, b]] += min(0.003, chances[row, b]) * np.array([1, -1])
        moved = bn.NoisyMax(dict(zip(node.causes, chances, strict=False)), leak=chances[-1], states=states)
        if network.replace({"n": moved}).log_likelihood(rows) > best + 1e-4:
            return False
    return True


@pytest.mark.parametrize("blank", [0, 0.2])
def test_fit_keeps_the_form_and_maximises_the_likelihood(blank):
    states, causes = ("none", "mild", "high"), {("a", "yes"): [0.2, 0.5, 0.3], ("b", "yes"): [0.5, 0.1, 0.4]}

    def network(causes, leak):
        return bn.Network.from_tables(
            {"a": COIN, "b": COIN, "n": bn.NoisyMax(causes, leak=leak, states=states)}
        )

    rows = network(causes, [0.8, 0.1, 0.1]).sample(3000, seed=0).to_pandas()
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < blank)
    start = network(dict.fromkeys(causes, (0, 1, 0)), None)
    smooth = bn.fit(start, rows, missing="em").cpt("n")
    for fitted in (bn.fit(start, rows, ess=0, missing="em"), start.update(rows, prior_rows=0, missing="em")):
        assert fitted.conditional("n").chances[:2] == pytest.approx(np.array([*causes.values()]), abs=0.07)
        assert likelihood_is_highest(fitted, rows, states)
        assert smooth == pytest.approx(fitted.cpt("n"), abs=0.002)


def test_update_weighs_the_rows_against_the_expert(tmp_path):
    """Where no row has a fever, nothing is hidden, and the counts are plain."""
    rows = {"Flu": ["yes"] * 10, "Cold": ["no"] * 10, "Fever": ["no"] * 10}
    clinic().update(rows, prior_rows=20).save(tmp_path / "n.json")
    once = bn.load(tmp_path / "n.json")
    assert once.conditional("Fever").chances[:, 1] == pytest.approx([8 / 20, 0.4, 1 / 30])
    assert once.update(rows).conditional("Fever").chances[:, 1] == pytest.approx([8 / 30, 0.4, 1 / 40])
    wider = once.update(rows | {"Cold": ["maybe"] * 10})
    assert wider.query("Fever", evidence={"Flu": "no", "Cold": "maybe"})["yes"] == pytest.approx(1 / 40)
    with pytest.raises(bn.InputError, match=r'noisy node .*"high"'):
        once.update(rows | {"Fever": ["high"] * 10})


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (bn.NoisyOr({"Flu": 0.8}), "a parent and a label"),
        (bn.NoisyOr([0.8]), "a parent and a label"),
        (bn.NoisyOr({("Flue", "yes"): 0.8}), 'Did you mean "Flu"'),
        (bn.NoisyOr({("Flu", "yess"): 0.8}), 'no state "yess"'),
        (bn.NoisyOr({("Flu", "yes"): 0.8, ("Flu", "yes "): 0.1}), "twice"),
        (bn.NoisyOr({("Flu", "yes"): 80}), "one probability"),
        (bn.NoisyOr({("Flu", "yes"): math.nan}), "one probability"),
        (bn.NoisyOr({("Flu", "yes"): 0.8}, leak="0.1"), 'leak of "Fever"'),
        (bn.NoisyOr({("Flu", "yes"): 0.8}, states=("a", "b", "c")), "NoisyMax"),
        (bn.NoisyOr({("Flu", "yes"): 0.8}, states="no"), "different states"),
        (bn.NoisyOr({("Fever", "yes"): 0.8}), "Fever"),
        (bn.NoisyMax({("Flu", "yes"): [0.5, 0.5]}, states=(0, 1, 2)), "each of 3 states"),
        (bn.NoisyMax({("Flu", "yes"): [0.5, 0.6, -0.1]}, states=(0, 1, 2)), "each of 3 states"),
        (bn.NoisyMax({("Flu", "yes"): [0.5, 0.2, 0.2]}, states=(0, 1, 2)), "sums to 0.9"),
    ],
)
def test_a_slip_is_named(node, message):
    with pytest.raises(bn.InputError, match=message):
        clinic(node)
