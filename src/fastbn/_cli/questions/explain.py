"""`fastbn explain`: what each finding adds to an answer."""

from collections.abc import Iterator
from typing import Any

import click

from fastbn._cli.questions import options


@click.command("explain")
@click.argument("network")
@click.argument("target")
@options.case_options
@options.sampling_options
@options.output_option
@options.json_option
def command(
    network: str, target: str, case: dict[str, Any], output: str | None, as_json: bool, **sampling: Any
) -> None:
    """Show what each finding adds to an answer.

    For each observed variable, gives the answer for TARGET less the answer without that variable.
    """
    from fastbn._cli.tables import aligned
    from fastbn._network import load

    changes = load(network).explain(target, **case, **sampling)

    def lines() -> Iterator[str]:
        yield f"The change that each finding makes to {options.heading(target, case)}"
        rows = {node: by if isinstance(by, dict) else {"mean": by} for node, by in changes.items()}
        if not rows:
            yield "There are no findings. Give some with --given or --likelihood."
            return
        cells = [[node, *(f"{by:+.4g}" for by in row.values())] for node, row in rows.items()]
        yield from aligned([["", *next(iter(rows.values()))], *cells])

    options.deliver(changes, output, as_json, lambda: {"target": target, "changes": changes}, lines())
