"""`fastbn fci`: what causes what, when some causes may be hidden."""

from typing import Any

import click

from fastbn._cli.learn_options import json_option, testing_options
from fastbn._cli.read_options import read_options
from fastbn._cli.tables import check_output, report, table_option


@click.command("fci")
@click.argument("data")
@testing_options
@table_option
@click.option("--plot", metavar="PICTURE", help="Draw as .png, .svg or .pdf.")
@json_option
@read_options
def command(
    data: str,
    output: str | None,
    plot: str | None,
    as_json: bool,
    searching: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Find what causes what, allowing for hidden common causes.

    It prints each edge of a partial ancestral graph in words, and takes at most 60 s unless --time-limit says
    otherwise.
    """
    from fastbn._analysis.independence.pag import fci
    from fastbn._plots.network import check_picture_output, save_picture

    check_output(output)
    if plot is not None:
        check_picture_output(plot)
    found = fci(data, **searching, **reading)
    try:
        if plot is not None:
            save_picture(found._picture(), plot)
    finally:
        report(found, output, found._to_json() if as_json else str(found))
