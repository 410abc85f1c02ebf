from typing import final

from fastbn._scores.gaussian.moments import Sample

@final
class Additions:
    def __init__(self, sample: Sample, most_bytes: float) -> None: ...
