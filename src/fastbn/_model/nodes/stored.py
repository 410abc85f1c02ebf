"""One variable's entry in our JSON, with checked access for the node that reads it."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbn._data.coding import Coding
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

_ALIKE = 1e-6


@dataclass(frozen=True, eq=False)
class StoredNode:
    """`parents` are in the file's order. `table` gives the checked rows of its "table", if it has one."""

    name: str
    parents: tuple[str, ...]
    fields: Mapping[str, Any]
    codings: Mapping[str, Coding]
    continuous: Collection[str]
    table: Callable[[], Floats]

    def shape(self, members: Sequence[str]) -> list[int]:
        return [len(self.codings[member].labels) for member in members]

    def array(self, section: str, key: str, shape: Sequence[int] = (), least: float = -math.inf) -> Floats:
        """From a flat list, or a single number, under `key` in the object `section`."""
        values = self.fields[section].get(key) if isinstance(self.fields.get(section), dict) else None
        values = [values] if is_number(values) else values
        is_listed = isinstance(values, list) and all(map(is_number, values))
        if is_listed or isinstance(values, np.ndarray):
            array = np.array(values, dtype=np.float64)
            if array.size == math.prod(shape) and np.all(np.isfinite(array) & (array >= least)):
                return array.reshape(shape)
        bound = "" if least < 0 else ", all above 0" if least else ", none below 0"
        needed = f"a list of {math.prod(shape):,} finite numbers{bound}"
        raise InputError(f'in the "{section}" of {quoted(self.name)}, "{key}" must be {needed}.')


def is_number(value: object) -> bool:
    return type(value) is float or (type(value) is int and value.bit_length() < 64)


def alike(refitted: Floats, stored: Floats, scale: Floats | float) -> bool:
    """Whether stored counts still give stored parameters. After an edit by hand they do not, and must go."""
    return bool(np.all(abs(refitted - stored) <= _ALIKE * (abs(stored) + scale)))
