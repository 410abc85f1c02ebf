"""Hugin's NET language, for networks of discrete chance nodes."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from fastbn._data.coding import Coding
from fastbn._formats.draft import Draft
from fastbn._formats.intervals import left_closed
from fastbn._formats.scanner import Damage, Scanner, numbers, quoted, row_texts, without_comments, words
from fastbn._formats.spelling import NODE_SIZE, Rules, Spelling, identifier, plain, restored
from fastbn._model.model import Model

_STRING = r'"(?:[^"\\]++|\\(?s:.))*+"'
_COMMENT = re.compile(rf"{_STRING}|%.*")
_CLASS = re.compile(r"\s*+class\s++\w++\s*+\{")
_BLOCK = re.compile(
    r"\s*+(net|(?:discrete\s++|continuous\s++)?(?:node|decision|function)|utility|instance|potential)\b"
    r"([^{};]*+)\{"
)
_CLOSE = re.compile(r"\s*+\}(?:\s*+;)?")
# aGrUM leaves labels unquoted, and its intervals hold a semicolon: [0;1.5[.
_ATTRIBUTE = re.compile(rf'\s*+([\w.-]++)\s*+=((?:{_STRING}|\[[\w.+-]++;|[^;"{{}}\[]++|\[)*+);')
_FAMILY = re.compile(r"\s*+\(([^|()]*+)\|?([^|()]*+)\)\s*+")
_LABEL = re.compile(rf'{_STRING}|[^\s,()"]+')
_STATES = re.compile(rf'\s*+\(((?:{_STRING}|[^()"])*+)\)\s*+')

_KEYWORDS = {"continuous", "data", "decision", "discrete", "net", "potential", "utility"}

_Attributes = dict[str, tuple[str, int]]  # each one's text, and the line where that starts


def read(text: str) -> Model:
    scanner = Scanner(without_comments(text, _COMMENT) if "%" in text else text)
    draft = Draft(weights=True)
    potentials = []
    in_class = scanner.take(_CLASS)
    while not (scanner.take(_CLOSE) if in_class else scanner.at_end()):
        if in_class and scanner.take(_ATTRIBUTE):
            continue
        start = scanner.expect(_BLOCK, 'a "net", "node" or "potential" block')
        kind, heading, line = " ".join(start[1].split()), start[2].strip(), scanner.line_at(start.start(1))
        if kind not in ("net", "node", "discrete node", "potential"):
            raise Damage(
                line, f'{quoted(heading)} is declared as "{kind}", but only discrete nodes can be read.'
            )
        attributes = _read_attributes(scanner)
        if kind == "potential":
            potentials.append((heading, attributes, line))
        elif kind != "net":
            labels = _labels(attributes)
            draft.add_variable(heading, labels, line, _intervals(labels, attributes))
    scanner.expect(
        re.compile(r"\s*+\Z"), "nothing after the class, since only a file with one class can be read"
    )
    for heading, attributes, line in potentials:
        family = _FAMILY.fullmatch(heading)
        if not family or len(words(family[1])) != 1:
            raise Damage(line, 'expected a heading such as "potential ( child | parent parent )".')
        (child,) = words(family[1])
        if "data" not in attributes:
            advice = (
                " Have Hugin generate the table from its expressions." if "model_data" in attributes else ""
            )
            raise Damage(line, f'the potential of {quoted(child)} has no "data".{advice}')
        draft.add_listed_table(child, words(family[2]), line, *attributes["data"])
    return restored(draft.finish(), text)


def _read_attributes(scanner: Scanner) -> _Attributes:
    attributes: _Attributes = {}
    while match := scanner.take(_ATTRIBUTE):
        line = scanner.line_at(match.start(2))
        if match[1] in attributes and match[1] in ("states", "data"):
            raise Damage(line, f'this block has a second "{match[1]}".')
        attributes[match[1]] = match[2], line
    scanner.expect(_CLOSE, '"name = value;" or "}"')
    return attributes


def _labels(attributes: _Attributes) -> list[str]:
    """Hugin may leave every label empty. Then the node's numbers or intervals name its states."""
    text, line = attributes.get("states", ("()", 0))
    if not (match := _STATES.fullmatch(text)):
        raise Damage(line, 'expected a list such as states = ("no" "yes");')
    labels = [re.sub(r'\\(["\\])', r"\1", t[1:-1]) if t[0] == '"' else t for t in _LABEL.findall(match[1])]
    if any(labels):
        return labels
    values = words(attributes.get("state_values", ("", 0))[0])
    subtype = attributes.get("subtype", ("", 0))[0].strip()
    if subtype == "interval":
        return [f"[{low}, {high})".replace("infinity", "inf") for low, high in pairwise(values)]
    if subtype == "boolean":
        return ["false", "true"]
    return values or [str(state) for state in range(len(labels))]


def _intervals(labels: list[str], attributes: _Attributes) -> Coding | None:
    if attributes.get("subtype", ("", 0))[0].strip() != "interval":
        return None
    return left_closed(labels, numbers(*attributes.get("state_values", ("", 0))).tolist())


def _name(text: str) -> str:
    text = identifier(text)
    # pgmpy and bnlearn take any word that ends in "node" for the start of a declaration.
    return f"{text}_" if text in _KEYWORDS or text.endswith("node") else text


def _label(text: str) -> str:
    """Hugin's strings hold more than this, but pgmpy, pyAgrum or bnlearn misreads each of these."""
    if re.search(r"[ (),]", text):
        text = text.strip("[]")  # an interval loses both of its brackets, not just the round one
    return plain(text, r'[^!-~]|["%(),\\{}]|(?<=/)[/*]|(?<=data)=')


RULES = Rules("NET", _name, _label, positions=True)


def lines(model: Model, spelling: Spelling) -> Iterator[str]:
    names = spelling.names
    yield f"net\n{{\n  node_size = ({NODE_SIZE[0]} {NODE_SIZE[1]});\n}}"
    yield from (f"% {record}" for record in spelling.records())
    for node in model.dag.nodes:
        states = " ".join(f'"{label}"' for label in spelling.labels[node])
        x, y = spelling.positions[node]
        yield f"node {names[node]}\n{{\n  states = ( {states} );\n  position = ({x} {y});\n}}"
    for node in model.dag.nodes:
        parents, table = model.dag.parents(node), model.tables[node]
        given = " | " + " ".join(names[parent] for parent in parents) if parents else ""
        # One pair of brackets encloses each run of rows that agree on the first few parents.
        runs = [math.prod(table.shape[axis:-1]) for axis in range(table.ndim)]
        rows = [
            "(" * sum(row % run == 0 for run in runs) + text + ")" * sum((row + 1) % run == 0 for run in runs)
            for row, text in enumerate(row_texts(table, " "))
        ]
        data = "\n    ".join(rows)
        yield f"potential ( {names[node]}{given} )\n{{\n  data = {data};\n}}"
