import numpy as np
import pytest
from reference.cases import cases, pick, random_columns, random_constraints, random_table, table_of
from reference.optimum import obeys, table_scores
from reference.posterior import edge_probabilities, prior_edge_probability

import fastbn as bn
from fastbn._analysis.confidence import posterior
from fastbn._analysis.confidence.dag_sums import Posterior
from fastbn._scores.counting import forecast


def matrix(confidence, names):
    return np.array([[confidence.probability(a, b) for b in names] for a in names])


def of_scores(scores):
    """The kernel's answer, from each child's log weight for each mask of parents."""
    n = len(scores)
    kernel, table = Posterior(n, np.zeros(1, np.int32)), np.zeros((n, n))
    for v in range(n):
        kernel.weigh(v, scores[v, np.arange(2**n) >> v & 1 == 0])
    kernel.edges(table)
    return table


@pytest.mark.parametrize("is_constrained", [False, True])
def test_equals_the_sum_over_the_dag_table(is_constrained):
    for rng in cases(80, int(is_constrained)):
        data = random_table(rng, pick(rng, [1, 2, 3, 4, 5, 5]), rows=(1, 3, 8, 30, 100, 400), gaps=True)
        if data.rows > 1e5:  # the scores themselves are not good to 1e-9 there
            continue
        scoring = pick(rng, [{"score": "k2"}, {"score": "bdeu"}, {"score": "bdeu", "ess": 10}])
        constraints = random_constraints(rng, data.variables) if is_constrained else {}
        prior, n = pick(rng, ["sparse", "uniform"]), len(data.variables)
        found = bn.edge_confidence(data, method="posterior", prior=prior, **scoring, **constraints)
        log_prior = [-np.log(n) * mask.bit_count() * (prior == "sparse") for mask in range(2**n)]
        expected = edge_probabilities(table_scores(data, scoring, constraints) + log_prior)
        assert np.abs(matrix(found, data.variables) - expected).max() < 1e-9
        assert all(found.probability(*edge) == 1 for edge in constraints.get("required", ()))
        assert all(found.probability(*edge) == 0 for edge in constraints.get("forbidden", ()))
        assert obeys(found.consensus(pick(rng, [0, 0.2, 0.5])), constraints)


def test_noise_has_hardly_any_likely_pairs():
    def likely_pairs(seed):
        found = bn.edge_confidence(np.random.default_rng(seed).integers(0, 2, (200, 15)), method="posterior")
        table = matrix(found, found.variables)
        return np.count_nonzero(np.triu(table + table.T) >= 0.5)

    assert np.median([likely_pairs(seed) for seed in range(10)]) <= 2


@pytest.mark.parametrize("spread", [1, 30, 800, 1e5, 1e10])
def test_weights_far_outside_the_range_of_a_float(spread):
    for rng in cases(20):
        # Whole multiples tie, so that many DAGs share the posterior at any spread.
        scores = -spread * rng.integers(0, 3, (5, 32)) - 1e6
        error = np.abs(of_scores(scores) - edge_probabilities(scores)).max()
        assert error < 1e-13 + 1e-15 * spread


def test_the_prior_is_uniform_over_dags():
    assert prior_edge_probability(3) == pytest.approx(8 / 25)
    table = of_scores(np.zeros((13, 2**13)))
    assert np.abs(table - prior_edge_probability(13) * (1 - np.eye(13))).max() < 1e-13


def test_the_worst_case_of_cancellation():
    """In nearly empty DAGs every node is a sink, so all 3^n terms are about as large as their sums."""
    n, scores = 15, np.full((15, 2**15), -np.inf)
    scores[:, 0] = np.linspace(-9, -1, n)
    for v in range(0, n - 1, 2):
        scores[v, 1 << (v + 1)] = scores[v, 0] - 3
        scores[v + 1, 1 << v] = scores[v + 1, 0] - 3
    table = of_scores(scores - np.log(1.7) * (np.arange(2**n) > 0))
    odds = np.exp(-3) / 1.7
    assert np.abs(table[table != 0] - odds / (1 + 2 * odds)).max() < 1e-10
    assert np.count_nonzero(table) == n - 1


def test_every_way_of_counting_gives_the_same(monkeypatch):
    rng = np.random.default_rng(0)
    data = table_of(rng, random_columns(rng, 12, 60))
    answers = []
    for margins, partitions in [(0, 1), (1, 0), (np.inf, np.inf)]:
        monkeypatch.setattr(forecast, "_cycles_by_margins", lambda _, cycles=margins: cycles)
        monkeypatch.setattr(forecast, "_cycles_by_partitions", lambda _, cycles=partitions: cycles)
        answers.append(bn.edge_confidence(data, method="posterior", threads=1 + len(answers)).edges)
    assert answers[0] == answers[1] == answers[2] != ()


def test_nltcs_keeps_its_posterior_when_renamed(shared):
    data = bn.read_data(shared / "data/real/nltcs.train.csv")
    names = [f"x{number:02}" for number in np.random.default_rng(0).permutation(16)]
    first = matrix(bn.edge_confidence(data, method="posterior"), data.variables)
    second = matrix(bn.edge_confidence(data.to_arrow().rename_columns(names), method="posterior"), names)
    assert np.abs(first - second).max() < 1e-9
    assert first.min() >= 0
    assert (first + first.T).max() < 1 + 1e-12
    assert ((first > 0.01) & (first < 0.99)).any()


@pytest.mark.parametrize(
    ("variables", "options", "words"),
    [
        (21, {}, "up to 20 variables, but the table has 21"),
        (20, {"memory_limit": "10MB"}, "Raise memory_limit"),
        (18, {"time_limit": 0.01}, "Raise time_limit"),
        (3, {"score": "bic"}, "Bayesian score"),
        (3, {"replicates": 200}, "replicates belongs to"),
        (3, {"scheduler": "unused"}, "scheduler belongs to"),
    ],
)
def test_refusals(variables, options, words):
    rows = np.random.default_rng(0).integers(0, 2, (30, variables))
    with pytest.raises(bn.FastBNError, match=words):
        bn.edge_confidence(rows, method="posterior", **options)


def test_hours_of_counting_are_refused_unless_allowed(monkeypatch):
    monkeypatch.setattr(posterior, "_MOST_SECONDS", 0)
    table = {"A": ["a", "b", "a"], "B": ["c", "d", "c"]}
    with pytest.raises(bn.FastBNError, match="Set max_parents"):
        bn.edge_confidence(table, method="posterior")
    assert bn.edge_confidence(table, method="posterior", time_limit=60).probability("A", "B") > 1 / 4
