"""What `effect` gives, and how it reads."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fastbn._analysis.tabular import Tabular
from fastbn._plots.intervals import Intervals, draw_intervals, save_intervals
from fastbn._runtime.files import PathLike
from fastbn._runtime.wording import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LITTLE_OVERLAP = 0.5  # below it, the sentence starts with that
_IN_A_ROW = ("level", "no_path", "undecided", "replicates", "overlap", "robustness")


@dataclass(frozen=True, repr=False)
class Effect(Tabular):
    """The change in an outcome when its cause is set to one value in place of another. See `effect`.

    `print` gives it as a sentence, with its groups and its checks.

    Attributes:
        cause: the variable that is set.
        outcome: the variable that changes.
        values: the two settings of the cause, as labels or numbers. The first is the baseline.
        label: the state of the outcome whose probability changes; None where it is the mean that does.
        estimate: the change, averaged over the rows. With the structure learned, the replicates' median.
        interval: (low, high). It always holds the estimate.
        level: how often such an interval holds the true effect.
        no_path: the share of the replicates whose DAG has no directed path from cause to outcome.
        undecided: the share of them in which the answer hung on an edge whose direction is not decided.
        replicates: how many were used.
        samples: for each, a draw from the estimate's sampling distribution under that replicate's DAG.
        seconds: how long it took.
        notes: what was done to the table, and what to beware of.
        adjusted_for: the variables that were held fixed; with the structure learned, in most replicates.
        overlap: the share of the rows for which both values of the cause are plausible.
        robustness: the share of the remaining variance, of both the cause and the outcome, that a hidden
            cause must explain to bring the estimate to 0.
        by: the variable that makes the groups, if any.
        groups: the effect among the rows with each of its labels or bins.

    Examples:
        >>> found = bn.effect("examples/clinic.csv", "Flu", "Cough", values=("no", "yes"), label="mild",
        ...                   adjust_for=["Smoker"])
        >>> found.interval[0] < found.estimate < found.interval[1], found.adjusted_for, found.overlap
        (True, ('Smoker',), 1.0)
    """

    cause: str
    outcome: str
    values: tuple[str | float, str | float]
    label: str | None
    estimate: float
    interval: tuple[float, float]
    level: float
    no_path: float
    undecided: float
    replicates: int
    samples: tuple[float, ...]
    seconds: float = field(compare=False)
    notes: tuple[str, ...]
    adjusted_for: tuple[str, ...]
    overlap: float
    robustness: float
    by: str | None
    groups: Mapping[str, "Effect"] = field(hash=False)

    def _columns(self) -> dict[str, list[Any]]:
        """A row for each group, if there are any."""
        rows = [{"by": self.by, "group": label, **own._row()} for label, own in self.groups.items()]
        rows = rows or [self._row()]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def _row(self) -> dict[str, Any]:
        row = {"cause": self.cause, "from": self.values[0], "to": self.values[1], "outcome": self.outcome}
        size = {"estimate": self.estimate, "low": self.interval[0], "high": self.interval[1]}
        checks = {name: getattr(self, name) for name in _IN_A_ROW}
        return {**row, "label": self.label, **size, **checks, "adjusted_for": ", ".join(self.adjusted_for)}

    def _to_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "samples"}
        return own | {"groups": {label: group._to_json() for label, group in self.groups.items()}}

    def _draw(self, ax: "Axes | None") -> "Axes":
        return draw_intervals(self._intervals(), ax)

    def _save_picture(self, path: PathLike) -> None:
        save_intervals(self._intervals(), path)

    def _intervals(self) -> Intervals:
        rows = [("All rows", self), *((f"{self.by} = {label}", own) for label, own in self.groups.items())]
        setting, what = self._words()
        return Intervals(
            f"Setting {setting}",
            f"Change in {what}, with a {100 * self.level:g}% interval",
            [(name + own._warning(" ({})"), own.estimate, *own.interval) for name, own in rows],
        )

    def _words(self) -> tuple[str, str]:
        before, after = (value if isinstance(value, str) else f"{value:g}" for value in self.values)
        what = f"the mean of {self.outcome}" if self.label is None else f"P({self.outcome} = {self.label})"
        return f"{self.cause} to {after} in place of {before}", what

    def _warning(self, frame: str) -> str:
        if not self.overlap < _LITTLE_OVERLAP:
            return ""
        return frame.format(f"{'little' if self.overlap else 'no'} overlap")

    def _size(self) -> str:
        """To the third digit of the interval's width."""
        low, high = self.interval
        places = 2 - math.floor(math.log10(high - low)) if high > low else 99
        form = f",.{max(places, 0)}f" if -9 < places < 8 else ".3g"
        return f"{self.estimate:+{form}} ({100 * self.level:g}% interval {low:{form}} to {high:{form}})"

    def _headline(self) -> str:
        setting, what = self._words()
        start = self._warning("There is {}, so this rests on the model and not on rows: setting") or "Setting"
        return f"{start} {setting} changes {what} by {self._size()}"

    def __str__(self) -> str:
        held = f", adjusted for {listed(self.adjusted_for)}" if self.adjusted_for else ""
        lines = [f"{self._headline()}{held}."]
        lines += [
            f"  {self.by} = {name}: {own._size()}{own._warning(', {}')}" for name, own in self.groups.items()
        ]
        if self.robustness > 0:
            lines.append(
                f"Both values are plausible for {self.overlap:.0%} of the rows. To bring the estimate to 0, "
                f"a hidden cause must explain {self.robustness:.1%} of the remaining variance of cause and "
                "outcome."
            )
        return "\n".join(lines)

    def __repr__(self) -> str:
        shares = {"no path in": self.no_path, "hangs on undecided edges in": self.undecided}
        doubts = "".join(f"; {words} {share:.0%}" for words, share in shares.items() if share >= 0.005)
        return f"<Effect: {self._headline()}{doubts}>"
