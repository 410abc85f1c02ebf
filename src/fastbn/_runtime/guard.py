"""What every long call promises: Ctrl-C is answered, and a lack of memory is one LimitError.

Python raises KeyboardInterrupt wherever the main thread happens to be. Inside the code that hands work to
threads, that can leave a lock taken or a task running. Inside a finaliser it is dropped, and inside an import
it may become another error. So a guard remembers each Ctrl-C until it is known to have reached the caller.
"""

import errno
import math
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import wraps
from types import CodeType, FrameType
from typing import Any, Self, TypeVar, cast

from fastbn._runtime.errors import FastBNError, LimitError

_Call = TypeVar("_Call", bound=Callable[..., Any])

_ECHO_SECONDS = 1  # `timeout` and launchers pass one Ctrl-C on twice, and the second would lose the result
# How Python, Arrow and the loader of libraries say, without a MemoryError, that the system refused them.
_SIGNS_OF_SHORTAGE = (
    "can't start new thread",
    "can't allocate lock",
    "failed to launch worker thread",
    "failed to map segment",
    "cannot map zero-fill pages",
    "cannot allocate memory",
    "out of memory",
    "bad_alloc",
)

_uninterrupted: set[CodeType] = set()


def uninterrupted(function: _Call) -> _Call:
    """Under a guard, Ctrl-C waits while this function runs, until the next `Guard.answer`."""
    _uninterrupted.add(function.__code__)
    return function


class _Handler:
    """Stands in for the program's own handler of SIGINT. `owed` is what that raised."""

    def __init__(self, own: Callable[[int, FrameType | None], object]) -> None:
        self.own = own
        self.owed: BaseException | None = None
        self._last = -math.inf

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() < self._last + _ECHO_SECONDS:
            return
        try:
            self.own(number, frame)
        except BaseException as interruption:
            self.owed, self._last = interruption, time.monotonic()
            while frame is not None and frame.f_code not in _uninterrupted:
                frame = frame.f_back
            if frame is None:
                raise


class Guard:
    """A `with` block that keeps the two promises. Guards nest, and work on any thread."""

    _handler: _Handler | None = None
    _is_outermost = False

    @uninterrupted
    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            present = signal.getsignal(signal.SIGINT)
            if isinstance(present, _Handler):
                self._handler = present
            elif callable(present):
                self._handler, self._is_outermost = _Handler(present), True
                signal.signal(signal.SIGINT, self._handler)
        return self

    @uninterrupted
    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._handler is not None and self._is_outermost:
            signal.signal(signal.SIGINT, self._handler.own)
        self.answer()
        if error is not None and _is_shortage(error):
            raise LimitError(
                "The system refused more memory, or another thread. Lower memory_limit or threads, use fewer "
                "rows or columns, or raise the limit that the process runs under (ulimit -v, or the job's)."
            ) from error

    @uninterrupted
    def answer(self) -> None:
        """Raise a Ctrl-C that was held back or lost, unless one is being handled."""
        handler = self._handler
        if handler is not None and handler.owed and threading.current_thread() is threading.main_thread():
            owed, handler.owed = handler.owed, None
            if not isinstance(sys.exception(), type(owed)):
                raise owed from None


def guarded(call: _Call) -> _Call:
    """`call`, inside a Guard."""

    @wraps(call)
    def within_guard(*arguments: Any, **options: Any) -> Any:
        with Guard():
            return call(*arguments, **options)

    return cast(_Call, within_guard)


def _is_shortage(error: BaseException) -> bool:
    if isinstance(error, FastBNError):
        return False
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return True
    return any(sign in str(error).lower() for sign in _SIGNS_OF_SHORTAGE)
