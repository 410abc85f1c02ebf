"""The study, slowly and literally: filter all digraphs, score each DAG from its formula, take the best.

A count vector lists joint states with variable 0 changing fastest. A DAG is a tuple of parent masks.
"""

import itertools
import math
from collections import Counter
from functools import cache

from reference.scores import price


def is_acyclic(dag):
    placed = 0
    for _ in dag:
        for node, parents in enumerate(dag):
            if parents & ~placed == 0:
                placed |= 1 << node
    return placed == (1 << len(dag)) - 1


@cache
def all_dags(nodes):
    choices = [[mask for mask in range(1 << nodes) if not mask >> node & 1] for node in range(nodes)]
    return [dag for dag in itertools.product(*choices) if is_acyclic(dag)]


def joint_states(arities):
    return [state[::-1] for state in itertools.product(*(range(arity) for arity in reversed(arities)))]


def members(mask):
    return [node for node in range(32) if mask >> node & 1]


def configurations(arities, parents):
    return math.prod(arities[parent] for parent in members(parents))


def parameters(arities, dag):
    return sum(configurations(arities, parents) * (arities[v] - 1) for v, parents in enumerate(dag))


def family_counts(arities, counts, child, parents):
    """N_jk by (j, k), and N_j by j."""
    cells, given = Counter(), Counter()
    for state, count in zip(joint_states(arities), counts, strict=True):
        configuration = tuple(state[parent] for parent in members(parents))
        cells[configuration, state[child]] += int(count)
        given[configuration] += int(count)
    return +cells, +given


@cache
def regret(n, r):
    """By the linear recurrence of Kontkanen and Myllymaki (2007)."""
    two = sum(math.comb(n, k) * (k / n) ** k * (1 - k / n) ** (n - k) for k in range(n + 1))
    normalisers = [None, 1, two]
    for k in range(3, r + 1):
        normalisers.append(normalisers[k - 1] + n / (k - 2) * normalisers[k - 2])
    return math.log(normalisers[r])


def family_score(arities, counts, child, parents, score, ess=1):
    cells, given = family_counts(arities, counts, child, parents)
    q, r, rows = configurations(arities, parents), arities[child], given.total()
    if score in ("k2", "bayes", "bdeu"):
        a = ess / (q * r) if score == "bdeu" else 1
        return math.fsum(
            [math.lgamma(n + a) - math.lgamma(a) for n in cells.values()]
            + [math.lgamma(a * r) - math.lgamma(n + a * r) for n in given.values()]
        )
    likelihood = math.fsum(n * math.log(n / given[j]) for (j, _), n in cells.items())
    if score == "fnml":
        return likelihood - sum(regret(n, r) for n in given.values())
    if score == "qnml":
        return likelihood - regret(rows, q * r) + regret(rows, q)
    edges = parents.bit_count() * math.log(len(arities)) if score == "ebic" else 0
    return likelihood - q * (r - 1) * price(score, rows) - edges


def tied_dags(arities, counts, score, ess=1):
    family = cache(lambda child, parents: family_score(arities, counts, child, parents, score, ess))
    totals = {dag: sum(family(*entry) for entry in enumerate(dag)) for dag in all_dags(len(arities))}
    best = max(totals.values())
    return [dag for dag, total in totals.items() if total >= best - 1e-9]


def complexity_range(arities, counts, score, ess=1):
    """The best d under the rules "simplest" and "most-complex"."""
    sizes = [parameters(arities, dag) for dag in tied_dags(arities, counts, score, ess)]
    return min(sizes), max(sizes)


def divergence(arities, joint, counts, dag):
    """The KL divergence from `joint` to the DAG fitted with ess = 1, as a sum over joint states."""
    families = [family_counts(arities, counts, *entry) for entry in enumerate(dag)]
    total = 0
    for state, p in zip(joint_states(arities), joint, strict=True):
        fitted = 1
        for child, (cells, given) in enumerate(families):
            j = tuple(state[parent] for parent in members(dag[child]))
            q = configurations(arities, dag[child])
            fitted *= (cells[j, state[child]] + 1 / (q * arities[child])) / (given[j] + 1 / q)
        total += p * math.log(p / fitted) if p > 0 else 0
    return total


def count_vectors(states, samples):
    """In lexicographic order."""
    if states == 1:
        return [(samples,)]
    return [(n, *rest) for n in range(samples + 1) for rest in count_vectors(states - 1, samples - n)]
