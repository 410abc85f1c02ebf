"""The options that say which seasons, trend and levels a time series is offered."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from fastbn._data.coded import SERIES, TREND
from fastbn._data.numerals import number_text, parse_either
from fastbn._runtime.errors import InputError


@dataclass(frozen=True)
class Wanted:
    """The options `seasons`, as names of terms, `trend` and `levels`. None leaves one to the times.

    Where a DAG is given, its `nodes` are the terms, whatever the options say.
    """

    seasons: tuple[str, ...] | None = None
    trend: bool | None = None
    levels: bool | None = None
    nodes: tuple[str, ...] | None = None

    @classmethod
    def checked(cls, seasons: object, trend: object, levels: object) -> "Wanted":
        for option, given in (("trend", trend), ("levels", levels)):
            if not isinstance(given, bool | np.bool_ | None):
                raise InputError(f"{option} must be True, False or None, not {given!r}.")
        many = seasons if isinstance(seasons, Iterable) and not isinstance(seasons, str) else [seasons]
        names = None if seasons is None else tuple(dict.fromkeys(map(_season_name, many)))
        return cls(names, None if trend is None else bool(trend), None if levels is None else bool(levels))

    @property
    def demanded(self) -> tuple[str, ...]:
        return tuple(name for name, given in ((TREND, self.trend), (SERIES, self.levels)) if given)


def _season_name(given: object) -> str:
    if isinstance(given, str) and given.strip().lower() in ("day", "week", "year"):
        return f"season({given.strip().lower()})"
    period = parse_either(given.strip()) if isinstance(given, str) else given
    if not isinstance(period, Real) or not 2 <= float(period) < 1e9:
        raise InputError(
            f'A season is "day", "week", "year" or a period of 2 steps or more, not {given!r}. '
            'For none, give seasons=[] (--seasons "").'
        )
    return f"season({number_text(float(period))})"
