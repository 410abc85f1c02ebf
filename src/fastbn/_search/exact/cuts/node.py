"""The work at one node of the tree: rounds of cuts, and then a choice of what to branch on.

A visit changes nothing that others read, and leaves its findings for the tree to collect. So visits run side
by side, with the same result on any number of threads.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import call

import numpy as np
from numpy.typing import NDArray

from fastbn._runtime.workers import Workers
from fastbn._scores.parent_sets.sets import Ints
from fastbn._search import tuning
from fastbn._search.exact.cuts import branching
from fastbn._search.exact.cuts.branching import Gains, Key, Rise
from fastbn._search.exact.cuts.inequalities import Inequalities, Inequality
from fastbn._search.exact.cuts.modular import modular_cuts
from fastbn._search.exact.cuts.relaxation import Losses, Relaxation, Solution
from fastbn._search.exact.cuts.separation import Separator

_MOST_SOLVES = 1000  # at one node, so that no numerical cycle can hold it for ever


@dataclass(frozen=True)
class Node:
    """A part of the DAGs, and where its parent's programme ended."""

    loss: float  # none of them loses less, unless it reaches the cutoff
    decisions: Mapping[Key, bool]
    allowed: NDArray[np.uint8]  # a bit for each set
    basic: Ints
    tight: NDArray[np.uint64]  # the rows' digests
    columns: Ints
    last: Rise | None = None  # the last decision, with the parent's value as its loss

    @property
    def bytes(self) -> int:
        """Its sibling shares the arrays."""
        arrays = (self.allowed, self.basic, self.tight, self.columns)
        return 1000 + 50 * len(self.decisions) + sum(array.nbytes for array in arrays)


@dataclass(frozen=True)
class RoundStart:
    """What the tree knows as a round begins."""

    cutoff: float  # the loss from which a DAG is of no interest
    recent: list[Inequality]
    gains: Gains
    most_rows: int  # that a programme has the memory for


@dataclass
class Findings:
    rows: list[Inequality] = field(default_factory=list)  # those in use
    orders: list[list[int]] = field(default_factory=list)  # from which to look for a better DAG
    rises: list[Rise] = field(default_factory=list)
    children: list[Node] | None = None  # set as the visit ends


class Visit:
    def __init__(
        self,
        node: Node,
        losses: Losses,
        is_live: NDArray[np.bool_],
        pool: Mapping[int, Inequality],
        seed: int,
        workers: Workers,
    ) -> None:
        """Only the sets that are `is_live` are of use to any node."""
        self._node, self._workers, self._seed = node, workers, seed << 16
        is_allowed = np.unpackbits(node.allowed, count=len(is_live)).view(bool) & is_live
        maker = self._maker = Inequalities(losses.sets)
        held = []
        for key, value in node.decisions.items():
            if value and key[0] >= 0:
                held.append(branching.row_of(key, maker))
        if node.last is not None:
            key, value = node.last.key, node.last.value
            is_counted = maker.coefficients(branching.row_of(key, maker)).view(bool)
            if not value:
                is_allowed &= ~is_counted
            elif key[0] < 0:
                is_allowed &= is_counted | (losses.sets.children != key[2])
        self._lp = Relaxation(losses, is_allowed, held, workers.flag)
        tight = [pool[digest] for digest in node.tight.tolist() if digest in pool]
        self._lp.start_from(node.basic, tight, node.columns)
        self._separator = Separator(losses.sets, seed)
        self._values: list[float] = []  # the loss after each round of cuts
        self._other_cycles = 0.0
        self.loss, self.solves = node.loss, 0
        self.best: Solution | None = None  # the one with the highest bound

    @property
    def cycles(self) -> float:
        return self._lp.cycles + self._maker.steps + 10 * self._separator.steps + self._other_cycles

    def advance(self, known: RoundStart, cycles: float) -> Findings:
        """Work for about so many cycles, or to the end."""
        found, until = Findings(), self.cycles + cycles
        while found.children is None and not self._workers.stopped:
            self._step(known, found)
            if self.cycles >= until:
                break
        found.rows = self._lp.rows
        return found

    def _step(self, known: RoundStart, found: Findings) -> None:
        if (gap := known.cutoff - self.loss) > 0:
            solution = self._lp.solve(known.cutoff, gap)
            self.solves += 1
            self.loss = max(self.loss, solution.bound)
            if self.best is None or solution.bound > self.best.bound:
                self.best = solution
        if self.loss >= known.cutoff:
            self._record(known.cutoff, found)
            found.children = []
        elif not self._strengthen(solution, gap, known, found):
            found.children = self._branch(solution, known, found)

    def _strengthen(self, solution: Solution, last_gap: float, known: RoundStart, found: Findings) -> bool:
        """Add sets and cuts. False when there are none, or they have stopped paying."""
        gap, is_root = known.cutoff - solution.value, not self._node.decisions
        is_priced = solution.is_feasible and solution.value - solution.bound < 0.05 * gap
        if is_priced:
            self._record(solution.value, found)
            self._values.append(solution.value)
        if self.solves > _MOST_SOLVES:
            return False
        is_whole = bool(solution.weights.min(initial=1) > 1 - 1e-6)
        if is_whole or (is_root and self.solves % 8 == 0):
            found.orders.append(self._lp.inequalities.rounded_order(solution.columns, solution.weights))
        window, least = tuning.TAILING_AT_ROOT if is_root else tuning.TAILING_BELOW
        recent = self._values[-1 - window :]
        if is_priced and not is_whole and len(recent) > window and recent[-1] - recent[0] < least * gap:
            return False
        has_sets = self._lp.renew(solution, solution.is_feasible and solution.value - solution.bound < gap)
        cuts = self._cuts(solution, known) if solution.is_feasible and gap > 0 else []
        # A smaller gap is solved with less noise, which may be all that holds the bound back.
        is_closing = known.cutoff - self.loss < last_gap / 2
        return bool(self._lp.add_rows(cuts) or has_sets or is_closing)

    def _record(self, value: float, found: Findings) -> None:
        """Say, once, what the node's last decision did."""
        if (last := self._node.last) is not None and not self._values:
            found.rises.append(last._replace(loss=value - last.loss))

    def _cuts(self, solution: Solution, known: RoundStart) -> list[Inequality]:
        n, rows, point = self._lp.sets.variables, self._lp.rows, (solution.columns, solution.weights)
        most = min(max(tuning.CUTS, n), (known.most_rows - len(rows)) // 2)
        if most <= 0:
            return []
        digests = {row.digest for row in rows}
        rows += [row for row in known.recent if row.digest not in digests]
        may_round = solution.value - solution.bound < known.cutoff - solution.value
        found: dict[str, list[Inequality]] = {}

        def reuse() -> None:
            found["stored"], tight = self._lp.inequalities.broken_and_tight(rows, *point)
            found["rounded"] = self._rounded(tight, solution, 1 + most // 5) if may_round else []

        def search() -> None:
            found["clusters"] = self._clusters(solution, most)

        if self._node.decisions:  # the other nodes keep the threads busy
            reuse()
            search()
        else:
            self._workers.map(call, [reuse, search])
        cuts = list({row.digest: row for row in found["stored"][:most] + found["clusters"]}.values())
        return self._maker.broken_and_tight(cuts, *point)[0][:most] + found["rounded"]

    def _clusters(self, solution: Solution, most: int) -> list[Inequality]:
        peels = min(self._lp.sets.variables, tuning.PEELS)
        found = self._separator.broken(solution.columns, solution.weights, 3, peels, self._workers.flag)
        found.sort(key=lambda own: -own[0] / math.sqrt(len(own[2])))
        return [self._maker.cluster(k, own) for _, k, own in found[:most] if not self._workers.stopped]

    def _rounded(self, tight: list[Inequality], solution: Solution, wanted: int) -> list[Inequality]:
        """About so many mod-p cuts. A few in every round close the gap sooner than many at once."""
        maker, point = self._lp.inequalities, (solution.columns, solution.weights)
        rounded: list[Inequality] = []
        for p, light in tuning.ROUNDINGS:
            if len(rounded) < wanted and not self._workers.stopped:
                rounded += modular_cuts(
                    maker, tight, *point, p, light, 1 + wanted // 3, self._seed + self.solves
                )
        return rounded

    def _branch(self, solution: Solution, known: RoundStart, found: Findings) -> list[Node]:
        lp, node, gap = self._lp, self._node, known.cutoff - self.loss
        found.orders.append(lp.inequalities.rounded_order(solution.columns, solution.weights))
        if weights := branching.fractions(lp.sets, solution, node.decisions):
            untried = (own for own in weights.items() if own[0] not in known.gains)
            tried = dict(islice(untried, tuning.TRIALS * (1 if node.decisions else 4)))
            rises, cycles = branching.try_out(tried, lp, solution.value, gap, self._workers)
            self._other_cycles += cycles + tuning.CYCLES_PER_SOLVE
            found.rises += rises
            new = Gains(rises)
            key = max(
                (key for key in weights if key in new or key in known.gains),
                key=lambda key: (new if key in new else known.gains).merit(key, weights[key], gap),
            )
        elif (edge := branching.any_open_edge(lp)) is not None:
            key = edge
        else:  # no variable has a choice left
            allowed = np.flatnonzero(lp.is_allowed).astype(np.int32)
            found.orders.append(lp.inequalities.rounded_order(allowed, np.ones(len(allowed))))
            return []
        basic, tight, columns = lp.basis()
        digests = np.array([row.digest for row in tight], np.uint64)
        shared = Node(self.loss, {}, np.packbits(lp.is_allowed), basic, digests, columns)
        lasts = (Rise(key, value, weights.get(key, 0.5), solution.value) for value in (True, False))
        return [replace(shared, decisions={**node.decisions, key: last.value}, last=last) for last in lasts]
