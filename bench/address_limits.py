"""Each long call under falling limits on the address space. It must return, or raise LimitError.

    python bench/address_limits.py [--limits 24] [--calls learn,em]

Each run is a fresh process. It imports fastbn and reads its table, and is then left a given room by the limit
that `ulimit -v` sets. Linux only.
"""

import argparse
import resource
import subprocess
import sys
from collections import Counter

CALLS = ("learn", "numbers", "compare_scores", "bootstrap", "posterior", "em")
MOST_ROOM, LEAST_ROOM = 300e6, 1e6
PATIENCE = 120


def attempt(name, room):
    import numpy as np
    import psutil

    from fastbn import compare_scores, edge_confidence, learn, read_data
    from fastbn._runtime.errors import LimitError

    rng = np.random.default_rng(0)
    codes = np.cumsum(rng.random((20, 20_000 if name != "posterior" else 60)) < 0.25, axis=0) % 3
    if name == "em":
        data = read_data(np.where(rng.random(codes.shape) < 0.2, np.nan, codes).T, missing="em")
    elif name == "numbers":
        data = read_data((codes + rng.normal(size=codes.shape)).T, continuous=True)
    else:
        data = read_data(codes.T)
    options = {"time_limit": 1, "threads": 2, "memory_limit": "8GB"}  # a budget that does not protect it
    call = {
        "compare_scores": lambda: compare_scores(data, **options),
        "bootstrap": lambda: edge_confidence(data, **options),
        "posterior": lambda: edge_confidence(data, method="posterior", max_parents=2, **options),
    }.get(name, lambda: learn(data, **options))
    resource.setrlimit(
        resource.RLIMIT_AS, (psutil.Process().memory_info().vms + room, resource.RLIM_INFINITY)
    )
    try:
        call()
        print("returned")
    except LimitError:
        print("LimitError")


def outcome(name, room):
    command = [sys.executable, __file__, "--attempt", name, str(room)]
    try:
        run = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        return f"a hang with {room:,} bytes"
    if run.returncode or run.stderr:
        return f"status {run.returncode} with {room:,} bytes: {run.stderr[-400:]}"
    return run.stdout.strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--limits", type=int, default=24)
    parser.add_argument("--calls", default=",".join(CALLS))
    parser.add_argument("--attempt", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.attempt:
        return attempt(given.attempt[0], int(given.attempt[1]))
    steps = [(step + 0.5) / given.limits for step in range(given.limits)]
    rooms = [round(MOST_ROOM - (MOST_ROOM - LEAST_ROOM) * step**0.5) for step in steps]
    is_met = True
    for name in given.calls.split(","):
        outcomes = Counter(outcome(name, room) for room in rooms)
        print(f"{name}: {dict(outcomes)}", flush=True)
        is_met &= set(outcomes) <= {"returned", "LimitError"}
    print(f"every call returned or raised LimitError: {'met' if is_met else 'MISSED'}")
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
