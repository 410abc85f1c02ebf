"""The Bayesian Interchange Format (Cozman's version 0.15), in the dialects that tools write."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, product
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from fastbn._formats.draft import Draft, check_count
from fastbn._formats.scanner import Damage, Scanner, numbers, quoted, row_texts, without_comments, words
from fastbn._formats.spelling import Rules, Spelling, identifier, plain, restored
from fastbn._model.model import Model
from fastbn._runtime.errors import suggestion

_STRING = r'"[^"\n]*+"'
# A property's text runs to its semicolon, and may hold a web address.
_COMMENT = re.compile(rf"{_STRING}|\bproperty[ \t](?:{_STRING}|[^;\n])*+;|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_BLOCK = re.compile(rf"\s*+(network|variable|probability)\b((?:{_STRING}|[^{{}};])*+)\{{")
_CLOSE = re.compile(r"\s*+\}(?:\s*+;)?")
_PROPERTIES = re.compile(r'(?:\s*+property\b(?:"[^"]*+"|[^;{}]|\{[^;{}\n]*+\})*+;)++')
_TYPE = re.compile(
    rf"\s*+(type)\s++discrete\s*+\[\s*+([0-9]{{1,9}})\s*+\][\s=]*+\{{((?:{_STRING}|[^{{}}])*+)\}}(?:\s*+;)?"
)
_FAMILY = re.compile(r"\s*+\((.*)\)\s*+", re.DOTALL)
# bnlearn and pgmpy leave labels unquoted, so a row's key may itself hold brackets.
_ROW = re.compile(rf'\s*+\(([^()"]*+|(?>{_STRING}|.)*?)\)([^(){{}};]*+);')
_LIST = re.compile(r"\s*+(table|default)\b([^(){};]*+);")
_TOKEN = re.compile(rf'{_STRING}|[^\s,|"]+')
_BETWEEN_COMMAS = re.compile(r"(?:[(\[][^()\[\]]*+[)\]]|[^,])++")
_BETWEEN_NAMES = re.compile(rf"(?:{_STRING}|[^,|])++")

_KEYWORDS = {"default", "discrete", "network", "probability", "property", "table", "type", "variable"}
_PORTABLE_LABEL = re.compile(r"[+-]?[0-9]+|[A-Za-z_][\w.-]*|[0-9]+[A-DF-Za-df-z_]\w*", re.ASCII)


@dataclass
class _Block:
    """A `probability` block, kept until every variable is known."""

    heading: str
    line: int
    rows: list[re.Match[str]] = field(default_factory=list)
    lists: dict[str, re.Match[str]] = field(default_factory=dict)


def read(text: str) -> Model:
    scanner = Scanner(without_comments(text, _COMMENT) if "//" in text or "/*" in text else text)
    draft = Draft()
    blocks = []
    unclosed = False  # the network block, which some tools end with the file, or never
    while not scanner.at_end():
        if unclosed and scanner.take(_CLOSE):
            unclosed = False
            continue
        start = scanner.expect(_BLOCK, 'a "network", "variable" or "probability" block')
        line = scanner.line_at(start.start(1))
        scanner.take(_PROPERTIES)
        if start[1] == "variable":
            draft.add_variable(_unquoted(start[2]), _read_states(scanner), line)
        elif start[1] == "probability":
            blocks.append(_read_entries(scanner, _Block(start[2], line)))
        else:
            unclosed = True
    for block in blocks:
        _add_table(draft, scanner, block)
    return restored(draft.finish(), text)


def _read_states(scanner: Scanner) -> list[str]:
    match = scanner.expect(_TYPE, 'states such as "type discrete [ 2 ] { no, yes };"')
    labels = _split(match[3], int(match[2]))
    if len(labels) != int(match[2]):
        raise Damage(
            scanner.line_at(match.start(1)), f"{match[2]} states are declared, but {len(labels)} listed."
        )
    scanner.take(_PROPERTIES)
    scanner.expect(_CLOSE, 'a property or "}"')
    return labels


def _read_entries(scanner: Scanner, block: _Block) -> _Block:
    while True:
        block.rows += scanner.take_all(_ROW)
        if match := scanner.take(_LIST):
            if block.lists.setdefault(match[1], match) is not match:
                raise Damage(scanner.line_at(match.start(1)), f'this block has a second "{match[1]}".')
        elif not scanner.take(_PROPERTIES):
            scanner.expect(_CLOSE, 'probabilities that end with ";", or "}"')
            return block


def _add_table(draft: Draft, scanner: Scanner, block: _Block) -> None:
    child, *parents = _family(block, draft)
    rows, columns = draft.open_table(child, parents, block.line)
    table = np.empty((rows, columns))
    listed = block.lists.get("table") or block.lists.get("default")
    if listed:
        line = scanner.line_at(listed.start(2))
        entries = numbers(listed[2], line)
        check_count(child, entries.size, rows * columns if listed[1] == "table" else columns, line)
        # Unlike XMLBIF and NET, a BIF `table` has the child's state varying slowest.
        table[:] = entries.reshape(columns, -1).T
    places = _places(draft, scanner, block.rows, child, parents, rows)
    if places:
        table[list(places)] = _row_entries(scanner, block.rows, child, columns)
    if not listed and len(places) < rows:
        missing = next(row for row in count() if row not in places)
        raise Damage(block.line, f"the {draft.describe(child, parents, missing)} are missing.")

    def line_of_row(row: int) -> int:
        source = places.get(row, listed)
        return scanner.line_at(source.start(1)) if source else block.line

    draft.fill_table(child, parents, table, line_of_row)


def _family(block: _Block, draft: Draft) -> list[str]:
    """The child and then its parents. A space separates two names, unless it is part of a declared one."""
    names = []
    match = _FAMILY.fullmatch(block.heading)
    for part in _BETWEEN_NAMES.findall(match[1]) if match else ():
        name = part.strip()
        tokens = [name] if name in draft.labels else [_unquoted(token) for token in _TOKEN.findall(name)]
        names += tokens if '"' in name or all(token in draft.labels for token in tokens) else [name]
    if not names:
        raise Damage(block.line, 'expected a heading such as "probability ( child | parent, parent )".')
    return names


def _places(
    draft: Draft,
    scanner: Scanner,
    entries: Sequence[re.Match[str]],
    child: str,
    parents: Sequence[str],
    rows: int,
) -> dict[int, re.Match[str]]:
    """Each entry by its row of the table, in the order of the file."""
    labels = [draft.labels[parent] for parent in parents]
    if len(entries) == rows:  # nearly every file lists each row once, keyed as "(a, b)"
        usual = dict(zip(map(", ".join, product(*labels)), count()))
        found = {usual.get(entry[1].strip(), -1): entry for entry in entries}
        if len(found) == rows and -1 not in found:
            return found
    states = [dict(zip(own, count())) for own in labels]
    places: dict[int, re.Match[str]] = {}
    for entry in entries:
        row = _row_number(entry[1], parents, states, scanner.line_at(entry.start(1)))
        if places.setdefault(row, entry) is not entry:
            problem = f"the {draft.describe(child, parents, row)} are given twice."
            raise Damage(scanner.line_at(entry.start(1)), problem)
    return places


def _row_number(key: str, parents: Sequence[str], states: Sequence[dict[str, int]], line: int) -> int:
    labels = _split(key, len(parents))
    if len(labels) != len(parents):
        raise Damage(line, f"this row names {len(labels)} states, but the table has {len(parents)} parents.")
    row = 0
    for parent, label, known in zip(parents, labels, states, strict=True):
        if label not in known:  # an editor may have stored its accents in the other of Unicode's two ways
            label = next((own for own in known if normalize("NFC", own) == normalize("NFC", label)), label)
        if label not in known:
            raise Damage(line, f"{quoted(parent)} has no state {quoted(label)}.{suggestion(label, known)}")
        row = row * len(known) + known[label]
    return row


def _row_entries(
    scanner: Scanner, rows: Sequence[re.Match[str]], child: str, columns: int
) -> NDArray[np.float64]:
    """All the rows are parsed at once, and one by one only to find a fault."""
    entries = words(" ; ".join([row[2] for row in rows]) + " ;")
    if len(entries) == len(rows) * (columns + 1):
        del entries[columns :: columns + 1]  # the semicolons, unless a row has the wrong length
        with suppress(ValueError):
            return np.fromiter(map(float, entries), np.float64, len(entries)).reshape(len(rows), columns)
    table = np.empty((len(rows), columns))
    for position, row in enumerate(rows):
        line = scanner.line_at(row.start(2))
        found = numbers(row[2], line)
        check_count(child, found.size, columns, line)
        table[position] = found
    return table


def _split(text: str, expected: int) -> list[str]:
    """A list of labels. They may be quoted, or be bare and hold spaces or an interval's comma."""
    if text.lstrip().startswith('"'):
        return [_unquoted(token) for token in _TOKEN.findall(text)]
    labels = [label for part in text.split(",") if (label := _unquoted(part))]
    if len(labels) > expected:
        return [label for part in _BETWEEN_COMMAS.findall(text) if (label := _unquoted(part))]
    return [_unquoted(token) for token in _TOKEN.findall(text)] if len(labels) == 1 < expected else labels


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _name(text: str) -> str:
    # pgmpy reads "defaulted" as the keyword "default" and the start of a number.
    text = re.sub(r"(table|default)(?=[0-9eE])", r"\1_", identifier(text))
    return f"{text}_" if text in _KEYWORDS else text


def _label(text: str) -> str:
    if not _PORTABLE_LABEL.fullmatch(text):
        text = plain(text, r"[^A-Za-z0-9_.-]")
    if text and not _PORTABLE_LABEL.fullmatch(text):
        text = f"_{text}"
    return f"{text}_" if text in _KEYWORDS else text


RULES = Rules("BIF", _name, _label, names_ignore_case=True)


def lines(model: Model, spelling: Spelling) -> Iterator[str]:
    """bnlearn reads by lines and is strict about spaces, so the layout is the one that it writes."""
    names, labels = spelling.names, spelling.labels
    yield "network unknown {\n}"
    yield from (f"// {record}" for record in spelling.records())
    for node in model.dag.nodes:
        yield f"variable {names[node]} {{"
        yield f"  type discrete [ {len(labels[node])} ] {{ {', '.join(labels[node])} }};\n}}"
    for node in model.dag.nodes:
        parents = model.dag.parents(node)
        given = " | " + ", ".join(names[parent] for parent in parents) if parents else ""
        yield f"probability ( {names[node]}{given} ) {{"
        keys = product(*(labels[parent] for parent in parents))
        for key, row in zip(keys, row_texts(model.tables[node], ", "), strict=True):
            yield f"  ({', '.join(key)}) {row};" if parents else f"  table {row};"
        yield "}"
