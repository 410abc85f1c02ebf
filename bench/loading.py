"""Loading a BIF file into a network that is ready to query, against pgmpy and pyAgrum, on one thread.

Usage: python bench/loading.py [NETWORK]
"""

import importlib.util
import statistics
import sys
import timeit
from pathlib import Path

import fastbn as bn

NETWORKS = Path(__file__).resolve().parents[2] / "shared/data/networks"


def main(name: str = "munin") -> None:
    path = NETWORKS / f"{name}.bif"
    if not path.exists():
        print(f"{name}: skipped, for want of the data")
        return

    def seconds(load) -> float:
        return statistics.median(timeit.repeat(lambda: load(str(path)), "gc.enable()", number=1, repeat=3))

    ours = seconds(bn.load)
    print(f"{path.name}: fastbn {ours:.3f} s")
    if importlib.util.find_spec("pgmpy"):
        from pgmpy.readwrite import BIFReader

        peer = seconds(lambda file: BIFReader(file).get_model())
        print(f"{path.name}: pgmpy {peer:.3f} s: {peer / ours:.1f}x (target on munin: 20x)")
    if importlib.util.find_spec("pyagrum"):
        import pyagrum

        peer = seconds(pyagrum.loadBN)
        print(f"{path.name}: pyAgrum {peer:.3f} s: {peer / ours:.1f}x (no target)")


if __name__ == "__main__":
    main(*sys.argv[1:])
