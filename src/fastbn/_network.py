"""The public Network: a thin front for inference, files and pictures."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from fastbn._data.dataset import Dataset
from fastbn._data.options import FileOptions, ReadOptions
from fastbn._graph.dag import DAG
from fastbn._model import queries
from fastbn._model.batch import Batch, likeliest
from fastbn._model.em import UNSETTLED_NOTE, fit_by_em, has_gaps
from fastbn._model.engine import Engine, check_memory
from fastbn._model.fitting import fit_model, read_nodes
from fastbn._model.model import Model
from fastbn._model.sampling import sample_codes
from fastbn._plots.network import PICTURE_SUFFIXES, Picture, draw, picture_svg, save_picture
from fastbn._runtime.checks import one_of, positive_number, whole_number
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Values = Mapping[str, object]

_BYTES_A_DICT_ENTRY = 160  # beside 8 for each label in its key
_MOST_NODES_INLINE = 250  # a larger network would hold up a notebook, and be too small to read


class Network:
    """A DAG with a probability table for each node. Get one from `fit`, `load` or `Result.network`.

    Evidence and the cells of new rows are values, never positions: `2`, `2.0` and `"2"` are one label, and
    a number finds its bin. All inference is exact.
    """

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError("A Network is made by fastbn.fit(dag, data) or fastbn.load(path).")
        for table in model.tables.values():
            table.flags.writeable = False
        self._model = model

    @property
    def dag(self) -> DAG:
        return self._model.dag

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """Each variable's labels, in the order of its axes in `cpt` and its columns in `predict_proba`."""
        return {node: self._model.codings[node].labels for node in self.dag.nodes}

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        return sum(table.size - table.size // table.shape[-1] for table in self._model.tables.values())

    def cpt(self, variable: str) -> NDArray[np.float64]:
        """A read-only array with one axis for each of `dag.parents(variable)`, in order, then its own."""
        return self._model.tables[self.dag._known(variable)].view()

    @overload
    def query(
        self, target: str, *, evidence: Values | None = None, do: Values | None = None
    ) -> dict[str, float]: ...
    @overload
    def query(
        self, target: list[str] | tuple[str, ...], *, evidence: Values | None = None, do: Values | None = None
    ) -> dict[tuple[str, ...], float]: ...
    def query(
        self, target: str | Iterable[str], *, evidence: Values | None = None, do: Values | None = None
    ) -> dict[Any, float]:
        """The distribution of `target` given what was seen (`evidence`) and what was set (`do`).

        For one variable this is `{label: probability}`. For a list, the keys are tuples of labels in the
        order asked for. Setting a variable cuts it off from its parents. Impossible evidence is an error.
        """
        several = not isinstance(target, str) and isinstance(target, Iterable)
        targets = queries.target_list(self.dag, target) if several else [self.dag._known(str(target))]
        labels = [self._model.codings[name].labels for name in targets]
        check_memory("The answer", prod(map(len, labels)), _BYTES_A_DICT_ENTRY + 8 * len(targets))
        seen, forced = queries.coded(self._model, "evidence", evidence), queries.coded(self._model, "do", do)
        answer = queries.posterior(self._engine, targets, seen, forced)
        return dict(zip(product(*labels) if several else labels[0], answer, strict=True))

    def most_probable(self, *, evidence: Values | None = None) -> dict[str, str]:
        """The most probable explanation: the jointly likeliest labels of all the unobserved variables."""
        return queries.explanation(self._engine, queries.coded(self._model, "evidence", evidence))

    def predict(self, data: object, target: str, **options: Unpack[FileOptions]) -> NDArray[np.object_]:
        """The most probable label of `target` for each row, given the row's other cells.

        Columns are matched by name. An absent column or an unseen label is unknown, and so is a blank
        unless its variable has the state `(missing)`. The answer is never `(missing)`. The options are
        `na_values`, `sep`, `encoding` and `sheet`, as in `read_data`.
        """
        target = self.dag._known(target)
        batch = self._batch(data, options, optional=[target])
        labels = likeliest(self._model, target, batch.probabilities(target))
        for message in batch.notes:
            note(message)
        return labels

    def predict_proba(self, data: object, target: str, **options: Unpack[FileOptions]) -> NDArray[np.float64]:
        """The probabilities behind `predict`: rows × states, in the order of `states[target]`."""
        target = self.dag._known(target)
        batch = self._batch(data, options, optional=[target])
        probabilities = batch.probabilities(target)
        for message in batch.notes:
            note(message)
        return probabilities

    def impute(self, data: object, **options: Unpack[FileOptions]) -> Dataset:
        """The network's variables for each row, with every unknown cell at its most probable label.

        Blanks, unseen labels and absent columns are all unknown, and none is filled with `(missing)`.
        """
        batch = self._batch(data, options)
        dataset = batch.imputed()
        for message in batch.notes:
            note(message)
        return dataset

    def log_likelihood(
        self, data: object, *, weights: str | None = None, **options: Unpack[FileOptions]
    ) -> float:
        """The natural log of the probability of the rows, in total. Cells are read as by `predict`."""
        batch = self._batch(data, options, weights=weights)
        total = batch.log_likelihood()
        for message in batch.notes:
            note(message)
        return total

    def sample(self, rows: int, *, seed: int | None = None) -> Dataset:
        """Independent rows drawn from the network. Without a `seed`, each call draws different ones."""
        rows = whole_number("rows", rows)
        rng = np.random.default_rng(None if seed is None else whole_number("seed", seed))
        check_memory("The sample", rows * max(len(self.dag.nodes), 1), 2)
        codings = {node: self._model.codings[node] for node in self.dag.nodes}
        return Dataset(codings, sample_codes(self._model, rows, rng))

    def save(self, path: PathLike) -> None:
        """Write the format that the suffix names.

        `.json` keeps everything. `.bif`, `.xml`, `.xmlbif` and `.net` are for other tools, and any of these
        may end in `.gz`. `.dot`, `.png`, `.svg` and `.pdf` show the structure alone.
        """
        from fastbn._formats.files import OUTPUT_SUFFIXES, model_suffix, write_model

        suffix = model_suffix(path)
        if suffix in PICTURE_SUFFIXES:
            save_picture(self._picture(), path)
        elif suffix in OUTPUT_SUFFIXES:
            for message in write_model(self._model, path):
                note(message)
        else:
            known = ", ".join([*OUTPUT_SUFFIXES, *PICTURE_SUFFIXES])
            raise InputError(f"Cannot save a network as {path}: its name must end in one of {known}.")

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._model)

    def _batch(self, data: object, options: FileOptions, **more: object) -> Batch:
        for name in options:
            one_of("option", name, sorted(FileOptions.__optional_keys__))
        return Batch(self._engine, data, **options, **more)

    def _picture(self) -> Picture:
        undecided = self._model.undecided
        return Picture(self.dag, self.dag.cpdag().undirected if undecided is None else undecided)

    def _repr_svg_(self) -> str | None:
        return inline_svg(self._picture())

    def __reduce__(self) -> tuple[type["Network"], tuple[Model]]:
        return Network, (self._model,)

    def __repr__(self) -> str:
        counts = {"node": len(self.dag.nodes), "edge": len(self.dag.edges), "parameter": self.parameters}
        return f"<Network: {', '.join(f'{n:,} {noun}' + 's' * (n != 1) for noun, n in counts.items())}>"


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


def plot(thing: object, *, ax: "Axes | None" = None) -> "Axes":
    """Draw a Network, DAG, Result or Confidence on `ax`, or on a new figure, and return the Axes."""
    if isinstance(thing, DAG):
        return draw(Picture(thing, thing.cpdag().undirected), ax)
    if not hasattr(type(thing), "_picture"):
        raise InputError(f"plot draws a Network, DAG, Result or Confidence, not a {type(thing).__name__}.")
    return draw(thing._picture(), ax)  # type: ignore[attr-defined]


def inline_svg(picture: Picture) -> str | None:
    """The picture for a notebook, unless it is too large to show unasked."""
    return picture_svg(picture) if 0 < len(picture.dag.nodes) <= _MOST_NODES_INLINE else None
