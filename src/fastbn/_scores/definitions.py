"""Scores by name. Their formulas are in `_scores/terms.pyx`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbn._runtime.checks import one_of, positive_number
from fastbn._runtime.errors import InputError
from fastbn._scores import terms

_TITLES = {
    "k2": "K2",
    "bic": "BIC",
    "aic": "AIC",
    "bdeu": "BDeu",
    "fnml": "fNML",
    "qnml": "qNML",
    "loglik": "log-likelihood",
}
_ESS_RANGE = (1e-6, 1e6)  # beyond it, differences of lgamma lose the digits that ties are judged on


@dataclass(frozen=True)
class Score:
    """A family scores sum(cell_terms) - sum(configuration_terms) - penalty.

    Throughout, the child has r states and its parents have q configurations, seen or not.
    """

    name: str
    ess: float = 1.0

    @classmethod
    def named(cls, name: object, ess: object = 1) -> "Score":
        spelt = one_of("score", name.lower() if isinstance(name, str) else name, [*_TITLES, "bayes"])
        size = positive_number("ess", ess)
        if not _ESS_RANGE[0] <= size <= _ESS_RANGE[1]:
            raise InputError(f"ess must lie between {_ESS_RANGE[0]:g} and {_ESS_RANGE[1]:g}, not {ess!r}.")
        return cls("k2" if spelt == "bayes" else spelt, size)

    @property
    def title(self) -> str:
        return _TITLES[self.name]

    @property
    def kind(self) -> int:
        """The score's number in the kernels."""
        return terms.KINDS.index(self.name)

    @property
    def is_equivalent(self) -> bool:
        """Whether Markov equivalent DAGs always score the same."""
        return self.name not in ("k2", "fnml")

    def cell_terms(self, counts: ArrayLike, q: float, r: float) -> NDArray[np.float64]:
        return terms.cell_terms(self.kind, self.ess, _flat(counts), q, r)

    def configuration_terms(self, counts: ArrayLike, q: float, r: float) -> NDArray[np.float64]:
        return terms.configuration_terms(self.kind, self.ess, _flat(counts), q, r)

    def penalty(self, rows: float, q: float, r: float) -> float:
        return terms.family_penalty(self.kind, self.ess, rows, q, r)


def _flat(counts: ArrayLike) -> NDArray[np.float64]:
    return np.ascontiguousarray(counts, dtype=np.float64).ravel()
