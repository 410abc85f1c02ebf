"""A Network's answers to single questions."""

from collections.abc import Iterable, Mapping
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from fastbn._data.dataset import Dataset
from fastbn._model.inference import queries
from fastbn._model.inference.engine import check_memory
from fastbn._model.sampling import sample_codes
from fastbn._runtime.checks import whole_number

if TYPE_CHECKING:
    pass

from fastbn._network.core import Core

Values = Mapping[str, object]

_BYTES_A_DICT_ENTRY = 160  # beside 8 for each label in its key


class Queries(Core):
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

    def sample(self, rows: int, *, seed: int | None = None) -> Dataset:
        """Independent rows drawn from the network. Without a `seed`, each call draws different ones."""
        rows = whole_number("rows", rows)
        rng = np.random.default_rng(None if seed is None else whole_number("seed", seed))
        check_memory("The sample", rows * max(len(self.dag.nodes), 1), 2)
        codings = {node: self._model.codings[node] for node in self.dag.nodes}
        return Dataset(codings, sample_codes(self._model, rows, rng))
