"""What every figure shares: saving it, and drawing a user's text as typed."""

import io
import math
import os
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastbn._runtime.errors import InputError, note
from fastbn._runtime.files import PathLike, check_writable, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
INTERVAL = (0.05, 0.95)  # the quantiles that bound a continuous variable's interval

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")  # Okabe and Ito's

_DPI = 150
_MOST_PIXELS = 30_000_000
_LONGEST_SIDE = 30_000
_NO_DATE: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_SETTINGS = {"svg.hashsalt": "fastbn", "svg.fonttype": "none", "pdf.fonttype": 42}
_TURN = (
    threading.RLock()
)  # matplotlib's settings and Python's warning filters each belong to the whole process
_MISSING_GLYPH = r"Glyph (\d+) .*missing from"
_UNDRAWABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def drawable(text: str) -> str:
    """`text` with a space for each control character, which has no glyph and would break an SVG file."""
    return _UNDRAWABLE.sub(" ", text.replace("\r\n", "\n"))


def literal(text: str) -> str:
    """A user's text for any matplotlib label, title or legend: `$5-$10` is not read as a formula."""
    return drawable(text).replace("$", r"\$")


def check_axes(ax: object) -> None:
    from matplotlib.axes import Axes

    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be one matplotlib Axes, not a {type(ax).__name__}.")


def font_families(text: str) -> list[str]:
    """The usual font, then installed ones for the characters of `text` that it lacks."""
    from matplotlib import font_manager

    def lacking(characters: set[str], file: str) -> set[str]:
        font = font_manager.get_font(file)
        return {character for character in characters if not font.get_char_index(ord(character))}

    families = ["sans-serif"]
    missing = lacking(set(text) - {"\n"}, font_manager.findfont(font_manager.FontProperties(family=families)))
    for entry in sorted(
        font_manager.fontManager.ttflist, key=lambda e: ("Sans" not in e.name, e.name, e.fname)
    ):
        # Last Resort has a placeholder for every character.
        if missing and entry.style == "normal" and entry.weight == 400 and "Resort" not in entry.name:
            with suppress(OSError, RuntimeError):  # removed since matplotlib listed it
                if (rest := lacking(missing, entry.fname)) != missing:
                    families.append(entry.name)
                    missing = rest
    return families


def check_picture_output(path: PathLike) -> None:
    """Refuse a path that `save_figure` would refuse, before the work that would fill it starts."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(
            f"Cannot save a picture as {path}: its name must end in one of {', '.join(PICTURE_SUFFIXES)}."
        )
    check_writable(path)


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Needs neither pyplot nor a display. The same figure gives the same bytes."""
    check_picture_output(path)
    data = figure_bytes(figure, Path(path).suffix.lower().removeprefix("."))
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def figure_bytes(figure: "Figure", kind: str) -> bytes:
    """`kind` is "png", "svg" or "pdf". Text stays text in the last two, so it can be searched."""
    width, height = figure.get_size_inches()
    dpi = min(_DPI, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
    stream = io.BytesIO()
    with _own_settings(), missing_glyphs() as missing:
        figure.savefig(stream, format=kind, dpi=dpi, metadata=_NO_DATE[kind])
    if missing and kind != "svg":
        note(
            f'The font has no "{"".join(sorted(missing)[:10])}", so the picture shows boxes there. '
            "Save it as .svg, which uses the viewer's fonts."
        )
    return stream.getvalue()


@contextmanager
def _own_settings() -> Iterator[None]:
    """Unlike `rc_context`, this puts back only its own keys, and so undoes nothing of another thread's."""
    import matplotlib

    settings: Any = matplotlib.rcParams
    with _TURN:
        before = {key: settings[key] for key in _SETTINGS}
        try:
            settings.update(_SETTINGS)
            yield
        finally:
            settings.update(before)


@contextmanager
def missing_glyphs() -> Iterator[set[str]]:
    """Collects the characters that matplotlib would warn of one by one. Other warnings pass."""
    missing: set[str] = set()
    with _TURN, warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        yield missing
    for warning in caught:
        if match := re.match(_MISSING_GLYPH, str(warning.message)):
            missing.add(chr(int(match[1])))
        else:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
