"""The public Network: a thin front for the model, in one part for each job."""

from typing import TYPE_CHECKING, Unpack

from fastbn._data.dataset import Dataset
from fastbn._data.options import ReadOptions
from fastbn._graph.dag import DAG
from fastbn._model.em import UNSETTLED_NOTE, fit_by_em, has_gaps
from fastbn._model.fitting import fit_model, read_nodes
from fastbn._model.model import Model
from fastbn._runtime.checks import positive_number
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.files import PathLike

if TYPE_CHECKING:
    pass

from fastbn._data.read import read_data
from fastbn._network.editing import Editing
from fastbn._network.output import Output
from fastbn._network.queries import Queries
from fastbn._network.rows import NewRows
from fastbn._runtime.options import options_of


class Network(Queries, Editing, NewRows, Output):
    """A DAG with a probability table for each node. Get one from `fit`, `load` or `Result.network`.

    Evidence and the cells of new rows are values, never positions: `2`, `2.0` and `"2"` are one label, and
    a number finds its bin. All inference is exact.
    """

    def __reduce__(self) -> tuple[type["Network"], tuple[Model]]:
        return Network, (self._model,)

    def __repr__(self) -> str:
        counts = {"node": len(self.dag.nodes), "edge": len(self.dag.edges), "parameter": self.parameters}
        return f"<Network: {', '.join(f'{n:,} {noun}' + 's' * (n != 1) for noun, n in counts.items())}>"


@options_of(read_data)
def fit(dag: DAG, data: object, *, ess: float = 1, **options: Unpack[ReadOptions]) -> Network:
    """Estimate the tables of `dag` from `data`, which is read as by `read_data`, with the same options.

    `ess` is the weight, in rows, of a BDeu prior that keeps every probability above 0. With `ess=0` the
    estimates are the maximum-likelihood ones. Columns that are not nodes of `dag` are left out.
    With `missing="em"`, gaps are unknown cells and the tables are fitted by EM.
    """
    structure = DAG.from_modelstring(dag) if isinstance(dag, str) else getattr(dag, "dag", dag)
    if not isinstance(structure, DAG):
        raise InputError(
            f"fit takes a DAG and then the data, but its first argument is a {type(dag).__name__}."
        )
    if not structure.nodes:
        raise InputError("The DAG has no nodes to fit.")
    ess = positive_number("ess", ess, or_zero=True)
    dataset = read_nodes(structure, data, options)
    if has_gaps(dataset):
        model, converged = fit_by_em(structure, dataset, ess)
        if not converged:
            note(UNSETTLED_NOTE)
    else:
        model = fit_model(structure, dataset, ess)
    for message in () if isinstance(data, Dataset) else dataset.notes:
        note(message)
    return Network(model)


def load(path: PathLike) -> Network:
    """Read a network from `.json` (our own), `.bif`, `.xml`, `.xmlbif` or `.net`, or any of them gzipped."""
    from fastbn._formats.files import read_model

    return Network(read_model(path))
