"""Whole futures, drawn one step at a time. Only the last few steps are held, so memory does not grow.

What is seen weighs the futures, which are then resampled: Gordon, Salmond and Smith (1993). It bears on the
few steps before it too: Kitagawa's fixed-lag smoother (1996).
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import SERIES
from fastbn._model.distribution import Answer, Sampled, certain, thinned_samples
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.sampling.weighting import FEW_SAMPLES
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.support import Support
from fastbn._model.time.doubt import Doubt, doubts
from fastbn._model.time.outlook import Outlook
from fastbn._model.time.reins import has_pole, reins
from fastbn._model.time.unrolling import memories, present
from fastbn._runtime.errors import InputError

_HINDSIGHT = 12  # steps that what is seen reaches back
_ERRORS = 250  # draws of the coefficients' errors, each also taken with the other sign
_FEW = 100  # futures, whose mean stands for that of all
_BYTES_A_DRAW = 16  # a number and its bin

_Cell = tuple[NDArray[Any], Floats | None]  # states, and any numbers: one for each future, or one for all


class Futures:
    def __init__(
        self, model: Model, outlook: Outlook, supports: Mapping[str, Support], samples: int, seed: int
    ) -> None:
        self._model, self._outlook, self._supports, self._samples = model, outlook, supports, samples
        self._rng, self._depths, self._doubts = np.random.default_rng(seed), memories(model), doubts(model)
        self._order = [node for node in model.dag._order if node not in model.lagged]
        self._last_seen = max(outlook.seen, default=-1)
        held = sum(self._depths.values()) + len(self._order) * (1 + _HINDSIGHT * bool(outlook.seen))
        check_memory("The samples", samples * held, _BYTES_A_DRAW)
        self._cells: dict[tuple[str, int], _Cell] = {}
        self._origins: dict[int, NDArray[np.intp]] = {}  # of each resampled future, among a step's draws
        self._errors = {node: self._drawn_errors(own.size) for node, own in self._doubts.items()}
        self._reins = reins(model)
        own_reins = {model.lagged[lag][0]: own for lag, own in self._reins.items()}
        self._poles = {node: own for node, own in own_reins.items() if has_pole(model.nodes[node])}
        self.notes: list[str] = []

    def answers(self) -> Iterator[dict[str, Answer]]:
        """For each step of the forecast."""
        outlook, values, waiting = self._outlook, Values(self._model.codings), self._outlook.first
        for step in range(-max(self._depths.values(), default=0), 0):
            for node, value in outlook.known(step).items():
                self._keep(values, node, step, self._one(node, value))
        if SERIES in self._model.lagged:
            drawn = self._model.nodes[SERIES].draw(values, (self._samples,), self._rng)
            self._keep(values, SERIES, 0, drawn if outlook.series is None else np.array([outlook.series]))
        for step in range(outlook.steps):
            with np.errstate(all="ignore"):
                self._advance(step)
                ready = range(waiting, step + 1 - _HINDSIGHT * (step < self._last_seen))
                answers = [self._summary(own) for own in ready]
            waiting += len(answers)
            yield from answers
            for node, own in list(self._cells):
                if node != SERIES and own < waiting and own <= step - self._depths.get(node, 0):
                    del self._cells[node, own]

    def _advance(self, step: int) -> None:
        model, outlook, values = self._model, self._outlook, Values(self._model.codings)
        elapsed = outlook.elapsed(step)
        for name, own in outlook.terms.items():
            values.put(name, own[step : step + 1])
        for node, (variable, lag) in model.lagged.items():
            if node not in outlook.terms and model.dag.children(node):
                values.states[node], numbers = self._cells[variable, step - lag if lag else 0]
                if numbers is not None:
                    is_held = node in self._reins and len(numbers) > 1
                    values.numbers[node] = self._reins[node].held(numbers, elapsed) if is_held else numbers
        known, logs = outlook.known(step), np.zeros(1)
        for name in self._order:
            conditional = model.nodes[name]
            if name in known:
                self._keep(values, name, step, self._one(name, known[name]))
                logs = logs + conditional.log_density(values) if name in outlook.seen.get(step, ()) else logs
                continue
            drawn = conditional.draw(values, (self._samples,), self._rng)
            if name in self._doubts:
                drawn = self._doubted(self._doubts[name], drawn, values)
            if name in self._poles:
                drawn = self._poles[name].held(drawn, elapsed, slack=1)
            self._keep(values, name, step, drawn)
        self._weigh(step, np.where(np.isnan(logs), -math.inf, logs))

    def _one(self, node: str, value: float) -> NDArray[Any]:
        return np.array([value], np.float64 if node in self._model.continuous else np.intp)

    def _keep(self, values: Values, node: str, step: int, drawn: NDArray[Any]) -> None:
        values.put(node, drawn)
        self._cells[node, step] = values.states[node], values.numbers.get(node)

    def _drawn_errors(self, size: int) -> Floats:
        half = self._rng.standard_normal((size, _ERRORS))
        return np.stack([half, -half], axis=2).reshape(size, -1)

    def _doubted(self, doubt: Doubt, drawn: Floats, values: Values) -> Floats:
        """Each future keeps its own errors of the coefficients at every step."""
        few = min(_FEW, self._samples)
        loadings = doubt.loadings(values.take(doubt.node.parents, slice(few)), few).mean(axis=0)
        shifts = np.resize(loadings @ self._errors[doubt.node.variable], self._samples)
        shifts += doubt.spread * math.sqrt(doubt.widening - 1) * self._rng.standard_normal(self._samples)
        moved = doubt.scale.inverse(doubt.scale(drawn) + shifts)
        return moved if doubt.node.atom is None else np.where(drawn == doubt.node.atom, drawn, moved)

    def _weigh(self, step: int, logs: Floats) -> None:
        if logs.max() == -math.inf:
            seen, ahead = self._outlook.seen[step], step - self._outlook.first + 1
            where = f"step {ahead:,}" if ahead > 0 else "the history"
            raise InputError(
                f"No sampled future fits what is known of {where}: {Evidence(seen).text(self._model, seen)}. "
                "It has probability 0, or needs more samples."
            )
        if not np.ptp(logs):
            return
        reached = np.cumsum(np.exp(logs - logs.max()))
        marks = (np.arange(self._samples) + self._rng.random()) * (reached[-1] / self._samples)
        chosen = self._rng.permutation(np.minimum(np.searchsorted(reached, marks), self._samples - 1))
        for key, (states, numbers) in self._cells.items():
            if len(states) > 1:
                self._cells[key] = states[chosen], None if numbers is None else numbers[chosen]
        recent = range(max(step - _HINDSIGHT, self._outlook.first - 1), step + 1)
        self._origins = {
            own: self._origins[own][chosen] if own in self._origins else chosen for own in recent
        }

    def _summary(self, step: int) -> dict[str, Answer]:
        effective = float(self._samples)
        if earlier := [own for own in self._origins if own <= step]:  # later steps descend from these
            effective = effective**2 / float(np.sum(np.bincount(self._origins[max(earlier)]) ** 2.0))
        if effective < min(FEW_SAMPLES, self._samples):
            self.notes = [
                "Few sampled futures fit what is known, so some answers and their standard errors are "
                "unsure. Ask for more samples, or set what you control with do."
            ]
        answers: dict[str, Answer] = {}
        for node in present(self._model):
            (states, numbers), labels = self._cells[node, step], self._model.codings[node].labels
            if numbers is not None and len(numbers) == 1:
                answers[node] = certain(numbers[0])
            elif numbers is not None:
                answers[node] = thinned_samples(numbers, effective, self._supports.get(node, Support()))
            else:
                shares = np.bincount(states, minlength=len(labels)) / len(states)
                errors = np.sqrt(shares * (1 - shares) / effective)
                sure = dict(zip(labels, shares.tolist(), strict=True))
                answers[node] = sure if len(states) == 1 else Sampled(labels, sure.values(), errors.tolist())
        return answers
