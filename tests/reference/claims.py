"""Holds a Result to what it says."""

import math

from reference.optimum import every_score, obeys, optimum
from reference.scores import answers_of, closeness

import fastbn as bn
from fastbn._scores.counting.counter import Counter
from fastbn._scores.definitions import Score


def scores_by_kernel(data, scoring, constraints):
    """As `table_scores`, but quick enough for a dozen variables. Nothing is pruned."""
    counter = Counter(data, Score.named(scoring["score"], scoring["ess"]))
    number = counter.number
    return every_score(
        data.variables,
        constraints,
        lambda child, parents: counter.scorer.family_score(number[child], [number[name] for name in parents]),
    )


def check_claims(result, data, scoring, constraints, scores):
    margin, best, dag = 1e-5 + closeness(data), optimum(scores), result.dag
    assert dag.nodes == data.variables
    assert obeys(dag, constraints)
    masks = [sum(1 << data.variables.index(parent) for parent in dag.parents(node)) for node in dag.nodes]
    assert abs(result.score - math.fsum(scores[range(len(masks)), masks])) <= margin
    assert result.score == bn.score(dag, data, **scoring)
    arity = {name: len(labels) for name, labels in data.states.items()}
    assert result.parameters == sum(
        (len(answers_of(data, v)) - 1) * math.prod(map(arity.get, dag.parents(v))) for v in arity
    )
    if result.optimal:
        assert result.score >= best - margin
        assert (result.upper_bound, result.proved_max_parents) == (result.score, None)
    if result.upper_bound is not None:
        assert result.upper_bound >= best - margin
    if result.proved_max_parents is not None:
        assert result.score >= optimum(scores, result.proved_max_parents) - margin
