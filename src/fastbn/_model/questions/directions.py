"""Whether the answer to an intervention hangs on edges whose direction is undecided."""

from collections.abc import Collection

from fastbn._graph.cpdag import Edge
from fastbn._graph.separation import Links, are_separated, reached
from fastbn._model.model import Model


class Directions:
    """A network's undecided edges, indexed once for all its queries."""

    def __init__(self, model: Model) -> None:
        self._loose: dict[str, set[str]] = {}
        for a, b in model.dag.cpdag().undirected if model.undecided is None else model.undecided:
            self._loose.setdefault(a, set()).add(b)
            self._loose.setdefault(b, set()).add(a)

    def deciding(
        self, parents: Links, targets: Collection[str], seen: Collection[str], forced: Collection[str]
    ) -> list[Edge]:
        """The undecided edges of the `forced` variables that could change the targets' distribution.

        Those start a path that may be causal, to a target or to a finding that bears on one: Perković,
        "Identifying causal effects in maximally oriented partially directed acyclic graphs" (UAI 2020).
        `parents` may have more leaves than the network.
        """
        known, loose = {*seen, *forced}, self._loose
        # To set a variable is to see it, where all that may be its parents are known.
        causes = {node for node in forced if not known.issuperset([*parents[node], *loose.get(node, ())])}
        if loose.keys().isdisjoint(causes) or are_separated(parents, targets, causes, known - causes):
            return []
        above = {node: [*own, *loose.get(node, ())] for node, own in parents.items()}
        findings = [n for n in known - causes if not are_separated(parents, targets, [n], known - {n})]
        edges = []
        for cause in sorted(loose.keys() & causes):
            barred = causes | set(parents[cause]) - loose[cause]
            leading = reached(above, [*targets, *findings], barred) - barred
            edges += [(cause, other) for other in sorted(loose[cause] & leading)]
        return edges
