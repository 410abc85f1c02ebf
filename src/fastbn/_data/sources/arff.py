"""Weka's ARFF, through liac-arff. That is stricter than Weka, so each line is first put in its plain form."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastbn._data.cells import Cells, Column
from fastbn._data.limits import check_memory, check_shape
from fastbn._data.sources.frames import read_column
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

_BYTES_PER_CELL = 40  # as Python objects
_START = re.compile(rb"(?:\s++|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_STATEMENT = re.compile(rf"(?:{_STRING}|[^%]|(?<=\S)%)*+")  # without its comment
_ATTRIBUTE = re.compile(rf"@attribute\s*({_STRING}|[^\s{{]++)\s*(?:\{{(.*)\}}|([a-z]+).*)", re.IGNORECASE)
_LABEL = re.compile(rf"{_STRING}|[^\s,](?:[^,]*[^\s,])?")
_WORD = re.compile(rf"{_STRING}|\S+")
_TYPES = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "string"}


def is_arff(data: bytes) -> bool:
    return _START.match(data) is not None


def read_arff(data: bytes, origin: str, numbers: bool) -> Cells:
    """From UTF-8. A nominal attribute keeps its declared states, in order."""
    try:
        import arff
    except ImportError:
        raise InputError(
            f'{origin} is an ARFF file. Reading it needs liac-arff: pip install "fastbn[arff]".'
        ) from None

    names: list[str] = []
    try:
        table = arff.load(_plain_lines(data, origin, names), encode_nominal=True)
    except InputError:
        raise
    except arff.ArffException as error:
        problem = error.message.replace("%d", f"{error.line:,}", 1)  # str(error) fails on a row with a %
        raise InputError(f"{origin} is a damaged ARFF file. {problem[:200]}") from None
    except (ValueError, LookupError, csv.Error) as error:
        raise InputError(f"{origin} is a damaged ARFF file: {error}.") from None
    columns = [
        _column(names[place], kind, [row[place] for row in table["data"]], numbers)
        for place, (_, kind) in enumerate(table["attributes"])
    ]
    return Cells(tuple(columns), origin)


def _column(name: str, kind: str | list[str], values: list[Any], numbers: bool) -> Column:
    if kind == "NUMERIC":
        return read_column(name, np.array(values, np.float64), numbers)
    if isinstance(kind, str):
        return Column.of_texts(name, values)
    codes = np.array([len(kind) if code is None else code for code in values], np.intp)
    return Column.of_index(name, [*kind, None], codes, declared=True)


def _plain_lines(data: bytes, origin: str, names: list[str]) -> Iterator[str]:
    """Attributes are numbered, and their names put in `names`: the library misreads some in quotes."""
    in_data = False
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8"), 1):
        if "%" in line and (statement := _STATEMENT.match(line)):
            line = statement[0]
        line = line.strip()
        keyword = line[:10].lower()
        if in_data:
            spaced = len(names) > 1 and "," not in line and not line.startswith("{")
            line = ",".join(_WORD.findall(line)) if spaced else line.removesuffix(",")
        elif keyword.startswith("@relation"):
            line = "@relation table"
        elif keyword == "@attribute":
            name, kind = _attribute(line, f"{origin} line {number:,}")
            names.append(name)
            line = f"@attribute {len(names)} {kind}"
        elif in_data := keyword.startswith("@data"):
            rows = max(data.count(b"\n"), data.count(b"\r")) - number
            check_shape(origin, rows, len(names))
            check_memory(origin, _BYTES_PER_CELL * rows * len(names))
        yield line


def _attribute(line: str, where: str) -> tuple[str, str]:
    if not (match := _ATTRIBUTE.fullmatch(line)):
        raise InputError(f"{where} must give an attribute's name, then its type or its states in braces.")
    name, states, kind = match.groups()
    name = re.sub(r"\\(.)", r"\1", _in_quotes(name)[1:-1])
    if kind is not None:
        if kind.lower() not in _TYPES:
            raise InputError(
                f"{where} gives {quoted(name)} the type {quoted(kind)}, but only nominal, numeric, string "
                "and date attributes can be read."
            )
        return name, _TYPES[kind.lower()]
    labels = (_LABEL if "," in states else _WORD).findall(states)
    return name, f"{{{','.join(map(_in_quotes, labels))}}}"


def _in_quotes(text: str) -> str:
    return text if re.fullmatch(_STRING, text) else "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"
