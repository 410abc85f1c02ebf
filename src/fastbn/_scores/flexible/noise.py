"""The shapes that a regression's noise can have.

Each is sinh((asinh T + skew) / tail), where T is normal or Student: Jones and Pewsey, "Sinh-arcsinh
distributions" (2009); Rosco, Jones and Pewsey, "Skew t distributions via the sinh-arcsinh transformation"
(2011).
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

BINS = 128
BEND = 2.0  # a residual z falls in the bin of z / (BEND + |z|), which runs from -1 to 1

_SKEWS = (0, 0.12, 0.25, 0.45, 0.7, 1.1, 1.7)
_TAILS = (0.45, 0.6, 0.78, 1, 1.4, 2.2, 5)
_DEGREES = (1.5, 2.2, 3, 4.5, 7, 14)
_STUDENT_SKEWS = (0, 0.2, 0.5, 1)
_NARROWINGS = (1, 0.7, 0.45, 0.2)  # where a few residuals make up much of their mean size


@dataclass(frozen=True)
class Noise:
    """The law of `shift + stretch * sinh((asinh T + skew) / tail)`, whose mean is 0.

    T is Student with `degrees` of freedom, or standard normal if those are 0.
    """

    skew: float = 0.0
    tail: float = 1.0
    degrees: float = 0.0
    shift: float = 0.0
    stretch: float = 1.0

    @property
    def name(self) -> str:
        lean = "" if not self.skew else "right-skewed" if self.skew > 0 else "left-skewed"
        weight = "heavy tails" if self.degrees or self.tail < 1 else "light tails" if self.tail > 1 else ""
        return " with ".join(filter(None, [lean, weight])) or "normal"

    @property
    def log_constant(self) -> float:
        """Of the density of T."""
        if not (df := self.degrees):
            return -math.log(2 * math.pi) / 2
        return math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2

    @cached_property
    def log_peak(self) -> float:
        return float(self.log_density(self.from_base(np.arange(-200, 201) / 50)).max())

    def from_base(self, base: ArrayLike) -> Floats:
        """The noise at these values of T. It rises, so it turns T's draws and quantiles into its own."""
        found: Floats = self.shift + self.stretch * np.sinh((np.arcsinh(base) + self.skew) / self.tail)
        return found

    def to_base(self, noise: ArrayLike) -> Floats:
        """Its inverse, held within about 1e65."""
        angle = self.tail * np.arcsinh((np.asarray(noise) - self.shift) / self.stretch) - self.skew
        found: Floats = np.sinh(np.clip(angle, -150, 150))
        return found

    def log_density(self, noise: ArrayLike) -> Floats:
        u, base = (np.asarray(noise) - self.shift) / self.stretch, self.to_base(noise)
        slope = self.tail / self.stretch * np.hypot(base, 1) / np.hypot(u, 1)
        found: Floats = self.log_constant + _log_kernel(base, self.degrees) + np.log(slope)
        return found


def _log_kernel(base: Floats, degrees: float) -> Floats:
    return -(degrees + 1) / 2 * np.log1p(base**2 / degrees) if degrees else -(base**2) / 2


@cache
def shapes() -> tuple[Noise, ...]:
    """Those that are not skewed to the left, for residuals whose mean size is 1. Each has a mirror image."""
    angles = np.arange(-800, 801) / 20
    bases = np.sinh(angles)

    def fitted(skew: float, tail: float, degrees: float, narrowing: float) -> Noise:
        chances = np.exp(_log_kernel(bases, degrees)) * np.cosh(angles)
        is_likely = chances > 0
        values, chances = np.sinh((angles[is_likely] + skew) / tail), chances[is_likely] / chances.sum()
        mean = float((values * chances).sum()) if skew else 0.0
        stretch = narrowing / float((np.abs(values - mean) * chances).sum())
        return Noise(skew, tail, degrees, round(0.0 - mean * stretch, 6), round(stretch, 6))

    menu = [(skew * max(tail, 1), tail, 0.0, 1.0) for skew in _SKEWS for tail in _TAILS if skew or tail != 1]
    for degrees in _DEGREES:
        narrowings = _NARROWINGS if degrees < 2 else _NARROWINGS[:1]
        menu += [(skew, 1.0, degrees, narrowing) for skew in _STUDENT_SKEWS for narrowing in narrowings]
    return tuple(fitted(*map(float, shape)) for shape in menu)


def bin_densities() -> Floats:
    """The log density of each of `shapes` at the middle of each bin, where that is not next to nothing."""
    middles = (np.arange(BINS) + 0.5) / (BINS / 2) - 1
    return np.maximum([shape.log_density(BEND * middles / (1 - np.abs(middles))) for shape in shapes()], -1e5)


@cache
def even_and_odd() -> Floats:
    """The two parts of `bin_densities`: the bins above 0, by shapes, padded to whole lanes."""
    densities = np.pad(bin_densities().T, ((0, 0), (0, -len(shapes()) % 8)))
    above, below = densities[BINS // 2 :], densities[BINS // 2 - 1 :: -1]
    return np.ascontiguousarray([(above + below) / 2, (above - below) / 2])
