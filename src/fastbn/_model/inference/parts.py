"""A question falls into independent parts, once what was observed is fixed and what is barren is gone."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from fastbn._graph.dag import DAG, topological_order


@dataclass(frozen=True)
class Part:
    """Hidden nodes, and the children of all the families that hold one. Both have parents first."""

    hidden: tuple[str, ...]
    families: tuple[str, ...]

    def observed(self, dag: DAG) -> list[str]:
        """The other members of those families."""
        members = {member for child in self.families for member in (*dag.parents(child), child)}
        return sorted(members.difference(self.hidden))

    def above_evidence(self, dag: DAG) -> "Part":
        """Without the hidden nodes that have no observed descendant: those can be drawn afterwards."""
        hidden = set(self.hidden)
        kept = _with_ancestors(dag, [child for child in self.families if child not in hidden], hidden)
        return Part(tuple(n for n in self.hidden if n in kept), tuple(n for n in self.families if n in kept))


def split(dag: DAG, seen: Collection[str], forced: Collection[str], wanted: Iterable[str]) -> list[Part]:
    """The parts that hold the hidden ancestors of what is `seen` or `wanted`.

    A `forced` node is known, and has no family. Families with no hidden member are in no part.
    """
    unknown = set(dag.nodes).difference(seen, forced)
    relevant = _with_ancestors(dag, [node for node in (*seen, *wanted) if node not in forced], unknown)
    families = [node for node in topological_order(dag) if node in relevant]
    return list(connected(dag, families, unknown))


def connected(dag: DAG, families: Sequence[str], hidden: Collection[str]) -> Iterator[Part]:
    """The families, given parents first, in groups that share `hidden` members."""
    leader: dict[str, str] = {}

    def top(node: str) -> str:
        while (above := leader.setdefault(node, node)) != node:
            leader[node] = node = leader[above]
        return node

    firsts = {}
    for child in families:
        if members := [member for member in (*dag._parents[child], child) if member in hidden]:
            firsts[child] = first = top(members[0])
            for member in members[1:]:
                leader[top(member)] = first
    groups: dict[str, list[str]] = {}
    for child, first in firsts.items():
        groups.setdefault(top(first), []).append(child)
    for children in groups.values():
        yield Part(tuple(child for child in children if child in hidden), tuple(children))


def _with_ancestors(dag: DAG, nodes: list[str], through: Collection[str]) -> set[str]:
    reached = set(nodes)
    while nodes:
        for parent in dag._parents[nodes.pop()]:
            if parent in through and parent not in reached:
                reached.add(parent)
                nodes.append(parent)
    return reached
