from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn.experiment._trials.family_scores import FamilyScores

@final
class SubsetSearch:
    def __init__(self, families: FamilyScores, simplest: bool) -> None: ...
    def run(
        self,
        counts: NDArray[np.int64],
        parameters: NDArray[np.int64],
        dags: NDArray[np.uint32] | None,
        flag: NDArray[np.int32],
    ) -> None: ...

@final
class TableScan:
    def __init__(self, families: FamilyScores, simplest: bool, table: NDArray[np.uint8]) -> None: ...
    def run(
        self,
        counts: NDArray[np.int64],
        parameters: NDArray[np.int64],
        dags: NDArray[np.uint32] | None,
        flag: NDArray[np.int32],
    ) -> None: ...
