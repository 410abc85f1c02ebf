"""One record for each score. The formulas that they name are in `terms.pyx`."""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from fastbn._runtime.checks import one_of, positive_number
from fastbn._runtime.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class Terms(IntEnum):
    """What is summed over a family's cells and its parents' configurations."""

    LIKELIHOOD, K2, BDEU, FNML = range(4)


class Penalty(IntEnum):
    """What a family is charged. All but REGRET are the price of one parameter."""

    NONE, HALF_LOG_ROWS, ONE, LOG_LOG_ROWS, REGRET = range(5)


class Bound(IntEnum):
    """Why no superset of a parent set can win. Proofs rest on it, and `counting/level_sets.pyx` states each.

    COST: all that the score takes off the fit can only rise with the parents.
    ENTROPY: that, where the fit is the log-likelihood and every parameter has one price.
    CELLS: each non-empty cell costs at least the log of the child's arity.
    """

    COST, ENTROPY, CELLS = range(3)


@dataclass(frozen=True, kw_only=True)
class Definition:
    """No trait has a default, so a new score cannot inherit one that does not hold for it."""

    title: str
    terms: Terms
    penalty: Penalty
    bound: Bound
    is_equivalent: bool  # Markov equivalent DAGs always score the same
    is_bayesian: bool  # it is a marginal likelihood


# fmt: off
DEFINITIONS = {
    "bic": Definition(
        title="BIC", terms=Terms.LIKELIHOOD, penalty=Penalty.HALF_LOG_ROWS, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False,
    ),
    "aic": Definition(
        title="AIC", terms=Terms.LIKELIHOOD, penalty=Penalty.ONE, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False,
    ),
    "hqc": Definition(  # Hannan and Quinn, "The determination of the order of an autoregression" (1979)
        title="HQC", terms=Terms.LIKELIHOOD, penalty=Penalty.LOG_LOG_ROWS, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False,
    ),
    "k2": Definition(
        title="K2", terms=Terms.K2, penalty=Penalty.NONE, bound=Bound.COST,
        is_equivalent=False, is_bayesian=True,
    ),
    "bdeu": Definition(
        title="BDeu", terms=Terms.BDEU, penalty=Penalty.NONE, bound=Bound.CELLS,
        is_equivalent=True, is_bayesian=True,
    ),
    "fnml": Definition(
        title="fNML", terms=Terms.FNML, penalty=Penalty.NONE, bound=Bound.COST,
        is_equivalent=False, is_bayesian=False,
    ),
    "qnml": Definition(
        title="qNML", terms=Terms.LIKELIHOOD, penalty=Penalty.REGRET, bound=Bound.COST,
        is_equivalent=True, is_bayesian=False,
    ),
    "loglik": Definition(
        title="log-likelihood", terms=Terms.LIKELIHOOD, penalty=Penalty.NONE, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False,
    ),
}
# fmt: on
_ESS_RANGE = (1e-6, 1e6)  # beyond it, differences of lgamma lose the digits that ties are judged on


@dataclass(frozen=True)
class Score:
    """A definition with its options. A family scores sum(cell_terms) - sum(configuration_terms) - penalty.

    Throughout, the child has r states and its parents have q configurations, seen or not.
    """

    name: str
    ess: float = 1.0

    @classmethod
    def named(cls, name: object, ess: object = 1) -> "Score":
        spelt = one_of("score", name.lower() if isinstance(name, str) else name, [*DEFINITIONS, "bayes"])
        size = positive_number("ess", ess)
        if not _ESS_RANGE[0] <= size <= _ESS_RANGE[1]:
            raise InputError(f"ess must lie between {_ESS_RANGE[0]:g} and {_ESS_RANGE[1]:g}, not {ess!r}.")
        return cls("k2" if spelt == "bayes" else spelt, size)

    @property
    def definition(self) -> Definition:
        return DEFINITIONS[self.name]

    @property
    def title(self) -> str:
        return self.definition.title

    @property
    def has_ess(self) -> bool:
        return self.definition.terms == Terms.BDEU

    @property
    def is_penalised_likelihood(self) -> bool:
        """Whether it is the log-likelihood, less one price for each parameter."""
        return self.definition.terms == Terms.LIKELIHOOD and self.definition.penalty != Penalty.REGRET

    @property
    def formula(self) -> dict[str, Any]:
        """The kernels' struct `Formula`."""
        return {"terms": self.definition.terms, "penalty": self.definition.penalty, "ess": self.ess}

    # The kernel is imported on use, so that the command line can list the scores without NumPy.
    def cell_terms(self, counts: "ArrayLike", q: float, r: float) -> "NDArray[np.float64]":
        from fastbn._scores.terms import each_term

        return each_term(self.formula, counts, q, r, False)

    def configuration_terms(self, counts: "ArrayLike", q: float, r: float) -> "NDArray[np.float64]":
        from fastbn._scores.terms import each_term

        return each_term(self.formula, counts, q, r, True)

    def penalty(self, rows: float, q: float, r: float) -> float:
        from fastbn._scores.terms import family_penalty

        return family_penalty(self.formula, rows, q, r)
