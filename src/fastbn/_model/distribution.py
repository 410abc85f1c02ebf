"""The answer to a question about one variable."""

import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cache, cached_property
from statistics import NormalDist
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbn._model.normal import LOG_ROOT_TWO_PI, Floats, log_mass, truncated_moments, truncated_quantile
from fastbn._model.support import Support
from fastbn._runtime.errors import InputError
from fastbn._runtime.stored import State, Stored
from fastbn._runtime.wording import resolved

_HANDFUL = 10
_KEPT_SHARES = np.r_[0.001, 0.0025, np.arange(1, 200) / 200, 0.9975, 0.999]
_KEPT_REACH = np.r_[0, (_KEPT_SHARES[:-1] + _KEPT_SHARES[1:]) / 2, 1]
_MOST_CURVES = 100  # of a mixture whose entropy is integrated


@dataclass(frozen=True, eq=False)
class _Mixture:
    """Normal curves, each cut to (low, high] in its own standard units, with shares that sum to 1.

    What would lie below `least` lies at it.
    """

    shares: Floats
    centres: Floats
    scales: Floats
    lows: Floats
    highs: Floats
    least: float = -math.inf

    def cdf(self, value: float) -> float:
        return self._cdf(value) if value >= self.least else 0.0

    def quantile(self, share: float) -> float:
        return max(self._quantile(share), self.least)

    def floored(self, support: Support) -> tuple["_Mixture", float, float]:
        """With its mean and its standard deviation."""
        cuts = np.clip((support.least - self.centres) / self.scales, self.lows, self.highs)
        above = self.shares * np.exp(log_mass(cuts, self.highs) - self._log_masses)
        shift, variance = truncated_moments(cuts, self.highs)
        means, variances = (
            np.r_[self.centres + self.scales * shift, support.least],
            np.r_[self.scales**2 * variance, 0],
        )
        return replace(self, least=support.least), *_moments(
            np.r_[above, self._cdf(support.least)], means, variances
        )

    def _cdf(self, value: float) -> float:
        reached = np.clip((value - self.centres) / self.scales, self.lows, self.highs)
        return min(float(np.sum(self.shares * np.exp(log_mass(self.lows, reached) - self._log_masses))), 1.0)

    def _quantile(self, share: float) -> float:
        """It lies among the same quantiles of the single curves."""
        if len(self.shares) == 1 and 0 < share < 1 and -self.lows[0] == self.highs[0] == math.inf:
            return NormalDist(self.centres.item(), self.scales.item()).inv_cdf(float(share))
        own = self.centres + self.scales * truncated_quantile(self.lows, self.highs, share)
        low, high = float(own.min()), float(own.max())
        if low == high or share == 0 or (share < 1 and self._cdf(low) >= share):
            return low
        if share == 1 or self._cdf(high) <= share:
            return high
        from scipy.optimize import brentq

        closeness = 1e-13 * self.scales.min()
        return float(brentq(lambda x: self._cdf(x) - share, low, high, xtol=closeness, maxiter=1000))

    def entropy(self) -> float:
        """By Gauss's rule, between points that are at most one standard deviation of any curve apart."""
        if len(self.shares) > _MOST_CURVES:
            return math.nan
        if len(self.shares) == 1 and -self.lows[0] == self.highs[0] == math.inf:
            return math.log(self.scales[0]) + LOG_ROOT_TWO_PI + 0.5
        peaks, centres = np.clip(0, self.lows, self.highs), self.centres - self.centres[0]
        steps = np.arange(-9, 10)[:, np.newaxis] / np.maximum(abs(peaks) / 3, 1)  # a far tail falls faster
        edges = np.unique(centres + self.scales * np.clip(peaks + steps, self.lows, self.highs))
        (points, weights), widths = _gauss_rule(), np.diff(edges)[:, np.newaxis] / 2
        units = ((edges[:-1, np.newaxis] + widths * (points + 1))[..., np.newaxis] - centres) / self.scales
        logs = np.where((self.lows < units) & (units <= self.highs), -(units**2) / 2, -math.inf)
        density = np.exp(logs - self._log_masses - LOG_ROOT_TWO_PI) @ (self.shares / self.scales)
        return -float(np.sum(widths * weights * density * np.log(np.where(density > 0, density, 1))))

    @cached_property
    def _log_masses(self) -> Floats:
        return log_mass(self.lows, self.highs)


@dataclass(frozen=True, eq=False)
class _Points:
    """Rising values, and the share of the weight up to each, after a first share of 0."""

    values: Floats
    reached: Floats

    def cdf(self, value: float) -> float:
        return float(self.reached[np.searchsorted(self.values, value, side="right")])

    def quantile(self, share: float) -> float:
        return float(self.values[np.searchsorted(self.reached[1:], share)])

    def floored(self, support: Support) -> tuple["_Points", float, float]:
        values, shares = support.floored(self.values), np.diff(self.reached)
        order = np.argsort(values, kind="stable")
        return _Points(values[order], _reached(shares[order])), *_moments(shares, values, 0)


@dataclass(frozen=True, eq=False)
class _Histogram:
    """Rising cells, some of no width, and the share of the weight up to the end of each, after a first 0."""

    lows: Floats
    highs: Floats
    reached: Floats

    def cdf(self, value: float) -> float:
        whole = np.searchsorted(self.highs, value, side="right")
        if whole == len(self.lows) or value <= self.lows[whole]:
            return float(self.reached[whole])
        return float(np.interp(value, [self.lows[whole], self.highs[whole]], self.reached[whole : whole + 2]))

    def quantile(self, share: float) -> float:
        cell = np.searchsorted(self.reached[1:], share)
        return float(np.interp(share, self.reached[cell : cell + 2], [self.lows[cell], self.highs[cell]]))

    def floored(self, support: Support) -> tuple[Any, float, float]:
        is_atom = (self.lows == support.atom) & (self.highs == support.atom)
        ends = (np.where(is_atom, own, np.maximum(own, support.least)) for own in (self.lows, self.highs))
        moved = histogram(*ends, np.diff(self.reached))  # type: ignore[call-arg]
        return moved._form, moved.mean, moved.sd


_FORMS: dict[str, Any] = {"mixture": _Mixture, "points": _Points, "histogram": _Histogram}


@dataclass(frozen=True, eq=False)
class Distribution(Stored):
    """What a network believes of a continuous variable: it may be skewed, or have several modes.

    In a flexible network it keeps to the column's support. `fastbn.plot` draws it.

    Attributes:
        mean: the expected value.
        sd: the standard deviation.
        stderr: the standard error of `mean` where the answer was sampled, and 0 where it is exact.

    Examples:
        >>> table = {"x": [0, 1, 2, 3], "y": [1.5, 2.5, 4.5, 7.5]}
        >>> network = bn.fit("[x][y|x]", table, continuous=["x", "y"])
        >>> answer = network.query("y", evidence={"x": 2})
        >>> answer
        <Distribution: mean 5, sd 0.5, 90% from 4.17757 to 5.82243>
        >>> round(answer.cdf(5.5), 3), round(answer.quantile(0.975), 2), answer.stderr
        (0.841, 5.98, 0.0)
    """

    mean: float
    sd: float
    stderr: float
    _form: _Mixture | _Points | _Histogram = field(repr=False)
    _is_whole: bool = field(default=False, repr=False)  # the form's values are then rounded

    def _state(self) -> State:
        kind = next(name for name, kind in _FORMS.items() if isinstance(self._form, kind))
        summary = {"mean": self.mean, "sd": self.sd, "stderr": self.stderr}
        return summary | {kind: asdict(self._form), "is_whole": self._is_whole}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        (kind,) = state.keys() & _FORMS.keys()
        form, is_whole = _FORMS[kind](**state.pop(kind)), state.pop("is_whole", False)
        return cls(**state, _form=form, _is_whole=is_whole)

    def _within(self, support: Support) -> "Distribution":
        """Rounding is taken to leave the mean and the standard deviation as they are."""
        form, mean, sd = self._form, self.mean, self.sd
        if support.least > -math.inf and form.cdf(support.least) > 0:
            form, mean, sd = form.floored(support)
        return Distribution(mean, sd, self.stderr, form, support.is_whole)

    @overload
    def cdf(self, value: float) -> float: ...
    @overload
    def cdf(self, value: list[float] | NDArray[Any]) -> Floats: ...
    def cdf(self, value: ArrayLike) -> float | Floats:
        """The probability of `value` or less.

        Args:
            value: a number, or an array of them.

        Examples:
            >>> answer = bn.fit("[x]", {"x": [1, 3, 1.5, 2.5]}, continuous=["x"]).query("x")
            >>> round(answer.cdf(2), 6)
            0.5
        """
        values = _numbers(value, -math.inf, math.inf, "cdf takes a number")
        values = np.floor(values) + 0.5 if self._is_whole else values
        answers = np.reshape([self._form.cdf(each) for each in values.flat], values.shape)
        return answers if values.ndim else float(answers)

    @overload
    def quantile(self, probability: float) -> float: ...
    @overload
    def quantile(self, probability: list[float] | NDArray[Any]) -> Floats: ...
    def quantile(self, probability: ArrayLike) -> float | Floats:
        """The value that the variable stays at or below with this probability.

        Args:
            probability: a number from 0 to 1, or an array of them.

        Examples:
            >>> answer = bn.fit("[x]", {"x": [1, 3, 1.5, 2.5]}, continuous=["x"]).query("x")
            >>> answer.quantile([0.05, 0.95]).round(2)
            array([0.7, 3.3])
        """
        shares = _numbers(probability, 0, 1, "quantile takes a probability from 0 to 1")
        answers = np.reshape([self._form.quantile(each) for each in shares.flat], shares.shape)
        answers = np.rint(answers) + 0.0 if self._is_whole else answers
        return answers if shares.ndim else float(answers)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Distribution) or type(self._form) is not type(other._form):
            return NotImplemented
        parts = zip(astuple(self._form), astuple(other._form), strict=True)
        return (self.mean, self.sd, self.stderr) == (other.mean, other.sd, other.stderr) and all(
            np.array_equal(*pair) for pair in parts
        )

    def __hash__(self) -> int:
        return hash((self.mean, self.sd))

    def __repr__(self) -> str:
        error = f" ± {self.stderr:.2g} (sampled)" if self.stderr else ""
        mean, low, high = (resolved(own, self.sd) for own in (self.mean, *self.quantile([0.05, 0.95])))
        return f"<Distribution: mean {mean}{error}, sd {self.sd:.6g}, 90% from {low} to {high}>"


class Sampled(dict[Any, float], Stored):
    """Probabilities that were estimated from samples. `stderr` has the standard error of each."""

    def __init__(self, keys: Iterable[Any], probabilities: Iterable[float], errors: Iterable[float]) -> None:
        super().__init__(zip(keys, probabilities, strict=True))
        self.stderr = dict(zip(self, errors, strict=True))

    def __repr__(self) -> str:
        return f"{{{', '.join(f'{key!r}: {p:.4g} ± {self.stderr[key]:.2g}' for key, p in self.items())}}}"


Answer = dict[str, float] | Distribution


def largest_error(answer: Answer) -> float:
    """The largest standard error in an answer: 0 if it is exact."""
    if isinstance(answer, Distribution):
        return answer.stderr
    return max(answer.stderr.values()) if isinstance(answer, Sampled) else 0.0


def entropy(answer: Answer) -> float:
    """In nats. NaN for one that was sampled or integrated, or is a mixture of too many curves."""
    if type(answer) is dict:
        return -sum([p * math.log(p) for p in answer.values() if p])
    return form.entropy() if isinstance(form := getattr(answer, "_form", None), _Mixture) else math.nan


def normal(mean: float, sd: float) -> Distribution:
    return Distribution(mean, sd, 0.0, _Mixture(*np.array([[1], [mean], [sd], [-math.inf], [math.inf]])))


def mixture(
    shares: ArrayLike,
    centres: ArrayLike,
    scales: ArrayLike,
    lows: ArrayLike = -math.inf,
    highs: ArrayLike = math.inf,
) -> Distribution:
    """Normal curves, each cut to (low, high] in its own standard units. The arguments are broadcast."""
    parts = np.array(np.broadcast_arrays(shares, centres, scales, lows, highs), dtype=np.float64)
    share, centre, scale, low, high = parts[:, parts[0] > 0]
    share /= share.sum()
    shift, variance = truncated_moments(low, high)
    mean, sd = _moments(share, centre + scale * shift, scale**2 * variance)
    return Distribution(mean, sd, 0.0, _Mixture(share, centre, scale, low, high))


def histogram(lows: Floats, highs: Floats, shares: Floats) -> Distribution:
    """Cells in any order, which are equal or do not overlap. The shares sum to 1."""
    order = np.lexsort([highs, lows])
    firsts = np.flatnonzero(np.diff([lows[order], highs[order]], prepend=math.inf).any(axis=0))
    lows, highs, shares = lows[order[firsts]], highs[order[firsts]], np.add.reduceat(shares[order], firsts)
    mean, sd = _moments(shares, (lows + highs) / 2, 0)
    return Distribution(mean, sd, 0.0, _Histogram(lows, highs, _reached(shares)))


def within(
    supports: Mapping[str, Support], answers: Mapping[str, Answer], given: Container[str] = ()
) -> dict[str, Answer]:
    """As a user is shown them. A value that was `given` stays as it is."""
    return {
        v: own._within(supports[v])
        if v in supports and v not in given and isinstance(own, Distribution)
        else own
        for v, own in answers.items()
    }


def weighted_samples(values: Floats, weights: Floats | None = None) -> Distribution:
    """The standard error is that of self-normalised importance sampling.

    Where a handful of samples carry the weight, that tends to 0, so the spread of them all stands in.
    """
    shares = np.ones(len(values)) if weights is None else weights
    order = np.argsort(values)
    order = order[shares[order] > 0]
    points, shares = values[order], shares[order] / shares.sum()
    mean = float(np.sum(shares * points))
    squares = shares * (points - mean) ** 2
    error = float(np.sum(shares * squares))
    if (effective := 1 / np.sum(shares**2)) < _HANDFUL:
        error = max(error, float(values.var() / effective))
    return Distribution(mean, math.sqrt(squares.sum()), math.sqrt(error), _Points(points, _reached(shares)))


def thinned_samples(values: Floats, effective: float, support: Support) -> Distribution:
    """Of equally likely samples, worth so many independent ones. It keeps moments and some quantiles."""
    rising = np.sort(support.floored(values))
    mean, sd = float(rising.mean()), float(rising.std())
    kept = support.nearest(rising[(_KEPT_SHARES * len(rising)).astype(np.intp)])
    return Distribution(mean, sd, sd / math.sqrt(effective), _Points(kept, _KEPT_REACH))


def certain(value: float) -> Distribution:
    """Of a variable that was observed or set."""
    return weighted_samples(np.array([value], dtype=np.float64))


def _moments(shares: Floats, means: Floats, variances: Floats | float) -> tuple[float, float]:
    """The mean and the standard deviation of a mixture."""
    mean = float(shares @ means)
    return mean, math.sqrt(shares @ (variances + (means - mean) ** 2))


def _reached(shares: Floats) -> Floats:
    reached = np.append(0, np.cumsum(shares))
    return np.asarray(reached / reached[-1])


@cache
def _gauss_rule() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(12)


def _numbers(given: ArrayLike, least: float, most: float, rule: str) -> Floats:
    values = np.asarray(given)
    if values.dtype.kind not in "iuf" or not np.all((least <= values) & (values <= most)):
        raise InputError(f"{rule}, not {given!r}.")
    return values.astype(np.float64)
