"""Better incumbents for a proof, from the order search on its own parent sets."""

from collections.abc import Sequence

from fastbn._search.exact.proof import Budget, Proof
from fastbn._search.orders.chain import Chain
from fastbn._search.orders.ordering import Ordering
from fastbn._search.orders.search import pool_of
from fastbn._search.tuning import CYCLES_PER_STEP, IMPROVER_KICKS


class Improver:
    def __init__(self, proof: Proof, budget: Budget) -> None:
        self._proof, self._flag = proof, budget.workers.flag
        self._pool = pool_of(proof.sets)
        self._chain = Chain(self._pool, range(proof.sets.variables), 0)

    @property
    def cycles(self) -> float:
        return CYCLES_PER_STEP * self._chain.steps

    def start_from(self, order: Sequence[int], kicks: int = IMPROVER_KICKS) -> None:
        """Offer the proof a DAG at least as good as the best under `order`."""
        self._chain.run(Ordering(self._pool, order, 0), kicks, IMPROVER_KICKS, 1.0, self._flag)
        best = self._chain.best
        if best.total > self._proof.score and -1 not in best.numbers():
            self._proof.offer(self._proof.sets.best_under(best.variables()))
