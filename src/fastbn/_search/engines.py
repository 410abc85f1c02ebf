"""The choice between the exact engines."""

from fastbn._search.proof import Budget, Proof
from fastbn._search.subsets import SubsetSearch


def settle(proof: Proof, budget: Budget) -> None:
    if proof.sets.variables > 64:
        return
    search = SubsetSearch(proof, budget)
    while not proof.is_closed and not budget.is_spent and search.can_step and search.next_cycles < budget.cycles:
        search.step()
