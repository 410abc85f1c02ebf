"""`fastbn cluster`: the classes of a table's rows."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fastbn._cli.learn_options import echo_notes, json_option
from fastbn._cli.read_options import read_options
from fastbn._cli.report import check_report
from fastbn._cli.tables import aligned, check_output, table_line

if TYPE_CHECKING:
    from fastbn._analysis.classes.clustering import Clustering

_COMPARISON = (
    "BIC is the log-likelihood less a price for each parameter, so higher is better; papers print it times "
    "-2. Entropy is near 1 where each row falls clearly into one class. Replicated counts the starts that "
    "reached the log-likelihood."
)
_PROFILES = "Each class's share of the rows, its share of each state, and the mean and sd of each number."
_WITHIN = "These columns depend on each other even inside a class."
_CHOICES = "Any other is a table of counts, or normal in each class."


def _counts(context: click.Context, flag: click.Parameter, given: str | None) -> list[int] | None:
    counts: list[int] = []
    for item in () if given is None else given.split(","):
        ends = [end.strip() for end in item.split("-")]
        if len(ends) > 2 or not all(end.isdecimal() and len(end) < 5 for end in ends):
            raise click.BadParameter(f"{given!r} is not a count such as 3, or counts such as 2,4 or 1-6.")
        counts += range(min(map(int, ends)), max(map(int, ends)) + 1)
    return counts or None


@click.command("cluster")
@click.argument("data")
@click.option(
    "--classes",
    metavar="N",
    callback=_counts,
    help="A count, or some to compare: 2,4 or 1-6.  [default: found]",
)
@click.option(
    "--within/--no-within", default=True, help="Whether columns may be related or skewed inside a class."
)
@click.option("--starts", type=int, help="For each count.  [default: 32, and more until some agree]")
@click.option("--seed", default=0, help="The same seed gives the same classes.  [default: 0]")
@click.option("--time-limit", type=float, metavar="SECONDS", help="Then return the best so far.")
@click.option("--threads", type=int, help="[default: every core]")
@click.option("-o", "--output", metavar="NETWORK", help="Save the network, in any format of learn.")
@click.option("--assign", metavar="FILE", help="Save each row's class and probabilities as .csv or .parquet.")
@click.option("--profiles", metavar="FILE", help="Save the profiles in the same way.")
@click.option("--plot", metavar="PICTURE", help="Draw the profiles as .png, .svg or .pdf.")
@click.option("--report", metavar="HTML", help="Save a page to explore, with both tables.")
@json_option
@read_options
def command(data: str, as_json: bool, reading: dict[str, Any], **options: Any) -> None:
    """Find classes of rows, and how many there are.

    DATA is a CSV, TSV, Excel or Parquet file, or - for standard input. Gaps are unknown cells. With
    --no-within this is latent class or latent profile analysis. Ctrl-C prints and saves the best so far.
    """
    from fastbn._analysis.classes.cluster import cluster
    from fastbn._learning.result import Interrupted

    paths = {name: options.pop(name) for name in ("output", "assign", "profiles", "plot", "report")}
    _check_outputs(data, **paths)
    try:
        found, status = cluster(data, progress=sys.stderr.isatty(), **options, **reading), 0
    except Interrupted as interruption:
        found, status = interruption.result, 130
    try:
        _save(found, data, **paths)
    finally:  # the files first, and the answer even if one of them cannot be written
        echo_notes(found.notes)
        if "-" not in paths.values():
            click.echo(_answer(found, data, as_json))
    click.get_current_context().exit(status)


def _check_outputs(data: str, **paths: str | None) -> None:
    from fastbn._network.output import check_output as check_network
    from fastbn._plots.figures import check_picture_output

    checks: dict[str, Any] = {"output": check_network, "plot": check_picture_output}
    checks["report"] = lambda path: check_report(path, data)
    for name, path in paths.items():
        if path is not None:
            checks.get(name, check_output)(path)


def _save(found: "Clustering", data: str, **paths: str | None) -> None:
    if path := paths["output"]:
        found.network.save(path)
    if path := paths["assign"]:
        from fastbn._data.cells import Column
        from fastbn._data.write import write_columns

        places = (found.labels - 1).astype("u2")
        columns = [Column("class", found.network.states[found._root], places, declared=True)]
        columns += (Column.of_numbers(f"p({k})", own) for k, own in enumerate(found.probabilities.T, 1))
        write_columns(columns, path)
    if path := paths["profiles"]:
        found.save(path)
    if path := paths["plot"]:
        from matplotlib.figure import Figure

        from fastbn._plots.figures import save_figure
        from fastbn._plots.profiles import figure_size

        figure = Figure(figure_size(found._profiles, found.network.continuous), layout="constrained")
        found._draw(figure.add_subplot())
        save_figure(figure, path)
    if path := paths["report"]:
        _save_report(found, data, path)


def _save_report(found: "Clustering", data: str, path: str) -> None:
    import inspect

    from fastbn._analysis.classes.cluster import cluster
    from fastbn._formats.files import write_lines
    from fastbn._plots.page.document import page
    from fastbn._plots.page.notes import for_readers
    from fastbn._plots.page.report import Grid, report

    network, learned = found.network, found.network._model.learned
    notes = for_readers(found.notes, inspect.signature(cluster).parameters, network.dag.nodes)
    model = "may be related or skewed" if learned["within"] else "are independent"
    facts = {
        "Table": _table_line(found, data),
        "Classes": found._headline(),
        "Search": f"EM from random starts, with seed {learned['seed']}. Within a class, columns {model}.",
    }
    lists = {"Notes": ("" if notes else "There are none.", notes)}
    if edges := [" – ".join(edge) for edge in found._edges]:
        lists["Edges within the classes"] = _WITHIN, edges
    if choices := _choices(found):
        lists["What each variable chose"] = _CHOICES, choices
    tables = {
        "How many classes": Grid(_COMPARISON, found.comparison._cells(), names=0),
        "Profiles": Grid(_PROFILES, found._cells()),
    }
    title = "Classes" if data == "-" else Path(data).name
    text = page(network, network._picture(), title, found._headline(), report(facts, lists, tables))
    write_lines(path, iter([text]))


def _answer(found: "Clustering", data: str, as_json: bool) -> str:
    import json

    if as_json:
        return json.dumps(found._to_json())
    titles, *rows = found._cells()
    profiles = aligned([["", *titles[2:]], *([f"{row[0]}: {row[1]}", *row[2:]] for row in rows)])
    lines = [_table_line(found, data), found._headline(), *(f"  {a} -- {b}" for a, b in found._edges)]
    return "\n".join([*lines, *_choices(found), "", repr(found.comparison), "", *profiles])


def _table_line(found: "Clustering", data: str) -> str:
    return table_line(data, found.network._model.learned["rows"], found.network.dag.nodes[1:])


def _choices(found: "Clustering") -> list[str]:
    nodes = map(found.network.conditional, found.network.continuous)
    return [f"{node.variable}: {words}" for node in nodes if (words := node.choices())]
