"""The second half of PC: from a skeleton and its colliders to a DAG.

Tests err, so what they imply can conflict. The constraints come first, then colliders from the surest down,
and then Meek's rules, from the strongest edge down. Whatever would undo an earlier step or close a cycle is
passed over.
"""

import heapq
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

from fastbn._independence.skeleton import Pair, Triple, pair


class Pattern:
    """Its edges are directed or `loose`, with no directed cycle. `edges` has the strongest first."""

    def __init__(self, count: int, edges: Sequence[Pair]) -> None:
        self.edges = list(edges)
        self.adjacent: list[set[int]] = [set() for _ in range(count)]
        for a, b in edges:
            self.adjacent[a].add(b)
            self.adjacent[b].add(a)
        self.loose = [set(own) for own in self.adjacent]
        self.parents: list[set[int]] = [set() for _ in range(count)]

    def direct(self, a: int, b: int) -> bool:
        """Make it a -> b if that closes no cycle, and say whether it now is."""
        if b in self.loose[a] and not self._leads(b, a):
            self._set(a, b)
        return a in self.parents[b]

    def remove(self, a: int, b: int) -> None:
        for links in (self.adjacent, self.loose, self.parents):
            links[a].discard(b)
            links[b].discard(a)

    def add_colliders(self, colliders: Iterable[Triple]) -> int:
        """Returns how many were passed over."""
        overruled = 0
        for a, c, b in colliders:
            if a not in self.adjacent[c] or b not in self.adjacent[c]:
                continue
            if any(end not in self.parents[c] and self._leads(c, end) for end in (a, b)):
                overruled += 1
            else:
                self._set(a, c)
                self._set(b, c)
        return overruled

    def follow_rules(self, is_no_collider: Callable[[int, int, int], bool]) -> None:
        """Those of Meek, "Causal inference and causal explanation with background knowledge" (UAI 1995).

        An edge that they would turn both ways stays loose.
        """
        adjacent, loose, parents = self.adjacent, self.loose, self.parents

        def is_compelled(a: int, b: int) -> bool:
            return bool(parents[a] or parents[b]) and (
                any(is_no_collider(c, a, b) for c in parents[a] - adjacent[b])
                or any(a in parents[c] for c in parents[b])
                or any(is_no_collider(c, a, d) for c, d in combinations(loose[a] & parents[b], 2))
                or any(
                    is_no_collider(d, a, b) for c in parents[b] & adjacent[a] for d in parents[c] & loose[a]
                )
            )

        is_changed = True
        while is_changed:
            ways = ((a, b, is_compelled(a, b), is_compelled(b, a)) for a, b in self.loose_edges())
            implied = [(a, b) if forth else (b, a) for a, b, forth, back in ways if forth != back]
            is_changed = sum(self.direct(a, b) for a, b in implied) > 0

    def loose_edges(self) -> list[Pair]:
        return [(a, b) for a, b in self.edges if b in self.loose[a]]

    def extension(self, rank: Sequence[int]) -> list[Pair]:
        """Every edge, directed: from the lower rank to the higher, as far as that makes no new collider.

        As `representative`, but where every sink would make one, it takes the sink that makes the fewest.
        """
        adjacent, loose = [set(own) for own in self.adjacent], [set(own) for own in self.loose]

        def entry(v: int) -> tuple[int, int, int]:
            return sum(len(adjacent[v] - adjacent[u]) - 1 for u in loose[v]), -rank[v], v

        def is_sink(v: int) -> bool:
            return len(adjacent[v]) == len(loose[v]) + len(self.parents[v])

        waiting = sorted(entry(v) for v in range(len(adjacent)) if is_sink(v))
        edges: list[Pair] = []
        while waiting:  # a node's count only falls, so its newest entry comes first
            v = heapq.heappop(waiting)[2]
            others, adjacent[v] = adjacent[v], set()
            edges += [(u, v) for u in others]
            for u in others:
                adjacent[u].remove(v)
                loose[u].discard(v)
            for u in filter(is_sink, others):
                heapq.heappush(waiting, entry(u))
        return edges

    def keep_parents(
        self,
        edges: Iterable[Pair],
        required: Iterable[Pair],
        most: float,
        costs: Sequence[float] | None = None,
    ) -> list[Pair]:
        """Of directed `edges`, the `required` and then each child's strongest, up to a cost of `most`.

        A parent costs 1, unless it has `costs`.
        """
        place = {edge: position for position, edge in enumerate(self.edges)} | dict.fromkeys(required, -1)
        room, chosen = [most] * len(self.adjacent), []
        for a, b in sorted(edges, key=lambda edge: place[pair(*edge)]):
            room[b] -= 1 if costs is None else costs[a]
            if room[b] >= 0 or place[pair(a, b)] < 0:
                chosen.append((a, b))
        return chosen

    def _set(self, a: int, b: int) -> None:
        self.loose[a].discard(b)
        self.loose[b].discard(a)
        self.parents[b].add(a)

    def _leads(self, start: int, end: int) -> bool:
        """Whether a directed path does."""
        seen, waiting = {end}, [end]
        while waiting and start not in seen:
            new = self.parents[waiting.pop()] - seen
            seen |= new
            waiting += new
        return start in seen
