"""Our own JSON, which keeps everything. docs/formats.md gives the layout."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._data.clock import Clock
from fastbn._data.coded import clock_terms
from fastbn._data.coding import Coding
from fastbn._data.series.terms import is_term
from fastbn._formats.draft import Draft
from fastbn._formats.scanner import Damage, Scanner, quoted, row_texts
from fastbn._graph.cpdag import Edge
from fastbn._model.model import Model
from fastbn._model.nodes.kinds import KINDS
from fastbn._model.nodes.stored import StoredNode, is_number
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._scores.definitions import MODELS

VERSION = max(kind.version for kind in KINDS)  # a network is written in the oldest one that can hold it
_VERSION_OF_LAGS, _VERSION_OF_SEASONS = 2, 3


def read(text: str) -> Model:
    try:
        stored = json.loads(text)
    except json.JSONDecodeError as error:
        raise Damage(error.lineno, f"the JSON is damaged at column {error.colno} ({error.msg}).") from None
    except (ValueError, RecursionError):
        raise Damage(1, "the JSON is nested too deeply, or has a number with too many digits.") from None
    return from_stored(stored, text)


def from_stored(stored: Any, text: str = "") -> Model:
    """The inverse of `to_stored`. The `text` that it was parsed from gives the lines of any damage."""
    _check_version(stored, text)
    variables = stored.get("variables")
    if not isinstance(variables, list):
        raise Damage(_line(text, "variables"), '"variables" must be a list.')
    starts = _lines(text, "parents")
    starts += starts[-1:] * (len(variables) - len(starts))
    draft = Draft()
    for variable, line in zip(variables, starts, strict=False):
        _add_variable(draft, variable, line)
    kinds = {v["name"]: next((kind for kind in KINDS if kind.key in v), KINDS[-1]) for v in variables}
    continuous = {name for name, kind in kinds.items() if kind.is_continuous}
    for variable, line in zip(variables, starts, strict=False):
        entry = _entry(draft, variable, line, continuous)
        try:
            with np.errstate(all="ignore"):
                draft.add_node(kinds[entry.name].from_json(entry))
        except InputError as error:
            raise Damage(line, str(error)) from None
    model = draft.finish()
    if "lagged" in stored:
        model = _with_lags(model, stored, text)
    learned = stored.get("learned", {})
    if not isinstance(learned, dict):
        raise Damage(_line(text, "learned"), '"learned" must be an object.')
    if (missing := stored.get("missing", "state")) not in ("state", "drop", "em"):
        raise Damage(_line(text, "missing"), '"missing" must be "state", "drop" or "em".')
    if (form := stored.get("model", "linear")) not in MODELS:
        raise Damage(_line(text, "model"), '"model" must be "flexible" or "linear".')
    undecided = _undecided(stored.get("undecided"), model, text)
    return replace(
        model, learned=learned, undecided=undecided, missing=missing, is_flexible=form == "flexible"
    )


def _check_version(stored: Any, text: str) -> None:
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


def _add_variable(draft: Draft, variable: Any, line: int) -> None:
    if not (isinstance(variable, dict) and isinstance(variable.get("name"), str)):
        raise Damage(line, 'each variable must be an object with a "name" in quotes.')
    name = variable["name"]
    try:
        coding = Coding.from_json(variable.get("coding", {}))
    except InputError as error:
        raise Damage(line, f'the "coding" of {quoted(name)} is damaged. {error}') from None
    draft.add_variable(name, coding.labels, line, coding)


def _entry(draft: Draft, variable: dict[str, Any], line: int, continuous: Collection[str]) -> StoredNode:
    name, parents, table = variable["name"], variable.get("parents", ""), variable.get("table")
    if not _is_texts(parents):
        raise Damage(line, f'{quoted(name)} needs a list of "parents" in quotes.')
    if name in continuous and (coding := draft.codings[name]):
        bins = len(coding.labels) - (coding.gap_state is not None)
        if coding.kind != "number" or bins != len(coding.cuts or ()) + 1:
            raise Damage(line, f'the "coding" of {quoted(name)} must be bins of numbers.')
    draft.open_family(name, parents, line)

    def checked_table() -> Floats:
        if isinstance(table, np.ndarray):
            return table
        rows, columns = draft.table_size(name, parents, line)
        if not (isinstance(table, list) and len(table) == rows):
            raise Damage(line, f'{quoted(name)} needs a "table" of {rows:,} rows.')
        for place, row in enumerate(table):
            if not (isinstance(row, list) and len(row) == columns and all(map(is_number, row))):
                raise Damage(line, f"the {draft.describe(name, parents, place)} must be {columns:,} numbers.")
        return draft.fill_table(name, parents, np.array(table, dtype=np.float64), lambda _: line)

    return StoredNode(name, tuple(parents), variable, draft.codings, continuous, checked_table)


def _with_lags(model: Model, stored: dict[str, Any], text: str) -> Model:
    def is_lag(node: str, lag: Any) -> bool:
        is_pair = isinstance(lag, list) and list(map(type, lag)) == [str, int] and lag[1] >= 0
        return (
            is_pair
            and (node == f"{lag[0]}[t-{lag[1]}]" if lag[1] else node == lag[0] and is_term(node))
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
    lagged = {node: (name, lag) for node, (name, lag) in lagged.items()}
    if clock_terms(lagged) and (clock is None or clock.origin is None):
        raise Damage(
            _line(text, "clock"), 'a network with seasons or a trend needs a "clock" with an "origin".'
        )
    start = None
    if "start" in stored:
        try:
            start = from_stored({"format": "fastbn", "version": VERSION, "variables": stored["start"]})
        except Damage as damage:
            raise Damage(_line(text, "start"), f'"start" is damaged: {damage.problem}') from None
    sway = stored.get("sway", {})
    if not (isinstance(sway, dict) and all(is_number(own) and 0 <= own < 1e9 for own in sway.values())):
        raise Damage(_line(text, "sway"), '"sway" must give variables numbers of 0 or more.')
    return replace(model, lagged=lagged, clock=clock, start=start, sway=sway)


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


def to_stored(model: Model) -> dict[str, Any]:
    """The JSON's values, with arrays for its lists of numbers. This is also what a Network pickles."""
    nodes = [model.nodes[name] for name in model.dag.nodes]
    is_anchored = model.clock is not None and model.clock.origin is not None
    of_time = _VERSION_OF_SEASONS if is_anchored else _VERSION_OF_LAGS if model.lagged else 1
    version = max([of_time, *(node.version for node in nodes)])
    stored: dict[str, Any] = {"format": "fastbn", "version": version}
    stored["variables"] = [
        {
            "name": name,
            "parents": list(node.parents),
            "coding": model.codings[name].to_json(),
            **node.to_json(),
        }
        for name, node in zip(model.dag.nodes, nodes, strict=True)
    ]
    if model.continuous:
        stored["continuous"] = list(model.continuous)
    if model.lagged:
        stored["lagged"] = {node: list(lag) for node, lag in model.lagged.items()}
        stored["clock"] = None if model.clock is None else model.clock.to_json()
    if model.start is not None:
        stored["start"] = to_stored(model.start)["variables"]
    if model.sway:
        stored["sway"] = dict(model.sway)
    if model.is_flexible:
        stored["model"] = "flexible"
    if model.missing != "state":
        stored["missing"] = model.missing
    undecided = None if model.undecided is None else list(map(list, model.undecided))
    return stored | {"undecided": undecided, "learned": dict(model.learned)}


def lines(model: Model) -> Iterator[str]:
    """One line for each row of a table, so that two files compare well."""

    def text(key: str, value: Any, indent: str) -> str:
        if key in ("variables", "start"):
            inner = [",\n".join(text(k, v, " " * 6) for k, v in entry.items()) for entry in value]
            rows = [f"    {{\n{fields}\n    }}" for fields in inner]
        elif key == "table":
            rows = [f"        [{row}]" for row in row_texts(value, ", ")]
        else:
            return f'{indent}"{key}": {json.dumps(value, ensure_ascii=False, default=_flat)}'
        return f'{indent}"{key}": [\n' + ",\n".join(rows) + f"\n{indent}]"

    yield "{\n" + ",\n".join(text(*item, "  ") for item in to_stored(model).items()) + "\n}"


def _flat(array: Floats) -> list[float]:
    """Whole numbers, as most counts are, lose their decimal point."""
    is_whole = np.all((array == np.floor(array)) & ~np.signbit(array) & (array < 2**53))
    return [*(array.astype(np.int64) if is_whole else array).ravel().tolist()]
