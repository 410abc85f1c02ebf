"""Whether the answer to an intervention hangs on edges whose direction is undecided."""

from collections.abc import Collection

from fastbn._graph.cpdag import Edge
from fastbn._graph.separation import Links, d_connected, reached
from fastbn._model.model import Model


class Directions:
    """A network's undecided edges, indexed once for all its queries."""

    def __init__(self, model: Model) -> None:
        self._loose: dict[str, set[str]] = {}
        for a, b in model.dag.cpdag().undirected if model.undecided is None else model.undecided:
            self._loose.setdefault(a, set()).add(b)
            self._loose.setdefault(b, set()).add(a)
        self._above = {node: {*model.dag.parents(node), *others} for node, others in self._loose.items()}

    def deciding(
        self, parents: Links, targets: Collection[str], seen: Collection[str], forced: Collection[str]
    ) -> list[Edge]:
        """The undecided edges of the `forced` variables that could change the targets' distribution.

        Those start a path that may be causal, to a target or to a finding that bears on one: Perković,
        "Identifying causal effects in maximally oriented partially directed acyclic graphs" (UAI 2020).
        `parents` may have more leaves than the network.
        """
        loose = self._loose
        if loose.keys().isdisjoint(forced):
            return []
        known = {*seen, *forced}
        # To set a variable is to see it, where all that may be its parents are known.
        causes = {node for node in forced if not known.issuperset([*parents[node], *loose.get(node, ())])}
        if loose.keys().isdisjoint(causes) or causes.isdisjoint(bearing := _bearing(parents, targets, known)):
            return []
        above = {**parents, **self._above}
        edges = []
        for cause in sorted(loose.keys() & causes):
            barred = causes | set(parents[cause]) - loose[cause]
            leading = reached(above, [*targets, *(bearing - causes)], barred) - barred
            edges += [(cause, other) for other in sorted(loose[cause] & leading)]
        return edges


def _bearing(parents: Links, targets: Collection[str], known: set[str]) -> set[str]:
    """The known nodes that the others do not d-separate from the targets."""
    ancestors = {node: parents[node] for node in reached(parents, [*targets, *known])}
    joined = d_connected(ancestors, targets, known)
    families = ((child, *own) for child, own in ancestors.items())
    return known.intersection(node for family in families if not joined.isdisjoint(family) for node in family)
