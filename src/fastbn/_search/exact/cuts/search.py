"""Proof by branch and cut, after Bartlett and Cussens, "Integer linear programming for the Bayesian network
structure learning problem" (2017).

Nodes are taken best bound first. The incumbent is usually optimal from the start, so its gap to the root's
bound rules out most parent sets for good.
"""

import heapq
import math
from dataclasses import dataclass, field

import numpy as np

from fastbn._scores.parent_sets.sets import Indices, Ints, ParentSets
from fastbn._search.exact.cuts.branching import Brancher
from fastbn._search.exact.cuts.inequalities import Inequalities
from fastbn._search.exact.cuts.modular import modular_cuts
from fastbn._search.exact.cuts.relaxation import Relaxation, Solution
from fastbn._search.exact.cuts.separation import Separator
from fastbn._search.exact.improver import Improver
from fastbn._search.exact.proof import Budget, Proof
from fastbn._search.orders.search import order_of
from fastbn._search.tuning import ROUNDINGS, ROWS_REMEMBERED, TAILING_AT_ROOT, TAILING_BELOW

_MOST_SOLVES = 1000  # at one node, so that no numerical cycle can hold it for ever
_BYTES_PER_NODE = 4000


@dataclass(order=True)
class _Node:
    loss: float  # no DAG below this node loses less
    number: int
    decisions: dict[int, bool] = field(compare=False)
    rows: Ints = field(compare=False)  # what the parent's solution rested on
    columns: Ints = field(compare=False)
    weight: float = field(compare=False, default=0.5)  # of the last row decided, before it was
    parent_value: float = field(compare=False, default=0.0)
    values: list[float] = field(compare=False, default_factory=list)  # the loss after each round of cuts
    solves: int = field(compare=False, default=0)


def bytes_to_start(sets: ParentSets) -> int:
    return 200 * len(sets) + 40 * len(sets.members) + 100_000 * sets.variables


class BranchAndCut:
    """`step` solves one LP, so the search can be put down and taken up at any time."""

    def __init__(self, proof: Proof, budget: Budget) -> None:
        self.proof, self.budget = proof, budget
        sets = proof.sets
        self._improver = Improver(proof, budget)
        self._improver.start_from(
            order_of([sets.parents(index) for index in proof.chosen]), 10 * sets.variables
        )
        self._store = Inequalities(sets)
        self._separator = Separator(sets)
        self._lp = Relaxation(sets, self._store)
        self._brancher = Brancher(self._lp, budget.workers)
        columns = np.concatenate([sets.first[:-1], sets.first[1:] - 1, proof.chosen]).astype(np.int32)
        self._open = [_Node(0.0, 0, {}, np.zeros(0, dtype=np.int32), columns)]
        self._node: _Node | None = None
        self._root: Solution | None = None
        self._branched: set[int] = set()
        self._solves = self._forgotten_at = 0
        self._reported = 0.0
        self.nodes = 0

    @property
    def cycles(self) -> float:
        return self._lp.cycles + self._store.steps + 10 * self._separator.steps + self._improver.cycles

    @property
    def can_step(self) -> bool:
        return len(self._open) * (_BYTES_PER_NODE + 20 * self.proof.sets.variables) < self.budget.memory / 2

    @property
    def _cutoff(self) -> float:
        """The loss from which a DAG is of no interest."""
        return self._lp.top - self.proof.target - self.proof.slack / 2

    def survivors(self) -> Indices:
        """The sets that a better DAG could still use, and the incumbent's."""
        if self._root is None:
            return np.arange(len(self.proof.sets))
        is_kept = self._root.bound + self._root.extra <= self._cutoff + self.proof.slack
        is_kept[self.proof.chosen] = True
        return np.flatnonzero(is_kept)

    def advance(self, cycles: float) -> float:
        """Take steps worth about `cycles`, and return what they cost."""

        def work() -> None:
            while not self.proof.is_closed and not self.budget.workers.stopped and self.can_step:
                self.step()
                if self.cycles - self._reported >= cycles:
                    break

        self.budget.workers.run(work)
        spent, self._reported = self.cycles - self._reported, self.cycles
        return spent

    def step(self) -> None:
        if self._node is None:
            self._node = heapq.heappop(self._open)
            self._enter(self._node)
        node = self._node
        if (solution := self._lp.solve()) is not None:
            self._solves += 1
            node.loss = max(node.loss, solution.bound)
            if not node.decisions and (self._root is None or solution.bound > self._root.bound):
                self._root = solution
            if node.loss >= self._cutoff or not self._strengthen(node, solution):
                self._leave(node, solution)
                self._node = None
        losses = [waiting.loss for waiting in (self._node, *self._open[:1]) if waiting is not None]
        self.proof.tighten(
            max(self._lp.top - min(losses, default=math.inf), self.proof.target + self.proof.slack / 2)
        )

    def _enter(self, node: _Node) -> None:
        self.nodes += 1
        if self._root is not None:
            self._lp.losses[self._root.bound + self._root.extra > self._cutoff + self.proof.slack] = np.inf
        self._lp.decide(node.decisions)
        self._lp.add_rows(node.rows.tolist())
        self._lp.add_columns(node.columns)

    def _strengthen(self, node: _Node, solution: Solution) -> bool:
        """Add sets and cuts. False when there are none, or they have stopped paying."""
        lp = self._lp
        gap = self._cutoff - solution.value
        is_priced = solution.value - solution.bound < 0.05 * gap
        window, least = TAILING_BELOW if node.decisions else TAILING_AT_ROOT
        if is_priced:
            self._record(node, solution.value)
            node.values.append(solution.value)
        node.solves += 1
        if node.solves > _MOST_SOLVES:
            return False
        is_whole = bool(solution.weights.min(initial=1) > 1 - 1e-6)
        if is_whole or (not node.decisions and self._solves % 8 == 0):
            self._improver.start_from(self._store.rounded_order(solution.columns, solution.weights))
        recent = node.values[-1 - window :]
        if is_priced and not is_whole and len(recent) > window and recent[-1] - recent[0] < least * gap:
            return False
        cuts = self._cuts(solution, is_priced) if gap > 0 else []
        lp.tidy(solution)
        return bool(lp.add_promising(solution) + lp.add_rows(cuts))

    def _record(self, node: _Node, value: float) -> None:
        """Tell the brancher, once, what the node's last decision did."""
        if node.decisions and not node.values:
            row, side = next(reversed(node.decisions.items()))
            self._brancher.record(row, side, node.weight, value - node.parent_value)

    def _cuts(self, solution: Solution, may_round: bool) -> list[int]:
        store, n = self._store, self.proof.sets.variables
        columns, weights = solution.columns, solution.weights
        most = max(40, n)
        if store.bytes > self.budget.memory / 4 or len(store) > self._forgotten_at + ROWS_REMEMBERED:
            store.forget(set(range(len(store))) - set(self._lp.rows) - self._branched)
            self._forgotten_at = len(store)
        clusters = self._separator.broken(columns, weights, 3, min(n, 16), self.budget.workers.flag)
        clusters.sort(key=lambda found: -found[0] / math.sqrt(len(found[2])))
        for _, k, members in clusters[:most]:
            store.cluster(k, members)
        cuts = [number for _, number in sorted(store.broken(columns, weights), reverse=True)[:most]]
        if may_round and len(cuts) < most // 4:
            for p, light in ROUNDINGS:
                if len(cuts) < most // 3:
                    cuts += modular_cuts(
                        store, range(len(store)), columns, weights, p, light, most // 3, self._solves
                    )
        return cuts

    def _leave(self, node: _Node, solution: Solution) -> None:
        if node.loss < self._cutoff:
            self._improver.start_from(self._store.rounded_order(solution.columns, solution.weights))
        if node.loss >= self._cutoff:
            self._record(node, self._cutoff)
            return
        choice = self._brancher.choose(solution, node.decisions, self._cutoff - node.loss)
        if choice is None:
            allowed = self._lp.allowed()
            self._improver.start_from(self._store.rounded_order(allowed, np.ones(len(allowed))))
            return
        row, weight = choice
        self._branched.add(row)
        rows = np.array(solution.rows, dtype=np.int32)
        for value in (True, False):
            number, decisions = 2 * self.nodes + value, {**node.decisions, row: value}
            child = _Node(node.loss, number, decisions, rows, solution.columns, weight, solution.value)
            heapq.heappush(self._open, child)
