"""Scores of flexible families by plain least squares on the rows, and random tables of every kind.

A column's own scale, knots and columns come from the package, where they are plain NumPy too.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from reference import scores
from reference.cases import WEIGHTS, pick
from scipy.linalg import lstsq
from scipy.special import logsumexp

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP_LABEL, Coding
from fastbn._scores.flexible.basis import Basis
from fastbn._scores.flexible.noise import BEND, BINS, bin_densities, shapes
from fastbn._scores.flexible.profiles import Profile, profile_of

NEARLY, RIDGE = 1e-9, 0.01


class Twin:
    def __init__(self, data, score="ebic", penalty=1, model="flexible"):
        weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights
        self.data, self.weights = data.take(weights > 0), weights[weights > 0]
        self.price = penalty * scores.price(score, self.weights.sum())
        self.edge_price, self.is_linear = scores.edge_price(score, data), model == "linear"
        self.codes, self.bases = dict(zip(data.variables, self.data.codes, strict=True)), {}
        for name, x in self.data.numbers.items():
            own = (
                Profile()
                if self.is_linear
                else profile_of(x, self.weights, self.data.interventions.get(name))
            )
            self.bases[name] = Basis(name, x, self.weights, own)

    def family_score(self, child, parents):
        weights = self.weights * ~self.data.interventions.get(child, np.zeros(len(self.weights), bool))
        coding, parents = self.data.codings[child], sorted(parents)
        if basis := self.bases.get(child):
            weights = weights * ~basis.is_blank
        elif coding.gap_state is not None and len(coding.labels) > 2:
            weights = weights * (self.codes[child] != coding.gap_state)
        if child in self.data.lagged or not weights.any():
            return 0.0
        if basis is None:
            arity = len(coding.labels) - (coding.gap_state is not None and len(coding.labels) > 2)
            fit = _Classes(self, self.codes[child], arity, parents, weights).best(may_be_table=True)
        else:
            fit = _Numbers(self, child, parents, weights * ~basis.is_mass).best()
            if basis.profile.mass is not None:
                fit += _Classes(self, basis.is_mass.astype(int), 2, parents, weights).best(may_be_table=False)
        return fit - self.edge_price * len(parents)


class _Family:
    def __init__(self, twin, parents, weights):
        self.twin, self.weights, self.price = twin, weights, twin.price
        self.numeric = [name for name in parents if name in twin.bases]
        self.discrete = [name for name in parents if name not in twin.bases]
        self.shifts, self.configurations, self.common = [], 1, {}
        for name in self.discrete:
            codes = twin.codes[name]
            counts = np.bincount(codes, weights)
            common = [state for state in np.argsort(-counts, kind="stable") if counts[state] >= 3 - NEARLY]
            is_rare, self.configurations = ~np.isin(codes, common), self.configurations * max(len(common), 1)
            self.common[name] = len(common)
            self.shifts += [
                (codes == own) + is_rare * counts[own] / counts[common].sum() for own in common[1:]
            ]
        self.blanks = [name for name in self.numeric if weights @ twin.bases[name].is_blank >= 3 - NEARLY]

    def places(self, terms):
        """The columns, as (parent, place), of terms that are given as bits."""
        blanks = [(name, self.twin.bases[name].blank_column) for name in self.blanks]
        return blanks + [(name, j) for name, bits in terms.items() for j in range(16) if bits >> j & 1]

    def groups(self, only=None):
        keys = np.array([self.twin.codes[name] for name in ([only] if only else self.discrete)]).T
        return [(keys == key).all(axis=1) for key in np.unique(keys[self.weights > 0], axis=0)]


@dataclass
class _Fit:
    target: int
    terms: dict
    residuals: np.ndarray
    squares: float
    slopes: int
    choices: int
    merit: float
    doubted: tuple = ()


class _Numbers(_Family):
    def __init__(self, twin, child, parents, weights):
        super().__init__(twin, parents, weights)
        self.basis, self.rows, self.fitted = twin.bases[child], weights.sum(), weights
        values, basis = twin.data.numbers[child][weights > 0], self.basis
        logs = [0, np.average(basis.scale.log_slope(values), weights=weights[weights > 0])]
        self.slope = [math.exp(logs[target]) / basis.units[target] for target in range(basis.lines)]
        self.floors = [basis.floor * slope**2 for slope in self.slope]
        self.plain, self.shaped = -math.inf, (-math.inf, -math.inf)  # an estimate, and the score itself

    def best(self):
        lines, fewest = (
            dict.fromkeys(self.numeric, 1),
            len(self.shifts) + len(self.numeric) + len(self.blanks),
        )
        if self.twin.is_linear:
            self.shifts = []
            needed = len(self.places(lines)) + 3 - NEARLY
            if lines and self.rows < needed:
                return -math.inf
            self.configurations = math.prod(
                max(
                    np.sum(np.bincount(self.twin.codes[name], self.weights) >= needed),
                    min(len(self.twin.data.codings[name].labels), 2),
                )
                for name in self.discrete
            )
            (self.try_separate if self.discrete else self.try_shared)(self.fit(0, lines))
            return self.plain
        if fewest > self.room:
            return _Numbers.fit(_bare(self), 0, {}).merit - self.price * fewest
        self.try_all()
        is_wild = np.any(
            [own.is_wild for own in [self.basis, *map(self.twin.bases.get, self.numeric)]], axis=0
        )
        self.fitted = self.weights * ~is_wild
        if self.weights @ is_wild and self.fitted.sum() > self.rows / 2 + NEARLY and fewest <= self.room:
            self.try_all()
        return max(self.plain, self.shaped[1] if self.shaped[0] > self.plain - 4 * self.price else -math.inf)

    @property
    def room(self):
        return 0 if self.fitted.sum() < 4 - NEARLY else int(self.fitted.sum() / 3 + NEARLY)

    def residuals(self, target, terms, weights, shifts, doubted=(), wanted=None):
        """A column is left out if those before it give it: a bend nearly, a line to within rounding."""
        size, root = len(weights), np.sqrt(weights)
        kept = [np.ones(size)]
        for name, j in [*((None, j) for j in range(len(shifts))), *self.places(terms)]:
            basis = self.twin.bases.get(name)
            column = shifts[j] if basis is None else basis.columns[j, :size]
            least = 1e-9 * (weights @ column**2)
            if basis and j < basis.lines:
                rounding = max(2.0**-102 * (1 + (basis.centres[0] / basis.units[0]) ** 2), 1e-28)
                least = max(1e-17 * least, weights.sum() * rounding)
            elif basis and j in (basis.mass_column, basis.blank_column):
                least = least if weights @ column >= 3 - NEARLY else math.inf
            elif basis:
                least *= 1e4
            if weights @ _left(column, kept, root) ** 2 > least:
                kept.append(column * ~basis.is_wild if name in doubted else column)
        return _left(self.basis.columns[target, :size] if wanted is None else wanted, kept, root)

    def normal(self, target, squares, rows, spread=None):
        squares = max(squares, rows * self.floors[target])
        variance = squares / rows if spread is None else spread**2
        return -rows / 2 * math.log(2 * math.pi * variance) - squares / (2 * variance)

    def rest(self, target, parameters):
        return self.rows * math.log(self.slope[target]) - self.price * parameters

    def fit(self, target, terms):
        residuals = self.residuals(target, terms, self.fitted, self.shifts)
        squares, slopes = self.fitted @ residuals**2, len(self.shifts) + len(self.places(terms))
        lines = [
            bits & 3 for name, bits in terms.items() if self.twin.bases[name].lines == self.basis.lines == 2
        ]
        choices = target + lines.count(1 if target else 2)
        merit = self.normal(target, squares, self.fitted.sum()) + self.rest(target, slopes + 2 + choices)
        return _Fit(target, terms, residuals, squares, slopes, choices, merit)

    def improved(self, fit, options):
        while True:
            best = fit
            for name, bits in [(key, own) for key in options for own in options[key] if own]:
                other = self.fit(fit.target, fit.terms | {name: bits})
                best = other if other.slopes <= self.room and other.merit > best.merit + 1e-6 else best
            if best is fit:
                return fit
            fit = best

    def try_all(self):
        fits, ends, bases = [], [], {name: self.twin.bases[name] for name in self.numeric}
        for target in range(self.basis.lines):
            lines = self.fit(target, {name: (target and own.options[0]) or 1 for name, own in bases.items()})
            if lines.slopes <= self.room:
                best = self.improved(lines, {name: own.options for name, own in bases.items()})
                fits += [lines] if best is lines else [lines, best]
                ends.append(len(fits) - 1)
        best = fits[end := max(ends, key=lambda end: fits[end].merit)]
        curved = {name: own for name, own in bases.items() if best.terms[name] == own.options[3]}
        fine = {name: [own.options[3] | (1 << own.fine) - 1 << own.width] for name, own in curved.items()}
        fits[end] = self.improved(best, fine)
        fits = [self.doubting(fit) for fit in fits] if self.fitted is not self.weights else fits
        first = int(np.argmax([self.try_shared(fit) - 1e-6 * place for place, fit in enumerate(fits)]))
        if self.blanks and len(self.numeric) > 1:
            self.try_patterns(fits[first])
        for fit in [fits[0], fits[first]] if self.configurations > 1 else []:
            self.try_separate(fit)
        for name in self.discrete:
            if 1 < self.common[name] < self.configurations:
                self.try_separate(fits[0], name)
                self.try_separate(fits[first], name)

    def doubting(self, fit):
        def misfit(*doubted):
            residuals = self.residuals(fit.target, fit.terms, self.fitted, self.shifts, doubted)
            return self.weights @ np.log(
                4 + (residuals / self.spread(fit.target, fit.squares, self.fitted.sum())) ** 2
            )

        doubted = tuple(name for name in self.numeric if 2.5 * (misfit() - misfit(name)) > 6)
        residuals = self.residuals(fit.target, fit.terms, self.fitted, self.shifts, doubted)
        return replace(fit, residuals=residuals, doubted=doubted)

    def spread(self, target, squares, rows, pooled=0.0):
        least = 0 if self.twin.is_linear else pooled / rows
        return max(math.sqrt(max(squares / rows, self.floors[target])), least)

    def try_shared(self, fit):
        target, rows, parameters = fit.target, self.fitted.sum(), fit.slopes + 2 + fit.choices
        pooled, is_floored = self.spread(target, fit.squares, rows), fit.squares < rows * self.floors[target]
        spreads = np.full(len(self.weights), pooled)
        normal = self.normal(target, fit.squares, self.rows)
        score = self.offer(target, parameters, normal, fit.residuals, spreads, is_floored)
        if not self.blanks or self.twin.is_linear:
            return score
        is_blank, normal = np.any([self.twin.bases[name].is_blank for name in self.numeric], axis=0), 0
        for group in (is_blank, ~is_blank):
            rows, squares = self.fitted @ group, self.fitted @ (group * fit.residuals**2)
            if rows < 2 * fit.slopes + 6 - NEARLY:
                return score
            spreads[group] = spread = self.spread(target, squares, rows, pooled)
            normal += self.normal(target, squares, rows, spread)
            is_floored |= squares < rows * self.floors[target]
        return max(score, self.offer(target, parameters + 1, normal, fit.residuals, spreads, is_floored))

    def try_separate(self, fit, only=None):
        count = self.common[only] if only else self.configurations
        shared, wanted = (len(self.shifts) - count + 1, fit.residuals) if only else (0, None)
        target, slopes, all_rows = fit.target, len(self.places(fit.terms)), self.fitted.sum()
        if not self.twin.is_linear and count * (slopes + 3) > all_rows + NEARLY:
            return
        pooled, normal, is_floored = self.spread(target, fit.squares, all_rows), 0, False
        residuals, spreads = fit.residuals.copy(), np.full(len(self.weights), pooled)
        for group in self.groups(only):
            weights = self.fitted * group
            if (rows := weights.sum()) < slopes + 3 - NEARLY:
                is_floored |= fit.squares < all_rows * self.floors[target]
                squares = (residuals / pooled) ** 2 + 1 - fit.squares / all_rows / pooled**2
                normal -= self.weights @ (group * (math.log(2 * math.pi * pooled**2) + squares)) / 2
                continue
            residuals[group] = self.residuals(target, fit.terms, weights, [], fit.doubted, wanted)[group]
            squares = weights @ residuals**2
            spreads[group] = spread = self.spread(target, squares, rows, pooled)
            normal += self.normal(target, squares, rows, spread)
            is_floored |= squares < rows * self.floors[target]
        self.offer(
            target, count * (slopes + 2) + fit.choices + shared, normal, residuals, spreads, is_floored
        )

    def try_patterns(self, fit):
        target, parameters = fit.target, fit.slopes + 2 + fit.choices
        if fit.squares < self.fitted.sum() * self.floors[target]:
            return
        pooled, normal, is_floored, count = self.spread(target, fit.squares, self.fitted.sum()), 0, False, 0
        residuals, spreads = fit.residuals.copy(), np.full(len(self.weights), pooled)
        keys = np.array([self.twin.bases[name].is_blank for name in self.blanks]).T
        for key in np.unique(keys[self.weights > 0], axis=0):
            weights, blank = self.fitted * (group := (keys == key).all(axis=1)), np.compress(key, self.blanks)
            own = 2 + sum(bits.bit_count() for name, bits in fit.terms.items() if name not in blank)
            plain = -weights @ (math.log(2 * math.pi * pooled**2) + (fit.residuals / pooled) ** 2) / 2
            if (rows := weights.sum()) >= 3 * own - NEARLY:
                left = self.residuals(target, fit.terms, weights, [], fit.doubted, fit.residuals)
                spread = self.spread(target, squares := weights @ left**2, rows, pooled)
                better = self.normal(target, squares, rows, spread)
                if not key.any() or better - self.price * own > plain + 1e-6:
                    plain, residuals[group], spreads[group] = better, left[group], spread
                    parameters, count = parameters + (own if key.any() else 1), count + 1
                    is_floored |= squares < rows * self.floors[target]
            normal += plain
        if count > 1:
            self.offer(target, parameters, normal, residuals, spreads, is_floored)

    def offer(self, target, parameters, normal, residuals, spreads, is_floored):
        is_trimmed, z = self.fitted is not self.weights, residuals / spreads
        if is_trimmed:
            normal = -self.weights @ (np.log(2 * math.pi * spreads**2) + z**2) / 2
        plain = min(normal, self.normal(target, 0, self.rows)) + self.rest(target, parameters)
        self.plain = max(self.plain, plain)
        if self.twin.is_linear or is_floored or self.rows < 10:
            return plain
        size, second, third, fourth = np.average([abs(z), z**2, z**3, z**4], axis=1, weights=self.fitted)
        promise = self.rows * (third**2 / second**3 / 12 + (fourth / second**2 - 3) ** 2 / 48)
        if promise <= self.price and self.weights @ z**2 / second - self.rows <= 2 * self.price:
            return plain
        z, spreads = z / size, spreads * size
        bins = np.minimum((z / (BEND + abs(z)) + 1) * BINS / 2, BINS - 1).astype(int)
        counts = np.bincount(bins, self.weights, BINS)
        grain = max(self.basis.profile.grain, math.sqrt(12 * self.basis.floor)) * self.slope[target]
        peaks = np.array([shape.log_peak for shape in shapes()])
        fits = bin_densities() @ np.c_[counts, counts[::-1]]
        beyond = self.weights @ np.log(np.maximum(abs(z) / (BEND * (BINS - 1)), 1))
        fits -= beyond * np.array([[shape.degrees + 1 if shape.degrees else 1e5] for shape in shapes()])
        fits[peaks > math.log(spreads[self.weights > 0].min() / (2 * grain))] = -math.inf
        shape, is_mirrored = divmod(int(fits.argmax()), 2)
        rest = self.rest(target, parameters + 2) - self.weights @ np.log(spreads)
        if fits.max() + rest > self.shaped[0] + 1e-6:
            exact = self.weights @ shapes()[shape].log_density(-z if is_mirrored else z)
            self.shaped = fits.max() + rest, exact + rest
        return max(plain, fits.max() + rest)


def _bare(family):
    bare = object.__new__(type(family))
    vars(bare).update(vars(family), shifts=[], blanks=[])
    return bare


def _left(wanted, columns, root):
    """The residuals of least squares. Each round mends what rounding left in the last."""
    design = np.transpose(columns)
    design = design / np.linalg.norm(design * root[:, None], axis=0)
    left = wanted.astype(np.longdouble)
    for _ in range(3):
        left -= (
            design.astype(np.longdouble)
            @ lstsq(design * root[:, None], (left * root).astype(float), 1e-17)[0]
        )
    return left.astype(float)


class _Classes(_Family):
    def __init__(self, twin, states, arity, parents, weights):
        counts = np.bincount(states, weights)
        common = np.argsort(-counts, kind="stable")[: max(np.count_nonzero(counts >= 3 - NEARLY), 1)]
        super().__init__(twin, parents, weights * np.isin(states, common))
        self.states, self.arity, self.seen, self.wanted = states, arity, weights, states[:, None] == common
        parts = np.r_[counts[common].sum(), np.delete(counts, common)]
        self.constant = sum(part * math.log(part / parts.sum()) for part in parts if part)

    def cost(self, columns):
        return (self.wanted.shape[1] - 1) * columns + self.arity - self.wanted.shape[1]

    def design(self, terms, shifts):
        columns = [np.ones(len(self.weights)), *shifts]
        for name, j in self.places(terms):
            basis = self.twin.bases[name]
            columns.append(basis.columns[j, : len(self.weights)].copy())
            columns[-1][basis.is_wild] = basis.held[:, j]
        return np.transpose(columns)

    def row_fits(self, design, weights):
        """Each row's log-likelihood, at the best coefficients under the ridge."""
        odds, width = self.wanted.shape[1] - 1, design.shape[1]

        def logs(coefficients):
            linear = np.c_[np.zeros(len(design)), design @ coefficients.T]
            return linear - logsumexp(linear, axis=1, keepdims=True)

        def merit(coefficients):
            return (
                weights @ (logs(coefficients) * self.wanted).sum(axis=1) - RIDGE / 2 * (coefficients**2).sum()
            )

        coefficients = np.zeros((odds, width))
        for _ in range(200 * bool(odds)):
            chances = np.exp(logs(coefficients))[:, 1:]
            gradient = ((self.wanted[:, 1:] - chances).T * weights) @ design - RIDGE * coefficients
            curvature = chances[:, :, None] * (np.eye(odds) - chances[:, None]) * weights[:, None, None]
            hessian = np.einsum("ncd,ni,nj->cidj", curvature, design, design).reshape(odds * width, -1)
            step = np.linalg.solve(hessian + RIDGE * np.eye(odds * width), gradient.ravel()).reshape(odds, -1)
            while merit(coefficients + step) < merit(coefficients) - 1e-10:
                step /= 2
            coefficients += step
            if abs(step).max() < 1e-7:
                break
        return (logs(coefficients) * self.wanted).sum(axis=1)

    def shared(self, terms):
        design = self.design(terms, self.shifts)
        fit = self.weights @ self.row_fits(design, self.weights)
        return fit + self.constant - self.price * self.cost(design.shape[1])

    def best(self, may_be_table):
        if may_be_table and not self.numeric:
            return self.of_counts()
        terms, gains = {}, {}
        for name in self.numeric:
            alone, (scaled, line, stepped, curve) = _bare(self), self.twin.bases[name].options
            alone.blanks = [name] * (name in self.blanks)
            fits = {bits: alone.shared({name: bits}) for bits in (line, scaled, stepped) if bits}
            terms[name] = max(fits, key=lambda bits, fits=fits: round(fits[bits], 5))
            gains[name] = alone.shared({name: curve}) - fits[terms[name]] if curve else 0
        best = self.shared(terms)
        for name in sorted((name for name in gains if gains[name] > 1e-6), key=lambda name: -gains[name]):
            if (
                score := self.shared(other := terms | {name: self.twin.bases[name].options[3]})
            ) > best + 1e-6:
                best, terms = score, other
        design, count = self.design(terms, []), self.configurations
        width = design.shape[1]
        if count * width <= width + len(self.shifts) or count * (width + 2) > self.weights.sum() + NEARLY:
            return best
        pooled, score = self.row_fits(self.design(terms, self.shifts), self.weights), self.constant
        for weights in (self.weights * group for group in self.groups()):
            score += weights @ (
                pooled if weights.sum() < width + 2 - NEARLY else self.row_fits(design, weights)
            )
        return max(best, score - self.price * self.cost(count * width))

    def of_counts(self):
        columns = np.array([*(self.twin.codes[name] for name in self.discrete), self.states])

        def counts(keys):
            cells = np.unique(keys, axis=1, return_inverse=True)[1].ravel() if len(keys) else 0 * self.states
            return np.bincount(cells, self.seen)[cells][self.seen > 0]

        fit = self.seen[self.seen > 0] @ np.log(counts(columns) / counts(columns[:-1]))
        cells = (self.arity - 1) * math.prod(
            len(self.twin.data.codings[name].labels) for name in self.discrete
        )
        return max(
            fit - self.price * cells,
            self.shared({}) if self.cost(1 + len(self.shifts)) < cells else -math.inf,
        )


_NOISES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "heavy": lambda rng, rows: rng.standard_t(2, rows),
    "lopsided": lambda rng, rows: rng.exponential(size=rows),
    "flat": lambda rng, rows: rng.uniform(-2, 2, rows),
}
_LINKS = (np.positive, np.positive, np.positive, np.tanh, np.abs, np.square, lambda x: np.sin(2 * x))


def random_table(rng, variables, rows, discrete_share=0.3, gap_share=0.2, hard_share=0.3):
    """Columns named c0, d1... Hard ones have ties, a mass, outliers or a rare state, or are derived."""
    cells, latent = {}, []
    for v in range(variables):
        earlier = [latent[u] for u in rng.permutation(v)[: rng.integers(4)]]
        signal = sum(rng.normal(0, 1.5) * pick(rng, _LINKS)(own) for own in earlier)
        if len(earlier) > 1 and rng.random() < 0.3:
            signal = signal + 2 * np.sign(earlier[0]) * earlier[1]
        column, is_hard = signal + pick(rng, list(_NOISES.values()))(rng, rows), rng.random() < hard_share
        column = np.clip((column - column.mean()) / column.std(), -6, 6)
        if v and rng.random() < discrete_share:
            shares = [0.5, 1 - 1.5 / rows] if is_hard else pick(rng, [[0.5], [0.3, 0.7]])
            name, column = f"d{v}", np.searchsorted(np.quantile(column, shares), column).astype(float)
            latent.append(column - column.mean())
        else:
            latent.append(column)
            numbers = [own for name, own in cells.items() if name[0] == "c"][-2:]
            hard = [
                np.rint(3 * column),
                np.maximum(column, 0),
                np.where(rng.random(rows) < 0.02, 1e3, column),
            ]
            usual = [column, column, np.exp(column), np.sinh(2 * column), 1e4 + 50 * column]
            name, column = (
                f"c{v}",
                pick(rng, [*hard, *numbers[:1], sum(numbers, 0 * column)] if is_hard else usual),
            )
            column = column if len(np.unique(column[~np.isnan(column)])) > 1 else latent[-1]
        is_blank = (
            (rng.random(rows) < pick(rng, [0.01, 0.25])) & (rng.random() < gap_share) & (np.arange(rows) > 3)
        )
        cells[name] = np.where(is_blank, np.nan, column)
    return coded(cells)


def coded(cells):
    """A table in which the columns whose names begin with d are discrete, and NaN is a gap."""
    codings, codes = {}, []
    for name, column in cells.items():
        values = (
            column if name[0] == "d" else np.where(np.isnan(column), np.nan, column > np.nanmedian(column))
        )
        labels, states = np.unique(values, return_inverse=True)
        codings[name] = Coding(tuple(GAP_LABEL if np.isnan(label) else f"s{label:g}" for label in labels))
        codes.append(states)
    return CodedTable(
        codings, np.array(codes), numbers={name: x for name, x in cells.items() if name[0] != "d"}
    )


def with_extras(rng, data):
    """Now and then with weights, or with an experiment."""
    rows = data.codes.shape[1]
    if (kind := pick(rng, ["none", "none", "whole", "fractional"])) != "none":
        data = replace(data, weights=(WEIGHTS[kind](rng, rows) + (np.arange(rows) < 4)).astype(float))
    if rng.random() < 0.2:
        data = replace(
            data, interventions={pick(rng, data.variables): (rng.random(rows) < 0.3) & (np.arange(rows) > 3)}
        )
    return data
