"""The options of `learn`, checked once."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

from fastbn._graph.constraints import Constraints
from fastbn._runtime.checks import one_of, positive_number, whole_number
from fastbn._runtime.memory import memory_budget
from fastbn._runtime.workers import thread_count
from fastbn._scores.definitions import Score

METHODS = ("auto", "exact", "search", "exhaustive")
AUTO_SECONDS = 60.0

Edges = Iterable[Sequence[str]]
Tiers = Iterable[Iterable[str] | str]


class SearchOptions(TypedDict, total=False):
    """The options of `learn` that other calls pass on, apart from the score, the method and reading."""

    ess: float
    max_parents: int | None
    required: Edges
    forbidden: Edges
    tiers: Tiers
    time_limit: float | None
    memory_limit: int | str | None
    seed: int
    threads: int | None
    progress: bool


@dataclass(frozen=True)
class Settings:
    score: Score
    method: str
    seconds: float  # infinite when there is no time limit
    memory: int
    seed: int
    threads: int
    progress: bool
    max_parents: object
    required: object
    forbidden: object
    tiers: object

    @classmethod
    def checked(
        cls,
        *,
        score: str = "bic",
        ess: float = 1,
        method: str = "auto",
        max_parents: int | None = None,
        required: Edges = (),
        forbidden: Edges = (),
        tiers: Tiers = (),
        time_limit: float | None = None,
        memory_limit: int | str | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> "Settings":
        one_of("method", method, METHODS)
        if time_limit is None:
            seconds = AUTO_SECONDS if method == "auto" else math.inf
        else:
            seconds = math.inf if time_limit == math.inf else positive_number("time_limit", time_limit)
        return cls(
            Score.named(score, ess),
            method,
            seconds,
            memory_budget(memory_limit),
            whole_number("seed", seed),
            thread_count(threads),
            bool(progress),
            None if max_parents is None else whole_number("max_parents", max_parents),
            *(_kept(given) for given in (required, forbidden, tiers)),
        )

    def constraints(self, variables: Sequence[str]) -> Constraints:
        return Constraints.checked(variables, self.required, self.forbidden, self.tiers, self.max_parents)


def _kept(given: object) -> object:
    """An iterator can be read only once."""
    return () if given is None else list(given) if isinstance(given, Iterator) else given
