"""Variables that no row shows. Each is a column of gaps to the one EM, which here gets several starts."""

import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP, Coding
from fastbn._graph.dag import DAG
from fastbn._model.classes.design import Design, Rows
from fastbn._model.classes.fitting import MOST_CLASSES, Fitter
from fastbn._model.classes.network import states_of
from fastbn._model.classes.starts import random_starts
from fastbn._model.em import EM, TOLERANCE, Estimate
from fastbn._model.fitting import fit_model
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.inference.piecewise_rows import filled
from fastbn._model.inference.rows import RowInference
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.reordering import reordered
from fastbn._model.nodes.table import draw_states
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, quoted
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score

_STARTS, _SHORT_ROUNDS, _FINALISTS = 10, 4, 3
_CLASS_STARTS = 16  # of the classes of a hidden node's neighbours, which make the first start
_ROUGH_TOLERANCE = 1e-7
_FEWEST_RECORDS, _MOST_RECORDS = 4_000, 20_000  # of a table that stands for the rows
_NEAR_FLOOR, _NARROW = 4, 1 / 25  # of the floor and of the widest variance, in a collapse


def checked_hidden(given: object) -> dict[str, int]:
    """The option of that name."""
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(isinstance(name, str) and name.strip() for name in given):
        raise InputError(f'hidden gives each name a count of states, such as {{"H": 2}}, not {given!r}.')
    return {
        v: whole_number(f"The states of the hidden {quoted(v)}", n, 1, MOST_CLASSES) for v, n in given.items()
    }


def check_unseen(hidden: Collection[str], columns: Collection[str]) -> None:
    for name in filter(columns.__contains__, hidden):
        raise InputError(f"hidden names {quoted(name)}, which is a column. Choose another name, or drop it.")


def with_hidden(data: CodedTable, hidden: Mapping[str, int], like: Model | None = None) -> CodedTable:
    """With a column of gaps for each. Its states are "1", "2" and so on, or those of a starting model."""
    if not hidden:
        return data
    check_unseen(hidden, data.codings)
    codings: dict[str, Coding] = {v: like.codings[v] if like else states_of(n) for v, n in hidden.items()}
    gaps = np.full((len(hidden), data.codes.shape[1]), GAP, np.uint16)
    return data.replace(codings={**data.codings, **codings}, codes=np.vstack([data.codes, gaps]))


def hidden_in(data: CodedTable) -> dict[str, int]:
    columns = zip(data.variables, data.codes, strict=True)
    return {
        v: len(data.states[v]) for v, codes in columns if codes[0] == GAP == codes.min() and v in data.states
    }


def can_start(model: Model, data: CodedTable, hidden: Mapping[str, int]) -> bool:
    """Whether a model has these hidden variables, and sees the columns as the table has them."""
    states = {v: own.labels for v, own in model.codings.items() if v not in model.continuous}
    seen = {v: labels for v, labels in states.items() if v not in hidden}
    counts = {v: len(states.get(v, ())) for v in hidden}
    return counts == hidden and seen == data.states and model.continuous.keys() == data.numbers.keys()


class HiddenFit:
    """Of one DAG. Its methods raise `StoppedError` once the workers are stopped."""

    def __init__(
        self,
        em: EM,
        dag: DAG,
        ess: float,
        score: Score,
        seed: int,
        like: Mapping[str, Conditional] | None = None,
    ) -> None:
        self._em, self._dag, self._ess, self._like = em, DAG(dag.edges, em.rows.variables), ess, like
        self._score, self._random, self._hidden = score, np.random.default_rng(seed), hidden_in(em.rows)
        rows = Rows(em.rows).sample(_MOST_RECORDS, self._random)
        each = -(-_FEWEST_RECORDS // rows.records)
        self._rows = rows.table.take(
            np.repeat(np.arange(rows.records), each), np.repeat(rows.weights / each, each)
        )

    def estimates(self, guide: Model | None = None) -> Iterator[Estimate]:
        """The first comes after one E-step, and the last is the best. A `guide` is the only start."""
        if guide is None:
            linear, short = replace(self._score, model="linear"), list[Estimate]()
            for table in self._starts():
                rounds = self._em.rounds(self._model(table, linear), _ROUGH_TOLERANCE)
                if not short:
                    yield next(rounds)
                short += deque(islice(rounds, _SHORT_ROUNDS), maxlen=1)
                yield max(short, key=_merit)
            finalists = sorted(short, key=_merit, reverse=True)[:_FINALISTS]
            yield (best := max((self._climbed(own.model) for own in finalists), key=_merit))
            if self._score.model == "linear" or not self._rows.numbers:
                return
        # Forms are chosen on complete rows, so they wait for a model that can complete them.
        known = best.model if guide is None else guide
        found = self._climbed(self._model(self._completed(known), self._score))
        price = math.log(max(self._em.rows.rows, 1)) / 2
        rivals = [found] if guide else [best, found]
        yield max(
            rivals,
            key=lambda own: own.objective - price * sum(n.parameters for n in own.model.nodes.values()),
        )

    def best(self, guide: Model | None, tolerance: float) -> Estimate:
        rough = deque(self.estimates(guide), maxlen=1)[0]
        return deque(self._em.rounds(rough.model, tolerance), maxlen=1)[0]

    def _climbed(self, model: Model) -> Estimate:
        return deque(self._em.rounds(model, _ROUGH_TOLERANCE), maxlen=1)[0]

    def _model(self, table: CodedTable, score: Score) -> Model:
        model = fit_model(self._dag, table, self._ess, self._like, score)
        return model.with_nodes(node.smoothed(1) for node in model.nodes.values())

    def _completed(self, model: Model) -> CodedTable:
        model = replace(model, dag=DAG(model.dag.edges, self._rows.variables))
        inference = self._em.inference(model.with_nodes(node.softened() for node in model.nodes.values()))
        table = RowInference(self._rows).completed(inference, 1, int(self._random.integers(2**63)))
        self._em.check_running()
        return table

    def _starts(self) -> Iterator[CodedTable]:
        """The rows, with each hidden cell drawn from its neighbours' best classes, or random ones."""
        workers, random = self._em.workers, self._random
        near = {name: self._neighbours(name) for name in self._hidden}
        fitters = {
            own: Fitter(Rows(self._rows.select(own)), workers, int(random.integers(2**63)))
            for own in dict.fromkeys(near.values())
        }
        for start in range(_STARTS):
            fills, unused = {}, set() if start else set(fitters)
            for name, count in self._hidden.items():
                fitter = fitters[near[name]]
                if near[name] in unused:
                    unused.remove(near[name])
                    best = fitter.from_starts(Design(), count, _CLASS_STARTS)
                    mixture, parameters = fitter.mixture(fitter.rows, best.design), best.parameters
                else:
                    mixture = fitter.mixture(fitter.rows, Design())
                    parameters = random_starts(fitter.plain, 2, count, random)[start % 2]
                chances = mixture.posteriors(parameters[np.newaxis], workers)[0]
                fills[name] = draw_states(chances, [np.arange(len(chances))], random.random(len(chances)))
            yield filled(self._rows, fills)

    def _neighbours(self, name: str) -> tuple[str, ...]:
        """The nearest columns that are seen: first of all its children."""
        seen = {
            v for v, codes in zip(self._rows.variables, self._rows.codes, strict=True) if codes.min() != GAP
        }
        near = set(self._dag.children(name))
        for _ in self._hidden:
            if not near & seen:
                near |= {other for own in (name, *near) for other in self._dag.markov_blanket(own)}
        return tuple(sorted(near & seen or seen))


def fit_hidden(
    dag: DAG, data: CodedTable, ess: float, score: Score, seed: int, guide: Model | None, keeps_states: bool
) -> tuple[Model, list[str]]:
    """A model and notes. The largest states come first, unless it `keeps_states` of the `guide`."""
    with Workers() as workers:
        em = EM(data, workers)
        like = guide.nodes if guide and keeps_states else None
        last = HiddenFit(em, dag, ess, score, seed, like).best(guide, TOLERANCE)
    hidden, model = (
        hidden_in(data),
        replace(last.maximised, dag=dag, codings={v: data.codings[v] for v in dag.nodes}),
    )
    for name in () if keeps_states else hidden:
        shares = Inference(model).posteriors([name], Evidence())[name]
        assert isinstance(shares, dict)
        order = np.argsort([-share for share in shares.values()], kind="stable").tolist()
        model = model.with_nodes(reordered(node, name, order) for node in model.nodes.values())
    unsettled = "EM had not converged when it stopped: the rows leave some parameters loosely determined."
    return model, [unsettled] * (not last.converged) + hidden_notes(model, hidden)


def hidden_notes(model: Model, hidden: Mapping[str, int]) -> list[str]:
    """On those whose families have more parameters than the joint table of their neighbours."""
    notes = []
    for name in (name for name, count in hidden.items() if count > 1):
        children, blanket = model.dag.children(name), model.dag.markov_blanket(name)
        if not children:
            notes.append(f"The hidden {quoted(name)} has no child, so the rows say nothing of it.")
        elif not {*hidden, *model.continuous}.intersection(blanket):
            free = sum(model.nodes[node].parameters for node in (name, *children))
            if free > (most := math.prod(len(model.codings[node].labels) for node in blanket) - 1):
                notes.append(
                    f"The hidden {quoted(name)} and its children have {counted(free, 'parameter')}, but "
                    f"the table can identify at most {most:,}, so others fit it as well. Give it more "
                    "children, or fewer states."
                )
    return notes


def _merit(fitted: Estimate) -> tuple[bool, float]:
    """A start in which a state has collapsed onto equal numbers comes after all the others."""
    lines = (
        (line.sd**2, getattr(fitted.model.nodes[v], "floor", 0))
        for v, line in fitted.model.regressions.items()
    )
    has_collapsed = any(own.min() < min(_NEAR_FLOOR * floor, _NARROW * own.max()) for own, floor in lines)
    return not has_collapsed, fitted.objective
