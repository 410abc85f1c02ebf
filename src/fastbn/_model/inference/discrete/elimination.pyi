from collections.abc import Iterable, Sequence
from typing import final

@final
class Eliminator: ...

def elimination_order(
    arities: Iterable[int], families: Iterable[Sequence[int]], kept: int, ceiling: float
) -> tuple[list[int], float]: ...
def elimination_cost(arities: Iterable[int], families: Iterable[Sequence[int]]) -> float: ...
