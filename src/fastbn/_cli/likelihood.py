"""`fastbn likelihood`: how likely each row of a table is."""

from typing import Any

import click

from fastbn._cli.read_options import row_options
from fastbn._cli.row_options import keep_option, kept_columns, output_option, sampling_options


@click.command("likelihood")
@click.argument("network")
@click.argument("data")
@output_option
@keep_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with the total too.")
@sampling_options
@row_options
def command(
    network: str,
    data: str,
    output: str | None,
    keep: tuple[str, ...],
    as_json: bool,
    samples: int | None,
    seed: int,
    reading: dict[str, Any],
) -> None:
    """Give the log-likelihood of each row of a table.

    Writes a column "log_likelihood", in natural logs. The lowest values mark the most unusual rows.
    """
    import json
    import math

    import numpy as np

    from fastbn._data.cells import Column
    from fastbn._data.write import check_table_path, write_columns
    from fastbn._network import load
    from fastbn._runtime.errors import note

    if as_json and (output or keep):
        raise click.UsageError("--json prints no table, so it does not go with --output or --keep.")
    check_table_path(output)
    batch = load(network)._batch(data, samples=samples, seed=seed, verbatim=bool(keep), **reading)
    kept = kept_columns(batch.recoded.cells, keep, "log_likelihood")
    terms = batch.row_log_likelihoods()
    if as_json:
        total, *rows = (
            term if math.isfinite(term) else None for term in [float(np.nansum(terms)), *terms.tolist()]
        )
        click.echo(json.dumps({"log_likelihood": total, "rows": rows}))
    else:
        write_columns([*kept, Column.of_numbers("log_likelihood", terms)], output)
    for message in batch.notes:
        note(message)
