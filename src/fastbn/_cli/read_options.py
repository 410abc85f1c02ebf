"""The flags that say how a table is read, shared by every command that takes one."""

import csv
import functools
from collections.abc import Callable
from typing import Any

import click

_Command = Callable[..., Any]


def _names(context: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    """Comma-separated, and repeatable. An item that holds a comma goes in double quotes."""
    try:
        return [item for row in csv.reader(given, skipinitialspace=True) for item in row] if given else None
    except csv.Error:
        raise click.BadParameter("it must be a comma-separated list on one line.") from None


def _lags(context: click.Context, flag: click.Parameter, given: str | None) -> int | list[int] | None:
    if given is None:
        return None
    try:
        lags = [int(lag) for lag in given.removesuffix(",").split(",")]
    except ValueError:
        raise click.BadParameter(f"{given!r} is not a valid integer, or a list such as 1,7.") from None
    return lags if "," in given else lags[0]


def _bins(context: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> object:
    rules: dict[str, object] = {}
    for item in given:
        column, equals, rule = (part.strip() for part in item.rpartition("="))
        column = column if equals else "*"
        if column in rules:
            raise click.BadParameter(f"{f'{column!r}' if equals else 'the count for all'} is given twice.")
        if rule.lower() == "none":
            rules[column] = "none"
        elif rule.isdecimal() and len(rule) < 20:
            rules[column] = int(rule)
        elif equals and rule:
            rules[column] = [cut for cut in rule.split(",") if cut.strip()]
        else:
            raise click.BadParameter(f"{item!r} is not COUNT, COLUMN=COUNT, COLUMN=CUT,CUT or COLUMN=none.")
    return rules["*"] if list(rules) == ["*"] else rules or None


def _list(metavar: str, text: str) -> dict[str, Any]:
    return {"metavar": metavar, "multiple": True, "callback": _names, "help": text}


_TABLE_FLAGS: dict[str, dict[str, Any]] = {
    "columns": _list("A,B", "Use only these columns, even if they look like identifiers."),
    "drop": _list("A,B", "Leave these columns out."),
    "weights": {"metavar": "COLUMN", "help": "The column that holds each row's count."},
    "bins": {
        "metavar": "RULE",
        "multiple": True,
        "callback": _bins,
        "help": "How numbers and dates are cut: COUNT for all (default 4), COLUMN=COUNT, COLUMN=CUT,CUT "
        "(one cut: COLUMN=CUT,) or COLUMN=none. Repeatable.",
    },
    "bins_for": {"metavar": "COLUMN", "help": "Choose each binned column's cuts to predict this column."},
    "continuous": {
        "default": None,
        "help": "Keep all columns of many numbers as numbers, or bin them all. By default they stay numbers, "
        "unless they are codes or the score needs labels.",
    },
    "continuous_columns": _list("A,B", "Keep just these columns as numbers, however few their values."),
    "missing": {
        "type": click.Choice(["state", "drop", "em"]),
        "help": "A gap is a state of its own (default), drops its row, or is estimated by EM.",
    },
    "case": {
        "type": click.Choice(["auto", "keep", "fold"]),
        "help": "Whether labels that differ only in case are one state (default: where they are words).",
    },
    "dates": {"type": click.Choice(["dmy", "mdy"]), "help": "Whether 01/02/2024 has the day or month first."},
    "interventions": {
        "metavar": "COLUMN",
        "help": 'The column that names the variables an experiment set in each row, with ";" between them.',
    },
    "lags": {
        "callback": _lags,
        "metavar": "N",
        "help": "Read a time series: X is joined by X[t-1] to X[t-N]. A list, such as 1,7, gives just those.",
    },
    "time": _list("COLUMN", "With --lags, the columns that order the rows (default: the file's order)."),
    "series": {"metavar": "COLUMN", "help": "With --lags, the column that tells subjects apart."},
    "seasons": _list(
        "S,T", 'With --lags: day, week, year or periods in steps; "" for none (default: by the times).'
    ),
    "trend": {
        "default": None,
        "help": "With --lags, a drift in every variable, or none (default: where it pays).",
    },
    "levels": {"default": None, "help": "The same for a level of each series."},
}
_FILE_FLAGS: dict[str, dict[str, Any]] = {
    "na_values": _list(
        "X,Y", "The texts that mean a gap, in place of NA, N/A, NaN, null, ? and codes like -999."
    ),
    "sep": {"metavar": "CHARACTER", "help": 'The separator, or "tab" (default: detected).'},
    "encoding": {"metavar": "NAME", "help": "The encoding, if not UTF-8, UTF-16 or cp1252."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook (default: the first with a table)."},
    "header_rows": {
        "type": int,
        "metavar": "N",
        "help": "How many rows the header has: 0 for none, 2 or 3 for a survey export (default: worked out).",
    },
    "footer_rows": {
        "type": int,
        "metavar": "N",
        "help": "How many rows at the end are not data (default: notes and totals are found).",
    },
    "names": _list("A,B", "The columns' names. Without --header-rows, the file has no header."),
}


def read_options(command: _Command) -> _Command:
    """Add every reading flag. The command gets those that were given as one dict, `reading`."""
    return _gathered(command, _TABLE_FLAGS | _FILE_FLAGS)


def file_options(command: _Command) -> _Command:
    """As `read_options`, for commands that code new rows: only the flags about the file itself."""
    return _gathered(command, _FILE_FLAGS)


def row_options(command: _Command) -> _Command:
    """As `file_options`, for commands that answer for each row, which may come from an experiment."""
    return _gathered(command, {"interventions": _TABLE_FLAGS["interventions"]} | _FILE_FLAGS)


def _gathered(command: _Command, flags: dict[str, dict[str, Any]]) -> _Command:
    @functools.wraps(command)
    def gather(*arguments: Any, **options: Any) -> Any:
        reading = {name: value for name in flags if (value := options.pop(name)) is not None}
        if "continuous_columns" in reading:
            if "continuous" in reading:
                raise click.UsageError(
                    "Give --[no-]continuous for all columns of numbers, or --continuous-columns, not both."
                )
            reading["continuous"] = reading.pop("continuous_columns")
        return command(*arguments, reading=reading, **options)

    for name, settings in reversed(flags.items()):
        is_switch = name in ("continuous", "trend", "levels")
        flag = f"--{name}/--no-{name}" if is_switch else f"--{name.replace('_', '-')}"
        click.option(flag, **settings)(gather)
    return gather
