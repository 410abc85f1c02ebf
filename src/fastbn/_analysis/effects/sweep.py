"""Forward selection among blocks of columns."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from fastbn._scores.flexible.forms import Floats
from fastbn._scores.gaussian.statistics import sums_of_products

_RIDGE = 1e-9


class Sweep:
    """A block enters by the fall in the target's sum of squares, until `room` columns are in.

    `widths` has, for each block that entered and in that order, how many of its first columns did.
    """

    def __init__(self, blocks: Sequence[Floats], target: Floats, weights: Floats, room: float) -> None:
        self._columns = np.ascontiguousarray(np.vstack([np.ones(len(target)), *blocks, target]).T)
        self._starts = np.cumsum([1, *map(len, blocks)]).tolist()
        self._rows, self._room = float(weights.sum()), room
        self._sums = sums_of_products(self._columns, weights)
        self._ridges = _RIDGE * self._sums.diagonal() + 1e-300
        self._sums += np.diag(self._ridges)
        self._left, self._entered = self._sums.copy(), [0]
        self._eliminate([0])
        self.widths: dict[int, int] = {}

    def enter(self, block: int, width: int) -> None:
        if places := self._places(block, width):
            self._eliminate(places)
        self._entered += places
        self.widths[block] = width

    def grow(self, options: Sequence[Sequence[int]], prices: Sequence[float]) -> None:
        """Until no block has a width that gains its price, in twice the log-likelihood, for each column."""

        def best(block: int) -> tuple[float, int]:
            have = self.widths.get(block, 0)
            widths = [w for w in options[block] if 0 < w - have <= self._room + 1 - len(self._entered)]
            if not widths:
                return 0, 0
            places = self._places(block, widths[-1])
            root = np.linalg.cholesky(self._left[np.ix_(places, places)])
            falls = np.cumsum(solve_triangular(root, self._left[places, -1], lower=True) ** 2)
            gains = -self._rows * np.log(np.maximum(1 - falls / self._left[-1, -1], _RIDGE))
            gains -= prices[block] * np.cumsum(root.diagonal() ** 2 > 100 * self._ridges[places])
            return max((float(gains[width - have - 1]), -width) for width in widths)

        while True:
            before = len(self._entered)
            for gain, block in sorted(((best(b)[0], b) for b in range(len(options))), reverse=True):
                if gain > 1e-3 and (found := best(block))[0] > max(gain / 4, 1e-3):
                    self.enter(block, -found[1])
            if len(self._entered) == before:
                return

    def residuals(self) -> Floats:
        places = self._entered
        slopes = np.linalg.solve(self._sums[np.ix_(places, places)], self._sums[places, -1])
        found: Floats = self._columns[:, -1] - np.einsum("nk,k", self._columns[:, places], slopes)
        return found

    def _places(self, block: int, width: int) -> list[int]:
        return list(range(self._starts[block] + self.widths.get(block, 0), self._starts[block] + width))

    def _eliminate(self, places: list[int]) -> None:
        root = np.linalg.cholesky(self._left[np.ix_(places, places)])
        parts = solve_triangular(root, self._left[places], lower=True)
        self._left -= np.einsum("ki,kj->ij", parts, parts)
