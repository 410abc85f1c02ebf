"""A label of many states, such as a subject or a clinic, held fixed through its states' means.

Where all is linear, that gives the effect that a level for each would: Mundlak, "On the pooling of time
series and cross section data" (1978). It also serves the model of the cause: Arkhangelsky and Imbens, "Fixed
effects and the generalized Mundlak estimator" (2024).
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from fastbn._analysis.effects.contrast import Contrast
from fastbn._analysis.effects.terms import STATES_WITH_COLUMNS
from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._scores.flexible.forms import Floats, Values

# With fewer rows a state, levels may not pay their way in a model, and their confounding would stay.
_FEWEST_STATES, ROWS_FOR_A_LEVEL = 10, 50


def with_group_means(values: Values, weights: Floats, contrast: Contrast) -> Values:
    """Each such covariate gives way to its means of the cause and the others. Rare states are one group."""
    found, crowds = dict(values), {}
    for name, own in values.items():
        if name != contrast.cause and own.dtype != np.float64:
            is_common = np.bincount(own, weights) >= FEWEST_ROWS
            states = is_common.sum()
            if states > STATES_WITH_COLUMNS or _FEWEST_STATES <= states > weights.sum() / ROWS_FOR_A_LEVEL:
                crowds[name] = np.where(is_common[own], found.pop(name), len(is_common))
    if not crowds:
        return found
    for (crowd, groups), (name, state, own) in product(crowds.items(), _columns(found, contrast)):
        seen = weights * ~np.isnan(own)
        with np.errstate(invalid="ignore"):
            means = (np.bincount(groups, seen * np.nan_to_num(own)) / np.bincount(groups, seen))[groups]
        rounding = 1e-9 * np.nanstd(own)
        is_new = name == contrast.cause or np.nanstd(own - means) > rounding
        if is_new and np.nanstd(means) > rounding:
            found[f"{name}\0{state}\0{crowd}"] = means
    return found


def _columns(values: Values, contrast: Contrast) -> Iterator[tuple[str, object, Floats]]:
    """Each number, and whether each label has each of its states."""
    for name, own in values.items():
        if own.dtype == np.float64:
            yield name, "", own
            continue
        seen = np.unique(own).tolist()
        for state in contrast.settings if name == contrast.cause and len(seen) > 2 else seen[1:]:
            yield name, state, 1.0 * (own == state)
