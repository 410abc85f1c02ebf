"""`fastbn confidence`: how sure each edge is."""

from typing import TYPE_CHECKING, Any

import click

from fastbn._cli.learn_options import json_option, search_options
from fastbn._cli.read_options import read_options
from fastbn._cli.tables import aligned, check_output, report, scheduler_option, table_line, table_option

if TYPE_CHECKING:
    from fastbn._analysis.confidence.confidence import Confidence

_LEAST_SHOWN = 0.2


@click.command("confidence")
@click.argument("data")
@click.option("--method", default="bootstrap", metavar="NAME", help="bootstrap (default) or posterior.")
@click.option("--replicates", type=int, help="How many resamples the bootstrap takes.  [default: 200]")
@click.option("--score", metavar="NAME", help="As in learn.  [default: ebic; for the posterior, bdeu or bic]")
@click.option(
    "--prior", default="sparse", metavar="NAME", help="For the posterior: sparse (default) or uniform."
)
@click.option("--threshold", default=0.5, help="The consensus keeps the pairs above it.  [default: 0.5]")
@search_options
@scheduler_option
@click.option("--plot", metavar="PICTURE", help="Draw the consensus as .png, .svg or .pdf.")
@table_option
@json_option
@read_options
def command(
    data: str,
    threshold: float,
    plot: str | None,
    output: str | None,
    as_json: bool,
    searching: dict[str, Any],
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Give the probability of each edge, and the network of those that are likely.

    The bootstrap learns a network from each of many resamples of the rows. The posterior is exact, and
    takes up to 20 variables. --time-limit is for the whole run.
    """
    from fastbn._analysis.confidence.confidence import checked_threshold, edge_confidence
    from fastbn._plots.network import check_picture_output, save_picture

    checked_threshold(threshold)
    check_output(output)
    if plot is not None:
        check_picture_output(plot)
    confidence = edge_confidence(data, **options, **searching, **reading)
    report(
        confidence, output, confidence._to_json(threshold) if as_json else _text(confidence, data, threshold)
    )
    if plot is not None:
        save_picture(confidence._picture(threshold), plot)


def _text(confidence: "Confidence", data: str, threshold: float) -> str:
    probability, kept = confidence.probability, set(confidence.consensus(threshold).edges)
    others = {
        (a, b)
        for a, b, forward in confidence.edges
        if (forward, b) > (probability(b, a), a)
        and forward + probability(b, a) >= _LEAST_SHOWN
        and not {(a, b), (b, a)} & kept
    }
    lines = [table_line(data, confidence._rows, confidence.variables), confidence._headline(threshold)]
    for title, edges in (("Consensus", kept), (f"Left out, from {_LEAST_SHOWN:g} up", others)):
        rows = [
            [f"  {a} -> {b}", *(f"{p:.3f}" for p in (forward + backward, forward, backward))]
            for a, b in sorted(edges)
            for forward, backward in [(probability(a, b), probability(b, a))]
        ]
        if rows:
            lines += aligned(
                [[title, "pair", "this way", "reversed"], *sorted(rows, key=lambda row: -float(row[1]))]
            )
    return "\n".join(lines)
