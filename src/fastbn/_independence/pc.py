"""The PC algorithm: Spirtes, Glymour and Scheines, "Causation, prediction, and search" (2000), 5.4.2."""

import math
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass

from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge, equivalence_class
from fastbn._graph.dag import DAG
from fastbn._independence.pattern import Pattern
from fastbn._independence.skeleton import Pair, Skeleton, Triple, pair
from fastbn._independence.tests import Tests
from fastbn._runtime.wording import counted, listed
from fastbn._runtime.workers import Workers

MOST_WHEN_CUT_OFF = 10  # edges that each variable keeps, and parents, since the rest could not even be scored
MOST_CONFIGURATIONS = 100_000  # of the labels among a node's parents, so that the network can be fitted


@dataclass(frozen=True)
class Oriented:
    dag: DAG
    undecided: tuple[Edge, ...]
    notes: list[str]


class PC:
    """Call `separate`, `judge` and then `oriented`. The first two may be cut off, or left out."""

    def __init__(self, tests: Tests, alpha: float, constraints: Constraints) -> None:
        self._names, self._constraints = tests.names, constraints
        self._number = {name: v for v, name in enumerate(tests.names)}
        self._required = [(self._number[a], self._number[b]) for a, b in constraints.required.edges]
        self.skeleton = Skeleton(tests, alpha, self._required)
        self._colliders: list[Triple] = []
        self._others: set[Triple] = set()

    def separate(self, workers: Workers) -> None:
        """Every edge of a root or a sink has its direction already, so no test between two is needed."""
        groups = (self._constraints.roots, self._constraints.sinks)
        self.skeleton.search(workers, [[self._number[name] for name in group] for group in groups])

    def judge(self, workers: Workers) -> None:
        self._thin()
        self._colliders, self._others = self.skeleton.meetings(workers)

    def oriented(self, states: Mapping[str, Sized] | None = None) -> Oriented:
        """`states` has those of each label."""
        self._thin()
        names, constraints = self._names, self._constraints
        pattern, notes = Pattern(len(names), self.skeleton.edges()), []
        if cyclic := self._constrain(pattern):
            notes.append(f"Left out {self._listed(cyclic)}: the constraints allow only a cycle.")
        if overruled := pattern.add_colliders(self._colliders):
            notes.append(
                f"The tests conflict: {counted(overruled, 'collider')} gave way to surer ones or to the "
                "constraints. A hidden cause can do that, and fci allows for one."
            )
        pattern.follow_rules(lambda a, c, b: (min(a, b), c, max(a, b)) in self._others)
        rank = {name: place for place, name in enumerate(sorted(names))}
        edges = pattern.extension([rank[name] for name in names])
        edges = self._within_limits(pattern, edges, states or {}, notes)
        dag = DAG([(names[a], names[b]) for a, b in edges], constraints.required.nodes)
        loose = set(pattern.loose_edges()) & {pair(*edge) for edge in edges}
        undecided = {(min(names[a], names[b]), max(names[a], names[b])) for a, b in loose}
        undecided.update(equivalence_class(dag, self._is_fixed).undirected)
        return Oriented(dag, tuple(sorted(undecided)), notes)

    def _within_limits(
        self, pattern: Pattern, edges: list[Pair], states: Mapping[str, Sized], notes: list[str]
    ) -> list[Pair]:
        """Less the weakest parents of a node that has too many, with notes."""
        skeleton, cap = self.skeleton, self._constraints.max_parents
        if skeleton.unfinished:
            kept = pattern.keep_parents(edges, skeleton.required, MOST_WHEN_CUT_OFF)
            thinned, edges = skeleton.thinned + len(edges) - len(kept), kept
            notes += [f"Left out the weakest {counted(thinned, 'untested edge')}."] * bool(thinned)
        sizes = [math.log(len(states[name])) if name in states else 0 for name in self._names]
        for aim, most, costs in (
            ("to max_parents", math.inf if cap is None else cap, None),
            (
                f"each node to {MOST_CONFIGURATIONS:,} configurations of parents",
                math.log(MOST_CONFIGURATIONS),
                sizes,
            ),
        ):
            kept = pattern.keep_parents(edges, skeleton.required, most, costs)
            if dropped := sorted(set(edges) - set(kept)):
                notes.append(f"To keep {aim}, left out the weakest edges: {self._listed(dropped)}.")
            edges = kept
        return edges

    def _is_fixed(self, parent: str, child: str) -> bool:
        """Not by experiments: PC leaves their rows out, and so learns no direction from them."""
        return parent in self._constraints.required.parents(child) or not self._constraints.allows(
            child, parent
        )

    def _constrain(self, pattern: Pattern) -> list[Pair]:
        """Returns the edges that could point neither way without a cycle."""
        for a, b in self._required:
            pattern.direct(a, b)
        cyclic = []
        for a, b in pattern.loose_edges():
            ways = [
                (u, v)
                for u, v in ((a, b), (b, a))
                if self._constraints.allows(self._names[u], self._names[v])
            ]
            if not ways or (len(ways) == 1 and not pattern.direct(*ways[0])):
                pattern.remove(a, b)
                cyclic += ways
        return cyclic

    def _thin(self) -> None:
        if self.skeleton.unfinished:
            self.skeleton.keep_strongest(MOST_WHEN_CUT_OFF)

    def _listed(self, edges: Sequence[Pair]) -> str:
        return listed((f"{self._names[a]} -> {self._names[b]}" for a, b in edges), 5)
