"""Two measures of a network that need no evidence."""

from collections.abc import Mapping, Sequence

import numpy as np

from fastbn._graph.dag import DAG
from fastbn._model.inference.discrete.elimination import elimination_cost
from fastbn._model.inference.discrete.engine import Engine, Floats
from fastbn._model.model import Model


def query_cost(dag: DAG, arities: Mapping[str, int]) -> int:
    """The total size of the tables built in eliminating every variable: one table a variable."""
    number = {node: position for position, node in enumerate(sorted(dag.nodes))}
    families = [[number[member] for member in (*dag.parents(node), node)] for node in number]
    cost = elimination_cost([arities[node] for node in number], families)
    return int(min(cost, 1e308))


def marginal(model: Model, variables: Sequence[str]) -> Floats:
    """The joint distribution of the variables, with one axis for each, in order."""
    shape = [len(model.codings[variable].labels) for variable in variables]
    return np.array(Engine(model).posterior(variables, {}, ())).reshape(shape)
