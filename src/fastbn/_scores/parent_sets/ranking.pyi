from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int32]

def ranked(
    own: Sequence[NDArray[Any]],
    arities: _Floats,
    tolerance: float,
    ranked_scores: _Floats,
    ranked_configurations: _Floats,
    ranked_sizes: _Ints,
    ranked_members: _Ints,
) -> None: ...
def members_of(sets: object, indices: NDArray[np.int64], total: int) -> _Ints: ...
def masks_of(sets: object) -> NDArray[np.uint64]: ...
def first_allowed(sets: object, order: Sequence[int]) -> list[int]: ...
def undominated(sets: object, by_shrunk: bool = False) -> NDArray[np.bool_]: ...
def strong_components(sets: object) -> _Ints: ...
def inner_members(sets: object, labels: _Ints) -> tuple[NDArray[np.int64], _Ints]: ...
