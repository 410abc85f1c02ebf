"""Reading and writing a network, in the format that the file's suffix names."""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

from fastbn._data.sources.delimited import as_utf8
from fastbn._formats import bif, dot, native, net, xmlbif
from fastbn._formats.draft import MAX_PROBABILITIES
from fastbn._formats.scanner import Damage
from fastbn._formats.spelling import Spelling
from fastbn._model.model import Model
from fastbn._runtime.errors import FileError, InputError, LimitError
from fastbn._runtime.files import PathLike, check_writable, replacing
from fastbn._runtime.memory import size_text

_READERS = {
    ".json": native.read,
    ".bif": bif.read,
    ".xml": xmlbif.read,
    ".xmlbif": xmlbif.read,
    ".bifxml": xmlbif.read,
    ".net": net.read,
}
_WRITERS = {
    ".bif": (bif.RULES, bif.lines),
    ".xml": (xmlbif.RULES, xmlbif.lines),
    ".xmlbif": (xmlbif.RULES, xmlbif.lines),
    ".bifxml": (xmlbif.RULES, xmlbif.lines),
    ".net": (net.RULES, net.lines),
    ".dot": (dot.RULES, dot.lines),
}
MODEL_SUFFIXES = tuple(_READERS)  # those that can be read; ".gz" may follow any
OUTPUT_SUFFIXES = (*MODEL_SUFFIXES, ".dot")
MAX_BYTES = 10**9  # after decompression

_CHUNK = 2**22
_LEGACY_ENCODING = re.compile(
    rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf|us-ascii)([\w.-]+)""", re.IGNORECASE
)


def model_suffix(path: PathLike) -> str:
    """The suffix that names the format: in lower case, and without any ".gz"."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A network file is named by a path, not by a {type(path).__name__}.")
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def check_model_output(path: PathLike) -> None:
    """Refuse a path that `write_model` would refuse, before the work that would fill it starts."""
    _known_suffix(path, OUTPUT_SUFFIXES, "save a network as")
    check_writable(path)


def read_model(path: PathLike) -> Model:
    read = _READERS[_known_suffix(path, MODEL_SUFFIXES, "load a network from")]
    text = _decode(read_bytes(path), path)
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    try:
        return read(text.replace("\r\n", "\n").replace("\r", "\n"))
    except Damage as damage:
        raise InputError(f"{path} line {damage.line}: {damage.problem}") from None


def write_model(
    model: Model, path: PathLike, layout: Callable[[], Mapping[str, tuple[float, float]]] | None = None
) -> list[str]:
    """Returns notes on each name or label that the format cannot hold."""
    check_model_output(path)
    suffix = model_suffix(path)
    size = sum(table.size for table in model.tables.values())
    if suffix != ".dot" and size > MAX_PROBABILITIES:
        raise LimitError(
            f"Cannot write {path}: it has {size:,} probabilities; the limit is {MAX_PROBABILITIES:,}."
        )
    if suffix == ".json":
        write_lines(path, native.lines(model))
        return []
    rules, lines = _WRITERS[suffix]
    spelling = Spelling(model, rules)
    write_lines(path, lines(model, spelling))
    return spelling.notes()


def _known_suffix(path: PathLike, known: Collection[str], action: str) -> str:
    if (suffix := model_suffix(path)) not in known:
        raise InputError(f"Cannot {action} {path}: its name must end in one of {', '.join(known)}.")
    return suffix


def read_bytes(path: PathLike) -> bytes:
    data = bytearray()
    try:
        with Path(path).expanduser().open("rb") as file:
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
