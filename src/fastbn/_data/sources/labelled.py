"""SPSS, Stata and SAS files, through pyreadstat, with their value labels and declared missing codes."""

import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fastbn._data.cells import Cells, Column
from fastbn._data.labels import cell_text, cleaned
from fastbn._data.limits import FEW_VALUES, check_memory, check_shape
from fastbn._data.report import with_example
from fastbn._data.sources.frames import read_column
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import aside, listed, named, quoted

_BYTES_PER_CELL = 40  # as Python objects
# Each format's first bytes, its name, and the suffix of pyreadstat's function for it.
_FORMATS = (
    (re.compile(rb"\$FL[23].{0,400}\0", re.DOTALL), "an SPSS", "sav"),
    (re.compile(rb".{40}ASCII SPSS PORT FILE", re.DOTALL), "an SPSS", "por"),
    (re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"), "a Stata", "dta"),
    (re.compile(rb"\0{12}\xc2\xea\x81\x60"), "a SAS", "sas7bdat"),
    (re.compile(rb"HEADER RECORD\*{7}LIB"), "a SAS", "xport"),
)


def labelled_format(data: bytes) -> tuple[str, str] | None:
    """The name of the format in messages, and its key for `read_labelled`; None for any other content."""
    return next(((f"{title} file", key) for start, title, key in _FORMATS if start.match(data)), None)


def read_labelled(
    data: bytes, origin: str, kind: tuple[str, str], path: Path | None, encoding: str | None, numbers: bool
) -> Cells:
    title, key = kind
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f'{origin} is {title}. Reading it needs pyreadstat: pip install "fastbn[readstat]".'
        ) from None

    read = getattr(pyreadstat, f"read_{key}")
    options: dict[str, Any] = {"output_format": "dict"} | ({"encoding": encoding} if encoding else {})
    notes: list[str] = []
    try:
        _, meta = read(io.BytesIO(data), metadataonly=True, **options)
        check_shape(origin, rows := meta.number_rows or 0, meta.number_columns)
        check_memory(origin, _BYTES_PER_CELL * rows * meta.number_columns)
        codes = {"user_missing": True} if key in ("sav", "dta", "sas7bdat") else {}
        values, meta = read(io.BytesIO(data), **options, **codes)
        labels = meta.variable_value_labels
        if key == "sas7bdat" and (catalog := _catalog(path)):
            formats = pyreadstat.read_sas7bcat(str(catalog), **options)[1].value_labels
            formats = {_format_name(name): own for name, own in formats.items()}
            labels = {
                name: formats.get(_format_name(own), {}) for name, own in meta.variable_to_label.items()
            }
            notes.append(f"Looked for value labels in {catalog.name}.")
    except InputError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        advice = " Name its encoding." if re.search("encoding|character set|codec", str(error)) else ""
        raise InputError(f"{origin} cannot be read as {title}: {error}.{advice}") from None

    columns, gaps, doubts = [], [], []
    for name in meta.column_names:
        distinct = set(values[name]) - {None}
        declared = [*meta.missing_ranges.get(name, ()), *meta.missing_user_values.get(name, ())]
        numeric = meta.readstat_variable_types[name] != "string"
        own = labels.get(name, {})
        missing = {value for value in {*distinct, *own} if _is_missing(value, declared, numeric)}
        if found := missing & distinct:
            gaps.append(with_example(name, listed(sorted(cell_text(code) or "" for code in found), 4)))
        own = {code: label for code, label in own.items() if code not in missing and cleaned(label)}
        distinct -= {*missing, ""}
        if own and len(distinct - own.keys()) <= FEW_VALUES:
            columns.append(_with_labels(name, values[name], distinct, own))
            continue
        if used := sorted(own.keys() & distinct):
            shown = aside(": " + listed((f"{cell_text(code)} is {quoted(own[code])}" for code in used), 3))
            doubts.append(
                f"Most values of {quoted(name)} have no label, so its labels were not used{shown}. "
                "If such a code means a gap, list it in na_values."
            )
        kept = [None if value in missing else value for value in values[name]]
        floats = numeric and all(type(value) is float for value in distinct)
        columns.append(read_column(name, np.array(kept, np.float64) if floats else kept, numbers))
    if labelled := [column.name for column in columns if column.declared]:
        notes.append(f"Took the value labels of {named(labelled, 5)} as states.")
    if gaps:
        notes.append(f"Took the declared missing codes as gaps in {listed(gaps, 5)}.")
    return Cells(tuple(columns), origin, tuple(notes), doubts=tuple(doubts))


def _catalog(path: Path | None) -> Path | None:
    """SAS keeps value labels in a file of their own, beside the table."""
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")] if path else []
    return next(filter(Path.is_file, beside), None)


def _format_name(text: str) -> str:
    """Without the width that a column may add, as in YESNO8."""
    return text.rstrip("0123456789.").upper()


def _is_missing(value: Any, declared: Sequence[Any], numeric: bool) -> bool:
    if value != value or (numeric and isinstance(value, str)):  # Stata's .a to .z, and SAS's .A to .Z
        return True
    ranges = [(code["lo"], code["hi"]) if isinstance(code, dict) else (code, code) for code in declared]
    if not numeric:
        return any(low <= value <= high for low, high in ranges if isinstance(low, str))
    return type(value) in (int, float) and any(
        low <= value <= high for low, high in ranges if not isinstance(low, str)
    )


def _with_labels(name: str, values: Sequence[Any], distinct: set[Any], labels: Mapping[Any, str]) -> Column:
    """States in the order of their codes. A code with no label is its own, and no two share one."""
    codes = sorted(distinct | labels.keys(), key=lambda code: (type(code) not in (int, float), _order(code)))
    texts = [cleaned(labels.get(code) or cell_text(code) or "") for code in codes]
    times = Counter(texts)
    texts = [t if times[t] == 1 else f"{t} ({cell_text(code)})" for t, code in zip(texts, codes, strict=True)]
    places = {code: place for place, code in enumerate(codes)}
    index = np.array([places.get(value, len(codes)) for value in values], np.intp)
    return Column.of_index(name, [*texts, None], index, declared=True)


def _order(code: Any) -> Any:
    return code if type(code) in (int, float) else str(code)
