"""Edge probabilities by adding up every DAG, and for DAGs too many to list, a closed form."""

from fractions import Fraction
from functools import cache
from math import comb

import numpy as np

from fastbn._graph.table import dag_table


def edge_probabilities(scores):
    """[parent, child], from each child's log weight for each mask of parents."""
    n = len(scores)
    dags = dag_table(n)
    totals = sum(scores[v, dags[:, v]] - scores[v].max() for v in range(n))
    weights = np.exp(totals - totals.max())
    return (
        np.array([[weights[dags[:, v] >> u & 1 > 0].sum() for v in range(n)] for u in range(n)])
        / weights.sum()
    )


def prior_edge_probability(n):
    """That of one directed edge when all DAGs are equally likely, by Robinson's recurrence."""

    @cache
    def dags_and_edges(size):
        dags, edges = int(size == 0), Fraction(0)
        for sinks in range(1, size + 1):
            links = sinks * (size - sinks)
            ways = (-1) ** (sinks + 1) * comb(size, sinks) * 2**links
            fewer_dags, fewer_edges = dags_and_edges(size - sinks)
            dags += ways * fewer_dags
            edges += ways * (fewer_edges + fewer_dags * Fraction(links, 2))
        return dags, edges

    dags, edges = dags_and_edges(n)
    return float(edges / dags / (n * (n - 1)))
