"""`fastbn information`: what to observe next."""

from typing import Any

import click

from fastbn._cli.questions import options


@click.command("information")
@click.argument("network")
@click.argument("target")
@options.case_options
@options.sampling_options
@options.output_option
@options.json_option
def command(
    network: str, target: str, case: dict[str, Any], output: str | None, as_json: bool, **sampling: Any
) -> None:
    """Rank the unobserved variables by what they tell of another.

    Gives each one's mutual information with TARGET, in nats, largest first.
    """
    from fastbn._cli.tables import aligned
    from fastbn._network import load

    nats = load(network).information(target, **case, **sampling)
    lines = aligned([["variable", f"nats about {target}"], *([node, f"{n:.4f}"] for node, n in nats.items())])
    errors = {"stderr": nats.stderr} if nats.stderr else {}
    options.deliver(nats, output, as_json, lambda: {"target": target, "information": nats, **errors}, lines)
