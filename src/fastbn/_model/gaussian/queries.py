"""Single questions to a network that has continuous nodes.

Evidence and interventions give a state for a discrete node, and a number for a continuous one.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._model.distribution import Distribution, certain, weighted_samples
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.inference.gaussian.exact import Plan, Posterior
from fastbn._model.inference.parts import Part, split
from fastbn._model.inference.sampling.weighting import FEW_SAMPLES, Sampler, Samples
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, listed

Given = Mapping[str, float]

SAMPLES = 50_000

_MOST_CELLS = 1 << 23
_BYTES_A_DRAW = 24  # a number, its bin, and a working copy
_DRAWS_A_ROW = 20  # to resample from
_MOST_SPARE_DRAWS = 1 << 24


@dataclass(frozen=True, eq=False)
class Chances:
    """A discrete answer. Where it was sampled, `stderr` has each probability's standard error."""

    probabilities: Floats
    stderr: Floats | None = None


def posteriors(
    model: Model,
    targets: Sequence[str],
    evidence: Given,
    forced: Given,
    samples: int | None = None,
    seed: int = 0,
) -> tuple[dict[str, Chances | Distribution], list[str]]:
    """Each target's own distribution, and notes. Each is exact if it would be when asked for alone."""
    question = _Question(model, evidence, forced)
    answers = {node: question.known_answer(node) for node in targets if node in question.known.states}
    for part, wanted in question.parts(targets):
        answers |= question.exact(part, wanted)
        for node in wanted if len(wanted) > 1 else ():
            if node not in answers:
                parts = split(model.dag, evidence, forced, [node])
                answers |= question.exact(next(own for own in parts if node in own.hidden), [node])
        if rest := [node for node in wanted if node not in answers]:
            drawn = question.sample(part, samples or SAMPLES, np.random.default_rng(seed))
            for node in rest:
                if node in model.tables:
                    answers[node] = _sampled_chances(drawn, (node,))
                else:
                    answers[node] = weighted_samples(drawn.values.numbers[node][0], drawn.shares[0])
    return {node: answers[node] for node in targets}, question.notes()


def joint(
    model: Model,
    targets: Sequence[str],
    evidence: Given,
    forced: Given,
    samples: int | None = None,
    seed: int = 0,
) -> tuple[Chances, list[str]]:
    """Of discrete targets, with an axis for each in order; and notes."""
    question = _Question(model, evidence, forced)
    free = tuple(sorted(node for node in targets if node not in question.known.states))
    parts = [part for part, _ in question.parts(targets)]
    whole = Part(sum((part.hidden for part in parts), ()), sum((part.families for part in parts), ()))
    if (plan := Plan(model, whole, _MOST_CELLS, free)).is_exact:
        found = Chances(question.solve(plan, whole).chances(free)[0])
    else:
        found = _sampled_chances(
            question.sample(whole, samples or SAMPLES, np.random.default_rng(seed)), free
        )
    fixed = [node for node in targets if node not in free]
    axes = [[*free, *fixed].index(node) for node in targets]

    def arranged(array: Floats) -> Floats:
        return reduce(np.multiply.outer, map(question.indicator, fixed), np.array(array)).transpose(axes)

    errors = None if found.stderr is None else arranged(found.stderr)
    return Chances(arranged(found.probabilities), errors), question.notes()


def draws(model: Model, rows: int, evidence: Given, forced: Given, rng: np.random.Generator) -> CodedTable:
    """Rows from the posterior. Where it can only be sampled with weights they are resampled, with a note."""
    nodes = model.dag.nodes
    check_memory("The sample", rows * len(nodes), _BYTES_A_DRAW)
    question = _Question(model, evidence, forced)
    found = question.known.take(list(question.known.states), np.zeros(rows, dtype=np.intp))
    for part, _ in question.parts(nodes):
        sampler = Sampler(model, part, _MOST_CELLS)
        spare = min(_DRAWS_A_ROW * rows, _MOST_SPARE_DRAWS // len(part.hidden))
        count = max(rows, 1) if sampler.is_exact else max(rows, spare, SAMPLES)
        drawn = question.sample(part, count, rng, sampler)
        chosen = slice(rows) if sampler.is_exact else rng.choice(count, rows, p=drawn.shares[0])
        taken = drawn.values.take(part.hidden, (0, chosen))
        found.states.update(taken.states)
        found.numbers.update(taken.numbers)
    notes = question.notes()
    if question.effective < math.inf:
        notes.append(
            "This evidence has no exact posterior, so the rows were resampled from weighted ones, worth "
            f"{counted(round(question.effective), 'independent row')}. Some may repeat."
        )
    codes = np.array([found.states[node] for node in nodes], dtype=np.uint16)
    return CodedTable(
        {node: model.codings[node] for node in nodes}, codes, None, notes, numbers=found.numbers
    )


class _Question:
    """What is known, as one row. `effective` is the least effective number of weighted samples so far."""

    def __init__(self, model: Model, evidence: Given, forced: Given) -> None:
        self.model, self.evidence, self.forced = model, evidence, forced
        self.effective = math.inf
        self.known = Values(model.codings)
        for node, value in {**evidence, **forced}.items():
            if evidence.get(node, value) != value:
                raise self._impossible([node])
            self.known.put(node, np.array([value], dtype=np.intp if node in model.tables else np.float64))

    def parts(self, targets: Sequence[str]) -> list[tuple[Part, list[str]]]:
        """The parts that hold targets, each with those. The rest of the evidence must be possible."""
        model, wanted, parts = self.model, set(targets), []
        for node in self.evidence:
            family = [*model.dag.parents(node), node]
            is_whole = node not in self.forced and all(member in self.known.states for member in family)
            if is_whole and node in model.tables and not self.known.entries(model.tables[node], family).all():
                raise self._impossible(family)
        for part in split(model.dag, self.evidence, self.forced, targets):
            if held := [node for node in part.hidden if node in wanted]:
                parts.append((part, held))
            elif not all(model.tables[child].all() for child in part.families if child in model.tables):
                plan = Plan(model, part, _MOST_CELLS)
                if plan.is_affordable:
                    self.solve(plan, part)
        return parts

    def known_answer(self, node: str) -> Chances | Distribution:
        if node in self.model.tables:
            return Chances(self.indicator(node))
        return certain(self.known.numbers[node][0])

    def indicator(self, node: str) -> Floats:
        chances = np.zeros(len(self.model.codings[node].labels))
        chances[self.known.states[node]] = 1
        return chances

    def exact(self, part: Part, wanted: Sequence[str]) -> dict[str, Chances | Distribution]:
        """The answers that the part gives in closed form."""
        plan = Plan(self.model, part, _MOST_CELLS)
        if not (closed := [node for node in wanted if plan.has_closed_form(node)]):
            return {}
        posterior = self.solve(plan, part)
        return {
            node: Chances(posterior.chances((node,))[0].copy())
            if node in self.model.tables
            else posterior.distribution(node)
            for node in closed
        }

    def solve(self, plan: Plan, part: Part) -> Posterior:
        posterior = Posterior(plan, self.known, 1)
        if posterior.log_totals[0] == -math.inf:
            raise self._impossible(part.observed(self.model.dag))
        return posterior

    def sample(
        self, part: Part, count: int, rng: np.random.Generator, sampler: Sampler | None = None
    ) -> Samples:
        check_memory("The samples", count * len(part.hidden), _BYTES_A_DRAW)
        sampler = sampler or Sampler(self.model, part, _MOST_CELLS)
        drawn = sampler.draw(self.known, 1, count, rng)
        if drawn.log_totals[0] == -math.inf:
            observed = part.observed(self.model.dag)
            if sampler.is_exact:
                raise self._impossible(observed)
            raise InputError(
                f"None of {counted(count, 'sample')} fits this evidence: {self._listed(observed)}. "
                "It has probability 0, or needs more samples."
            )
        if not sampler.is_exact:
            self.effective = min(self.effective, drawn.effective[0])
        return drawn

    def notes(self) -> list[str]:
        if self.effective >= FEW_SAMPLES:
            return []
        return [
            f"Few samples carry the weight: effectively {self.effective:.0f}. The answer and its standard "
            "error are both unsure. Ask for more samples, or give less unlikely evidence."
        ]

    def _impossible(self, nodes: Sequence[str]) -> InputError:
        return InputError(f"This evidence has probability 0: {self._listed(nodes)}.")

    def _listed(self, nodes: Sequence[str]) -> str:
        def shown(given: Given) -> str:
            return listed(
                f'{node} = "{self.model.codings[node].labels[int(given[node])]}"'
                if node in self.model.tables
                else f"{node} = {given[node]:g}"
                for node in nodes
                if node in given
            )

        return shown(self.evidence) + (f", after setting {after}" if (after := shown(self.forced)) else "")


def _sampled_chances(drawn: Samples, nodes: tuple[str, ...]) -> Chances:
    chances, squares = drawn.chances(nodes)[0], drawn.chances(nodes, 2)[0]
    variance = squares * (1 - chances) ** 2 + (squares.sum() - squares) * chances**2
    return Chances(chances, np.sqrt(np.maximum(variance, 0)))
