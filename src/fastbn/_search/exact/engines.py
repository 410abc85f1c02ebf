"""The two exact engines take turns, since neither wins everywhere.

The subset search is limited by the number of variables, and branch and cut by the number of parent sets
and by how tightly they are knit. Each gains from the other's incumbent, and the subset search from the
sets that reduced costs rule out.
"""

import math
from bisect import bisect_left
from functools import partial
from typing import TYPE_CHECKING

from fastbn._search.exact.proof import Budget, Proof
from fastbn._search.exact.subsets import search as subsets
from fastbn._search.plan import head_start, subset_favour
from fastbn._search.tuning import CYCLES_PER_SECOND, HEAD_START, LARGE_VARIABLES, SURE_VARIABLES, TRIAL_SHARE

if TYPE_CHECKING:
    from fastbn._search.exact.cuts.search import BranchAndCut


def solve(proof: Proof, budget: Budget) -> None:
    """Work on the proof until it is closed or the budget is spent."""
    n = proof.sets.variables
    by_subsets = subsets.SubsetSearch(proof, budget) if n <= subsets.MOST_VARIABLES else None
    by_cuts: BranchAndCut | None = None
    course = _Course(budget.cycles)
    on_subsets, on_cuts = HEAD_START - head_start(len(proof.sets)), 0.0
    is_at_root = True
    while not proof.is_closed and not budget.is_spent:
        if by_subsets is not None and not (by_subsets.can_step and by_subsets.next.cycles <= budget.cycles):
            if by_subsets.next.bytes > budget.memory:
                budget.bytes_needed = by_subsets.next.bytes
            by_subsets = None
        favour = subset_favour(n, len(proof.sets), is_at_root)
        due = math.inf if by_subsets is None else (on_subsets + by_subsets.next.cycles - HEAD_START) / favour
        if by_subsets is not None and due <= on_cuts:
            on_subsets += by_subsets.next.cycles
            budget.spend(by_subsets.next.cycles)
            by_subsets.step()
        else:
            from fastbn._search.exact.cuts import search as cuts

            if by_cuts is None and cuts.bytes_to_start(proof.sets) <= budget.memory:
                by_cuts = budget.workers.run(partial(cuts.BranchAndCut, proof, budget))
            if by_cuts is None or not by_cuts.can_step:
                if by_subsets is None:
                    budget.bytes_needed = max(
                        budget.bytes_needed, cuts.bytes_to_start(proof.sets), 2 * budget.memory
                    )
                    return
                on_cuts = math.inf
                continue
            spent = by_cuts.advance(min(due - on_cuts, budget.cycles, CYCLES_PER_SECOND / 5))
            on_cuts += spent
            budget.spend(spent)
            kept, is_at_root = by_cuts.survivors(), is_at_root and by_cuts.nodes < 2
            if by_subsets is not None and len(kept) < (0.3 if is_at_root else 0.6) * len(by_subsets.sets):
                by_subsets, is_at_root = subsets.SubsetSearch(proof, budget, kept), False
                on_subsets, on_cuts = 0.0 if n <= LARGE_VARIABLES else HEAD_START, 0.0
        if (
            budget.may_give_up
            and n > SURE_VARIABLES
            and course.is_hopeless(budget.cycles, proof.bound - proof.target)
        ):
            return


class _Course:
    """Gaps tend to close by about the same amount each time that the work doubles."""

    def __init__(self, cycles: float) -> None:
        self._whole = cycles
        self._spent: list[float] = []
        self._gaps: list[float] = []

    def is_hopeless(self, cycles_left: float, gap: float) -> bool:
        if self._whole == math.inf:
            return False
        spent = self._whole - cycles_left
        self._spent.append(spent)
        self._gaps.append(gap)
        if spent < max(TRIAL_SHARE * self._whole, CYCLES_PER_SECOND):
            return False
        closed = self._gaps[max(bisect_left(self._spent, spent / 2) - 1, 0)] - gap
        return 2 * closed * math.log2(self._whole / spent) < gap
