from typing import final

from fastbn._scores.counting.records import Records

@final
class Splitter:
    def __init__(self, records: Records) -> None: ...
