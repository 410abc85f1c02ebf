"""`fastbn sample`: rows drawn from a network."""

from typing import Any

import click

from fastbn._cli.questions import options


@click.command("sample")
@click.argument("network")
@click.option("--rows", type=int, required=True, metavar="N", help="How many rows to draw.")
@options.case_options
@click.option("--seed", type=int, metavar="S", help="Makes the rows repeatable.")
@click.option("-o", "--output", metavar="CSV", help="Write to this file, and not to standard output.")
def command(network: str, rows: int, case: dict[str, Any], seed: int | None, output: str | None) -> None:
    """Draw random rows from a network, or from its posterior."""
    from fastbn._data.write import check_table_path
    from fastbn._network import load

    check_table_path(output)
    load(network).sample(rows, seed=seed, **case).save(output or "-")
