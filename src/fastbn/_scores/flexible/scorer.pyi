from collections.abc import Sequence
from typing import Any, final

from fastbn._scores.family_scorer import FamilyScorer
from fastbn._scores.flexible.sample import Sample

@final
class Structs:
    def __init__(self, sample: Sample) -> None: ...
    @property
    def sample(self) -> Sample: ...

@final
class FlexibleScorer(FamilyScorer):
    def __init__(self, structs: Structs, most_bytes: int) -> None: ...
    def fit(
        self, child: int, parents: Sequence[int]
    ) -> tuple[dict[str, Any] | None, dict[str, Any] | None]: ...
    def cycles_of(self, child: int, parents: Sequence[int]) -> int: ...
