"""`fastbn surprises`: the cells of a table that a network least expects."""

from typing import Any

import click

from fastbn._cli.learn_options import json_option
from fastbn._cli.read_options import row_options
from fastbn._cli.row_options import sampling_options
from fastbn._cli.tables import check_output, table_option

_PRINTED = 20


@click.command("surprises")
@click.argument("network")
@click.argument("data")
@click.option(
    "--top", type=click.IntRange(0), metavar="N", help="So many cells (20, or all for -o and --json)."
)
@table_option
@json_option
@sampling_options
@row_options
def command(
    network: str,
    data: str,
    top: int | None,
    output: str | None,
    as_json: bool,
    samples: int | None,
    seed: int,
    reading: dict[str, Any],
) -> None:
    """Find wrong cells and odd rows.

    Lists the cells of DATA that are least likely given the rest of their rows, with what was expected. Rows
    are counted from 0, after the header.
    """
    import json

    from fastbn._data.write import write_labels
    from fastbn._network import load

    check_output(output)
    cells = load(network).surprises(data, samples=samples, seed=seed, **reading)[:top]
    if output is not None:
        write_labels(cells._columns(), output)
    if output != "-" and as_json:
        click.echo(json.dumps([vars(cell) for cell in cells]))
    elif output != "-":
        click.echo("\n".join(cells[: _PRINTED if top is None else top]._lines()))
