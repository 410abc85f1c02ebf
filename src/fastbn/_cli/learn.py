"""`fastbn learn`: the best network of a table."""

from typing import TYPE_CHECKING, Any

import click

from fastbn._cli.learn_options import echo_notes, json_option, score_option, search_options
from fastbn._cli.read_options import read_options
from fastbn._cli.report import check_report, save_report
from fastbn._cli.tables import table_line

if TYPE_CHECKING:
    from fastbn._learning.result import Result


def _hidden(context: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> dict[str, int] | None:
    hidden = {}
    for item in (item for text in given for item in text.split(",")):
        name, _, count = (part.strip() for part in item.rpartition("="))
        if not name or not count.isdecimal() or len(count) > 9:
            raise click.BadParameter(f"{item!r} is not a name and its count of states, such as H=2.")
        hidden[name] = int(count)
    return hidden or None


@click.command("learn")
@click.argument("data")
@score_option
@click.option(
    "--method", default="auto", metavar="NAME", help="auto (default), exact, search, exhaustive or pc."
)
@click.option(
    "--hidden",
    multiple=True,
    callback=_hidden,
    metavar="H=2",
    help="A variable that no row shows, and its count of states. Repeatable.",
)
@search_options
@click.option(
    "-o", "--output", metavar="NETWORK", help="Save as .json, .bif, .bifxml, .net, .xdsl, .html or .dot."
)
@click.option("--plot", metavar="PICTURE", help="Draw as .png, .svg or .pdf.")
@click.option("--report", metavar="HTML", help="Save a page to explore, with what was learned and how.")
@json_option
@read_options
def command(
    data: str,
    score: str,
    method: str,
    hidden: dict[str, int] | None,
    output: str | None,
    plot: str | None,
    report: str | None,
    as_json: bool,
    searching: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Find the best network of a table, and say whether it is proved best.

    DATA is a CSV, TSV, Excel or Parquet file, - for standard input, or a .jkl file of scores. The method
    auto takes at most 60 s unless --time-limit says otherwise. Ctrl-C prints and saves the best so far.
    """
    from fastbn._learning.learn import learn
    from fastbn._learning.result import Interrupted

    _check_outputs(data, output, plot)
    if report is not None:
        check_report(report, data)
    try:
        result, status = learn(data, score=score, method=method, hidden=hidden, **searching, **reading), 0
    except Interrupted as interruption:
        result, status = interruption.result, 130
    try:
        _save(result, data, output, plot, report)
    finally:  # the files first, and the answer even if one of them cannot be written
        echo_notes(result.notes)
        _echo_result(result, data, as_json)
    click.get_current_context().exit(status)


def _check_outputs(data: str, output: str | None, plot: str | None) -> None:
    if output is not None:
        from fastbn._formats.jkl import is_score_file
        from fastbn._network.output import check_output

        if is_score_file(data):
            raise click.UsageError("A file of scores has no rows to fit a network to. Use --json or --plot.")
        check_output(output)
    if plot is not None:
        from fastbn._plots.figures import check_picture_output

        check_picture_output(plot)


def _save(result: "Result", data: str, output: str | None, plot: str | None, report: str | None) -> None:
    if output is not None:
        result.network.save(output)
    if plot is not None:
        from fastbn._plots.network import save_picture

        save_picture(result._picture(), plot)
    if report is not None:
        save_report(result, data, report)


def _echo_result(result: "Result", data: str, as_json: bool) -> None:
    import json

    if as_json:
        click.echo(json.dumps(result._to_json()))
        return
    rows = result._rows
    lines = [table_line(data, rows, result.dag.nodes), result._headline()]
    undecided = set(result.undecided)
    for edge in result.dag.edges:
        lines.append(f"  {edge[0]} {'--' if (min(edge), max(edge)) in undecided else '->'} {edge[1]}")
    if alone := [node for node in result.dag.nodes if not result.dag.markov_blanket(node)]:
        lines.append(f"No edges: {', '.join(alone)}")
    if undecided:
        lines.append("-- marks an edge whose direction neither the data nor the constraints decide.")
    lines += (f"{node}: {words}" for node, words in result.choices.items())
    click.echo("\n".join(lines))
