"""Reading and writing a network, in the format that the file's suffix names."""

import gzip
import math
import os
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from fastbn._data.sources.encoding import as_utf8
from fastbn._formats import bif, dot, native, net, xdsl, xmlbif
from fastbn._formats.draft import MAX_PROBABILITIES
from fastbn._formats.scanner import Damage
from fastbn._formats.spelling import NODE_SIZE, Positions, Rules, Spelling
from fastbn._model.discretizing import BINS, discretized, whole_table
from fastbn._model.model import Model
from fastbn._model.nodes.table import TableNode
from fastbn._runtime.errors import FileError, InputError, LimitError
from fastbn._runtime.files import PathLike, check_writable, expanded, replacing
from fastbn._runtime.memory import size_text
from fastbn._runtime.wording import named

_READERS = {
    ".json": native.read,
    ".bif": bif.read,
    ".xml": xmlbif.read,
    ".xmlbif": xmlbif.read,
    ".bifxml": xmlbif.read,
    ".net": net.read,
    ".oobn": net.read,
    ".xdsl": xdsl.read,
}
_WRITERS = {
    ".bif": (bif.RULES, bif.lines),
    ".xml": (xmlbif.RULES, xmlbif.lines),
    ".xmlbif": (xmlbif.RULES, xmlbif.lines),
    ".bifxml": (xmlbif.RULES, xmlbif.lines),
    ".net": (net.RULES, net.lines),
    ".xdsl": (xdsl.RULES, xdsl.lines),
    ".dot": (dot.RULES, dot.lines),
}
MODEL_SUFFIXES = tuple(_READERS)  # those that can be read; ".gz" may follow any
OUTPUT_SUFFIXES = (".json", *_WRITERS)
MAX_BYTES = 10**9  # after decompression

_Layout = Callable[[], Mapping[str, tuple[float, float]]]
_CHUNK = 2**22
_LEGACY_ENCODING = re.compile(
    rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf|us-ascii)([\w.-]+)""", re.IGNORECASE
)


def model_suffix(path: PathLike) -> str:
    """The suffix that names the format: in lower case, and without any ".gz"."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A network file is named by a path, not by a {type(path).__name__}.")
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_model(path: PathLike) -> Model:
    read = _READERS[_known_suffix(path, MODEL_SUFFIXES, "load a network from")]
    text = _decode(read_bytes(path), path)
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    try:
        return read(text.replace("\r\n", "\n").replace("\r", "\n"))
    except Damage as damage:
        raise InputError(f"{path} line {damage.line}: {damage.problem}") from None


def write_model(model: Model, path: PathLike, layout: _Layout | None = None) -> list[str]:
    """Returns notes on each node, name or label that the format cannot hold as it is.

    `layout` gives the centre of each node, with y upward. It is called only if the format has a place for it.
    """
    suffix, notes = _known_suffix(path, OUTPUT_SUFFIXES, "save a network as"), list[str]()
    check_writable(path)
    if suffix not in (".json", ".dot"):
        try:
            model, notes = _in_tables(model, _WRITERS[suffix][0])
        except LimitError as error:
            raise LimitError(f"Cannot write {path}. {error}") from None
    size = sum(table.size for table in model.tables.values())
    if suffix != ".dot" and size > MAX_PROBABILITIES:
        raise LimitError(
            f"Cannot write {path}: it has {size:,} probabilities; the limit is {MAX_PROBABILITIES:,}."
        )
    if suffix == ".json":
        write_lines(path, native.lines(model))
        return []
    rules, lines = _WRITERS[suffix]
    spelling = Spelling(model, rules, _positions(model, layout) if rules.positions else None)
    write_lines(path, lines(model, spelling))
    return notes + spelling.notes()


def _in_tables(model: Model, rules: Rules) -> tuple[Model, list[str]]:
    """With a table for each node that the format cannot hold, and notes on what is lost."""
    tables = discretized(model)
    others = [node for node in tables.nodes.values() if node.table() is None and not rules.holds(node)]
    losses = {
        f"continuous variables, so each has up to {BINS} bins (see discretize)": [*model.continuous],
        "lags, so these are ordinary roots": [*model.lagged],
        "nodes like these, so each is a whole table": [node.variable for node in others],
    }
    notes = [
        f"{rules.title} has no {loss}: {named(nodes, 5)}. Only .json keeps everything."
        for loss, nodes in losses.items()
        if nodes
    ]
    whole = (TableNode(node.variable, node.parents, whole_table(node, tables.codings)) for node in others)
    return tables.with_nodes(whole), notes


def _positions(model: Model, layout: _Layout | None) -> Positions:
    """In rows, if there is no layout or the network is too large for one."""
    nodes, (width, height) = model.dag.nodes, NODE_SIZE
    across = math.isqrt(len(nodes)) + 1
    centres: Mapping[str, tuple[float, float]] = {
        node: (1.25 * width * (place % across), -2 * height * (place // across))
        for place, node in enumerate(nodes)
    }
    with suppress(LimitError):
        centres = layout() if layout else centres
    left, bottom = (min((centre[axis] for centre in centres.values()), default=0) for axis in (0, 1))
    return {node: (round(x - left) + width, round(y - bottom) + height) for node, (x, y) in centres.items()}


def _known_suffix(path: PathLike, known: Collection[str], action: str) -> str:
    if (suffix := model_suffix(path)) not in known:
        raise InputError(f"Cannot {action} {path}: its name must end in one of {', '.join(known)}.")
    return suffix


def read_bytes(path: PathLike) -> bytes:
    data = bytearray()
    try:
        with expanded(path).open("rb") as file:
            # By content, since browsers unpack a download and keep its name.
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            while chunk := stream.read(_CHUNK):
                data += chunk
                if len(data) > MAX_BYTES:
                    raise _too_long("read", path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}).") from None
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from error
    return bytes(data)


def _decode(raw: bytes, path: PathLike) -> str:
    declared = _LEGACY_ENCODING.match(raw)
    encoding = declared[1].decode() if declared else None
    try:
        return as_utf8(raw, str(path), encoding)[0].decode()
    except InputError:
        encodings = encoding or "UTF-8, UTF-16 or cp1252"
        raise InputError(f"{path} is not a network file: it cannot be read as text in {encodings}.") from None


def write_lines(path: PathLike, lines: Iterator[str]) -> None:
    # Half a surrogate pair can reach only JSON, where its backslash form is the right escape.
    data = "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")
    if len(data) > MAX_BYTES:
        raise _too_long("write", path)
    if Path(path).suffix.lower() == ".gz":
        data = gzip.compress(data, compresslevel=6, mtime=0)
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def _too_long(action: str, path: PathLike) -> LimitError:
    return LimitError(f"Cannot {action} {path}: a network file's text is limited to {size_text(MAX_BYTES)}.")
