"""`fastbn convert`: a network in another format, as a picture, or as a page."""

from typing import Any

import click

from fastbn._cli.questions.options import case_options
from fastbn._cli.read_options import _names


@click.command("convert")
@click.argument("network")
@click.argument("output")
@click.option("--marginals", is_flag=True, help="Draw bars in the nodes. The next three flags imply it.")
@case_options
@click.option(
    "--around", multiple=True, callback=_names, metavar="A,B", help="Show only their neighbourhood."
)
@click.option("--depth", type=int, metavar="N", help="How many edges that neighbourhood reaches (default 1).")
@click.option("--highlight", multiple=True, callback=_names, metavar="A,B", help="Variables to stand out.")
@click.option("--edge-labels", metavar="sign", help="Mark each edge between ordered variables with its sign.")
@click.option(
    "--edge-label",
    nargs=3,
    multiple=True,
    metavar="PARENT CHILD TEXT",
    help="A label of your own. Repeatable.",
)
@click.option("--summary", is_flag=True, help="With lags: one node a variable, and the lags on the edges.")
@click.option("--curves", metavar="V", help="Draw how this variable depends on each parent, with a band.")
def command(
    network: str,
    output: str,
    case: dict[str, Any],
    edge_label: tuple[tuple[str, str, str], ...],
    **flags: Any,
) -> None:
    """Save a network in another format, draw it, or make a page to explore it.

    The suffix of OUTPUT names the format: .json, .bif, .bifxml, .xml, .net or .xdsl (any of them .gz); .dot;
    a picture as .png, .svg or .pdf; or a page as .html. The flags are for pictures and pages.
    In other tools' formats, a continuous variable gets 4 bins.
    """
    from fastbn._network import load

    if edge_label:
        if flags["edge_labels"] is not None:
            raise click.UsageError("Give --edge-labels or --edge-label, but not both.")
        flags["edge_labels"] = {(parent, child): text for parent, child, text in edge_label}
    options = {name: value for name, value in (case | flags).items() if value not in (None, {})}
    load(network).save(output, **options)
