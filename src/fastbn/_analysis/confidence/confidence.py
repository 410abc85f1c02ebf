"""How sure each edge is."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, Unpack

from fastbn._analysis.bootstrap import REPLICATES, Bootstrap, checked_replicates
from fastbn._analysis.confidence.consensus import consensus
from fastbn._analysis.confidence.frequencies import edge_frequencies
from fastbn._analysis.confidence.posterior import posterior_probabilities
from fastbn._analysis.repeating import LearnOptions, learnable, split_options
from fastbn._analysis.tabular import Tabular
from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.read import as_dataset
from fastbn._data.series.terms import is_term
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._learning.learn import learn
from fastbn._learning.outcome import option_notes
from fastbn._learning.settings import Settings
from fastbn._runtime.checks import one_of
from fastbn._runtime.errors import InputError
from fastbn._runtime.guard import guarded
from fastbn._runtime.options import options_of
from fastbn._runtime.stored import State
from fastbn._runtime.wording import counted, named
from fastbn._scores.definitions import Score

if TYPE_CHECKING:
    from fastbn._plots.network import Picture

_METHODS = ("bootstrap", "posterior")
_PRIORS = ("sparse", "uniform")
_DECIDED = 0.8  # the share of a pair's probability from which its direction is shown as decided


@dataclass(frozen=True, repr=False)
class Confidence(Tabular):
    """The probability of every edge. Get one from `edge_confidence`.

    Attributes:
        edges: (parent, child, probability) for each ordered pair above 0, the likeliest first.
        variables: the names of the nodes.
        method: "bootstrap" or "posterior".
        score_name: the score that was used.
        replicates: how many were used; None for the posterior.
        prior: "sparse" or "uniform"; None for the bootstrap.
        seconds: how long it took.
        notes: what was done to the table, and what to beware of.

    Examples:
        >>> confidence = bn.edge_confidence("examples/clinic.csv", method="posterior")
        >>> list(confidence.to_pandas().columns)
        ['parent', 'child', 'probability', 'pair']
    """

    variables: tuple[str, ...]
    edges: tuple[tuple[str, str, float], ...]
    method: str
    score_name: str
    replicates: int | None
    prior: str | None
    seconds: float = field(compare=False)
    notes: tuple[str, ...]
    _constraints: Constraints = field(compare=False)
    _rows: float = field(compare=False)
    _continuous: tuple[str, ...] = field(compare=False)

    def _state(self) -> State:
        state = {name.lstrip("_"): value for name, value in super()._state().items()}
        return state | {
            "constraints": {own.name: getattr(self._constraints, own.name) for own in fields(Constraints)}
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        private = {"_rows": state.pop("rows"), "_continuous": state.pop("continuous")}
        return cls(_constraints=Constraints(**state.pop("constraints")), **private, **state)

    @cached_property
    def _probabilities(self) -> Mapping[Edge, float]:
        return {(parent, child): probability for parent, child, probability in self.edges}

    def probability(self, parent: str, child: str) -> float:
        """The probability of the edge in this direction. Add the two directions for that of the pair.

        Args:
            parent: where the edge starts.
            child: where it ends.

        Examples:
            >>> confidence = bn.edge_confidence("examples/clinic.csv", method="posterior")
            >>> confidence.probability("Flu", "Cough") > 0.9
            True
        """
        known = self._constraints.required._known
        return self._probabilities.get((known(parent), known(child)), 0.0)

    def consensus(self, threshold: float = 0.5) -> DAG:
        """The pairs whose two directions together are above `threshold`, or certain, each the likelier way.

        The DAG obeys the constraints. Where edges would form a cycle or exceed `max_parents`, the weakest
        is reversed, or left out if that is no better.

        Args:
            threshold: a probability.

        Examples:
            >>> confidence = bn.edge_confidence("examples/clinic.csv", method="posterior")
            >>> ("Flu", "Cough") in confidence.consensus(0.9).edges
            True
        """
        dag = consensus(self._probabilities, self._constraints, checked_threshold(threshold))
        idle = {node for node in self._constraints.roots if is_term(node) and not dag.children(node)}
        return DAG(dag.edges, [node for node in dag.nodes if node not in idle]) if idle else dag

    def _picture(self, threshold: float = 0.5) -> "Picture":
        from fastbn._plots.network import Picture

        dag = self.consensus(threshold)
        widths = {(a, b): min(self.probability(a, b) + self.probability(b, a), 1.0) for a, b in dag.edges}
        undecided = [(min(e), max(e)) for e in dag.edges if self.probability(*e) < _DECIDED * widths[e]]
        tier = self._constraints.tier
        tiers = [[name for name in tier if tier[name] == place] for place in sorted(set(tier.values()))]
        return Picture(dag, undecided, widths, continuous=self._continuous, tiers=tiers)

    def _columns(self) -> dict[str, list[Any]]:
        """`pair` is the probability of an edge between the two, either way."""
        names = ("parent", "child", "probability")
        columns = {name: [edge[place] for edge in self.edges] for place, name in enumerate(names)}
        return columns | {"pair": [min(p + self.probability(b, a), 1.0) for a, b, p in self.edges]}

    def _to_json(self, threshold: float) -> dict[str, Any]:
        return {
            "method": self.method,
            "edges": [{"parent": a, "child": b, "probability": p} for a, b, p in self.edges],
            "variables": self.variables,
            "rows": self._rows,
            "score_name": self.score_name,
            "replicates": self.replicates,
            "prior": self.prior,
            "threshold": threshold,
            "consensus": self.consensus(threshold).edges,
            "seconds": self.seconds,
            "notes": self.notes,
        }

    def _headline(self, threshold: float = 0.5) -> str:
        how = (
            f"exact posterior, {self.prior} prior"
            if self.replicates is None
            else counted(self.replicates, "bootstrap replicate")
        )
        kept = counted(len(self.consensus(threshold).edges), "edge")
        title = Score(self.score_name).title
        return f"{title}, {how}; {kept} at a threshold of {threshold:g}; {self.seconds:.2f} s"

    def _repr_svg_(self) -> str | None:
        from fastbn._network.output import inline_svg

        return inline_svg(self._picture())

    def __repr__(self) -> str:
        return f"<Confidence: {self._headline()}>"


@options_of(learn)
@guarded
def edge_confidence(
    data: object,
    *,
    method: str = "bootstrap",
    replicates: int | None = None,
    score: str | None = None,
    prior: str = "sparse",
    scheduler: str | None = None,
    **options: Unpack[LearnOptions],
) -> Confidence:
    """The probability of every edge, by resampling the rows or by summing over all DAGs.

    A `time_limit` is for the whole call. The bootstrap then gives the replicates so far, and the posterior
    an error.

    Args:
        data: anything that `read_data` takes.
        method: "bootstrap" gives an edge's share of the networks that a short search learns from random
            subsamples of 62% of the rows; where its direction is not decided, it counts half each way.
            "posterior" gives its exact probability among the DAGs that the constraints allow. It takes up to
            20 variables.
        replicates: how many resamples the bootstrap takes: 200 unless given.
        score: "ebic" for the bootstrap unless given. For labels the posterior takes "bdeu", its default,
            or "k2". With numbers it takes "bic", its default there, or "bge" if all are continuous.
        prior: of the posterior. Under "sparse", each edge divides a DAG's weight by the number of nodes.
            Under "uniform", all DAGs are equally likely.
        scheduler: the address of a Dask scheduler to run the replicates on. A back end chosen with
            `joblib.parallel_config` is used too. The result is the same.

    Examples:
        >>> bn.edge_confidence("examples/clinic.csv", replicates=10)
        <Confidence: EBIC, 10 bootstrap replicates; ... edges at a threshold of 0.5; ... s>
    """
    started = time.monotonic()
    is_exact = one_of("method", method, _METHODS) == "posterior"
    searching, reading = split_options(data, options)
    usual = "bic" if is_exact else "ebic"
    settings = Settings.checked(score=usual if score is None else score, method="search", **searching)
    one_of("prior", prior, _PRIORS)
    if is_exact:
        _check_for_posterior(replicates=replicates, scheduler=scheduler)
    elif prior != "sparse":
        raise InputError(
            'The option prior belongs to the method "posterior". For a bootstrap that charges nothing for '
            'an edge, use score="bic".'
        )
    wanted = REPLICATES if replicates is None else checked_replicates(replicates)
    dataset = settings.score.readable(as_dataset(data, **reading))
    if is_exact:
        if score is None and not dataset.continuous:
            settings = Settings.checked(score="bdeu", method="search", **searching)
        _check_table_for_posterior(dataset, settings.score)
    constraints = learnable(dataset, settings)
    if is_exact:
        found, done = posterior_probabilities(dataset, settings, constraints, prior, started), None
        notes = _posterior_notes(dataset, settings)
    else:
        bootstrap = Bootstrap(settings, started, wanted, scheduler, "threads" in searching)
        found, done, notes = edge_frequencies(dataset, constraints, bootstrap)
    return Confidence(
        dataset.variables,
        tuple((*edge, found[edge]) for edge in sorted(found, key=lambda edge: (-found[edge], edge))),
        method,
        settings.score.name,
        done,
        prior if is_exact else None,
        time.monotonic() - started,
        (*dataset.notes, *option_notes(settings), *notes),
        constraints,
        dataset.rows,
        dataset.continuous,
    )


def checked_threshold(threshold: object) -> float:
    if isinstance(threshold, Real) and not isinstance(threshold, bool) and 0 <= float(threshold) <= 1:
        return float(threshold)
    raise InputError(f"threshold must be a probability from 0 to 1, not {threshold!r}.")


def _check_for_posterior(**bootstrap_options: object) -> None:
    for name, value in bootstrap_options.items():
        if value is not None:
            raise InputError(
                f'The option {name} belongs to the method "bootstrap": the posterior draws no samples.'
            )


def _check_table_for_posterior(data: CodedTable, score: Score) -> None:
    if has_gaps(data):
        raise InputError(
            'The posterior needs every cell, so it cannot use missing="em". Use "state" or "drop", or the '
            'method "bootstrap".'
        )
    if not score.definition.is_bayesian and not (data.continuous and score.name == "bic"):
        raise InputError(
            f'The posterior needs a Bayesian score, "bdeu", "k2" or "bge", or with numbers "bic", and '
            f'{score.title} is not one. The method "bootstrap" takes any score.'
        )


def _posterior_notes(data: CodedTable, settings: Settings) -> list[str]:
    notes = ["seed has no effect on the posterior, which is exact."] if settings.seed else []
    if constants := [name for name, states in data.states.items() if len(states) == 1]:
        notes.append(
            f"The edges of {named(constants)} come from the prior alone: a constant says nothing of them."
        )
    return notes
