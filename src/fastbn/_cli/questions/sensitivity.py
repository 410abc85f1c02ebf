"""`fastbn sensitivity`: the parameters that an answer hangs on."""

from typing import Any

import click

from fastbn._cli.questions import options


@click.command("sensitivity")
@click.argument("network")
@click.argument("target")
@click.argument("label", required=False)
@options.case_options
@options.sampling_options
@options.output_option
@options.json_option
def command(
    network: str,
    target: str,
    label: str | None,
    case: dict[str, Any],
    output: str | None,
    as_json: bool,
    **sampling: Any,
) -> None:
    """Find the parameters that an answer hangs on.

    Gives the derivative of P(TARGET = LABEL) by each parameter; with no LABEL, that of a continuous
    TARGET's mean. The largest are printed, and -o and --json have them all.
    """
    from dataclasses import asdict

    from fastbn._network import load

    rows = load(network).sensitivity(target, label, **case, **sampling)

    def stored() -> object:
        return {"target": target, "label": label, "sensitivity": list(map(asdict, rows))}

    asked = options.heading(f"{target} = {label}", case) if label else f"E{options.heading(target, case)[1:]}"
    lines = [f"The derivative of {asked} by each entry", repr(rows)]
    options.deliver(rows, output, as_json, stored, lines)
