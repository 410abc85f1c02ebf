"""What `compare_scores` returns."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from fastbn._analysis.tabular import Tabular
from fastbn._graph.cpdag import Edge
from fastbn._learning.result import Result
from fastbn._plots.complexity import Series, draw_curve, save_curve
from fastbn._runtime.checks import one_of
from fastbn._runtime.files import PathLike
from fastbn._runtime.stored import State, Stored
from fastbn._runtime.wording import counted
from fastbn._scores.definitions import Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Curve = dict[str, dict[float, tuple[int, ...]]]

_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class ComparedScore(Stored):
    """One score's best network, and what it costs and buys.

    Attributes:
        score_name: the score.
        parameters: the free parameters of its network.
        result: what `learn` gives for the whole table.
        held_out_log_likelihood: per row, over the folds that were finished, or NaN if the time limit left
            none.
        by_fold: the same for each of those folds.
        query_cost: the total size of the tables that exact inference builds, for the discrete variables.

    Examples:
        >>> comparison = bn.compare_scores("examples/clinic.csv", folds=2, columns=["Flu", "Cough"])
        >>> comparison["bic"].parameters, comparison["bic"].optimal
        (5, True)
    """

    score_name: str
    parameters: int
    held_out_log_likelihood: float
    query_cost: int
    by_fold: tuple[float, ...] = field(repr=False)
    result: Result = field(repr=False)

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The (parent, child) pairs of the result."""
        return self.result.dag.edges

    @property
    def optimal(self) -> bool:
        """Whether the result is proved to be the best for its score."""
        return self.result.optimal

    @property
    def _title(self) -> str:
        return Score(self.score_name).title


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """Scores side by side on one table. `comparison["bic"]` is that score's entry in `scores`.

    Attributes:
        scores: a `ComparedScore` for each.
        folds: the number of folds.
        seconds: how long it took.
        notes: what was done to the table, and what to beware of.

    Examples:
        >>> comparison = bn.compare_scores("examples/clinic.csv", folds=2, columns=["Flu", "Cough"])
        >>> [entry.score_name for entry in comparison.scores], comparison.differences
        (['k2', 'bic'], {})
    """

    scores: tuple[ComparedScore, ...]
    folds: int
    seconds: float
    notes: tuple[str, ...]
    _rows: float
    _trace: Callable[[], Curve] = field(compare=False)
    _has_unfinished_networks: bool

    def _state(self) -> State:
        """The curve stands in for the rows that it is traced from."""
        state = {name: getattr(self, name) for name in ("scores", "folds", "seconds", "notes", "curve")}
        return state | {"rows": self._rows, "has_unfinished_networks": self._has_unfinished_networks}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        private = state.pop("rows"), state.pop("curve").copy, state.pop("has_unfinished_networks")
        return cls(state["scores"], state["folds"], state["seconds"], state["notes"], *private)

    def __getitem__(self, score: str) -> ComparedScore:
        by_name = {entry.score_name: entry for entry in self.scores}
        return by_name[one_of("compared score", Score.named(score).name, by_name)]

    __iter__ = None  # or Python would iterate through __getitem__

    @property
    def differences(self) -> dict[Edge, dict[str, str | None]]:
        """The pairs, each in the order of its names, that the networks join differently.

        Each score gives "->", "<-", "--" for a direction that is not decided, or None for no edge.
        """
        marks = {entry.score_name: _marks(entry.result) for entry in self.scores}
        pairs = sorted({pair for own in marks.values() for pair in own})
        rows = {pair: {name: own.get(pair) for name, own in marks.items()} for pair in pairs}
        return {pair: row for pair, row in rows.items() if len(set(row.values())) > 1}

    @property
    def reading(self) -> str:
        """The comparison in one line: the score that predicts best, against the simplest."""
        finished = len(self.scores[0].by_fold)
        if finished == self.folds:
            return self._ranking()
        folds = f"The time limit allowed {finished:,} of {self.folds:,} folds"
        return (
            f"{folds}, too few to rank the scores."
            if finished < 2
            else f"{folds}. On those, {self._ranking()}"
        )

    def _ranking(self) -> str:
        best = max(self.scores, key=lambda entry: (entry.held_out_log_likelihood, -entry.parameters))
        others = [entry for entry in self.scores if entry is not best]
        if not others:
            return (
                f"{best._title} has {counted(best.parameters, 'parameter')}, and a held-out log-likelihood "
                f"of {best.held_out_log_likelihood:.4f} per row."
            )
        rival = min(others, key=lambda entry: (entry.parameters, -entry.held_out_log_likelihood))
        gain = best.held_out_log_likelihood - rival.held_out_log_likelihood
        paired = [ours - theirs for ours, theirs in zip(best.by_fold, rival.by_fold, strict=True)]
        error = statistics.stdev(paired) / math.sqrt(len(paired))
        margin = f"{gain:.4f} ± {error:.4f} per held-out row"
        if gain <= max(_STANDARD_ERRORS * error, 1e-9):
            first, second = sorted([best, rival], key=lambda entry: entry.parameters)
            lead = f" ({best._title} leads by {margin})" if gain > 1e-9 else ""
            verdict = f"{first._title} and {second._title} predict about equally well{lead}"
            size = f"and {first._title} is simpler"
        else:
            first, second = best, rival
            verdict = f"{best._title} predicts better than {rival._title}, by {margin}"
            size = "and is simpler" if best.parameters < rival.parameters else "but is larger"
        if self._has_unfinished_networks:
            return f"{verdict}. The time limit leaves the networks' sizes in doubt."
        own = counted(first.parameters, "parameter")
        if first.parameters == second.parameters:
            return f"{verdict}, with {own} each."
        return f"{verdict}, {size}: {own} against {second.parameters:,}."

    @cached_property
    def curve(self) -> Curve:
        """By score and sample size, the free parameters learned from each subsample. Made on first use."""
        return self._trace()

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw `curve` on `ax`, or on a new figure, and return the Axes.

        Args:
            ax: the matplotlib Axes to draw on.

        Examples:
            >>> comparison = bn.compare_scores("examples/clinic.csv", folds=2, columns=["Flu", "Cough"])
            >>> from matplotlib.figure import Figure
            >>> len(comparison.plot(ax=Figure().add_subplot()).lines)
            2
        """
        return draw_curve(self._series, ax)

    def _save_plot(self, path: PathLike) -> None:
        save_curve(self._series(), path)

    def _series(self) -> list[Series]:
        return [
            Series(entry._title, entry.held_out_log_likelihood, self.curve[entry.score_name])
            for entry in self.scores
        ]

    def _columns(self) -> dict[str, list[Any]]:
        names = ("score_name", "parameters", "held_out_log_likelihood", "query_cost", "optimal")
        return {name: [getattr(entry, name) for entry in self.scores] for name in names}

    def _to_json(self) -> dict[str, Any]:
        own = (
            "score_name",
            "edges",
            "parameters",
            "optimal",
            "held_out_log_likelihood",
            "query_cost",
            "by_fold",
        )
        return {
            "scores": [
                {name: getattr(entry, name) for name in own}
                | {"score": entry.result.score, "undecided": entry.result.undecided}
                | ({} if entry.by_fold else {"held_out_log_likelihood": None})
                for entry in self.scores
            ],
            "differences": [{"pair": pair, "edges": marks} for pair, marks in self.differences.items()],
            "reading": self.reading,
            "variables": self.scores[0].result.dag.nodes,
            "rows": self._rows,
            "folds": self.folds,
            "seconds": self.seconds,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Comparison: {self.reading}>"


def _marks(result: Result) -> dict[Edge, str]:
    marks = {(min(a, b), max(a, b)): "->" if a < b else "<-" for a, b in result.dag.edges}
    return marks | dict.fromkeys(result.undecided, "--")
