"""The page as one text: the template, with the style, the script and a network put into it."""

import json
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from fastbn._model.questions.case import Subject
from fastbn._plots.page.content import content
from fastbn._plots.page.kinds import KINDS
from fastbn._plots.picture import Picture
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted

PAGE_SUFFIXES = (".html", ".htm")

_STYLES = ("view/frame.css", "view/graph.css")
# They share one scope, in which tsc checks them too. Each comes after those that it needs as it loads.
_SCRIPTS = (
    *(f"inference/{name}.js" for name in ("network", "tree", "gaussian", "support")),
    *(f"nodes/{name}.js" for name in ("forms", *KINDS, "kinds")),
    *(f"inference/{name}.js" for name in ("plan", "steering", "sampling", "posterior")),
    *(f"inference/{name}.js" for name in ("information", "advice")),
    *(f"view/{name}.js" for name in ("elements", "entry", "link", "density", "cards", "arrange", "viewport")),
    *(f"view/{name}.js" for name in ("graph", "curves", "details", "findings", "target", "toolbar", "main")),
)


def page(
    network: Subject, picture: Picture, title: str = "Bayesian network", headline: str = "", report: str = ""
) -> str:
    """`report` is HTML for the foot of the page. `title` and `headline` are plain text."""
    dag = network._model.dag
    if not dag.nodes:
        raise InputError("The network has no variables, so there is nothing to explore.")
    subtitle = headline or f"{counted(len(dag.nodes), 'variable')}, {counted(len(dag.edges), 'edge')}"
    stored = json.dumps(
        content(network, picture), separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist
    )
    text = Template(_source("page.html")).substitute(
        title=escape(title),
        subtitle=escape(subtitle),
        style="\n".join(map(_source, _STYLES)),
        script="\n".join(map(_source, _SCRIPTS)),
        content=stored.replace("<", r"\u003c"),  # so that no name can end the element
        report=report,
    )
    return text.encode(errors="replace").decode()  # a title or a report may hold half a surrogate pair


def _source(name: str) -> str:
    return files("fastbn._plots.page").joinpath(name).read_text("utf-8")


@dataclass(frozen=True)
class Page:
    """A network's page, which shows itself when it is the last value of a notebook cell.

    Attributes:
        html: the whole document, as `Network.save` writes it.
    """

    html: str = field(repr=False)
    _height: int = field(repr=False)

    def _repr_html_(self) -> str:
        """In a frame of its own, so that neither the page nor the notebook can reach into the other."""
        style = f"width: 100%; height: {self._height}px; border: 1px solid #d5dce3"
        attributes = f'title="The network" sandbox="allow-scripts" style="{style}"'
        return f'<iframe {attributes} srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return '<Page: it shows in a notebook. Elsewhere, use network.save("page.html") and open that.>'
