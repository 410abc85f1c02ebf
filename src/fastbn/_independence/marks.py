"""The marks of a partial ancestral graph, and the rules that spread them.

The rules and their numbers are those of Zhang, "On the completeness of orientation rules for causal discovery
in the presence of latent confounders and selection bias" (Artificial Intelligence 2008). R5 to R7 are about
selection, which is not modelled. A mark that is not a circle never changes, so in a conflict the first wins.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import combinations

from fastbn._independence.skeleton import Pair, Triple

CIRCLE, HEAD, TAIL = "o", ">", "-"


class Marks:
    """`at[a][b]` is the mark at b, on its edge with a. `edges` has the strongest first."""

    def __init__(self, count: int, edges: Sequence[Pair], others: Collection[Triple]) -> None:
        """`others` are the triples that are known to be no collider, with the lower end first."""
        self.edges, self._others = list(edges), others
        self.at: list[dict[int, str]] = [{} for _ in range(count)]
        for a, b in edges:
            self.at[a][b] = self.at[b][a] = CIRCLE

    def point(self, a: int, b: int) -> bool:
        """Put a head at b, and say whether that is new."""
        if is_new := self.at[a][b] == CIRCLE:
            self.at[a][b] = HEAD
        return is_new

    def direct(self, a: int, b: int) -> bool:
        """Make it a --> b, unless a is known to be no cause of b. Says whether that is new."""
        if self.at[b][a] != CIRCLE or b in self._ancestors(a):
            return False
        self.at[b][a], self.at[a][b] = TAIL, HEAD
        return True

    def add_colliders(self, colliders: Iterable[Triple]) -> None:
        for a, c, b in colliders:
            if TAIL not in (self.at[a][c], self.at[b][c]):
                self.at[a][c] = self.at[b][c] = HEAD

    def is_no_collider(self, a: int, c: int, b: int) -> bool:
        return (min(a, b), c, max(a, b)) in self._others

    def follow_rules(
        self, separator: Callable[[int, int], Sequence[int] | None], is_stopped: Callable[[], bool]
    ) -> bool:
        """Until no mark changes. False if it was stopped before that."""
        rules = (
            self._by_neighbours,
            lambda a, b: self._by_discriminating_path(a, b, separator),
            self._by_paths,
        )
        stage = 0
        while stage < len(rules):
            is_changed = False
            for edge in self.edges:
                if is_stopped():
                    return False
                for a, b in (edge, edge[::-1]):
                    is_changed |= self.at[b][a] == CIRCLE and rules[stage](a, b)
            stage = 0 if is_changed else stage + 1
        return True

    def _is_directed(self, a: int, b: int) -> bool:
        return self.at[b].get(a) == TAIL

    def _ancestors(self, v: int) -> set[int]:
        found, waiting = {v}, [v]
        while waiting:
            new = {u for u, mark in self.at[waiting.pop()].items() if mark == TAIL} - found
            found |= new
            waiting += new
        return found

    def _by_neighbours(self, a: int, b: int) -> bool:
        """R1 to R3. Like the other rules, it tries to settle the circle at a, on its edge with b."""
        at = self.at
        into = [c for c in at[a] if at[c][a] == HEAD]
        shared = at[a].keys() & at[b].keys()
        if any(at[b][c] == at[c][a] == HEAD and TAIL in (at[c][b], at[a][c]) for c in shared):
            return self.point(b, a)
        if any(self.is_no_collider(c, a, b) for c in into):
            return self.direct(a, b)
        sides = [c for c in into if at[c].get(b) == CIRCLE]
        return any(self.is_no_collider(c, b, d) for c, d in combinations(sides, 2)) and self.point(b, a)

    def _by_discriminating_path(
        self, a: int, b: int, separator: Callable[[int, int], Sequence[int] | None]
    ) -> bool:
        """R4. The path comes to a through colliders that are parents of b, from no neighbour of b."""
        at = self.at
        paths = [(c, c) for c in at[a] if at[a][c] == HEAD and self._is_directed(c, b)]
        seen = {a, b, *(c for c, _ in paths)}
        for first, last in paths:
            for c in at[last]:
                if c in seen or at[c][last] != HEAD:
                    continue
                if c not in at[b] and (given := separator(c, b)) is not None:
                    if a in given:
                        return self.direct(a, b)
                    return self.point(b, a) | self.point(a, b) | self.point(first, a)
                if self._is_directed(c, b) and at[last][c] == HEAD:
                    seen.add(c)
                    paths.append((first, c))
        return False

    def _by_paths(self, a: int, b: int) -> bool:
        """R8 to R10, which turn a o-> b into a --> b."""
        at = self.at
        if at[a][b] != HEAD:
            return False
        parents = {c for c in at[b] if self._is_directed(c, b)}
        if any(self._is_directed(a, c) for c in parents):
            return self.direct(a, b)
        reach = {c: self._uncovered_reach(a, c) for c in at[a] if c != b and at[c][a] != HEAD}
        if any(b in own and self.is_no_collider(c, a, b) for c, own in reach.items()):
            return self.direct(a, b)
        ends = {c: own & parents for c, own in reach.items() if own & parents}
        is_implied = any(
            self.is_no_collider(c, a, d) and len(ends[c] | ends[d]) > 1 for c, d in combinations(ends, 2)
        )
        return is_implied and self.direct(a, b)

    def _uncovered_reach(self, start: int, first: int) -> set[int]:
        """Where the uncovered, potentially directed paths that begin with this edge lead."""
        steps, seen = [(start, first)], {(start, first)}
        for before, v in steps:
            for after in self.at[v]:
                is_open = self.at[after][v] != HEAD and self.is_no_collider(before, v, after)
                if is_open and after != start and (v, after) not in seen:
                    seen.add((v, after))
                    steps.append((v, after))
        return {v for _, v in steps}
