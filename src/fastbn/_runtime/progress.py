"""A status line on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fastbn._runtime.workers import Workers


@contextmanager
def status_line(workers: Workers, status: Callable[[], str], is_shown: bool) -> Iterator[None]:
    """Keep `status()` on show while the workers run."""
    if not is_shown:
        yield
        return
    from tqdm import tqdm

    with tqdm(bar_format="{elapsed} {desc}", leave=False, delay=0.2, miniters=0) as line:

        def redraw() -> None:
            line.set_description_str(status(), refresh=False)
            line.update(0)

        workers.on_wait = redraw
        try:
            yield
        finally:
            workers.on_wait = None
