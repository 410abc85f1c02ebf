"""Many rows under a network that has continuous nodes. Rows that share a part are solved together."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP
from fastbn._model.fitting import equal_columns
from fastbn._model.inference.discrete.engine import Codes
from fastbn._model.inference.gaussian.exact import Plan, Posterior
from fastbn._model.inference.gaussian.scattered import complete
from fastbn._model.inference.parts import Part, split
from fastbn._model.inference.sampling.weighting import Sampler, Samples
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats

Records = NDArray[np.intp]

SAMPLES = 2_000

_MOST_CELLS = 1 << 18  # for one row
_CELLS_AT_ONCE = 1 << 20
_FEW_PATTERNS = 4


class Solved:
    """What the rows say of their `wanted` unknown cells, and how likely they are.

    `codes` is nodes × rows, with `GAP` for a cell that is unknown. `answers` has, for each wanted node, the
    rows' means, or rows × states of probabilities; those of known cells mean nothing. `log_totals` is -inf
    for an impossible row. If `given` is not None, it is the log density of the known cells given those
    roots. `effective` is the least effective number of samples behind each row: inf where it is exact.
    """

    def __init__(
        self,
        model: Model,
        codes: Codes,
        numbers: Mapping[str, Floats],
        wanted: Collection[str],
        *,
        given: Collection[str] | None = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> None:
        self._model, self._samples, self._seed = model, samples or SAMPLES, seed
        nodes, rows = model.dag.nodes, codes.shape[1]
        self._known = Values(model.codings, dict(zip(nodes, codes, strict=True)), dict(numbers))
        self.answers = {
            node: np.zeros((rows, len(model.codings[node].labels)) if node in model.tables else rows)
            for node in wanted
        }
        self.log_totals, self.effective = np.zeros(rows), np.full(rows, math.inf)
        unknown = codes == GAP
        patterns = equal_columns(unknown)
        if not model.tables and len(patterns) > _FEW_PATTERNS:
            self._solve_jointly(given or ())
            return
        sharing: dict[Part, list[Records]] = defaultdict(list)
        for records in patterns:
            seen = list(compress(nodes, (~unknown[:, records[0]]).tolist()))
            for part in split(model.dag, seen, (), wanted):
                if given is not None or not self.answers.keys().isdisjoint(part.hidden):
                    sharing[part].append(records)
        for part, groups in sharing.items():
            self._solve(part, np.concatenate(groups))
        if given is not None:
            self._add_whole_families(dict(zip(nodes, unknown, strict=True)), given)

    def _solve_jointly(self, given: Collection[str]) -> None:
        model = self._model
        step = max(1, _CELLS_AT_ONCE // len(model.dag.nodes))
        for start in range(0, len(self.log_totals), step):
            some = slice(start, start + step)
            values = np.stack([self._known.numbers[node][some] for node in model.dag.nodes], axis=1)
            completion = complete(model, values, given=given)
            self.log_totals[some] = completion.log_likelihoods
            for node, means in zip(model.dag.nodes, completion.filled.T, strict=True):
                if node in self.answers:
                    self.answers[node][some] = means

    def _solve(self, part: Part, records: Records) -> None:
        model = self._model
        observed, wanted = part.observed(model.dag), [node for node in part.hidden if node in self.answers]
        plan = Plan(model, part, _MOST_CELLS)
        if plan.is_exact:
            for some in _chunks(records, plan.row_cells):
                self._store(some, wanted, Posterior(plan, self._known.take(observed, some), len(some)))
            return
        sampler = Sampler(model, part, _MOST_CELLS)
        for some in _chunks(records, sampler.plan.row_cells + self._samples * len(part.hidden)):
            rng = np.random.default_rng(self._seed)  # afresh, so that no row's answer depends on the others
            drawn = sampler.draw(self._known.take(observed, some), len(some), self._samples, rng)
            self.effective[some] = np.minimum(self.effective[some], drawn.effective)
            self._store(some, wanted, drawn)

    def _store(self, records: Records, wanted: Sequence[str], found: Posterior | Samples) -> None:
        self.log_totals[records] += found.log_totals
        for node in wanted:
            is_discrete = node in self._model.tables
            self.answers[node][records] = found.chances((node,)) if is_discrete else found.mean(node)

    def _add_whole_families(self, unknown: Mapping[str, NDArray[np.bool_]], given: Collection[str]) -> None:
        model = self._model
        for node in model.dag.nodes:
            if node not in given:
                family = (*model.dag.parents(node), node)
                broken = np.any([unknown[member] for member in family], axis=0)
                whole = np.flatnonzero(~broken) if broken.any() else slice(None)
                self.log_totals[whole] += model.nodes[node].log_density(self._known.take(family, whole))


def _chunks(records: Records, cells_each: float) -> Iterator[Records]:
    step = max(1, int(_CELLS_AT_ONCE // cells_each))
    return (records[start : start + step] for start in range(0, len(records), step))
