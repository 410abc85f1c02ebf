"""The options of `read_data`: their types, and their checks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from fastbn._data.labels import cell_text, cleaned
from fastbn._data.limits import MOST_STATES
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import named

MISSING = ("state", "drop", "em")
DEFAULT_BINS = 4

Names = str | Iterable[str]
Bins = int | str | Mapping[str, int | str | Iterable[Any] | None]
BinRule = int | tuple[str, ...] | None  # a count, cut points as text, or no bins


class FileOptions(TypedDict, total=False):
    """What both a table to learn from and new rows may need."""

    na_values: Iterable[object] | None
    sep: str | None
    encoding: str | None
    sheet: str | int | None
    header_rows: int | None
    names: Names | None


class ReadOptions(FileOptions, total=False):
    """The keywords of `read_data`."""

    columns: Names | None
    drop: Names | None
    weights: str | None
    bins: Bins | None
    continuous: bool | Names
    missing: str
    case: str
    dates: str | None


@dataclass(frozen=True)
class Rules:
    """The checked options that say how a column is coded."""

    default_bins: int | None
    bins: Mapping[str, BinRule]
    missing: str
    na_values: tuple[str, ...] | None
    case: str
    dates: str | None
    continuous: bool | tuple[str, ...]

    def names_continuous(self, name: str) -> bool:
        return isinstance(self.continuous, tuple) and name in self.continuous


def split_file_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords for `read_cells`, and the others, which `read_data` takes with those cells."""
    of_file = FileOptions.__optional_keys__ - {"na_values"}
    return (
        {name: value for name, value in options.items() if name in of_file and value is not None},
        {name: value for name, value in options.items() if name not in of_file},
    )


def checked_continuous(
    given: object, known: Collection[str], bins: Collection[str]
) -> bool | tuple[str, ...]:
    if given is None or isinstance(given, bool | np.bool_):
        return bool(given)
    names = checked_names("continuous", given, known)
    if both := [name for name in names if name in bins]:
        raise InputError(f"Both continuous and bins name {named(both)}. Leave each column in one of them.")
    return tuple(names)


def checked_na_values(given: object) -> tuple[str, ...] | None:
    if isinstance(given, Mapping):
        raise InputError("na_values must be one list for all columns, not a dict.")
    return None if given is None else tuple(sorted(set(_texts(given))))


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
