"""Many rows under any network. Those that share a component are solved together."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.dag import DAG
from fastbn._model.fitting import equal_columns
from fastbn._model.inference.components import Component, split
from fastbn._model.inference.evidence import Expected, RowAnswers
from fastbn._model.inference.front import Inference
from fastbn._model.inference.gaussian.exact import ExactPlan, Posterior
from fastbn._model.inference.gaussian.scattered import Completion, complete
from fastbn._model.inference.integration.rows import ROWS_AT_ONCE, Integral
from fastbn._model.inference.sampling.weighting import Sampler, Samples
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.table import draw_states
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.support import Support

Records = NDArray[np.intp]
Summary = Callable[[Conditional, Values, Floats], Any]

SAMPLES = 2_000
MOST_CELLS = 1 << 18  # for one row

_POOLED_SAMPLES = 64  # for each row, where only sums over all the rows are wanted
_CELLS_AT_ONCE = 1 << 20
_FEW_PATTERNS = 4
_FAMILIES_AT_ONCE = 64  # of one Gaussian: the cost of their rows is the cube of their members


class Patterns:
    """A table's rows, grouped by which cells are unknown or blank. EM asks again for the same components."""

    def __init__(self, table: CodedTable) -> None:
        self.table = table
        self._latest: tuple[object, dict[Component, Records]] = None, {}

    @cached_property
    def absent(self) -> NDArray[np.bool_]:
        """For each variable, the rows where it is unknown; then for each number, those where it is blank."""
        unknown, places = self.table.codes == GAP, {v: k for k, v in enumerate(self.table.variables)}
        blank = [np.isnan(cells) & ~unknown[places[node]] for node, cells in self.table.numbers.items()]
        return np.vstack([unknown, *blank])

    @cached_property
    def groups(self) -> list[Records]:
        return equal_columns(self.absent)

    def components(self, dag: DAG, wanted: Sequence[str]) -> dict[Component, Records]:
        if self._latest[0] != (dag, wanted):
            sharing: dict[Component, list[Records]] = defaultdict(list)
            variables = self.table.variables
            for records in self.groups:
                flags = self.absent[:, records[0]].tolist()
                seen = [node for node, flag in zip(variables, flags, strict=False) if not flag]
                blank = list(compress(self.table.numbers, flags[len(variables) :]))
                for component in split(dag, seen, (), wanted, blank):
                    sharing[component].append(records)
            self._latest = (dag, wanted), {own: np.concatenate(groups) for own, groups in sharing.items()}
        return self._latest[1]


class PiecewiseRows:
    """The methods are those of `RowInference`. Known cells of the `given` roots add no likelihood."""

    def __init__(
        self,
        inference: Inference,
        patterns: Patterns,
        given: Collection[str],
        samples: int | None,
        seed: int,
        most_cells: float,
    ) -> None:
        if patterns.table.codings.keys() != inference.model.nodes.keys():
            patterns = Patterns(patterns.table.select(inference.model.dag.nodes))
        self._inference, self._model, self._patterns, self._given = (
            inference,
            inference.model,
            patterns,
            given,
        )
        self._samples, self._seed, self._most_cells = samples, seed, most_cells
        self._table, self._rows = patterns.table, patterns.table.codes.shape[1]
        values = Values.of(self._table)
        self._known = Values(inference.factored.codings, values.states, values.numbers)
        self._log_totals, self._effective = np.zeros(self._rows), np.full(self._rows, math.inf)

    def posteriors(self, target: str) -> RowAnswers:
        return self._of(unknown(self._table, target)).answers([target])

    def log_likelihoods(self) -> RowAnswers:
        found = self.answers([], likelihood=True)
        if not self._is_scattered:
            self._add_whole_families(self._inference.factored)
        return found

    def fills(self, wanted: Sequence[str]) -> RowAnswers:
        """Where the likeliest states are impossible together, each is filled given those filled before it."""
        found = self._guesses(wanted)
        if all(node.softened() is node for node in self._model.nodes.values()):
            return found
        totals = self._of(filled(self._table, found.arrays)).log_likelihoods().log_totals
        clashing = np.flatnonzero((totals == -math.inf) & (found.log_totals > -math.inf))
        some = self._table.take(clashing)
        for node in sorted(wanted, key=self._model.continuous.__contains__) if len(clashing) else ():
            guess = self._of(some)._guesses([node])
            possible = guess.log_totals > -math.inf
            found.arrays[node][clashing[possible]] = guess.arrays[node][possible]
            some = filled(some, {node: found.arrays[node][clashing]})
        return found

    def expected_statistics(self, summary: Summary) -> Expected:
        model, weights = (
            self._model,
            np.ones(self._rows) if self._table.weights is None else self._table.weights,
        )
        pieces: dict[str, list[tuple[Values, Floats]]] = defaultdict(list)
        if self._is_scattered:
            completion, nodes = self._completion(weights), model.dag.nodes
            for first in range(0, len(nodes), _FAMILIES_AT_ONCE):
                some = nodes[first : first + _FAMILIES_AT_ONCE]
                members = {member for child in some for member in model.nodes[child].family}
                rows = completion.weighted_rows(model, weights, members)
                pieces |= {child: [rows] for child in some}
        else:
            for _, records, found in self._solutions(model, model.dag.nodes, pooled=True):
                for children, values, shares in found.weighted_rows():
                    shares = shares * weights[records].reshape(-1, *[1] * (shares.ndim - 1))
                    members = {member for child in children for member in model.nodes[child].family}
                    rows = values.flat(members, shares)
                    for child in children:
                        pieces[child].append(rows)
            for child, whole in self._add_whole_families(model).items():
                pieces[child].append((self._known.take(model.nodes[child].family, whole), weights[whole]))
        statistics = {}
        for child, node in model.nodes.items():
            own, counts = zip(*pieces.pop(child), strict=True)
            statistics[child] = summary(node, Values.joined(own, node.family), np.concatenate(counts))
        total = float(self._log_totals[weights > 0] @ weights[weights > 0])
        return Expected(statistics, total, bool(np.isinf(self._effective).all()))

    def completed(self, each: int, seed: int) -> RowAnswers:
        model, rng = self._model, np.random.default_rng(seed)
        if self._is_scattered:
            values = np.repeat([self._known.numbers[node] for node in model.dag.nodes], each, axis=1).T
            columns = complete(model, values, None, (), self._is_stopped, rng).filled.T
            arrays = dict(zip(model.dag.nodes, columns.reshape(len(columns), -1, each), strict=True))
            return RowAnswers(arrays, self._log_totals, self._effective)
        drawn = {
            v: np.zeros((self._rows, each), float if v in model.continuous else int) for v in model.nodes
        }
        for component, records in self._patterns.components(
            self._inference.factored.dag, model.dag.nodes
        ).items():
            sampler = Sampler(model, self._inference.factored, component, self._most_cells)
            count = each if sampler.is_exact else max(4 * each, self._samples or _POOLED_SAMPLES)
            for some, samples in self._sampled(sampler, records, count, rng):
                rows, uniforms = np.arange(len(some))[:, np.newaxis], rng.random((len(some), each))
                chosen = (
                    np.arange(each) if sampler.is_exact else draw_states(samples.shares, [rows], uniforms)
                )
                for node in drawn.keys() & component.hidden:
                    drawn[node][some] = samples.values.numbers.get(node, samples.values.states[node])[
                        rows, chosen
                    ]
        return RowAnswers(drawn, self._log_totals, self._effective)

    def answers(
        self, wanted: Sequence[str], *, likelihood: bool = False, as_cells: bool = False
    ) -> RowAnswers:
        """Each wanted node's means, or rows × states of probabilities. Those of known cells mean nothing.

        `as_cells`, a number is its point mass where that is likelier than not.
        """
        model, rows = self._model, self._rows
        if self._is_scattered:
            means = dict(zip(model.dag.nodes, self._completion().filled.T, strict=True))
            return RowAnswers(
                {v: self._support(v).floored(means[v]) for v in wanted}, self._log_totals, self._effective
            )
        shapes = {v: () if v in model.continuous else (len(model.codings[v].labels),) for v in wanted}
        answers = {node: np.zeros((rows, *shape)) for node, shape in shapes.items()}
        for component, records, found in self._solutions(self._inference.factored, wanted, likelihood):
            for node in filter(answers.__contains__, component.hidden):
                answers[node][records] = (
                    found.chances((node,)) if shapes[node] else self._number(found, node, as_cells)
                )
        return RowAnswers(answers, self._log_totals, self._effective)

    def _support(self, node: str) -> Support:
        return self._model.supports.get(node, Support())

    def _number(self, found: Posterior | Samples | Integral, node: str, as_cell: bool) -> Floats:
        support = self._support(node)
        if isinstance(found, Posterior):
            return support.floored(found.mean(node))
        if isinstance(found, Integral):
            means, atoms = found.means, found.atoms
        else:
            drawn = found.values.numbers[node]
            means, atoms = (
                np.sum(found.shares * own, axis=1) for own in (support.floored(drawn), drawn == support.atom)
            )
        return np.where(atoms > 0.5, support.atom or 0, means) if as_cell else means

    @cached_property
    def _is_scattered(self) -> bool:
        """Whether it is one Gaussian, and the rows have too many patterns to be solved one at a time."""
        patterns = self._patterns
        is_plain = self._inference.is_gaussian and not patterns.absent[len(self._model.nodes) :].any()
        return is_plain and len(patterns.groups) > _FEW_PATTERNS

    def _completion(self, weights: Floats | None = None) -> Completion:
        values = np.stack([self._known.numbers[node] for node in self._model.dag.nodes], axis=1)
        completion = complete(self._model, values, weights, self._given, self._is_stopped)
        self._log_totals += completion.log_likelihoods
        return completion

    def _is_stopped(self) -> bool:
        return self._inference.workers is not None and self._inference.workers.stopped

    def _of(self, table: CodedTable) -> "PiecewiseRows":
        settings = self._samples, self._seed, self._most_cells
        return PiecewiseRows(self._inference, Patterns(table), self._given, *settings)

    def _guesses(self, wanted: Sequence[str]) -> RowAnswers:
        found = self.answers(wanted, as_cells=True)
        for node in self._model.supports.keys() & wanted:
            found.arrays[node] = self._support(node).nearest(found.arrays[node])
        for node in set(wanted).difference(self._model.continuous):
            if (gap := self._model.codings[node].gap_state) is not None:
                found.arrays[node][:, gap] = -1
            found.arrays[node] = found.arrays[node].argmax(axis=1)
        return found

    def _solutions(
        self, factored: Model, wanted: Sequence[str], likelihood: bool = True, *, pooled: bool = False
    ) -> Iterator[tuple[Component, Records, Any]]:
        """Each component's posterior for some of its rows at a time, which is added to their log totals.

        Unless they are `pooled`, rows get the same random numbers, so that no answer depends on other rows.
        """
        asked, rng = set(wanted), np.random.default_rng(self._seed) if pooled else None
        for component, records in self._patterns.components(factored.dag, wanted).items():
            if self._is_stopped() or (not likelihood and asked.isdisjoint(component.hidden)):
                continue
            if (plan := ExactPlan(factored, component, self._most_cells)).is_exact:
                observed = component.observed(factored.dag)
                for some in _chunks(records, plan.row_cells):
                    posterior = Posterior(plan, self._known.take(observed, some), len(some))
                    self._log_totals[some] += posterior.log_totals
                    yield component, some, posterior
            elif len(component.hidden) == 1 and component.hidden[0] in factored.continuous and not pooled:
                observed = component.observed(factored.dag)
                for some in np.array_split(records, len(records) // ROWS_AT_ONCE + 1):
                    known = self._known.take(observed, some)
                    integral = Integral(
                        self._model, component.hidden[0], component.families, known, len(some)
                    )
                    self._log_totals[some] += integral.log_totals
                    yield component, some, integral
            else:
                sampler = Sampler(self._model, factored, component, self._most_cells)
                count = self._samples or (_POOLED_SAMPLES if pooled else SAMPLES)
                for some, samples in self._sampled(sampler, records, count, rng):
                    yield component, some, samples

    def _sampled(
        self, sampler: Sampler, records: Records, count: int, rng: np.random.Generator | None
    ) -> Iterator[tuple[Records, Samples]]:
        observed = sampler.component.observed(sampler.plan.model.dag)
        for some in _chunks(records, sampler.plan.row_cells + count * len(sampler.component.hidden)):
            shape, own = (len(some) if rng else 1, count), rng or np.random.default_rng(self._seed)
            samples = sampler.draw(self._known.take(observed, some), len(some), shape, own)
            self._log_totals[some] += samples.log_totals
            self._effective[some] = np.minimum(self._effective[some], samples.effective)
            yield some, samples

    def _add_whole_families(self, model: Model) -> dict[str, Records | slice]:
        """Add their terms to the log totals. Gives each child the rows where its family is all known."""
        unknown = dict(zip(self._table.variables, self._patterns.absent, strict=False))
        wholes: dict[str, Records | slice] = {}
        for child, node in model.nodes.items():
            if all(member in unknown for member in node.family):
                broken = np.any([unknown[member] for member in node.family], axis=0)
                broken |= np.isnan(self._known.numbers.get(child, 0))
                wholes[child] = whole = np.flatnonzero(~broken) if broken.any() else slice(None)
                if child not in self._given:
                    self._log_totals[whole] += node.log_density(self._known.take(node.family, whole))
        return wholes


def filled(table: CodedTable, fills: Mapping[str, NDArray[Any]]) -> CodedTable:
    """With the unknown cells of some variables replaced by these states, or numbers."""
    codes, numbers = table.codes.copy(), dict(table.numbers)
    for node, states in zip(table.variables, codes, strict=True):
        if node in fills:
            gaps, new = states == GAP, fills[node]
            if node in numbers:
                numbers[node] = np.where(gaps, new, numbers[node])
                new = np.searchsorted(table.codings[node].cuts or (), new)
            states[gaps] = new[gaps]
    return table.replace(codes=codes, numbers=numbers)


def unknown(table: CodedTable, node: str) -> CodedTable:
    """With every cell of one variable unknown."""
    codes, numbers = table.codes.copy(), dict(table.numbers)
    codes[table.variables.index(node)] = GAP
    if node in numbers:
        numbers[node] = np.full(codes.shape[1], math.nan)
    return table.replace(codes=codes, numbers=numbers)


def _chunks(records: Records, cells_each: float) -> Iterator[Records]:
    step = max(1, int(_CELLS_AT_ONCE // max(cells_each, 1)))
    return (records[start : start + step] for start in range(0, len(records), step))
