"""The bytes of a path, an open file or standard input, within the memory that can be spared."""

import gzip
import io
import os
import sys
import zlib
from typing import Any

from fastbn._data.limits import SMALL_BYTES, check_memory
from fastbn._runtime.errors import FastBNError, FileError, InputError
from fastbn._runtime.files import expanded


def read_bytes(source: Any) -> tuple[bytes, str, bool]:
    """The content, its name in messages, and whether it came as text and so is UTF-8 now."""
    origin = "the file"
    try:
        if isinstance(source, str) and source == "-":
            if sys.stdin is None:
                raise FileError("Cannot read standard input: it is closed.")
            source, origin = getattr(sys.stdin, "buffer", sys.stdin), "standard input"
        if not isinstance(source, str | os.PathLike):
            content = source.read()
            return (content.encode(), origin, True) if isinstance(content, str) else (content, origin, False)
        origin = os.fsdecode(source)
        if "://" in origin:
            raise FileError(f"Cannot read {origin}: it is a web address. Download the file first.")
        if "\n" in origin and not os.path.lexists(origin):
            raise FileError("A text is taken as a path. To read a table from a text, wrap it in io.StringIO.")
        path = expanded(origin)
        check_memory(origin, path.stat().st_size)
        with path.open("rb") as file:
            return _read_within_memory(file, origin, path.stat().st_size), path.name, False
    except FastBNError:
        raise
    except FileNotFoundError:
        raise FileError(f"Cannot read {origin}: there is no such file.") from None
    except IsADirectoryError:
        raise FileError(f"Cannot read {origin}: it is a folder.") from None
    except (OSError, ValueError) as error:
        raise FileError(f"Cannot read {origin}: {getattr(error, 'strerror', None) or error}.") from error


def _read_within_memory(file: io.BufferedIOBase, origin: str, expected: int = 0) -> bytes:
    """All of a stream whose length may not be known."""
    parts = [file.read(expected)]
    while first := file.read(1):
        parts += [first, file.read(SMALL_BYTES)]
        check_memory(origin, 2 * sum(map(len, parts)))
    return b"".join(parts)


def unpacked(data: bytes, origin: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            return _read_within_memory(file, origin)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{origin} is a damaged gzip file: {error}.") from None
