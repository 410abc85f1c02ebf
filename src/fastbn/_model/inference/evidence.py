"""What is known when one question is asked, and the forms in which the engines answer."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._runtime.wording import listed


@dataclass(eq=False)
class Evidence:
    """`seen` and `forced` hold a discrete variable's state, or a continuous one's number. None is in both.

    `samples` and `seed` serve an answer that is not exact. `notes` collects what the user should be told.
    `witnesses` gives the parent of each seen node that only stands for uncertain evidence.
    """

    seen: dict[str, Any] = field(default_factory=dict)
    forced: dict[str, Any] = field(default_factory=dict)
    samples: int | None = None
    seed: int = 0
    notes: list[str] = field(default_factory=list)
    witnesses: dict[str, str] = field(default_factory=dict)

    @property
    def known(self) -> dict[str, Any]:
        return {**self.seen, **self.forced}

    def seeing(self, seen: Mapping[str, Any]) -> Self:
        """With this in place of all that was seen. The notes are shared."""
        other = copy.copy(self)
        other.seen = dict(seen)
        return other

    def quiet(self) -> Self:
        """With notes of its own, for the steps of a question whose answer has its own standard error."""
        other = copy.copy(self)
        other.notes = []
        return other

    def text(self, model: Model, nodes: Iterable[str]) -> str:
        """What was seen of these nodes, and all that was set."""

        def shown(node: str, value: Any) -> str:
            if node in model.continuous:
                return f"{node} = {value:g}"
            return node if node in self.witnesses else f'{node} = "{model.codings[node].labels[value]}"'

        after = listed(shown(*item) for item in self.forced.items())
        seen = listed(shown(node, self.seen[node]) for node in nodes if node in self.seen)
        return f"{seen}, after setting {after}" if after else seen


class ImpossibleError(Exception):
    """The evidence has probability 0. The front door finds out which part of it is to blame."""


class Chances(NamedTuple):
    """With an axis for each target. Where they were sampled, `stderr` has each one's standard error."""

    probabilities: Floats
    stderr: Floats | None = None


class RowAnswers(NamedTuple):
    """All are by row. A log total is -inf if it is impossible; `effective` samples are inf if it is exact."""

    arrays: dict[str, NDArray[Any]]
    log_totals: Floats
    effective: Floats


class Expected(NamedTuple):
    """Each node's expected statistics, and the weighted log-likelihood of the known cells."""

    statistics: dict[str, Any]
    log_likelihood: float
    is_exact: bool
