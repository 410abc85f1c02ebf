"""The notes on a table: one for each rule that acted, however many columns it acted on.

Notes are stored with results, networks and pages, so whatever one quotes of a cell goes in an `aside`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from fastbn._data.numerals import number_text
from fastbn._runtime.wording import Discreet, aside, listed, quoted

_MOST_NAMED = 20
_MOST_ROUTINE = 8
# What may be a misreading.
_DOUBTS = {
    "strays": "Read as text, and not binned: {}. If a word among them means a gap, list it in na_values.",
    "mixed spellings": "Read as text, and not binned: {}, whose values are not all written in the same way.",
    "day or month": "In {}, day and month cannot be told apart: such a date is ambiguous, and was read "
    'with the day first. If the month is first, set dates to "mdy".',
    "thousands": "In {}, the mark could be a decimal mark or a thousands mark. "
    "If it was read wrongly, save the column as plain numbers.",
    "gap marks": "Took a mark that stands for no value as a gap, in {}. "
    "To keep it as a label, list the real gaps in na_values.",
    "gap words": "Took a text among many numbers or dates as a gap, in {}. "
    "If it is a value, correct it. To read the column as labels, list the real gaps in na_values.",
    "gap codes": "Took a number that stands for no value as a gap, in {}. "
    "To keep it as a value, list the real gaps in na_values.",
    "marks kept": "Kept a mark as a state in {}. If it means a gap, list it in na_values.",
    "unreadable": "Left out {}: its cells are not labels or numbers.",
    "identifier": "Left out {}: row numbers or mostly different values, like an identifier. "
    "To keep one, name it in columns.",
    "codes": "Took the numbers in {} as codes, each a label. To keep them as numbers, set continuous=True.",
    "infinite": "Binned {}, because a continuous variable must be finite. "
    "If infinity means a gap, list it in na_values.",
    "new states": "Added states that the network did not have: {}.",
    "own bins": "Kept the Dataset's own bins, which are not the network's, in {}.",
    "case kept": "Kept apart labels that differ only in case, which may carry meaning, in {}. "
    'To merge them, set case to "fold".',
    "case folded": 'Merged labels that differ only in case in {}. To keep them apart, set case to "keep".',
    "full stop": "Merged labels that differ only by a full stop in {}. "
    'To keep them apart, set case to "keep".',
}
_ROUTINE = {
    "index": "Left out {}: an index that was saved with the table.",
    "empty": "Left out {}: empty, or nothing but gaps.",
    "unnamed": "Named {}: the header has no name there.",
    "decimal comma": "Read decimal commas in {}.",
    "continuous": "Kept {} as numbers: continuous, and not binned.",
    "binned": "Binned {}. Change this with bins.",
    "supervised": "Binned {}, to predict the column of bins_for. "
    "One bin means that no cut tells anything of it.",
    "ordered": "Took the values of {} as categories, in order of value.",
    "same value": "Merged different spellings of one value in {}.",
    "gaps state": 'Gaps in {} are the state "(missing)". '
    'Set missing to "drop" to leave out their rows, or to "em" to estimate them.',
    "gaps numbers": "Gaps in {} are kept, and no row is lost. "
    'Set missing to "drop" to leave out their rows, or to "em" to estimate them.',
    "gaps em": "Gaps in {} are kept as unknown values, to be estimated by EM.",
    "constant": "Only one state in {}: a constant stays as a node with no edges.",
}


class Report:
    """Notes as they arise. They are read in another order: what may be a misreading comes first."""

    def __init__(self, doubts: Iterable[str] = (), routine: Iterable[str] = ()) -> None:
        self._doubts, self._routine = list(doubts), list(routine)
        self._columns: dict[str, list[str]] = defaultdict(list)
        self._endings: dict[str, str] = {}

    def doubt(self, note: str) -> None:
        self._doubts.append(note)

    def say(self, note: str) -> None:
        self._routine.append(note)

    def add(self, rule: str, column: str, ending: str = "") -> None:
        """Record that a rule acted on a column, as the note should show it. An `ending` is said once."""
        self._columns[rule].append(column)
        if ending:
            self._endings[rule] = f" {ending}"

    def add_example(self, rule: str, name: str, example: str) -> None:
        self.add(rule, with_example(name, example))

    def add_gap_codes(self, name: str, codes: Collection[float]) -> None:
        if codes:
            self.add("gap codes", f"{quoted(name)} ({', '.join(map(number_text, codes))})")

    def doubts(self) -> list[str]:
        return list(map(Discreet, [*self._doubts, *self._worded(_DOUBTS)]))

    def notes(self) -> list[str]:
        return [*self.doubts(), *map(Discreet, [*self._routine, *self._worded(_ROUTINE)])]

    def _worded(self, rules: dict[str, str]) -> list[str]:
        return [
            text.format(
                listed(
                    self._columns[rule], _MOST_ROUTINE if rule in ("ordered", "continuous") else _MOST_NAMED
                )
            )
            + self._endings.get(rule, "")
            for rule, text in rules.items()
            if rule in self._columns
        ]


def says_numbers_are_kept(note: str) -> bool:
    start, end = _ROUTINE["continuous"].split("{}")
    return note.startswith(start) and end in note


def with_example(name: str, example: str) -> str:
    """A column as a note shows it, with some of its cells."""
    return quoted(name) + aside(f" ({example})")


def starting(cell: str) -> str:
    """How a note shows which rows it is about."""
    return aside(f", from {quoted(cell)}")
