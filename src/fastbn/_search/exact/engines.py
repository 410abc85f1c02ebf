"""The two exact engines take turns, since neither wins everywhere.

The subset search is limited by the number of variables, and branch and cut by the number of parent sets
and by how tightly they are knit. Each gains from the other's incumbent, and the subset search from the
prices at the root of branch and cut.
"""

import math
from bisect import bisect_left
from functools import partial

from fastbn._search import tuning
from fastbn._search.exact.proof import Budget, Proof
from fastbn._search.exact.subsets import search as subsets
from fastbn._search.plan import head_start, subset_favour


def solve(proof: Proof, budget: Budget) -> None:
    """Work on the proof until it is closed or the budget is spent."""
    n = proof.sets.variables
    if proof.is_closed:  # from the start; but a simpler network may tie with this one
        may_tie = proof.score >= proof.floor and proof.chosen != proof.sets.first[:-1].tolist()
        if may_tie and n <= tuning.NEVER_SPLIT and (once := subsets.SubsetSearch(proof, budget)).can_step:
            budget.spend(once.step())
        return
    by_subsets = subsets.SubsetSearch(proof, budget) if n <= subsets.MOST_VARIABLES else None
    by_cuts = None
    course = _Course(budget.cycles)
    on_subsets, on_cuts, priced_gap = -head_start(n, len(proof.sets)), 0.0, math.inf
    is_falling = False  # the gap at the root: a sweep would soon have far better prices
    while not proof.is_closed and not budget.is_spent:
        if by_subsets is not None and not (by_subsets.can_step and by_subsets.next.cycles <= budget.cycles):
            if by_subsets.next.bytes > budget.memory:
                budget.bytes_needed = by_subsets.next.bytes
            by_subsets = None
        due = math.inf if by_subsets is None else (on_subsets + by_subsets.next.cycles) / subset_favour(n)
        due *= tuning.WAIT_FOR_PRICES if is_falling else 1
        if by_subsets is not None and due <= on_cuts:
            spent = by_subsets.step()
            on_subsets += spent
        else:
            from fastbn._search.exact.cuts import search as cuts  # which small tables never need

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
            gap, turn = by_cuts.root_gap, min(due - on_cuts, budget.cycles, tuning.TURN_CYCLES)
            spent = by_cuts.advance(turn)
            on_cuts += spent
            is_falling = by_cuts.root_gap < gap * (1 - tuning.FALL_IN_A_TURN * spent / tuning.TURN_CYCLES)
            if by_subsets is not None and by_cuts.root_gap < 0.9 * priced_gap and not proof.is_closed:
                # Far better prices can end the proof with smaller databases.
                is_far = by_cuts.root_gap < priced_gap / 2 < math.inf
                group = max(by_subsets.group - 2 * is_far, tuning.FIRST_GROUP)
                by_subsets = subsets.SubsetSearch(proof, budget, by_cuts.prices(), group)
                priced_gap = by_cuts.root_gap
        budget.spend(spent)
        if (
            budget.may_give_up
            and n > tuning.SURE_VARIABLES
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
        if spent < max(tuning.TRIAL_SHARE * self._whole, tuning.CYCLES_PER_SECOND):
            return False
        closed = self._gaps[max(bisect_left(self._spent, spent / 2) - 1, 0)] - gap
        return 2 * closed * math.log2(self._whole / spent) < gap
