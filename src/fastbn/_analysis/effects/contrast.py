"""The question behind an effect."""

import math
from dataclasses import dataclass
from numbers import Real

from fastbn._data.coded import CodedTable
from fastbn._data.coding import Coding
from fastbn._data.labels import cell_text
from fastbn._data.numerals import parse_either
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import named


@dataclass(frozen=True)
class Contrast:
    """The outcome with the cause set to the second of `settings`, less that with it set to the first.

    `settings` are states of a discrete cause, or numbers. `state` is None where the outcome has a mean.
    `values` and `label` are the same in a user's words.
    """

    cause: str
    outcome: str
    settings: tuple[float, float]
    state: int | None
    values: tuple[str | float, str | float]
    label: str | None

    @classmethod
    def checked(
        cls, data: CodedTable, cause: object, outcome: object, values: object, label: object
    ) -> tuple["Contrast", CodedTable]:
        """And the table, with bins for a number that nobody asked for if the question names its bins."""
        cause, outcome = variable(data, "The cause", cause), variable(data, "The outcome", outcome)
        if cause == outcome:
            raise InputError(f'"{cause}" is both the cause and the outcome. Name two variables.')
        is_ordered = hasattr(values, "__iter__") and not isinstance(values, str | set | frozenset | dict)
        pair = list(values) if is_ordered else []  # type: ignore[call-overload]
        if data.numbers_unasked:
            is_binned = {
                cause: any(v in data.codings[cause].labels for v in map(str, pair)),
                outcome: label is not None,
            }
            data = data.replace(numbers={n: own for n, own in data.numbers.items() if not is_binned.get(n)})
        settings, state, states = _settings(data, cause, pair), _state(data, outcome, label), data.states
        first, second = (states[cause][int(own)] if cause in states else own for own in settings)
        shown = None if state is None else states[outcome][state]
        return cls(cause, outcome, settings, state, (first, second), shown), data


def variable(data: CodedTable, role: str, name: object) -> str:
    if str(name) not in data.codings:
        raise InputError(f'{role} "{name}" {data.why_absent(str(name))}')
    return str(name)


def _settings(data: CodedTable, cause: str, pair: list[object]) -> tuple[float, float]:
    coding, is_continuous = data.codings[cause], cause in data.continuous
    if len(pair) != 2:
        choices = "numbers" if is_continuous else f"of {named(coding.labels)}"
        raise InputError(
            f'values must be the two settings of "{cause}" to compare, the baseline first: two {choices}.'
        )
    first, second = (_number(cause, v) if is_continuous else _code(cause, coding, v) for v in pair)
    if first == second:
        shown = f"{first:g}" if is_continuous else f'"{coding.labels[int(first)]}"'
        is_binned = coding.cuts is not None and not is_continuous
        advice = "Give values in different bins, or read it as continuous" if is_binned else "Give two"
        raise InputError(f'Both values set "{cause}" to {shown}, so there is nothing to compare. {advice}.')
    return first, second


def _state(data: CodedTable, outcome: str, label: object) -> int | None:
    coding = data.codings[outcome]
    if outcome in data.continuous:
        if label is not None:
            raise InputError(f'"{outcome}" is continuous, so the effect is on its mean. Leave out label.')
        return None
    if label is None:
        if coding.cuts is None and coding.values() is not None:  # labels that are numbers have a mean
            return None
        or_mean = " For the effect on its mean, read it as continuous." if coding.kind == "number" else ""
        raise InputError(
            f'"{outcome}" is discrete, so label must name the state whose probability is wanted: one of '
            f"{named(coding.labels)}.{or_mean}"
        )
    return _code(outcome, coding, label)


def _code(name: str, coding: Coding, value: object) -> int:
    if (state := coding.code(value)) is None:
        raise InputError(f'"{name}" has no state "{value}".{suggestion(value, coding.labels)}')
    return state


def _number(name: str, value: object) -> float:
    number = value if isinstance(value, Real) else parse_either(cell_text(value) or "")
    if number is None or not math.isfinite(number):
        raise InputError(f'"{name}" is continuous, so it is set to a number, not to {value!r}.')
    return float(number)
