"""A status line on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fastbn._runtime.workers import Workers


@contextmanager
def status_line(
    workers: Workers, status: Callable[[], str], is_shown: bool, share: Callable[[], float] | None = None
) -> Iterator[None]:
    """Keep `status()` on show while the workers run, after a bar if the `share` that is done is known."""
    if not is_shown:
        yield
        return
    from tqdm import tqdm

    layout = "{elapsed} {desc}" if share is None else "{elapsed} |{bar:20}| {desc}"
    with tqdm(bar_format=layout, total=1, leave=False, delay=0.2, miniters=0) as line:

        def redraw() -> None:
            line.set_description_str(status(), refresh=False)
            line.update(0 if share is None else share() - line.n)

        workers.on_wait = redraw
        try:
            yield
        finally:
            workers.on_wait = None
