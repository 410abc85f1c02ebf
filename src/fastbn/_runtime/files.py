"""Writing that loses nothing: to a temporary file, then a rename."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fastbn._runtime.errors import FastBNError, FileError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse an output path before the work that would fill it starts."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise FileError(f"Cannot write {path}: it is a folder.")
    if not target.parent.is_dir():
        raise FileError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise FileError(f"Cannot write {path}: permission denied.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix. It replaces `path` only if the block succeeds."""
    check_writable(path)
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise FileError(f"Cannot write {path}: it is not a regular file.")
    temporary = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except FastBNError:
        raise
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())
