from typing import final

@final
class Families:
    def __init__(self, plan: object, lanes: int) -> None: ...
