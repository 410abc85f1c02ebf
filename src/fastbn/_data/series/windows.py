"""Lagged variables: each row beside the rows before it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.limits import check_shape
from fastbn._data.report import Report
from fastbn._data.series.growing import growing
from fastbn._data.series.terms import is_term
from fastbn._data.series.timeline import Timeline
from fastbn._data.series.wandering import wandering
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, listed, named, quoted

_LAGGED = re.compile(r"(.+)\[t-([1-9]\d{0,8})\]", re.DOTALL)


def lagged_name(name: str, lag: int) -> str:
    return f"{name}[t-{lag}]"


def lags_in(lagged: Mapping[str, tuple[str, int]]) -> list[int]:
    """Those of a network's given variables, rising. One with only seasons still reads its rows with a lag."""
    return sorted({lag for _, lag in lagged.values() if lag}) or [1]


def columns_behind(names: Sequence[str], lags: Collection[int], columns: Collection[str]) -> list[str]:
    """The columns that these variables are made from, each once: X for X[t-1], and none for a season."""
    terms = [name for name in names if name not in columns and is_term(name)]
    if terms and not lags:
        raise InputError(f"{quoted(terms[0])} is not a column. To make it, set lags to 1 or more.")

    def column(name: str) -> str:
        match = None if name in columns else _LAGGED.fullmatch(name)
        if match and match[1] in columns and int(match[2]) not in lags:
            raise InputError(f"{quoted(name)} is not a column. To make it, set lags to {match[2]} or more.")
        return match[1] if match and match[1] in columns else name

    return list(dict.fromkeys(column(name) for name in names if name not in terms))


def with_lags(data: CodedTable, line: Timeline, lags: Sequence[int], report: Report) -> CodedTable:
    """One record for each row whose run reaches back to the last lag. It has its weight and targets."""
    ends = np.flatnonzero(line.depth >= lags[-1])
    if not len(ends):
        raise InputError(
            f"{_option(lags)} needs a run of {lags[-1] + 1:,} rows of one series with no hole, but the "
            f"longest has {int(line.depth.max()) + 1:,}. Use fewer lags, or check time and series."
        )
    check_shape("The table with its lags", len(ends), len(data.variables) * (len(lags) + 1))
    lagged = {lagged_name(name, lag): (name, lag) for lag in lags for name in data.variables}
    if taken := sorted(lagged.keys() & data.codings.keys()):
        raise InputError(
            f"lags makes the variable {quoted(taken[0])}, but that is a column. Drop or rename it."
        )
    steps = {lag: data.take(line.order[ends - lag]) for lag in (0, *lags)}
    codings, numbers, uncut = dict(data.codings), dict(steps[0].numbers), dict(steps[0].uncut)
    for name, (present, lag) in lagged.items():
        codings[name] = codings[present]
        if present in numbers:
            numbers[name] = steps[lag].numbers[present]
        if present in uncut:
            uncut[name] = replace(uncut[present], values=steps[lag].uncut[present].values)
    _describe(line, lags, len(ends), report)
    if len(walks := wandering(data, line)) > 1:
        report.say(f"{named(walks)} wander as random walks do, so ebic asks more of an edge between them.")
    return steps[0].replace(
        codings=codings,
        codes=np.concatenate([step.codes for step in steps.values()]),
        numbers=numbers,
        uncut=uncut,
        lagged=lagged,
        series=np.unique(line.series[ends], return_inverse=True)[1],
        times=line.times[ends],
        clock=line.clock.anchored(line.times, line.linked),
        wandering=walks,
        growing=growing(data, line),
    )


def subjects_of(line: Timeline, lags: Sequence[int]) -> list[str]:
    """The names of the series that `with_lags` keeps, in the order of their numbers."""
    kept = np.unique(line.series[line.depth >= lags[-1]]).tolist()
    return [line.subjects[number] for number in kept] if line.subjects else []


def _option(lags: Sequence[int]) -> str:
    return f"lags={lags[-1] if len(lags) == lags[-1] else list(lags)}"


def _describe(line: Timeline, lags: Sequence[int], used: int, report: Report) -> None:
    clock = line.clock
    order = "the order of the table" if clock.time is None else f"order of {quoted(clock.time)}"
    if clock.days is not None:
        order += ", by working days"
    starts = ["the start" if clock.series is None else f"the start of each of {line.series_count:,} series"]
    if line.holes:
        starts.append(counted(line.holes, "hole"))
    report.say(
        f"Used {used:,} of {counted(len(line.order), 'row')}, in {order}: with {_option(lags)}, the others "
        f"come too soon after {listed(starts)}, and serve only as history."
    )
    if clock.time is not None and clock.step is None:
        report.doubt(
            f"The times in {quoted(clock.time)} are not regular, so each row is taken as one step after the "
            "one before, however long that was."
        )
