"""`fastbn sensitivity`: the table entries that an answer hangs on."""

from typing import Any

import click

from fastbn._cli.questions import options


@click.command("sensitivity")
@click.argument("network")
@click.argument("target")
@click.argument("label")
@options.case_options
@options.output_option
@options.json_option
def command(
    network: str, target: str, label: str, case: dict[str, Any], output: str | None, as_json: bool
) -> None:
    """Find the table entries that an answer hangs on.

    Gives the derivative of P(TARGET = LABEL) by each entry. The largest are printed, and -o and --json
    have them all.
    """
    from dataclasses import asdict

    from fastbn._network import load

    rows = load(network).sensitivity(target, label, **case)

    def stored() -> object:
        return {"target": target, "label": label, "sensitivity": list(map(asdict, rows))}

    lines = [f"The derivative of {options.heading(f'{target} = {label}', case)} by each entry", repr(rows)]
    options.deliver(rows, output, as_json, stored, lines)
