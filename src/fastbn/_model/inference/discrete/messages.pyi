from typing import final

from fastbn._model.inference.discrete.buckets import BucketPlan

@final
class Messages:
    def __init__(self, plan: BucketPlan) -> None: ...
