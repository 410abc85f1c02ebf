"""What this process may use: the machine's cores and memory, within `ulimit` and its control groups.

psutil and `os` report the whole machine, but a container or a job is slowed or killed at its own limits. Each
group above the process's own limits it too.
"""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_QUOTA_FILES = ("max", "cfs_quota_us", "cfs_period_us")
_MEMORY_FILES = ("max", "high", "limit_in_bytes")
_NO_LIMIT = 2**60  # the first version of control groups writes a huge number for none


def cores() -> int:
    """`joblib.cpu_count` reads only the topmost group, and so misses the quota of a job or a systemd unit.

    Its import would also add 0.05 s, or a seventh, to a process that learns from a small table.
    """
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(visible, _core_quota()))


def free_bytes() -> int:
    import psutil

    free = min(psutil.virtual_memory().available, address_room())
    for group, limit in _memory_limits():
        # Cached files count towards a group's use too, but give way.
        words = _words(group / "memory.stat")
        used = [int(words[at + 1]) for at, word in enumerate(words) if word in ("anon", "total_rss")]
        free = min(free, limit - (used[0] if used else psutil.Process().memory_info().rss))
    return max(int(free), 0)


def address_room() -> float:
    """The bytes that may still be mapped under `ulimit -v` and `ulimit -d`, whether or not they are used."""
    room = math.inf
    if sys.platform == "linux":  # no other system enforces them
        import resource

        for kind, field in ((resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5)):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                pages = int(_words(Path("/proc/self/statm"))[field])
                room = min(room, limit - pages * resource.getpagesize())
    return room


@cache
def _core_quota() -> float:
    quota = math.inf
    for group in _groups("cpu"):
        with suppress(ValueError):  # there is no such file, or it says "max"
            allowed, period = map(int, _words(*(group / f"cpu.{end}" for end in _QUOTA_FILES)))
            quota = min(quota, allowed / period if allowed > 0 else math.inf)
    return quota


@cache
def _memory_limits() -> list[tuple[Path, int]]:
    return [
        (group, int(word))
        for group in _groups("memory")
        for word in _words(*(group / f"memory.{end}" for end in _MEMORY_FILES))
        if word.isdigit() and int(word) < _NO_LIMIT
    ]


def _groups(controller: str) -> list[Path]:
    """The folders of the process's group and all above it. A container may see only the topmost."""
    folders = []
    for line in _text(_MEMBERSHIPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(name.lstrip("/"))
            folders += [_GROUPS / (controllers and controller) / group for group in (own, *own.parents)]
    return folders


def _words(*files: Path) -> list[str]:
    return [word for file in files for word in _text(file).split()]


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
