"""The options of `learn`, checked once."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

from fastbn._data.coded import CodedTable
from fastbn._data.options import Names
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._runtime.checks import level, one_of, positive_number, whole_number
from fastbn._runtime.errors import InputError
from fastbn._runtime.memory import memory_budget
from fastbn._runtime.wording import listed
from fastbn._runtime.workers import thread_count
from fastbn._scores.definitions import Score
from fastbn._scores.table import given_variables, set_together

METHODS = ("auto", "exact", "search", "exhaustive", "pc")
ALPHA = 0.01
AUTO_SECONDS = 60.0

Edges = Iterable[Sequence[str]]
Tiers = Iterable[Iterable[str] | str]


class SearchOptions(TypedDict, total=False):
    """The options of `learn` that other calls pass on, apart from the score, the method and reading."""

    model: str
    ess: float
    penalty: float
    alpha: float
    max_parents: int | None
    required: Edges
    forbidden: Edges
    tiers: Tiers
    roots: Names
    sinks: Names
    instantaneous: bool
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
    roots: object = ()
    sinks: object = ()
    instantaneous: bool = True
    alpha: float = ALPHA

    @classmethod
    def checked(
        cls,
        *,
        score: str = "ebic",
        model: str = "flexible",
        ess: float = 1,
        penalty: float = 1,
        method: str = "auto",
        alpha: float = ALPHA,
        max_parents: int | None = None,
        required: Edges = (),
        forbidden: Edges = (),
        tiers: Tiers = (),
        roots: Names = (),
        sinks: Names = (),
        instantaneous: bool = True,
        time_limit: float | None = None,
        memory_limit: int | str | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> "Settings":
        one_of("method", method, METHODS)
        if time_limit is None:
            seconds = AUTO_SECONDS if method in ("auto", "pc") else math.inf
        else:
            seconds = math.inf if time_limit == math.inf else positive_number("time_limit", time_limit)
        return cls(
            Score.named(score, ess, penalty, model),
            method,
            seconds,
            memory_budget(memory_limit),
            whole_number("seed", seed),
            thread_count(threads),
            bool(progress),
            None if max_parents is None else whole_number("max_parents", max_parents),
            required=_kept(required),
            forbidden=_kept(forbidden),
            tiers=_kept(tiers),
            roots=_kept(roots),
            sinks=_kept(sinks),
            instantaneous=bool(instantaneous),
            alpha=level("alpha", alpha),
        )

    def constraints(self, table: CodedTable | Sequence[str]) -> Constraints:
        """On these variables. A Dataset adds what its lags and its experiments imply."""
        variables = table.variables if isinstance(table, CodedTable) else table
        explain = table.why_absent if isinstance(table, CodedTable) else None
        asked = Constraints.checked(
            variables,
            self.required,
            self.forbidden,
            self.tiers,
            self.max_parents,
            self.roots,
            self.sinks,
            explain,
        )
        return _implied(asked, table, self.instantaneous) if isinstance(table, CodedTable) else asked


def _implied(asked: Constraints, data: CodedTable, instantaneous: bool) -> Constraints:
    if not instantaneous and not data.lagged:
        raise InputError(
            "instantaneous=False would leave no edge, since the table has no lags. Set lags too."
        )
    given = given_variables(data)
    present = set() if instantaneous else set(data.variables).difference(data.lagged)
    for parent, child in asked.required.edges:
        if child in given or parent in present:
            reason = "is lagged" if child in data.lagged else "was set in every row"
            reason = "is given by the clock" if child in data.clock_terms else reason
            cause = (
                f'"{child}" {reason}, so it has no parents' if child in given else "instantaneous is False"
            )
            raise InputError(f"The edge {parent} -> {child} is required, but {cause}.")
    if terms := [name for name in data.demanded if name in data.clock_terms]:
        asked = _with_demanded(asked, terms, [name for name in data.variables if name not in given])
    regimes = tuple((name, number) for number, names in enumerate(set_together(data)) for name in names)
    return replace(asked, roots=asked.roots | given, sinks=asked.sinks | present, regimes=regimes)


def _with_demanded(asked: Constraints, terms: Sequence[str], children: Sequence[str]) -> Constraints:
    """`trend=True` and `levels=True` require every edge from their term that nothing else rules out."""
    edges = {(term, child) for term in terms for child in children if asked.allows(term, child)}
    required = DAG(sorted(edges.union(asked.required.edges)), asked.required.nodes)
    if asked.max_parents is not None:
        for child in (child for child in children if len(required.parents(child)) > asked.max_parents):
            raise InputError(
                f'With {listed(terms)}, "{child}" has more required parents than max_parents allows. Raise '
                "it, or leave trend and levels to the score."
            )
    return replace(asked, required=required)


def _kept(given: object) -> object:
    """An iterator can be read only once."""
    return () if given is None else list(given) if isinstance(given, Iterator) else given
