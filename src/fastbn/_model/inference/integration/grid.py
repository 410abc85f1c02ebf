"""The points at which a number is tried: close together among the data, and ever further apart beyond."""

from typing import NamedTuple

import numpy as np

from fastbn._model.model import Model
from fastbn._model.normal import Floats

CELLS = 4096
MOST_HELD = 0.25  # of a posterior: if evidence takes more past a node's `limits`, none is held within them
_REACH = 3.3  # the ends are at sinh(sinh(3.3)), or 370,000, times the spread of the data


class Grid(NamedTuple):
    points: Floats
    log_steps: Floats  # of the derivative of a point by its place


def grid_of(model: Model, name: str) -> Grid:
    scale, coding = model.scale_of(name), model.codings[name]
    marks = next((own for own in (coding.means, coding.span, coding.cuts) if own and own[0] < own[-1]), None)
    low, high = scale([marks[0], marks[-1]] if marks else np.add((coding.span or (0,))[0], [-1, 1]))
    angles, width = np.linspace(-_REACH, _REACH, CELLS + 1), (high - low) / 2
    points = scale.inverse(low + width + width * np.sinh(np.sinh(angles)))
    steps = width * np.cosh(np.sinh(angles)) * np.cosh(angles) * (2 * _REACH / CELLS)
    return Grid(points, np.log(steps) - scale.log_slope(points))
