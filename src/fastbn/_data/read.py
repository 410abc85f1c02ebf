"""From any source to a Dataset."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from fastbn._data.assemble import assemble, table_of
from fastbn._data.cells import Cells
from fastbn._data.clock import Clock
from fastbn._data.coded import SERIES, CodedTable
from fastbn._data.columns.matching import match
from fastbn._data.columns.selection import chosen
from fastbn._data.columns.variables import Coder, Variable
from fastbn._data.dataset import Dataset, coded_in
from fastbn._data.options import (
    Bins,
    Known,
    Lags,
    Names,
    ReadOptions,
    Seasons,
    check_choices,
    checked_names,
    checked_rules,
    split_file_options,
)
from fastbn._data.report import Report
from fastbn._data.series.frame_index import clock_from_index
from fastbn._data.series.terms import is_term, with_terms
from fastbn._data.series.time_parts import with_time
from fastbn._data.series.windows import columns_behind, lags_in
from fastbn._data.sources.tables import read_cells, refuse_options
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import quoted

__all__ = ["ReadOptions", "as_dataset", "read_cells", "read_data", "read_nodes", "read_uncut"]

_DEFAULTS = {"missing": "state", "case": "auto"}


def read_data(
    source: Any,
    *,
    columns: Names | None = None,
    drop: Names | None = None,
    weights: str | None = None,
    bins: Bins | None = None,
    bins_for: str | None = None,
    continuous: bool | Names | None = None,
    missing: str = "state",
    na_values: Iterable[object] | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_rows: int | None = None,
    footer_rows: int | None = None,
    names: Names | None = None,
    case: str = "auto",
    dates: str | None = None,
    interventions: str | None = None,
    lags: Lags | None = None,
    time: Names | None = None,
    series: str | None = None,
    seasons: Seasons | None = None,
    trend: bool | None = None,
    levels: bool | None = None,
) -> Dataset:
    """Read a table and make each column a variable. The result's `notes` say what was done.

    Args:
        source: the path of a CSV, TSV, Excel, Parquet, ARFF, SPSS, Stata or SAS file; "-" for standard input;
            an open file; a pandas, Polars or Arrow table; a 2-D array; a dict of columns; or a list of rows.
        columns: the columns to use, in order. They are kept even if they look like identifiers.
        drop: columns to leave out.
        weights: the name of a column that holds each row's count.
        bins: how many quantile bins a column of over 20 different numbers, dates or times gets (4). A dict
            gives single columns a count, cut points or "none"; its key "*" stands for the other columns.
        bins_for: a column to predict. The cuts of each binned column, and their number, are chosen for it.
        continuous: by default a column of over 20 different numbers stays numbers, unless it holds codes such
            as postcodes, or `bins`, `bins_for` or the score ask for labels. True keeps all that `bins` does
            not name, and False bins them all. A list keeps just those columns, however few their values.
        missing: "state" makes a gap the state `(missing)`, "drop" leaves out its row, and "em" keeps it as
            unknown.
        na_values: the texts that mean a gap, in place of NA, N/A, NaN, null, ? and codes such as -999. An
            empty cell always does.
        sep: the separator of a text file, if not to be detected among comma, semicolon, tab and bar.
        encoding: the encoding of a text file, if not UTF-8, UTF-16 or cp1252.
        sheet: the name of a workbook's sheet, or its position from 0.
        header_rows: how many rows a file's header has: 0 for none, or 2 or 3 for a survey export, whose first
            row names the columns. By default it is worked out.
        footer_rows: how many rows at the end of a file are not data. By default notes and totals are found.
        names: the names of the columns. Without `header_rows`, the file is taken to have no header.
        case: labels that differ only in case are merged where they are words ("auto"), always ("fold") or
            never ("keep").
        dates: "dmy" or "mdy", for dates such as 01/02/2024.
        interventions: the column that names the variables which an experiment set in each row, with ";"
            between them. It is blank where none was.
        lags: for a time series, how many steps each row looks back. `X` is joined by `X[t-1]` and so on.
            A list, such as [1, 7], gives just those lags.
        time: with `lags`, the column that orders the rows, or several, such as a date and an hour. By default
            it is a frame's index of times, or else they are in the table's order.
        series: with `lags`, the column that tells subjects apart.
        seasons: with `lags`, a list of "day", "week", "year" and periods in steps, each of which may be a
            parent. By default, those that the times suggest.
        trend: with `lags`, whether `trend()`, a drift in time, is a parent of every variable (True), of none
            (False), or where it pays.
        levels: the same for `series()`, which gives each series a level of its own.

    Examples:
        >>> table = {"smoker": ["Yes", "yes", "no"], "age": [23, 35, 61]}
        >>> bn.read_data(table, bins={"age": [40]}).states
        {'smoker': ('Yes', 'no'), 'age': ('(-inf, 40]', '(40, inf)')}
        >>> bn.read_data(table, continuous=["age"], lags=1).variables
        ('smoker', 'age', 'smoker[t-1]', 'age[t-1]')
    """
    options = dict(locals())
    return _read(options.pop("source"), options)


def as_dataset(data: Any, **options: Unpack[ReadOptions]) -> CodedTable:
    """A Dataset as it is, or any other source read with these options."""
    return _read(data, options)._table


def read_uncut(source: Any, options: Mapping[str, Any]) -> CodedTable:
    """As `as_dataset`, but with the values behind its bins. A Dataset keeps the bins that it has."""
    return _read(source, options, keep_uncut=True)._table


def read_nodes(
    data: Any,
    nodes: Sequence[str],
    options: Mapping[str, Any],
    known: Known | None = None,
    keep_uncut: bool = False,
) -> CodedTable:
    """Just the variables that are nodes, even if they look like identifiers. No other column has any effect.

    What is `known` of a network holds, unless an option says otherwise: its bins, states, kinds and lags.
    """
    dataset = _read(data, options, nodes, known, keep_uncut)._table
    lacking = [node for node in nodes if is_term(node) and node not in (SERIES, *dataset.variables)]
    if lacking and dataset.times is not None:  # a Dataset has only those that its own times suggested
        dataset = with_terms(dataset, lacking, {})
    if strangers := sorted(set(nodes).difference(dataset.variables)):
        raise InputError(
            f"The DAG has a node {quoted(strangers[0])}, which {dataset.why_absent(strangers[0])}"
        )
    dataset = dataset.select(nodes)
    if known is not None and coded_in(data):
        dataset = _conformed(dataset, known)
    if known is not None and known.lagged and not dataset.lagged:  # the lags came as columns
        dataset = dataset.replace(lagged=dict(known.lagged), clock=known.clock)
    return dataset


def _read(
    source: Any,
    options: Mapping[str, Any],
    nodes: Sequence[str] | None = None,
    known: Known | None = None,
    keep_uncut: bool = False,
) -> Dataset:
    check_choices(options)
    if coded := coded_in(source):
        return Dataset(_narrowed(coded, options), source._roles if isinstance(source, Dataset) else None)
    known = known or Known()
    of_file, options = split_file_options(options)
    # Plain numbers may be parsed as such, where that loses no gap that is spelt in the user's own way.
    usual_gaps = options.get("na_values") is None and all(c.na_values is None for c in known.codings.values())
    cells = read_cells(source, numbers=usual_gaps, to_learn=True, **of_file)
    cells, time = with_time(cells, options.get("time"))
    options["time"] = time
    if known.lagged and not known.lagged.keys() <= set(cells.variable_names()):
        if time is None and known.clock is not None:
            cells = with_time(cells, known.clock.time)[0]
        options |= {name: value for name, value in _timing(known, cells).items() if options.get(name) is None}
    if options.get("lags") and cells.index:
        cells, clock = clock_from_index(cells, Clock(options.get("time"), options.get("series")))
        options |= {"time": clock.time, "series": clock.series}
    table = dict.fromkeys(cells.variable_names())
    rules = checked_rules(options, table)
    columns = options.get("columns")
    if nodes is not None:
        terms = tuple(node for node in nodes if is_term(node) and node not in table)
        rules = replace(rules, terms=replace(rules.terms, nodes=terms))
        behind = columns_behind(nodes, rules.lags, table)
        if strangers := sorted(set(behind).difference(table)):
            hint = suggestion(strangers[0], table)
            raise InputError(f"The DAG has a node {quoted(strangers[0])}, which is not a column.{hint}")
        columns = behind if columns is None else columns
        present = {name: known.codings[n] for n, (name, _) in known.lagged.items() if n in known.codings}
        known = replace(known, codings={**present, **known.codings})
    names = [name for name in chosen(table, columns, options.get("drop")) if name not in rules.roles.values()]
    return assemble(cells, names, columns is not None, rules, known, keep_uncut)


def _timing(known: Known, cells: Cells) -> dict[str, Any]:
    """The options that make a network's lagged variables from a plain table."""
    roles = {} if known.clock is None else {"time": known.clock.time, "series": known.clock.series}
    columns = {*cells.variable_names(), *(level.name for level in cells.index)}
    return {"lags": lags_in(known.lagged)} | {role: name for role, name in roles.items() if name in columns}


def _narrowed(data: CodedTable, options: Mapping[str, Any]) -> CodedTable:
    given = {name: value for name, value in options.items() if not _is_default(name, value)}
    if given.get("continuous") is False and (data.numbers_unasked or not data.numbers):
        data = data.labelled_for("continuous=False")
        del given["continuous"]
    advice = "a Dataset, which is already coded. Give it to read_data with the raw table"
    refuse_options(given, advice, but=("columns", "drop"))
    if not given:
        return data
    # A variable's lagged copies go with it.
    names = chosen(data.codings, given.get("columns"), None)
    names += [name for name, (present, _) in data.lagged.items() if present in names and name not in names]
    names += [name for name in data.clock_terms if name not in names]
    dropped = set(checked_names("drop", given.get("drop"), data.codings))
    names = [name for name in names if not dropped & {name, data.lagged.get(name, (name,))[0]}]
    if set(names) <= set(data.clock_terms):
        raise InputError("No column of the Dataset is left to learn from.")
    return data.select(names)


def _is_default(name: str, value: object) -> bool:
    return value is None or (isinstance(value, str | bool) and value == _DEFAULTS.get(name))


def _conformed(data: CodedTable, known: Known) -> CodedTable:
    """With a network's states and bins, wherever the Dataset's labels and numbers can be put into them."""
    cells, report = Cells(tuple(data.columns()), "the Dataset"), Report()
    coders = {
        way: Coder(cells, data.weights, checked_rules({"missing": way}, ()), report)
        for way in ("state", "em")
    }
    variables = {}
    for column, codes in zip(cells.columns, data.codes, strict=True):
        name, own = column.name, data.codings[column.name]
        variables[name], theirs = Variable(own, codes, data.numbers.get(name)), known.codings.get(name)
        asked = name in data.numbers and not data.numbers_unasked
        is_timed = name in data.clock_terms and name != SERIES  # by the Dataset's own clock
        if theirs is None or is_timed or (asked and name not in known.continuous):
            continue
        continuous = name in known.continuous
        matched = match(column, theirs, cells, (), continuous)
        if matched.unseen and own.cuts is not None:
            report.add("own bins", quoted(name))
            continue
        variable = variables[name] = coders["em" if own.gap_state is None else "state"].known(
            matched, continuous
        )
        if own.cuts is not None and own.cuts == theirs.cuts:
            variables[name] = replace(variable, coding=variable.coding.summarised_as(own))
    coded = table_of(variables, None)
    notes = (*report.doubts(), *data.notes)
    return data.replace(codings=coded.codings, codes=coded.codes, numbers=coded.numbers, notes=notes)
