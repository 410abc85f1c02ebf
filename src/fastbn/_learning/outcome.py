"""What every way of learning says of its network: its directions, its notes and its options."""

from collections.abc import Sequence, Sized
from typing import Any

from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints, name_list
from fastbn._graph.cpdag import Edge, equivalence_class
from fastbn._graph.dag import DAG
from fastbn._graph.orientation import representative
from fastbn._learning.settings import ALPHA, Settings
from fastbn._runtime.wording import listed
from fastbn._scores.notes import hard_table_notes
from fastbn._scores.source import Source

INTERRUPTED_NOTE = "Interrupted: this is the best network so far."
_MANY_GAPS = 20  # fewer seldom pay for an edge


def time_limit_note(settings: Settings) -> str:
    return f"Stopped at the time limit of {settings.seconds:g} s, with the best network so far."


def option_notes(settings: Settings) -> list[str]:
    notes = []
    if settings.score.ess != 1 and not settings.score.has_ess:
        notes.append(f"ess has no effect on {settings.score.title}: only the score bdeu has it.")
    if settings.alpha != ALPHA and settings.method != "pc":
        notes.append('alpha has no effect on a search over scores: only the method "pc" has it.')
    if isinstance(settings.tiers, Sized) and len(settings.tiers) == 1:
        notes.append(
            "One tier alone constrains nothing. To put its variables before all others or after them, "
            "name them in roots or sinks, or give a second tier."
        )
    return notes


def network_notes(
    source: Source, data: CodedTable, dag: DAG, undecided: Sequence[Edge], model: str
) -> list[str]:
    """Where a learned network says less than it seems to."""
    notes = hard_table_notes(source, data, source.parents_in(dag))
    between = [f"{a} -- {b}" for a, b in undecided if (a in data.numbers) != (b in data.numbers)]
    if between and model == "linear":
        notes.append(
            f"The direction of {listed(between, 5)} is undecided. Between a continuous variable and a "
            "discrete one, the score favours the discrete one as the parent whichever is the cause. Give "
            "what you know in tiers."
        )
    if bypasses := _bypasses(data, dag):
        notes.append(
            f"{listed(bypasses, 5)} may be there only to stand in for the blank cells of a variable that is "
            'joined to both ends. If cells are blank by chance, set missing to "em", which needs no stand-in.'
        )
    return notes


def _bypasses(data: CodedTable, dag: DAG) -> list[str]:
    """The edges that close a triangle with a variable that has many gaps."""
    gappy, weights = set(), data.weights
    for (name, coding), codes in zip(data.codings.items(), data.codes, strict=True):
        if coding.gap_state is not None and len(coding.labels) > 2:
            is_blank = codes == coding.gap_state
            if (is_blank.sum() if weights is None else weights[is_blank].sum()) >= _MANY_GAPS:
                gappy.add(name)
    near = {v: gappy.intersection((*dag.parents(v), *dag.children(v))) for v in dag.nodes}
    return [f"{a} -> {b}" for a, b in dag.edges if near[a] & near[b]]


def oriented(dag: DAG, settings: Settings, constraints: Constraints) -> tuple[DAG, tuple[Edge, ...]]:
    """The chosen DAG among those that must score the same as `dag`, and its undecided edges."""
    pattern = equivalence_class(dag, constraints.fixes)
    return representative(
        pattern, dag.nodes
    ) if settings.score.definition.is_equivalent else dag, pattern.undirected


def stored_options(settings: Settings, constraints: Constraints) -> dict[str, Any]:
    """How a network was learned, in JSON values."""
    tiers = sorted(set(constraints.tier.values()))
    given = {
        "max_parents": constraints.max_parents,
        "required": [list(edge) for edge in constraints.required.edges],
        "forbidden": sorted(list(edge) for edge in constraints.forbidden),
        "tiers": [sorted(name for name, own in constraints.tier.items() if own == tier) for tier in tiers],
        "roots": sorted(name_list("roots", settings.roots)),
        "sinks": sorted(name_list("sinks", settings.sinks)),
        "instantaneous": settings.instantaneous and None,
    }
    kept = {name: value for name, value in given.items() if value not in (None, [])}
    penalty = {} if settings.score.multiplier == 1 else {"penalty": settings.score.multiplier}
    model = {} if settings.score.model == "linear" else {"model": settings.score.model}
    alpha = {"alpha": settings.alpha} if settings.method == "pc" else {}
    return {
        "ess": settings.score.ess,
        **penalty,
        **model,
        **alpha,
        "seed": settings.seed,
        "constraints": kept,
    }
