"""The FCI algorithm: Spirtes, Glymour and Scheines, "Causation, prediction, and search" (2000), 6.7."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import takewhile

from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG, topological_order
from fastbn._independence.marks import HEAD, Marks
from fastbn._independence.skeleton import Pair, Separations, Skeleton, bits_of, pair, reached_bits
from fastbn._independence.tests import Tests
from fastbn._runtime.wording import counted
from fastbn._runtime.workers import Workers

Pool = tuple[list[int], int]

MOST_SETS = 1000  # of one size, for one end of an edge, among those that reach past its neighbours


class FCI:
    """Call `separate`, and then `marks`. Both may be cut off."""

    def __init__(
        self, tests: Tests, alpha: float, constraints: Constraints, lags: Mapping[str, float]
    ) -> None:
        """`lags` has how many steps back each given variable is. A season comes before them all."""
        self._names, self._constraints, self._lags = tests.names, constraints, lags
        number = {name: v for v, name in enumerate(tests.names)}
        self._required = [(number[a], number[b]) for a, b in constraints.required.edges]
        self.skeleton = Skeleton(tests, alpha, self._required)
        self.crowded: set[Pair] = set()  # the edges that had over MOST_SETS sets of some size
        self._waiting: set[Pair] = set()
        self._is_closed = True

    def separate(self, workers: Workers, start: DAG | None = None) -> None:
        """With hidden causes, a pair may be separated only by a set that holds more than neighbours.

        `start` is a DAG that fits the table and has no spare edge, as in Ogarrio, Spirtes and Ramsey, "A
        hybrid causal search algorithm for latent variable models" (PGM 2016).
        """
        skeleton, number = self.skeleton, {name: v for v, name in enumerate(self._names)}
        if start is None:
            skeleton.search(workers)
        else:
            order = topological_order(start)
            skeleton.start_from({number[v]: [number[u] for u in start.parents(v)] for v in order}, workers)
        if skeleton.unfinished:
            return
        self._waiting = set(skeleton.edges())
        colliders, others = skeleton.meetings(workers)
        marks = Marks(len(self._names), skeleton.edges(), others)
        marks.add_colliders(colliders)
        doubted = [edge for edge in marks.edges if edge not in skeleton.required]
        if start is None:
            doubted = [edge for edge in doubted if not _has_known_cause(marks, *edge)]
        ends = [end for edge in doubted for end in (edge, edge[::-1])]
        pools = dict(takewhile(lambda _: not workers.stopped, _far_pools(marks, skeleton.neighbours(), ends)))
        size = 1
        while not workers.stopped:
            counts = {
                end: math.comb(len(pool), size) - math.comb(near, size)
                for end, (pool, near) in pools.items()
                if skeleton.strengths[end] > -math.inf
            }
            self.crowded.update(pair(*end) for end, count in counts.items() if count > MOST_SETS)
            pools = {end: pools[end] for end, count in counts.items() if 0 < count <= MOST_SETS}
            self._waiting = {pair(*end) for end in pools}
            if not pools:
                break
            found = workers.map(partial(self._test_far, size, workers), pools.items())
            skeleton.part(zip((x for x, _ in pools), found, strict=True))
            size += 1

    def marks(self, workers: Workers) -> Marks:
        colliders, others = self.skeleton.meetings(workers)
        marks = Marks(len(self._names), self.skeleton.edges(), others)
        for a, b in self._required:
            marks.direct(a, b)
        for edge in marks.edges:
            for a, b in (edge, edge[::-1]):
                if not self._may_cause(self._names[b], self._names[a]):
                    marks.point(a, b)
        marks.add_colliders(colliders)
        self._is_closed = workers.run(
            lambda: marks.follow_rules(self.skeleton.separator, lambda: workers.stopped)
        )
        return marks

    def left_untested(self) -> list[str]:
        """In words, what a limit has cut off."""
        left = self.skeleton.left_untested()
        if self._waiting:
            left.append(f"{counted(len(self._waiting), 'edge')} given more than their neighbours")
        return left + ["the marks that follow from others"] * (not self._is_closed)

    def _may_cause(self, a: str, b: str) -> bool:
        """Lagged variables are roots only in that their causes are not sought."""
        if a in self._lags and b in self._lags:
            return self._lags[a] >= self._lags[b]
        return self._constraints.allows(a, b)

    def _test_far(self, size: int, workers: Workers, task: tuple[Pair, Pool]) -> Separations:
        (x, y), (pool, near) = task
        return self.skeleton.separate(x, pool, size, [y], workers, near)[0]


def _far_pools(
    marks: Marks, neighbours: list[list[int]], ends: Iterable[Pair]
) -> Iterator[tuple[Pair, Pool]]:
    """For each (x, y), Possible-D-SEP with x's neighbours first, and how many those are.

    A smallest separator holds only ancestors of the ends, and only nodes on paths between them.
    """
    at, links = marks.at, list(map(bits_of, neighbours))
    above = [bits_of(u for u, mark in own.items() if mark != HEAD) for own in at]
    ancestors = cache(partial(reached_bits, above))

    @cache
    def between(x: int, y: int) -> int:
        return reached_bits(links, x, 1 << y) & reached_bits(links, y, 1 << x)

    @cache
    def onward(before: int, v: int) -> list[int]:
        return [u for u in neighbours[v] if u != before and not marks.is_no_collider(before, v, u)]

    for x, y in ends:
        useful = (ancestors(x) | ancestors(y)) & between(*pair(x, y))
        steps = [(x, v) for v in neighbours[x] if useful >> v & 1]
        near, seen = len(steps), set(steps)
        for step in steps:
            for after in onward(*step):
                if useful >> after & 1 and (step[1], after) not in seen:
                    seen.add((step[1], after))
                    steps.append((step[1], after))
        yield (x, y), (list(dict.fromkeys(v for _, v in steps)), near)


def _has_known_cause(marks: Marks, a: int, b: int) -> bool:
    """Whether one end is an ancestor of the other, so that neighbours would have been enough to part them.

    It needs smallest separators, which a DAG's parents are not.
    """
    return any(
        marks.at[c][u] == HEAD and marks.is_no_collider(c, u, v)
        for u, v in ((a, b), (b, a))
        for c in marks.at[u]
    )
