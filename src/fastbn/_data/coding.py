"""How one variable's cells become state numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

GAP_LABEL = "(missing)"
GAP = 65535  # the code of a cell whose state is unknown


@dataclass(frozen=True)
class Coding:
    """A variable's labels in order, and the rule that takes a raw value to one of them."""

    labels: tuple[str, ...]

    @classmethod
    def of_labels(cls, labels: Iterable[str]) -> "Coding":
        """The coding of a variable known only by its labels, as in another tool's network file."""
        return cls(tuple(labels))

    @property
    def gap_state(self) -> int | None:
        """The position of `(missing)` among the labels, if it is one."""
        return self.labels.index(GAP_LABEL) if GAP_LABEL in self.labels else None

    def code(self, value: object) -> int | None:
        """The state of one raw value, coded as the cells were; None if there is no such state."""
        return self.labels.index(str(value)) if str(value) in self.labels else None

    def to_json(self) -> dict[str, Any]:
        return {"labels": list(self.labels)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Coding":
        return cls(tuple(stored["labels"]))
