"""XMLBIF 0.3, as JavaBayes, Weka, pgmpy and aGrUM write it."""

from collections.abc import Iterator

from fastbn._formats.draft import Draft
from fastbn._formats.markup import leaf, parse, xml_text
from fastbn._formats.scanner import Damage, quoted, row_texts
from fastbn._formats.spelling import Rules, Spelling, restored
from fastbn._model.model import Model


def read(text: str) -> Model:
    root = parse(text)
    if root.tag not in ("BIF", "NETWORK"):
        advice = " If it is GeNIe's, end its name in .xdsl." if root.tag == "SMILE" else ""
        raise Damage(
            root.line, f"this XML is not XMLBIF: its outer element is <{root.tag}>, not <BIF>.{advice}"
        )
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


RULES = Rules("XMLBIF", xml_text, xml_text)


def lines(model: Model, spelling: Spelling) -> Iterator[str]:
    names = spelling.names
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>'
    yield from (f"<!-- {record} -->" for record in spelling.records())
    for node in model.dag.nodes:
        yield '<VARIABLE TYPE="nature">'
        yield "  " + leaf("NAME", names[node])
        yield from ("  " + leaf("OUTCOME", label) for label in spelling.labels[node])
        yield "</VARIABLE>"
    for node in model.dag.nodes:
        yield "<DEFINITION>"
        yield "  " + leaf("FOR", names[node])
        yield from ("  " + leaf("GIVEN", names[parent]) for parent in model.dag.parents(node))
        yield "  <TABLE>"
        yield from (f"    {row}" for row in row_texts(model.tables[node], " "))
        yield "  </TABLE>\n</DEFINITION>"
    yield "</NETWORK>\n</BIF>"
