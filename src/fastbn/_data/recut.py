"""Bins cut anew from some of a table's rows, so that held-out rows have no say in them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP
from fastbn._data.columns.bins import binned, classes_of
from fastbn._data.dataset import Dataset


def recut(
    data: Dataset, weights: NDArray[np.float64], is_stopped: Callable[[], bool] = lambda: False
) -> Dataset:
    """The same records, with each cut that was learned chosen from these weights. A held-out record has 0.

    Once it is stopped, the remaining variables keep their cuts, so the caller should discard the result.
    """
    if not data._uncut:
        return data
    codings, codes = dict(data._codings), data._codes.copy()
    rows = dict(zip(data.variables, codes, strict=True))
    # A target is cut before the columns that are cut for it, and a variable before its lagged copies.
    for name in sorted(
        data._uncut, key=lambda v: (v in data._lagged, data._uncut[v].rule.target is not None)
    ):
        if is_stopped():
            break
        uncut, present = data._uncut[name], data._lagged.get(name, (name,))[0]
        if present != name and present in codings:
            coding = codings[present]
            own = binned(coding, uncut.values, None, coding.cuts or ())[1]
        else:
            target = uncut.rule.target
            classes = None if target is None else classes_of(codings[target], rows[target])
            coding, own = binned(codings[name], uncut.values, weights, uncut.rule, classes)
        codings[name] = coding
        rows[name][:] = own if coding.gap_state is None else np.where(own == GAP, coding.gap_state, own)
    return data._with(codings=codings, codes=codes)
