"""Parent sets from a count of every subset of the variables."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.forecast import lattice_bytes, prefers_margins, varying
from fastbn._scores.counting.lattice_sums import Lattice
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, Floats, Ints, ParentSets, TooManySets

_TASK_BITS = 5  # 32 tasks keep the threads level


def subset_sums(counter: Counter, workers: Workers, seen: int = -1) -> NDArray[np.int64]:
    """The scorer's sums for every set of the variables that vary. Unfinished if stopped.

    They serve the gappy child `seen`, or by default every child that has no gaps.
    """
    n = varying(counter)
    sums = np.empty((2**n, counter.scorer.columns), dtype=np.int64)
    fixed = min(max(n - 10, 0), _TASK_BITS)
    view = partial(_view, counter, sums, workers, seen)
    if prefers_margins(counter):
        workers.map(lambda mask: view().sum_by_margins(fixed, mask), reversed(range(2**fixed)))
    else:
        workers.map(lambda mask: view().sum_by_partitions(n - fixed, mask << (n - fixed)), range(2**fixed))
    return sums


def lattice_parent_sets(
    counter: Counter, choices: Choices, workers: Workers, memory: int
) -> ParentSets | None:
    """Every parent set that beats all its subsets. None if stopped."""
    n, most = len(counter.names), memory // BYTES_PER_SET
    families: dict[int, tuple[Floats, Ints, Ints]] = {}
    at_once = workers.threads if lattice_bytes(counter, workers.threads) <= memory else 2

    def list_sets(children: list[int], seen: int) -> None:
        sums = subset_sums(counter, workers, seen)

        def sets_of(v: int) -> None:
            families[v] = _view(counter, sums, workers, seen).parent_sets(
                v, choices.required[v], choices.optional_of(v), choices.room(v), most
            )

        for first in range(0, len(children), at_once):
            if workers.stopped:
                return
            workers.map(sets_of, children[first : first + at_once])
            if not workers.stopped and (count := sum(len(own[0]) for own in families.values())) > most:
                raise TooManySets(count * n / len(families))

    if whole := [v for v in range(n) if counter.blanks[v] < 0]:
        list_sets(whole, -1)
    for v in counter.gappy:
        list_sets([v], v)
    if workers.stopped:
        return None
    every = [families[v] for v in range(n)]
    return ParentSets.of_families(every, counter.arities, counter.scorer.tolerance, counter.states)


def _view(counter: Counter, sums: NDArray[np.int64], workers: Workers, seen: int) -> Lattice:
    """The calling thread's own."""
    return Lattice(counter.scorer, counter.arities.count(1), sums, workers.flag, seen)
