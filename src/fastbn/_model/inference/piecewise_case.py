"""One case under any network, solved one component at a time: exactly where that can be, or by sampling."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._model.distribution import Answer, Sampled, certain, weighted_samples
from fastbn._model.inference.components import Component, split
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.inference.evidence import Chances, Evidence, ImpossibleError
from fastbn._model.inference.gaussian.exact import ExactPlan, Posterior
from fastbn._model.inference.integration.case import Cells
from fastbn._model.inference.sampling.weighting import FEW_SAMPLES, Sampler, Samples
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted

SAMPLES = 50_000
MOST_CELLS = 1 << 23  # of one exact solution

_CELLS_ONE_BY_ONE = 1 << 26  # for all the targets that are exact only when each is asked for alone
_CELLS_A_FAMILY = 5000  # take as long as Python does to plan for one
_BYTES_A_DRAW = 24  # a number, its bin, and a working copy
_DRAWS_A_ROW = 20  # to resample from
_MOST_SPARE_DRAWS = 1 << 24


class PiecewiseCase:
    """The methods are those of `Inference`, which also makes the `factored` model."""

    def __init__(self, model: Model, factored: Model, evidence: Evidence) -> None:
        self._model, self._factored, self._evidence = model, factored, evidence
        self._rng, self._samples = np.random.default_rng(evidence.seed), evidence.samples or SAMPLES
        self._known = Values(factored.codings)
        for node, value in evidence.known.items():
            self._known.put(node, np.array([value], np.float64 if node in model.continuous else np.intp))

    def posteriors(self, targets: Sequence[str]) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        for node in self._known.states.keys() & targets:
            if node in self._model.continuous:
                answers[node] = certain(self._known.numbers[node][0])
            else:
                states = np.arange(len(self._model.codings[node].labels))
                answers[node] = self._labelled(node, Chances(1.0 * (states == self._known.states[node])))
        for component, wanted in self._holding(targets):
            answers |= self._exact(ExactPlan(self._factored, component, MOST_CELLS), wanted)
            if wanted := [node for node in wanted if node not in answers]:
                answers |= self._integrated(component, wanted) or self._one_by_one(wanted, component)
            if rest := [node for node in wanted if node not in answers]:
                drawn = self._sample(component)
                for node in rest:
                    if node in self._model.continuous:
                        answers[node] = weighted_samples(drawn.values.numbers[node][0], drawn.shares[0])
                    else:
                        answers[node] = self._labelled(node, _sampled_chances(drawn, (node,)))
        return {node: answers[node] for node in targets}

    def joint(self, targets: Sequence[str]) -> Chances:
        scope, held = tuple(sorted(targets)), [component for component, _ in self._holding(targets)]
        whole = Component(sum((own.hidden for own in held), ()), sum((own.families for own in held), ()))
        if not (plan := ExactPlan(self._factored, whole, MOST_CELLS, scope)).is_exact:
            if cells := Cells.of(self._factored, whole, self._known):
                return Chances(cells.weighted.chances(tuple(targets))[0])
            return _sampled_chances(self._sample(whole), tuple(targets))
        return Chances(self._solve(plan).chances(scope)[0].transpose([*map(scope.index, targets)]))

    def log_probability(self) -> tuple[float, float]:
        total, variance = sum(self._whole_families(self._evidence.seen)), 0.0
        for component in self._split(()):
            if (plan := ExactPlan(self._factored, component, MOST_CELLS)).is_exact:
                total += Posterior(plan, self._known, 1).log_totals[0]
            elif cells := Cells.of(self._factored, component, self._known):
                total += cells.weighted.log_totals[0]
            else:
                drawn = self._sample(component, may_fail=True)
                total += drawn.log_totals[0]
                variance += max(1 / drawn.effective[0] - 1 / self._samples, self._samples**-2)
        return float(total), math.sqrt(variance)

    def most_probable(self, variables: Sequence[str]) -> dict[str, int] | None:
        states: dict[str, int] = {}
        for component, wanted in self._holding(variables):
            if not (plan := ExactPlan(self._factored, component, MOST_CELLS, maximised=wanted)).is_exact:
                return None
            drawn = self._solve(plan).buckets.draw((1, 1), self._rng)
            states |= {node: int(drawn[node].item()) for node in wanted}
        return states

    def draws(self, count: int, rng: np.random.Generator) -> CodedTable:
        nodes, effective, self._rng = self._model.dag.nodes, math.inf, rng
        check_memory("The sample", count * len(nodes), _BYTES_A_DRAW)
        found = self._known.take(list(self._known.states), np.zeros(count, dtype=np.intp))
        for component, wanted in self._holding(nodes):
            sampler = Sampler(self._model, self._factored, component, MOST_CELLS)
            if not sampler.is_exact and (cells := Cells.of(self._factored, component, self._known)):
                taken = cells.draw(count, rng)
            else:
                spare = min(_DRAWS_A_ROW * count, _MOST_SPARE_DRAWS // len(wanted))
                self._samples = max(count, 1) if sampler.is_exact else max(count, spare, SAMPLES)
                drawn = self._sample(component, sampler)
                chosen = (
                    slice(count) if sampler.is_exact else rng.choice(self._samples, count, p=drawn.shares[0])
                )
                effective = effective if sampler.is_exact else min(effective, drawn.effective[0])
                taken = drawn.values.take(wanted, (0, chosen))
            found.states.update(taken.states)
            found.numbers.update(taken.numbers)
        if effective < math.inf:
            self._evidence.notes.append(
                "This evidence has no exact posterior, so the rows were resampled from weighted ones, worth "
                f"{counted(round(effective), 'independent row')}. Some may repeat."
            )
        codes = np.array([found.states[node] for node in nodes], dtype=np.uint16)
        return CodedTable({node: self._model.codings[node] for node in nodes}, codes, numbers=found.numbers)

    def _split(self, targets: Sequence[str]) -> list[Component]:
        return split(self._factored.dag, self._evidence.seen, self._evidence.forced, targets)

    def _whole_families(self, children: Sequence[str] | dict[str, object]) -> Iterator[float]:
        for node in map(self._factored.nodes.__getitem__, children):
            if all(member in self._known.states for member in node.family):
                yield node.log_density(self._known).item()

    def _holding(self, targets: Sequence[str]) -> Iterator[tuple[Component, list[str]]]:
        """The components that hold targets, each with those. The rest of the evidence must be possible."""
        model, wanted = self._factored, set(targets)
        if -math.inf in self._whole_families([n for n in self._evidence.seen if n not in model.continuous]):
            raise ImpossibleError
        for component in self._split(targets):
            if held := [node for node in component.hidden if node in wanted]:
                yield component, held
                continue
            has_zeros = not all(model.tables[v].all() for v in component.families if v in model.tables)
            if has_zeros and (plan := ExactPlan(model, component, MOST_CELLS)).is_affordable:
                self._solve(plan)

    def _exact(self, plan: ExactPlan, wanted: Sequence[str]) -> dict[str, Answer]:
        """The answers that the plan gives in closed form."""
        if not (closed := [node for node in wanted if plan.has_closed_form(node)]):
            return {}
        posterior = self._solve(plan)
        return {
            node: posterior.distribution(node)
            if node in self._model.continuous
            else self._labelled(node, Chances(posterior.chances((node,))[0]))
            for node in closed
        }

    def _integrated(self, component: Component, wanted: Sequence[str]) -> dict[str, Answer]:
        """None, unless it has just one unknown number."""
        if not (cells := Cells.of(self._factored, component, self._known)):
            return {}
        return {
            node: cells.distribution()
            if node == cells.name
            else self._labelled(node, Chances(cells.weighted.chances((node,))[0]))
            for node in wanted
        }

    def _one_by_one(self, wanted: Sequence[str], whole: Component) -> dict[str, Answer]:
        """Asked for alone, a node needs only its own ancestors and those of the evidence."""
        answers, spent = dict[str, Answer](), 0.0
        beyond: set[str] = set()
        for node in wanted:
            if spent < _CELLS_ONE_BY_ONE and beyond.isdisjoint(self._model.dag.parents(node)):
                own = next(c for c in self._split([node]) if node in c.hidden)
                plan = ExactPlan(self._factored, own, MOST_CELLS)
                spent += _CELLS_A_FAMILY * (len(own.families) + len(self._model.nodes) / 50) + (
                    plan.row_cells if plan.is_exact else 0
                )
                if own != whole and (found := self._exact(plan, [node]) or self._integrated(own, [node])):
                    answers |= found
                if plan.is_exact or node in answers:
                    continue
            beyond.add(node)
        return answers

    def _solve(self, plan: ExactPlan) -> Posterior:
        if (posterior := Posterior(plan, self._known, 1)).log_totals[0] == -math.inf:
            raise ImpossibleError
        return posterior

    def _sample(
        self, component: Component, sampler: Sampler | None = None, may_fail: bool = False
    ) -> Samples:
        check_memory("The samples", self._samples * len(component.hidden), _BYTES_A_DRAW)
        sampler = sampler or Sampler(self._model, self._factored, component, MOST_CELLS)
        drawn = sampler.draw(self._known, 1, (1, self._samples), self._rng)
        if drawn.log_totals[0] == -math.inf and not may_fail:
            self._solve(sampler.plan)
            shown = self._evidence.text(self._model, component.observed(self._factored.dag))
            raise InputError(
                f"None of {counted(self._samples, 'sample')} fits this evidence: {shown}. "
                "It has probability 0, or needs more samples."
            )
        if not sampler.is_exact and drawn.effective[0] < FEW_SAMPLES:
            self._evidence.notes.append(
                f"Few samples carry the weight: effectively {drawn.effective[0]:.0f}. The answer and its "
                "standard error are both unsure. Ask for more samples, or give less unlikely evidence."
            )
        return drawn

    def _labelled(self, node: str, chances: Chances) -> Answer:
        labels, flat = self._model.codings[node].labels, chances.probabilities.tolist()
        if chances.stderr is None:
            return dict(zip(labels, flat, strict=True))
        return Sampled(labels, flat, chances.stderr.tolist())


def _sampled_chances(drawn: Samples, nodes: tuple[str, ...]) -> Chances:
    chances, squares = drawn.chances(nodes)[0], drawn.chances(nodes, 2)[0]
    variance = squares * (1 - chances) ** 2 + (squares.sum() - squares) * chances**2
    return Chances(chances, np.sqrt(np.maximum(variance, 0)))
