"""Names and labels that a format cannot hold: their stand-ins, and the way back.

Other tools see only the stand-ins. A comment in the file records each changed variable as it was, bins and
all, and our readers restore it. Another lists the edges whose direction is undecided.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from fastbn._data.coding import Coding
from fastbn._formats.intervals import implied_coding
from fastbn._formats.scanner import Damage, quoted
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.noisy_max import NoisyMaxNode

_RECORD = re.compile(r"^[ \t]*(?://|%|<!--) fastbn 1: (\{.*\})(?: -->)?[ \t]*$", re.MULTILINE)
_UNDECIDED = re.compile(r"^[ \t]*(?://|%|<!--) fastbn undecided: (.*?)(?: -->)?[ \t]*$", re.MULTILINE)
# Files from before that comment are known by how they start, and by digits that similar writers round off.
_EARLIER = re.compile(
    r"(?:network unknown \{\n\}\nvariable \w+ \{\n  type |net\n\{\n\}\nnode |"
    r'<\?xml[^>]*>\n<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>\n<VARIABLE)(?s:.*?)\.\d{16}'
)
# What would end an XML comment, or what pgmpy would take for a NET statement even inside a comment.
_ACTIVE = re.compile(r"node |potential|states|data|--|//|/\*")
_SIGNS = {"<=": "le", ">=": "ge", "≤": "le", "≥": "ge", "<": "lt", ">": "gt", "+": "plus", "%": "pct"}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_MOST_SHOWN = 20

Positions = Mapping[str, tuple[int, int]]  # centres, from 0 and with y upward, of boxes of NODE_SIZE
NODE_SIZE = (120, 48)


@dataclass(frozen=True)
class Rules:
    """`name` and `label` give the nearest text that the format holds, which may be empty."""

    title: str
    name: Callable[[str], str]
    label: Callable[[str], str]
    names_ignore_case: bool = False
    positions: bool = False  # whether the format says where each node is drawn
    holds: Callable[[Conditional], bool] = lambda _: False  # of a node that is no table


class Spelling:
    """How one model's names and labels are written in one format, and where. No two are ever merged."""

    def __init__(self, model: Model, rules: Rules, positions: Positions | None = None) -> None:
        self.positions = positions or {}
        self._model = model
        self._title = rules.title
        nodes = model.dag.nodes
        written = _distinct(nodes, rules.name, "variable", str.lower if rules.names_ignore_case else str)
        self.names = dict(zip(nodes, written, strict=True))
        self.labels = {v: _distinct(model.codings[v].labels, rules.label, "state", str) for v in nodes}

    def records(self) -> Iterator[str]:
        """The text of a comment for each thing that the format alone would not bring back."""
        yield "fastbn undecided: " + _ACTIVE.sub(_escape_last, json.dumps(self._model.undecided))
        for name, coding in self._model.codings.items():
            stored = coding.to_json()
            if name != self.names[name] or stored != implied_coding(self.labels[name]).to_json():
                record = {"written": [self.names[name], *self.labels[name]], "name": name, "coding": stored}
                yield "fastbn 1: " + _ACTIVE.sub(_escape_last, json.dumps(record))

    def notes(self) -> list[str]:
        notes = []
        if changes := _changes(list(self.names), list(self.names.values())):
            notes.append(f"Variables were renamed for {self._title}: {changes}.")
        for name, written in self.labels.items():
            if changes := _changes(self._model.codings[name].labels, written):
                notes.append(f"States of {quoted(name)} were renamed for {self._title}: {changes}.")
        if notes:
            notes[-1] += " Other tools see the new names; fastbn reads back the old ones."
        return notes


def plain(text: str, forbidden: str) -> str:
    """`text` with no accents, its signs as words, and `_` for each run of the pattern `forbidden`."""
    if not re.search(forbidden, text):
        return text
    text = _SIGN.sub(lambda m: f" {_SIGNS[m[0]]} " if re.search(forbidden, m[0]) else m[0], text)
    text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(f"(?:{forbidden})+", "_", text).strip("_")


def identifier(text: str) -> str:
    """`text` as a name in C."""
    text = plain(text, r"[^A-Za-z0-9_]")
    return f"_{text}" if text[:1].isdigit() else text


def restored(model: Model, text: str) -> Model:
    """With what our comments in `text` record. No arrow of another tool's file is in doubt."""
    model = _renamed(model, text)
    if not (match := _UNDECIDED.search(text) if is_ours(text) else None):
        return model if " fastbn 1: " in text or _EARLIER.match(text) else replace(model, undecided=())
    try:
        if (pairs := json.loads(match[1])) is None:
            return model
        edges = {(min(edge), max(edge)) for edge in model.dag.edges}
        return replace(model, undecided=tuple((a, b) for a, b in pairs if (a, b) in edges))
    except (ValueError, TypeError, RecursionError):
        raise Damage(_line_of(match), "this list of undecided edges is damaged. Delete it.") from None


def is_ours(text: str) -> bool:
    return " fastbn undecided: " in text


def _renamed(model: Model, text: str) -> Model:
    """Undo the renaming that the comments of `text` record, but not for a variable edited since."""
    names = {name: name for name in model.dag.nodes}
    codings = dict(model.codings)
    last = None
    for match in _RECORD.finditer(text) if " fastbn 1: " in text else ():
        try:
            record = json.loads(match[1])
            (written, *labels), name = record["written"], record["name"]
            coding = Coding.from_json(record["coding"])
            if not isinstance(name, str) or len(labels) != len(coding.labels):
                raise ValueError(name)
            if written in names and tuple(labels) == model.codings[written].labels:
                names[written], codings[written], last = name, coding, match
        except (ValueError, TypeError, LookupError, RecursionError):
            raise _bad_record(match, "is damaged") from None
    if last is None:
        return model
    if len(set(names.values())) < len(names):
        raise _bad_record(last, "or one before it gives two variables one name")
    nodes = (_relabelled(node, codings).renamed(names) for node in model.nodes.values())
    return Model.of({names[v]: codings[v] for v in names}, nodes)


def _relabelled(node: Conditional, codings: Mapping[str, Coding]) -> Conditional:
    """With each label replaced by the one in its place."""
    if not isinstance(node, NoisyMaxNode):
        return node
    new = {v: dict(zip(old, codings[v].labels, strict=True)) for v, old in node.labels.items()}
    return replace(
        node,
        states=tuple(new[node.variable][state] for state in node.states),
        causes=tuple((parent, new[parent][label]) for parent, label in node.causes),
        labels={member: codings[member].labels for member in new},
    )


def _bad_record(match: re.Match[str], problem: str) -> Damage:
    advice = "Delete it to use the names as written."
    return Damage(_line_of(match), f"this record of original names {problem}. {advice}")


def _line_of(match: re.Match[str]) -> int:
    return 1 + match.string.count("\n", 0, match.start())


def _distinct(
    texts: Sequence[str], spell: Callable[[str], str], blank: str, key: Callable[[str], str]
) -> list[str]:
    """Texts that need no change choose first. A stand-in that is taken gets a number."""
    written = [spell(text) or f"{blank}_{position}" for position, text in enumerate(texts, 1)]
    taken: set[str] = set()
    copies: dict[str, int] = {}
    for position in sorted(range(len(texts)), key=lambda position: written[position] != texts[position]):
        stem = written[position]
        while key(written[position]) in taken:
            copies[stem] = copies.get(stem, 1) + 1
            written[position] = spell(f"{stem}_{copies[stem]}")
        taken.add(key(written[position]))
    return written


def _changes(old: Sequence[str], new: Sequence[str]) -> str:
    changes = [f"{quoted(a)} to {quoted(b)}" for a, b in zip(old, new, strict=True) if a != b]
    more = len(changes) - _MOST_SHOWN
    return ", ".join(changes[:_MOST_SHOWN]) + (f", and {more:,} more that the file lists" if more > 0 else "")


def _escape_last(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}"
