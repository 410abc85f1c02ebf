"""A Network's answers to single questions."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fastbn._data.dataset import Dataset
from fastbn._model.questions import explanation, information, posteriors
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
        It is exact, except where that has no closed form or costs too much: then it has a `.stderr` above 0.
        Impossible evidence is an error. A note says when `do` hangs on the direction of an undecided edge.

        Args:
            target: a variable, or a list. The keys are then tuples of labels, in that order, with the bins of
                a continuous variable as its labels.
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

    def probability(
        self,
        evidence: Values = None,
        *,
        likelihood: Weights = None,
        do: Values = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> float:
        """The probability of the evidence, which is 0 if it is impossible. A number counts by its density.

        Where it had to be sampled, it has a `.stderr`.

        Args:
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly. Here each weight counts as given, as the probability of
                the finding in that state.
            do: what was set.
            samples: how many to draw, if the answer needs sampling.
            seed: of those samples.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}, ess=0).probability({"b": "u"})
            0.25
        """
        case = Case(self, evidence, likelihood, do, samples, seed)
        return _told(case, posteriors.probability(case))

    def most_probable(
        self,
        *,
        variables: str | Iterable[str] | None = None,
        evidence: Values = None,
        likelihood: Weights = None,
        do: Values = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> dict[str, Any]:
        """The jointly likeliest labels of all the unobserved variables.

        Continuous variables are integrated out, and each is then given its mean under those labels. Where
        there is no exact answer, this is the best that a search finds, with a note.

        Args:
            variables: just these, with the rest summed out.
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly.
            do: what was set.
            samples: how many to draw, if the answer needs sampling.
            seed: of those samples.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}).most_probable(evidence={"b": "v"})
            {'a': 'y'}
        """
        case = Case(self, evidence, likelihood, do, samples, seed)
        nodes = None if variables is None else posteriors.target_list(self.dag, variables, math.inf)
        return _told(case, posteriors.most_probable(case, nodes))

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
        return _told(case, explanation.explain(case, self.dag._known(target)))

    def information(
        self,
        target: str,
        *,
        evidence: Values = None,
        likelihood: Weights = None,
        do: Values = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> Information:
        """What to observe next.

        This is `{other unobserved variable: its mutual information with the target, in nats}`, largest
        first. It has `.to_pandas()`, and `.stderr` for each if any was sampled.

        Args:
            target: a variable.
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly.
            do: what was set.
            samples: how many to draw, if the answer needs sampling.
            seed: of those samples.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uvvv")}, ess=0).information("a")
            {'b': 0.2157...}
        """
        case = Case(self, evidence, likelihood, do, samples, seed)
        return _told(case, information.information(case, self.dag._known(target)))

    def sensitivity(
        self,
        target: str,
        label: object = None,
        *,
        evidence: Values = None,
        likelihood: Weights = None,
        do: Values = None,
        samples: int | None = None,
        seed: int = 0,
    ) -> Sensitivity:
        """The derivative of P(target = label), or of a continuous target's mean, by each parameter.

        This is a sequence of rows, largest in size first, with `.to_pandas()`. Each has `.variable`, `.given`
        (`{parent: label}`), `.label`, `.derivative` and `.stderr`. As an entry of a table varies, the rest of
        its row varies in proportion. An entry of 0 or 1 is no parameter, and of two that sum to 1, only the
        one that raises the answer is listed. A regression has "intercept", "slope of X" and "sd" as labels.

        Args:
            target: a variable.
            label: one of its states. For a continuous target: None, or a number that finds its bin.
            evidence: what was seen, as in `query`.
            likelihood: what was seen uncertainly.
            do: what was set.
            samples: how many to draw, if the answer needs sampling.
            seed: of those samples.

        Examples:
            >>> network = bn.fit("[a][b|a]", {"a": list("xxxy"), "b": list("uvvv")}, ess=0)
            >>> network.sensitivity("b", "u")[0]
            Entry(variable='b', given={'a': 'x'}, label='u', derivative=0.7...)
        """
        case = Case(self, evidence, likelihood, do, samples, seed)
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

        Where there is none for the evidence, they are resampled from weighted rows, with a note.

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
        return Dataset(_told(case, posteriors.sample(case, whole_number("rows", rows), rng)))

    @cached_property
    def _directions(self) -> Directions:
        return Directions(self._model)


def _told(case: Case, answer: _Answer) -> _Answer:
    for message in dict.fromkeys(case.notes) if case.notes else ():
        note(message)
    return answer
