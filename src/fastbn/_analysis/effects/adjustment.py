"""What to hold fixed: what a DAG says of it, and what the networks of many resamples do."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastbn._analysis.effects.contrast import Contrast
from fastbn._analysis.effects.window import Window
from fastbn._analysis.relearning import relearn
from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge, equivalence_class
from fastbn._graph.dag import DAG
from fastbn._graph.members import deciding_edges, random_member
from fastbn._graph.orientation import representative
from fastbn._graph.separation import reached
from fastbn._learning.settings import Settings
from fastbn._runtime.workers import Workers

_POOLED_SHARE = 0.1  # of the replicates. What so many hold fixed has an edge, though it may be weak.
_CONFOUNDER_SHARE = 0.2  # chance alone makes one corner of a triangle the common cause a third of the time


class Adjustment(NamedTuple):
    """A row in which an experiment set one of the `mediators` does not show the whole effect."""

    fixed: frozenset[str]
    mediators: frozenset[str]


class Readings(NamedTuple):
    """One replicate's adjustments. The estimate is from the `likeliest`, and the interval covers all three.

    The `wary` one also holds fixed what lies on the way to the outcome only by the data's word.
    """

    likeliest: Adjustment
    drawn: Adjustment
    wary: Adjustment


class Roles(NamedTuple):
    """What one DAG says. Nothing `below` the cause or the outcome may be held fixed."""

    parents: frozenset[str]
    mediators: frozenset[str]
    below: frozenset[str]


class Replicate(NamedTuple):
    """The roles in its `best` DAG, and in one `drawn` from that DAG's class.

    The outcome `may_lead` to the cause in some DAG of the class, or `must_lead` to it by what is known.
    `causes` are the cause's parents. `passers` are its children that lead to the outcome, and that for all
    that is known could be parents.
    """

    best: Roles
    drawn: Roles
    has_path: bool
    deciding: Sequence[Edge]
    may_lead: bool
    must_lead: bool
    is_adjacent: bool
    causes: frozenset[str]
    passers: frozenset[str]


def optimal_roles(dag: DAG, cause: str, outcome: str) -> Roles | None:
    """None where no path leads to the outcome. The `parents` are the valid set that errs least: Henckel,
    Perković and Maathuis, "Graphical criteria for efficient total effect estimation via adjustment" (2022).
    """
    below = reached(dag._children, [cause])
    between = below & reached(dag._parents, [outcome]) - {cause}
    return _roles(dag, between, below, (cause, outcome)) if between else None


@dataclass(frozen=True)
class Knowledge:
    """What the constraints and the experiments say of the question, before any row is read."""

    contrast: Contrast
    constraints: Constraints
    window: Window

    def rules_out_effect(self) -> bool:
        cause, outcome, tier = self.contrast.cause, self.contrast.outcome, self.constraints.tier
        is_later = self.window.lag(cause) == self.window.lag(outcome) and cause in tier and outcome in tier
        if (is_later and tier[cause] > tier[outcome]) or self.constraints.max_parents == 0:
            return True
        if cause in reached(self.window.unrolled(self.constraints.required)._children, [outcome]):
            return True
        waiting, unreached = [cause], set(self.window.nodes) - {cause}
        while waiting and outcome in unreached:
            parent = waiting.pop()
            waiting += (children := [child for child in unreached if self._allows(parent, child)])
            unreached.difference_update(children)
        return outcome in unreached

    def follows_cause(self, node: str) -> bool:
        """Whether it may be a child of the cause, and cannot be a parent."""
        cause = self.contrast.cause
        if node not in self.window.timeless and self.window.lag(node) != self.window.lag(cause):
            return self.window.lag(node) < self.window.lag(cause)
        return self._allows(cause, node) and not self._allows(node, cause)

    def replicate(
        self, rows: CodedTable, settings: Settings, workers: Workers, random: np.random.Generator
    ) -> Replicate:
        cause, outcome = self.contrast.cause, self.contrast.outcome
        step = relearn(rows, settings, self.constraints, workers, random)
        pattern = equivalence_class(step, self.constraints.fixes)
        best, drawn = map(self.window.unrolled, (step, random_member(step, pattern.undirected, random)))
        undecided = self.window.repeated(pattern.undirected)
        deciding = deciding_edges(best, undecided, cause, outcome)
        is_adjacent = outcome in (*best.parents(cause), *best.children(cause))
        if deciding and not is_adjacent:  # the member that the search met first must not make the effect 0
            best = self.window.unrolled(representative(pattern, step.nodes, [self.window.variable(cause)]))

        def leads_back(edges: Iterable[Edge]) -> bool:
            children: dict[str, list[str]] = {node: [] for node in best.nodes}
            for parent, child in edges:
                children[parent].append(child)
            return cause in reached(children, [outcome])

        roles = self._cautious_roles(best)
        return Replicate(
            roles,
            self._cautious_roles(drawn),
            outcome in reached(drawn._children, [cause]),
            deciding,
            leads_back([*best.edges, *undecided, *((b, a) for a, b in undecided)]),
            leads_back(self.window.repeated(edge for edge in step.edges if self.constraints.fixes(*edge))),
            is_adjacent,
            roles.parents.intersection(best.parents(cause)),
            frozenset(filter(self._may_turn, roles.mediators.intersection(best.children(cause)))),
        )

    def _may_turn(self, child: str) -> bool:
        edge = self.window.in_one_step(self.contrast.cause, child)
        return edge is not None and not self.constraints.fixes(*edge)

    def _allows(self, parent: str, child: str) -> bool:
        edge = self.window.in_one_step(parent, child)
        return edge is not None and self.constraints.allows(*edge)

    def _cautious_roles(self, dag: DAG) -> Roles:
        """A learned DAG lacks its weak edges. So the cause is taken to act on the outcome, and on all that is
        known to follow it. Its own parents are held fixed too, in case they act weakly on the outcome:
        Belloni, Chernozhukov and Hansen, "Inference on treatment effects after selection" (2014).
        """
        ends = self.contrast.cause, self.contrast.outcome
        later = set(filter(self.follows_cause, dag.nodes)) - reached(dag._parents, ends[:1])
        below = reached(dag._children, [*ends, *later])
        return _roles(dag, below & reached(dag._parents, ends), below, ends)


def pooled_readings(found: Sequence[Replicate], by: Collection[str]) -> list[Readings | None]:
    """A replicate holds fixed all that many replicates do, but for what its own DAG puts below the cause.

    Whether a third variable is a common cause or lies on the way may hang on one weak edge, or on nothing.
    Where the two ends have an edge of their own and the replicates differ, it is taken for a common cause.
    """

    def common(names: Iterable[frozenset[str]], share: float) -> frozenset[str]:
        counts = Counter(name for own in names for name in own)
        return frozenset(name for name, count in counts.items() if count >= share * len(found))

    pool = common((own.best.parents | own.drawn.parents for own in found), _POOLED_SHARE)
    likely = common((own.causes for own in found if own.is_adjacent), _CONFOUNDER_SHARE)
    possible = common((own.causes | own.passers for own in found), _POOLED_SHARE)

    def adjustment(roles: Roles, held: frozenset[str] = frozenset()) -> Adjustment:
        return Adjustment((pool - roles.below).union(held, by), roles.mediators - held)

    return [
        None
        if own.must_lead
        else Readings(adjustment(own.best, likely), adjustment(own.drawn), adjustment(own.best, possible))
        for own in found
    ]


def _roles(dag: DAG, between: set[str], below: set[str], ends: tuple[str, str]) -> Roles:
    parents = frozenset(parent for node in between for parent in dag.parents(node))
    return Roles(parents - below, frozenset(between).difference(ends), frozenset(below))
