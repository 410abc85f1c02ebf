"""The order search's pool, fed from a table."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._scores.source import TableSource
from fastbn._search.orders.grower import Grower
from fastbn._search.orders.pool import Pool
from fastbn._search.tuning import BEST_KEPT, CHEAP_RECORDS, COMBINATIONS_KEPT, TASKS_PER_THREAD


class Growth:
    """A pool that starts with each variable's required and `known` parents, and grows to `memory` bytes.

    `step`, `add_two` and `start_over` return their modelled cycles.
    """

    def __init__(self, source: TableSource, workers: Workers, memory: int, known: Sequence[Parents]) -> None:
        self._source, self._workers, self._memory = source, workers, memory
        choices = self._choices = source.choices
        self.pool = Pool(len(source.names), source.tolerance)
        self.pair_cycles = self.restart_cycles = 0.0
        self._turns: dict[tuple[int, int], int] = defaultdict(int)
        workers.run(lambda: self._grower().score_sets([*enumerate(choices.required), *enumerate(known)]))
        self.pool.publish()

    @property
    def cheapness(self) -> float:
        """1, or less on a long table: there each family is dear, and greedy steps go wrong less often."""
        return min(1.0, CHEAP_RECORDS / max(self._source.records, 1)) ** 2

    @property
    def is_full(self) -> bool:
        return 2 * self.pool.bytes > self._memory  # a round can double the pool's arrays

    def step(self, requests: Sequence[tuple[int, int, bool]]) -> float:
        """Score the neighbours of each (child, number of a pool set, whether swaps are wanted)."""
        return self._share_out(Grower.step, requests)

    def add_two(self, parents: Sequence[Parents], numbers: Sequence[int]) -> float:
        """Look for pairs of parents that pay only together, first among a network's near neighbours."""
        adjacent = [set(own) for own in parents]
        for child, own in enumerate(parents):
            for parent in own:
                adjacent[parent].add(child)
        requests, turned = [], []
        for child, number in enumerate(numbers):
            turn = self._turns[child, number]
            self._turns[child, number] += 1
            if turn == 0:
                turned += self._turned(child, parents[child])
            if 2 * turn < len(parents):
                near = adjacent[child].union(*(adjacent[other] for other in adjacent[child]))
                requests.append((child, number, turn, list(near)))
        cycles = self._share_out(Grower.score_sets, turned) + self._share_out(Grower.add_two, requests)
        self.pair_cycles += cycles
        return cycles

    def start_over(self, parents: Sequence[Parents], numbers: Sequence[int], order: Sequence[int]) -> float:
        """Look for each child's better parents far from its own, among those that would close no cycle."""
        below = [0] * len(parents)
        for child in reversed(order):
            for parent in parents[child]:
                below[parent] |= below[child] | 1 << child
        barred = [own.to_bytes(len(parents) // 8 + 1, "little") for own in below]
        cycles = self._share_out(Grower.start_over, [(v, own, barred[v]) for v, own in enumerate(numbers)])
        self.restart_cycles += cycles
        return cycles

    def add_counted(self, sets: ParentSets) -> None:
        """From all the useful small sets, take each child's best, and those that gain most by combining."""
        sizes = sets.sizes - np.array([len(own) for own in self._choices.required])[sets.children]
        gains = sets.scores - sets.scores[sizes == 0][sets.children]
        children = sets.children[sets.owners]
        edges = children.astype(np.int64) * sets.variables + sets.members
        is_single = (sizes[sets.owners] == 1) & self._choices.optional[children, sets.members]
        singles, places = np.unique(np.append(edges[is_single], sets.variables**2), return_index=True)
        at = np.searchsorted(singles, edges)
        alone = np.append(gains[sets.owners[is_single]], 0)[places][at] * (singles[at] == edges)
        synergy = gains - np.bincount(sets.owners, alone, len(sets))
        found = np.flatnonzero((sizes > 1) & (synergy > 0))
        found = found[np.lexsort((-synergy[found], sets.children[found]))]
        rank = np.arange(len(found)) - np.searchsorted(sets.children[found], sets.children[found])
        is_kept = np.arange(len(sets)) - sets.first[sets.children] < BEST_KEPT
        is_kept[found[rank < COMBINATIONS_KEPT]] = True
        kept = sets.take(np.flatnonzero(is_kept))
        if not self.is_full:
            self.pool.load(kept.children, kept.scores, kept.starts, kept.members)

    def _turned(self, child: int, parents: Parents) -> list[tuple[int, Parents]]:
        """The same family with each parent as the child, where the choices allow it."""
        choices, found = self._choices, []
        for other in parents:
            others = {child, *parents} - {other} - set(choices.required[other])
            family = tuple(sorted((*others, *choices.required[other])))
            if len(family) <= choices.max_parents and all(choices.optional[other, v] for v in others):
                found.append((other, family))
        return found

    def _share_out(
        self, method: Callable[[Grower, Any], float], requests: Sequence[tuple[Any, ...]]
    ) -> float:
        """Each child goes to one task, which keeps the order of its requests."""
        if self.is_full:
            return 0.0
        count = 1 if self._workers.threads == 1 else TASKS_PER_THREAD * self._workers.threads
        shares: list[list[tuple[Any, ...]]] = [[] for _ in range(count)]
        for request in requests:
            shares[request[0] % count].append(request)
        return sum(self._workers.map(lambda share: method(self._grower(), share), filter(None, shares)))

    def _grower(self) -> Grower:
        choices = self._choices
        return Grower(
            self.pool, self._source.scorer, choices.optional, choices.max_parents, self._workers.flag
        )
