"""All marginals against pyAgrum's LazyPropagation, and what sensitivity and row likelihoods cost beside them.

    python bench/marginals.py [--networks alarm,pigs] [--cases 5] [--rows 100000]

Both tools have one thread, and answer the same seeded cases of five findings. pyAgrum is timed with a new
engine and with a reused one, and its faster way counts. Each figure is a median over the cases.
"""

import argparse
import statistics

from inference import NETWORKS, bn, cap_memory, np, questions, timed


def pyagrum_askers(path, network):
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    theirs, states = pyagrum.loadBN(str(path)), network.states
    reused = pyagrum.LazyPropagation(theirs)

    def ask(inference, evidence):
        inference.setEvidence({node: states[node].index(label) for node, label in evidence.items()})
        inference.makeInference()
        return [inference.posterior(node).toarray().copy() for node in states]

    return [lambda seen: ask(reused, seen), lambda seen: ask(pyagrum.LazyPropagation(theirs), seen)]


def median_of(ask, cases):
    """The median seconds, and the answers. The first call is a warm-up."""
    seconds, answers = zip(*[timed(ask, case) for case in [cases[0], *cases]][1:], strict=True)
    return statistics.median(seconds), answers


def bench_marginals(name, count):
    path = NETWORKS / f"{name}.bif"
    network = bn.load(path)
    cases, states = list(questions(network, count)), network.states
    findings = [seen for _, seen in cases]
    ours, answers = median_of(lambda seen: network.marginals(evidence=seen), findings)
    slopes, _ = median_of(
        lambda case: network.sensitivity(case[0], states[case[0]][0], evidence=case[1]), cases
    )
    seconds, results = zip(*(median_of(ask, findings) for ask in pyagrum_askers(path, network)), strict=True)
    gap = max(
        np.abs(np.array(list(own.values())) - other).max()
        for answer, result in zip(answers, results[0], strict=True)
        for own, other in zip(answer.values(), result, strict=True)
    )
    print(
        f"{name}: marginals {ours * 1e3:.2f} ms; pyAgrum {min(seconds) / ours:.1f}x ours (target 3x), "
        f"apart by at most {gap:.0e}; sensitivity {slopes / ours:.2f}x marginals (target at most 5x)"
    )


def bench_rows(rows):
    network = bn.load(NETWORKS / "alarm.bif")
    frames = [network.sample(rows, seed=0).to_pandas()] * 5
    total, each = (median_of(ask, frames)[0] for ask in (network.log_likelihood, network.row_log_likelihoods))
    print(f"{rows:,} rows of alarm: row_log_likelihoods {each / total:.2f}x log_likelihood (target about 1x)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--networks", default="alarm,hailfinder,andes,pigs,munin")
    parser.add_argument("--cases", type=int, default=5)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    cap_memory()
    for network_name in options.networks.split(","):
        bench_marginals(network_name, options.cases)
    bench_rows(options.rows)
