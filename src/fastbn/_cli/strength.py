"""`fastbn strength`: how much each edge of a network matters."""

from typing import Any

import click

from fastbn._cli.learn_options import json_option, model_option, penalty_option
from fastbn._cli.read_options import read_options
from fastbn._cli.tables import aligned, check_output, given_network, report, table_option


@click.command("strength")
@click.argument("data")
@click.argument("network")
@click.option("--score", default="ebic", metavar="NAME", help="As in learn.  [default: ebic]")
@model_option
@click.option("--ess", default=1.0, help="The equivalent sample size of bdeu.  [default: 1]")
@penalty_option
@table_option
@json_option
@read_options
def command(
    data: str, network: str, output: str | None, as_json: bool, reading: dict[str, Any], **options: Any
) -> None:
    """Give each edge's strength and sign.

    NETWORK is a network file, or a model string such as "[A][B|A]". An edge's score loss is what the score
    loses without it. Its information, in nats, is what it adds to the child's other parents.
    """
    from fastbn._analysis.effects.strength import edge_strength

    check_output(output)
    found = edge_strength(given_network(network), data, **options, **reading)
    rows = [
        [f"{row.parent} -> {row.child}", f"{row.score_loss:,.2f}", f"{row.information:.4f}", row.sign or ""]
        for row in found.edges
    ]
    lines = (
        aligned([["edge", "score loss", "information", "sign"], *rows]) if rows else ["There are no edges."]
    )
    report(found, output, found._to_json() if as_json else "\n".join(map(str.rstrip, lines)))
