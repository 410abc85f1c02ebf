"""A question falls into independent components, once what is known is fixed and what is barren is gone."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from fastbn._graph.dag import DAG, topological_order


@dataclass(frozen=True)
class Component:
    """Hidden nodes, and the children of all the families that hold one. Both have parents first.

    `blank` are the numbers among those families' parents that are known to be blank.
    """

    hidden: tuple[str, ...]
    families: tuple[str, ...]
    blank: frozenset[str] = frozenset()

    def observed(self, dag: DAG) -> list[str]:
        """The other members of those families."""
        members = {member for child in self.families for member in (*dag._parents[child], child)}
        return sorted(members.difference(self.hidden))

    def above(self, dag: DAG, children: Iterable[str]) -> "Component":
        """Just these families, and those of their hidden ancestors."""
        kept = _with_ancestors(dag, list(children), set(self.hidden))
        hidden, families = (tuple(filter(kept.__contains__, own)) for own in (self.hidden, self.families))
        return Component(hidden, families, self.blank)


def split(
    dag: DAG,
    seen: Collection[str],
    forced: Collection[str],
    wanted: Iterable[str],
    blank: Collection[str] = (),
) -> list[Component]:
    """The components that hold the hidden ancestors of what is `seen` or `wanted`.

    A `forced` or `blank` node is known, and has no family. Families with no hidden member are in none.
    """
    cut = {*forced, *blank}
    unknown = set(dag.nodes).difference(seen, cut)
    relevant = _with_ancestors(dag, [node for node in (*seen, *wanted) if node not in cut], unknown)
    found = connected(dag, [node for node in topological_order(dag) if node in relevant], unknown)
    return [replace(c, blank=frozenset(c.observed(dag)) & {*blank}) for c in found] if blank else list(found)


def connected(dag: DAG, families: Sequence[str], hidden: Collection[str]) -> Iterator[Component]:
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
        yield Component(tuple(child for child in children if child in hidden), tuple(children))


def _with_ancestors(dag: DAG, nodes: list[str], through: Collection[str]) -> set[str]:
    reached = set(nodes)
    while nodes:
        for parent in dag._parents[nodes.pop()]:
            if parent in through and parent not in reached:
                reached.add(parent)
                nodes.append(parent)
    return reached
