"""`fastbn effect`: how much setting one variable changes another."""

from typing import Any

import click
from click.core import ParameterSource

from fastbn._cli.learn_options import json_option, search_options
from fastbn._cli.read_options import _names, read_options
from fastbn._cli.tables import check_output, given_network, report, scheduler_option, table_option


@click.command("effect")
@click.argument("data")
@click.argument("cause")
@click.argument("outcome")
@click.option(
    "--values", nargs=2, metavar="A B", help="The effect is the outcome under B, less that under A."
)
@click.option("--label", help="For a discrete outcome, the state whose probability is measured.")
@click.option(
    "--adjust-for", multiple=True, callback=_names, metavar="A,B", help='Hold just these fixed; "" for none.'
)
@click.option("--dag", metavar="NETWORK", help='A network file, or a model string such as "[A][B|A]".')
@click.option("--by", metavar="VARIABLE", help="Also give the effect for each of its labels or bins.")
@click.option("--replicates", default=200, help="How many resamples.  [default: 200]")
@click.option("--level", default=0.95, help="Of the interval.  [default: 0.95]")
@click.option("--score", metavar="NAME", help="As in learn.  [default: ebic]")
@click.option("--method", metavar="NAME", help="exact or exhaustive proves each resample's network.")
@search_options
@scheduler_option
@table_option
@click.option("--plot", metavar="PICTURE", help="Draw the estimate and its groups, as .png, .svg or .pdf.")
@json_option
@read_options
def command(
    data: str,
    cause: str,
    outcome: str,
    dag: str | None,
    output: str | None,
    plot: str | None,
    as_json: bool,
    searching: dict[str, Any],
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Estimate how much setting CAUSE changes OUTCOME, with an interval.

    What to hold fixed comes from --adjust-for, from --dag, or else from a network that each resample learns.
    The interval then includes the doubt about the structure. The answer assumes no hidden common cause.
    --time-limit is for the whole run.
    """
    from fastbn._analysis.effects.effect import effect
    from fastbn._plots.figures import check_picture_output

    check_output(output)
    if plot is not None:
        check_picture_output(plot)
    source = click.get_current_context().get_parameter_source
    given = {name: value for name, value in searching.items() if source(name) != ParameterSource.DEFAULT}
    network = None if dag is None else given_network(dag)
    found = effect(data, cause, outcome, dag=network, **options, **given, **reading)
    report(found, output, found._to_json() if as_json else str(found))
    if plot is not None:
        found._save_picture(plot)
