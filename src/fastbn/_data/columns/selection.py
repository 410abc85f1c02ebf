"""Which of a table's columns become variables."""

import re
from collections.abc import Collection

from fastbn._data.cells import Cells, Column
from fastbn._data.columns.identifiers import holds_codes, is_identifier, is_index
from fastbn._data.columns.survey import Survey
from fastbn._data.labels import cleaned
from fastbn._data.options import Names, ReadRules, checked_names
from fastbn._data.report import Report, with_example
from fastbn._runtime.wording import quoted

_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")  # as written, and as pandas and R read it back


def by_name(cells: Cells) -> dict[str, Column]:
    """The columns, under the names that they would have as variables."""
    pairs = zip(cells.variable_names(), cells.columns, strict=True)
    return {name: column if name == column.name else column.renamed(name) for name, column in pairs}


def chosen(known: Collection[str], columns: Names | None, drop: Names | None) -> list[str]:
    names = list(known) if columns is None else checked_names("columns", columns, known)
    unwanted = set(checked_names("drop", drop, known))
    return [name for name in names if name not in unwanted]


def left_out(
    surveys: Collection[Survey], cells: Cells, rules: ReadRules, listed: bool, report: Report
) -> dict[str, str]:
    """The columns that are no variables, each with the reason. If they were `listed`, all are wanted."""
    unnamed, reasons = _unnamed(cells), {}
    for survey in surveys:
        name = survey.column.name
        wanted, shown = listed or rules.mention(name), quoted(name)
        if wanted:
            survey.column.check_readable()
        if survey.column.unreadable:
            reasons[name], shown = "unreadable", with_example(name, survey.column.unreadable)
        elif survey.empty and not (wanted and rules.missing == "state"):
            reasons[name] = "empty"
        elif not wanted and unnamed.get(name):
            reasons[name] = "index"
        elif not wanted and (is_identifier(survey) or (rules.finds_numbers and _are_own_codes(survey))):
            reasons[name] = "identifier"
            if survey.meaning.doubt:
                report.add(*survey.meaning.doubt)
        else:
            if name in unnamed and not unnamed[name]:
                report.add("unnamed", shown)
            if survey.marks:
                report.add("gap marks", f"{shown} ({', '.join(map(quoted, survey.marks))})")
            continue
        report.add(reasons[name], shown)
    return reasons


def _are_own_codes(survey: Survey) -> bool:
    """As for text, codes that seldom repeat only tell rows apart."""
    return holds_codes(survey) and 2 * survey.distinct > survey.filled_rows()


def _unnamed(cells: Cells) -> dict[str, bool]:
    """The columns with no real name, each with whether it is an index."""
    unnamed = {}
    first = True
    for name, column in zip(cells.variable_names(), cells.columns, strict=True):
        given = cleaned(column.name)
        if first and _INDEX_NAME.fullmatch(given) and len(cells.columns) > 1 and is_index(column):
            unnamed[name] = True
        elif not given:
            unnamed[name] = False
        first = first and name in unnamed
    return unnamed
