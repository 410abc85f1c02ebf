"""How well a DAG, fitted to some rows, predicts others."""

import math

import numpy as np

from fastbn._analysis.rows import row_numbers
from fastbn._data.dataset import Dataset
from fastbn._graph.dag import DAG
from fastbn._model.em import has_gaps
from fastbn._network import fit


def held_out_log_likelihood(dag: DAG, training: Dataset, held: Dataset) -> float:
    """`fit(dag, training).log_likelihood(held)` for two weighted tables with the same codings.

    Without gaps, only the cells that occur are visited: K2 can pick tables that are too large to build.
    """
    if has_gaps(training) or has_gaps(held):
        return fit(dag, training).log_likelihood(held)
    assert training._weights is not None and held._weights is not None
    seen = len(training._weights)
    columns = dict(zip(training.variables, np.hstack([training._codes, held._codes]), strict=True))
    records, states = seen + len(held._weights), training.states

    def log_count(variables: tuple[str, ...]) -> float:
        """The sum over the held-out rows of the log of their cell's training count and prior."""
        cell = row_numbers((columns[name] for name in variables), records)
        counts = np.bincount(cell[:seen], training._weights, records)[cell[seen:]]
        log_prior = -math.fsum(math.log(len(states[name])) for name in variables)
        with np.errstate(divide="ignore"):
            return float(np.sum(held._weights * np.logaddexp(np.log(counts), log_prior)))

    return math.fsum(log_count((*dag.parents(v), v)) - log_count(dag.parents(v)) for v in dag.nodes)
