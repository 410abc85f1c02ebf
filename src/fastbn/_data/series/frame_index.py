"""A frame's index, as the time and the series of its rows."""

from dataclasses import replace

from fastbn._data.cells import Cells
from fastbn._data.clock import Clock
from fastbn._data.labels import unused_name
from fastbn._runtime.wording import named


def clock_from_index(cells: Cells, clock: Clock) -> tuple[Cells, Clock]:
    """The levels that the clock needs become columns. An index of times serves if it names no other time.

    Beside that, one other level tells the series apart.
    """
    names = cells.variable_names()
    levels = [level for level in cells.index if level.name and level.name in (clock.time, clock.series)]
    times = [level for level in cells.index if level.holds_times and level not in levels]
    if clock.time is None and len(times) == 1:
        others = [level for level in cells.index if level is not times[0]]
        levels.append(replace(times[0], name=times[0].name or unused_name("time", names)))
        clock = replace(clock, time=levels[-1].name)
        if clock.series is None and len(others) == 1:
            levels.append(replace(others[0], name=others[0].name or unused_name("series", names)))
            clock = replace(clock, series=levels[-1].name)
    columns = (level.read().renamed(level.name) for level in levels if level.name not in names)
    rest = tuple(level for level in cells.index if level.name not in (clock.time, clock.series))
    return replace(cells, columns=(*cells.columns, *columns), index=rest), clock


def index_notes(cells: Cells) -> list[str]:
    left = [level.name for level in cells.index if level.name]
    return [f"Left out the frame's index, {named(left)}. Call reset_index() to use it."] if left else []
