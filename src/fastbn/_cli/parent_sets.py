"""`fastbn parent-sets`: a table's family scores, as a file for other solvers."""

from typing import Any

import click

from fastbn._cli.learn_options import echo_notes, json_option, score_option, search_options
from fastbn._cli.read_options import read_options


@click.command("parent-sets")
@click.argument("data")
@click.option("-o", "--output", required=True, metavar="FILE", help="The .jkl or .jkl.gz file to write.")
@score_option
@search_options
@json_option
@read_options
def command(
    data: str, output: str, score: str, as_json: bool, searching: dict[str, Any], reading: dict[str, Any]
) -> None:
    """Write a table's scored parent sets as a .jkl file.

    A set is left out only if the constraints bar it or a subset scores as well, so the file has the table's
    optimum. Variables are numbered from 0 in the order of the columns. At a limit, nothing is written.
    """
    import json

    from fastbn._data.read import as_dataset
    from fastbn._formats.jkl import is_score_file
    from fastbn._learning.export import export_parent_sets
    from fastbn._learning.outcome import option_notes
    from fastbn._learning.settings import Settings
    from fastbn._runtime.files import check_writable
    from fastbn._runtime.wording import counted

    if is_score_file(data):
        raise click.UsageError(f"{data} is already a file of scores, but DATA must be a table.")
    if not is_score_file(output):
        raise click.UsageError(f"Cannot write scores as {output}: its name must end in .jkl or .jkl.gz.")
    check_writable(output)
    settings = Settings.checked(score=score, method="exact", **searching)
    table = settings.score.readable(as_dataset(data, **reading))
    notes = (*table.notes, *option_notes(settings))
    echo_notes(notes)
    count = export_parent_sets(table, settings, output)
    if as_json:
        facts = {"variables": table.variables, "score_name": settings.score.name, "parent_sets": count}
        click.echo(json.dumps({**facts, "notes": notes}))
        return
    size = f"{counted(count, 'parent set')} of {counted(len(table.variables), 'variable')}"
    click.echo(f"{output}: {size}, scored by {settings.score.title}")
    click.echo("\n".join(f"  {number} {name}" for number, name in enumerate(table.variables)))
