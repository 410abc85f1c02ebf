"""`fastbn impute`: a table with its blanks filled."""

from typing import Any

import click

from fastbn._cli.read_options import row_options
from fastbn._cli.row_options import output_option, sampling_options


@click.command("impute")
@click.argument("network")
@click.argument("data")
@output_option
@sampling_options
@row_options
def command(
    network: str, data: str, output: str | None, samples: int | None, seed: int, reading: dict[str, Any]
) -> None:
    """Fill the gaps in a table.

    Each gap gets its most probable label, or its mean if it is continuous, given the rest of its row.
    Every other cell stays as it was.
    """
    from fastbn._data.coding import GAP
    from fastbn._data.recode import write_filled
    from fastbn._data.write import check_table_path
    from fastbn._network import load
    from fastbn._runtime.errors import note

    check_table_path(output)
    batch = load(network)._batch(data, samples=samples, seed=seed, verbatim=True, **reading)
    filled = batch.filled(list(batch.recoded.places))
    write_filled(batch.recoded, filled.codes, output, filled.numbers)
    for message in [*batch.notes, batch.summary(batch.recoded.blank & (filled.codes != GAP))]:
        note(message)
