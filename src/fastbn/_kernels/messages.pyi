from fastbn._kernels.buckets import Plan

class Messages:
    def __init__(self, plan: Plan) -> None: ...
