"""Random parameters for the plain design, which has no edges and no forms."""

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP
from fastbn._model.classes.mixture import Mixture
from fastbn._model.normal import Floats

_POOL = 160  # records, among which the classes' prototypes are chosen
_LOG_SPREAD = -0.5  # of a class at the start, against its column's


def random_starts(plain: Mixture, starts: int, classes: int, random: np.random.Generator) -> Floats:
    """Each class leans towards one record. In every other start its tables are then drawn almost anew."""
    weights = plain.rows.weights
    pool = random.choice(len(weights), _POOL, p=np.sqrt(weights) / np.sqrt(weights).sum())
    records = pool[_far_apart(plain, pool, starts, classes, random)]
    is_wild = (np.arange(starts) % 2 == 1)[:, np.newaxis, np.newaxis]
    parameters = np.ones((starts, classes, plain.size))
    for family in plain.families:
        own, cells = family.of(parameters)[:, :, 0], family.cells[records]
        if family.arity:
            is_own = cells[..., np.newaxis] == np.arange(family.arity)
            noise = random.exponential(size=own.shape)
            own[...] = np.sqrt(np.where(is_wild, noise + 0.05, 0.7 + 0.3 * noise + family.arity * is_own))
        else:
            own[..., 0] = np.where(np.isnan(cells), random.normal(0, 0.5, cells.shape), cells)
            own[..., 1] = _LOG_SPREAD
    return parameters


def _far_apart(
    plain: Mixture, pool: NDArray[np.intp], starts: int, classes: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Places in the pool, likelier the farther they are from those before: Arthur and Vassilvitskii 2007."""
    distances = np.zeros((len(pool), len(pool)))
    for family in plain.families:
        cells = family.cells[pool]
        if family.arity:
            distances += 2 * (cells != cells[:, np.newaxis]) * (cells != GAP) * (cells != GAP)[:, np.newaxis]
        else:
            distances += np.nan_to_num(np.minimum((cells - cells[:, np.newaxis]) ** 2, 9))
    chosen, nearest = np.empty((starts, classes), np.intp), np.full((starts, len(pool)), distances.max() + 1)
    for k in range(classes):
        chosen[:, k] = ((nearest**2 + 1e-9) / random.exponential(size=nearest.shape)).argmax(axis=1)
        nearest = np.minimum(nearest, distances[chosen[:, k]])
    return chosen


def split(posteriors: Floats, halves: Floats) -> Floats:
    """For each start's two `halves`, these posteriors with one class parted by them: each class in turn."""
    parted = np.arange(len(halves)) % posteriors.shape[1]
    found = np.concatenate(
        [np.broadcast_to(posteriors, (len(halves), *posteriors.shape)), halves[..., :1]], 2
    )
    for start, k in enumerate(parted):
        found[start][:, [k, -1]] = posteriors[:, [k]] * halves[start]
    return found
