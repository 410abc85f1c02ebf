"""`fastbn predict`: one label for each row of a table."""

from typing import Any

import click

from fastbn._cli.read_options import file_options


@click.command("predict")
@click.argument("network")
@click.argument("data")
@click.argument("target")
@click.option("-o", "--output", metavar="CSV", help="Write to this file, and not to standard output.")
@click.option("--probabilities", is_flag=True, help="Add a column with each state's probability.")
@click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Copy this column of DATA, such as an ID. Repeatable."
)
@file_options
def command(
    network: str,
    data: str,
    target: str,
    output: str | None,
    probabilities: bool,
    keep: tuple[str, ...],
    reading: dict[str, Any],
) -> None:
    """Predict a variable for each row of a table.

    Writes the most probable label of TARGET, one row for each row of DATA, given all the row's other cells.
    """
    from fastbn._data.cells import Column
    from fastbn._data.labels import cell_text
    from fastbn._data.options import checked_names
    from fastbn._data.write import check_table_path, write_columns
    from fastbn._model.batch import Batch, likeliest
    from fastbn._network import load
    from fastbn._runtime.errors import InputError, note

    check_table_path(output)
    loaded = load(network)
    batch = Batch(loaded._engine, data, optional=[loaded.dag._known(target)], **reading)
    table = dict(zip(batch.recoded.cells.variable_names(), batch.recoded.cells.columns, strict=True))
    kept = checked_names("--keep", keep, table)
    if target in kept:
        raise InputError(f'--keep cannot name "{target}": that column holds the predictions.')
    posteriors = batch.probabilities(target)
    columns = [table[name] for name in kept]
    columns.append(Column.of_texts(target, likeliest(loaded._model, target, posteriors)))
    if probabilities:
        for label, chances in zip(loaded.states[target], posteriors.T.tolist(), strict=True):
            columns.append(Column.of_texts(f"P({target}={label})", map(cell_text, chances)))
    for message in batch.notes:
        note(message)
    write_columns(columns, output)
