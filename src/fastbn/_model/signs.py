"""Whether more of a parent goes with more of its child.

The signs are those of Wellman, "Fundamental concepts of qualitative probabilistic networks" (1990).
"""

from fastbn._model.model import Model
from fastbn._model.nodes.conditional import ranked

_ROUNDING = 1e-12


def edge_sign(model: Model, parent: str, child: str) -> str | None:
    """A "+" or "-" if the child moves only that way as the parent rises, whatever its other parents are.

    Otherwise "mixed"; and None if an end has no order, or the child does not move. A discrete child rises
    when each upper tail of its states gains probability, and a continuous one when its mean does. Gaps are
    left out, and so are the configurations that the model's counts show to have too few rows.
    """
    for coding in (model.codings[parent], model.codings[child]):
        if not coding.ordered and coding.kind == "text" and len(ranked(coding)) != 2:
            return None
    steps = model.nodes[child].steps(parent, model.codings)
    rises, falls = (steps > _ROUNDING).any(), (steps < -_ROUNDING).any()
    return "mixed" if rises and falls else "+" if rises else "-" if falls else None
