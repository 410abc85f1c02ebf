"""`fastbn unroll`: a network with lags, written out for several steps."""

import click


@click.command("unroll")
@click.argument("network")
@click.option("--steps", type=int, required=True, metavar="N", help="Add X[t+1] up to X[t+N].")
@click.option("-o", "--output", required=True, metavar="NETWORK", help="Save or draw it here.")
def command(network: str, steps: int, output: str) -> None:
    """Write a network with lags out for more steps."""
    from fastbn._network import load

    load(network).unroll(steps).save(output)
