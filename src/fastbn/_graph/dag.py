"""The immutable directed acyclic graph."""

import heapq
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from fastbn._graph.cpdag import CPDAG, Edge, equivalence_class
from fastbn._graph.difference import Difference, edge_difference
from fastbn._graph.separation import are_separated, back_door_set, reached
from fastbn._graph.steps import time_steps
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.stored import State, Stored

if TYPE_CHECKING:
    pass

_NAME = r"(?:\\.|[^\[\]|:\\])+"
_FAMILY = re.compile(rf"\s*\[({_NAME})(?:\|({_NAME}(?::{_NAME})*))?\]\s*", re.DOTALL)


class DAG(Stored):
    """A directed acyclic graph over named nodes.

    Edges, parents and children are sorted by name. DAGs with the same nodes and edges are equal.

    Args:
        edges: (parent, child) pairs.
        nodes: adds those that have no edge, and fixes the order of `.nodes`.

    Examples:
        >>> bn.DAG([("A", "C"), ("B", "C")], nodes=["D"])
        DAG.from_modelstring('[A][B][C|A:B][D]')
    """

    __slots__ = ("_children", "_edges", "_nodes", "_order", "_parents")

    def __init__(self, edges: Iterable[Sequence[str]] = (), nodes: Iterable[str] = ()) -> None:
        pairs = edge_list("edges", edges)
        if isinstance(nodes, str) or not isinstance(nodes, Iterable):
            raise InputError(f"nodes must be a list of names, not {nodes!r}.")
        self._nodes = tuple(dict.fromkeys([*map(str, nodes), *(name for pair in pairs for name in pair)]))
        self._edges = tuple(sorted(set(pairs)))
        parents: dict[str, list[str]] = {node: [] for node in self._nodes}
        children: dict[str, list[str]] = {node: [] for node in self._nodes}
        for parent, child in self._edges:
            parents[child].append(parent)
            children[parent].append(child)
        self._parents = {node: tuple(names) for node, names in parents.items()}
        self._children = {node: tuple(names) for node, names in children.items()}
        self._order = _topological_order(self._parents, self._children)

    @property
    def nodes(self) -> tuple[str, ...]:
        """The names: those given as `nodes`, then the others as the edges bring them."""
        return self._nodes

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The (parent, child) pairs, sorted."""
        return self._edges

    def parents(self, node: str) -> tuple[str, ...]:
        """The nodes with an edge to this one.

        Args:
            node: its name.

        Examples:
            >>> bn.DAG.from_modelstring("[A][B][C|A:B]").parents("C")
            ('A', 'B')
        """
        return self._parents[self._known(node)]

    def children(self, node: str) -> tuple[str, ...]:
        """The nodes that this one has an edge to.

        Args:
            node: its name.

        Examples:
            >>> bn.DAG.from_modelstring("[A][B][C|A:B]").children("A")
            ('C',)
        """
        return self._children[self._known(node)]

    def markov_blanket(self, node: str) -> tuple[str, ...]:
        """The node's parents, its children and their other parents.

        Args:
            node: its name.

        Examples:
            >>> bn.DAG.from_modelstring("[A][B][C|A:B]").markov_blanket("A")
            ('B', 'C')
        """
        spouses = (parent for child in self.children(node) for parent in self._parents[child])
        return tuple(sorted({*self.parents(node), *self.children(node), *spouses} - {str(node)}))

    def cpdag(self) -> CPDAG:
        """The Markov equivalence class: the edges that all its DAGs direct alike, and the others.

        Examples:
            >>> bn.DAG([("B", "A")]).cpdag().undirected
            (('A', 'B'),)
        """
        return equivalence_class(self)

    def d_separated(
        self, a: str | Iterable[str], b: str | Iterable[str], given: str | Iterable[str] = ()
    ) -> bool:
        """Whether the graph makes `a` and `b` independent, once `given` are known.

        Args:
            a: a node, or several.
            b: another node, or several.
            given: the observed nodes.

        Examples:
            >>> dag = bn.DAG.from_modelstring("[A][B][C|A:B]")
            >>> dag.d_separated("A", "B"), dag.d_separated("A", "B", given=["C"])
            (True, False)
        """
        first, second, known = groups = [self._group(names) for names in (a, b, given)]
        if not first or not second:
            raise InputError("d_separated needs a node on each side.")
        if shared := first & second or (first | second) & known:
            raise InputError(f'"{min(shared)}" is in more than one of a, b and given. Name it once.')
        answer = are_separated(self._parents, *groups)
        if answer and (lagged := self._lagged()):
            past = ":".join(self._nodes)  # no node's name
            if not are_separated({**self._parents, past: (), **dict.fromkeys(lagged, (past,))}, *groups):
                raise _lag_error("Whether these are separated")
        return answer

    def adjustment_set(self, cause: str, outcome: str) -> tuple[str, ...] | None:
        """A minimal set of nodes to hold fixed, so that what is left of the association is the effect.

        It blocks every back-door path, has no descendant of the cause, and has no member to spare. It is
        empty if nothing confounds the two, and None if no set will do: the outcome is a parent of the cause.

        Args:
            cause: the node that would be set.
            outcome: the node that is measured.

        Examples:
            >>> dag = bn.DAG.from_modelstring("[Age][Drug|Age][Cure|Age:Drug]")
            >>> dag.adjustment_set("Drug", "Cure")
            ('Age',)
        """
        cause, outcome = self._known(cause), self._known(outcome)
        if cause == outcome:
            raise InputError(f'"{cause}" is both the cause and the outcome. Name two nodes.')
        if self._lagged() & reached(self._parents, [cause, outcome]):
            raise _lag_error("What to adjust for")
        return back_door_set(self._parents, cause, outcome)

    def difference(self, true: object) -> Difference:
        """The edges that are the `.same` as the true ones, `.reversed`, `.extra` or `.missing`.

        An edge counts as reversed even where no data could decide its direction. `shd` allows for that.

        Args:
            true: a DAG with the same nodes. A Network or a Result stands for its DAG.

        Examples:
            >>> true = bn.DAG.from_modelstring("[A][B|A][C|B]")
            >>> bn.DAG.from_modelstring("[B][A|B][C]").difference(true)
            Difference(same=(), reversed=(('B', 'A'),), extra=(), missing=(('B', 'C'),))
        """
        other = getattr(true, "dag", true)
        if not isinstance(other, DAG):
            raise InputError(f"difference compares two DAGs, not a {type(true).__name__}.")
        check_same_nodes(self._nodes, other._nodes)
        return edge_difference(self._edges, other._edges)

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph`. networkx must be installed.

        Examples:
            >>> list(bn.DAG([("A", "B")]).to_networkx().edges)
            [('A', 'B')]
        """
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self._nodes)
        graph.add_edges_from(self._edges)
        return graph

    def modelstring(self) -> str:
        """bnlearn's notation, `[A][B][C|A:B]`. A backslash escapes `[`, `]`, `|`, `:` or itself in a name.

        Examples:
            >>> bn.DAG([("A", "B")]).modelstring()
            '[A][B|A]'
        """
        families = []
        for node in self._order:
            child, *parents = (re.sub(r"[\[\]|:\\]", r"\\\g<0>", n) for n in (node, *self._parents[node]))
            families.append(f"[{child}|{':'.join(parents)}]" if parents else f"[{child}]")
        return "".join(families)

    @classmethod
    def from_modelstring(cls, text: str) -> "DAG":
        """The inverse of `modelstring`.

        Args:
            text: each node in brackets, with its parents after a bar.

        Examples:
            >>> bn.DAG.from_modelstring("[A][B][C|A:B]").edges
            (('A', 'C'), ('B', 'C'))
        """
        if not isinstance(text, str):
            raise InputError(f'A model string is text such as "[A][B|A]", not {text!r}.')
        families: dict[str, list[str]] = {}
        position = 0
        while position < len(text):
            match = _FAMILY.match(text, position)
            if match is None:
                raise InputError(
                    f'The model string is damaged at character {position + 1}, "{text[position:][:20]}". '
                    'It should look like "[A][B][C|A:B]".'
                )
            names = [match[1], *re.findall(_NAME, match[2] or "", re.DOTALL)]
            child, *parents = (re.sub(r"\\(.)", r"\1", name, flags=re.DOTALL) for name in names)
            if child in families:
                raise InputError(f'The model string gives the parents of "{child}" twice.')
            families[child] = parents
            position = match.end()
        edges = [(parent, child) for child, parents in families.items() for parent in parents]
        for parent, child in edges:
            if parent not in families:
                raise InputError(
                    f'The model string names "{parent}" as a parent of "{child}", but has no [{parent}].'
                    + suggestion(parent, families)
                )
        return cls(edges, families)

    def _known(self, node: str) -> str:
        if str(node) not in self._parents:
            raise InputError(f'"{node}" is not a node of the network.{suggestion(node, self._nodes)}')
        return str(node)

    def _group(self, names: str | Iterable[str]) -> set[str]:
        is_one = isinstance(names, str) or not isinstance(names, Iterable)
        return {self._known(name) for name in ([str(names)] if is_one else names)}

    def _lagged(self) -> set[str]:
        """The given nodes of a time series, known by their names. An unrolled network is an ordinary one."""
        steps = {node: step for node, (_, step) in time_steps(self._nodes).items()}
        if max(steps.values(), default=0) > 0:
            return set()
        return {node for node, step in steps.items() if step and not self._parents[node]}

    def __eq__(self, other: object) -> bool:
        return self._parents == other._parents if isinstance(other, DAG) else NotImplemented

    def __hash__(self) -> int:
        return hash((frozenset(self._nodes), self._edges))

    def _state(self) -> State:
        return {"edges": self._edges, "nodes": self._nodes}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(**state)

    def __repr__(self) -> str:
        if len(self._nodes) <= 12:
            return f"DAG.from_modelstring({self.modelstring()!r})"
        return f"<DAG: {len(self._nodes):,} nodes, {len(self._edges):,} edges>"


def topological_order(dag: DAG) -> tuple[str, ...]:
    """Parents before children, and otherwise by name."""
    return dag._order


def checked_dag(given: object, call: str) -> DAG:
    """The DAG that a user's DAG, model string, Network or Result stands for. It has some nodes."""
    dag = DAG.from_modelstring(given) if isinstance(given, str) else getattr(given, "dag", given)
    if not isinstance(dag, DAG):
        raise InputError(f"{call} takes a DAG, a model string or a Network, not a {type(given).__name__}.")
    if not dag.nodes:
        raise InputError(f"{call} was given a DAG with no nodes.")
    return dag


def check_same_nodes(first: Iterable[str], second: Iterable[str]) -> None:
    if unshared := set(first) ^ set(second):
        raise InputError(f'The networks must have the same nodes, but only one has "{min(unshared)}".')


def edge_list(option: str, edges: object) -> list[Edge]:
    """`edges` as pairs of names."""
    if isinstance(edges, str | Mapping) or not isinstance(edges, Iterable):
        raise InputError(f"{option} must be a list of (parent, child) pairs, not {edges!r}.")
    pairs = []
    for edge in edges:
        names = () if isinstance(edge, str | set) or not isinstance(edge, Iterable) else tuple(edge)
        if len(names) != 2:
            raise InputError(f"{option} must be a list of (parent, child) pairs, but it holds {edge!r}.")
        pairs.append((str(names[0]), str(names[1])))
    return pairs


def _lag_error(question: str) -> InputError:
    return InputError(
        f"{question} depends on how the lagged variables are related, which the DAG of one step does not "
        "show. Ask the DAG of network.unroll(steps), or use network.forecast."
    )


def _topological_order(
    parents: Mapping[str, Sequence[str]], children: Mapping[str, Sequence[str]]
) -> tuple[str, ...]:
    waiting = {node: len(names) for node, names in parents.items()}
    ready = sorted(node for node, count in waiting.items() if count == 0)
    order = []
    while ready:
        order.append(heapq.heappop(ready))
        for child in children[order[-1]]:
            waiting[child] -= 1
            if waiting[child] == 0:
                heapq.heappush(ready, child)
    if len(order) == len(parents):
        return tuple(order)
    # Every node that still waits has a parent that waits, so walking up must close a cycle.
    path: dict[str, int] = {}
    node = min(node for node, count in waiting.items() if count)
    while node not in path:
        path[node] = len(path)
        node = next(parent for parent in parents[node] if waiting[parent])
    cycle = [node, *reversed(list(path)[path[node] :])]
    raise InputError(f"The edges form a cycle: {' -> '.join(cycle)}.")
