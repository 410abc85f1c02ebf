"""`fastbn probability`: how probable the evidence is."""

from typing import Any

import click

from fastbn._cli.questions import options


@click.command("probability")
@click.argument("network")
@options.case_options
@options.sampling_options
@options.json_option
def command(network: str, case: dict[str, Any], as_json: bool, **sampling: Any) -> None:
    """Give the probability of the evidence. A number counts by its density."""
    import json

    from fastbn._network import load

    chance = load(network).probability(**case, **sampling)
    click.echo(
        json.dumps({"probability": chance, **getattr(chance, "__dict__", {})})
        if as_json
        else f"{options.heading('', case)} = {chance:.6g}"
    )
