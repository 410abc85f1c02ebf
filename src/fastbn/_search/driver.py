"""Search and proof, over any source of family scores.

Choices rest on modelled work and never on the clock, so they repeat unless the time limit ends the run.
"""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from fastbn._graph.dag import DAG
from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import size_text
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.parent_sets.sets import ParentSets, TooManySets
from fastbn._scores.source import Levels, Source
from fastbn._search.exact.exhaustive import score_every_dag
from fastbn._search.exact.proof import Budget, Cluster, slack
from fastbn._search.exact.prover import Prover
from fastbn._search.incumbent import Incumbent
from fastbn._search.orders.search import order_of
from fastbn._search.orders.searches import Search, open_search
from fastbn._search.plan import Outlook, plan_proof, prefers_lattice
from fastbn._search.tuning import BRIEF, FULL, SHORT_SEARCH_CYCLES, TINY_CYCLES


class Driver:
    """`incumbent()` is valid at every moment, so the work can be cut off."""

    def __init__(self, source: Source, workers: Workers, memory: int, seed: int) -> None:
        self.source, self.workers, self._seed = source, workers, seed
        self._incumbent = Incumbent(source.start)
        self._limit = self._memory = memory
        self._stage = "preparing"
        self._search: Search | None = None
        self._prover: Prover | None = None
        self._cap: int | None = None  # our own, on the prover's parent sets
        self._capped_sets = 0  # how many there were, when a cap was last proved
        self._clusters: list[Cluster] = []  # whose cuts the last proof leant on
        self._bytes_needed = 0.0

    def incumbent(self) -> Incumbent:
        found = self._incumbent
        margin = self.source.tolerance * len(found.parents)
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
        """Called from the waiting thread, while the work goes on."""
        prover = self._prover
        scores = [part.score for part in (self._incumbent, self._search, prover) if part is not None]
        best = f"; best {self.source.title} {max(scores):,.2f}" if max(scores) > -math.inf else ""
        gap = "" if prover is None else f"; gap {max(prover.bound - max(scores), 0):,.2f}"
        return self._stage + best + gap

    def run(self, method: str, seconds: float) -> None:
        """One of the methods of `learn`. `seconds` is the time limit that the workers were given."""
        if self.source.stands_in:
            self.workers.flag[0] = 1
        elif method == "exhaustive":
            self._incumbent = score_every_dag(self.source, self.workers)
        elif method == "search":
            self.search(FULL)
        else:
            self.workers.run(lambda: self._search_and_prove(method == "auto", seconds))

    def quick(self) -> list[Parents]:
        """A good network in little time, for the calls that need many. If stopped, the best so far."""
        if prefers_lattice(self.source.lattice_cost(), SHORT_SEARCH_CYCLES, self._memory):
            self.source.prepare(self.workers, self._memory, is_brief=True)
            self.workers.run(lambda: self._prove_by_lattice(Budget(self.workers, self._memory)))
        else:
            self.search(BRIEF)
        return self.incumbent().parents

    def search(self, effort: float, start: DAG | None = None) -> None:
        """The first call prepares the source, and may start from a DAG that obeys the constraints."""
        source = self.source
        if self._search is None:
            self._memory -= source.prepare(self.workers, self._memory // 2)
            if self.workers.stopped:
                return
            known = source.start if start is None else source.parents_in(start)
            self._search = open_search(source, known, self._seed, self.workers, self._memory // 2)
        self._stage, self._prover = "searching", None
        self.workers.run(partial(self._search.run, effort))

    def every_set(self) -> ParentSets | int:
        """Every parent set that beats its subsets; or else, at a limit, the size that was reached."""
        self._memory -= self.source.prepare(self.workers, self._memory // 2)
        levels = self.source.levels(self.workers)
        outlook = Outlook.of(self.source, levels)
        if prefers_lattice(outlook.lattice, outlook.levels.cycles, self._memory):
            self._stage = "counting"
            return self.source.lattice(self.workers, self._memory) or 0
        is_complete = self._climb(levels, Budget(self.workers, self._memory), None)
        return levels.parent_sets(self._memory) if is_complete else levels.size

    def _search_and_prove(self, is_auto: bool, seconds: float) -> None:
        if isinstance(self.source, Levels):
            self._incumbent.bound_by(self.source.upper_bound())
        if prefers_lattice(self.source.lattice_cost(), TINY_CYCLES, self._memory):
            with suppress(TooManySets):
                self._prove_by_lattice(Budget(self.workers, self._memory))
            if self.incumbent().optimal:
                return
        self.search(BRIEF)
        try:
            self._count_and_prove(is_auto, seconds)
        except TooManySets as error:
            self._bytes_needed = error.bytes_needed
        found = self.incumbent()
        if found.optimal or self.workers.stopped:
            return
        if found.upper_bound is not None and found.upper_bound <= found.score + slack(self.source.tolerance):
            found.optimal = True  # the network fits the table as well as any could
            return
        if self._bytes_needed:
            advice = (
                f"A proof would need at least {size_text(self._bytes_needed)} of memory, but the limit is "
                f"{size_text(self._limit)}. Raise memory_limit, set max_parents or drop columns"
            )
            if not is_auto and seconds == math.inf:
                raise LimitError(f'{advice}; or use the method "search", which gives no proof.')
            found.notes.append(f"{advice}.")
        self.search(FULL)
        if not self._bytes_needed and not self.workers.stopped:
            found.notes.append(
                'A proof was not in reach in the time. A longer time_limit or the method "exact" would '
                "try for longer, and a low max_parents makes a proof far cheaper."
            )

    def _count_and_prove(self, is_auto: bool, seconds: float) -> None:
        if self.workers.stopped or self._search is None:
            return
        self._stage = "counting"
        levels = self.source.levels(self.workers)
        if self.workers.stopped:
            return
        self.incumbent().bound_by(levels.upper_bound())
        self._incumbent.start_score = math.fsum(self.source.family_scores(self.source.start))
        outlook = Outlook.of(self.source, levels, self._search.family_scores)
        plan = plan_proof(outlook, is_auto, seconds, self._memory)
        if plan.needs_full_search:
            self.search(FULL)
        budget = Budget(self.workers, self._memory, plan.cycles, plan.may_give_up)
        if plan.by_lattice:
            self._prove_by_lattice(budget)
            return
        for_caps = budget if plan.cap_cycles == "shared" else None
        if isinstance(plan.cap_cycles, float):
            for_caps = Budget(self.workers, self._memory, plan.cap_cycles, True)
        if self._climb(levels, budget, for_caps, plan.cheap_level):
            self._prove(levels.parent_sets(self._memory), None, budget)

    def _prove_by_lattice(self, budget: Budget) -> None:
        self._stage = "counting"
        if (sets := self.source.lattice(self.workers, self._memory)) is not None:
            self._prove(sets, None, budget)

    def _climb(self, levels: Levels, budget: Budget, for_caps: Budget | None, cheap: float = 0) -> bool:
        """Count a level at a time, and say whether all were.

        `for_caps` proves a cap before each level that is not `cheap`, and costs more than the last proof did.
        """
        proof_cycles = 0.0
        while not levels.is_complete and not self.workers.stopped:
            size = levels.size + 1
            self._stage = f"counting sets of {size} parents"
            is_planned = levels.propose(self._memory, budget.cycles / self.source.level_cycles(1, size))
            if levels.is_complete:
                break
            cycles = self.source.level_cycles(levels.proposals, size) if is_planned else math.inf
            budget.cycles -= cycles if is_planned else 0
            if for_caps is not None and levels.size and cycles > max(cheap, proof_cycles):
                proof_cycles = self._prove_cap(levels, for_caps) or proof_cycles
                self._stage = f"counting sets of {size} parents"
            is_counted = is_planned and not self.workers.stopped and levels.count()
            self._incumbent.bound_by(levels.upper_bound())
            if not is_counted:
                if levels.bytes_needed > self._memory and not self.workers.stopped:
                    self._bytes_needed = levels.bytes_needed + self._limit - self._memory
                if for_caps is not None and levels.size:
                    self._prove_cap(levels, for_caps)
                return False
        return levels.is_complete

    def _prove_cap(self, levels: Levels, budget: Budget) -> float:
        """Prove the levels so far, and return the cycles spent. With no new sets, the last proof holds."""
        cap, before = levels.size, budget.used
        if budget.is_spent or cap == self._cap or any(len(parents) > cap for parents in self.source.start):
            return 0
        sets = levels.parent_sets(self._memory)
        sets = sets.take(np.flatnonzero(sets.sizes <= cap))
        if self._incumbent.proved_max_parents is not None and len(sets) == self._capped_sets:
            self._incumbent.proved_max_parents = self._cap = cap
            return 0
        self._prove(sets, cap, budget)
        self._capped_sets = len(sets) if self._incumbent.proved_max_parents == cap else 0
        self._prover = None
        return budget.used - before

    def _prove(self, sets: ParentSets, cap: int | None, budget: Budget) -> None:
        if self.workers.stopped:
            return
        found = self.incumbent()
        self._stage = "proving" if cap is None else f"proving for at most {cap} parents"
        self._prover, self._cap = None, cap
        floor = -math.inf if cap is None else found.score
        self._prover = Prover(sets, order_of(found.parents), floor, self._clusters)
        self._prover.run(budget)
        self._clusters = self._prover.clusters
        self._bytes_needed = budget.bytes_needed if cap is None else self._bytes_needed
        self.incumbent()
