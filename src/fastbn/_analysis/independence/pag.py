"""What a table says of its causes, when some may be hidden."""

import math
import time
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Unpack

from fastbn._analysis.relearning import relearn
from fastbn._analysis.tabular import Tabular
from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.options import Names
from fastbn._data.read import ReadOptions, as_dataset, read_data
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._independence.fci import FCI, MOST_SETS
from fastbn._independence.marks import CIRCLE, HEAD, TAIL, Marks
from fastbn._independence.pattern import Pattern
from fastbn._independence.stages import ORIENTING, SEPARATING, limit_notes, table_notes
from fastbn._independence.tests import Tests, room_beside_tests
from fastbn._learning.learn import check_width
from fastbn._learning.outcome import option_notes, stored_options
from fastbn._learning.settings import Edges, Settings, Tiers
from fastbn._runtime.guard import guarded
from fastbn._runtime.options import options_of
from fastbn._runtime.progress import status_line
from fastbn._runtime.stored import Stored
from fastbn._runtime.wording import counted, listed
from fastbn._runtime.workers import Workers
from fastbn._scores.table import given_variables, source_bytes

if TYPE_CHECKING:
    from fastbn._plots.picture import Picture

_MARKS = {(TAIL, HEAD): "-->", (HEAD, HEAD): "<->", (CIRCLE, HEAD): "o->", (CIRCLE, CIRCLE): "o-o"}
_WORDS = {
    "-->": "{a} is a cause of {b}",
    "<->": "{a} and {b} share a hidden cause, and neither causes the other",
    "o->": "{a} causes {b}, or they share a hidden cause, or both",
    "o-o": "either may cause the other, or they share a hidden cause",
}
_MOST_IN_REPR = 4
_SEARCHING = 0.35  # the share of the time limit after which the tests start without a DAG


@dataclass(frozen=True)
class MarkedEdge(Stored):
    """One edge of a PAG, to be read as `a mark b`."""

    a: str
    b: str
    mark: str

    def _words(self) -> str:
        return _WORDS[self.mark].format(a=self.a, b=self.b)

    def __str__(self) -> str:
        return f"{self.a} {self.mark} {self.b}"


@dataclass(frozen=True, repr=False)
class PAG(Tabular):
    """A partial ancestral graph: what all the causal graphs that fit the tests share. Get one from `fci`.

    An arrowhead at a variable says that it is no cause of the other end, a tail that it is one, and a circle
    that the tests cannot tell. Printed, it says each edge in words.

    Attributes:
        nodes: the variables.
        edges: rows of `.a`, `.b` and `.mark`, which is "-->", "<->", "o->" or "o-o".
        alpha: the level of the tests.
        notes: what was done to the table, and what was left untested.

    Examples:
        >>> bn.fci("examples/clinic.csv", columns=["Flu", "Fever"])
        <PAG of 2 variables and 1 edge, with no hidden cause found: Fever o-o Flu>
    """

    nodes: tuple[str, ...]
    edges: tuple[MarkedEdge, ...]
    alpha: float
    notes: tuple[str, ...]
    _continuous: tuple[str, ...] = field(default=(), compare=False)
    _tiers: tuple[tuple[str, ...], ...] = field(default=(), compare=False)

    @property
    def confounded(self) -> list[Edge]:
        """The pairs that are marked "<->", each in the order of its names."""
        return [(edge.a, edge.b) for edge in self.edges if edge.mark == "<->"]

    def _columns(self) -> dict[str, list[Any]]:
        return {own.name: [getattr(edge, own.name) for edge in self.edges] for own in fields(MarkedEdge)}

    def _to_json(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in ("nodes", "confounded", "alpha", "notes")}
        return {"edges": list(map(vars, self.edges)), **facts}

    def _headline(self) -> str:
        pairs = len(self.confounded)
        hidden = f"a hidden cause for {counted(pairs, 'pair')}" if pairs else "no hidden cause found"
        size = f"{counted(len(self.nodes), 'variable')} and {counted(len(self.edges), 'edge')}"
        return f"PAG of {size}, with {hidden}"

    def _picture(self) -> "Picture":
        """Its DAG only lays the picture out, with as many arrows pointing down as can."""
        from fastbn._plots.picture import Picture

        names = sorted(self.nodes)
        number = {name: v for v, name in enumerate(names)}
        pattern = Pattern(len(names), [(number[edge.a], number[edge.b]) for edge in self.edges])
        for mark in ("-->", "o->", "o-o", "<->"):
            for edge in (edge for edge in self.edges if edge.mark == mark):
                pattern.direct(number[edge.a], number[edge.b])
        dag = DAG([(names[a], names[b]) for a, b in pattern.extension(range(len(names)))], self.nodes)
        marks = {(edge.a, edge.b): edge.mark for edge in self.edges}
        marks |= {(b, a): mark[::-1].translate(str.maketrans("<>", "><")) for (a, b), mark in marks.items()}
        return Picture(dag, (), continuous=self._continuous, tiers=self._tiers, marks=marks)

    def _repr_svg_(self) -> str | None:
        from fastbn._network.output import inline_svg

        return inline_svg(self._picture())

    def __str__(self) -> str:
        lines = [self._headline(), *(f"  {edge}: {edge._words()}" for edge in self.edges)]
        joined = {name for edge in self.edges for name in (edge.a, edge.b)}
        if alone := [name for name in self.nodes if name not in joined]:
            lines.append(f"No edges: {', '.join(alone)}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        first = sorted(self.edges, key=lambda edge: edge.mark != "<->")
        return f"<{self._headline()}{': ' * bool(first)}{listed(map(str, first), _MOST_IN_REPR)}>"


@options_of(read_data)
@guarded
def fci(
    data: object,
    *,
    alpha: float = 0.01,
    model: str = "flexible",
    required: Edges = (),
    forbidden: Edges = (),
    tiers: Tiers = (),
    roots: Names = (),
    sinks: Names = (),
    instantaneous: bool = True,
    time_limit: float | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
    progress: bool = False,
    **options: Unpack[ReadOptions],
) -> PAG:
    """Find what causes what, without assuming that every common cause is in the table.

    With numbers, the tests start from the best DAG that a short search finds.
    Constraints rule out causes, and never a hidden one: a pair that may not be joined either way, and that
    the tests cannot separate, is marked "<->".

    Args:
        data: anything that `read_data` takes.
        alpha: the level of each test. Less is sparser.
        model: as in `independence`.
        required: (cause, effect) pairs that must be marked "-->".
        forbidden: pairs whose first is no cause of the second.
        tiers: lists of names. Nothing in a later tier is a cause of anything in an earlier one.
        roots: variables that no other causes.
        sinks: variables that cause no other.
        instantaneous: with `lags`, whether a cause can act within one step.
        time_limit: seconds, 60 unless given. A note then says what was left untested.
        memory_limit: as in `learn`.
        threads: by default, every core.
        progress: show the stage on standard error.

    Examples:
        >>> print(bn.fci("examples/clinic.csv", columns=["Vaccinated", "Flu", "Fever"], roots=["Vaccinated"]))
        PAG of 3 variables and 2 edges, with no hidden cause found
          Flu --> Fever: Flu is a cause of Fever
          Vaccinated o-> Flu: Vaccinated causes Flu, or they share a hidden cause, or both
    """
    started = time.monotonic()
    settings = Settings.checked(
        method="pc",
        alpha=alpha,
        model=model,
        required=required,
        forbidden=forbidden,
        tiers=tiers,
        roots=roots,
        sinks=sinks,
        instantaneous=instantaneous,
        time_limit=time_limit,
        memory_limit=memory_limit,
        threads=threads,
        progress=progress,
    )
    table = as_dataset(data, **options)
    check_width(table)
    constraints, lags = (
        settings.constraints(table),
        {name: lag or math.inf for name, (_, lag) in table.lagged.items()},
    )
    start, memory = None, settings.memory
    if table.numbers and not (given_variables(table) or table.interventions or has_gaps(table)):
        held = source_bytes(table, settings.score)
        cached = int(room_beside_tests(table, model, memory, held) / 2)
        start = _best_dag(table, replace(settings, memory=cached), constraints, started)
        memory -= held + cached  # the process may keep what the search frees
    with Workers(settings.threads, started + SEPARATING * settings.seconds) as workers:
        tests = Tests.of(table, model, workers, memory)
    search = FCI(tests, settings.alpha, constraints, lags)
    with (
        Workers(tests.threads, workers.deadline) as workers,
        status_line(workers, search.skeleton.status, settings.progress),
    ):
        workers.run(lambda: search.separate(workers, start))
    with Workers(tests.threads, started + ORIENTING * settings.seconds) as workers:
        marks = workers.run(lambda: search.marks(workers))
    notes = [*table.notes, *table_notes(table, set(table.variables)), *option_notes(settings)]
    notes += limit_notes(search.left_untested(), search.skeleton.is_out_of_memory, settings.seconds)
    if crowded := [edge for edge in search.crowded if search.skeleton.strengths[edge] > -math.inf]:
        notes.append(
            f"For {counted(len(crowded), 'edge')}, sets that reach past the neighbours were left untested "
            f"from the size at which they number over {MOST_SETS:,}."
        )
    edges = [edge for edge in _marked_edges(marks, tests.names) if not (edge.a in lags and edge.b in lags)]
    shown = stored_options(settings, constraints)["constraints"].get("tiers", ())
    return PAG(
        table.variables,
        tuple(edges),
        settings.alpha,
        tuple(notes),
        table.continuous,
        tuple(map(tuple, shown)),
    )


def _best_dag(table: CodedTable, settings: Settings, constraints: Constraints, started: float) -> DAG | None:
    """Among numbers, paths that nearly cancel hide edges from the tests, and not from a search over scores.

    Only an order binds that search, since it must be free to stand in for a hidden cause with edges.
    """
    ordered = replace(constraints, forbidden=frozenset(), roots=frozenset(), sinks=frozenset())
    with Workers(settings.threads, started + _SEARCHING * settings.seconds, settings.memory) as workers:
        dag = relearn(table, replace(settings, method="search"), ordered, workers)
        return None if workers.stopped else dag


def _marked_edges(marks: Marks, names: tuple[str, ...]) -> list[MarkedEdge]:
    """Sorted. An edge that reads the same both ways is in the order of its names."""
    edges = []
    for ends in marks.edges:
        a, b = sorted(ends, key=names.__getitem__)
        if (marks.at[b][a], marks.at[a][b]) not in _MARKS:
            a, b = b, a
        edges.append(MarkedEdge(names[a], names[b], _MARKS[marks.at[b][a], marks.at[a][b]]))
    return sorted(edges, key=lambda edge: (edge.a, edge.b))
