"""`fastbn update`: a network that has seen more rows."""

from typing import Any

import click

from fastbn._cli.read_options import read_options


@click.command("update")
@click.argument("network")
@click.argument("data")
@click.option(
    "-o", "--output", required=True, metavar="NETWORK", help="Save it here. .json keeps the counts."
)
@click.option("--prior-rows", type=float, metavar="N", help="What tables that hold no counts are worth.")
@read_options
def command(network: str, data: str, output: str, prior_rows: float | None, reading: dict[str, Any]) -> None:
    """Add rows to those that a network was fitted to.

    The structure and the bins stay as they are.
    """
    from fastbn._network import load

    load(network).update(data, prior_rows=prior_rows, **reading).save(output)
