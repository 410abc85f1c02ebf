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
_FLAGS = {
    "model": model_option,
    "penalty": penalty_option,
    "ess": click.option("--ess", default=1.0, help="The equivalent sample size of bdeu.  [default: 1]"),
    "alpha": click.option(
        "--alpha", default=0.01, help="The level of each test of pc or fci.  [default: 0.01]"
    ),
    "max_parents": click.option(
        "--max-parents", type=int, help="The most parents of a node.  [default: no cap]"
    ),
    "required": click.option(
        "--require", "required", **_EDGE, help="An edge that must be there. Repeatable."
    ),
    "forbidden": click.option(
        "--forbid", "forbidden", **_EDGE, help="An edge that must not be there. Repeatable."
    ),
    "tiers": click.option(
        "--tier",
        "tiers",
        multiple=True,
        metavar="A,B",
        help="Repeatable, earliest first. No edge goes from a later tier to an earlier one.",
    ),
    "roots": click.option(
        "--roots", multiple=True, metavar="A,B", help="Variables that may have no parents."
    ),
    "sinks": click.option(
        "--sinks", multiple=True, metavar="A,B", help="Variables that may have no children."
    ),
    "instantaneous": click.option(
        "--instantaneous/--no-instantaneous",
        default=True,
        help="With --lags, whether edges within one step are allowed.",
    ),
    "time_limit": click.option(
        "--time-limit", type=float, metavar="SECONDS", help="Then return the best so far."
    ),
    "memory_limit": click.option(
        "--memory-limit", metavar="SIZE", help="Such as 2GB.  [default: 60% of what is free]"
    ),
    "seed": click.option("--seed", default=0, help="The same seed gives the same result.  [default: 0]"),
    "threads": click.option("--threads", type=int, help="[default: every core]"),
}
_OF_SCORES = ("penalty", "ess", "max_parents", "seed")

score_option = click.option(
    "--score", default="ebic", metavar="NAME", help=f"One of {', '.join(DEFINITIONS)}.  [default: ebic]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def search_options(command: _Command) -> _Command:
    """Add the flags, and hand the command one keyword, `searching`: a dict of SearchOptions."""
    return _gathered(command, list(_FLAGS))


def testing_options(command: _Command) -> _Command:
    """As `search_options`, for a search that has no score."""
    return _gathered(command, [name for name in _FLAGS if name not in _OF_SCORES])


def limit_options(command: _Command) -> _Command:
    return _flagged(command, ["time_limit", "memory_limit", "threads"])


def _gathered(command: _Command, names: list[str]) -> _Command:
    @wraps(command)
    def gather(*arguments: Any, **options: Any) -> Any:
        searching = {name: options.pop(name) for name in names}
        searching["tiers"] = name_lists(searching["tiers"])
        for flag in ("roots", "sinks"):
            searching[flag] = [name for own in name_lists(searching[flag]) for name in own]
        return command(*arguments, searching={**searching, "progress": sys.stderr.isatty()}, **options)

    return _flagged(gather, names)


def _flagged(command: _Command, names: list[str]) -> _Command:
    for name in reversed(names):
        command = _FLAGS[name](command)
    return command


def name_lists(given: tuple[str, ...]) -> list[list[str]]:
    import csv

    return [
        [name.strip() for name in row if name.strip()] for row in csv.reader(given, skipinitialspace=True)
    ]


def echo_notes(notes: tuple[str, ...]) -> None:
    for message in notes:
        click.echo(f"Note: {shown(message)}", err=True)
