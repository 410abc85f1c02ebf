"""`fastbn learn --report`: the network's page, with what was learned and how."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastbn._cli.tables import table_line
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, listed

if TYPE_CHECKING:
    from fastbn._learning.result import Result

_UNDECIDED = "Neither the data nor the constraints decide which way these point. The graph draws them dashed."
_CHOICES = "Any other is a table of counts, or a line with normal noise."
_STRENGTH = (
    "Score loss is what the score falls by without the edge. Information is what the parent tells of the "
    "child beyond its other parents, in nats. Where both ends are ordered, the sign says whether the child "
    "rises (+) or falls (-) with the parent."
)
_METHODS = {
    "exact": "an exact search",
    "exhaustive": "a look at every network",
    "search": "a heuristic search",
    "pc": "the PC algorithm",
    "em": "a search that estimates the unknown cells as it goes (structural EM)",
}
_SETTINGS = {
    "penalty": "the penalty times {:g}",
    "ess": "a prior worth {:g} in rows",
    "alpha": "tests at the level {:g}",
    "seed": "random seed {}",
}
_CONSTRAINTS = {
    "required": "required edges",
    "forbidden": "forbidden edges",
    "roots": "given no parents",
    "sinks": "given no children",
}


def check_report(path: str, data: str) -> None:
    """Refuse what `save_report` would refuse, before the search starts."""
    from fastbn._formats.files import model_suffix
    from fastbn._formats.jkl import is_score_file
    from fastbn._plots.page.document import PAGE_SUFFIXES
    from fastbn._runtime.files import check_writable

    if model_suffix(path) not in PAGE_SUFFIXES:
        raise InputError(f"Cannot save a report as {path}: its name must end in .html.")
    if is_score_file(data):
        raise InputError("A file of scores has no rows to fit a network to, so no --report. Use --plot.")
    check_writable(path)


def save_report(result: "Result", data: str, path: str) -> None:
    """`data` is the table's path. The page gets only its name, and none of its rows."""
    from fastbn._formats.files import write_lines
    from fastbn._learning.learn import learn
    from fastbn._plots.page.document import page
    from fastbn._plots.page.notes import for_readers
    from fastbn._plots.page.report import Grid, report

    network, headline = result.network, result._headline().rpartition("; ")[0]  # without the seconds
    options, undecided = network._model.learned, [f"{a} – {b}" for a, b in result.undecided]
    used = ("penalty", *["ess"] * (result.score_name == "bdeu"), "alpha" if result.method == "pc" else "seed")
    settings = [_METHODS.get(result.method, f"the {result.method} method")]
    settings += [_SETTINGS[name].format(options[name]) for name in used if name in options]
    notes = for_readers(options["notes"], inspect.signature(learn).parameters, result.dag.nodes)
    facts = {
        "Table": table_line(data, options["rows"], result.dag.nodes),
        "Score": headline,
        "Proof": _proof(result),
        "Search": ", ".join(settings),
        "Constraints": "; ".join(map(_constraint, options.get("constraints", {}).items())) or "none",
    }
    lists = {
        "Notes": ("" if notes else "There are none.", notes),
        "Checks of independence": _checks(result),
        "Undecided edges": (_UNDECIDED if undecided else "There are none.", undecided),
    }
    if choices := [f"{node}: {words}" for node, words in result.choices.items()]:
        lists["What each variable chose"] = _CHOICES, choices
    text = report(facts, lists, {"Edge strength": Grid(*_strength(result))})
    title = "Bayesian network" if data == "-" else Path(data).name
    write_lines(path, iter([page(network, network._picture(), title, headline, text)]))


def _proof(result: "Result") -> str:
    within = " within the constraints" if result._options.get("constraints") else ""
    if result.optimal:
        return f"No network{within} scores higher."
    if result.proved_max_parents is None:
        return f"There is no proof: another network{within} may score higher."
    cap = counted(result.proved_max_parents, "parent")
    return f"No network{within} with at most {cap} a node scores higher. One with more parents may."


def _checks(result: "Result") -> tuple[str, list[str]]:
    """An introduction, and the checks that failed."""
    from fastbn._analysis.independence.check import check_unasked
    from fastbn._learning.settings import Settings

    assert result._data is not None
    if (found := check_unasked(result.dag, result._data, Settings.checked())) is None:
        return "The network is too large to check here.", []
    return " ".join([f"{found._headline()}.", *found.notes]), found._complaints()


def _constraint(item: tuple[str, Any]) -> str:
    name, value = item
    if name == "tiers":
        return f"no edge points back along this order: {' | '.join(', '.join(tier) for tier in value)}"
    if name == "max_parents":
        return f"at most {counted(value, 'parent')} a node"
    if name == "instantaneous":
        return "no edges within one step of time"
    items = (own if isinstance(own, str) else " → ".join(own) for own in value)
    return f"{_CONSTRAINTS[name]}: {listed(items, 50)}"


def _strength(result: "Result") -> tuple[str, list[list[str]]]:
    """The caption, and the table's rows after its titles."""
    from fastbn._analysis.effects.strength import edge_strength

    if not result.dag.edges:
        return "The network has no edges.", []
    if result.converged is not None:
        return "Not measured here: with unknown cells to estimate, each edge would take a run of its own.", []
    scoring = {name: result._options[name] for name in ("ess", "penalty") if name in result._options}
    scoring["model"] = result._options.get("model", "linear")
    edges = edge_strength(result.dag, result._data, score=str(result.score_name), **scoring).edges
    rows = [[e.parent, e.child, f"{e.score_loss:,.2f}", f"{e.information:.4f}", e.sign or ""] for e in edges]
    return _STRENGTH, [["Parent", "Child", "Score loss", "Information", "Sign"], *rows]
