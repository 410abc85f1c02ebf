"""The public Network: a thin front for the model, in one part for each job."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self, Unpack

from fastbn._data.dataset import coded_in
from fastbn._data.options import Known, ReadOptions
from fastbn._data.read import read_data, read_nodes
from fastbn._graph.dag import checked_dag
from fastbn._model.em import fit_by_em
from fastbn._model.fitting import fallback_notes, fit_model
from fastbn._model.time.doubt import with_sway
from fastbn._model.time.start import with_start
from fastbn._network.editing import Editing
from fastbn._network.forecasts import Forecasts
from fastbn._network.hidden import fitted_with_hidden, hidden_nodes
from fastbn._network.output import Output
from fastbn._network.queries import Queries
from fastbn._network.rows import NewRows
from fastbn._runtime.checks import positive_number, whole_number
from fastbn._runtime.errors import note
from fastbn._runtime.files import PathLike
from fastbn._runtime.options import options_of
from fastbn._runtime.stored import State, Stored
from fastbn._scores.definitions import DEFINITIONS, Score

_MODEL = "flexible"  # where neither the call nor a Network or a Result says which


class Network(Queries, Editing, Forecasts, NewRows, Output, Stored):
    """A DAG, with a distribution for each node given its parents: see `conditional`.

    Get one from `fit`, `load`, `Result.network` or `Network.from_tables`. Evidence and the cells of new rows
    are values, never positions: `2`, `2.0` and `"2"` are one label, and a number finds its bin. Inference is
    exact, or else sampled, and then the answer says so.

    Examples:
        >>> bn.fit("[Flu][Fever|Flu]", "examples/clinic.csv")
        <Network: 2 nodes, 1 edge, 5 parameters>
    """

    def _state(self) -> State:
        return {"model": self._model}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(state["model"])

    @property
    def _learned(self) -> Mapping[str, Any]:
        model = "flexible" if self._model.is_flexible else "linear"
        return {**self._model.learned, "model": model, "has_numbers": bool(self.continuous)}

    def __repr__(self) -> str:
        counts = {"node": len(self.dag.nodes), "edge": len(self.dag.edges), "parameter": self.parameters}
        return f"<Network: {', '.join(f'{n:,} {noun}' + 's' * (n != 1) for noun, n in counts.items())}>"


@options_of(read_data)
def fit(
    dag: object,
    data: object,
    *,
    model: str | None = None,
    ess: float = 1,
    hidden: Mapping[str, int] | None = None,
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> Network:
    """Estimate the distribution of each node of `dag`, given its parents.

    Columns that are not nodes are left out. With `missing="em"`, gaps are unknown cells, and the parameters
    are fitted by EM. With `interventions`, a node is fitted to the rows in which it was not set.

    Args:
        dag: a DAG or a model string; or a Network or a Result, whose states, bins, continuous variables,
            noisy nodes and lags are kept unless an option says otherwise.
        data: any table that `read_data` takes.
        model: "flexible" chooses a scale, curves and noise for each family with a number, and "linear" fits
            lines with normal noise. By default, that of a Network or a Result, with its `penalty`.
        ess: the weight, in rows, of a BDeu prior that keeps every probability above 0. With 0 the estimates
            are the maximum-likelihood ones, as those of regressions always are.
        hidden: nodes that no row shows, each with its count of states, as in `{"H": 2}`. They are fitted by
            EM from several starts, and get the states "1", "2" and so on, from the largest down. By default,
            those of a Network or a Result that the table lacks.
        seed: of those starts.

    Examples:
        >>> network = bn.fit("[Age][Vaccinated|Age]", "examples/clinic.csv", bins={"Age": [59]})
        >>> network.cpt("Vaccinated").round(1)
        array([[0.7, 0.3],
               [0.2, 0.8]])
    """
    structure = checked_dag(dag, "fit")
    ess = positive_number("ess", ess, or_zero=True)
    score = _score(dag, model)
    known, seed = _known(dag, data), whole_number("seed", seed)
    unseen, data, reading = hidden_nodes(dag, structure, data, hidden, options)
    dataset = read_nodes(data, [node for node in structure.nodes if node not in unseen], reading, known)
    told = coded.notes if (coded := coded_in(data)) else ()
    notes = [message for message in dataset.notes if message not in told]
    like = dag._model.nodes if isinstance(dag, Network) else None
    if unseen:
        fitted, unsettled = fitted_with_hidden(dag, structure, dataset, unseen, ess, score, seed)
    else:
        fitted, unsettled = fit_by_em(fit_model(structure, dataset, ess, like, score), dataset)
    for message in [*notes, *unsettled, *fallback_notes(fitted)]:
        note(message)
    if fitted.lagged:
        fitted = with_sway(with_start(fitted, dataset, score), dataset)
    # Arrows that a person gave are not in doubt.
    undecided = dag._model.undecided if isinstance(dag, Network) else getattr(dag, "undecided", ())
    is_flexible = score.model == "flexible" and bool(dataset.numbers)
    return Network(replace(fitted, undecided=undecided, missing=dataset.missing, is_flexible=is_flexible))


def load(path: PathLike) -> Network:
    """Read a network from a file.

    Args:
        path: a `.json` (our own), `.bif`, `.bifxml` (or `.xml`), `.net` or `.xdsl` file, or one gzipped.

    Examples:
        >>> bn.fit("[Flu][Fever|Flu]", "examples/clinic.csv").save("flu.json")
        >>> bn.load("flu.json")
        <Network: 2 nodes, 1 edge, 5 parameters>
    """
    from fastbn._formats.files import read_model

    return Network(read_model(path))


def _score(source: object, model: str | None) -> Score:
    """What chooses the forms: BIC, unless a Network or a Result was learned with another price."""
    learned: Mapping[str, Any] = getattr(source, "_learned", {})
    usual = learned.get("model", "linear") if learned and learned["has_numbers"] else _MODEL
    name = next((name for name in DEFINITIONS if name == learned.get("score_name")), "bic")
    name = name if Score(name).is_penalised_likelihood else "bic"
    return Score.named(name, penalty=learned.get("penalty", 1), model=usual if model is None else model)


def _known(source: object, data: object) -> Known | None:
    """How a Network's variables are coded, or those of the table that a Result was learned from."""
    if isinstance(source, Network):
        return source._model.known
    coded = coded_in(data)
    if coded is not None and coded is getattr(source, "_data", None):
        return None
    return getattr(source, "_reading", None)
