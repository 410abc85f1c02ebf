from typing import final

from fastbn._scores.counting.records import Records

@final
class Tally:
    def __init__(self, records: Records) -> None: ...
