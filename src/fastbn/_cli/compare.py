"""`fastbn compare`: scores side by side on one table."""

from typing import TYPE_CHECKING, Any

import click

from fastbn._cli.learn_options import json_option, search_options
from fastbn._cli.read_options import read_options
from fastbn._cli.tables import aligned, check_output, report, table_line, table_option

if TYPE_CHECKING:
    from fastbn._analysis.compare.comparison import Comparison

_MOST_DIFFERENCES = 40


@click.command("compare")
@click.argument("data")
@click.option("--scores", metavar="A,B", help="As in learn.  [default: k2,bic; with --continuous, aic,bic]")
@click.option("--folds", default=5, help="Of the cross-validation.  [default: 5]")
@click.option("--method", default="auto", metavar="NAME", help="As in learn. Under auto, folds use a search.")
@search_options
@click.option("--plot", metavar="PICTURE", help="Draw complexity against sample size as .png, .svg or .pdf.")
@table_option
@json_option
@read_options
def command(
    data: str,
    plot: str | None,
    output: str | None,
    as_json: bool,
    searching: dict[str, Any],
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Compare scores: each one's best network, its size, and how well it predicts unseen rows.

    --time-limit is for the whole comparison. --plot learns from subsamples too, in up to half as long again.
    """
    from fastbn._analysis.compare.compare import compare_scores
    from fastbn._plots.figures import check_picture_output

    check_output(output)
    if plot is not None:
        check_picture_output(plot)
    given = {name: value for name, value in options.items() if value is not None}
    comparison = compare_scores(data, **given, **searching, **reading)
    report(comparison, output, comparison._to_json() if as_json else _text(comparison, data))
    if plot is not None:
        comparison._save_plot(plot)


def _text(comparison: "Comparison", data: str) -> str:
    from fastbn._model.fitting import count_text
    from fastbn._runtime.wording import counted

    table = [["score", "edges", "parameters", "query cost", "held-out per row", "proved optimal"]]
    for entry in comparison.scores:
        sizes = map(count_text, (len(entry.edges), entry.parameters, entry.query_cost))
        held_out = f"{entry.held_out_log_likelihood:.4f}" if entry.by_fold else "unknown"
        table.append([entry._title, *sizes, held_out, "yes" if entry.optimal else "no"])
    first = table_line(data, comparison._rows, comparison.scores[0].result.dag.nodes)
    lines = [
        f"{first}; {comparison.folds} folds; {comparison.seconds:.2f} s",
        comparison.reading,
        "",
        *aligned(table),
    ]
    if differences := comparison.differences:
        rows = [
            [f"  {a}, {b}", *(mark or "none" for mark in marks.values())]
            for (a, b), marks in differences.items()
        ]
        header = [
            f"They differ on {counted(len(rows), 'pair')}",
            *(entry._title for entry in comparison.scores),
        ]
        lines += ["", *aligned([header, *rows[:_MOST_DIFFERENCES]])]
        if len(rows) > _MOST_DIFFERENCES:
            lines.append(f"  and {len(rows) - _MOST_DIFFERENCES:,} more, which --json lists")
        if any("--" in row[1:] for row in rows[:_MOST_DIFFERENCES]):
            lines.append("-- marks an edge whose direction is not decided.")
    elif len(comparison.scores) > 1:
        lines += ["", "The networks are equivalent: they differ on no edge."]
    return "\n".join(lines)
