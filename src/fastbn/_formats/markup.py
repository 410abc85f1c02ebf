"""XML as a tree whose elements know their lines. Tags and attributes' names are in capitals."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import NoReturn
from xml.parsers import expat

from fastbn._formats.scanner import Damage, quoted

_DECLARATION = re.compile(r"\A\s*+<\?xml\s[^>]*+>")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_DEPTH = 32


@dataclass
class Element:
    tag: str
    line: int
    attributes: dict[str, str]
    pieces: list[str] = field(default_factory=list)
    children: list["Element"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "Element":
        if len(found := self.all(tag)) != 1:
            raise Damage(self.line, f"<{self.tag}> must hold one <{tag}>, but holds {len(found)}.")
        return found[0]


def parse(text: str) -> Element:
    """ElementTree would drop the lines. Expat opens no other file, and here it expands no entity."""
    parser = expat.ParserCreate()
    path = [Element("", 1, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(path) > _MAX_DEPTH:
            raise Damage(parser.CurrentLineNumber, f"elements are nested more than {_MAX_DEPTH} deep.")
        element = Element(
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


def xml_text(text: str) -> str:
    return _NOT_XML.sub("_", text).strip()


def leaf(tag: str, text: str) -> str:
    """Line ends go as references, which no parser or editor changes."""
    text = escape(text, quote=False).replace("\r", "&#13;").replace("\n", "&#10;")
    return f"<{tag}>{text}</{tag}>"
