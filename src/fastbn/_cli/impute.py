"""`fastbn impute`: a table with its blanks filled."""

from typing import Any

import click

from fastbn._cli.read_options import file_options


@click.command("impute")
@click.argument("network")
@click.argument("data")
@click.option("-o", "--output", metavar="CSV", help="Write to this file, and not to standard output.")
@file_options
def command(network: str, data: str, output: str | None, reading: dict[str, Any]) -> None:
    """Fill the gaps in a table.

    Each gap gets its most probable label, given the rest of its row. Every other cell stays as it was.
    """
    from fastbn._data.coding import GAP
    from fastbn._data.recode import write_filled
    from fastbn._data.write import check_table_path
    from fastbn._model.batch import Batch
    from fastbn._network import load
    from fastbn._runtime.errors import note

    check_table_path(output)
    batch = Batch(load(network)._engine, data, **reading)
    filled = batch.filled(list(batch.recoded.places))
    write_filled(batch.recoded, filled, output)
    for message in [*batch.notes, batch.summary(batch.recoded.blank & (filled != GAP))]:
        note(message)
