"""`fastbn score`: the score of a given network."""

from typing import Any

import click

from fastbn._cli.learn_options import json_option, model_option, penalty_option, score_option
from fastbn._cli.read_options import read_options
from fastbn._cli.tables import given_network


@click.command("score")
@click.argument("data")
@click.argument("network")
@score_option
@model_option
@click.option("--ess", default=1.0, help="The equivalent sample size of bdeu.  [default: 1]")
@penalty_option
@json_option
@read_options
def command(
    data: str, network: str, score: str, as_json: bool, reading: dict[str, Any], **scored: Any
) -> None:
    """Score a network on a table.

    NETWORK is a .json, .bif, .bifxml, .net or .xdsl file, or a model string such as "[A][B|A]".
    """
    import json
    import math

    from fastbn._learning import scoring
    from fastbn._scores.definitions import Score

    dag = given_network(network)
    by_node = scoring.score(dag, data, score=score, by_node=True, **scored, **reading)
    total = math.fsum(by_node.values())
    if as_json:
        click.echo(json.dumps({"score": total, "by_node": by_node}))
        return
    click.echo(f"{Score.named(score).title} {total:.6f}")
    width = max(map(len, by_node))
    for node, share in by_node.items():
        click.echo(f"  {node:<{width}}  {share:14.6f}")
