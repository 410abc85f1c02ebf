"""A column that names the variables which an experiment set in each row."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.coding import Gaps
from fastbn._data.labels import cleaned
from fastbn._data.report import Report
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import amount, listed, named, quoted


def read_interventions(
    column: Column,
    cells: Cells,
    variables: Collection[str],
    unwanted: Collection[str],
    gaps: Gaps,
    report: Report,
) -> dict[str, NDArray[np.bool_]]:
    """For each variable that was ever set, the records in which it was.

    A blank cell sets none. The `unwanted` are columns that the user left out, which may have been set too.
    """
    column.check_readable()
    column = column.spelt()
    texts_of: dict[str, list[int]] = defaultdict(list)
    for place in np.flatnonzero(column.totals()).tolist():
        text = column.cleaned[place]
        for name in [text] if text in variables else map(cleaned, text.split(";")):
            if name in variables or name in unwanted or name not in gaps:
                texts_of[name].append(place)
    for name in sorted(texts_of):
        if name not in variables and name not in unwanted:
            record = int(np.argmax(column.index == texts_of[name][0]))
            raise InputError(
                f"Column {quoted(column.name)} says that {quoted(name)} was set, at {cells.at(record)}, "
                'but that is not a variable. Put ";" between names, and leave the cell blank '
                f"where nothing was set.{suggestion(name, variables)}"
            )
    if strangers := sorted(texts_of.keys() - set(variables)):
        report.doubt(
            f"Some rows set {named(strangers)}, which were left out. Setting a variable changes its effects, "
            "so they may look related to each other."
        )
    return {name: np.isin(column.index, texts_of[name]) for name in variables if name in texts_of}


def describe_interventions(
    name: str, interventions: Mapping[str, NDArray[np.bool_]], weights: NDArray[np.float64] | None
) -> str:
    rows = {
        v: was_set.sum() if weights is None else weights[was_set].sum()
        for v, was_set in interventions.items()
    }
    counts = listed(f"{quoted(variable)} in {amount(float(count))}" for variable, count in rows.items())
    effect = f"it sets {counts} of the rows" if rows else "no row sets a variable"
    return f"Took {quoted(name)} as interventions: {effect}."
