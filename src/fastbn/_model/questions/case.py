"""What is known when a question is asked: what was seen, what was seen uncertainly, and what was set."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from fastbn._data.coding import Coding
from fastbn._graph.separation import d_connected
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.nodes.table import TableNode
from fastbn._model.normal import Floats
from fastbn._model.questions.directions import Directions
from fastbn._model.support import STRAIGHT_ON
from fastbn._runtime.checks import positive_number, whole_number
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import listed, named

_WITNESS = Coding.of_labels(["seen", "not seen"])


class Subject(Protocol):
    """A network, with what it keeps from one question to the next."""

    _model: Model

    @property
    def _inference(self) -> Inference: ...
    @property
    def _directions(self) -> Directions: ...


class Case(Evidence):
    """A user's `evidence`, `likelihood` and `do`, checked and coded.

    Uncertain evidence is a child that was seen: Pearl, "Probabilistic reasoning in intelligent systems"
    (1988), section 2.2.2. `model` is the network with those witnesses after its own `nodes`.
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
        self.witnesses = {}
        self.log_scale = 0.0  # of the likelihoods, which their witnesses hold as shares of the largest
        self.notes = []
        self._network = network
        self.inference = network._inference
        for node, value in self.forced.items():
            if self.seen.pop(node, value) != value:
                raise InputError(f'This evidence has probability 0: "{node}" is set to another value.')
        for node in model.lagged:  # they are given, so their own tables must play no part
            if node in self.seen:
                self.forced[node] = self.seen.pop(node)
        for node, value in self.known.items() if model.is_flexible else ():
            if model.is_beyond(node, value):
                low, high = model.codings[node].span or (value, value)
                self.notes.append(
                    f"{node} = {value:g} lies outside the data ({low:g} to {high:g}). {STRAIGHT_ON}"
                )
        if likelihood is not None and (given := _items(model, "likelihood", likelihood)):
            self._add_witnesses({node: _weights(model, node, weights) for node, weights in given})

    @property
    def answerable(self) -> Sequence[str]:
        """All the network's nodes but the lagged ones that were not given, of which it says nothing."""
        lagged = self.model.lagged
        return [n for n in self.nodes if n not in lagged or n in self.forced] if lagged else self.nodes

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
                    f"The answer depends on {named(unknown)}, but a lag, a season or a trend has no "
                    "distribution of its own. Give each a value, as evidence or do; or use forecast with a "
                    "history; or use unroll for an ordinary network."
                )
        if edges := self._network._directions.deciding(parents, free, self.seen, self.forced):
            self.notes.append(
                f"The answer could change with the direction of {listed(f'{a} - {b}' for a, b in edges)}, "
                "which is undecided. Settle it with tiers, required or interventions when you learn, or "
                "use effect, whose interval includes this doubt."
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
        self.inference = Inference(self.model)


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
        if (
            type(value) is str and node not in model.continuous and value in coding.labels
        ):  # usual, and quickest
            coded[node] = coding.labels.index(value)
        elif option == "evidence" and hasattr(value, "items") and not isinstance(value, np.generic):
            raise InputError(f'The evidence on "{node}" must be one value. Give weights as likelihood.')
        elif node in model.continuous:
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
    labels = model.codings[node].labels
    if not hasattr(given, "items"):
        raise InputError(f'{what} must map labels to weights, as in {{"{labels[0]}": 0.8}}, not {given!r}.')
    weights: dict[int, float] = {}
    for label, weight in given.items():
        if (state := state_of(model, node, label)) in weights:
            raise InputError(f'{what} gives "{labels[state]}" two weights.')
        weights[state] = positive_number(f'{what} at "{label}"', weight, or_zero=True)
    if node in model.continuous and (gap := model.codings[node].gap_state) is not None:
        weights[gap] = 0
    if absent := [label for state, label in enumerate(labels) if state not in weights]:
        raise InputError(f"{what} has no weight for {named(absent)}. Give each state one; 0 rules it out.")
    if not any(weights.values()):
        raise InputError(f"{what} is 0 for every state, so it has probability 0.")
    return np.array([weights[state] for state in range(len(labels))])
