"""Whether a table bears out the independences that a DAG implies."""

import math
import time
from dataclasses import dataclass, fields
from typing import Any, Unpack

import numpy as np

from fastbn._analysis.independence.single import VOID_CAUSES, given_words, p_words
from fastbn._analysis.tabular import Tabular
from fastbn._data.coded import CodedTable
from fastbn._data.read import ReadOptions, read_data, read_nodes
from fastbn._graph.dag import DAG, checked_dag, topological_order
from fastbn._independence.stages import SEPARATING, limit_notes, table_notes
from fastbn._independence.tests import TEST_NAMES, Outcome, Tests
from fastbn._learning.result import known_of
from fastbn._learning.settings import Settings
from fastbn._runtime.checks import level, one_of, positive_number
from fastbn._runtime.errors import LimitError
from fastbn._runtime.guard import guarded
from fastbn._runtime.memory import memory_budget, size_text
from fastbn._runtime.options import options_of
from fastbn._runtime.stored import Stored
from fastbn._runtime.wording import counted
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import MODELS
from fastbn._scores.table import given_variables

MOST_SHOWN = 20
_BYTES_A_TEST = 600
_UNASKED_SECONDS, _UNASKED_BYTES = 5.0, 10**9


@dataclass(frozen=True)
class ImpliedIndependence(Stored):
    """One row of a check. It is as an `Independence`, but `p_value` is adjusted for the number of tests."""

    a: str
    b: str
    given: tuple[str, ...]
    p_value: float
    statistic: float
    df: float
    test: str

    def _complaint(self) -> str:
        fact = f"{self.a} and {self.b} are related{given_words(self.given)}"
        return f"{fact}; an edge or a common cause is missing ({p_words(self.p_value)})"


@dataclass(frozen=True, repr=False)
class Check(Tabular):
    """The independences that a DAG implies, tested. Get one from `check`. Printed, it says which fail.

    Attributes:
        tests: a row for each pair with no edge, the worst first. It has `.a`, `.b`, `.given`, `.statistic`,
            `.df`, `.test`, and a `.p_value` that is adjusted for the number of tests.
        alpha: how often a true DAG has any test rejected.
        notes: what was done to the table, and what could not be tested.

    Examples:
        >>> print(bn.check("[Flu][Cough]", "examples/clinic.csv"))
        1 of 1 independence that the DAG implies is rejected at 0.05:
          Cough and Flu are related; an edge or a common cause is missing (p = ...)
    """

    tests: tuple[ImpliedIndependence, ...]
    alpha: float
    notes: tuple[str, ...]

    @property
    def rejected(self) -> tuple[ImpliedIndependence, ...]:
        """The `tests` whose p-value is below `alpha`."""
        return tuple(test for test in self.tests if test.p_value < self.alpha)

    def _columns(self) -> dict[str, list[Any]]:
        columns = {
            own.name: [getattr(row, own.name) for row in self.tests] for own in fields(ImpliedIndependence)
        }
        return columns | {"given": [", ".join(row.given) for row in self.tests]}

    def _to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "tests": list(map(vars, self.tests)),
            "rejected": list(map(vars, self.rejected)),
        }

    def _headline(self) -> str:
        if not self.tests:
            return "No independence was tested"
        count = len(self.rejected)
        implied = f"{counted(len(self.tests), 'independence')} that the DAG implies"
        some, verb = f"{count:,}" if count else "None", "are" if count > 1 else "is"
        return f"{some} of {implied} {verb} rejected at {self.alpha:g}"

    def _complaints(self) -> list[str]:
        rejected = self.rejected
        more = [f"and {len(rejected) - MOST_SHOWN:,} more"] * (len(rejected) > MOST_SHOWN)
        return [test._complaint() for test in rejected[:MOST_SHOWN]] + more

    def __str__(self) -> str:
        complaints = self._complaints()
        return "\n  ".join([self._headline() + (":" if complaints else "."), *complaints])

    def __repr__(self) -> str:
        return f"<Check: {'. '.join([self._headline(), *self._complaints()[:1]])}>"


@options_of(read_data)
@guarded
def check(
    dag: DAG | str,
    data: object,
    *,
    alpha: float = 0.05,
    model: str = "flexible",
    time_limit: float | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> Check:
    """Test the independences that a DAG implies: each pair with no edge, given the parents of the later one.

    A rejected test shows that the DAG is wrong. Passing does not show that it is right: every equivalent DAG
    passes too, and so does one with spare edges.

    Args:
        dag: a DAG, model string, Network or Result.
        data: anything that `read_data` takes. Columns that are not nodes are left out.
        alpha: how often a true DAG may have any test rejected. P-values are adjusted by Holm's method.
        model: as in `independence`.
        time_limit: seconds, after which the tests so far are returned. There is none unless you set one.
        memory_limit: as in `learn`.
        threads: by default, every core.

    Examples:
        >>> bn.check("[Vaccinated][Flu|Vaccinated][Fever|Flu]", "examples/clinic.csv")
        <Check: None of 1 independence that the DAG implies is rejected at 0.05>
    """
    started, structure = time.monotonic(), checked_dag(dag, "check")
    alpha, model, memory = level("alpha", alpha), one_of("model", model, MODELS), memory_budget(memory_limit)
    seconds = math.inf if time_limit in (None, math.inf) else positive_number("time_limit", time_limit)
    table = read_nodes(data, structure.nodes, options, known_of(dag))
    found = _check_table(structure, table, alpha, model, seconds, memory, threads, started)
    return Check(found.tests, alpha, (*table.notes, *found.notes))


def failure_notes(dag: DAG, table: CodedTable, settings: Settings) -> list[str]:
    """For a call whose answer rests on a DAG that it was given."""
    found = check_unasked(dag, table, settings)
    if found is None or not found.rejected:
        return []
    share = f"{len(found.rejected):,} of its {counted(len(found.tests), 'check')}"
    return [
        f"The DAG fails {share} of independence, so this answer may be biased. The worst: "
        f"{found.rejected[0]._complaint()}. See check for the others."
    ]


def check_unasked(dag: DAG, table: CodedTable, settings: Settings) -> Check | None:
    """On the side of another call, which it may neither hold up nor fail. None if it is too large."""
    limits = (
        min(_UNASKED_SECONDS, settings.seconds / 4),
        min(settings.memory, _UNASKED_BYTES),
        settings.threads,
    )
    try:
        return _check_table(dag, table.select(dag.nodes), 0.05, "flexible", *limits, time.monotonic())
    except LimitError:
        return None


def _check_table(
    dag: DAG,
    table: CodedTable,
    alpha: float,
    model: str,
    seconds: float,
    memory: int,
    threads: int | None,
    started: float,
) -> Check:
    """Its notes are only those of the tests. The table has just the DAG's nodes."""
    needed = _BYTES_A_TEST * math.comb(len(dag.nodes), 2)
    if needed > max(memory, 5e6):
        raise LimitError(
            f"The tests of {len(dag.nodes):,} nodes need {size_text(needed)} of memory, but the limit is "
            f"{size_text(memory)}. Raise memory_limit, or check a part of the DAG."
        )
    deadline = started + SEPARATING * seconds
    with Workers(threads, deadline) as workers:
        tests = Tests.of(table, model, workers, memory - needed)
    number, questions = {name: v for v, name in enumerate(tests.names)}, _implied(dag, given_variables(table))

    def run(node: str) -> list[tuple[str, str, Outcome]]:
        targets = [] if workers.stopped else sorted(map(number.__getitem__, questions[node]))
        found = tests.outcomes(
            number[node], map(number.__getitem__, dag.parents(node)), targets, workers.flag
        )
        return [(node, tests.names[v], own) for v, own in zip(targets, found, strict=True) if own.kind]

    with Workers(tests.threads, deadline) as workers:
        found = [row for own in workers.map(run, questions) for row in own]
    found.sort(key=lambda row: (row[2].p_value, not row[2].df, -row[2].strength, row[:2]))
    count = sum(own.df > 0 for _, _, own in found)
    # Holm, "A simple sequentially rejective multiple test procedure" (1979).
    scaled = np.array([own.p_value for _, _, own in found]) * np.maximum(count - np.arange(len(found)), 1)
    rows = [
        ImpliedIndependence(
            min(a, b), max(a, b), dag.parents(a), p_value, own.statistic, own.df, TEST_NAMES[own.kind]
        )
        for (a, b, own), p_value in zip(found, np.maximum.accumulate(scaled).clip(0, 1).tolist(), strict=True)
    ]
    notes = table_notes(table, {name for row in rows for name in row.given})
    if count < len(found):
        notes.append(f"For {counted(len(found) - count, 'pair')}, nothing could be tested: {VOID_CAUSES}.")
    left = sum(map(len, questions.values())) - len(found)
    notes += limit_notes([counted(left, "pair")] * bool(left), False, seconds)
    return Check(tuple(rows), alpha, tuple(notes))


def _implied(dag: DAG, given: set[str]) -> dict[str, list[str]]:
    """For each node, those before it that its parents must separate from it.

    The DAG says nothing of how the `given` variables are related to each other, so they come first.
    """
    depth: dict[str, int] = {}
    for node in topological_order(dag):
        depth[node] = max((depth[parent] + 1 for parent in dag.parents(node)), default=0)
    order = sorted(dag.nodes, key=lambda node: (depth[node], node not in given, node))
    return {
        node: list(set(order[:place]).difference(dag.parents(node)))
        for place, node in enumerate(order)
        if node not in given
    }
