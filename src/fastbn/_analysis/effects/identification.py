"""The adjustments that an effect rests on: the user's own, that of a DAG, or those of learned networks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fastbn._analysis.bootstrap import Bootstrap
from fastbn._analysis.effects.adjustment import (
    Adjustment,
    Knowledge,
    Readings,
    Replicate,
    optimal_roles,
    pooled_readings,
)
from fastbn._analysis.effects.contrast import Contrast, variable
from fastbn._analysis.effects.window import Window
from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import name_list
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._graph.members import deciding_edges
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, listed, quoted

_NOTABLE_SHARE = 0.025  # of the replicates: fewer leave a 95% interval much as it is
_ENOUGH_REPLICATES = 39  # to meet a structure that has that share


@dataclass(frozen=True)
class Identification:
    """Each replicate's readings, or None where what is known makes the effect 0.

    `backward` is the share of the replicates in which the outcome may be what acts on the cause.
    """

    readings: Sequence[Readings | None]
    notes: Sequence[str]
    no_path: float = 0.0
    undecided: float = 0.0
    backward: float = 0.0


def from_names(data: CodedTable, contrast: Contrast, adjust_for: object, by: Sequence[str]) -> Identification:
    """With no DAG, any other variable that only some rows set may be a mediator."""
    names = {variable(data, "The adjust_for name", name) for name in name_list("adjust_for", adjust_for)}
    for role, name in (("cause", contrast.cause), ("outcome", contrast.outcome)):
        if name in names:
            raise InputError(
                f"{quoted(name)} is the {role}, so it cannot be held fixed. Take it out of adjust_for."
            )
    others = {name for name, was_set in data.interventions.items() if not was_set.all()}
    own = Adjustment(frozenset([*names, *by]), frozenset(others - names - {contrast.cause, *by}))
    assumed = "This assumes that these variables include every common cause, and no effect of the cause."
    return Identification(
        [Readings(own, own, own)], [assumed if names else "This assumes that the two have no common cause."]
    )


def from_dag(
    dag: DAG, loose: Sequence[Edge], window: Window, contrast: Contrast, by: Sequence[str]
) -> Identification:
    """`loose` are the edges that were learned with no direction."""
    cause, outcome, whole = contrast.cause, contrast.outcome, window.unrolled(dag)
    roles, notes = optimal_roles(whole, cause, outcome), []
    if roles is None:
        notes.append(f"In this DAG, no path leads from {cause} to {outcome}, so the effect is 0.")
    elif roles.below.intersection(by):
        raise _after_cause(by[0], cause)
    if deciding := deciding_edges(whole, window.repeated(loose), cause, outcome):
        notes.append(_hanging("In this DAG", deciding))
    notes.append("This assumes that the DAG is right, and that no hidden common cause acts on the variables.")
    own = roles and Adjustment(roles.parents.union(by), roles.mediators)
    return Identification(
        [own and Readings(own, own, own)], notes, float(roles is None), float(bool(deciding))
    )


def from_replicates(
    data: CodedTable, knowledge: Knowledge, bootstrap: Bootstrap, by: Sequence[str]
) -> Identification:
    cause, outcome = knowledge.contrast.cause, knowledge.contrast.outcome
    if knowledge.rules_out_effect():
        reason = f"The constraints allow no path from {cause} to {outcome}, so the effect is 0."
        return Identification([None], [reason], 1.0)
    if by and knowledge.follows_cause(by[0]) and cause not in knowledge.constraints.roots:
        raise _after_cause(by[0], cause)
    found: list[Replicate] = []
    done, notes = bootstrap.run(data, knowledge.replicate, found.append)

    def where(count: int) -> str:
        return f"In {count:,} of {counted(done, 'replicate')}"

    if done < _ENOUGH_REPLICATES:
        notes.append(
            f"The doubt about the structure needs {_ENOUGH_REPLICATES} replicates or more to show: this "
            "interval may be too narrow."
        )
    zeros, backward = sum(own.must_lead for own in found), sum(own.may_lead for own in found)
    pathless, hanging = (
        sum(not own.has_path for own in found),
        [own.deciding for own in found if own.deciding],
    )
    if zeros >= _NOTABLE_SHARE * done:
        notes.append(
            f"{where(zeros)}, the constraints and experiments have {outcome} act on {cause}, so the effect "
            "there is 0."
        )
    if backward - zeros >= _NOTABLE_SHARE * done:
        notes.append(
            f"{where(backward - zeros)}, {outcome} may be what acts on {cause}. The estimate is for the "
            f"direction that you asked, and the interval is stretched to 0. If {cause} comes first, say so "
            "with tiers."
        )
    elif pathless - zeros >= _NOTABLE_SHARE * done:
        notes.append(
            f"{where(pathless - zeros)}, no path leads from {cause} to {outcome}. A score drops a weak edge, "
            "so the effect was estimated there too."
        )
    if len(hanging) >= _NOTABLE_SHARE * done:
        edges = [edge for edge, _ in Counter(edge for own in hanging for edge in own).most_common()]
        notes.append(_hanging(where(len(hanging)), edges))
    readings = pooled_readings(found, by)
    passers = Counter(
        name for own in readings if own for name in sorted(own.wary.fixed - own.likeliest.fixed)
    )
    if names := [name for name, count in passers.most_common() if count > done / 2]:
        notes.append(
            f"The data put {listed(names, 3)} on the way from {cause} to {outcome}, but one more weak "
            "edge could make that a common cause, so the interval covers both. Give their order with tiers."
        )
    if by and (late := sum(by[0] in own.best.below for own in found)) > done / 2:
        notes.append(f"{where(late)}, {by[0]} follows {cause} or {outcome}. If it does, its groups mislead.")
    notes.append("This assumes that no hidden common cause acts on the variables.")
    return Identification(readings, notes, pathless / done, len(hanging) / done, backward / done)


def _hanging(where: str, edges: Sequence[Edge]) -> str:
    return (
        f"{where}, the answer hangs on undecided edges ({listed((f'{a} -- {b}' for a, b in edges), 3)}). "
        "Decide them with tiers, required edges or interventions."
    )


def _after_cause(by: str, cause: str) -> InputError:
    return InputError(
        f"{quoted(by)} comes after {quoted(cause)}, so its groups would not hold the same rows under both "
        "values. Give as by a variable that comes before it."
    )
