"""From any source to a Dataset: which rows and columns are kept, and in what order the rules act."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.coding import GAP, Gaps
from fastbn._data.columns.states import code_column
from fastbn._data.columns.survey import Survey
from fastbn._data.columns.weights import read_weights
from fastbn._data.dataset import Dataset
from fastbn._data.labels import CASES, cleaned
from fastbn._data.moments import DATE_ORDERS
from fastbn._data.options import (
    MISSING,
    Bins,
    Names,
    ReadOptions,
    Rules,
    checked_bins,
    checked_continuous,
    checked_na_values,
    checked_names,
    split_file_options,
)
from fastbn._data.report import Report
from fastbn._data.sources.tables import read_cells, refuse_options
from fastbn._runtime.checks import one_of
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import counted, named, quoted

__all__ = ["ReadOptions", "as_dataset", "read_cells", "read_data"]

_Weights = NDArray[np.float64] | None
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")  # as written, and as pandas and R read it back


def read_data(
    source: Any,
    *,
    columns: Names | None = None,
    drop: Names | None = None,
    weights: str | None = None,
    bins: Bins | None = None,
    continuous: bool | Names = False,
    missing: str = "state",
    na_values: Iterable[object] | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_rows: int | None = None,
    names: Names | None = None,
    case: str = "auto",
    dates: str | None = None,
) -> Dataset:
    """Read a table and code each column as states. The result's `notes` say what was done.

    Args:
        source: the path of a CSV, TSV, Excel or Parquet file, gzipped or not; "-" for standard input; an
            open file; a pandas, Polars or Arrow table; a 2-D array; a dict of columns; or a list of rows.
        columns: the columns to use, in order. They are kept even if they look like identifiers.
        drop: columns to leave out.
        weights: the name of a column that holds each row's count.
        bins: how many quantile bins a column of over 20 different numbers, dates or times gets (4). A dict
            gives single columns a count, cut points or "none"; its key "*" stands for the other columns.
        continuous: True keeps as numbers each column of numbers that would be binned, and that `bins` does
            not name. A list keeps just those columns as numbers, however few their values.
        missing: "state" makes a gap the state `(missing)`, "drop" leaves out its row, and "em" keeps it as
            unknown.
        na_values: the texts that mean a gap, in place of NA, N/A, NaN, null and ?. An empty cell always does.
        sep: the separator of a text file, if not to be detected among comma, semicolon, tab and bar.
        encoding: the encoding of a text file, if not UTF-8, UTF-16 or cp1252.
        sheet: the name of a workbook's sheet, or its position from 0.
        header_rows: how many rows a file's header has: 0 for none, or 2 or 3 for a survey export, whose first
            row names the columns. By default it is worked out.
        names: the names of the columns. Without `header_rows`, the file is taken to have no header.
        case: labels that differ only in case are merged where they are words ("auto"), always ("fold") or
            never ("keep").
        dates: "dmy" or "mdy", for dates such as 01/02/2024.
    """
    one_of("missing option", missing, MISSING)
    one_of("case option", case, CASES)
    if dates is not None:
        one_of("dates option", dates, DATE_ORDERS)
    of_file, _ = split_file_options(
        {"sep": sep, "encoding": encoding, "sheet": sheet, "header_rows": header_rows, "names": names}
    )
    if isinstance(source, Dataset):
        others = {"weights": weights, "bins": bins, "na_values": na_values, "dates": dates, **of_file}
        others |= {"continuous": continuous or None, "missing": None if missing == "state" else missing}
        others |= {"case": None if case == "auto" else case}
        refuse_options(others, "a Dataset, which is already coded. Give it to read_data with the raw table")
        return _narrowed(source, columns, drop)

    cells = read_cells(source, **of_file)
    report = Report(cells.doubts + cells.notes)
    cells, counts = _records(cells, weights, report)
    table, unnamed = _by_name(cells)
    default_bins, bin_rules = checked_bins(bins, table)
    numeric = checked_continuous(continuous, table, bin_rules)
    rules = Rules(default_bins, bin_rules, missing, checked_na_values(na_values), case, dates, numeric)
    names = _chosen(table, columns, drop, weights)
    gaps = Gaps(rules.na_values)
    surveys = [Survey(table[name], cells, counts, gaps, dates) for name in names]
    whole = counts is None or bool(np.all(counts == np.floor(counts)))
    surveys = [s for s in surveys if _is_variable(s, rules, columns is not None, whole, unnamed, report)]
    if not surveys:
        raise InputError(" ".join([f"No column of {cells.origin} is left to learn from.", *report.notes()]))
    if missing == "drop" and (kept := _complete_records(surveys, counts, report)) is not None:
        counts = None if counts is None else counts[kept]
        surveys = [Survey(survey.column.take(kept), cells, counts, gaps, dates) for survey in surveys]
    return _coded(surveys, counts, rules, report)


def as_dataset(data: Any, **options: Unpack[ReadOptions]) -> Dataset:
    """A Dataset as it is, or any other source read with these options."""
    for name in options:
        if name not in (known := ReadOptions.__optional_keys__):
            raise InputError(f'There is no option "{name}".{suggestion(name, sorted(known))}')
    return read_data(data, **options)


def _narrowed(data: Dataset, columns: Names | None, drop: Names | None) -> Dataset:
    if columns is None and drop is None:
        return data
    places = {name: place for place, name in enumerate(data.variables)}
    if not (names := _chosen(places, columns, drop, None)):
        raise InputError("No column of the Dataset is left to learn from.")
    return data._select(names)


def _records(cells: Cells, weights: str | None, report: Report) -> tuple[Cells, _Weights]:
    """The table without its empty rows and its rows of weight 0, and the weights of the rest."""
    absent, counts = cells.spacers(), None
    if absent.any():
        report.say(f"Skipped {counted(int(absent.sum()), 'empty row')}.")
    if weights is not None:
        column, counts, notes = read_weights(cells, weights)
        absent = counts == 0
        counts = counts[~absent]
        total = f"{counted(len(counts), 'row')} with a weight above 0 count as {counted(counts.sum(), 'row')}"
        for note in [*notes, f"Took {quoted(column.name)} as weights: {total}."]:
            report.say(note)
    if absent.all():
        raise InputError(
            f"There are no rows in {cells.origin} with {'cells' if counts is None else 'any weight'}."
        )
    return cells.take(~absent) if absent.any() else cells, counts


def _by_name(cells: Cells) -> tuple[dict[str, Column], dict[str, bool]]:
    """The columns by name; and those with no real name, each with whether it is an index."""
    table, unnamed = {}, {}
    first = True
    for name, column in zip(cells.variable_names(), cells.columns, strict=True):
        table[name] = column if name == column.name else replace(column, name=name)
        given = cleaned(column.name)
        if first and _INDEX_NAME.fullmatch(given) and len(cells.columns) > 1 and _is_index(column):
            unnamed[name] = True
        elif not given:
            unnamed[name] = False
        first = first and name in unnamed
    return table, unnamed


def _is_index(column: Column) -> bool:
    """Row names differ from each other. The numbers of a frame that was joined or resampled may not."""
    totals = column.totals()
    texts = [text for text, total in zip(column.cleaned, totals.tolist(), strict=True) if total]
    return all(texts) and (totals.max() == 1 or all(map(str.isdecimal, texts)))


def _chosen(
    known: dict[str, Any], columns: Names | None, drop: Names | None, weights: str | None
) -> list[str]:
    names = list(known) if columns is None else checked_names("columns", columns, known)
    unwanted = {*checked_names("drop", drop, known), *checked_names("weights", weights, known)}
    return [name for name in names if name not in unwanted]


def _is_variable(
    survey: Survey,
    rules: Rules,
    asked_for: bool,
    whole_weights: bool,
    unnamed: dict[str, bool],
    report: Report,
) -> bool:
    name = survey.column.name
    asked_for = asked_for or name in rules.bins or rules.names_continuous(name)
    if not survey.totals.any() and not (asked_for and rules.missing == "state"):
        reason = "empty"
    elif not asked_for and unnamed.get(name):
        reason = "index"
    elif not asked_for and survey.is_identifier(whole_weights):
        reason = "identifier"
        if survey.meaning.doubt:
            report.say(survey.meaning.doubt)
    else:
        if name in unnamed and not unnamed[name]:
            report.add("unnamed", quoted(name))
        return True
    report.add(reason, quoted(name))
    return False


def _complete_records(surveys: list[Survey], counts: _Weights, report: Report) -> NDArray[np.intp] | None:
    """The records with no gap; None if that is all of them."""
    gappy = sorted((survey for survey in surveys if survey.gap_total), key=lambda survey: -survey.gap_total)
    if not gappy:
        return None
    lost = np.zeros(len(gappy[0].column.index), np.bool_)
    for survey in gappy:
        lost |= survey.is_gap[survey.column.index]
    where = named(survey.column.name for survey in gappy)
    if lost.all():
        raise InputError(
            f'missing="drop" leaves no rows: each has a gap in {where}. Drop columns, or use "state" or "em".'
        )
    dropped = lost.sum() if counts is None else counts[lost].sum()
    report.say(f"Dropped {counted(float(dropped), 'row')} with gaps in {where}.")
    return np.flatnonzero(~lost)


def _coded(surveys: list[Survey], counts: _Weights, rules: Rules, report: Report) -> Dataset:
    coded = {survey.column.name: code_column(survey, rules, report) for survey in surveys}
    codes = np.empty((len(surveys), len(surveys[0].column.index)), np.uint16)
    for survey, (_, lookup), row in zip(surveys, coded.values(), codes, strict=True):
        lookup.take(survey.column.index, out=row, mode="clip")
    if rules.missing == "em" and (blank := int(np.sum(codes.min(axis=0) == GAP))):
        report.say(f"Nothing can be learned from {counted(blank, 'row')} with only gaps.")
    numbers = {}
    for survey in surveys:
        name = survey.column.name
        usual = rules.continuous is True and name not in rules.bins and coded[name][0].cuts is not None
        gappy = survey.gap_total and rules.missing == "state"
        if (usual or rules.names_continuous(name)) and survey.meaning.kind == "number" and not gappy:
            values = np.full(len(survey.column.texts), np.nan)
            values[survey.places] = survey.meaning.values
            numbers[name] = values[survey.column.index]
    codings = {name: coding for name, (coding, _) in coded.items()}
    return Dataset(codings, codes, counts, report.notes(), numbers=numbers)
