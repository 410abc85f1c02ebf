"""The best DAG for each of many joint count tables."""

import numpy as np
from numpy.typing import NDArray

from fastbn._graph import table
from fastbn._kernels.study_scores import Families
from fastbn._kernels.study_search import SubsetSearch, TableScan
from fastbn._runtime.checks import one_of
from fastbn._runtime.errors import LimitError
from fastbn.experiment._plan import Integers, Plan

Masks = NDArray[np.uint32]

MOST_NODES = 16
MOST_SAMPLES = 10**9  # counts are 32-bit in the kernels
TIES = ("simplest", "most-complex")
METHODS = ("subsets", "exhaustive")


def checked_method(method: object, nodes: int) -> str:
    name = one_of("method", method, METHODS)
    if name == "exhaustive" and nodes > table.MOST_NODES:
        raise LimitError(
            f'The method "exhaustive" scores every DAG, so it takes up to {table.MOST_NODES} nodes, '
            f'not {nodes}. The method "subsets" gives the same answers, up to {MOST_NODES} nodes.'
        )
    return name


def best_parameters(
    plan: Plan, counts: Integers, ties: str, method: str, flag: NDArray[np.int32], dags: Masks | None = None
) -> Integers:
    """Each trial's best d. `dags`, if given, receives the parent masks. All is void once `flag` is set."""
    nodes = len(plan.arities)
    widest = 32 if len(plan.cells) + plan.stack_cells <= 256 else 16 if plan.stack_cells <= 1024 else 8
    families = Families(plan, min(4 if nodes > 12 else widest, -(-len(counts) // 4) * 4))
    simplest = ties == "simplest"
    search = (
        TableScan(families, simplest, table.dag_table(nodes))
        if method == "exhaustive"
        else SubsetSearch(families, simplest)
    )
    parameters = np.zeros(len(counts), dtype=np.int64)
    search.run(counts, parameters, dags, flag)
    return parameters
