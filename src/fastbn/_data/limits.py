"""The largest tables that are read."""

from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import memory_budget, size_text

MOST_COLUMNS = 100_000
MOST_STATES = 10_000
MOST_CELLS = 4_000_000_000
MOST_WEIGHT = 2_000_000_000
MOST_LAGS = 400  # over a year of days

EXACT_IN_FLOAT = 2**53  # whole numbers from here on are kept as texts
FEW_VALUES = 20  # numbers with no more different values are states; text with more may be an identifier
SMALL_BYTES = 50_000_000  # less than this is taken without asking what is free
_BYTES_PER_CELL = 8  # the parser's code, our own, and the state


def check_shape(origin: str, records: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise LimitError(f"{origin} has {columns:,} columns, but the limit is {MOST_COLUMNS:,}.")
    if records * columns > MOST_CELLS:
        raise LimitError(
            f"{origin} has {records:,} rows of {columns:,} columns, but the limit is {MOST_CELLS:,} cells."
        )
    check_memory(origin, _BYTES_PER_CELL * records * columns)


def check_memory(origin: str, size: int) -> None:
    if size > SMALL_BYTES and size > (budget := memory_budget()):
        raise LimitError(
            f"Reading {origin} needs {size_text(size)} of memory or more, but {size_text(budget)} can be "
            "spared. Use fewer rows or columns."
        )


def check_states(name: str, states: int, most: int) -> None:
    if states > most:
        raise LimitError(
            f'Column "{name}" has {states:,} states, but the limit is {most:,}. '
            "Leave it out with drop, or group its values."
        )
