"""How far the means of a network's regressions may be off, because their coefficients are estimates.

Errors are carried forward to first order, along the mean path, so no draw of them can make a series explode:
Lütkepohl, "New introduction to multiple time series analysis" (2005), section 3.5.
"""

import math
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.time.terms import terms_at
from fastbn._model.time.unrolling import coding_of, first_nodes
from fastbn._scores.flexible.forms import Curve, RegressionForm, Shifts, harmonics
from fastbn._scores.flexible.profiles import spline_columns
from fastbn._scores.flexible.scales import Scale

_DRAWS = 4000  # that stand for the rows, which a network does not keep
_LEAST_SHARE = 1e-9  # of the information in the best known direction: with less, a coefficient is not free
_FEWEST_RUNS, _WILD = 8, 4
_PLAIN = 1.65  # standard errors
_MOST_LEVELS = 100  # that the draws can tell apart: past it, each is taken to rest on its share of the rows

_KNOWN: "WeakKeyDictionary[Model, dict[str, Doubt]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Doubt:
    """On the node's `scale`, its mean is off by `loadings` times independent standard normal errors.

    `roots` has a root of the covariance of the coefficients, for each group of rows with a fit of its own.
    The fitted variance of the noise, near `spread` squared, is too small by the factor `widening`. One
    more error is that of its level, whose standard deviation is `sway` spreads.
    """

    node: Conditional
    roots: dict[int, Floats]
    scale: Scale
    spread: float
    widening: float
    sway: float

    @property
    def size(self) -> int:
        return 1 + sum(root.shape[1] for root in self.roots.values())

    def loadings(self, values: Values, rows: int) -> Floats:
        """Rows × `size`, at flat arrays of the parents."""
        columns, groups, spreads = _design(self.node, values, rows)
        parts = ((columns * (groups == group)).T @ root for group, root in self.roots.items())
        return np.column_stack([*parts, self.sway * spreads])


def with_sway(model: Model, data: CodedTable) -> Model:
    """Slow changes that no parent explains are small beside one step's noise, but add up over many steps.

    They show as means of runs of residuals that vary more than chance allows: the method of batch means.
    """
    sway, table = {}, Values.of(data)
    for name in () if data.times is None else (name for name in model.continuous if name not in model.lagged):
        node, own = model.nodes[name], data.numbers[name]
        is_kept = table.are_known(node.family) & ~np.isnan(own) & ~data.interventions.get(name, np.False_)
        is_kept &= own != (math.nan if node.atom is None else node.atom)
        if (length := math.isqrt(int(is_kept.sum()))) >= _FEWEST_RUNS:
            residuals = _residuals(node, table.take(node.family, is_kept), int(is_kept.sum()))
            runs = residuals[: len(residuals) // length * length].reshape(-1, length).mean(axis=1)
            chance = float(residuals.var()) / length
            if (excess := float(runs.var(ddof=1)) - chance) > _PLAIN * chance * math.sqrt(
                2 / (len(runs) - 1)
            ):
                sway[name] = float(f"{math.sqrt(excess):.3g}")
    return replace(model, sway=sway)


def _residuals(node: Conditional, values: Values, rows: int) -> Floats:
    """In spreads, with the wild ones held."""
    child = values.numbers[node.variable]
    if (form := _form(node)) is None:
        assert isinstance(node, RegressionNode)
        centres, spreads = node._normal(values)
    else:
        parents = {parent: values.numbers.get(parent, values.states[parent]) for parent in node.parents}
        child, (centres, spreads) = form.scale(child), form.centres_and_spreads(parents, rows)
    return np.clip((child - centres) / spreads, -_WILD, _WILD)


def doubts(model: Model) -> dict[str, Doubt]:
    """For each regression that knows its number of rows. A network from before seasons has none."""
    if model.clock is None or model.clock.last is None or not model.continuous:
        return {}
    if model not in _KNOWN:
        rng, nodes = np.random.default_rng(0), first_nodes(model)
        values = Values({node: coding_of(model, node) for node in [*nodes, *model.nodes]})
        positions = np.rint(rng.uniform(0, model.clock.last, _DRAWS))
        for name, own in terms_at(model, positions).items():
            values.put(name, own)
        own_nodes = {name: model.nodes[name] for name in model.dag._order if name not in nodes}
        for name, node in (nodes | own_nodes).items():
            if name not in values.states:
                values.put(name, node.draw(values, (_DRAWS,), rng))
        found = {
            name: _doubt(node, values, model.sway.get(name, 0))
            for name, node in own_nodes.items()
            if node.is_continuous
        }
        _KNOWN[model] = {name: own for name, own in found.items() if own is not None}
    return _KNOWN[model]


def _doubt(node: Conditional, values: Values, sway: float) -> Doubt | None:
    form = _form(node)
    rows = float(getattr(node, "rows", 0) if form else node.counts.total.rows if node.counts else 0)
    if not rows:
        return None
    columns, groups, spreads = _design(node, values, _DRAWS)
    share = np.mean(values.numbers[node.variable] != node.atom)
    columns, roots = columns / spreads * math.sqrt(rows * share / _DRAWS), {}
    if not np.isfinite(columns).all():
        return None
    for group in np.unique(groups).tolist():
        own = columns[:, groups == group]
        sizes = np.linalg.norm(own, axis=1, keepdims=True)
        units = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0)
        axes, lengths, _ = np.linalg.svd(own * units, full_matrices=False)
        is_free = lengths > _LEAST_SHARE * lengths[0]
        roots[group] = units * axes[:, is_free] / lengths[is_free]
    levels = sum(map(_crowd, form.fits.pooled.predictor.terms.values())) if form else 0
    free = sum(root.shape[1] for root in roots.values()) + levels
    widening = rows / max(rows - free - 2, min(rows, 1))
    sway = math.sqrt(sway**2 + widening * levels / rows)
    return Doubt(node, roots, form.scale if form else Scale(), float(spreads.mean()), widening, sway)


def _crowd(term: Curve | Shifts) -> int:
    """Its levels, if they are too many for columns."""
    return len(term.heights) if isinstance(term, Shifts) and len(term.heights) > _MOST_LEVELS else 0


def _form(node: Conditional) -> RegressionForm | None:
    form = getattr(node, "form", None)
    found: RegressionForm | None = getattr(form, "rest", form)
    return found


def _design(node: Conditional, values: Values, rows: int) -> tuple[Floats, NDArray[np.intp], Floats]:
    """Coefficients × rows: what each multiplies. Then each row's group, and the spread of its noise."""
    parents = {p: np.broadcast_to(values.numbers.get(p, values.states[p]), rows) for p in node.parents}
    if (form := _form(node)) is None:
        assert isinstance(node, RegressionNode)
        line, groups = node.line, values.cells(node.line.discrete_parents, (rows,))
        columns = [np.ones(rows), *(parents[parent] for parent in line.continuous_parents)]
        return np.array(columns), groups, line.sd.ravel()[groups]
    groups, spreads = np.zeros(rows, np.intp), np.empty(rows)
    places = {id(fit): place for place, fit in enumerate(form.fits.separate.values(), 1)}
    for fit, own, _ in form.fits.split(parents, rows):
        groups[own], spreads[own] = places.get(id(fit), 0), fit.spread
    terms = form.fits.pooled.predictor.terms.items()
    columns = [np.ones(rows), *(column for name, term in terms for column in _columns(term, parents[name]))]
    return np.array(columns), groups, spreads


def _columns(term: Curve | Shifts, values: NDArray[Any]) -> list[Floats]:
    if isinstance(term, Shifts):
        return [1.0 * (values == state) for state in range(1, 0 if _crowd(term) else len(term.heights))]
    if term.waves:
        return list(harmonics(values, term.period, len(term.waves)))
    scaled = term.scale(values) if term.scaled_slope or term.knots else values
    bends = spline_columns(scaled, term.knots, term.knots[1:-1]) if term.knots else ()
    return [*[values - term.centre] * bool(term.slope), *[scaled] * bool(term.scaled_slope), *bends]
