"""One record for each score. The formulas that they name are in `terms.pyx`."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from fastbn._runtime.checks import one_of, positive_number
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from fastbn._data.coded import CodedTable


class Terms(IntEnum):
    """What is summed over a family's cells and its parents' configurations. BGE has no cells."""

    LIKELIHOOD, K2, BDEU, FNML, BGE = range(5)


class Penalty(IntEnum):
    """What a family is charged. All but REGRET are the price of one parameter."""

    NONE, HALF_LOG_ROWS, ONE, LOG_LOG_ROWS, REGRET = range(5)


class Bound(IntEnum):
    """Why no superset of a parent set can win. Proofs rest on it, and `counting/level_sets.pyx` states each.

    NONE: no reason is known, so every set is scored.
    COST: all that the score takes off the fit can only rise with the parents.
    ENTROPY: that, where the fit is the log-likelihood and every parameter has one price.
    CELLS: each non-empty cell costs at least the log of the child's arity.
    """

    COST, ENTROPY, CELLS, NONE = range(4)


@dataclass(frozen=True, kw_only=True)
class Definition:
    """No trait has a default, so a new score cannot inherit one that does not hold for it."""

    title: str
    terms: Terms
    penalty: Penalty
    bound: Bound
    is_equivalent: bool  # Markov equivalent DAGs always score the same
    is_bayesian: bool  # it is a marginal likelihood
    takes: tuple[str, ...]  # the kinds of table that it is defined for
    prices_edges: bool  # each costs the log of the DAG's nodes


_ANY, _DISCRETE = ("discrete", "continuous", "mixed"), ("discrete",)
# fmt: off
DEFINITIONS = {
    # The extended BIC with gamma = 1/2: Chen and Chen, Biometrika 2008; Foygel and Drton, NeurIPS 2010.
    "ebic": Definition(
        title="EBIC", terms=Terms.LIKELIHOOD, penalty=Penalty.HALF_LOG_ROWS, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False, takes=_ANY, prices_edges=True,
    ),
    "bic": Definition(
        title="BIC", terms=Terms.LIKELIHOOD, penalty=Penalty.HALF_LOG_ROWS, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False, takes=_ANY, prices_edges=False,
    ),
    "aic": Definition(
        title="AIC", terms=Terms.LIKELIHOOD, penalty=Penalty.ONE, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False, takes=_ANY, prices_edges=False,
    ),
    "hqc": Definition(  # Hannan and Quinn, "The determination of the order of an autoregression" (1979)
        title="HQC", terms=Terms.LIKELIHOOD, penalty=Penalty.LOG_LOG_ROWS, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False, takes=_ANY, prices_edges=False,
    ),
    "k2": Definition(
        title="K2", terms=Terms.K2, penalty=Penalty.NONE, bound=Bound.COST,
        is_equivalent=False, is_bayesian=True, takes=_DISCRETE, prices_edges=False,
    ),
    "bdeu": Definition(
        title="BDeu", terms=Terms.BDEU, penalty=Penalty.NONE, bound=Bound.CELLS,
        is_equivalent=True, is_bayesian=True, takes=_DISCRETE, prices_edges=False,
    ),
    "fnml": Definition(
        title="fNML", terms=Terms.FNML, penalty=Penalty.NONE, bound=Bound.COST,
        is_equivalent=False, is_bayesian=False, takes=_DISCRETE, prices_edges=False,
    ),
    "qnml": Definition(
        title="qNML", terms=Terms.LIKELIHOOD, penalty=Penalty.REGRET, bound=Bound.COST,
        is_equivalent=True, is_bayesian=False, takes=_DISCRETE, prices_edges=False,
    ),
    "loglik": Definition(
        title="log-likelihood", terms=Terms.LIKELIHOOD, penalty=Penalty.NONE, bound=Bound.ENTROPY,
        is_equivalent=True, is_bayesian=False, takes=_ANY, prices_edges=False,
    ),
    "bge": Definition(
        title="BGe", terms=Terms.BGE, penalty=Penalty.NONE, bound=Bound.NONE,
        is_equivalent=True, is_bayesian=True, takes=("continuous",), prices_edges=False,
    ),
}
# fmt: on
MODELS = ("flexible", "linear")  # of a family with a continuous member
_MOST_MULTIPLIER = 1e6  # far past any use, and sums of penalties stay finite
_ESS_RANGE = (1e-6, 1e6)  # beyond it, differences of lgamma lose the digits that ties are judged on


@dataclass(frozen=True)
class Score:
    """A definition with its options. A family scores sum(cell_terms) - sum(configuration_terms) - penalty,
    less `edge_price` for each parent.

    Throughout, the child has r states and its parents have q configurations, seen or not.
    """

    name: str
    ess: float = 1.0
    multiplier: float = 1.0  # the option `penalty`
    rows: float = 0.0  # the N in the price of a parameter, where only some of the table's rows are counted
    nodes: int = 0  # of the DAG, once `among` has said so
    model: str = "linear"

    @classmethod
    def named(cls, name: object, ess: object = 1, penalty: object = 1, model: object = "linear") -> "Score":
        spelt = one_of("score", name.lower() if isinstance(name, str) else name, [*DEFINITIONS, "bayes"])
        size = positive_number("ess", ess)
        if not _ESS_RANGE[0] <= size <= _ESS_RANGE[1]:
            raise InputError(f"ess must lie between {_ESS_RANGE[0]:g} and {_ESS_RANGE[1]:g}, not {ess!r}.")
        form = one_of("model", model, MODELS)
        score = cls(
            "k2" if spelt == "bayes" else spelt,
            size,
            positive_number("penalty", penalty, or_zero=True),
            model="linear" if spelt == "bge" else form,
        )
        if score.multiplier > _MOST_MULTIPLIER:
            raise InputError(f"penalty can be at most {_MOST_MULTIPLIER:g}, not {penalty!r}.")
        if score.multiplier != 1 and not score.has_price:
            priced = (name for name in DEFINITIONS if cls(name).has_price)
            raise InputError(
                f"penalty multiplies the penalty of {named(priced)}, and cannot apply to {score.title}."
            )
        return score

    def among(self, nodes: int) -> "Score":
        """The score of DAGs with this many nodes."""
        return replace(self, nodes=nodes)

    def readable(self, data: "CodedTable") -> "CodedTable":
        """The table, with bins for the numbers that nobody asked for if this score takes only labels.

        One that takes only plain lines can have a trend, but no seasons or levels.
        """
        if "discrete" not in self.definition.takes:
            return data.lined_for(self.title)
        return data.labelled_for(self.title) if self.definition.takes == _DISCRETE else data

    def check_takes(self, kind: str) -> None:
        """Refuse a kind of table, "discrete", "continuous" or "mixed", that the score is not defined for."""
        if kind not in self.definition.takes:
            others = named(name for name, definition in DEFINITIONS.items() if kind in definition.takes)
            way = "or leave out continuous"
            if "continuous" in self.definition.takes:
                way = "or name every column in continuous"
            raise InputError(
                f'The score "{self.name}" is for tables that are all {self.definition.takes[0]}, '
                f"and this one is {kind}. Use one of {others}, {way}."
            )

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
        """Whether it is the log-likelihood, less one price for each parameter and one for each edge."""
        return self.definition.terms == Terms.LIKELIHOOD and self.definition.penalty != Penalty.REGRET

    @property
    def has_price(self) -> bool:
        return self.is_penalised_likelihood and self.definition.penalty != Penalty.NONE

    @property
    def edge_price(self) -> float:
        """What each parent costs, beside `penalty`. The multiplier does not apply to it."""
        return math.log(self.nodes) if self.definition.prices_edges else 0.0

    def walk_price(self, rows: float) -> float:
        """More, for an edge between two random walks: by chance they fit as well as two parameters do."""
        return math.log(max(rows, 1)) if self.definition.prices_edges else 0.0

    def level_discount(self, rows: float) -> float:
        """Off the price of a number's level in each series after the second.

        At the full price, other variables would stand in for many levels more cheaply, and pass for causes.
        What is left is half as much again as a level gains by chance.
        """
        return max(self.penalty(max(rows, 1), 1, 2) - 0.75, 0) if self.definition.prices_edges else 0.0

    @property
    def formula(self) -> dict[str, Any]:
        """The kernels' struct `Formula`."""
        return {
            "terms": self.definition.terms,
            "penalty": self.definition.penalty,
            "ess": self.ess,
            "multiplier": self.multiplier,
            "rows": self.rows,
            "edge_price": self.edge_price,
        }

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
