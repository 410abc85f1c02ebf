"""What the calls that learn many networks from one table share: their options, and a progress bar."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.options import ReadOptions
from fastbn._formats.jkl import is_score_file
from fastbn._graph.constraints import Constraints
from fastbn._learning.em.learn import check_for_em
from fastbn._learning.learn import check_room, check_width
from fastbn._learning.settings import SearchOptions, Settings
from fastbn._runtime.errors import InputError
from fastbn._scores.table import source_of


class LearnOptions(SearchOptions, ReadOptions, total=False):
    """The options of `learn`, apart from the score and the method."""


def split_options(data: object, options: Mapping[str, object]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the search that are not None, and those of reading."""
    if is_score_file(data):
        raise InputError(f"{data} is a file of scores, but this needs the rows of the table.")
    reading = {name: value for name, value in options.items() if name in ReadOptions.__optional_keys__}
    return {k: v for k, v in options.items() if k not in reading and v is not None}, reading


def learnable(data: CodedTable, settings: Settings) -> Constraints:
    """The constraints for every part of the table. What `learn` would refuse is refused before the work."""
    check_width(data)
    check_room(data, settings)
    if has_gaps(data):
        check_for_em(settings)
    constraints = settings.constraints(data)
    if not has_gaps(data) and any(child in data.numbers for _, child in constraints.required.edges):
        source_of(data, settings.score, constraints)  # refuses a required family with too few rows
    return constraints


@contextmanager
def counting(total: int, unit: str, is_shown: bool) -> Iterator[Callable[[], object]]:
    """A progress bar on standard error, and the call that advances it."""
    if not is_shown:
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, leave=False, delay=0.2) as bar:
        yield bar.update
