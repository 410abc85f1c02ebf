"""How sure each edge is."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack

from fastbn._analysis.confidence.bootstrap import bootstrap_probabilities
from fastbn._analysis.confidence.consensus import consensus
from fastbn._analysis.confidence.posterior import posterior_probabilities
from fastbn._analysis.repeating import LearnOptions, split_options
from fastbn._data.dataset import Dataset
from fastbn._data.read import as_dataset
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._learning.learn import check_width
from fastbn._learning.outcome import option_notes
from fastbn._learning.settings import Settings
from fastbn._model.em import has_gaps
from fastbn._runtime.checks import one_of, whole_number
from fastbn._runtime.errors import InputError
from fastbn._runtime.jobs import cluster, has_joblib_backend
from fastbn._runtime.wording import counted, named
from fastbn._scores.definitions import Score

if TYPE_CHECKING:
    from fastbn._plots.network import Picture

_DEFAULT_SCORES = {"bootstrap": "bic", "posterior": "bdeu"}
_REPLICATES = 200
_MOST_REPLICATES = 1_000_000
_DECIDED = 0.8  # the share of a pair's probability from which its direction is shown as decided


@dataclass(frozen=True, repr=False)
class Confidence:
    """The probability of every edge. Get one from `edge_confidence`.

    Attributes:
        edges: (parent, child, probability) for each ordered pair above 0, the likeliest first.
        replicates: how many were used; None for the posterior.
    """

    variables: tuple[str, ...]
    edges: tuple[tuple[str, str, float], ...]
    method: str
    score_name: str
    replicates: int | None
    seconds: float = field(compare=False)
    notes: tuple[str, ...]
    _probabilities: Mapping[Edge, float] = field(compare=False)
    _constraints: Constraints = field(compare=False)
    _rows: float = field(compare=False)

    def probability(self, parent: str, child: str) -> float:
        """The probability of the edge in this direction. Add the two directions for that of the pair."""
        known = self._constraints.required._known
        return self._probabilities.get((known(parent), known(child)), 0.0)

    def consensus(self, threshold: float = 0.5) -> DAG:
        """The pairs whose two directions together are above `threshold`, or certain, each the likelier way.

        The DAG obeys the constraints. Where edges would form a cycle or exceed `max_parents`, the weakest
        is reversed, or left out if that is no better.
        """
        return consensus(self._probabilities, self._constraints, checked_threshold(threshold))

    def _picture(self, threshold: float = 0.5) -> "Picture":
        from fastbn._plots.network import Picture

        dag = self.consensus(threshold)
        widths = {(a, b): min(self.probability(a, b) + self.probability(b, a), 1.0) for a, b in dag.edges}
        undecided = [(min(e), max(e)) for e in dag.edges if self.probability(*e) < _DECIDED * widths[e]]
        return Picture(dag, undecided, widths)

    def _to_json(self, threshold: float) -> dict[str, Any]:
        return {
            "method": self.method,
            "edges": [{"parent": a, "child": b, "probability": p} for a, b, p in self.edges],
            "variables": self.variables,
            "rows": self._rows,
            "score_name": self.score_name,
            "replicates": self.replicates,
            "threshold": threshold,
            "consensus": self.consensus(threshold).edges,
            "seconds": self.seconds,
            "notes": self.notes,
        }

    def _headline(self, threshold: float = 0.5) -> str:
        how = (
            "exact posterior" if self.replicates is None else counted(self.replicates, "bootstrap replicate")
        )
        kept = counted(len(self.consensus(threshold).edges), "edge")
        title = Score(self.score_name).title
        return f"{title}, {how}; {kept} at a threshold of {threshold:g}; {self.seconds:.2f} s"

    def _repr_svg_(self) -> str | None:
        from fastbn._network.output import inline_svg

        return inline_svg(self._picture())

    def __repr__(self) -> str:
        return f"<Confidence: {self._headline()}>"


def edge_confidence(
    data: object,
    *,
    method: str = "bootstrap",
    replicates: int | None = None,
    score: str | None = None,
    scheduler: str | None = None,
    **options: Unpack[LearnOptions],
) -> Confidence:
    """The probability of every edge, by resampling the rows or by summing over all DAGs.

    Args:
        data: anything that `read_data` takes.
        method: "bootstrap" gives an edge's share of the networks that a short search learns from resampled
            rows; where its direction is not decided, it counts half each way. "posterior" gives its exact
            probability, under a uniform prior over the DAGs that the constraints allow. It takes up to 20
            variables.
        replicates: how many resamples the bootstrap takes: 200 unless given.
        score: "bic" for the bootstrap unless given. The posterior takes "bdeu", its default, or "k2".
        scheduler: the address of a Dask scheduler to run the replicates on. A back end chosen with
            `joblib.parallel_config` is used too. The result is the same.
        options: those of `learn`. At the `time_limit`, which is for the whole call, the bootstrap returns the
            replicates so far, and the posterior raises an error.
    """
    started = time.monotonic()
    one_of("method", method, _DEFAULT_SCORES)
    searching, reading = split_options(data, options, "method", "replicates", "score", "scheduler")
    score = _DEFAULT_SCORES[method] if score is None else score
    settings = Settings.checked(score=score, method="search", **searching)
    if method == "posterior":
        _check_for_posterior(settings.score, replicates=replicates, scheduler=scheduler)
    wanted = (
        _REPLICATES if replicates is None else whole_number("replicates", replicates, 1, _MOST_REPLICATES)
    )
    dataset = as_dataset(data, **reading)
    check_width(dataset)
    if has_gaps(dataset):
        raise InputError(
            'Edge confidence needs every cell, so it cannot use missing="em". Use "state" or "drop".'
        )
    constraints = settings.constraints(dataset.variables)
    notes = [*dataset.notes, *option_notes(settings)]
    if method == "posterior":
        found, done = posterior_probabilities(dataset, settings, constraints, started), None
        notes += _posterior_notes(dataset, settings)
    else:
        with cluster(scheduler):
            if has_joblib_backend() and searching.get("threads") is not None:
                notes.append(
                    "threads has no effect here: the cluster or joblib back end shares out the work."
                )
            found, done = bootstrap_probabilities(dataset, settings, constraints, wanted, started)
        if done < wanted:
            notes.append(
                f"The time limit of {settings.seconds:g} s allowed {done:,} of {wanted:,} replicates."
            )
    return Confidence(
        dataset.variables,
        tuple((*edge, found[edge]) for edge in sorted(found, key=lambda edge: (-found[edge], edge))),
        method,
        settings.score.name,
        done,
        time.monotonic() - started,
        tuple(notes),
        found,
        constraints,
        dataset.rows,
    )


def checked_threshold(threshold: object) -> float:
    if isinstance(threshold, Real) and not isinstance(threshold, bool) and 0 <= float(threshold) <= 1:
        return float(threshold)
    raise InputError(f"threshold must be a probability from 0 to 1, not {threshold!r}.")


def _check_for_posterior(score: Score, **bootstrap_options: object) -> None:
    if not score.definition.is_bayesian:
        raise InputError(
            f'The posterior needs a Bayesian score, "bdeu" or "k2", and {score.title} is not one. '
            'The method "bootstrap" takes any score.'
        )
    for name, value in bootstrap_options.items():
        if value is not None:
            raise InputError(
                f'The option {name} belongs to the method "bootstrap": the posterior draws no samples.'
            )


def _posterior_notes(data: Dataset, settings: Settings) -> list[str]:
    notes = ["seed has no effect on the posterior, which is exact."] if settings.seed else []
    if constants := [name for name, states in data.states.items() if len(states) == 1]:
        notes.append(
            f"The edges of {named(constants)} come from the prior alone: a constant says nothing of them."
        )
    return notes
