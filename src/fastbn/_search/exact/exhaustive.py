"""The best DAG, found by scoring every one."""

import math
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag_table import best_row
from fastbn._graph.table import MOST_NODES, dag_table
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.source import Source
from fastbn._search.incumbent import Incumbent

MOST_VARIABLES = MOST_NODES


def score_every_dag(source: Source, workers: Workers) -> Incumbent:
    n, choices = len(source.names), source.choices
    if n > MOST_VARIABLES:
        raise LimitError(
            f"The exhaustive method takes up to {MOST_VARIABLES} variables, but there are {n:,}. "
            'The method "exact" gives the same proof for more.'
        )
    scores, parameters = np.full((n, 2**n), -np.inf), np.zeros((n, 2**n))

    def score_families(child: int) -> None:
        for size in range(choices.room(child) + 1):
            for more in combinations(choices.optional_of(child), size):
                if workers.stopped:
                    return
                parents = tuple(sorted((*choices.required[child], *more)))
                mask = sum(1 << parent for parent in parents)
                scores[child, mask] = source.family_score(child, parents)
                parameters[child, mask] = source.parameters(child, parents)

    source.prepare(workers, 0, is_brief=True)
    workers.map(score_families, range(n))
    if workers.stopped:
        return Incumbent(source.start)
    masks = best_dag(scores, parameters, source.tolerance)
    best: list[Parents] = [tuple(u for u in range(n) if mask >> u & 1) for mask in masks]
    return Incumbent(best, math.fsum(scores[range(n), masks]), optimal=True)


def best_dag(scores: NDArray[np.float64], parameters: NDArray[np.float64], tolerance: float) -> list[int]:
    """Each variable's parent mask.

    `scores[v, mask]` is the score of child v with those parents, or -inf where they are not allowed, and
    `parameters[v, mask]` is that family's free parameters. Among the DAGs within `tolerance` of the best,
    the simplest wins.
    """
    table = dag_table(len(scores))
    if not scores.shape == parameters.shape == (len(scores), 1 << len(scores)):
        raise ValueError("scores and parameters must both be n x 2^n.")
    row = best_row(table, np.ascontiguousarray(scores), np.ascontiguousarray(parameters), tolerance)
    if row < 0:
        raise InputError("No DAG can be made from the parent sets that are allowed.")
    return [int(mask) for mask in table[row]]
