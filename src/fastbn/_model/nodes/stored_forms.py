"""The forms of flexible nodes as JSON: each is an object, with the fields that are not at a default."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from itertools import pairwise
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from fastbn._model.nodes.stored import is_number
from fastbn._runtime.errors import InputError
from fastbn._scores.flexible.forms import ByConfiguration, Curve, LogisticForm, Predictor, Shifts, Spread
from fastbn._scores.flexible.noise import Noise
from fastbn._scores.flexible.scales import Scale

_hints = cache(get_type_hints)


def form_json(part: Any) -> Any:
    """A mapping whose keys are configurations becomes a list of pairs."""
    if is_dataclass(part):
        own = ((field, getattr(part, field.name)) for field in fields(part))
        return {field.name: form_json(value) for field, value in own if value != _default(field)}
    if isinstance(part, Mapping):
        is_named = all(isinstance(key, str) for key in part)
        return {key: form_json(v) for key, v in part.items()} if is_named else form_json((*part.items(),))
    if isinstance(part, tuple):
        return [*map(form_json, part)]
    return float(part) if isinstance(part, float) else part


class FormReader:
    """For parents with these numbers of states, or 0 for a number, and a child with `arity` states."""

    def __init__(self, arities: Mapping[str, int], arity: int) -> None:
        self._arities, self._arity = arities, arity

    def read(self, kind: Any, stored: Any, key: str, fit: Any = None) -> Any:
        """What is under `key`, which must be of this `kind`. `fit` stands for a type variable."""
        kind = fit if isinstance(kind, TypeVar) else kind
        origin, arguments = get_origin(kind) or kind, get_args(kind)
        if origin is UnionType:
            is_second = stored is None or (isinstance(stored, dict) and "heights" in stored)
            return self.read(arguments[is_second], stored, key)
        if is_dataclass(origin) and isinstance(stored, dict):
            return self._object(origin, stored, key, *arguments)
        if origin is tuple and isinstance(stored, list):
            return tuple(self.read(arguments[0], item, key) for item in stored)
        if origin is Mapping and isinstance(stored, dict if arguments[0] is str else list):
            pairs = [*map(list, stored.items())] if isinstance(stored, dict) else stored
            if all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
                return {
                    self.read(arguments[0], a, key): self.read(arguments[1], b, key, fit) for a, b in pairs
                }
        if kind is float and is_number(stored) and math.isfinite(stored):
            return float(stored)
        if stored in arguments if origin is Literal else type(stored) is kind and kind is not float:
            return stored
        raise InputError(f'"{key}" holds a value of the wrong kind')

    def _object(self, kind: Any, stored: dict[str, Any], key: str, fit: Any = None) -> Any:
        hints = _hints(kind)
        needed = {field.name for field in fields(kind) if _default(field) is MISSING}
        if wrong := (needed - stored.keys()) | (stored.keys() - hints.keys()):
            raise InputError(f'"{key}" {"lacks" if min(wrong) in needed else "cannot have"} "{min(wrong)}"')
        part = kind(**{name: self.read(hints[name], value, name, fit) for name, value in stored.items()})
        if not self._is_sound(part):
            raise InputError(f'the values in "{key}" are out of range, or do not fit the variables')
        return part

    def _is_sound(self, part: object) -> bool:
        match part:
            case Scale(kind=kind):
                is_defined = {"power": part.low > part.centre, "root": part.power > 0}.get(kind, True)
                ends = part([part.low, part.high]) if is_defined and part.unit > 0 else [math.nan]
                return part.low <= part.high and all(map(math.isfinite, ends))
            case Noise():
                return min(part.tail, part.stretch) > 0 and (part.degrees == 0 or 1 < part.degrees < 1e9)
            case Curve():
                runs = part.knots, part.within, part.trusted
                return (
                    all(low < high for run in runs for low, high in pairwise(run))
                    and len(part.knots) == len(part.bends) + 2 * bool(part.bends)
                    and (part.period > 0 or not part.waves)
                    and {len(part.within), len(part.trusted)} <= {0, 2}
                )
            case Predictor():
                return all(
                    self._arities.get(name) == (len(term.heights) or -1 if isinstance(term, Shifts) else 0)
                    for name, term in part.terms.items()
                )
            case Spread():
                return min(part.spread, part.blank_spread) >= 1e-300
            case ByConfiguration():
                limits = [(self._arities[name] or 2) if name in self._arities else 0 for name in part.by]
                return all(limits) and all(
                    0 < len(key) == len(limits) and all(map(range.__contains__, map(range, limits), key))
                    for key in part.separate
                )
            case LogisticForm():
                odds = {len(own) for own in (part.fits.pooled, *part.fits.separate.values())}
                return (
                    odds == {len(part.states) - 1}
                    and len(part.rare) == self._arity
                    and len({*part.states} & {*range(self._arity)}) == len(part.states)
                    and min(part.rare) >= 0
                    and sum(part.rare) < 1
                    and not any(part.rare[state] for state in part.states)
                )
        return True


def _default(field: Field[Any]) -> Any:
    return field.default if field.default_factory is MISSING else field.default_factory()
