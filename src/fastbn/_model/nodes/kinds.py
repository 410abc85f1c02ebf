"""The kinds of node that a file may hold, and the kind that each variable of a table is given."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from fastbn._data.coded import CodedTable
from fastbn._data.coding import Coding
from fastbn._graph.dag import DAG
from fastbn._model.nodes.choosing import FLEXIBLE, chosen
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.noisy_max import NoisyMaxNode
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import MOST_PARENTS, TableNode
from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import size_text
from fastbn._scores.definitions import Score
from fastbn._scores.gaussian.floor import variance_floor

# An entry is the first whose key it has.
KINDS: tuple[type[Conditional], ...] = (*FLEXIBLE, NoisyMaxNode, RegressionNode, TableNode)

MOST_ENTRIES = 100_000_000  # in all the tables of a network


def unfitted(
    dag: DAG,
    data: CodedTable,
    ess: float,
    like: Mapping[str, Conditional] | None = None,
    before: Mapping[str, Any] | None = None,
    score: Score | None = None,
) -> dict[str, Conditional]:
    """For each variable, a node of the right kind and settings, ready for `statistics` and `fit`.

    Those of `like` whose form a person chose keep it, and hold fixed any statistics from `before`. The
    `score` chooses the form of any other; with none, it is linear.
    """
    kept = (node.restarted(data.codings, ess, (before or {}).get(v)) for v, node in (like or {}).items())
    nodes = {node.variable: node for node in kept if node}
    if before is None:
        rest = (node for node in dag.nodes if node not in nodes)
        nodes |= chosen(dag, rest, data, ess, score or Score.named("bic", model="linear"))
    for node, shape in table_shapes(dag, data.codings, data.numbers, nodes.keys()).items():
        parents = dag.parents(node)
        if node in data.numbers:
            switches, numbers = (
                [p for p in parents if (p in data.numbers) == kind] for kind in (False, True)
            )
            floor = variance_floor(data.numbers[node], data.weights)
            nodes[node] = RegressionNode.unfitted(node, switches, numbers, shape, floor)
        else:
            nodes[node] = TableNode.unfitted(node, parents, shape, ess)
    return nodes


def table_shapes(
    dag: DAG, codings: Mapping[str, Coding], continuous: Collection[str] = (), without: Collection[str] = ()
) -> dict[str, tuple[int, ...]]:
    """The shape of each node's table, or of its intercepts if it is continuous. Large ones are refused."""
    shapes, sizes = {}, {}
    for node in (node for node in dag.nodes if node not in without):
        family = (*dag.parents(node), node)
        axes = [member for member in family if node not in continuous or member not in continuous]
        shapes[node] = shape = tuple(len(codings[member].labels) for member in axes)
        sizes[node] = math.prod(shape) * max(len(family) - len(axes), 1) ** 2
        if len(shape) + 2 * (node in continuous) - 1 > MOST_PARENTS:
            raise LimitError(
                f'"{node}" has {len(family) - 1:,} parents, and its table would have '
                f"{count_text(math.prod(shape))} entries. A table can have at most {MOST_PARENTS} parents."
            )
    if sum(sizes.values()) > MOST_ENTRIES:
        node = max(sizes, key=sizes.__getitem__)
        raise LimitError(
            f'The table of "{node}" given its {len(dag.parents(node))} parents would have '
            f"{count_text(sizes[node])} entries ({size_text(8 * sizes[node])}), but a network may have "
            f"{MOST_ENTRIES:,} in all. Give it fewer parents, or give them fewer states."
        )
    return shapes


def count_text(count: float) -> str:
    """A count that may be past the range of a float."""
    if count == math.inf:
        return "over 1e308"
    return f"{int(count):,}" if count < 10**15 else f"about 1e{math.log10(count):.0f}"
