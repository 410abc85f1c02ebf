"""`fastbn independence`: one test."""

from typing import Any

import click

from fastbn._cli.learn_options import json_option, model_option, name_lists
from fastbn._cli.read_options import read_options
from fastbn._cli.tables import report


@click.command("independence")
@click.argument("data")
@click.argument("a")
@click.argument("b")
@click.option("--given", multiple=True, metavar="C,D", help="The variables to hold fixed.")
@model_option
@json_option
@read_options
def command(
    data: str, a: str, b: str, given: tuple[str, ...], model: str, as_json: bool, reading: dict[str, Any]
) -> None:
    """Test whether two variables are independent, given others.

    A small p-value says that they are related. Labels get G-squared, and numbers a test that allows for
    curves, or Fisher's z with --model linear.
    """
    from fastbn._analysis.independence.single import independence

    held = [name for names in name_lists(given) for name in names]
    found = independence(data, a, b, held, model=model, **reading)
    report(found, None, found._to_json() if as_json else found._headline())
