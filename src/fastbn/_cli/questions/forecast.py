"""`fastbn forecast`: the steps after a history."""

import csv
from collections.abc import Collection, Iterator
from typing import Any

import click

from fastbn._cli.questions import options
from fastbn._cli.read_options import file_options


@click.command("forecast")
@click.argument("network")
@click.argument("data")
@click.option("--steps", type=int, required=True, metavar="N", help="How many steps to forecast.")
@click.option("--future", metavar="TABLE", help="What is known of the coming steps, a row for each.")
@click.option(
    "--do",
    nargs=2,
    multiple=True,
    metavar="VARIABLE V1,V2,...",
    help="What will be set, step by step: a blank leaves a step alone, and one value with no comma holds "
    "throughout. Repeatable.",
)
@options.output_option
@click.option("--plot", metavar="PICTURE", help="Draw it, with its bands, as .png, .svg or .pdf.")
@options.json_option
@options.sampling_options
@file_options
def command(
    network: str,
    data: str,
    steps: int,
    future: str | None,
    do: options.Pairs,
    output: str | None,
    plot: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **sampling: Any,
) -> None:
    """Forecast a time series.

    NETWORK was learned with --lags. DATA is the history of one series.
    """
    from fastbn._cli.tables import aligned
    from fastbn._data.labels import cell_text
    from fastbn._data.write import check_table_path
    from fastbn._model.questions.answers import summary
    from fastbn._network import load
    from fastbn._plots.figures import check_picture_output
    from fastbn._plots.forecast import save_forecast

    check_table_path(output)
    if plot is not None:
        check_picture_output(plot)
    loaded = load(network)
    settings = {
        name: _steps(text, loaded.states.get(name, ())) for name, text in options._values("--do", do).items()
    }
    forecast = loaded.forecast(data, steps, future=future, do=settings, **sampling, **reading)
    times = [time if isinstance(time, int | float) else cell_text(time) for time in forecast.times]
    if plot is not None:
        save_forecast(forecast, plot)

    def stored() -> object:
        answers = {node: list(map(summary, each)) for node, each in forecast.items()}
        return {"steps": steps, "times": times, "forecast": answers}

    def lines() -> Iterator[str]:
        for node, answers in forecast.items():
            cells = list(map(options.answer_cells, answers))
            rows = ([f"  step {k + 1}", str(times[k]), *row.values()] for k, row in enumerate(cells))
            yield from aligned([[node, "time", *cells[0]], *rows])

    options.deliver(forecast, output, as_json, stored, lines())


def _steps(text: str, labels: Collection[str]) -> str | list[str]:
    """A label that holds a comma stands alone, or goes in double quotes."""
    if "," not in text or text in labels:
        return text
    values = next(csv.reader([text.replace("\n", " ").replace("\r", " ")], skipinitialspace=True))
    return values[:-1] if values[-1] == "" else values
