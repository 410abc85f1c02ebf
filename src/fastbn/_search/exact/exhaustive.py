"""The best DAG, found by scoring every one."""

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag_table import best_row
from fastbn._graph.table import MOST_NODES, dag_table
from fastbn._runtime.errors import InputError

MOST_VARIABLES = MOST_NODES


def best_dag(scores: NDArray[np.float64], parameters: NDArray[np.float64], tolerance: float) -> list[int]:
    """Each variable's parent mask.

    `scores[v, mask]` is the score of child v with those parents, or -inf where they are not allowed, and
    `parameters[v, mask]` is that family's free parameters. Among the DAGs within `tolerance` of the best,
    the fewest parameters win, then the fewest edges, then the smallest tuple of masks.
    """
    table = dag_table(len(scores))
    if not scores.shape == parameters.shape == (len(scores), 1 << len(scores)):
        raise ValueError("scores and parameters must both be n x 2^n.")
    row = best_row(table, np.ascontiguousarray(scores), np.ascontiguousarray(parameters), tolerance)
    if row < 0:
        raise InputError("No DAG can be made from the parent sets that are allowed.")
    return [int(mask) for mask in table[row]]
