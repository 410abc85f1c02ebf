"""`fastbn predict`: one answer for each row of a table."""

from typing import Any

import click

from fastbn._cli.read_options import row_options
from fastbn._cli.row_options import keep_option, kept_columns, output_option, sampling_options


@click.command("predict")
@click.argument("network")
@click.argument("data")
@click.argument("target")
@output_option
@click.option(
    "--answer",
    type=click.Choice(["label", "value", "mean"]),
    help="The likeliest label, its number (the default for numbers; a bin gives its mean), or the mean.",
)
@click.option("--probabilities", is_flag=True, help="Add a column with each state's probability.")
@keep_option
@sampling_options
@row_options
def command(
    network: str,
    data: str,
    target: str,
    output: str | None,
    answer: str | None,
    probabilities: bool,
    keep: tuple[str, ...],
    samples: int | None,
    seed: int,
    reading: dict[str, Any],
) -> None:
    """Predict a variable for each row of a table.

    Writes the most probable value of TARGET, or its mean if it is continuous, one row for each row of DATA,
    given all the row's other cells.
    """
    from fastbn._data.cells import Column
    from fastbn._data.labels import cell_text
    from fastbn._data.write import check_table_path, write_columns
    from fastbn._network import load
    from fastbn._runtime.errors import note

    check_table_path(output)
    loaded = load(network)
    target = loaded._with_probabilities(target) if probabilities else loaded.dag._known(target)
    predictor = loaded._predictor(target, answer)
    batch = loaded._batch(data, optional=[target], samples=samples, seed=seed, verbatim=bool(keep), **reading)
    columns = kept_columns(batch.recoded.cells, keep, target)
    posteriors = batch.posteriors(target)
    if (predictions := predictor(posteriors)).dtype == float:
        columns.append(Column.of_numbers(target, predictions))
    else:
        columns.append(Column.of_texts(target, map(cell_text, predictions.tolist())))
    if probabilities:
        for label, chances in zip(loaded.states[target], posteriors.T.tolist(), strict=True):
            columns.append(Column.of_texts(f"P({target}={label})", map(cell_text, chances)))
    write_columns(columns, output)
    for message in batch.notes:
        note(message)
