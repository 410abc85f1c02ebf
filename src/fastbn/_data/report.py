"""The notes on a table: one for each rule that acted, however many columns it acted on."""

from collections import defaultdict
from collections.abc import Iterable

from fastbn._runtime.wording import listed

_MOST_NAMED = 20
_MOST_ROUTINE = 8
_RULES = {
    "index": "Left out {}: an index that was saved with the table.",
    "empty": "Left out {}: empty, or nothing but gaps.",
    "identifier": "Left out {}: row numbers or mostly different values, like an identifier. "
    "To keep one, name it in columns.",
    "unnamed": "Named {}: the header has no name there.",
    "decimal comma": "Read decimal commas in {}.",
    "binned": "Binned {}. Change this with bins.",
    "ordered": "Took the values of {} as categories, in order of value.",
    "same value": "Merged different spellings of one value in {}.",
    "case folded": 'Merged labels that differ only in case in {}. To keep them apart, set case to "keep".',
    "case kept": "Kept apart labels that differ only in case, which may carry meaning, in {}. "
    'To merge them, set case to "fold".',
    "full stop": "Kept apart labels that differ only by a full stop in {}.",
    "gaps state": 'Gaps in {} are the state "(missing)". '
    'Set missing to "drop" to leave out their rows, or to "em" to estimate them.',
    "gaps em": "Gaps in {} are kept as unknown values, to be estimated by EM.",
    "constant": "Only one state in {}: a constant stays as a node with no edges.",
}


class Report:
    def __init__(self, notes: Iterable[str] = ()) -> None:
        self._notes = list(notes)
        self._columns: dict[str, list[str]] = defaultdict(list)

    def say(self, note: str) -> None:
        self._notes.append(note)

    def add(self, rule: str, column: str) -> None:
        """Record that a rule acted on a column, which is given as the note should show it."""
        self._columns[rule].append(column)

    def notes(self) -> list[str]:
        return self._notes + [
            text.format(listed(self._columns[rule], _MOST_ROUTINE if rule == "ordered" else _MOST_NAMED))
            for rule, text in _RULES.items()
            if rule in self._columns
        ]
