"""A Network as a file, a picture or a page."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack, cast

from fastbn._graph.cpdag import Edge, equivalence_class
from fastbn._graph.dag import DAG
from fastbn._graph.steps import time_steps
from fastbn._model.distribution import Distribution
from fastbn._model.questions.case import Subject
from fastbn._network.core import Core
from fastbn._plots.density import draw_density
from fastbn._plots.forecast import draw_forecast, is_forecast
from fastbn._plots.layout import positions
from fastbn._plots.network import (
    PICTURE_SUFFIXES,
    Picture,
    check_picture_output,
    draw,
    picture_svg,
    save_picture,
)
from fastbn._plots.options import EdgeLabels, PageOptions, PlotOptions, needs_tables, with_options
from fastbn._plots.page.document import PAGE_SUFFIXES, Page, page
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.files import PathLike, check_writable
from fastbn._runtime.options import options_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NODES_INLINE = 250  # a larger network would hold up a notebook, and be too small to read


def plot(
    thing: object,
    *,
    ax: "Axes | None" = None,
    marginals: bool = False,
    evidence: Mapping[str, object] | None = None,
    likelihood: Mapping[str, Mapping[Any, float]] | None = None,
    do: Mapping[str, object] | None = None,
    around: str | Iterable[str] | None = None,
    depth: int = 1,
    highlight: str | Iterable[str | Edge] = (),
    edge_labels: EdgeLabels = None,
    summary: bool = False,
    curves: str | None = None,
) -> "Axes":
    """Draw a network, a forecast, a number's distribution or an effect, and return the matplotlib Axes.

    Tiers are drawn as rows in their order, and the steps of a network with lags side by side.

    Args:
        thing: a Network, DAG, PAG, Result or Confidence, what `Network.forecast` gives, a Distribution, an
            Effect or a Clustering.
        ax: the Axes to fit the drawing to. Without one, a new figure takes the drawing's own size.
        marginals: show a bar for each state, and a mean and a 90% interval for each continuous variable.
        evidence: what was seen, as in `Network.query`. It implies `marginals`, as the next two do.
        likelihood: what was seen uncertainly.
        do: what was set.
        around: a variable, or several. Only their neighbourhood is shown.
        depth: how many edges, of either direction, that neighbourhood reaches.
        highlight: variables, and (parent, child) edges, to stand out.
        edge_labels: "sign" marks each edge between ordered variables with +, − or ±. Or give your own, as
            `{(parent, child): label}`.
        summary: for a network with lags, draw one node for each variable, with the lags on the edges.
        curves: a variable. In place of the graph, draw how it depends on each parent, with a band. The other
            parents are held at typical values, given any findings. The Axes is that of the first parent.

    Examples:
        >>> network = bn.fit("[Flu][Fever|Flu][Cough|Flu]", "examples/clinic.csv")
        >>> ax = bn.plot(network, evidence={"Fever": "yes"}, around="Fever", highlight=["Flu"])
        >>> [text.get_text() for text in ax.texts][:5]
        ['Fever', 'no', '0%', 'yes', '100%']
    """
    options = PlotOptions(
        marginals=marginals, evidence=evidence, likelihood=likelihood, do=do, summary=summary, curves=curves
    )
    options |= PlotOptions(around=around, depth=depth, highlight=highlight, edge_labels=edge_labels)
    source: Any = thing
    if is_forecast(thing):
        _refuse(options, "a network, and not to a forecast")
        return draw_forecast(source, ax)
    if isinstance(thing, Distribution):
        _refuse(options, "a network, and not to a distribution")
        return draw_density(thing, ax)
    if hasattr(type(thing), "_draw"):
        _refuse(options, "a network, and not to an effect or to classes")
        return cast("Axes", source._draw(ax))
    if isinstance(thing, DAG):
        step = {node: own for node, (_, own) in time_steps(thing.nodes).items()}
        picture = Picture(thing, equivalence_class(thing, lambda a, b: step.get(a) != step.get(b)).undirected)
    elif hasattr(type(thing), "_picture"):
        picture = source._picture()
    else:
        kinds = "a Network, DAG, PAG, Result, Confidence, Distribution, Effect or Clustering, or a forecast"
        raise InputError(f"plot draws {kinds}, not a {type(thing).__name__}.")
    network = thing._subject if isinstance(thing, Output) else None
    if network is None and needs_tables(options):
        network = getattr(thing, "network", None)  # a Result fits its own on first use
    return draw(with_options(picture, network, options, bars=True), ax)


class Output(Core):
    @options_of(plot)
    def save(self, path: PathLike, **options: Unpack[PlotOptions]) -> None:
        """Write the format that the suffix names. The options after `path` are for pictures and pages.

        Args:
            path: `.json` keeps everything. `.bif`, `.bifxml` (or `.xml`), `.net` and `.xdsl` are for other
                tools, and hold what `discretize` gives. Any of these may end in `.gz`. `.dot` is the
                structure alone. `.png`, `.svg` and `.pdf` are pictures. `.html` is a page to explore.

        Examples:
            >>> network = bn.fit("[Flu][Fever|Flu]", "examples/clinic.csv")
            >>> network.save("flu.html", evidence={"Fever": "yes"})
            >>> network.save("flu.json")
            >>> bn.load("flu.json")
            <Network: 2 nodes, 1 edge, 5 parameters>
        """
        from fastbn._formats.files import model_suffix, write_lines, write_model

        check_output(path)
        suffix = model_suffix(path)
        if suffix in PICTURE_SUFFIXES:
            save_picture(with_options(self._picture(), self._subject, options, bars=True), path)
        elif suffix in PAGE_SUFFIXES:
            write_lines(path, iter([self._page(options)]))
        else:
            _refuse(options, f"pictures and pages, and not to a {suffix} file")
            for message in write_model(self._model, path, lambda: positions(self.dag)):
                note(message)

    @options_of(plot)
    def explore(self, *, height: int = 640, **options: Unpack[PageOptions]) -> Page:
        """The page that `save("x.html")` writes, for the last line of a notebook cell.

        Args:
            height: of its frame, in pixels.

        Examples:
            >>> bn.fit("[Flu][Fever|Flu]", "examples/clinic.csv").explore(evidence={"Fever": "yes"})
            <Page: it shows in a notebook...>
        """
        height = whole_number("height", height, 1)
        return Page(self._page(cast(PlotOptions, options)), height)

    def _page(self, options: PlotOptions) -> str:
        pictorial = PlotOptions(likelihood=options.get("likelihood"), summary=options.get("summary", False))
        _refuse(pictorial, "pictures (.png, .svg or .pdf), and not to a page")
        return page(self._subject, with_options(self._picture(), self._subject, options, bars=False))

    @property
    def _subject(self) -> Subject:
        """This is only ever a part of a Network, which has the rest of what a question needs."""
        return cast(Subject, self)

    def _picture(self) -> Picture:
        return Picture.of(self._model)

    def _repr_svg_(self) -> str | None:
        return inline_svg(self._picture())


def check_output(path: PathLike) -> None:
    """Refuse a path that `Network.save` would refuse, before the work that would fill it starts."""
    from fastbn._formats.files import OUTPUT_SUFFIXES, model_suffix

    known = [*OUTPUT_SUFFIXES, *PICTURE_SUFFIXES, *PAGE_SUFFIXES]
    if (suffix := model_suffix(path)) not in known:
        raise InputError(f"Cannot save a network as {path}: its name must end in one of {', '.join(known)}.")
    (check_picture_output if suffix in PICTURE_SUFFIXES else check_writable)(path)


def inline_svg(picture: Picture) -> str | None:
    """The picture for a notebook, unless it is too large to show unasked."""
    return picture_svg(picture) if 0 < len(picture.dag.nodes) <= _MOST_NODES_INLINE else None


def _refuse(options: PlotOptions, home: str) -> None:
    """Any option that is not at its default."""
    for name, value in options.items():
        default = (plot.__kwdefaults__ or {})[name]
        if type(value) is not type(default) or value != default:
            raise InputError(f"{name} belongs to {home}. Leave it out.")
