"""How much memory a call may take."""

import re
from numbers import Real

from fastbn._runtime.errors import InputError
from fastbn._runtime.machine import free_bytes

_SHARE_OF_FREE = 0.6
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def memory_budget(limit: object = None) -> int:
    """`limit` in bytes, from a number of bytes or text such as "2GB". None is a share of what is free."""
    if limit is None:
        return int(_SHARE_OF_FREE * free_bytes())
    if isinstance(limit, Real) and not isinstance(limit, bool) and 1 <= float(limit) < 2**62:
        return int(float(limit))
    if isinstance(limit, str):
        match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([kmgt]?)(i?)b?\s*", limit.lower())
        if match:
            unit = 1024 ** list(_UNITS).index(match[2]) if match[3] else _UNITS[match[2]]
            return memory_budget(float(match[1]) * unit)
    raise InputError(f'memory_limit must be a number of bytes or a size such as "2GB", not {limit!r}.')


def size_text(size: float) -> str:
    """A number of bytes as people read it."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"
