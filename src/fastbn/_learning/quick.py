"""A good network in little time, for the calls that need many."""

from fastbn._learning.settings import Settings
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter, Parents
from fastbn._scores.counting.lattice import lattice_bytes, lattice_cycles, lattice_parent_sets
from fastbn._search.driver import Driver
from fastbn._search.exact.proof import CYCLES_PER_SECOND, Budget
from fastbn._search.exact.prover import Prover
from fastbn._search.orders.search import BRIEF, order_of

_CYCLES_OF_A_SEARCH = 0.02 * CYCLES_PER_SECOND


def quick_parents(counter: Counter, choices: Choices, settings: Settings, workers: Workers) -> list[Parents]:
    """By a short search, or exactly where that is quicker still. If stopped, the best so far."""
    if lattice_cycles(counter) > _CYCLES_OF_A_SEARCH or lattice_bytes(counter, 2) > settings.memory:
        driver = Driver(counter, choices, settings, workers)
        driver.search(BRIEF)
        return driver.incumbent().parents
    workers.run(lambda: counter.records.prepare(workers.flag, False, False))
    if (sets := lattice_parent_sets(counter, choices, workers, settings.memory)) is None:
        return choices.required
    prover = Prover(sets, order_of(choices.required))
    prover.run(Budget(workers, settings.memory))
    return prover.parents
