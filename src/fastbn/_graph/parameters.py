"""The number of free parameters, which is what the study calls complexity."""

import math
from collections.abc import Collection, Mapping, Sized
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag import DAG

_Count = TypeVar("_Count", int, NDArray[np.float64])


def family_parameters(
    arity: int | None, configurations: _Count, continuous_parents: int | _Count = 0
) -> _Count:
    """For each configuration: a distribution over `arity` states, or for None a line and its variance."""
    return configurations * (continuous_parents + 2 if arity is None else arity - 1)


def dag_parameters(dag: DAG, states: Mapping[str, Sized], continuous: Collection[str] = ()) -> int:
    """`states` has the bins of continuous variables too, which are what a discrete child sees of them."""
    total = 0
    for node in dag.nodes:
        parents = dag.parents(node)
        counted = [parent for parent in parents if node not in continuous or parent not in continuous]
        configurations = math.prod(len(states[parent]) for parent in counted)
        arity = None if node in continuous else len(states[node])
        total += family_parameters(arity, configurations, len(parents) - len(counted))
    return total
