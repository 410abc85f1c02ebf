"""What the calls that learn many networks from one table share: their options, and a progress bar."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastbn._data.options import ReadOptions
from fastbn._formats.jkl import is_score_file
from fastbn._learning.settings import SearchOptions
from fastbn._runtime.checks import one_of
from fastbn._runtime.errors import InputError


class LearnOptions(SearchOptions, ReadOptions, total=False):
    """The options of `learn`, apart from the score and the method."""


def split_options(
    data: object, options: Mapping[str, object], *own: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the search, and those of reading. `own` are the caller's other options, for suggestions."""
    if is_score_file(data):
        raise InputError(f"{data} is a file of scores, but this needs the rows of the table.")
    for name in options:
        one_of("option", name, [*own, *sorted(LearnOptions.__optional_keys__)])
    searching = {name: value for name, value in options.items() if name in SearchOptions.__optional_keys__}
    return searching, {name: value for name, value in options.items() if name not in searching}


@contextmanager
def counting(total: int, unit: str, is_shown: bool) -> Iterator[Callable[[], object]]:
    """A progress bar on standard error, and the call that advances it."""
    if not is_shown:
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, leave=False, delay=0.2) as bar:
        yield bar.update
