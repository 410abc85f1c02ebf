from typing import final

from fastbn._kernels.records import Records

@final
class Splitter:
    def __init__(self, records: Records) -> None: ...
