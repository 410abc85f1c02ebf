"""What a picture of a network shows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._model.model import Model
from fastbn._model.questions.answers import Answer
from fastbn._plots.dependence import Dependence


@dataclass(frozen=True)
class Finding:
    """`kind` is "observed", "set" or "uncertain". `value` is a label or a number, and None if uncertain."""

    kind: str
    value: str | float | None


@dataclass(frozen=True)
class Picture:
    """`undecided` holds name-sorted pairs whose direction is not decided.

    `widths` gives (parent, child) edges a confidence from 0 to 1, which is shown as line width. The fields
    after `tiers` hold the checked options of `plot`.
    """

    dag: DAG
    undecided: Collection[Edge]
    widths: Mapping[Edge, float] | None = None
    continuous: Collection[str] = ()
    tiers: Sequence[Sequence[str]] = ()
    answers: Mapping[str, Answer] = field(default_factory=dict)
    findings: Mapping[str, Finding] = field(default_factory=dict)
    highlight: Collection[str | Edge] = ()
    labels: Mapping[Edge, str] = field(default_factory=dict)
    around: Sequence[str] = ()
    depth: int = 1
    summary: bool = False
    marks: Mapping[Edge, str] = field(
        default_factory=dict
    )  # of a PAG, such as "o->", read from parent to child
    curves: Dependence | None = None

    @classmethod
    def of(cls, model: Model) -> "Picture":
        undecided = model.dag.cpdag().undirected if model.undecided is None else model.undecided
        return cls(model.dag, undecided, None, tuple(model.continuous), stored_tiers(model.learned))


def stored_tiers(learned: Mapping[str, Any]) -> list[list[str]]:
    """The tiers in a record of how a network was learned. A file's record may hold any JSON."""
    match learned:
        case {"constraints": {"tiers": [*tiers]}} if all(isinstance(tier, list) for tier in tiers):
            return [list(map(str, tier)) for tier in tiers]
    return []
