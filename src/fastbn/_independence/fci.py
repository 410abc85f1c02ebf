"""The FCI algorithm: Spirtes, Glymour and Scheines, "Causation, prediction, and search" (2000), 6.7."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from fastbn._graph.constraints import Constraints
from fastbn._independence.marks import HEAD, Marks
from fastbn._independence.skeleton import Pair, Separations, Skeleton
from fastbn._independence.tests import Tests
from fastbn._runtime.wording import counted
from fastbn._runtime.workers import Workers

MOST_SETS = 1000  # of one size, for one end of an edge, among those that reach past its neighbours


class FCI:
    """Call `separate`, and then `marks`. Both may be cut off."""

    def __init__(self, tests: Tests, alpha: float, constraints: Constraints, lags: Mapping[str, int]) -> None:
        """`lags` has how many steps back each lagged variable is."""
        self._names, self._constraints, self._lags = tests.names, constraints, lags
        number = {name: v for v, name in enumerate(tests.names)}
        self._required = [(number[a], number[b]) for a, b in constraints.required.edges]
        self.skeleton = Skeleton(tests, alpha, self._required)
        self.crowded: set[Pair] = set()  # the edges that had over MOST_SETS sets of some size
        self._waiting: set[Pair] = set()
        self._is_closed = True

    def separate(self, workers: Workers) -> None:
        """With hidden causes, a pair may be separated only by a set that holds more than neighbours."""
        skeleton = self.skeleton
        skeleton.search(workers)
        if skeleton.unfinished:
            return
        self._waiting = set(skeleton.edges())
        colliders, others = skeleton.meetings(workers)
        marks = Marks(len(self._names), skeleton.edges(), others)
        marks.add_colliders(colliders)
        ends = [
            end for edge in marks.edges if not _has_known_cause(marks, *edge) for end in (edge, edge[::-1])
        ]
        pools = {end: self._pool(marks, *end) for end in ends if not workers.stopped}
        size = 1
        while not workers.stopped:
            counts = {
                end: math.comb(len(pool), size) - math.comb(near, size)
                for end, (pool, near) in pools.items()
                if skeleton.strengths[end] > -math.inf
            }
            self.crowded.update((min(end), max(end)) for end, count in counts.items() if count > MOST_SETS)
            pools = {end: pools[end] for end, count in counts.items() if 0 < count <= MOST_SETS}
            self._waiting = {(min(end), max(end)) for end in pools}
            if not pools:
                break
            found = workers.map(partial(self._test_far, size, workers), pools.items())
            for (x, _), separations in zip(pools, found, strict=True):
                skeleton.part(x, separations)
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

    def _test_far(self, size: int, workers: Workers, task: tuple[Pair, tuple[list[int], int]]) -> Separations:
        (x, y), (pool, near) = task
        return self.skeleton.separate(x, pool, size, [y], workers, near)[0]

    def _pool(self, marks: Marks, x: int, y: int) -> tuple[list[int], int]:
        """Possible-D-SEP, with x's neighbours first, and how many those are.

        A smallest separator holds only ancestors of the ends, and only nodes on paths between them.
        """
        at = marks.at
        useful = _reached([x, y], lambda v: (u for u, mark in at[v].items() if mark != HEAD))
        useful &= _reached([y], lambda v: at[v] if v != x else ())
        useful &= _reached([x], lambda v: at[v] if v != y else ())
        useful -= {x, y}
        steps = [(x, v) for v in self.skeleton.neighbours(x) if v in useful]
        near, seen = len(steps), set(steps)
        for before, v in steps:
            for after in self.skeleton.neighbours(v):
                is_open = after in at[before] or (
                    after != before and not marks.is_no_collider(before, v, after)
                )
                if is_open and after in useful and (v, after) not in seen:
                    seen.add((v, after))
                    steps.append((v, after))
        return list(dict.fromkeys(v for _, v in steps)), near


def _has_known_cause(marks: Marks, a: int, b: int) -> bool:
    """Whether one end is an ancestor of the other. Then neighbours would have been enough to part them."""
    return any(
        marks.at[c][u] == HEAD and marks.is_no_collider(c, u, v)
        for u, v in ((a, b), (b, a))
        for c in marks.at[u]
    )


def _reached(starts: Sequence[int], onward: Callable[[int], Iterable[int]]) -> set[int]:
    found, waiting = set(starts), list(starts)
    while waiting:
        new = set(onward(waiting.pop())) - found
        found |= new
        waiting += new
    return found
