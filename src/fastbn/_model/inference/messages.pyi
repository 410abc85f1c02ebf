from typing import final

from fastbn._model.inference.buckets import Plan

@final
class Messages:
    def __init__(self, plan: Plan) -> None: ...
