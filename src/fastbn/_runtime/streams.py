"""Standard output and error for a command, which must go on to save its files whatever becomes of them."""

import errno
import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from fastbn._runtime.errors import FileError

_FULL_PIPE_SECONDS = 0.005


class _Outlet(io.RawIOBase):
    """Takes all that it is given. After a `failure` of the stream below, the rest is dropped."""

    def __init__(self, below: Any) -> None:
        self._below = below
        self.failure: OSError | None = None

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._below is not None and bool(self._below.isatty())

    def fileno(self) -> int:
        return super().fileno() if self._below is None else int(self._below.fileno())

    def write(self, data: Any) -> int:
        left = memoryview(data)
        try:
            while left and self.failure is None:
                if self._below is None:
                    raise OSError(errno.EBADF, os.strerror(errno.EBADF))
                if (written := self._below.write(left)) is None:  # a pipe that was set not to block
                    time.sleep(_FULL_PIPE_SECONDS)
                left = left[written:]
        except OSError as error:
            self.failure = error
        return len(data)


@contextmanager
def tolerant_streams() -> Iterator[Callable[[], None]]:
    """Within the block, printing never fails. The call that it gives raises if some output was lost.

    A letter that the encoding lacks is printed as its escape. A reader that has left, as `head` does, has
    lost nothing.
    """
    output, outlet = _tolerant(sys.stdout)
    errors, _ = _tolerant(sys.stderr)

    def check_output() -> None:
        if outlet.failure is not None and not isinstance(outlet.failure, BrokenPipeError):
            raise FileError(f"Cannot write all of the standard output: {outlet.failure.strerror}.")

    with redirect_stdout(output), redirect_stderr(errors):
        yield check_output


def _tolerant(stream: TextIO | None) -> tuple[TextIO, _Outlet]:
    if stream is None:  # it was closed before the program began
        outlet, encoding = _Outlet(None), "utf-8"
    elif hasattr(stream, "buffer"):
        stream.flush()
        outlet, encoding = _Outlet(getattr(stream.buffer, "raw", stream.buffer)), stream.encoding
    else:  # a notebook's, which takes any text
        return stream, _Outlet(None)
    buffer: Any = outlet
    return io.TextIOWrapper(buffer, encoding, "backslashreplace", write_through=True), outlet
