"""Lagged variables: each row beside the rows before it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.limits import check_shape
from fastbn._data.report import Report
from fastbn._data.series.timeline import Timeline
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, listed, quoted

_LAGGED = re.compile(r"(.+)\[t-([1-9]\d{0,8})\]", re.DOTALL)


def lagged_name(name: str, lag: int) -> str:
    return f"{name}[t-{lag}]"


def columns_behind(names: Iterable[str], lags: int, columns: Collection[str]) -> list[str]:
    """The names, each once, with one such as X[t-1] replaced by that of the column that it is made from."""

    def column(name: str) -> str:
        match = None if name in columns else _LAGGED.fullmatch(name)
        if match and match[1] in columns and int(match[2]) > lags:
            raise InputError(f"{quoted(name)} is not a column. To make it, set lags to {match[2]} or more.")
        return match[1] if match and match[1] in columns else name

    return list(dict.fromkeys(map(column, names)))


def with_lags(data: CodedTable, line: Timeline, lags: int, report: Report) -> CodedTable:
    """One record for each row that has `lags` rows just before it. It has that row's weight and targets."""
    ends = np.flatnonzero(line.depth >= lags)
    if not len(ends):
        raise InputError(
            f"lags={lags} needs a run of {lags + 1:,} rows of one series with no hole, but the longest has "
            f"{int(line.depth.max()) + 1:,}. Use fewer lags, or check time and series."
        )
    check_shape("The table with its lags", len(ends), len(data.variables) * (lags + 1))
    lagged = {lagged_name(name, lag): (name, lag) for lag in range(1, lags + 1) for name in data.variables}
    if taken := sorted(lagged.keys() & data.codings.keys()):
        raise InputError(
            f"lags makes the variable {quoted(taken[0])}, but that is a column. Drop or rename it."
        )
    steps = [data.take(line.order[ends - lag]) for lag in range(lags + 1)]
    codings, numbers, uncut = dict(data.codings), dict(steps[0].numbers), dict(steps[0].uncut)
    for name, (present, lag) in lagged.items():
        codings[name] = codings[present]
        if present in numbers:
            numbers[name] = steps[lag].numbers[present]
        if present in uncut:
            uncut[name] = replace(uncut[present], values=steps[lag].uncut[present].values)
    _describe(line, lags, len(ends), report)
    return steps[0].replace(
        codings=codings,
        codes=np.concatenate([step.codes for step in steps]),
        numbers=numbers,
        uncut=uncut,
        lagged=lagged,
        series=np.unique(line.series[ends], return_inverse=True)[1],
        times=line.times[ends],
        clock=line.clock,
    )


def _describe(line: Timeline, lags: int, used: int, report: Report) -> None:
    clock = line.clock
    order = "the order of the table" if clock.time is None else f"order of {quoted(clock.time)}"
    if clock.days is not None:
        order += ", by working days"
    starts = ["the start" if clock.series is None else f"the start of each of {line.series_count:,} series"]
    if line.holes:
        starts.append(counted(line.holes, "hole"))
    report.say(
        f"Used {used:,} of {counted(len(line.order), 'row')}, in {order}: with lags={lags}, the others come "
        f"too soon after {listed(starts)}, and serve only as history."
    )
    if clock.time is not None and clock.step is None:
        report.doubt(
            f"The times in {quoted(clock.time)} are not regular, so each row is taken as one step after the "
            "one before, however long that was."
        )
