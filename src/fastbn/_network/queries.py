"""A Network's answers to single questions."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fastbn._data.dataset import Dataset
from fastbn._model.questions import draws, influence, posteriors
from fastbn._model.questions.answers import Explanation, Information, Marginals
from fastbn._model.questions.case import Case
from fastbn._model.questions.directions import Directions
from fastbn._model.questions.sensitivity import Sensitivity, sensitivity
from fastbn._network.core import Core
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import note

Values = Mapping[str, object] | None
Weights = Mapping[str, Mapping[Any, float]] | None
_Answer = TypeVar("_Answer")


class Queries(Core):
    def query(
        self,
        target: str | Iterable[str],
        *,
        evidence: Values = None,
        likelihood: Weights = None,
        do: Values = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> Any:
        """The distribution of `target`, given what was seen and what was set.

        For a discrete variable this is `{label: probability}`, and for a continuous one a `Distribution`.
        It is exact, except where a mixed network needs sampling: then it has a `.stderr` above 0.
        Impossible evidence is an error. A note says when `do` hangs on the direction of an undecided edge.

        Args:
            target: a variable, or a list of discrete ones. The keys are then tuples of labels, in that order.
            evidence: `{variable: value}` for what was seen. A number finds its bin.
            likelihood: `{variable: {label: weight}}` for what was seen uncertainly. A weight is how likely
                the finding would be in that state, and only their ratios matter.
            do: `{variable: value}` for what was set, which cuts a variable off from its parents.
            samples: how many to draw, if the answer needs sampling.
            seed: of those samples.

        Examples:
            >>> network = bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}, ess=0)
            >>> network.query("a", evidence={"b": "u"})
            {'x': 1.0, 'y': 0.0}
            >>> network.query("a", likelihood={"b": {"u": 1, "v": 0.5}})
            {'x': 0.6, 'y': 0.4}
            >>> network.query("a", do={"b": "u"})
            {'x': 0.5, 'y': 0.5}
        """
        case = Case(self, evidence, likelihood, do, samples, seed)
        if isinstance(target, str) or not isinstance(target, Iterable):
            return _told(case, posteriors.posterior(case, case.model.dag._known(target)))
        return _told(case, posteriors.joint(case, posteriors.target_list(self.dag, target)))

    def marginals(
        self,
        *,
        evidence: Values = None,
        likelihood: Weights = None,
        do: Values = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> Marginals:
        """`{variable: what query gives}` for every variable, from one pass. It has `.to_pandas()`.

        Args:
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly.
            do: what was set.
            samples: how many to draw, if the answer needs sampling.
            seed: of those samples.

        Examples:
            >>> network = bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}, ess=0)
            >>> network.marginals(evidence={"a": "x"})
            {'a': {'x': 1.0, 'y': 0.0}, 'b': {'u': 0.5, 'v': 0.5}}
        """
        case = Case(self, evidence, likelihood, do, samples, seed)
        return _told(case, posteriors.marginals(case))

    def probability(self, evidence: Values = None, *, likelihood: Weights = None, do: Values = None) -> float:
        """The probability of the evidence, in a discrete network. It is 0 if the evidence is impossible.

        Args:
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly. Here each weight counts as given, as the probability of
                the finding in that state.
            do: what was set.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}, ess=0).probability({"b": "u"})
            0.25
        """
        case = Case(self, evidence, likelihood, do)
        return _told(case, posteriors.probability(case))

    def most_probable(
        self, *, evidence: Values = None, likelihood: Weights = None, do: Values = None
    ) -> dict[str, str]:
        """The jointly likeliest labels of all the unobserved variables, in a discrete network.

        Args:
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly.
            do: what was set.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}).most_probable(evidence={"b": "v"})
            {'a': 'y'}
        """
        case = Case(self, evidence, likelihood, do)
        return _told(case, posteriors.most_probable(case))

    def explain(
        self,
        target: str,
        evidence: Values = None,
        *,
        likelihood: Weights = None,
        do: Values = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> Explanation:
        """What each finding adds to an answer: the answer, less the one without that finding.

        This is `{observed variable: {label: change in its probability}}`, or for a continuous target
        `{observed variable: change in its mean}`. It has `.to_pandas()`.

        Args:
            target: a variable.
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly. These findings are explained too.
            do: what was set. It is held throughout.
            samples: how many to draw, if the answers need sampling.
            seed: of those samples.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}, ess=0).explain("a", {"b": "u"})
            {'b': {'x': 0.5, 'y': -0.5}}
        """
        case = Case(self, evidence, likelihood, do, samples, seed)
        return _told(case, influence.explain(case, self.dag._known(target)))

    def information(
        self, target: str, *, evidence: Values = None, likelihood: Weights = None, do: Values = None
    ) -> Information:
        """What to observe next, in a discrete network.

        This is `{other unobserved variable: its mutual information with the target, in nats}`, largest
        first. It has `.to_pandas()`.

        Args:
            target: a variable.
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly.
            do: what was set.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}, ess=0).information("a")
            {'b': 0.2157...}
        """
        case = Case(self, evidence, likelihood, do)
        return _told(case, influence.information(case, self.dag._known(target)))

    def sensitivity(
        self,
        target: str,
        label: object,
        *,
        evidence: Values = None,
        likelihood: Weights = None,
        do: Values = None,
    ) -> Sensitivity:
        """The derivative of P(target = label) by every entry of a discrete network's tables.

        This is a sequence of rows, largest in size first, with `.to_pandas()`. Each has `.variable`, `.given`
        (`{parent: label}`), `.label` and `.derivative`. As an entry varies, the rest of its table's row
        varies in proportion, or evenly if it is all 0.

        Args:
            target: a variable.
            label: one of its states.
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly.
            do: what was set.

        Examples:
            >>> network = bn.fit("[a][b|a]", {"a": list("xxxy"), "b": list("uvvv")}, ess=0)
            >>> network.sensitivity("b", "u")[0]
            Entry(variable='b', given={'a': 'x'}, label='u', derivative=0.7...)
        """
        case = Case(self, evidence, likelihood, do)
        return _told(case, sensitivity(case, self.dag._known(target), label))

    def sample(
        self,
        rows: int,
        *,
        evidence: Values = None,
        likelihood: Weights = None,
        do: Values = None,
        seed: int | None = None,
    ) -> Dataset:
        """Independent rows, drawn from the exact posterior.

        Where a mixed network has none for the evidence, they are resampled from weighted rows, with a note.

        Args:
            rows: how many.
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly.
            do: what was set.
            seed: makes the rows repeatable. Without one, each call draws different rows.

        Examples:
            >>> network = bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}, ess=0)
            >>> network.sample(2, evidence={"b": "u"}).to_arrow().to_pydict()
            {'a': ['x', 'x'], 'b': ['u', 'u']}
        """
        rng = np.random.default_rng(None if seed is None else whole_number("seed", seed))
        case = Case(self, evidence, likelihood, do)
        return Dataset(_told(case, draws.sample(case, whole_number("rows", rows), rng)))

    @cached_property
    def _directions(self) -> Directions:
        return Directions(self._model)


def _told(case: Case, answer: _Answer) -> _Answer:
    for message in dict.fromkeys(case.notes) if case.notes else ():
        note(message)
    return answer
