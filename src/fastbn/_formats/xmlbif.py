"""XMLBIF 0.3, as JavaBayes, Weka, pgmpy and aGrUM write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import NoReturn
from xml.parsers import expat

from fastbn._formats.draft import Draft
from fastbn._formats.scanner import Damage, quoted, row_texts
from fastbn._formats.spelling import Rules, Spelling, restored
from fastbn._model.model import Model

_DECLARATION = re.compile(r"\A\s*+<\?xml\s[^>]*+>")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_DEPTH = 32


@dataclass
class _Element:
    tag: str
    line: int
    attributes: dict[str, str]
    pieces: list[str] = field(default_factory=list)
    children: list["_Element"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def all(self, *tags: str) -> list["_Element"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "_Element":
        if len(found := self.all(tag)) != 1:
            raise Damage(self.line, f"<{self.tag}> must hold one <{tag}>, but holds {len(found)}.")
        return found[0]


def read(text: str) -> Model:
    root = _parse(text)
    if root.tag not in ("BIF", "NETWORK"):
        raise Damage(root.line, f"this XML is not XMLBIF: its outer element is <{root.tag}>, not <BIF>.")
    network = root.one("NETWORK") if root.tag == "BIF" else root
    draft = Draft()
    for variable in network.all("VARIABLE"):
        name, kind = variable.one("NAME").text.strip(), variable.attributes.get("TYPE", "nature")
        if kind.lower() not in ("nature", "chance", "discrete"):
            problem = f'{quoted(name)} has the type {quoted(kind)}, but only "nature" can be read.'
            raise Damage(variable.line, problem)
        draft.add_variable(name, [outcome.text.strip() for outcome in variable.all("OUTCOME")], variable.line)
    for definition in network.all("DEFINITION", "PROBABILITY"):
        child, table = definition.one("FOR").text.strip(), definition.one("TABLE")
        parents = [given.text.strip() for given in definition.all("GIVEN")]
        draft.add_listed_table(child, parents, definition.line, table.text, table.line)
    return restored(draft.finish(), text)


def _parse(text: str) -> _Element:
    """ElementTree would drop the lines. Expat opens no other file, and here it expands no entity."""
    parser = expat.ParserCreate()
    path = [_Element("", 1, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(path) > _MAX_DEPTH:
            raise Damage(parser.CurrentLineNumber, f"elements are nested more than {_MAX_DEPTH} deep.")
        element = _Element(
            tag.upper(), parser.CurrentLineNumber, {k.upper(): v for k, v in attributes.items()}
        )
        path[-1].children.append(element)
        path.append(element)

    def refuse_entity(name: str, *_: object) -> NoReturn:
        problem = f"XML entities are never expanded. Write out the text of {quoted(name)} in its place."
        raise Damage(parser.CurrentLineNumber, problem)

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda piece: path[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        # The text is already decoded, and people leave blank lines above the declaration.
        parser.Parse(_DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), text), True)
    except expat.ExpatError as error:
        raise Damage(error.lineno, f"the XML is damaged: {expat.ErrorString(error.code)}.") from None
    return path[0].children[0]


def _spell(text: str) -> str:
    return _NOT_XML.sub("_", text).strip()


RULES = Rules("XMLBIF", _spell, _spell)


def lines(model: Model, spelling: Spelling) -> Iterator[str]:
    names = spelling.names
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>'
    yield from (f"<!-- {record} -->" for record in spelling.records())
    for node in model.dag.nodes:
        yield '<VARIABLE TYPE="nature">'
        yield _leaf("NAME", names[node])
        yield from (_leaf("OUTCOME", label) for label in spelling.labels[node])
        yield "</VARIABLE>"
    for node in model.dag.nodes:
        yield "<DEFINITION>"
        yield _leaf("FOR", names[node])
        yield from (_leaf("GIVEN", names[parent]) for parent in model.dag.parents(node))
        yield "  <TABLE>"
        yield from (f"    {row}" for row in row_texts(model.tables[node], " "))
        yield "  </TABLE>\n</DEFINITION>"
    yield "</NETWORK>\n</BIF>"


def _leaf(tag: str, text: str) -> str:
    """Line ends go as references, which no parser or editor changes."""
    text = escape(text, quote=False).replace("\r", "&#13;").replace("\n", "&#10;")
    return f"  <{tag}>{text}</{tag}>"
