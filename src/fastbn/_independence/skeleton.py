"""Which pairs no set separates, and which of their meetings are colliders.

The search is the order-independent one of Colombo and Maathuis, "Order-independent constraint-based causal
structure learning" (JMLR 2014): the sets of one size all come from the neighbours that the size before left.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from fastbn._independence.tests import Tests
from fastbn._runtime.wording import counted, named
from fastbn._runtime.workers import Workers

Pair = tuple[int, int]
Triple = tuple[int, int, int]
Separations = dict[int, tuple[float, list[int]]]

_BYTES_A_SEPARATION = 250
_SPLIT_FROM = 3  # the size of the sets
_LEAST_SHARE = 0.25  # of a pair's rows. A test that gaps leave with fewer separates nothing.


def pair(a: int, b: int) -> Pair:
    return (a, b) if a < b else (b, a)


class Skeleton:
    """It is valid at every moment, so the work can be cut off.

    `strengths` has each edge's weakest test so far, and -inf for a pair with no edge. `size` is that of the
    sets that are being tried, and `unfinished` has the variables whose edges still wait for them.
    `unjudged` has those at which colliders were still to be sought.
    """

    def __init__(self, tests: Tests, alpha: float, required: Collection[Pair] = ()) -> None:
        count = len(tests.names)
        self.tests, self.alpha, self.required = tests, alpha, {pair(*edge) for edge in required}
        self.strengths = np.full((count, count), -math.inf, np.float32)
        self.size, self.unfinished, self.untested_pairs = 0, set[int](), 0
        self.unjudged, self.thinned, self.is_out_of_memory = set[int](), 0, False
        self._rows = np.zeros((count, count), np.float32)
        self._separations: dict[Pair, tuple[float, Sequence[int]]] = {}
        self._start: dict[int, tuple[int, Sequence[int]]] = {}  # each node's place in a DAG, and its parents
        self._is_tested = np.zeros((count, count), np.bool_)
        for a, b in self.required:
            self.strengths[a, b] = self.strengths[b, a] = math.inf

    def neighbours(self) -> list[list[int]]:
        """Each variable's, the strongest first, since those are the likeliest to separate."""
        a, b = np.nonzero(self.strengths > -math.inf)
        ranked = b[np.lexsort((-self.strengths[a, b], a))].tolist()
        starts = np.searchsorted(a, range(len(self.strengths) + 1)).tolist()
        return [ranked[first:end] for first, end in pairwise(starts)]

    def edges(self) -> list[Pair]:
        """The strongest first."""
        a, b = np.nonzero(np.triu(self.strengths > -math.inf))
        order = np.argsort(-self.strengths[a, b], kind="stable")
        return list(zip(a[order].tolist(), b[order].tolist(), strict=True))

    def separator(self, a: int, b: int) -> Sequence[int] | None:
        """The set that parted the two, or None if none did."""
        if (found := self._separations.get(pair(a, b))) is not None:
            return found[1]
        if self._start:
            return max(self._start[a], self._start[b])[1]
        return () if self._is_tested[pair(a, b)] else None

    def keep_strongest(self, most: int) -> None:
        """Keep the edges that are among the strongest of either end. `thinned` counts the rest."""
        if len(self.strengths) > most:
            is_weak = self.strengths < np.partition(self.strengths, -most)[:, [-most]]
            is_weak = is_weak & is_weak.T & (self.strengths > -math.inf)
            self.thinned += int(is_weak.sum()) // 2
            self.strengths[is_weak] = -math.inf

    def status(self) -> str:
        return f"testing pairs given {counted(self.size, 'other')}"

    def left_untested(self) -> list[str]:
        """In words, what a limit has cut off."""
        names, left = self.tests.names, []
        if self.untested_pairs:
            left.append(f"{counted(self.untested_pairs, 'pair')}, which were given no edge")
        if self.unfinished:
            is_edge = self.strengths > -math.inf
            done = sorted(set(range(len(names))) - self.unfinished)
            edges = (is_edge.sum() - is_edge[np.ix_(done, done)].sum()) // 2 + self.thinned
            at = named(sorted(names[x] for x in self.unfinished), 5)
            left.append(f"{counted(edges, 'edge')} given {max(self.size, 1)} or more others, at {at}")
        if self.unjudged:
            left.append(f"the colliders at {named(sorted(names[x] for x in self.unjudged), 5)}")
        return left

    def start_from(self, parents: Mapping[int, Sequence[int]], workers: Workers) -> None:
        """Take a DAG's word for the pairs that it separates. `parents` is in topological order.

        A hidden cause, or a wrong order, adds edges to a DAG only in triangles. So the others are kept.
        """
        self._start = {v: (place, own) for place, (v, own) in enumerate(parents.items())}
        adjacent = {v: set(own) for v, own in parents.items()}
        edges = [(a, b) for b, own in parents.items() for a in own]
        for a, b in edges:
            adjacent[a].add(b)
        self.required |= {pair(a, b) for a, b in edges if adjacent[a].isdisjoint(adjacent[b])}
        for a, b in edges:
            (alone,) = self.tests.outcomes(a, (), [b], workers.flag, self.alpha)
            self.strengths[a, b] = self.strengths[b, a] = alone.strength
            self._rows[a, b] = self._rows[b, a] = alone.rows
            if alone.df and alone.p_value > self.alpha and pair(a, b) not in self.required:
                self.part([(a, {b: (alone.p_value, [])})])
        self._grow(workers, ())

    def search(self, workers: Workers, groups: Sequence[Collection[int]] = ()) -> None:
        """There is no edge, and no test, within each of the `groups`."""
        count = len(self.tests.names)
        is_open = np.triu(np.ones((count, count), np.bool_), 1)
        for group in map(list, groups):
            is_open[np.ix_(group, group)] = False
        for a, b in self.required:
            is_open[a, b] = False
        self.untested_pairs = int(is_open.sum())
        self.unfinished = set(range(count))
        tested = workers.map(lambda x: self._test_alone(x, is_open[x], workers), range(count))
        self.untested_pairs -= sum(tested)
        self._grow(workers, groups)

    def _grow(self, workers: Workers, groups: Sequence[Collection[int]]) -> None:
        """Try sets of rising size."""
        while True:
            self.size += 1
            pools = self._pools(groups, workers)
            self.unfinished = set(pools)
            waiting = sum(len(pool) for own in pools.values() for pool in own)
            needed = _BYTES_A_SEPARATION * (len(self._separations) + waiting)
            self.is_out_of_memory = bool(pools) and needed > self.tests.spare
            if not pools or workers.stopped or self.is_out_of_memory:
                return
            tasks = sorted(pools.items(), key=lambda task: -max(map(len, task[1])))
            self._apply(workers.map(partial(self._test_given, workers), tasks))
            if workers.stopped and self.unfinished:
                self.unfinished |= {x for x, own in enumerate(self.neighbours()) if len(own) > self.size + 1}
                return

    def separate(
        self, x: int, pool: Sequence[int], size: int, targets: Iterable[int], workers: Workers, tried: int = 0
    ) -> tuple[Separations, dict[int, float]]:
        """As `Tester.separate`. It changes nothing."""
        free = sorted(y for y in targets if not self.required or pair(x, y) not in self.required)
        least = (_LEAST_SHARE * self._rows[x, free]).tolist()
        found, weakest = self.tests.tester.separate(
            x, pool, size, free, least, self.alpha, workers.flag, tried
        )
        return found, dict(zip(free, weakest, strict=True))

    def part(self, found: Iterable[tuple[int, Separations]]) -> None:
        """Where both ends find a set, the one with the larger p-value is kept."""
        parted: dict[Pair, tuple[float, list[int]]] = {}
        for x, separations in found:
            for y, own in separations.items():
                if own > parted.setdefault(ends := (x, y) if x < y else (y, x), own):
                    parted[ends] = own
        if parted:
            self._separations |= parted
            a, b = np.array(list(parted)).T
            self.strengths[a, b] = self.strengths[b, a] = -math.inf

    def meetings(self, workers: Workers) -> tuple[list[Triple], set[Triple]]:
        """The colliders a -> c <- b with a < b, the surest first, and the triples that are known to be none.

        A middle that is outside the set that parted the ends is a collider if adding it joins them again.
        """

        def judge(c: int) -> list[tuple[float | None, Triple]]:
            verdicts: list[tuple[float | None, Triple]] = []
            for a, b in combinations(sorted(neighbours[c]), 2):
                if workers.flag[0]:
                    return verdicts
                if self.strengths[a, b] > -math.inf or (given := self.separator(a, b)) is None:
                    continue
                if c in given:
                    verdicts.append((None, (a, c, b)))
                    continue
                (joined,) = self.tests.outcomes(a, [*given, c], [b], workers.flag, self.alpha)
                if joined.df and joined.p_value <= self.alpha:
                    verdicts.append((joined.strength, (a, c, b)))
            self.unjudged.discard(c)
            return verdicts

        neighbours = self.neighbours()
        self.unjudged = {c for c, own in enumerate(neighbours) if len(own) > 1}
        middles = [] if workers.stopped else sorted(self.unjudged)
        found = [verdict for own in workers.map(judge, middles) for verdict in own]
        colliders = sorted((-strength, triple) for strength, triple in found if strength is not None)
        return [triple for _, triple in colliders], {triple for strength, triple in found if strength is None}

    def _test_alone(self, x: int, is_open: np.ndarray, workers: Workers) -> int:
        """Returns how many of its pairs were tested."""
        targets = np.flatnonzero(is_open)
        if workers.stopped or not len(targets):
            return 0
        found = np.array(self.tests.tester.outcomes(x, (), targets.tolist(), workers.flag, self.alpha))
        _, _, df, p_values, rows, strengths = found.T
        is_run, is_edge = (found[:, 0] > 0) | (df > 0), (df > 0) & (p_values <= self.alpha)
        self.strengths[x, targets[is_edge]] = self.strengths[targets[is_edge], x] = strengths[is_edge]
        self._rows[x, targets] = self._rows[targets, x] = rows
        self._is_tested[x, targets] = (df > 0) & ~is_edge
        return int(is_run.sum())

    def _pools(self, groups: Sequence[Collection[int]], workers: Workers) -> dict[int, list[list[int]]]:
        """For each variable, the lists of its neighbours within which there are sets to try.

        A smallest separator lies on paths between the two ends. So where sets grow many, neighbours that are
        joined only through the variable are kept apart, which spares a hub most of its tests.
        """
        neighbours = self.neighbours()
        pools = {x: [own] for x, own in enumerate(neighbours) if len(own) > self.size}
        if self.size < _SPLIT_FROM or self.tests.is_textbook or workers.stopped or not pools:
            return pools
        links = list(map(bits_of, neighbours))
        for group in groups:  # its members may be related, so they meet at a node of their own
            for v in group:
                links[v] |= 1 << len(links)
            links.append(bits_of(group))
        split = {x: own if workers.stopped else _blocks(links, x, own[0]) for x, own in pools.items()}
        return {
            x: kept for x, own in split.items() if (kept := [pool for pool in own if len(pool) > self.size])
        }

    def _test_given(
        self, workers: Workers, task: tuple[int, list[list[int]]]
    ) -> tuple[int, Separations, dict[int, float]]:
        x, pools = task
        separations, weakest = Separations(), dict[int, float]()
        for pool in () if workers.stopped else pools:
            found, least = self.separate(x, pool, self.size, pool, workers)
            separations |= found
            weakest |= least
        if not workers.flag[0]:
            self.unfinished.discard(x)
        return x, separations, weakest

    def _apply(self, answers: Sequence[tuple[int, Separations, dict[int, float]]]) -> None:
        a = np.repeat([x for x, _, _ in answers], [len(own) for _, _, own in answers])
        b = np.array([y for _, _, own in answers for y in own], np.intp)
        weakest = np.array([least for _, _, own in answers for least in own.values()], np.float32)
        for ends in ((a, b), (b, a)):
            self.strengths[ends] = np.minimum(self.strengths[ends], weakest)
        self.part((x, separations) for x, separations, _ in answers)


def bits_of(members: Iterable[int]) -> int:
    return sum(1 << v for v in members)


def reached_bits(links: Sequence[int], start: int, barred: int = 0, goal: int = -1) -> int:
    """What the links lead to, around the `barred`, until all of `goal` is found. Sets are bits."""
    found = waiting = 1 << start
    while waiting and goal & ~found:
        v = waiting.bit_length() - 1
        new = links[v] & ~(found | barred)
        found |= new
        waiting ^= new | 1 << v
    return found


def _blocks(links: Sequence[int], x: int, neighbours: list[int]) -> list[list[int]]:
    """The neighbours in their order, split by what is still connected without `x`."""
    blocks = []
    while neighbours:
        joined = reached_bits(links, neighbours[0], 1 << x, bits_of(neighbours))
        blocks.append([v for v in neighbours if joined >> v & 1])
        neighbours = [v for v in neighbours if not joined >> v & 1]
    return blocks
