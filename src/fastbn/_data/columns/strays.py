"""A few texts in a column of many numbers or dates, such as "unknown"."""

import re
from collections.abc import Mapping

MOST_STRAYS = 5

_RARE = 0.01  # of the rows; a text that is commoner may be a label, as X is among chromosomes
_NO_VALUE = re.compile(
    r"unk(?:nown|\.)?|missing|refused|declined|blank|empty|void|error|pending|tb[acd]|dk|n[./]? ?[adkr]\.?"
    r"|(?:don['’]?t|do not) know|no (?:answer|data|response)|prefer not to \w+|not \w+|<na>|\\n|\?+",
    re.IGNORECASE,
)


def are_gaps(strays: Mapping[str, float], rows: float) -> bool:
    """Whether these texts, each with its count of rows, say that there is no value, or else are rare."""
    others = sum(times for text, times in strays.items() if not _NO_VALUE.fullmatch(text))
    return len(strays) <= MOST_STRAYS and others <= max(1, _RARE * rows)
