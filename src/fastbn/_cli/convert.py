"""`fastbn convert`: a network in another format."""

import click


@click.command("convert")
@click.argument("network")
@click.argument("output")
def command(network: str, output: str) -> None:
    """Save a network in another format, or draw it.

    The suffix of OUTPUT names the format: .json, .bif, .xml, .xmlbif or .net (any of them .gz), or .dot,
    .png, .svg or .pdf.
    """
    from fastbn._network import load

    load(network).save(output)
