"""Real SIGINTs at random moments of learn, compare_scores, edge_confidence and EM. None may hang or be lost.

    python bench/interrupts.py [--signals 3000] [--seed 0]
    python bench/interrupts.py --long --signals 12

Each call has a process that repeats it until it is interrupted, and then starts again. So a signal that is
ignored, like one that hangs, gets no answer. The moments are spread evenly over the time that the call takes.
"""

import argparse
import faulthandler
import random
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

CALLS = ("learn", "compare_scores", "edge_confidence", "em")
LONG_CALLS = ("proof of 27 numbers", "query of 2,000 steps", "EM on 2,000 numbers")  # in their first 15 s
LINEAR = {"continuous": True, "model": "linear"}
PATIENCE = 20  # seconds, after which a signal counts as unanswered


def serve(name):
    import numpy as np

    import fastbn as bn

    rng = np.random.default_rng(0)
    codes = np.cumsum(rng.random((18, 150)) < 0.25, axis=0) % 3
    table = {f"v{v}": column for v, column in enumerate(codes)}
    narrow = dict(list(table.items())[:8])
    gappy = {
        name: np.where(rng.random(150) < 0.15, "", narrow[name].astype(str)) for name in list(narrow)[:5]
    }
    numbers = np.cumsum(rng.normal(size=(300, 2000)), axis=1)
    blanked = np.where(rng.random(numbers.shape) < 0.2, np.nan, numbers)
    if name == "query of 2,000 steps":
        series = np.cumsum(numbers[:, :6], axis=0)
        steps = bn.learn(series, **LINEAR, lags=2).network.unroll(2000)
    call = {
        "learn": lambda: bn.learn(table, threads=2),
        "compare_scores": lambda: bn.compare_scores(narrow, folds=3, threads=2),
        "edge_confidence": lambda: bn.edge_confidence(table, replicates=4, threads=2),
        "em": lambda: bn.learn(gappy, missing="em", threads=2),
        "proof of 27 numbers": lambda: bn.learn(numbers[:, :27], **LINEAR, method="exact"),
        "query of 2,000 steps": lambda: steps.marginals(),
        "EM on 2,000 numbers": lambda: bn.learn(blanked, **LINEAR, missing="em"),
    }[name]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background inherits "ignore"
    faulthandler.enable()
    if name in LONG_CALLS:
        print(15, flush=True)
    else:
        call()
        started = time.perf_counter()
        call()
        print(time.perf_counter() - started, flush=True)
    while sys.stdin.readline():
        try:
            print("running", flush=True)
            while True:
                call()
        except KeyboardInterrupt:
            print("answered", flush=True)


def interrupt(name, signals, seed):
    """The seconds that each answer took. They end at the first signal that gets none."""
    rng, waits = random.Random(f"{seed} {name}"), []
    command = [sys.executable, __file__, "--serve", name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        try:
            seconds = float(child.stdout.readline())
            for _ in range(signals):
                child.stdin.write(b"\n")
                child.stdout.readline()
                time.sleep(rng.uniform(0, seconds))
                sent = time.perf_counter()
                child.send_signal(signal.SIGINT)
                if not select.select([child.stdout], [], [], PATIENCE)[0]:
                    child.send_signal(signal.SIGABRT)  # prints where each thread is
                if child.stdout.readline() != b"answered\n":
                    break
                waits.append(time.perf_counter() - sent)
        finally:
            child.kill()
    return waits


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--signals", type=int, default=3000)
    parser.add_argument("--long", action="store_true", help="the calls that hold much memory")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--serve", choices=CALLS + LONG_CALLS, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.serve:
        return serve(given.serve)
    calls = LONG_CALLS if given.long else CALLS
    each = given.signals // len(calls)
    with ThreadPoolExecutor(1 if given.long else 2) as pool:
        waits = list(pool.map(lambda name: interrupt(name, each, given.seed), calls))
    for name, own in zip(calls, waits, strict=True):
        print(f"{name}: {len(own)} of {each} answered; the slowest in {max(own, default=0):.3f} s")
    is_met = all(len(own) == each for own in waits)
    print(f"no hang, and none ignored: {'met' if is_met else 'MISSED'}")
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
