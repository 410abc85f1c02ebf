"""`fastbn effect`: how much setting one variable changes another."""

from typing import Any

import click
from click.core import ParameterSource

from fastbn._cli.learn_options import json_option, search_options
from fastbn._cli.read_options import read_options
from fastbn._cli.tables import check_output, given_network, report, scheduler_option, table_option


@click.command("effect")
@click.argument("data")
@click.argument("cause")
@click.argument("outcome")
@click.option(
    "--values", nargs=2, metavar="A B", help="The effect is the outcome under B, less that under A."
)
@click.option("--label", help="For a discrete outcome, the state whose probability is measured.")
@click.option("--dag", metavar="NETWORK", help='A network file, or a model string such as "[A][B|A]".')
@click.option("--replicates", default=200, help="How many resamples.  [default: 200]")
@click.option("--level", default=0.95, help="Of the interval.  [default: 0.95]")
@click.option("--score", metavar="NAME", help="As in learn.  [default: ebic]")
@click.option("--method", metavar="NAME", help="exact or exhaustive proves each resample's network.")
@search_options
@scheduler_option
@table_option
@json_option
@read_options
def command(
    data: str,
    cause: str,
    outcome: str,
    dag: str | None,
    output: str | None,
    as_json: bool,
    searching: dict[str, Any],
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Estimate how much setting CAUSE changes OUTCOME, with an interval.

    Without --dag, each resample learns its own network, so the interval includes the doubt about the
    structure. The answer assumes no hidden common cause. --time-limit is for the whole run.
    """
    from fastbn._analysis.effects.effect import effect

    check_output(output)
    source = click.get_current_context().get_parameter_source
    given = {name: value for name, value in searching.items() if source(name) != ParameterSource.DEFAULT}
    network = None if dag is None else given_network(dag)
    found = effect(data, cause, outcome, dag=network, **options, **given, **reading)
    how = "the given DAG" if dag else "a network learned from each"
    text = f"{found._headline()}\n{found.replicates:,} resamples, with {how}; {found.seconds:.2f} s"
    report(found, output, found._to_json() if as_json else text)
