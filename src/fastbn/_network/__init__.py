"""The public Network: a thin front for the model, in one part for each job."""

from dataclasses import replace
from typing import Self, Unpack

from fastbn._data.coded import has_gaps
from fastbn._data.dataset import coded_in
from fastbn._data.options import Known, ReadOptions
from fastbn._data.read import read_data, read_nodes
from fastbn._graph.dag import checked_dag
from fastbn._model.em import UNSETTLED_NOTE, fit_by_em
from fastbn._model.fitting import fallback_notes, fit_model
from fastbn._network.editing import Editing
from fastbn._network.forecasts import Forecasts
from fastbn._network.output import Output
from fastbn._network.queries import Queries
from fastbn._network.rows import NewRows
from fastbn._runtime.checks import positive_number
from fastbn._runtime.errors import note
from fastbn._runtime.files import PathLike
from fastbn._runtime.options import options_of
from fastbn._runtime.stored import State, Stored


class Network(Queries, Editing, Forecasts, NewRows, Output, Stored):
    """A DAG with a probability table for each discrete node, and a regression for each continuous one.

    Get one from `fit`, `load`, `Result.network` or `Network.from_tables`. Evidence and the cells of new rows
    are values, never positions: `2`, `2.0` and `"2"` are one label, and a number finds its bin. Inference is
    exact, except in some networks with both kinds of node, where a sampled answer says so.

    Examples:
        >>> bn.fit("[Flu][Fever|Flu]", "examples/clinic.csv")
        <Network: 2 nodes, 1 edge, 5 parameters>
    """

    def _state(self) -> State:
        return {"model": self._model}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(state["model"])

    def __repr__(self) -> str:
        counts = {"node": len(self.dag.nodes), "edge": len(self.dag.edges), "parameter": self.parameters}
        return f"<Network: {', '.join(f'{n:,} {noun}' + 's' * (n != 1) for noun, n in counts.items())}>"


@options_of(read_data)
def fit(dag: object, data: object, *, ess: float = 1, **options: Unpack[ReadOptions]) -> Network:
    """Estimate a table for each discrete node of `dag`, and a regression for each continuous one.

    Columns that are not nodes are left out. With `missing="em"`, gaps are unknown cells, and the parameters
    are fitted by EM. With `interventions`, a node is fitted to the rows in which it was not set.

    Args:
        dag: a DAG or a model string; or a Network or a Result, whose states, bins, continuous variables,
            noisy nodes and lags are kept unless an option says otherwise.
        data: any table that `read_data` takes.
        ess: the weight, in rows, of a BDeu prior that keeps every probability above 0. With 0 the estimates
            are the maximum-likelihood ones, as those of regressions always are.

    Examples:
        >>> network = bn.fit("[Age][Vaccinated|Age]", "examples/clinic.csv", bins={"Age": [59]})
        >>> network.cpt("Vaccinated").round(1)
        array([[0.7, 0.3],
               [0.2, 0.8]])
    """
    structure = checked_dag(dag, "fit")
    ess = positive_number("ess", ess, or_zero=True)
    dataset = read_nodes(data, structure.nodes, options, _known(dag, data))
    told = coded.notes if (coded := coded_in(data)) else ()
    notes = [message for message in dataset.notes if message not in told]
    if has_gaps(dataset):
        model, converged = fit_by_em(structure, dataset, ess)
        notes += [] if converged else [UNSETTLED_NOTE]
    else:
        model = fit_model(structure, dataset, ess, dag._model.nodes if isinstance(dag, Network) else None)
    for message in [*notes, *fallback_notes(model)]:
        note(message)
    # Arrows that a person gave are not in doubt.
    undecided = dag._model.undecided if isinstance(dag, Network) else getattr(dag, "undecided", ())
    return Network(replace(model, undecided=undecided, missing=dataset.missing))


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


def _known(source: object, data: object) -> Known | None:
    """How a Network's variables are coded, or those of the table that a Result was learned from."""
    if isinstance(source, Network):
        return source._model.known
    coded = coded_in(data)
    if coded is not None and coded is getattr(source, "_data", None):
        return None
    return getattr(source, "_reading", None)
