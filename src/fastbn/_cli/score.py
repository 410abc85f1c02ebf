"""`fastbn score`: the score of a given network."""

from typing import Any

import click

from fastbn._cli.learn_options import json_option, penalty_option, score_option
from fastbn._cli.read_options import read_options


@click.command("score")
@click.argument("data")
@click.argument("network")
@score_option
@click.option("--ess", default=1.0, help="The equivalent sample size of bdeu.  [default: 1]")
@penalty_option
@json_option
@read_options
def command(
    data: str, network: str, score: str, ess: float, penalty: float, as_json: bool, reading: dict[str, Any]
) -> None:
    """Score a network on a table.

    NETWORK is a .json, .bif, .xml or .net file, or a model string such as "[A][B|A]".
    """
    import json
    import math
    from pathlib import Path

    from fastbn._graph.dag import DAG
    from fastbn._learning import scoring
    from fastbn._network import load
    from fastbn._scores.definitions import Score

    is_string = network.lstrip().startswith("[") and not Path(network).suffix[1:].isalpha()
    dag = DAG.from_modelstring(network) if is_string else load(network).dag
    by_node = scoring.score(dag, data, score=score, ess=ess, penalty=penalty, by_node=True, **reading)
    total = math.fsum(by_node.values())
    if as_json:
        click.echo(json.dumps({"score": total, "by_node": by_node}))
        return
    click.echo(f"{Score.named(score).title} {total:.6f}")
    width = max(map(len, by_node))
    for node, share in by_node.items():
        click.echo(f"  {node:<{width}}  {share:14.6f}")
