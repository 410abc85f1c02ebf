"""What the commands that analyse a table share: flags, and tables of text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from fastbn._runtime.wording import shown

table_option = click.option(
    "-o", "--output", metavar="FILE", help="Save the table as .csv, .tsv or .parquet."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the replicates on the Dask cluster with this scheduler."
)


def given_network(argument: str) -> Any:
    """A model string as it is, or else the network in the file of that name."""
    from fastbn._network import load

    is_string = argument.lstrip().startswith("[") and not Path(argument).suffix[1:].isalpha()
    return argument if is_string else load(argument)


def check_output(output: str | None) -> None:
    from fastbn._data.write import check_table_path

    check_table_path(output)


def report(result: Any, output: str | None, answer: str | dict[str, Any]) -> None:
    """Save the result's table, and print its notes and the answer: text, or a JSON object.

    A table that goes to standard output takes the answer's place.
    """
    import json

    for message in result.notes:
        click.echo(f"Note: {shown(message)}", err=True)
    try:
        if output is not None:
            result.save(output)
    finally:
        if output != "-":
            click.echo(answer if isinstance(answer, str) else json.dumps(answer))


def table_line(source: str, rows: float | None, variables: Sequence[str]) -> str:
    """Such as `coronary.csv: 1,841 rows, 6 variables`. A file of scores has no `rows`."""
    from fastbn._runtime.wording import counted

    name = "standard input" if source == "-" else Path(source).name
    length = "" if rows is None else f"{counted(rows, 'row')}, "
    return f"{name}: {length}{counted(len(variables), 'variable')}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A line for each row, with the first column to the left and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
