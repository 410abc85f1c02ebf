"""The values that a number can take, as its column showed them.

Inference is over the whole line. What a user is shown is then moved to the nearest value of the support.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastbn._data.coding import Coding
from fastbn._model.normal import Floats
from fastbn._scores.flexible.scales import Scale

STRAIGHT_ON = "There, each curve goes on as a straight line."

_SMALLEST_SHARE = 1e-6  # of a column's span: about the least of the numbers that are never 0


@dataclass(frozen=True)
class Support:
    """No value is below `least`, unless it is the `atom`."""

    least: float = -math.inf
    is_whole: bool = False
    atom: float | None = None

    @classmethod
    def of(cls, coding: Coding, atom: float | None, scale: Scale) -> Self:
        """Where the zeros have a chance of their own, or there are none, nothing else is moved to 0."""
        (low, high), least = coding.span or (0, 0), 0.0 if coding.nonnegative else -math.inf
        if scale.kind == "power" and coding.nonnegative and atom in (None, 0):
            least = 1.0 if coding.whole else min(scale.low, low or math.inf)
        elif coding.nonnegative and high > low and (atom == 0 or low > 0):
            tiny = 10.0 ** math.floor(math.log10(_SMALLEST_SHARE * (high - low)))
            least = 1.0 if coding.whole else min(tiny, low or math.inf)
        return cls(least, coding.whole, atom)

    def floored(self, values: Floats) -> Floats:
        raised: Floats = np.maximum(values, self.least)
        return raised if self.atom is None else np.where(values == self.atom, values, raised)

    def nearest(self, values: Floats) -> Floats:
        return np.rint(self.floored(values)) + 0.0 if self.is_whole else self.floored(values)
