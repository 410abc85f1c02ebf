"""Checks of simple arguments, each with one wording."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from fastbn._runtime.errors import InputError, suggestion


def whole_number(name: str, value: object, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    span = f"of {least:,} or more" if most is None else f"from {least:,} to {most:,}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}.")


def positive_number(name: str, value: object, *, or_zero: bool = False) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and (number > 0 or (or_zero and number == 0)):
            return number
    raise InputError(f"{name} must be a number {'of 0 or more' if or_zero else 'above 0'}, not {value!r}.")


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f'There is no {name} "{value}".{suggestion(value, choices)}')


def level(name: str, value: object) -> float:
    """Of a test."""
    if isinstance(value, Real) and 0 < float(value) < 1:
        return float(value)
    raise InputError(f"{name} must be a number between 0 and 1, such as 0.05, not {value!r}.")
