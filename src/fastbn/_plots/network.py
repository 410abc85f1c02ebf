"""The picture of a network. Importing this module does not import matplotlib."""

from typing import TYPE_CHECKING

from fastbn._plots.curves import draw_curves, fill_with_curves
from fastbn._plots.figures import (
    PICTURE_SUFFIXES,
    check_axes,
    check_picture_output,
    figure_bytes,
    save_figure,
)
from fastbn._plots.picture import Picture
from fastbn._runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["PICTURE_SUFFIXES", "Picture", "check_picture_output", "draw", "picture_svg", "save_picture"]


def draw(picture: Picture, ax: "Axes | None" = None) -> "Axes":
    """Draw to fit `ax`, or else on a new pyplot figure of the picture's own size."""
    from fastbn._plots.drawing import Drawing

    if picture.curves:
        return draw_curves(picture.curves, ax)
    check_axes(ax)
    drawing = Drawing(picture)
    if ax is None:
        from matplotlib import pyplot

        ax = drawing.fill(pyplot.figure())
    drawing.draw(ax)
    return ax


def save_picture(picture: Picture, path: PathLike) -> None:
    check_picture_output(path)
    save_figure(_figure(picture), path)


def picture_svg(picture: Picture) -> str:
    """An `<svg>` element, for a notebook."""
    text = figure_bytes(_figure(picture), "svg").decode()
    return text[text.index("<svg") :]


def _figure(picture: Picture) -> "Figure":
    from matplotlib.figure import Figure

    from fastbn._plots.drawing import Drawing

    figure = Figure()
    if picture.curves:
        fill_with_curves(figure, picture.curves)
    else:
        drawing = Drawing(picture)
        drawing.draw(drawing.fill(figure))
    return figure
