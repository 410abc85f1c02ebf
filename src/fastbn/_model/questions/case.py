"""What is known when a question is asked: what was seen, what was seen uncertainly, and what was set."""

import copy
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from fastbn._data.coding import Coding
from fastbn._graph.separation import d_connected
from fastbn._model.inference.discrete.engine import Codes, Engine, Floats
from fastbn._model.model import Model
from fastbn._model.nodes.table import TableNode
from fastbn._model.questions.directions import Directions
from fastbn._runtime.checks import positive_number, whole_number
from fastbn._runtime.errors import InputError, LimitError, suggestion
from fastbn._runtime.wording import listed, named

_WITNESS = Coding.of_labels(["seen", "not seen"])


class Subject(Protocol):
    """A network, with what it keeps from one question to the next."""

    _model: Model

    @property
    def _engine(self) -> Engine: ...
    @property
    def _directions(self) -> Directions: ...


class Case:
    """A user's `evidence`, `likelihood` and `do`, checked and coded.

    `seen` and `forced` hold the state of a discrete variable, or the value of a continuous one. Uncertain
    evidence is a child that was seen: Pearl, "Probabilistic reasoning in intelligent systems" (1988), section
    2.2.2. `model` is the network with those children after its own `nodes`, and `witnesses` gives the parent
    of each. `notes` collects what the user should be told of the answers.
    """

    def __init__(
        self,
        network: Subject,
        evidence: object = None,
        likelihood: object = None,
        do: object = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> None:
        self.model = model = network._model
        self.nodes = model.dag.nodes
        self.seen = {} if evidence is None else _coded(model, "evidence", evidence)
        self.forced = {} if do is None else _coded(model, "do", do)
        self.samples = None if samples is None else whole_number("samples", samples, 2)
        self.seed = 0 if type(seed) is int and seed == 0 else whole_number("seed", seed)
        self.witnesses: dict[str, str] = {}
        self.log_scale = 0.0  # of the likelihoods, which their witnesses hold as shares of the largest
        self.notes: list[str] = []
        self._network = network
        self._engine: Engine | None = None
        for node, value in self.forced.items():
            if self.seen.pop(node, value) != value:
                raise InputError(f'This evidence has probability 0: "{node}" is set to another value.')
        for node in model.lagged:  # they are given, so their own tables must play no part
            if node in self.seen:
                self.forced[node] = self.seen.pop(node)
        if likelihood is not None and (given := _items(model, "likelihood", likelihood)):
            self._add_witnesses({node: _weights(model, node, weights) for node, weights in given})

    @property
    def engine(self) -> Engine:
        """For a network whose nodes are all discrete."""
        return self._engine or self._network._engine

    @property
    def known(self) -> dict[str, Any]:
        return {**self.seen, **self.forced}

    @property
    def answerable(self) -> Sequence[str]:
        """All the network's nodes but the lagged ones that were not given, of which it says nothing."""
        lagged = self.model.lagged
        return [n for n in self.nodes if n not in lagged or n in self.forced] if lagged else self.nodes

    def row(self) -> Codes:
        return self.engine.row(self.known)

    def without(self, *nodes: str) -> "Case":
        """The case with all that was seen of these variables forgotten."""
        other, forgotten = copy.copy(self), set(nodes)
        other.seen = {n: value for n, value in self.seen.items() if self.witnesses.get(n, n) not in forgotten}
        return other

    def check_targets(self, targets: Iterable[str]) -> None:
        """Refuse an answer that hangs on unknown lags, and note one that hangs on an undecided edge."""
        if not self.forced and not self.model.lagged:
            return
        known, parents = self.known.keys(), self.model.dag._parents
        free = [node for node in targets if node not in known]
        if self.model.lagged:
            bearing = d_connected({**parents, **dict.fromkeys(self.forced, ())}, free, set(known))
            if unknown := [node for node in self.model.lagged if node in bearing and node not in known]:
                raise InputError(
                    f"The answer depends on {named(unknown)}, but a lagged variable has no distribution of "
                    "its own. Give each a value, as evidence or do; or use forecast with a history; or use "
                    "unroll for an ordinary network."
                )
        if edges := self._network._directions.deciding(parents, free, self.seen, self.forced):
            self.notes.append(
                f"The answer could change with the direction of {listed(f'{a} - {b}' for a, b in edges)}, "
                "which is undecided. Settle it with tiers, required or interventions when you learn, or "
                "use effect, whose interval includes this doubt."
            )

    def check_discrete(self, call: str) -> None:
        if self.model.regressions:
            raise InputError(
                f"{call} needs a discrete network, but {named(self.model.regressions, 3)} "
                f"{'is' if len(self.model.regressions) == 1 else 'are'} continuous. Use query, marginals or "
                "explain, or fit the network to bins, without continuous."
            )

    def check_possible(self, log_totals: Floats) -> None:
        if log_totals[0] == -math.inf:
            raise self.impossible()

    def impossible(self) -> InputError:
        """An error that names a part of the evidence that is impossible by itself, with nothing to spare."""
        culprits = list(self.seen)
        step = len(culprits)
        with suppress(LimitError):  # less evidence can cost more, and a longer list is still true
            while step > 1:
                step = (step + 1) // 2
                for start in reversed(range(0, len(culprits), step)):
                    rest = culprits[:start] + culprits[start + step :]
                    known = {**{node: self.seen[node] for node in rest}, **self.forced}
                    if not self.engine.posterior((), known, list(self.forced)):
                        culprits = rest
        after = f", after setting {self._listed(self.forced)}" if self.forced else ""
        return InputError(f"This evidence has probability 0: {self._listed(culprits)}{after}.")

    def _listed(self, nodes: Iterable[str]) -> str:
        known, codings = self.known, self.model.codings
        return listed(
            node if node in self.witnesses else f'{node} = "{codings[node].labels[known[node]]}"'
            for node in nodes
        )

    def _add_witnesses(self, weights: dict[str, Floats]) -> None:
        model = self.model
        codings, nodes = {node: model.codings[node] for node in self.nodes}, list(model.nodes.values())
        for node, weight in weights.items():
            witness = f"the likelihood of {node}"
            while witness in codings:
                witness += "'"
            shares = weight / weight.max()
            codings[witness] = _WITNESS
            nodes.append(TableNode(witness, (node,), np.column_stack([shares, 1 - shares])))
            self.witnesses[witness], self.seen[witness] = node, 0
            self.log_scale += math.log(weight.max())
        wider = Model.of(codings, nodes)
        self.model = replace(model, dag=wider.dag, codings=codings, nodes=wider.nodes)
        if not model.regressions:
            self._engine = Engine(self.model)


def state_of(model: Model, node: str, value: object) -> int:
    coding = model.codings[node]
    if (state := coding.code(value)) is None:
        raise InputError(f'"{node}" has no state "{value}".{suggestion(value, coding.labels)}')
    return state


def _items(model: Model, option: str, values: object) -> list[tuple[str, Any]]:
    if not hasattr(values, "items"):
        example = '{"yes": 0.8, "no": 0.2}' if option == "likelihood" else '"yes"'
        raise InputError(
            f'{option} must map variables to values, as in {{"Smoker": {example}}}, not {values!r}.'
        )
    return [(model.dag._known(name), value) for name, value in values.items()]


def _coded(model: Model, option: str, values: object) -> dict[str, Any]:
    """What a user's `{variable: value}` stands for. Blank evidence is read as a blank cell is."""
    coded: dict[str, Any] = {}
    for node, value in _items(model, option, values):
        coding = model.codings[node]
        if type(value) is str and node in model.tables and value in coding.labels:  # usual, and quickest
            coded[node] = coding.labels.index(value)
        elif option == "evidence" and hasattr(value, "items") and not isinstance(value, np.generic):
            raise InputError(f'The evidence on "{node}" must be one value. Give weights as likelihood.')
        elif node in model.regressions:
            if option == "do" or not coding.is_gap(value):
                coded[node] = _number(node, coding, value)
        elif option == "do" or coding.gap_state is not None or not coding.is_gap(value):
            coded[node] = state_of(model, node, value)
    return coded


def _number(node: str, coding: Coding, value: object) -> float:
    number = coding.number(value)
    if number is None or not math.isfinite(number):
        raise InputError(f'"{node}" is continuous, so its value must be a finite number, not {value!r}.')
    return number


def _weights(model: Model, node: str, given: object) -> Floats:
    what = f'The likelihood of "{node}"'
    if node in model.regressions:
        raise InputError(f"{what} cannot be given, since it is continuous. Give its value as evidence.")
    labels = model.codings[node].labels
    if not hasattr(given, "items"):
        raise InputError(f'{what} must map labels to weights, as in {{"{labels[0]}": 0.8}}, not {given!r}.')
    weights: dict[int, float] = {}
    for label, weight in given.items():
        if (state := state_of(model, node, label)) in weights:
            raise InputError(f'{what} gives "{labels[state]}" two weights.')
        weights[state] = positive_number(f'{what} at "{label}"', weight, or_zero=True)
    if absent := [label for state, label in enumerate(labels) if state not in weights]:
        raise InputError(f"{what} has no weight for {named(absent)}. Give each state one; 0 rules it out.")
    if not any(weights.values()):
        raise InputError(f"{what} is 0 for every state, so it has probability 0.")
    return np.array([weights[state] for state in range(len(labels))])
