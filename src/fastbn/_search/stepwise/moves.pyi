from fastbn._search.stepwise.families import Stepper

class Mover:
    def __init__(self, stepper: Stepper, seed: int) -> None: ...
