"""How much setting one variable changes another, and how sure that is."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, Unpack

import numpy as np

from fastbn._analysis.bootstrap import REPLICATES, Bootstrap, checked_replicates
from fastbn._analysis.effects.contrast import Contrast
from fastbn._analysis.relearning import relearn
from fastbn._analysis.repeating import LearnOptions, learnable, split_options
from fastbn._analysis.resampling import Resample
from fastbn._analysis.tabular import Tabular
from fastbn._data.coded import CodedTable
from fastbn._data.read import as_dataset, read_nodes
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge, equivalence_class
from fastbn._graph.dag import DAG, checked_dag
from fastbn._graph.members import deciding_edges, random_member
from fastbn._learning.learn import learn
from fastbn._learning.outcome import option_notes
from fastbn._learning.result import known_of
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import InputError
from fastbn._runtime.guard import guarded
from fastbn._runtime.options import options_of
from fastbn._runtime.wording import counted, listed
from fastbn._runtime.workers import Workers

_OPTIONS_WITH_A_DAG = ("seed", "threads", "time_limit", "memory_limit", "progress")
_SAMPLES = 10_000  # in a replicate whose answer needs sampling: their error is small beside the resample's
_NOTABLE_SHARE = 0.025  # of the replicates: fewer leave a 95% interval much as it is


@dataclass(frozen=True, repr=False)
class Effect(Tabular):
    """The change in an outcome when its cause is set to one value in place of another. See `effect`.

    Attributes:
        cause: the variable that is set.
        outcome: the variable that changes.
        values: the two settings of the cause, as labels or numbers. The first is the baseline.
        label: the state of the outcome whose probability changes; None where it is the mean that does.
        estimate: from the given DAG, or else the mean of the replicates.
        interval: (low, high), the percentiles of the replicates that hold the middle `level` of them.
        level: the share of the replicates that the interval holds.
        no_path: the share of the replicates with no directed path from cause to outcome. They count as 0.
        undecided: the share of them in which the answer hung on an edge whose direction is not decided.
        replicates: how many were used.
        samples: each one's effect.
        seconds: how long it took.
        notes: what was done to the table, and what to beware of.

    Examples:
        >>> dag = "[Flu][Cough|Flu]"
        >>> found = bn.effect("examples/clinic.csv", "Flu", "Cough", values=("no", "yes"), label="mild",
        ...                   dag=dag, replicates=20)
        >>> found.interval[0] < found.estimate < found.interval[1], found.no_path
        (True, 0.0)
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

    def _columns(self) -> dict[str, list[Any]]:
        row = {"cause": self.cause, "from": self.values[0], "to": self.values[1], "outcome": self.outcome}
        size = {"estimate": self.estimate, "low": self.interval[0], "high": self.interval[1]}
        doubts = {name: getattr(self, name) for name in ("level", "no_path", "undecided", "replicates")}
        return {name: [value] for name, value in {**row, "label": self.label, **size, **doubts}.items()}

    def _to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "samples"}

    def _headline(self) -> str:
        before, after = (value if isinstance(value, str) else f"{value:g}" for value in self.values)
        what = f"the mean of {self.outcome}" if self.label is None else f"P({self.outcome} = {self.label})"
        return (
            f"Setting {self.cause} to {after} in place of {before} changes {what} by {self.estimate:+.3g} "
            f"({100 * self.level:g}% interval {self.interval[0]:.3g} to {self.interval[1]:.3g})"
        )

    def __repr__(self) -> str:
        shares = {"no path in": self.no_path, "hangs on undecided edges in": self.undecided}
        doubts = "".join(f"; {words} {share:.0%}" for words, share in shares.items() if share >= 0.005)
        return f"<Effect: {self._headline()}{doubts}>"


class _Replicate(NamedTuple):
    size: float
    has_path: bool
    deciding: Sequence[Edge]


@options_of(learn)
@guarded
def effect(
    data: object,
    cause: str,
    outcome: str,
    *,
    values: Sequence[object] | None = None,
    label: object = None,
    dag: DAG | str | None = None,
    replicates: int = REPLICATES,
    level: float = 0.95,
    score: str | None = None,
    method: str | None = None,
    scheduler: str | None = None,
    **options: Unpack[LearnOptions],
) -> Effect:
    """How much setting `cause` changes `outcome`, with an interval from resampled rows.

    With no `dag`, each resample learns its own network, and draws the directions that it leaves undecided. So
    the interval includes the doubt about the structure. The answer assumes no hidden common cause.

    Args:
        data: anything that `read_data` takes.
        cause: the variable that is set.
        outcome: the variable that is measured.
        values: the two settings (a, b). The effect is the outcome under b, less that under a.
        label: for a discrete outcome, the state whose probability is measured. A continuous one has its mean.
        dag: a DAG, model string, Network or Result to take as true. Options of the search are then refused.
        replicates: how many resamples. At the `time_limit`, which is for the whole call, fewer are used.
        level: the share of the replicates that the interval holds.
        score: as in `learn`; "ebic" unless given.
        method: each replicate has a short search, unless this is "exact" or "exhaustive".
        scheduler: the address of a Dask scheduler to run the replicates on, as in `edge_confidence`.

    Examples:
        >>> bn.effect("examples/clinic.csv", "Flu", "Cough", values=("no", "yes"), label="mild",
        ...           columns=["Flu", "Cough"], tiers=["Flu", "Cough"], replicates=10)
        <Effect: Setting Flu to yes in place of no changes P(Cough = mild) by +0... (95% interval ...)>
    """
    started = time.monotonic()
    searching, reading = split_options(data, {**options, "score": score, "method": method})
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    is_short = method in (None, "auto")
    settings = Settings.checked(**{**searching, "method": "search" if is_short else method})
    bootstrap = Bootstrap(
        settings, started, checked_replicates(replicates), scheduler, "threads" in searching
    )
    if dag is None:
        dataset = _without_lags(settings.score.readable(as_dataset(data, **reading)))
        contrast = Contrast.checked(dataset, cause, outcome, values, label)
        measure, estimate = partial(_learned, contrast, learnable(dataset, settings)), None
    else:
        structure = checked_dag(dag, "effect")
        if unused := [name for name in searching if name not in _OPTIONS_WITH_A_DAG]:
            raise InputError(f"{unused[0]} belongs to the search for a DAG. Leave out it, or dag.")
        ends = structure._known(cause), structure._known(outcome)
        dataset = _without_lags(read_nodes(data, structure.nodes, reading, known_of(dag)))
        contrast = Contrast.checked(dataset, *ends, values, label)
        measure = partial(_given, contrast, structure, deciding_edges(structure, _undecided(dag), *ends))
        with Workers(settings.threads, started + settings.seconds, settings.memory) as workers:
            size = partial(contrast.size, structure, dataset, workers, settings.seed)
            estimate = workers.run(size) if contrast.has_path(structure) else 0.0

    found: list[_Replicate] = []
    done, notes = bootstrap.run(dataset, measure, found.append)
    sizes = [replicate.size for replicate in found]
    # The k-th of B sorted replicates stands for the quantile k / (B + 1).
    low, high = np.quantile(sizes, [(1 - level) / 2, (1 + level) / 2], method="weibull").tolist()
    if (needed := round(2 / (1 - level)) - 1) > done:
        notes.append(
            f"An interval at this level needs {needed:,} replicates or more: this one is too narrow."
        )
    states = dataset.states
    first, second = (
        states[contrast.cause][int(v)] if contrast.cause in states else v for v in contrast.settings
    )
    return Effect(
        contrast.cause,
        contrast.outcome,
        (first, second),
        None if contrast.state is None else states[contrast.outcome][contrast.state],
        float(np.mean(sizes)) if estimate is None else estimate,
        (low, high),
        float(level),
        sum(not replicate.has_path for replicate in found) / done,
        sum(bool(replicate.deciding) for replicate in found) / done,
        done,
        tuple(sizes),
        time.monotonic() - started,
        (*dataset.notes, *option_notes(settings), *notes, *_doubts(contrast, found, dataset, dag is None)),
    )


def _learned(
    contrast: Contrast,
    constraints: Constraints,
    rows: Resample,
    settings: Settings,
    workers: Workers,
    random: np.random.Generator,
) -> _Replicate:
    dag = relearn(rows.drawn, settings, constraints, workers, random)
    undecided = equivalence_class(dag, constraints.fixes).undirected
    deciding = deciding_edges(dag, undecided, contrast.cause, contrast.outcome)
    return _given(contrast, random_member(dag, undecided, random), deciding, rows, settings, workers, random)


def _given(
    contrast: Contrast,
    dag: DAG,
    deciding: Sequence[Edge],
    rows: Resample,
    settings: Settings,
    workers: Workers,
    random: np.random.Generator,
) -> _Replicate:
    if workers.stopped or not contrast.has_path(dag):
        return _Replicate(0.0, False, deciding)
    return _Replicate(
        contrast.size(dag, rows.refilled, workers, int(random.integers(2**63)), _SAMPLES), True, deciding
    )


def _undecided(given: object) -> Sequence[Edge]:
    """What a Result or a learned Network says of its edges. Those of a bare DAG are the user's word."""
    return getattr(getattr(given, "_model", given), "undecided", None) or ()


def _without_lags(data: CodedTable) -> CodedTable:
    if data.lagged:
        raise InputError(
            "effect does not take lags: the network of one step leaves out how earlier steps are related. "
            "Learn the network, then use network.unroll(steps).query(..., do=...), or network.forecast."
        )
    return data


def _doubts(contrast: Contrast, found: Sequence[_Replicate], data: CodedTable, is_learned: bool) -> list[str]:
    def where(count: int) -> str:
        return f"In {count:,} of {counted(len(found), 'replicate')}" if is_learned else "In this DAG"

    cause, outcome, notes = contrast.cause, contrast.outcome, []
    if pathless := sum(not replicate.has_path for replicate in found):
        notes.append(f"{where(pathless)}, no path leads from {cause} to {outcome}, so the effect there is 0.")
    hanging = [replicate.deciding for replicate in found if replicate.deciding]
    if len(hanging) >= _NOTABLE_SHARE * len(found):
        edges: Mapping[Edge, int] = dict(Counter(edge for own in hanging for edge in own).most_common())
        drawn = "Their directions were drawn at random. " if is_learned else ""
        notes.append(
            f"{where(len(hanging))}, the answer hangs on undecided edges "
            f"({listed((f'{a} -- {b}' for a, b in edges), 3)}). {drawn}"
            "Decide them with tiers, required edges or interventions."
        )
    if contrast.state is not None and cause in data.continuous:
        cuts = data.codings[cause].cuts or ()
        if len(set(np.searchsorted(cuts, contrast.settings).tolist())) == 1:
            notes.append(
                f"Both values lie in one bin of {cause}, and a discrete child sees only its bins, so any "
                "direct effect is missed. Give values that are further apart."
            )
    assumed = "" if is_learned else "that the DAG is right, and "
    return [*notes, f"This assumes {assumed}that no hidden common cause acts on the variables."]
