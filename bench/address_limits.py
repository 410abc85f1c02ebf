"""Each long call under falling limits on the address space. It must return, or raise LimitError.

    python bench/address_limits.py [--limits 24] [--most 400] [--calls learn,em]

Each run is a forked process that has imported fastbn and read its table, and has learned nothing yet. It is
then left a given room by the limit that `ulimit -v` sets. Linux only.
"""

import argparse
import faulthandler
import multiprocessing
import resource
import sys
from collections import Counter

import numpy as np
import psutil

from fastbn import compare_scores, edge_confidence, learn, read_data
from fastbn._runtime.errors import LimitError

CALLS = ("learn", "numbers", "compare_scores", "bootstrap", "posterior", "em")
LEAST_ROOM = 8e6
PATIENCE = 30  # seconds, after which a call counts as hung
REFUSED = 42
OUTCOMES = {0: "returned", REFUSED: "LimitError"}


def call_of(name):
    rng = np.random.default_rng(0)
    codes = np.cumsum(rng.random((18 if name == "posterior" else 20, 3000)) < 0.25, axis=0) % 3
    if name == "em":
        data = read_data(np.where(rng.random(codes.shape) < 0.2, np.nan, codes).T, missing="em")
    elif name == "numbers":
        data = read_data((codes + rng.normal(size=codes.shape)).T, continuous=True)
    else:
        data = read_data(codes.T)
    # This memory_limit protects nothing. The posterior has no time limit, which would be a LimitError too.
    options = {"time_limit": None if name == "posterior" else 2, "threads": 2, "memory_limit": "8GB"}
    return {
        "compare_scores": lambda: compare_scores(data, **options),
        "bootstrap": lambda: edge_confidence(data, replicates=8, **options),
        "posterior": lambda: edge_confidence(data, method="posterior", max_parents=2, **options),
    }.get(name, lambda: learn(data, **options))


def attempt(call, room):
    faulthandler.enable()
    faulthandler.dump_traceback_later(PATIENCE, exit=True)
    limit = psutil.Process().memory_info().vms + room
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
    try:
        call()
    except LimitError:
        sys.exit(REFUSED)


def outcome(call, room):
    process = multiprocessing.get_context("fork").Process(target=attempt, args=(call, room))
    process.start()
    process.join()
    return OUTCOMES.get(process.exitcode, f"status {process.exitcode} with {room:,} bytes")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--limits", type=int, default=24)
    parser.add_argument("--most", type=float, default=400, help="the first room, in MB")
    parser.add_argument("--calls", default=",".join(CALLS))
    given = parser.parse_args()
    rooms = [round(room) for room in np.geomspace(given.most * 1e6, LEAST_ROOM, given.limits)]
    is_met = True
    for name in given.calls.split(","):
        call = call_of(name)
        outcomes = Counter(outcome(call, room) for room in rooms)
        print(f"{name}: {dict(outcomes)}", flush=True)
        is_met &= set(outcomes) <= set(OUTCOMES.values())
    print(f"every call returned or raised LimitError: {'met' if is_met else 'MISSED'}")
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
