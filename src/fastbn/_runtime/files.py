"""Writing that loses nothing: to a temporary file, then a rename."""

import errno
import os
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fastbn._runtime.errors import FastBNError, FileError

PathLike = str | os.PathLike[str]

_MOST_LINKS = 40


def expanded(path: PathLike) -> Path:
    """With `~` or `~user` as that home. Any other name that starts with a tilde is just a name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111, since Path.expanduser raises for those


def check_writable(path: PathLike) -> None:
    """Refuse an output path before the work that would fill it starts."""
    with _reporting(path):
        _destination(path)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write to. Its content reaches `path` only if the block succeeds.

    A file is replaced, and keeps its mode throughout. A pipe, a device or a name such as /dev/stdout is
    written to, at the place that it has reached.
    """
    with _reporting(path):
        target, old = _destination(path)
        if isinstance(target, Path) and (old is None or stat.S_ISREG(old.st_mode)):
            yield from _renamed(target, old)
        else:
            yield from _copied(target)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


@contextmanager
def _reporting(path: PathLike) -> Iterator[None]:
    try:
        yield
    except FastBNError:
        raise
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error


def _destination(path: PathLike) -> tuple[Path | int, os.stat_result | None]:
    """The file or the open descriptor that the links lead to, and the state of what is there."""
    if "\0" in os.fspath(path):
        raise FileError(f"Cannot write {os.fspath(path)!r}: a file's name cannot hold a null character.")
    target = expanded(path)
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(target.parent)
        if folder in ("/dev/fd", f"/proc/{os.getpid()}/fd") and target.name.isdecimal():
            return int(target.name), target.stat()
        if not target.is_symlink():
            break
        target = folder / target.readlink()
    else:
        raise OSError(errno.ELOOP, "its links form a loop")
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise OSError(errno.EISDIR, "it is a folder")
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, f"the folder {target.parent} does not exist")
    old = None
    with suppress(FileNotFoundError):
        old = target.stat()
    needs_folder = old is None or stat.S_ISREG(old.st_mode)
    if (needs_folder and not os.access(folder, os.W_OK)) or (old and not os.access(target, os.W_OK)):
        raise OSError(errno.EACCES, "permission denied")
    return Path(folder, target.name), old


def _renamed(target: Path, old: os.stat_result | None) -> Iterator[Path]:
    temporary = target.with_name(f".{uuid.uuid4().hex}")
    try:
        temporary.touch(0o666 if old is None else old.st_mode & 0o700, exist_ok=False)
        if old is not None:
            if sys.platform != "win32":
                with suppress(PermissionError):  # only root may give a file away
                    os.chown(temporary, -1, old.st_gid)
                    os.chown(temporary, old.st_uid, -1)
            temporary.chmod(stat.S_IMODE(old.st_mode))
        yield temporary
        temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _copied(target: Path | int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        temporary = Path(folder, "output")
        yield temporary
        if sys.stdout is not None:
            sys.stdout.flush()  # it may be the same stream
        with temporary.open("rb") as source, open(target, "wb", closefd=isinstance(target, Path)) as sink:
            shutil.copyfileobj(source, sink)
