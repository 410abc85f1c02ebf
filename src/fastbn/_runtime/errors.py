"""The errors and notes that a user can cause."""

import difflib
import sys
import warnings
from collections.abc import Iterable

from fastbn._runtime.wording import shown


class FastBNError(Exception):
    """The base of every error that a user can cause.

    Examples:
        >>> try:
        ...     bn.DAG([("A", "B"), ("B", "A")])
        ... except bn.FastBNError as error:
        ...     print(error)
        The edges form a cycle: A -> B -> A.
    """


class InputError(FastBNError, ValueError):
    """An argument, or the content of a table or a network, is wrong.

    Examples:
        >>> try:
        ...     bn.learn("examples/clinic.csv", score="bik")
        ... except bn.InputError as error:
        ...     print(error)
        There is no score "bik". Did you mean "bic"?
    """


class LimitError(InputError):
    """The request is past a stated limit of size or memory.

    Examples:
        >>> try:
        ...     bn.learn("examples/clinic.csv", method="exhaustive")
        ... except bn.LimitError as error:
        ...     print(error)
        The exhaustive method takes up to 6 variables, but there are 8. ...
    """


class FileError(FastBNError, OSError):
    """A file cannot be read or written.

    Examples:
        >>> try:
        ...     bn.load("absent.json")
        ... except bn.FileError as error:
        ...     print(error)
        Cannot read absent.json: No such file or directory.
    """


class Note(UserWarning):
    """Something that was done to the user's input, from a call whose result has no `notes`.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=bn.Note):
        ...     network = bn.fit(bn.DAG([("Smoker", "Cough")]), {"Smoker": ["y", "n"], "Cough": ["y", "n"]})
    """


def note(message: str) -> None:
    """Warn in Python, at the user's own line; the command line prints the same text as a note."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "fastbn":
        frame, level = frame.f_back, level + 1
    warnings.warn(shown(message), Note, stacklevel=level)


def suggestion(name: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the choices."""
    names = list(known)
    folded = {choice.casefold(): choice for choice in sorted(names)}
    if nearest := difflib.get_close_matches(str(name).casefold(), folded, n=1):
        return f' Did you mean "{folded[nearest[0]]}"?'
    shown = ", ".join(f'"{choice}"' for choice in names[:10])
    return f" The choices are {shown}{', ...' if len(names) > 10 else '.'}" if names else ""
