"""What `learn` returns."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from fastbn._data.coded import CodedTable
from fastbn._data.options import Known
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.stored import State, Stored
from fastbn._runtime.wording import counted
from fastbn._scores.definitions import Score

if TYPE_CHECKING:
    from fastbn._model.model import Model
    from fastbn._network import Network
    from fastbn._plots.picture import Picture

_UNSTORED = ("_data", "_guide")


@dataclass(frozen=True, repr=False)
class Result(Stored):
    """The best network found, and what is proved about it.

    Attributes:
        optimal: true only if it is proved that no DAG within the constraints scores higher.
        proved_max_parents: when not `optimal`, the largest K for which it is proved that no DAG with at
            most K parents a node scores higher; else None.
        upper_bound: a proved bound on the best score within the constraints, or None.
        undecided: the pairs, each in the order of its names, whose direction neither the data nor the
            constraints decide.
        score_name, parameters: None for a file of scores, which does not give them.
        converged: None, unless EM estimated gaps: then whether it settled, and `score` is the
            observed-data score.
        dag: the structure.
        score: its score, in natural logs.
        method: what gave the answer: "exact", "search", "exhaustive" or "em".
        seconds: how long it took, reading included.
        notes: what was done to the table, and what would buy a better proof.

    Examples:
        >>> result = bn.learn("examples/clinic.csv")
        >>> result
        <Result: EBIC -..., proved optimal; 8 edges, ... parameters; ... s>
        >>> result.network.dag == result.dag
        True
    """

    dag: DAG
    score: float
    score_name: str | None
    parameters: int | None
    optimal: bool
    proved_max_parents: int | None
    upper_bound: float | None
    undecided: tuple[Edge, ...]
    method: str
    seconds: float
    notes: tuple[str, ...]
    _data: CodedTable | None = field(compare=False)
    _options: Mapping[str, Any] = field(compare=False)
    converged: bool | None = None
    _is_bound_loose: bool = field(default=False, compare=False)
    _guide: "Model | None" = field(default=None, compare=False)  # with hidden nodes, where their fit starts

    def __post_init__(self) -> None:
        """A season, the trend and the series are nodes only where they have a child."""
        if self._data and (idle := [v for v in self._data.clock_terms if not self.dag.children(v)]):
            dag = DAG(self.dag.edges, [node for node in self.dag.nodes if node not in idle])
            vars(self).update(dag=dag, _data=self._data.without(idle))

    def _state(self) -> State:
        """The fitted network stands in for the rows."""
        state = {name.lstrip("_"): value for name, value in super()._state().items() if name not in _UNSTORED}
        try:
            network = None if self._reading is None else self.network
        except LimitError:
            network = None
        reading = self._reading and self._reading.to_json()
        return state | {"rows": self._rows, "reading": reading, "network": network}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        reading, network = state.pop("reading"), state.pop("network")
        made = {"_rows": state.pop("rows"), "_reading": reading and Known.from_json(reading)}
        private = {"_options": state.pop("options"), "_is_bound_loose": state.pop("is_bound_loose")}
        result = cls(**state, **private, _data=None)
        vars(result).update(made if network is None else made | {"network": network})
        return result

    @cached_property
    def _rows(self) -> float | None:
        return None if self._data is None else self._data.rows

    @cached_property
    def _reading(self) -> Known | None:
        """How its table was read. None for a file of scores."""
        data = self._data
        return None if data is None else Known(data.codings, data.continuous, data.lagged, data.clock)

    @cached_property
    def network(self) -> "Network":
        """The DAG with its tables fitted: `fit(result, data)`, made on first use."""
        from fastbn._network import Network, fit

        if self._reading is None:
            raise InputError("A file of scores has no rows to fit tables to. Use fit(result.dag, data).")
        if self._data is None:
            raise LimitError(
                "This result was pickled without its network, which is too large to fit. Learn a smaller "
                "one, with max_parents."
            )
        facts = ("score_name", "score", "optimal", "proved_max_parents", "upper_bound", "method")
        learned = {name: getattr(self, name) for name in facts}
        if self.converged is not None:
            learned["converged"] = self.converged
        learned |= {**self._options, "rows": self._data.rows, "notes": list(self.notes)}
        return Network(replace(fit(self, self._data)._model, learned=learned, undecided=self.undecided))

    @property
    def choices(self) -> dict[str, str]:
        """In words, what each family chose beyond a table or plain lines, such as "log scale; heavy tails".

        Examples:
            >>> bn.learn("examples/clinic.csv", model="linear").choices
            {}
        """
        if self._learned["has_numbers"] and self._options.get("model") == "flexible":
            with suppress(LimitError):
                return {v: words for v in self.dag.nodes if (words := self.network.conditional(v).choices())}
        return {}

    @property
    def _learned(self) -> Mapping[str, Any]:
        has_numbers = bool(self._reading and self._reading.continuous)
        return {**self._options, "score_name": self.score_name, "has_numbers": has_numbers}

    def _to_json(self) -> dict[str, Any]:
        known = self._reading
        states = known and {v: own.labels for v, own in known.codings.items() if v not in known.continuous}
        return {
            "variables": self.dag.nodes,
            "states": states,
            "continuous": known and known.continuous,
            "rows": self._rows,
            "edges": self.dag.edges,
            "undecided": self.undecided,
            "choices": self.choices,
            "score_name": self.score_name,
            "score": self.score,
            "parameters": self.parameters,
            "optimal": self.optimal,
            "proved_max_parents": self.proved_max_parents,
            "upper_bound": self.upper_bound,
            "converged": self.converged,
            "method": self.method,
            "seconds": self.seconds,
            "notes": self.notes,
        }

    def _headline(self) -> str:
        title = "Score" if self.score_name is None else Score(self.score_name).title
        claims = ["proved optimal" if self.optimal else "not proved optimal"]
        if self.optimal and self._options.get("constraints"):
            claims[0] += " under the constraints"
        if self.proved_max_parents is not None:
            claims.append(
                f"no network with at most {counted(self.proved_max_parents, 'parent')} a node is better"
            )
        if not self.optimal and self.upper_bound is not None and not self._is_bound_loose:
            claims.append(f"none can pass {self.upper_bound:.2f}")
        if self.converged is not None:
            title = f"Observed-data {title}"
            claims.append("EM converged" if self.converged else "EM did not converge")
        size = counted(len(self.dag.edges), "edge")
        if self.parameters is not None:
            size += f", {counted(self.parameters, 'parameter')}"
        details = f" ({'; '.join(claims[1:])})" if claims[1:] else ""
        return f"{title} {self.score:.2f}, {claims[0]}{details}; {size}; {self.seconds:.2f} s"

    def _picture(self) -> "Picture":
        from fastbn._plots.picture import Picture, stored_tiers

        known = self._reading or Known()
        if known.lagged:
            return self.network._picture()
        continuous = tuple(known.continuous)
        return Picture(self.dag, self.undecided, continuous=continuous, tiers=stored_tiers(self._options))

    def _repr_html_(self) -> str | None:
        from html import escape

        from fastbn._network.output import inline_svg

        picture = inline_svg(self._picture())
        return (
            None
            if picture is None
            else f"<p>{escape(self._headline())}</p>{picture[picture.index('<svg') :]}"
        )

    def __repr__(self) -> str:
        return f"<Result: {self._headline()}>"


def known_of(dag: object) -> Known | None:
    """The bins, continuous variables and lags of a Network or a Result, to read a table in the same way."""
    from fastbn._network import Network

    if isinstance(dag, Network):
        known = dag._model.known
    elif isinstance(dag, Result) and dag._reading is not None:
        known = dag._reading
    else:
        return None
    return replace(known, codings={name: own for name, own in known.codings.items() if own.cuts is not None})


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `result` is the best so far: a Result, or from `cluster` a Clustering.

    Examples:
        >>> try:
        ...     result = bn.learn("examples/clinic.csv")
        ... except bn.Interrupted as interruption:
        ...     result = interruption.result
    """

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result
