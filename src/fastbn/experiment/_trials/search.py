"""The best DAG for each of many joint count tables."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fastbn._graph import table
from fastbn._runtime.checks import one_of
from fastbn._runtime.errors import LimitError
from fastbn.experiment._trials.best_dags import SubsetSearch, TableScan
from fastbn.experiment._trials.family_scores import FamilyScores
from fastbn.experiment._trials.plan import Integers, Plan

Masks = NDArray[np.uint32]

MOST_NODES = 16
MOST_SAMPLES = 10**9  # counts are 32-bit in the kernels
TIES = ("simplest", "most-complex")
METHODS = ("subsets", "exhaustive")

# Trials side by side, by the size of their count tables: enough to vectorise, few enough to stay in cache.
_LANES = ((128, 32), (1024, 16), (8192, 8), (math.inf, 4))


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
    widest = next(lanes for most_cells, lanes in _LANES if plan.stack_cells <= most_cells)
    recipe = plan, min(widest, -(-len(counts) // 4) * 4), ties, method
    idle = _idle_searches(*recipe) if widest == _LANES[0][1] else []
    try:
        search = idle.pop()
    except IndexError:
        search = _new_search(*recipe)
    parameters = np.zeros(len(counts), dtype=np.int64)
    search.run(counts, parameters, dags, flag)
    idle.append(search)
    return parameters


@lru_cache(maxsize=32)
def _idle_searches(*recipe: object) -> list[SubsetSearch | TableScan]:
    """Small searches are used again, since setting one up costs as much as hundreds of its trials."""
    return []


def _new_search(plan: Plan, lanes: int, ties: str, method: str) -> SubsetSearch | TableScan:
    families, simplest = FamilyScores(plan, lanes), ties == "simplest"
    if method == "exhaustive":
        return TableScan(families, simplest, table.dag_table(len(plan.arities)))
    return SubsetSearch(families, simplest)
