"""`fastbn experiment`."""

from typing import Any

import click


@click.command(context_settings={"show_default": True})
@click.option("--nodes", metavar="LIST", help="Counts of Boolean variables, up to 16.  [default: 2,3,4]")
@click.option("--samples", metavar="LIST", default="5-50", help="Such as 5-50, 10,100,1000 or 10-100000:log.")
@click.option("--trials", default=1000, help="Data sets for each node count and sample size.")
@click.option(
    "--scores",
    metavar="LIST",
    default="bayes,bic",
    help="Any of the scores of learn for discrete tables. bayes is k2.",
)
@click.option("--ess", default=1.0, help="The equivalent sample size of bdeu.")
@click.option(
    "--generator", metavar="NAME", help="dirichlet, scaled, independent or network.  [default: dirichlet]"
)
@click.option(
    "--max-parents", type=int, help="Of a node in the random networks of --generator network.  [default: 2]"
)
@click.option("--network", metavar="FILE", help="Sample from this network.")
@click.option(
    "--ties",
    metavar="RULE",
    default="simplest",
    help="Which of the best DAGs wins: simplest or most-complex.",
)
@click.option("--seed", default=0)
@click.option("--exact", is_flag=True, help="Enumerate every count vector in place of random trials.")
@click.option(
    "--method",
    metavar="NAME",
    default="subsets",
    help="subsets, or exhaustive to score every DAG. Both find the best.",
)
@click.option("--threads", type=int, help="[default: every core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option(
    "--out",
    metavar="FOLDER",
    default="results",
    help="Where results go. The same command resumes a run there.",
)
@click.option(
    "--overwrite", is_flag=True, help="Start afresh, and replace the results that the folder holds."
)
@click.option("--no-plots", is_flag=True, help="Write no figures.")
def command(no_plots: bool, **options: Any) -> None:
    """Study which score picks the simpler network, and at what price.

    With no options, this runs the protocol of Liu (2016) and tests its three findings.
    """
    from fastbn.experiment import run

    click.echo(run(**options, plots=not no_plots, progress=True))
    click.echo(f"Saved in {options['out']}", err=True)
