"""Bins cut anew from some of a table's rows, so that held-out rows have no say in them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._data.columns.bins import binned, classes_of


def recut(
    data: CodedTable, weights: NDArray[np.float64], is_stopped: Callable[[], bool] = lambda: False
) -> CodedTable:
    """The same records, with each cut that was learned chosen from these weights. A held-out record has 0.

    Once it is stopped, the remaining variables keep their cuts, so the caller should discard the result.
    """
    if not data.uncut:
        return data
    codings, codes = dict(data.codings), data.codes.copy()
    rows = dict(zip(data.variables, codes, strict=True))
    # A target is cut before the columns that are cut for it, and a variable before its lagged copies.
    for name in sorted(data.uncut, key=lambda v: (v in data.lagged, data.uncut[v].rule.target is not None)):
        if is_stopped():
            break
        uncut, present = data.uncut[name], data.lagged.get(name, (name,))[0]
        if present != name and present in codings:
            coding = codings[present]
            own = binned(coding, uncut.values, None, coding.cuts or ())[1]
        else:
            target = uncut.rule.target
            classes = None if target is None else classes_of(codings[target], rows[target])
            coding, own = binned(codings[name], uncut.values, weights, uncut.rule, classes)
        codings[name] = coding
        rows[name][:] = own if coding.gap_state is None else np.where(own == GAP, coding.gap_state, own)
    return data.replace(codings=codings, codes=codes)
