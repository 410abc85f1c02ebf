"""From cells to a coded table: which rows and columns are kept, and in what order the rules act."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells
from fastbn._data.clock import Clock
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP, Gaps
from fastbn._data.columns.bins import classes_of
from fastbn._data.columns.gap_codes import codes_of_table
from fastbn._data.columns.interventions import describe_interventions, read_interventions
from fastbn._data.columns.matching import Matched, match, without_strays
from fastbn._data.columns.selection import by_name, left_out
from fastbn._data.columns.survey import Survey
from fastbn._data.columns.variables import Coder, Variable
from fastbn._data.columns.weights import read_weights
from fastbn._data.dataset import Dataset
from fastbn._data.options import Known, ReadRules
from fastbn._data.report import Report
from fastbn._data.saving import Roles, Unlagged
from fastbn._data.series.frame_index import index_notes
from fastbn._data.series.hint import suggest_lags
from fastbn._data.series.terms import offered_terms, with_terms
from fastbn._data.series.timeline import read_timeline
from fastbn._data.series.windows import subjects_of, with_lags
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, named, quoted

_Weights = NDArray[np.float64] | None
_Mask = NDArray[np.bool_]
_Readings = dict[str, Survey | Matched]


def assemble(
    cells: Cells, names: list[str], listed: bool, rules: ReadRules, known: Known, keep_uncut: bool
) -> Dataset:
    """The Dataset of these columns. Unless the user `listed` them, some may be left out."""
    report, whole = Report(cells.doubts, [*cells.notes, *index_notes(cells)]), cells
    kept, weights = _records(cells, rules, report)
    cells = cells if kept.all() else cells.take(kept)
    unwanted = set(cells.variable_names()).difference(names, rules.roles.values())
    readings = _readings(cells, names, weights, rules, known)
    codes = codes_of_table(_surveys(readings), weights) if rules.na_values is None else {}
    readings = _without(readings, codes)
    surveys, surveyed = _surveys(readings), cells
    reasons = left_out(surveys, cells, rules, listed, report)
    if not (names := [name for name in names if name not in reasons]):
        raise InputError(" ".join([f"No column of {cells.origin} is left to learn from.", *report.notes()]))
    readings, present = {name: readings[name] for name in names}, kept.copy()
    for name, reading in readings.items():
        report.add_gap_codes(name, reading.gap_codes)
        if reading.strays:
            report.add_example("gap words", name, named(reading.strays))
    if rules.missing == "drop" and not (complete := _complete(readings, weights, report)).all():
        kept[kept] = complete
        cells, weights = cells.take(complete), None if weights is None else weights[complete]
        readings = _without(_readings(cells, names, weights, rules, known), codes)

    variables = _variables(readings, Coder(cells, weights, rules, report), known)
    data = table_of(variables, weights).replace(
        left_out=reasons, missing=rules.missing, numbers_unasked=rules.finds_numbers
    )
    if keep_uncut:
        data = data.replace(uncut={name: v.uncut for name, v in variables.items() if v.uncut is not None})
    if rules.missing == "em" and (blank := int(np.sum(data.codes.min(axis=0) == GAP))):
        report.say(f"Nothing can be learned from {counted(blank, 'row')} with only gaps.")
    if column := rules.roles.get("interventions"):
        gaps = Gaps(rules.na_values)
        experiments = read_interventions(by_name(cells)[column], cells, variables, unwanted, gaps, report)
        data = data.replace(interventions=experiments)

    unlagged = None
    if rules.lags:
        clock = Clock(rules.roles.get("time"), rules.roles.get("series"))
        settled = known.clock is not None and known.clock.time == clock.time
        if known.clock is not None and settled:
            clock = replace(known.clock, series=clock.series)
        line = read_timeline(whole, clock, report, rules.case, rules.dates, settled)
        rows, table = np.flatnonzero(~whole.spacers()), by_name(whole)
        columns = tuple(table[name].take(rows) for name in (clock.time, clock.series) if name is not None)
        unlagged = Unlagged(data, kept[rows], columns)
        data = with_lags(data, line := line.among(kept), rules.lags, report)
        terms, subjects = offered_terms(rules.terms, data, report), subjects_of(line, rules.lags)
        data = with_terms(data, terms, known.codings, subjects, rules.case)
        data = data.replace(demanded=rules.terms.demanded)
    elif weights is None and (hint := suggest_lags(surveys, kept[present], data, surveyed)):
        report.doubt(hint)
    if column:
        report.say(describe_interventions(column, data.interventions, data.weights))
    return Dataset(data.replace(notes=tuple(report.notes())), Roles(column, unlagged))


def table_of(variables: Mapping[str, Variable], weights: _Weights) -> CodedTable:
    return CodedTable(
        {name: variable.coding for name, variable in variables.items()},
        np.stack([variable.codes for variable in variables.values()]),
        weights,
        numbers={name: v.numbers for name, v in variables.items() if v.numbers is not None},
    )


def _records(cells: Cells, rules: ReadRules, report: Report) -> tuple[_Mask, _Weights]:
    """The records that are neither empty rows nor of weight 0, and their weights."""
    absent, counts = cells.spacers(), None
    if absent.any():
        report.say(f"Skipped {counted(int(absent.sum()), 'empty row')}.")
    if name := rules.roles.get("weights"):
        _, counts, doubt = read_weights(cells, name)
        absent = counts == 0
        counts = counts[~absent]
        total = f"{counted(len(counts), 'row')} with a weight above 0 count as {counted(counts.sum(), 'row')}"
        report.say(f"Took {quoted(name)} as weights: {total}.")
        if doubt:
            report.add(*doubt)
    if absent.all():
        raise InputError(
            f"There are no rows in {cells.origin} with {'cells' if counts is None else 'any weight'}."
        )
    return ~absent, counts


def _readings(
    cells: Cells, names: Collection[str], weights: _Weights, rules: ReadRules, known: Known
) -> _Readings:
    table, gaps = by_name(cells), Gaps(rules.na_values)
    readings: _Readings = {}
    for name in names:
        if _keeps_coding(name, rules, known):
            continuous = _stays_continuous(name, rules, known)
            matched = match(table[name], known.codings[name], cells, rules.na_values, continuous)
            readings[name] = without_strays(matched) if gaps.usual else matched
        else:
            readings[name] = Survey(table[name], cells, weights, gaps, rules.dates)
    return readings


def _surveys(readings: _Readings) -> list[Survey]:
    return [reading for reading in readings.values() if isinstance(reading, Survey)]


def _without(readings: _Readings, codes: Mapping[str, tuple[float, ...]]) -> _Readings:
    return readings | {
        s.column.name: s.without(codes[s.column.name]) for s in _surveys(readings) if s.column.name in codes
    }


def _stays_continuous(name: str, rules: ReadRules, known: Known) -> bool:
    unsaid = rules.continuous is None or rules.continuous is True
    return name in known.continuous and (unsaid or rules.names_continuous(name))


def _keeps_coding(name: str, rules: ReadRules, known: Known) -> bool:
    """Whether a network's coding holds. An option that says otherwise wins."""
    if name not in known.codings or name in rules.bins:
        return False
    if name in known.continuous:
        return _stays_continuous(name, rules, known) and not rules.bins_for_all and not rules.bins_for
    coding = known.codings[name]
    anew = (
        rules.bins_for_all
        or rules.bins_for not in (None, name)
        or (rules.continuous is True and coding.kind == "number")
    )
    return not rules.names_continuous(name) and not (anew and coding.cuts is not None)


def _complete(readings: _Readings, weights: _Weights, report: Report) -> _Mask:
    """The records with no gap."""
    blanks = {name: reading.blank for name, reading in readings.items()}
    lost: _Mask = np.logical_or.reduce(list(blanks.values()))
    if lost.any():
        totals = {
            name: blank.sum() if weights is None else weights[blank].sum() for name, blank in blanks.items()
        }
        where = named(sorted(filter(totals.get, totals), key=lambda name: -totals[name]))
        if lost.all():
            raise InputError(
                f'missing="drop" leaves no rows: each has a gap in {where}. '
                'Drop columns, or use "state" or "em".'
            )
        dropped = lost.sum() if weights is None else weights[lost].sum()
        report.say(f"Dropped {counted(float(dropped), 'row')} with gaps in {where}.")
    return ~lost


def _variables(readings: _Readings, coder: Coder, known: Known) -> dict[str, Variable]:
    rules, target = coder.rules, coder.rules.bins_for

    def coded(name: str, classes: NDArray[np.uint16] | None = None) -> Variable:
        reading, continuous = readings[name], _stays_continuous(name, rules, known) and name not in rules.bins
        if isinstance(reading, Matched):
            return coder.known(reading, continuous)
        return (replace(coder, rules=replace(rules, continuous=(name,))) if continuous else coder).new(
            reading, classes
        )

    if target is None:
        variables = {name: coded(name) for name in readings}
    elif target not in readings:
        raise InputError(
            f"bins_for names {quoted(target)}, which is left out. It must be one of the variables."
        )
    else:
        first = coded(target)
        classes = classes_of(first.coding, first.codes)
        variables = {name: first if name == target else coded(name, classes) for name in readings}
        if not any(v.uncut and v.uncut.rule.target for v in variables.values()):
            coder.report.say("bins_for changed nothing: no other column is left for it to bin.")
    if rules.continuous is True and all(variable.numbers is None for variable in variables.values()):
        coder.report.doubt(
            "No variable is continuous: continuous=True takes only the columns of numbers that would be "
            "binned. Name any others in continuous (--continuous-columns)."
        )
    return variables
