"""`fastbn forecast`: the steps after a history."""

from collections.abc import Iterator
from typing import Any

import click

from fastbn._cli.questions import options
from fastbn._cli.read_options import file_options


@click.command("forecast")
@click.argument("network")
@click.argument("data")
@click.option("--steps", type=int, required=True, metavar="N", help="How many steps to forecast.")
@options.output_option
@click.option("--plot", metavar="PICTURE", help="Draw it, with its bands, as .png, .svg or .pdf.")
@options.json_option
@options.sampling_options
@file_options
def command(
    network: str,
    data: str,
    steps: int,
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
    from fastbn._data.write import check_table_path
    from fastbn._model.questions.answers import summary
    from fastbn._network import load
    from fastbn._plots.figures import check_picture_output
    from fastbn._plots.forecast import save_forecast

    check_table_path(output)
    if plot is not None:
        check_picture_output(plot)
    forecast = load(network).forecast(data, steps, **sampling, **reading)
    if plot is not None:
        save_forecast(forecast, plot)

    def stored() -> object:
        return {"steps": steps, "forecast": {v: list(map(summary, each)) for v, each in forecast.items()}}

    def lines() -> Iterator[str]:
        for node, answers in forecast.items():
            cells = list(map(options.answer_cells, answers))
            rows = ([f"  step {step}", *row.values()] for step, row in enumerate(cells, 1))
            yield from aligned([[node, *cells[0]], *rows])

    options.deliver(forecast, output, as_json, stored, lines())
