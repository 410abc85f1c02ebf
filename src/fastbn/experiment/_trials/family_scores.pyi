from typing import final

@final
class FamilyScores:
    def __init__(self, plan: object, lanes: int) -> None: ...
