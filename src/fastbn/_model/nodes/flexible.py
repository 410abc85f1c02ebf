"""What the nodes that hold a flexible form share. The formulas are the forms' own."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import Coding
from fastbn._model.nodes.coefficients import Coefficient, Columns, Term, coefficients, derivatives
from fastbn._model.nodes.conditional import Conditional, Parameter, ranked
from fastbn._model.nodes.stored import StoredNode
from fastbn._model.nodes.stored_forms import FormReader, form_json
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import listed, quoted
from fastbn._scores.flexible.forms import ByConfiguration, Curve, Predictor, Shifts, Spread
from fastbn._scores.flexible.scales import Scale

_SETTINGS = 200  # of the other parents, at which the sign of an edge is tried
_WIGGLE = 0.05  # of a curve's largest move: a smaller one the other way is only the noise of its fit
_COEFFICIENTS = {
    "intercept": "intercept",
    "slope": "slope of {0}",
    "scaled_slope": "slope of {0} on its scale",
    "bends": "bend {1} of {0}",
    "waves": "wave {1} of {0}",
    "at_mass": "step at the point mass of {0}",
    "blank": "step at a gap in {0}",
    "heights": "shift at {0} = {2}",
}


@dataclass(frozen=True, eq=False)
class FamilyRows:
    """No finite sums stand for a flexible node's rows, so its statistics are those. No node keeps them."""

    values: Values
    weights: Floats

    def __add__(self, other: "FamilyRows") -> "FamilyRows":
        """`other` may have more states."""
        joined = Values.joined([other.values, self.values], list(self.values.states))
        return FamilyRows(joined, np.concatenate([other.weights, self.weights]))


@dataclass(frozen=True, eq=False, repr=False)
class FlexibleNode(Conditional):
    """`fit` changes the coefficients of its `form`, and keeps what was chosen.

    `arities` has each parent's number of states, or 0 for a number. It was fitted to so many `rows`, and
    `blanks` has the share of them in which a number was blank. `ess` is the weight of a prior on rare states.
    """

    form: Any
    arities: Mapping[str, int]
    rows: float = 0
    blanks: Mapping[str, float] = field(default_factory=dict)
    ess: float = 0

    version = 3
    form_class: ClassVar[type]

    @abstractmethod
    def _fits(self) -> Sequence[ByConfiguration[Any]]:
        """Those of each part of its form."""

    @abstractmethod
    def _with_fits(self, fits: Sequence[ByConfiguration[Any]]) -> Any:
        """Its form, with these in their place."""

    @abstractmethod
    def _refitted(self, rows: FamilyRows) -> Any:
        """Its form, with the coefficients that suit these rows."""

    @abstractmethod
    def _outcomes(self, parents: Columns, rows: int) -> tuple[NDArray[Any], Floats]:
        """Values and their probabilities, each rows × points, whose sums are its expectations."""

    @abstractmethod
    def _levels(self, parents: Columns, rows: int, coding: Coding) -> Floats:
        """Rows × numbers that rise as the variable does."""

    @abstractmethod
    def _words(self, *, plain: bool) -> str:
        """With `plain`, also what any regression would have."""

    def words(self) -> str:
        return self._words(plain=True)

    def choices(self) -> str:
        return self._words(plain=False)

    @property
    def is_ready(self) -> bool:
        return True

    @property
    def parameters(self) -> int:
        return int(self.form.parameters)

    @property
    def terms(self) -> dict[str, str]:
        curved = {name for name, term in self._terms() if term.kind == "curve"}
        return {p: "levels" if self.arities[p] else "curve" if p in curved else "line" for p in self.parents}

    def log_density(self, values: Values) -> Floats:
        child = (values.numbers if self.is_continuous else values.states)[self.variable]
        with np.errstate(over="ignore"):
            return np.asarray(self.form.log_density(child, self._columns(values)))

    def statistics(self, values: Values, weights: Floats | None) -> FamilyRows:
        own = values.take(self.family, ...)
        return FamilyRows(own, np.ones(len(own.states[self.variable])) if weights is None else weights)

    def fit(self, statistics: FamilyRows) -> Self:
        """A parent's new state starts at the mean of the others."""
        node = self.counted(statistics)

        def widened(name: str, term: Term) -> Term:
            if isinstance(term, Curve):
                return term
            new = (float(np.mean(term.heights)),) * (node.arities[name] - len(term.heights))
            return Shifts(term.heights + new)

        node = replace(node, form=self._changed(widened))
        return replace(node, form=node._refitted(statistics)) if node.rows else self

    def counted(self, rows: FamilyRows) -> Self:
        """With what it keeps of the rows that it was fitted to."""
        values, total = rows.values, float(rows.weights.sum())
        blanks = {p: float(np.isnan(values.numbers[p]) @ rows.weights) for p in self._numbers}
        arities = {p: arity and len(values.codings[p].labels) for p, arity in self.arities.items()}
        return replace(
            self, arities=arities, rows=total, blanks={p: n / total for p, n in blanks.items() if n}
        )

    def restarted(self, codings: Mapping[str, Coding], ess: float, before: Any = None) -> Self | None:
        """Only beside earlier rows does it keep its form."""
        return None if before is None else self

    def recalled(self, draws: Callable[[], Values]) -> FamilyRows:
        """Each draw of its parents, with all that may follow. A fit to just these changes nothing."""
        values = draws()
        count, rng = len(values.states[self.variable]), np.random.default_rng(0)
        own = values.take(self.parents, ...)
        for parent, share in self.blanks.items():
            own.put(parent, np.where(rng.random(count) < share, math.nan, own.numbers[parent]))
        outcomes, chances = self._outcomes(self._columns(own), count)
        own = own.take(self.parents, (..., np.newaxis))
        own.put(self.variable, outcomes)
        return FamilyRows(*own.flat(self.family, chances * (self.rows / count)))

    def to_json(self) -> dict[str, Any]:
        fitted = {"rows": self.rows, "ess": self.ess, "blanks": [self.blanks.get(p, 0) for p in self.parents]}
        return {self.key: form_json(self.form), "fitted": fitted}

    @classmethod
    def from_json(cls, stored: StoredNode) -> Self:
        *shape, arity = stored.shape([*stored.parents, stored.name])
        arities = {p: n * (p not in stored.continuous) for p, n in zip(stored.parents, shape, strict=True)}
        reader = FormReader(arities, 2 if cls.is_continuous else arity)
        try:
            form = reader.read(cls.form_class, stored.fields[cls.key], cls.key)
        except InputError as error:
            raise InputError(f'in the "{cls.key}" of {quoted(stored.name)}, {error}.') from None
        rows, ess = (stored.array("fitted", key, least=0).item() for key in ("rows", "ess"))
        shares = zip(stored.parents, stored.array("fitted", "blanks", [len(shape)], 0).tolist(), strict=True)
        blanks = {parent: share for parent, share in shares if share and not arities[parent]}
        return cls(stored.name, tuple(sorted(arities)), form, arities, rows, blanks, ess)

    def renamed(self, names: Mapping[str, str]) -> Self:
        arities = {names[parent]: arity for parent, arity in self.arities.items()}
        blanks = {names[parent]: share for parent, share in self.blanks.items()}
        form = self._changed(lambda _, term: term, names)
        return type(self)(
            names[self.variable], (*sorted(arities),), form, arities, self.rows, blanks, self.ess
        )

    def scale_of(self, member: str) -> Scale | None:
        return next((term.scale for term in self._curves(member) if term.scaled_slope), None)

    def steps(self, parent: str, codings: Mapping[str, Coding]) -> Floats:
        """Over the bulk of the data, at usual values of the other parents."""

        def usual(name: str) -> NDArray[Any]:
            if self.arities[name]:
                return np.array(ranked(codings[name]) or [0])
            knots = (x for term in self._curves(name) for x in term.scale.inverse(term.knots))
            means = codings[name].means or ()
            return np.unique([*(means if len(means) > 1 else codings[name].span or (0.0, 1.0)), *knots])

        rng, path = np.random.default_rng(0), usual(parent)
        given = {name: np.tile(rng.choice(usual(name), _SETTINGS), len(path)) for name in self.parents}
        given[parent] = np.repeat(path, _SETTINGS)
        levels = self._levels(given, len(given[parent]), codings[self.variable]).reshape(len(path), -1)
        steps = np.stack([levels - np.minimum.accumulate(levels), levels - np.maximum.accumulate(levels)])
        least = (_WIGGLE if self.terms[parent] == "curve" else 1e-9) * abs(steps).max()
        return np.where(abs(steps) > least, steps, 0)

    def _term_words(self, *, plain: bool) -> list[str]:
        terms, by = self.terms, {name for fits in self._fits() for name in fits.by if self.arities[name]}
        scaled = {p: t.scale.name for p, t in self._terms() if isinstance(t, Curve) and t.scaled_slope}
        phrases: dict[str, list[str]] = {}
        for parent, kind in terms.items():
            if kind == "curve":
                phrases.setdefault("a curve in {}", []).append(parent)
            elif parent in scaled:
                phrase = "log {}" if scaled[parent] == "log" else f"{{}} on its {scaled[parent]} scale"
                phrases.setdefault("a line in {}", []).append(phrase.format(parent))
            elif plain or parent in by:
                phrase = "a line in {}" if kind == "line" else "a fit" if parent in by else "a level"
                phrases.setdefault(phrase + " for each {}" * (kind != "line"), []).append(parent)
        return [phrase.format(listed(names)) for phrase, names in phrases.items()]

    def _sums(
        self,
        predictors: Sequence[Predictor],
        scores: Floats,
        parents: Columns,
        codings: Mapping[str, Coding],
    ) -> Iterator[tuple[int, str, float]]:
        """Each predictor's place, a coefficient's name, and its derivative. `scores` are by predictor."""

        def name(own: Coefficient) -> str:
            label = codings[own.parent].labels[own.place or 0] if own.field == "heights" else ""
            return _COEFFICIENTS[own.field].format(own.parent, (own.place or 0) + 1, label)

        own = [c for c in coefficients(predictors) if c.field != "blank"] if predictors else []
        sums = derivatives(predictors[0], own, parents, scores) if own else np.empty((0, 0))
        return ((place, name(own[k]), float(total)) for (place, k), total in np.ndenumerate(sums))

    def _columns(self, values: Values) -> Columns:
        """Its parents' arrays, as the form takes them."""
        arrays = {p: (values.states if arity else values.numbers)[p] for p, arity in self.arities.items()}
        for name, mass in self._positive.items():  # only a normal parent's far tail is below 0
            arrays[name] = np.where((arrays[name] < 0) & (arrays[name] != (mass or 0)), 1e-300, arrays[name])
        return arrays

    def _moves(
        self, fits: ByConfiguration[Any], member: str, grid: Floats, values: Values, rows: int
    ) -> tuple[Columns, NDArray[np.intp], Floats]:
        """The parents with `member` at the grid's middle, and each row's place among the fits that are taken.

        Last, fits × predictors × points: how far each is from its value at the middle. The number is a true
        one, so none of its values is taken for a mistake.
        """
        parents = self._columns(values.given(member, np.full(rows, grid[len(grid) // 2])))
        along, taken = self._columns(values.given(member, grid))[member], dict[int, tuple[int, Any]]()
        places = np.empty(rows, np.intp)
        for fit, own, _ in fits.split(parents, rows):
            places[own] = taken.setdefault(id(fit), (len(taken), fit))[0]
        terms: Any = [[p.terms.get(member, Curve()) for p in _predictors(fit)] for _, fit in taken.values()]
        moves = np.reshape(
            [[replace(term, trusted=())(along) for term in own] for own in terms], (len(taken), -1, len(grid))
        )
        return parents, places, moves - moves[..., len(grid) // 2, np.newaxis]

    @property
    def _numbers(self) -> list[str]:
        return [parent for parent in self.parents if not self.arities[parent]]

    @cached_property
    def _positive(self) -> dict[str, float | None]:
        """The parents that it sees through a power or a log, with their point masses."""
        return {p: t.mass for p, t in self._terms() if isinstance(t, Curve) and t.scale.kind == "power"}

    def _terms(self) -> Iterator[tuple[str, Term]]:
        for fits in self._fits():
            for fit in (fits.pooled, *fits.separate.values()):
                for predictor in _predictors(fit):
                    yield from predictor.terms.items()

    def _curves(self, parent: str) -> list[Curve]:
        return [term for name, term in self._terms() if name == parent and isinstance(term, Curve)]

    def _changed(self, change: Callable[[str, Term], Term], names: Mapping[str, str] = {}) -> Any:
        """Its form, with each term changed, and with new `names` for some parents."""

        def one(fit: Any) -> Any:
            if isinstance(fit, Predictor):
                return Predictor(fit.intercept, {names.get(p, p): change(p, t) for p, t in fit.terms.items()})
            return (
                replace(fit, predictor=one(fit.predictor)) if isinstance(fit, Spread) else (*map(one, fit),)
            )

        def whole(fits: ByConfiguration[Any]) -> ByConfiguration[Any]:
            by = tuple(names.get(parent, parent) for parent in fits.by)
            return ByConfiguration(one(fits.pooled), by, {k: one(fit) for k, fit in fits.separate.items()})

        return self._with_fits([*map(whole, self._fits())])


def _predictors(fit: Spread | tuple[Predictor, ...]) -> tuple[Predictor, ...]:
    return (fit.predictor,) if isinstance(fit, Spread) else fit


def where_it_holds(
    by: Sequence[str], key: Sequence[int], codings: Mapping[str, Coding], name: str
) -> Parameter:
    """A parameter of the fit with this `key`."""
    return tuple((p, codings[p].labels[state]) for p, state in zip(by, key, strict=False)), name
