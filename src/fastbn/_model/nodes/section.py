"""A family's log density along one of its numbers, in many rows, with the other members at their values.

Curves are tabulated on a grid of that number, once for all the rows. So a kernel can integrate over it with
no formula of any node. An entry that is by row may be one value for them all.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fastbn._model.normal import Floats
from fastbn._scores.flexible.noise import Noise


class Residuals(NamedTuple):
    """The log density of the `noise` at each row's `offsets` + `slopes` × `curves`[`places`]."""

    curves: Floats  # fits × points
    places: Any
    offsets: Floats
    slopes: Floats
    noise: Noise


class Ratios(NamedTuple):
    """The log of a ratio of two sums of `curves`[`places`], weighted by `above` and by `below`."""

    curves: Floats  # fits × terms × points
    places: Any
    above: Floats  # rows × terms
    below: Floats


class Section(NamedTuple):
    """The sum of all these parts."""

    constants: Any  # by row
    shared: Any  # by point
    residuals: Sequence[Residuals]
    ratios: Sequence[Ratios] = ()
