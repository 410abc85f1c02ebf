"""The command line. Each command is the `command` of the module with its name."""

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from fastbn import __version__
from fastbn._cli import questions
from fastbn._runtime.errors import FastBNError, Note
from fastbn._runtime.guard import Guard
from fastbn._runtime.streams import tolerant_streams

_LEARNING = ("learn", "cluster", "score", "compare", "confidence", "effect", "strength")
_TESTING = ("independence", "check", "fci")
_USING = ("predict", "impute", "surprises", "likelihood", "convert", "parent-sets", "experiment")
_PACKAGES = {
    **dict.fromkeys((*_LEARNING, *_TESTING, *_USING), "fastbn._cli"),
    **dict.fromkeys(questions.COMMANDS, "fastbn._cli.questions"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_PACKAGES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _PACKAGES:
            return None
        command: click.Command = import_module(f"{_PACKAGES[cmd_name]}.{cmd_name.replace('-', '_')}").command
        return command


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="fastbn")
def _fastbn() -> None:
    """Learn the best Bayesian network for a table, and use it."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exit with 0 for a result, 2 for a user's error and 130 after Ctrl-C."""
    with warnings.catch_warnings(), tolerant_streams() as check_output:
        warnings.simplefilter("always", Note)
        warnings.showwarning = lambda message, *_, **__: click.echo(f"Note: {message}", err=True)
        try:
            with Guard():
                status = _fastbn.main(arguments, prog_name="fastbn", standalone_mode=False)
                check_output()
        except click.ClickException as error:
            error.show()
            status = 2
        except FastBNError as error:
            click.echo(f"Error: {error}", err=True)
            status = 2
        except (click.Abort, KeyboardInterrupt):
            status = 130
    sys.exit(status or 0)
