"""The options of `read_data`: their types, and their checks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np

from fastbn._data.clock import Clock
from fastbn._data.coding import Coding
from fastbn._data.labels import CASES, cell_text, cleaned
from fastbn._data.limits import MOST_LAGS, MOST_STATES
from fastbn._data.moments import DATE_ORDERS
from fastbn._data.term_options import Wanted
from fastbn._runtime.checks import one_of, whole_number
from fastbn._runtime.errors import InputError, LimitError, suggestion
from fastbn._runtime.wording import named, quoted

MISSING = ("state", "drop", "em")
DEFAULT_BINS = 4

_ROLES = ("weights", "interventions", "time", "series")  # options that name a column which is no variable

Names = str | Iterable[str]
Bins = int | str | Mapping[str, int | str | Iterable[Any] | None]
Lags = int | Iterable[int]
Seasons = str | float | Iterable[str | float]
BinRule = int | tuple[str, ...] | None  # a count, cut points as text, or no bins


class FileOptions(TypedDict, total=False):
    """What both a table to learn from and new rows may need."""

    na_values: Iterable[object] | None
    sep: str | None
    encoding: str | None
    sheet: str | int | None
    header_rows: int | None
    footer_rows: int | None
    names: Names | None


class RowOptions(FileOptions, total=False):
    """The options for new rows, which a network codes as it did its own."""

    interventions: str | None


class ReadOptions(RowOptions, total=False):
    """The keywords of `read_data`."""

    columns: Names | None
    drop: Names | None
    weights: str | None
    bins: Bins | None
    bins_for: str | None
    continuous: bool | Names | None
    missing: str
    case: str
    dates: str | None
    lags: Lags | None
    time: Names | None
    series: str | None
    seasons: Seasons | None
    trend: bool | None
    levels: bool | None


@dataclass(frozen=True)
class Known:
    """What a network has already settled about its variables."""

    codings: Mapping[str, Coding] = field(default_factory=dict)
    continuous: Collection[str] = ()
    lagged: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    clock: Clock | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "codings": {name: coding.to_json() for name, coding in self.codings.items()},
            "continuous": list(self.continuous),
            "lagged": {name: list(lag) for name, lag in self.lagged.items()},
            "clock": self.clock and self.clock.to_json(),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Known":
        return cls(
            {name: Coding.from_json(coding) for name, coding in stored["codings"].items()},
            tuple(stored["continuous"]),
            {name: (variable, lag) for name, (variable, lag) in stored["lagged"].items()},
            None if stored["clock"] is None else Clock.from_json(stored["clock"]),
        )


@dataclass(frozen=True)
class ReadRules:
    """The checked options that say how a table is coded. `roles` is such as {"weights": "n"}."""

    default_bins: int | None
    bins: Mapping[str, BinRule]
    bins_for_all: bool  # whether `default_bins` was asked for
    bins_for: str | None
    continuous: bool | tuple[str, ...] | None  # None leaves a network's variables as they are
    finds_numbers: bool  # whether each new column is judged to be a measurement or labels
    missing: str
    na_values: tuple[str, ...] | None
    case: str
    dates: str | None
    lags: tuple[int, ...]
    terms: Wanted
    roles: Mapping[str, str]

    def names_continuous(self, name: str) -> bool:
        return isinstance(self.continuous, tuple) and name in self.continuous

    def mention(self, name: str) -> bool:
        """Whether an option says how this column is coded, and so shows that it is wanted."""
        return name in self.bins or name == self.bins_for or self.names_continuous(name)


def split_file_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords for `read_cells`, and the others, which `read_data` takes with those cells."""
    of_file = FileOptions.__optional_keys__ - {"na_values"}
    return (
        {name: value for name, value in options.items() if name in of_file and value is not None},
        {name: value for name, value in options.items() if name not in of_file},
    )


def check_choices(options: Mapping[str, Any]) -> None:
    """The checks that need no table, and so come before it is read."""
    for name in options:
        one_of("option", name, sorted(ReadOptions.__optional_keys__))
    one_of("missing option", options.get("missing", "state"), MISSING)
    one_of("case option", options.get("case", "auto"), CASES)
    if options.get("dates") is not None:
        one_of("dates option", options["dates"], DATE_ORDERS)
    checked_lags(options.get("lags"))


def checked_lags(given: object) -> tuple[int, ...]:
    """A count stands for all the lags up to it, and a list for just its own."""
    if given is None:
        return ()
    many = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else None
    if not (lags := sorted({whole_number("lags", lag, 1) for lag in ([given] if many is None else many)})):
        raise InputError("lags is an empty list. Give a count, or the lags themselves, as in [1, 7].")
    if lags[-1] > MOST_LAGS:
        raise LimitError(
            f"lags {'is' if many is None else 'has'} {lags[-1]:,}, but the limit is {MOST_LAGS:,}. To look "
            "further back, take longer steps, such as weeks in place of days."
        )
    return tuple(range(1, lags[-1] + 1) if many is None else lags)


def checked_rules(options: Mapping[str, Any], columns: Collection[str]) -> ReadRules:
    bins, continuous = options.get("bins"), options.get("continuous")
    default_bins, bin_rules = checked_bins(bins, columns)
    if isinstance(continuous, bool | np.bool_):
        continuous = bool(continuous)
    elif continuous is not None:
        continuous = tuple(checked_names("continuous", continuous, columns))
        if both := [name for name in continuous if name in bin_rules]:
            raise InputError(
                f"Both continuous and bins name {named(both)}. Leave each column in one of them."
            )
    roles = {role: name for role in _ROLES if (name := checked_name(role, options.get(role), columns))}
    bins_for_all = "*" in bins if isinstance(bins, Mapping) else bins is not None
    unasked = continuous is None
    rules = ReadRules(
        default_bins=default_bins,
        bins=bin_rules,
        bins_for_all=bins_for_all,
        bins_for=checked_name("bins_for", options.get("bins_for"), columns),
        continuous=continuous,
        finds_numbers=unasked and not bins_for_all and options.get("bins_for") is None,
        missing=options.get("missing", "state"),
        na_values=checked_na_values(options.get("na_values")),
        case=options.get("case", "auto"),
        dates=options.get("dates"),
        lags=checked_lags(options.get("lags")),
        terms=Wanted.checked(*map(options.get, ("seasons", "trend", "levels"))),
        roles=roles,
    )
    for option in ("seasons", "trend", "levels"):
        if getattr(rules.terms, option) and not rules.lags:
            raise InputError(f"{option} needs lags: how many earlier steps each row looks back, such as 1.")
    for role, name in roles.items():
        if role in ("time", "series") and not rules.lags:
            raise InputError(f"{role} needs lags: how many earlier steps each row looks back, such as 1.")
        if other := next((other for other in roles if other != role and roles[other] == name), None):
            raise InputError(f"Both {role} and {other} name {quoted(name)}. Each needs a column of its own.")
        if rules.mention(name):
            raise InputError(
                f"{role} names {quoted(name)}, which is then no variable. "
                "Leave it out of bins, bins_for and continuous."
            )
    return rules


def checked_na_values(given: object) -> tuple[str, ...] | None:
    if isinstance(given, Mapping):
        raise InputError("na_values must be one list for all columns, not a dict.")
    return None if given is None else tuple(sorted(set(_texts(given))))


def checked_name(option: str, given: object, known: Collection[str]) -> str | None:
    """The one column that an option names, if it was given."""
    if given is not None and (isinstance(given, bool) or not isinstance(given, str | int)):
        raise InputError(f"{option} must be the name of a column, not {type(given).__name__}.")
    return None if given is None else checked_names(option, given, known)[0]


def checked_names(option: str, given: object, known: Collection[str]) -> list[str]:
    """The columns that an option names, each once."""
    names = [] if given is None else list(dict.fromkeys(_texts(given)))
    for name in names:
        if name not in known:
            raise InputError(f'{option} names "{name}", which is not a column.{suggestion(name, known)}')
    return names


def checked_bins(given: object, known: Collection[str]) -> tuple[int | None, dict[str, BinRule]]:
    """The count for all, and the rules of single columns. The key "*" stands for all."""
    if not isinstance(given, Mapping):
        if isinstance(given, Iterable) and not isinstance(given, str):
            raise InputError('Cut points belong to a column: give bins as, for example, {"age": [18, 65]}.')
        return DEFAULT_BINS if given is None else _count("bins", given), {}
    rules: dict[str, BinRule] = {}
    for key, rule in given.items():
        if key != "*":
            name = checked_names("bins", [key], known)[0]
            cuts = isinstance(rule, Iterable) and not isinstance(rule, str)
            rules[name] = tuple(_texts(rule)) if cuts else _count(f'bins for "{name}"', rule)
    return _count("bins", given.get("*", DEFAULT_BINS)), rules


def _count(option: str, given: object) -> int | None:
    if given is None or (isinstance(given, str) and given == "none"):
        return None
    return whole_number(option, given, 2, MOST_STATES - 1)


def _texts(given: object) -> Sequence[str]:
    values = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return [cleaned(cell_text(value) or "") for value in values]
