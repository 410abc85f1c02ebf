"""What each method does with a table: how long to search, what to count and which proofs to try.

Choices rest on modelled work and never on the clock, so they repeat unless the time limit ends the run.
"""

import math
from contextlib import suppress

import numpy as np

from fastbn._graph.dag import DAG
from fastbn._learning.exhaustive import score_every_dag
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import size_text
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.forecast import families_by_size, level_cycles
from fastbn._scores.counting.lattice import lattice_bytes, lattice_cycles, lattice_parent_sets
from fastbn._scores.counting.levels import LevelCounter
from fastbn._scores.parent_sets.sets import ParentSets, TooManySets
from fastbn._search.exact.engines import SURE_VARIABLES
from fastbn._search.exact.proof import CYCLES_PER_SECOND, Budget, slack
from fastbn._search.exact.prover import Prover
from fastbn._search.incumbent import Incumbent
from fastbn._search.orders.growth import Growth
from fastbn._search.orders.search import BRIEF, FULL, OrderSearch, order_of

_SHARE_FOR_COUNTING = 0.5  # of the time limit
_SHARE_FOR_CAPS = 0.04  # what is spent on proofs under a cap of our own, when they are not the main aim
_BYTES_PER_FAMILY = 60
_TINY_CYCLES = 1e7
_PATIENT_CYCLES = 500 * CYCLES_PER_SECOND  # stands in for a time limit that is longer, or absent


class Driver:
    """`incumbent()` is valid at every moment, so `run` can be cut off."""

    def __init__(self, counter: Counter, choices: Choices, settings: Settings, workers: Workers) -> None:
        self.counter, self.choices, self.settings, self.workers = counter, choices, settings, workers
        self._incumbent = Incumbent(choices.required)
        self._memory = settings.memory
        self._stage = "preparing"
        self._search: OrderSearch | None = None
        self._has_pairs = choices.max_parents < 2
        self._prover: Prover | None = None
        self._cap: int | None = None  # our own, on the prover's parent sets
        self._is_auto = settings.method == "auto"
        self._allowance = settings.seconds * CYCLES_PER_SECOND
        self._bytes_needed = 0.0

    def incumbent(self) -> Incumbent:
        found = self._incumbent
        margin = self.counter.scorer.tolerance * len(found.parents)
        if self._search is not None and not found.optimal:
            found.offer(self._search.parents, self._search.score, margin)
        if (prover := self._prover) is not None:
            is_final = prover.is_closed and self._cap is None
            found.offer(prover.parents, prover.score, -margin if is_final else margin)
            if self._cap is None:
                found.optimal = is_final
                found.bound_by(prover.bound)
            elif prover.is_closed:
                found.proved_max_parents = self._cap
        return found

    def status(self) -> str:
        scores = [part.score for part in (self._incumbent, self._search, self._prover) if part is not None]
        best = f"; best {self.counter.score.title} {max(scores):,.2f}" if max(scores) > -math.inf else ""
        gap = "" if self._prover is None else f"; gap {max(self._prover.bound - max(scores), 0):,.2f}"
        return self._stage + best + gap

    def run(self) -> None:
        if self.settings.method == "exhaustive":
            self._incumbent = score_every_dag(self.counter, self.choices, self.workers)
            return
        if self.settings.method != "search" and self._is_tiny():
            with suppress(TooManySets):
                self._prove_by_lattice(Budget(self.workers, self._memory))
            if self.incumbent().optimal:
                return
        self.search(FULL if self.settings.method == "search" else BRIEF)
        if self.settings.method == "search" or self.workers.stopped:
            return
        try:
            self._count_and_prove()
        except TooManySets as error:
            self._bytes_needed = error.bytes_needed
        if self.incumbent().optimal or self.workers.stopped:
            return
        found = self.incumbent()
        within = slack(self.counter.scorer.tolerance)
        if found.upper_bound is not None and found.upper_bound <= found.score + within:
            found.optimal = True  # the network fits the table as well as any could
            return
        if self._bytes_needed:
            advice = (
                f"A proof would need at least {size_text(self._bytes_needed)} of memory, but the limit is "
                f"{size_text(self.settings.memory)}. Raise memory_limit, set max_parents or drop columns"
            )
            if not self._is_auto and self._allowance == math.inf:
                raise LimitError(f'{advice}; or use the method "search", which gives no proof.')
            self._incumbent.notes.append(f"{advice}.")
        self.search(FULL)

    def search(self, effort: float, start: DAG | None = None) -> None:
        """The first call lays out the table, and may start from a DAG that obeys the constraints."""
        if self._search is None:
            if (needed := self.counter.bytes_to_prepare) <= self._memory // 2:
                self._memory -= needed
                self.workers.run(lambda: self.counter.records.prepare(self.workers.flag))
            if self.workers.stopped:
                return
            known = self.choices.required if start is None else self.counter.parents_in(start)
            growth = self._growth = Growth(self.counter, self.choices, self.workers, self._memory // 2, known)
            self._search = OrderSearch(growth.pool, order_of(known), self.settings.seed, self.workers, growth)
        self._stage, self._prover = "searching", None
        for share in (0.05, 1) if effort == FULL else ():
            self._search.run(share * FULL)
            self._seed_pairs(self._search, self._growth)
        self._search.run(effort)

    def _seed_pairs(self, search: OrderSearch, growth: Growth) -> None:
        """Count every pair of parents, if that is cheap: no greedy step finds a pair that acts like XOR."""
        families = sum(math.comb(int(count), 2) for count in self.choices.optional.sum(axis=1))
        if self._has_pairs or level_cycles(self.counter, families, 2) > 3 * search.cycles * growth.cheapness:
            return
        self._has_pairs = True
        levels = LevelCounter(self.counter, self.choices, self.workers, has_bounds=False)
        if all(levels.propose(self._memory // 2) and levels.count() for _ in range(2)):
            with suppress(TooManySets):
                growth.add_pairs(levels.parent_sets(self._memory // 2))
            search.renew()

    def _count_and_prove(self) -> None:
        counter, choices, found = self.counter, self.choices, self.incumbent()
        self._stage = "counting"
        levels = LevelCounter(counter, choices, self.workers)
        if self.workers.stopped or self._search is None:
            return
        found.bound_by(levels.upper_bound())
        # A set dies against the best of its subsets, which lies between the child's first and its best.
        typical = (levels.first_scores + np.array(self._search.family_scores)) / 2
        families = families_by_size(counter, choices, (levels.ceilings - typical).tolist())
        costs = [level_cycles(counter, count, size + 1) for size, count in enumerate(families)]
        lattice_fits = lattice_bytes(counter, 2) <= self._memory
        by_lattice = lattice_fits and lattice_cycles(counter) < sum(costs)
        counting = lattice_cycles(counter) if by_lattice else sum(costs)
        most = _SHARE_FOR_COUNTING * min(self._allowance, math.inf if self._is_auto else _PATIENT_CYCLES)
        in_reach = counting <= most and (by_lattice or max(families) * _BYTES_PER_FAMILY <= 3 * self._memory)
        is_sure = sum(arity > 1 for arity in counter.arities) <= SURE_VARIABLES
        if not (in_reach and is_sure and counting < min(most / 10, 10 * CYCLES_PER_SECOND)):
            self.search(FULL)

        whole = Budget(
            self.workers, self._memory, self._allowance if self._is_auto else math.inf, self._is_auto
        )
        if by_lattice and (in_reach or self._allowance == math.inf):
            whole.cycles -= counting
            self._prove_by_lattice(whole)
            return
        aside = Budget(
            self.workers, self._memory, _SHARE_FOR_CAPS * min(self._allowance, _PATIENT_CYCLES), True
        )
        if in_reach:
            aside.cycles /= 4
            self._climb(levels, whole, None if is_sure or self._allowance == math.inf else aside)
        elif self._is_auto:
            self._climb(levels, aside, aside)
        else:
            self._climb(levels, whole, whole if self._allowance < math.inf else None)

    def _is_tiny(self) -> bool:
        """Whether the whole proof is quicker than a first search."""
        return lattice_cycles(self.counter) < _TINY_CYCLES and lattice_bytes(self.counter, 2) <= self._memory

    def _prove_by_lattice(self, budget: Budget) -> None:
        self._stage = "counting"
        if (sets := lattice_parent_sets(self.counter, self.choices, self.workers, self._memory)) is not None:
            self._prove(sets, None, budget)

    def _climb(self, levels: LevelCounter, budget: Budget, for_caps: Budget | None) -> None:
        """Count one more parent at a time. With `for_caps`, try a proof under each cap on the way."""
        while not levels.is_complete:
            self._stage, self._prover = f"counting sets of {levels.size + 1} parents", None
            affordable = budget.cycles / level_cycles(self.counter, 1, levels.size + 1)
            is_planned = levels.propose(self._memory, affordable)
            if levels.is_complete:
                break
            if levels.bytes_needed > self._memory and not self.workers.stopped:
                self._bytes_needed = levels.bytes_needed + self.settings.memory - self._memory
            if is_planned:
                budget.cycles -= level_cycles(self.counter, levels.proposals, levels.size + 1)
            is_counted = is_planned and levels.count()
            self._incumbent.bound_by(levels.upper_bound())
            if not is_counted:
                return
            if for_caps is not None and not levels.is_complete and not for_caps.is_spent:
                self._prove(levels.parent_sets(self._memory), levels.size, for_caps)
        self._prove(levels.parent_sets(self._memory), None, budget)

    def _prove(self, sets: ParentSets, cap: int | None, budget: Budget) -> None:
        found = self.incumbent()
        if cap is not None:
            if any(len(parents) > cap for parents in self.choices.required):
                return
            sets = sets.take(np.flatnonzero(sets.sizes <= cap))
        self._stage = "proving" if cap is None else f"proving for at most {cap} parents"
        self._prover, self._cap = None, cap
        self._prover = Prover(sets, order_of(found.parents), -math.inf if cap is None else found.score)
        self._prover.run(budget)
        self._bytes_needed = budget.bytes_needed if cap is None else self._bytes_needed
        self.incumbent()
