"""A Network as a file or a picture."""

from typing import TYPE_CHECKING

from fastbn._graph.dag import DAG
from fastbn._plots.network import PICTURE_SUFFIXES, Picture, draw, picture_svg, save_picture
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

from fastbn._network.core import Core

_MOST_NODES_INLINE = 250  # a larger network would hold up a notebook, and be too small to read


class Output(Core):
    def save(self, path: PathLike) -> None:
        """Write the format that the suffix names.

        `.json` keeps everything. `.bif`, `.xml`, `.xmlbif` and `.net` are for other tools, and any of these
        may end in `.gz`. `.dot`, `.png`, `.svg` and `.pdf` show the structure alone.
        """
        from fastbn._formats.files import OUTPUT_SUFFIXES, model_suffix, write_model

        suffix = model_suffix(path)
        if suffix in PICTURE_SUFFIXES:
            save_picture(self._picture(), path)
        elif suffix in OUTPUT_SUFFIXES:
            for message in write_model(self._model, path):
                note(message)
        else:
            known = ", ".join([*OUTPUT_SUFFIXES, *PICTURE_SUFFIXES])
            raise InputError(f"Cannot save a network as {path}: its name must end in one of {known}.")

    def _picture(self) -> Picture:
        undecided = self._model.undecided
        return Picture(self.dag, self.dag.cpdag().undirected if undecided is None else undecided)

    def _repr_svg_(self) -> str | None:
        return inline_svg(self._picture())


def plot(thing: object, *, ax: "Axes | None" = None) -> "Axes":
    """Draw a Network, DAG, Result or Confidence on `ax`, or on a new figure, and return the Axes."""
    if isinstance(thing, DAG):
        return draw(Picture(thing, thing.cpdag().undirected), ax)
    if not hasattr(type(thing), "_picture"):
        raise InputError(f"plot draws a Network, DAG, Result or Confidence, not a {type(thing).__name__}.")
    return draw(thing._picture(), ax)  # type: ignore[attr-defined]


def inline_svg(picture: Picture) -> str | None:
    """The picture for a notebook, unless it is too large to show unasked."""
    return picture_svg(picture) if 0 < len(picture.dag.nodes) <= _MOST_NODES_INLINE else None
