"""The names of a variable's steps in time. A hand-written DAG, or an unrolled one, has nothing else."""

import re
from collections.abc import Iterable

_STEP = re.compile(r"(.*)\[t([-+][1-9]\d{0,8})\]", re.DOTALL)


def at_step(variable: str, step: int) -> str:
    """Such as `X[t-1]`, `X` and `X[t+1]`."""
    return f"{variable}[t{step:+}]" if step else variable


def time_steps(nodes: Iterable[str]) -> dict[str, tuple[str, int]]:
    """Each node's variable and step, such as ("X", -1) for `X[t-1]`. Empty if all are of one step."""
    steps = {node: (node, 0) for node in nodes}
    for node in steps:
        if (match := _STEP.fullmatch(node)) and match[1] in steps:
            steps[node] = match[1], int(match[2])
    return steps if any(step for _, step in steps.values()) else {}
