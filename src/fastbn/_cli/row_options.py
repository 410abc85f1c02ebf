"""The flags of the commands that answer for each row of a table."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from fastbn._data.cells import Cells, Column

output_option = click.option(
    "-o", "--output", metavar="CSV", help="Write to this file, and not to standard output."
)
keep_option = click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Copy this column of DATA, such as an ID. Repeatable."
)


def sampling_options(command: Callable[..., Any]) -> Callable[..., Any]:
    seed = click.option("--seed", type=int, default=0, metavar="S", help="For those samples (default 0).")
    text = "How many samples to draw for a row that has no exact answer (default 2,000)."
    return click.option("--samples", type=int, metavar="N", help=text)(seed(command))


def kept_columns(cells: "Cells", keep: Sequence[str], answers: str) -> list["Column"]:
    """The columns that `--keep` names, to be written before the one called `answers`."""
    from fastbn._data.options import checked_names
    from fastbn._runtime.errors import InputError

    table = dict(zip(cells.variable_names(), cells.columns, strict=True))
    if answers in (kept := checked_names("--keep", keep, table)):
        raise InputError(f'--keep cannot name "{answers}": that column holds the predictions.')
    return [table[name] for name in kept]
