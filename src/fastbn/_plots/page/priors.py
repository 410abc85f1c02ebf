"""The priors of a network that may prove too large for inference in the page."""

from collections.abc import Mapping

import numpy as np

from fastbn._graph.dag import DAG, topological_order
from fastbn._model.gaussian.queries import SAMPLES, draws
from fastbn._model.inference.discrete.costs import query_cost
from fastbn._model.model import Model
from fastbn._model.questions import posteriors
from fastbn._model.questions.answers import Answer, Sampled
from fastbn._model.questions.case import Case, Subject

# In table entries. The page's own limit is 16 million, under an order that it finds for itself.
_SURELY_SMALL = 200_000
_AFFORDABLE = 30_000_000


def priors(network: Subject, starts: Mapping[str, object], has_tables: bool) -> Mapping[str, Answer] | None:
    """With the lagged variables at their `starts`. None if the page is sure to find them by itself."""
    model, case = network._model, Case(network, starts)
    if model.regressions:  # the page samples what it cannot solve
        return None if has_tables else posteriors.marginals(case)
    cost = _cost(model, model.dag)
    if has_tables and cost <= _SURELY_SMALL:
        return None
    if cost <= _AFFORDABLE:
        return posteriors.marginals(case)
    # A prior depends on the variable's ancestors alone, and those are often few.
    answers: dict[str, Answer] = {}
    ancestry: dict[str, set[str]] = {}
    for node in topological_order(model.dag):
        if all(parent in answers for parent in model.dag.parents(node)):
            ancestry[node] = {node}.union(*(ancestry[parent] for parent in model.dag.parents(node)))
            edges = [(parent, child) for child in ancestry[node] for parent in model.dag.parents(child)]
            if _cost(model, DAG(edges, [node])) <= _AFFORDABLE / 30:
                answers[node] = posteriors.posterior(case, node)
    if len(answers) < len(model.dag.nodes):
        rows = draws(model, SAMPLES, {}, case.forced, np.random.default_rng(0))
        for (node, labels), codes in zip(rows.states.items(), rows.codes, strict=True):
            shares = np.bincount(codes, minlength=len(labels)) / SAMPLES
            answers.setdefault(node, Sampled(labels, shares, np.sqrt(shares * (1 - shares) / SAMPLES)))
    return answers


def _cost(model: Model, dag: DAG) -> int:
    return query_cost(dag, {node: len(model.codings[node].labels) for node in dag.nodes})
