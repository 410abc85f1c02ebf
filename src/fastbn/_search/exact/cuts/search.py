"""Proof by branch and cut, after Bartlett and Cussens, "Integer linear programming for the Bayesian network
structure learning problem" (2017).

Nodes are taken best bound first, a fixed number at a time. The incumbent is usually optimal from the start,
so its gap to the root's bound rules out most parent sets for good.
"""

import heapq
import math
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.parent_sets.sets import Indices, ParentSets
from fastbn._search import tuning
from fastbn._search.exact.cuts.branching import Gains
from fastbn._search.exact.cuts.inequalities import Inequalities
from fastbn._search.exact.cuts.node import Findings, Node, RoundStart, Visit
from fastbn._search.exact.cuts.relaxation import Losses, Solution
from fastbn._search.exact.improver import Improver
from fastbn._search.exact.proof import Budget, Prices, Proof
from fastbn._search.orders.search import order_of


def bytes_to_start(sets: ParentSets) -> int:
    """With programmes of four rows for each variable."""
    inverses = 4 * tuning.NODES_AT_ONCE * 8 * (4 * sets.variables) ** 2
    return 200 * len(sets) + 40 * len(sets.members) + 100_000 * sets.variables + inverses


class BranchAndCut:
    """`step` is one short round, so the search can be put down and taken up at any time."""

    def __init__(self, proof: Proof, budget: Budget) -> None:
        self.proof, self.budget = proof, budget
        sets = proof.sets
        self._improver = Improver(proof, budget)
        self._improver.start_from(
            order_of([sets.parents(index) for index in proof.chosen]), 10 * sets.variables
        )
        self._losses, self._gains = Losses(sets), Gains()
        maker = Inequalities(sets)
        carried = [maker.cluster(k, members) for members, k in proof.clusters if not budget.workers.stopped]
        self._pool = {row.digest: row for row in carried}  # the last used last
        best = maker.cheapest(self._losses.of_sets, tuning.COLUMNS)
        columns = np.concatenate([best, sets.first[1:] - 1, proof.chosen]).astype(np.int32)
        everything = np.packbits(np.ones(len(sets), bool))
        root = Node(0.0, {}, everything, sets.first[:-1].astype(np.int32), np.zeros(0, np.uint64), columns)
        self._open = [(0.0, 0, root)]
        self._visits: list[Visit] = []
        self._root: Solution | None = None
        self._made, self._pool_bytes = 0, sum(row.bytes for row in self._pool.values())
        self._open_bytes = root.bytes
        self._finished_cycles = self._reported = 0.0
        self.nodes = 0

    @property
    def cycles(self) -> float:
        return self._finished_cycles + self._improver.cycles + sum(visit.cycles for visit in self._visits)

    @property
    def can_step(self) -> bool:
        return self._open_bytes < self.budget.memory / 4

    @property
    def _cutoff(self) -> float:
        """The loss from which a DAG is of no interest."""
        return self._losses.top - self.proof.target - self.proof.slack / 2

    @property
    def root_gap(self) -> float:
        return self._cutoff - (0 if self._root is None else self._root.bound)

    def survivors(self) -> Indices:
        """The sets that a better DAG could still use, and the incumbent's."""
        is_kept = self._is_live()
        is_kept[self.proof.chosen] = True
        return np.flatnonzero(is_kept)

    def prices(self) -> Prices:
        """Those of the root, on the survivors."""
        kept, root = self.survivors(), self._root
        if root is None:
            return Prices(kept, self._losses.top, self._losses.of_sets[kept], [])
        clusters = [
            (row.variables, row.k, multiplier)
            for row, multiplier in zip(root.rows, root.multipliers.tolist(), strict=True)
            if row.k
        ]
        return Prices(kept, self._losses.top - root.bound, root.extra[kept], clusters)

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
        workers, is_live, memory = self.budget.workers, self._is_live(), self.budget.memory
        tasks: list[Visit | tuple[Node, int]] = [*self._visits]
        while self._open and len(tasks) < tuning.NODES_AT_ONCE:
            _, number, node = heapq.heappop(self._open)
            self._open_bytes -= node.bytes
            self.nodes += 1
            tasks.append((node, number))
        # A quarter of the memory is for the inverses of bases, and as much for the copies that trials take.
        most_rows = math.isqrt(memory // 4 // tuning.NODES_AT_ONCE // 8) - self.proof.sets.variables
        recent = list(
            islice(
                reversed(self._pool.values()),
                tuning.ROWS_CHECKED * max(self.proof.sets.variables, tuning.CUTS),
            )
        )
        known = RoundStart(self._cutoff, recent, self._gains, most_rows)

        def work(task: Visit | tuple[Node, int]) -> tuple[Visit, Findings]:
            if not isinstance(task, Visit):
                task = Visit(task[0], self._losses, is_live, self._pool, task[1], workers)
            return task, task.advance(known, tuning.ROUND_CYCLES if self.nodes > 1 else 0)

        self._visits = []
        for visit, found in workers.map(work, tasks):
            self._collect(visit, found)
        losses = [visit.loss for visit in self._visits] + [loss for loss, _, _ in self._open[:1]]
        self.proof.tighten(
            max(self._losses.top - min(losses, default=math.inf), self.proof.target + self.proof.slack / 2)
        )

    def _is_live(self) -> NDArray[np.bool_]:
        least = self._losses.of_sets if self._root is None else self._root.bound + self._root.extra
        return least <= self._cutoff + self.proof.slack

    def _collect(self, visit: Visit, found: Findings) -> None:
        if self.nodes == 1:
            self._root = visit.best
            self.proof.clusters = [(row.variables, row.k) for row in found.rows if row.k]
        for order in found.orders:
            self._improver.start_from(order)
        self._gains.record(found.rises)
        for row in found.rows:
            if self._pool.pop(row.digest, None) is None:
                self._pool_bytes += row.bytes
            self._pool[row.digest] = row
        while self._pool_bytes > self.budget.memory / 8:
            self._pool_bytes -= self._pool.pop(next(iter(self._pool))).bytes
        if found.children is None:
            self._visits.append(visit)
            return
        self._finished_cycles += visit.cycles
        for child in found.children:
            self._made += 1
            self._open_bytes += child.bytes
            heapq.heappush(self._open, (child.loss, self._made, child))
