from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Records:
    def __init__(
        self,
        codes: NDArray[np.uint16],
        order: Sequence[int],
        arities: Sequence[int],
        weights: NDArray[np.int64],
        unit: float,
        avx2: bool = True,
    ) -> None: ...
    @property
    def variables(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def rows(self) -> float: ...
    @property
    def most_cells(self) -> float: ...
    @property
    def avx2(self) -> bool: ...
    @property
    def unit(self) -> float: ...
    @property
    def groups(self) -> int: ...
    @property
    def words(self) -> int: ...
    def prepare(self, flag: NDArray[np.int32], lanes: bool = True, planes: bool = True) -> None: ...
