"""The best network so far, and what is known about it."""

import math
from dataclasses import dataclass, field

from fastbn._scores.choices import Parents
from fastbn._search.tuning import LOOSEST_BOUND


@dataclass
class Incumbent:
    parents: list[Parents]
    score: float = -math.inf
    optimal: bool = False
    proved_max_parents: int | None = None
    upper_bound: float | None = None
    notes: list[str] = field(default_factory=list)
    start_score: float | None = None  # of the network with only the required edges

    def offer(self, parents: list[Parents], score: float, margin: float = 0) -> None:
        if score > self.score + margin:
            self.parents, self.score = parents, score

    def bound_by(self, bound: float) -> None:
        if bound < (math.inf if self.upper_bound is None else self.upper_bound):
            self.upper_bound = bound

    @property
    def is_bound_loose(self) -> bool:
        """Whether `upper_bound` leaves so much room, beside what edges have gained, that it says nothing."""
        if self.optimal or self.upper_bound is None or self.start_score is None:
            return False
        return self.upper_bound - self.score > LOOSEST_BOUND * (self.score - self.start_score)

    def claims(self, score: float) -> tuple[bool, int | None, float | None]:
        """`optimal`, `proved_max_parents` and `upper_bound` as a Result gives them, beside its `score`."""
        if self.optimal:
            return True, None, score
        return (
            False,
            self.proved_max_parents,
            None if self.upper_bound is None else max(self.upper_bound, score),
        )

    def method(self, asked: str) -> str:
        """What gave the answer."""
        return asked if asked != "auto" else "exact" if self.optimal else "search"
