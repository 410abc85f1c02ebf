"""Our own JSON, which keeps everything. docs/formats.md gives the layout."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._data.clock import Clock
from fastbn._data.coding import Coding
from fastbn._formats.draft import Draft
from fastbn._formats.parameters import is_number, stored_parameters, with_parameters
from fastbn._formats.scanner import Damage, Scanner, quoted, row_texts
from fastbn._graph.cpdag import Edge
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError

VERSION = 2  # only continuous nodes and lags need it, so other networks are written as version 1


def read(text: str) -> Model:
    stored = _parse(text)
    variables = stored.get("variables")
    if not isinstance(variables, list):
        raise Damage(_line(text, "variables"), '"variables" must be a list.')
    starts = _lines(text, "parents")
    starts += starts[-1:] * (len(variables) - len(starts))
    draft = Draft()
    for variable, line in zip(variables, starts, strict=False):
        _add_variable(draft, variable, line)
    entries = {variable["name"]: (variable, line) for variable, line in zip(variables, starts, strict=False)}
    for variable, line in entries.values():
        _add_table(draft, variable, line)
    model = with_parameters(draft.finish(), entries)
    if "lagged" in stored:
        model = _with_lags(model, stored, text)
    learned = stored.get("learned", {})
    if not isinstance(learned, dict):
        raise Damage(_line(text, "learned"), '"learned" must be an object.')
    if (missing := stored.get("missing", "state")) not in ("state", "drop", "em"):
        raise Damage(_line(text, "missing"), '"missing" must be "state", "drop" or "em".')
    undecided = _undecided(stored.get("undecided"), model, text)
    return replace(model, learned=learned, undecided=undecided, missing=missing)


def _parse(text: str) -> dict[str, Any]:
    try:
        stored = json.loads(text)
    except json.JSONDecodeError as error:
        raise Damage(error.lineno, f"the JSON is damaged at column {error.colno} ({error.msg}).") from None
    except (ValueError, RecursionError):
        raise Damage(1, "the JSON is nested too deeply, or has a number with too many digits.") from None
    if not isinstance(stored, dict) or stored.get("format") != "fastbn":
        raise Damage(
            1, 'this JSON is not a saved network. Save one with "fastbn learn DATA -o NETWORK.json".'
        )
    version = stored.get("version")
    if type(version) is not int or version < 1:
        raise Damage(_line(text, "version"), '"version" must be a whole number of 1 or more.')
    if version > VERSION:
        problem = (
            f"the file has format version {version}, but this fastbn reads up to {VERSION}. Upgrade fastbn."
        )
        raise Damage(_line(text, "version"), problem)
    return stored


def _add_variable(draft: Draft, variable: Any, line: int) -> None:
    if not (isinstance(variable, dict) and isinstance(variable.get("name"), str)):
        raise Damage(line, 'each variable must be an object with a "name" in quotes.')
    name = variable["name"]
    try:
        coding = Coding.from_json(variable.get("coding", {}))
    except InputError as error:
        raise Damage(line, f'the "coding" of {quoted(name)} is damaged. {error}') from None
    draft.add_variable(name, coding.labels, line, coding)


def _add_table(draft: Draft, variable: dict[str, Any], line: int) -> None:
    name, parents, table = variable["name"], variable.get("parents", ""), variable.get("table")
    if not _is_texts(parents):
        raise Damage(line, f'{quoted(name)} needs a list of "parents" in quotes.')
    if "regression" in variable:  # a draft knows only tables, so its bins stand in for it as a root
        _, bins = draft.open_table(name, (), line)
        draft.fill_table(name, (), np.full((1, bins), 1 / bins), lambda _: line)
        return
    rows, columns = draft.open_table(name, parents, line)
    if not (isinstance(table, list) and len(table) == rows):
        raise Damage(line, f'{quoted(name)} needs a "table" of {rows:,} rows.')
    for position, row in enumerate(table):
        if not (isinstance(row, list) and len(row) == columns and all(map(is_number, row))):
            raise Damage(line, f"the {draft.describe(name, parents, position)} must be {columns:,} numbers.")
    draft.fill_table(name, parents, np.array(table, dtype=np.float64), lambda _: line)


def _with_lags(model: Model, stored: dict[str, Any], text: str) -> Model:
    def is_lag(node: str, lag: Any) -> bool:
        is_pair = isinstance(lag, list) and list(map(type, lag)) == [str, int] and lag[1] > 0
        return (
            is_pair
            and node == f"{lag[0]}[t-{lag[1]}]"
            and node in model.codings
            and not model.dag.parents(node)
        )

    lagged = stored["lagged"]
    if not (isinstance(lagged, dict) and all(is_lag(*item) for item in lagged.items())):
        raise Damage(
            _line(text, "lagged"), '"lagged" must give a variable and a lag for nodes with no parents.'
        )
    try:
        clock = None if stored.get("clock") is None else Clock.from_json(stored["clock"])
    except InputError as error:
        raise Damage(_line(text, "clock"), f'"clock" is damaged. {error}') from None
    return replace(model, lagged={node: (name, lag) for node, (name, lag) in lagged.items()}, clock=clock)


def _undecided(pairs: Any, model: Model, text: str) -> tuple[Edge, ...] | None:
    if pairs is None:
        return None
    edges = {tuple(sorted(edge)) for edge in model.dag.edges}
    if not (
        isinstance(pairs, list) and all(_is_texts(pair) and tuple(sorted(pair)) in edges for pair in pairs)
    ):
        raise Damage(_line(text, "undecided"), '"undecided" must be null or a list of the network\'s edges.')
    return tuple((min(pair), max(pair)) for pair in pairs)


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _lines(text: str, key: str) -> list[int]:
    """Where `key` occurs, or else the first line. The parser itself keeps no positions."""
    scanner = Scanner(text)
    return [scanner.line_at(match.start()) for match in re.finditer(rf'"{key}"\s*+:', text)] or [1]


def _line(text: str, key: str) -> int:
    return _lines(text, key)[0]


def lines(model: Model) -> Iterator[str]:
    """One line for each row of a table, so that two files compare well."""
    version = VERSION if model.regressions or model.lagged else 1
    yield f'{{\n  "format": "fastbn",\n  "version": {version},\n  "variables": ['
    for node in model.dag.nodes:
        fields = [f'"name": {_dump(node)}, "parents": {_dump(model.dag.parents(node))}']
        fields.append(f'"coding": {_dump(model.codings[node].to_json())}')
        if node in model.tables:
            rows = ",\n".join(f"        [{row}]" for row in row_texts(model.tables[node], ", "))
            fields.append(f'"table": [\n{rows}\n      ]')
        fields += [f'"{key}": {_dump(value)}' for key, value in stored_parameters(model, node).items()]
        yield "    {\n      " + ",\n      ".join(fields) + "\n    }" + "," * (node != model.dag.nodes[-1])
    yield "  ],"
    if model.regressions:
        yield f'  "continuous": {_dump([node for node in model.dag.nodes if node in model.regressions])},'
    if model.lagged:
        yield f'  "lagged": {_dump(dict(model.lagged))},'
        yield f'  "clock": {_dump(None if model.clock is None else model.clock.to_json())},'
    if model.missing != "state":
        yield f'  "missing": {_dump(model.missing)},'
    yield f'  "undecided": {_dump(model.undecided)},\n  "learned": {_dump(dict(model.learned))}\n}}'


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
