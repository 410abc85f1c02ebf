"""The flags that the commands which learn have in common."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from fastbn._runtime.wording import shown
from fastbn._scores.definitions import DEFINITIONS

_Command = Callable[..., Any]

_EDGE: dict[str, Any] = {"nargs": 2, "multiple": True, "metavar": "PARENT CHILD"}
penalty_option = click.option(
    "--penalty", default=1.0, help="Multiplies the price of a parameter.  [default: 1]"
)
model_option = click.option(
    "--model", default="flexible", metavar="NAME", help="For numbers: flexible (default) or linear."
)
_FLAGS = [
    model_option,
    penalty_option,
    click.option("--ess", default=1.0, help="The equivalent sample size of bdeu.  [default: 1]"),
    click.option("--max-parents", type=int, help="The most parents of a node.  [default: no cap]"),
    click.option("--require", "required", **_EDGE, help="An edge that must be there. Repeatable."),
    click.option("--forbid", "forbidden", **_EDGE, help="An edge that must not be there. Repeatable."),
    click.option(
        "--tier",
        "tiers",
        multiple=True,
        metavar="A,B",
        help="Repeatable, earliest first. No edge goes from a later tier to an earlier one.",
    ),
    click.option("--roots", multiple=True, metavar="A,B", help="Variables that may have no parents."),
    click.option("--sinks", multiple=True, metavar="A,B", help="Variables that may have no children."),
    click.option(
        "--instantaneous/--no-instantaneous",
        default=True,
        help="With --lags, whether edges within one step are allowed.",
    ),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Then return the best so far."),
    click.option("--memory-limit", metavar="SIZE", help="Such as 2GB.  [default: 60% of what is free]"),
    click.option("--seed", default=0, help="The same seed gives the same result.  [default: 0]"),
    click.option("--threads", type=int, help="[default: every core]"),
]
_NAMES = (
    "model",
    "ess",
    "penalty",
    "instantaneous",
    "max_parents",
    "required",
    "forbidden",
    "time_limit",
    "memory_limit",
    "seed",
    "threads",
)

score_option = click.option(
    "--score", default="ebic", metavar="NAME", help=f"One of {', '.join(DEFINITIONS)}.  [default: ebic]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def search_options(command: _Command) -> _Command:
    """Add the flags, and hand the command one keyword, `searching`: a dict of SearchOptions."""

    @wraps(command)
    def gather(*arguments: Any, **options: Any) -> Any:
        searching = {name: options.pop(name) for name in _NAMES}
        searching["tiers"] = _name_lists(options.pop("tiers"))
        for flag in ("roots", "sinks"):
            searching[flag] = [name for names in _name_lists(options.pop(flag)) for name in names]
        return command(*arguments, searching={**searching, "progress": sys.stderr.isatty()}, **options)

    decorated: _Command = gather
    for flag in reversed(_FLAGS):
        decorated = flag(decorated)
    return decorated


def _name_lists(given: tuple[str, ...]) -> list[list[str]]:
    import csv

    return [
        [name.strip() for name in row if name.strip()] for row in csv.reader(given, skipinitialspace=True)
    ]


def echo_notes(notes: tuple[str, ...]) -> None:
    for message in notes:
        click.echo(f"Note: {shown(message)}", err=True)
