from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._model.inference.buckets import Factors, Plan

class TooLarge(Exception): ...

@final
class Rows:
    def __init__(
        self,
        plan: Plan,
        codes: NDArray[np.uint16],
        log_totals: NDArray[np.float64],
        first: int,
        last: int,
        most_cells: float,
        most_message_cells: float,
        stop: NDArray[np.int32],
    ) -> None: ...
    def likelihoods(self) -> None: ...
    def posteriors(self, joints: NDArray[np.float64]) -> None: ...
    def expected_counts(self, weights: NDArray[np.float64], counts: NDArray[np.float64]) -> None: ...
    def modes(self, banned: NDArray[np.intc], filled: NDArray[np.uint16]) -> None: ...
    def explanations(self, filled: NDArray[np.uint16]) -> None: ...
    def draws(self, seed: int, each: int, filled: NDArray[np.uint16]) -> None: ...

@final
class Query:
    def __init__(self, families: Factors) -> None: ...
    def posterior(
        self, targets: Sequence[int], known: dict[int, int], forced: Sequence[int], most_cells: float
    ) -> list[float] | None: ...
