"""New rows, coded as a network's own variables were. No column rule applies, and no record is lost."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.coding import GAP, Coding, Gaps
from fastbn._data.columns.weights import read_weights
from fastbn._data.dataset import Dataset
from fastbn._data.labels import cleaned, folded
from fastbn._data.moments import DATE_ORDERS, needs_order, parse_date
from fastbn._data.numerals import decimal_mark, parse_either
from fastbn._data.options import FileOptions, checked_na_values, split_file_options
from fastbn._data.sources.tables import read_cells
from fastbn._data.write import write_columns
from fastbn._runtime.errors import InputError
from fastbn._runtime.files import PathLike
from fastbn._runtime.wording import counted, named, quoted


@dataclass(frozen=True, eq=False)
class Recoded:
    """`codes` and `blank` have one row for each of `codings`, and one column for each record.

    A code is `GAP` where the cell is blank (even if the variable has a gap state), where its label is
    unknown, and where the column is `absent`. `blank` is true only in the first case. `places` gives each
    variable's column in `cells`. `numbers` has each continuous variable's values: NaN where its code is `GAP`.
    """

    codings: Mapping[str, Coding]
    codes: NDArray[np.uint16]
    blank: NDArray[np.bool_]
    absent: tuple[str, ...]
    weights: NDArray[np.float64] | None
    notes: tuple[str, ...]
    cells: Cells
    places: Mapping[str, int]
    numbers: Mapping[str, NDArray[np.float64]]


def recode(
    source: Any,
    codings: Mapping[str, Coding],
    *,
    weights: str | None = None,
    optional: Iterable[str] = (),
    continuous: Collection[str] = (),
    verbatim: bool = False,
    **options: Unpack[FileOptions],
) -> Recoded:
    """Code any source by column name. An `optional` variable, such as a target, may be absent unremarked."""
    cells = read_cells(source, **split_file_options(options)[0])
    notes = [*cells.doubts, *cells.notes]
    counts = source._weights if isinstance(source, Dataset) else None
    places = _places(cells, codings)
    used = set(places.values())
    if weights is not None:
        column, counts, doubts = read_weights(cells, weights)
        used.add(cells.columns.index(column))
        notes += doubts
    spellings = checked_na_values(options.get("na_values"))
    numbers = {name: np.full(cells.records, np.nan) for name in codings if name in continuous}
    codes = np.full((len(codings), cells.records), GAP, np.uint16)
    blank = np.zeros(codes.shape, np.bool_)
    for row, (name, coding) in enumerate(codings.items()):
        if name in places:
            column = cells.columns[places[name]]
            states, is_gap, unseen = _lookup(column, coding, spellings, cells)
            states.take(column.index, out=codes[row], mode="clip")
            is_gap.take(column.index, out=blank[row], mode="clip")
            if name in numbers:
                values = [parse_either(text, coding.decimal) for text in column.cleaned]
                numbers[name] = np.where(is_gap, np.nan, np.array(values, np.float64))[column.index]
            if unseen:
                times = counted(int(np.sum((codes[row] == GAP) & ~blank[row])), "cell")
                notes.append(
                    f"{quoted(name)} has no state for {named(unseen, 5)}: {times} treated as unknown."
                )

    absent = tuple(name for name in codings if name not in places)
    if needed := [name for name in absent if name not in set(optional)]:
        notes.append(f"There is no column for {named(needed)}: treated as unknown.")
    if extra := [name for place, name in enumerate(cells.names) if place not in used and cleaned(name)]:
        notes.append(f"Did not use {named(extra)}: not in the network.")
    return Recoded(dict(codings), codes, blank, absent, counts, tuple(notes), cells, places, numbers)


def write_filled(recoded: Recoded, fills: NDArray[np.uint16], path: PathLike | None = None) -> None:
    """Write the table with each blank replaced by its state in `fills`, which is shaped like `codes`.

    Every other cell stays as it was. A variable with no column is added at the end, if it has fills.
    A path of None or "-" is standard output.
    """
    columns = list(recoded.cells.columns)
    for (name, coding), blank, states in zip(recoded.codings.items(), recoded.blank, fills, strict=True):
        known = states != GAP
        if name in recoded.places:
            column = columns[recoded.places[name]]
            index = np.where(blank & known, states.astype(np.intp) + len(column.texts), column.index)
            columns[recoded.places[name]] = Column.of_index(
                column.name, [*column.texts, *coding.labels], index
            )
        elif known.any():
            columns.append(
                Column.of_index(name, [*coding.labels, None], np.minimum(states, len(coding.labels)))
            )
    write_columns(columns, path)


def _places(cells: Cells, codings: Mapping[str, Coding]) -> dict[str, int]:
    """Each variable's column: the one with its name, or else the only one that differs just in case."""
    exact = {name: place for place, name in enumerate(cells.variable_names())}
    places = {name: exact[cleaned(name)] for name in codings if cleaned(name) in exact}
    taken = set(places.values())
    spare: dict[str, list[int]] = {}
    for name, place in exact.items():
        if place not in taken:
            spare.setdefault(folded(name), []).append(place)
    for name in codings:
        if name not in places and len(spare.get(folded(name), ())) == 1:
            places[name] = spare.pop(folded(name))[0]
    if codings and not places:
        raise InputError(
            f"No column of {cells.origin} is a variable of the network. The columns are {named(exact, 5)}, "
            f"and the variables are {named(codings, 5)}."
        )
    return places


def _lookup(
    column: Column, coding: Coding, na_values: tuple[str, ...] | None, cells: Cells
) -> tuple[NDArray[np.uint16], NDArray[np.bool_], list[str]]:
    """For each text its state and whether it is a gap; and the texts in use that are neither."""
    places = np.flatnonzero(column.totals()).tolist()
    texts = [column.cleaned[place] for place in places]
    decimal = None
    if coding.kind == "number":
        decimal = decimal_mark(texts)
        if decimal is None and (unsure := [text for text in texts if "," in text or "." in text]):
            decimal = cells.decimal_for(min(unsure))
    dates = _date_order(texts, coding.dates) if coding.kind == "date" else None
    gaps = Gaps(na_values or ())
    if na_values is not None:
        coding = replace(coding, na_values=na_values)
    states, is_gap = np.full(len(column.texts), GAP, np.uint16), np.zeros(len(column.texts), np.bool_)
    unseen = set()
    for place, text in zip(places, texts, strict=True):
        raw = column.texts[place] or ""
        if text in gaps or coding.is_gap(raw):
            is_gap[place] = True
        elif (state := coding.state_of(raw, decimal, dates)) is None:
            unseen.add(text)
        else:
            states[place] = state
    return states, is_gap, sorted(unseen)


def _date_order(texts: list[str], usual: str) -> str:
    """The order that the coding was made with, unless more of these dates fit the other."""
    open_to_order = [text for text in texts if needs_order(text)]
    return max(
        DATE_ORDERS, key=lambda o: (sum(parse_date(t, o) is not None for t in open_to_order), o == usual)
    )
