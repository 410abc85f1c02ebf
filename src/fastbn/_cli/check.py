"""`fastbn check`: whether a table bears out a network's independences."""

from typing import Any

import click

from fastbn._cli.learn_options import json_option, limit_options, model_option
from fastbn._cli.read_options import read_options
from fastbn._cli.tables import check_output, given_network, report, table_option


@click.command("check")
@click.argument("data")
@click.argument("network")
@click.option("--alpha", default=0.05, help="How often a true network may fail.  [default: 0.05]")
@model_option
@limit_options
@table_option
@json_option
@read_options
def command(
    data: str, network: str, output: str | None, as_json: bool, reading: dict[str, Any], **options: Any
) -> None:
    """Test the independences that a network implies, and say which fail.

    NETWORK is a network file, or a model string such as "[A][B|A]". Each pair with no edge is tested, given
    the parents of the later one. P-values are adjusted for the number of tests.
    """
    from fastbn._analysis.independence.check import check

    check_output(output)
    found = check(given_network(network), data, **options, **reading)
    report(found, output, found._to_json() if as_json else str(found))
