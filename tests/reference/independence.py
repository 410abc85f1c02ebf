"""Slow twins of the tests and the searches: by definition, and by enumeration."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np

import fastbn as bn
from fastbn._graph.separation import are_separated, reached
from fastbn._independence.tester import Tester
from fastbn._independence.tests import Tests


def g_squared(table, a, b, given=()):
    rows = list(zip(table[a], table[b], *(table[name] for name in given), strict=True))
    cells, strata = Counter(rows), Counter(row[2:] for row in rows)
    of_a, of_b = Counter((row[0], *row[2:]) for row in rows), Counter(row[1:] for row in rows)
    return 2 * sum(
        count * np.log(count * strata[row[2:]] / (of_a[row[0], *row[2:]] * of_b[row[1:]]))
        for row, count in cells.items()
    )


def permuted_g_squared(a, b):
    """Under every arrangement of `b`."""
    return [g_squared({"a": a, "b": own}, "a", "b") for own in set(permutations(b))]


def fisher_z(table, a, b, given=()):
    design = np.column_stack([np.ones(len(table[a])), *(table[name] for name in given)])
    basis = np.linalg.qr(design)[0]
    first, second = (table[name] - basis @ (basis.T @ table[name]) for name in (a, b))
    return np.arctanh(np.corrcoef(first, second)[0, 1]) * np.sqrt(len(design) - len(given) - 3)


class _Oracle(Tester):
    def __init__(self, dag, names):
        self.parents, self.names = {node: dag.parents(node) for node in dag.nodes}, names

    def p_value(self, x, y, given):
        names = self.names
        return float(are_separated(self.parents, [names[x]], [names[y]], {names[v] for v in given}))


def oracle(dag, shown):
    """d-separation in place of tests."""
    return Tests(tuple(shown), lambda: _Oracle(dag, shown), 1, 1e9)


def random_dag(random, nodes, chance):
    names = [f"v{v}" for v in random.permutation(nodes)]
    return bn.DAG([edge for edge in combinations(names, 2) if random.random() < chance], sorted(names))


def with_hidden_causes(random, dag, count):
    """Each joins two nodes that have no edge."""
    free = [(a, b) for a, b in combinations(dag.nodes, 2) if a not in dag.parents(b) + dag.children(b)]
    chosen = random.permutation(len(free))[:count]
    return bn.DAG([*dag.edges, *((f"h{k}", end) for k in chosen for end in free[k])], dag.nodes)


def true_pag(dag, shown, most_edges=9):
    """{(a, b): the mark at b}, from every ancestral graph that has the same separations among the `shown`.

    None past `most_edges`, where they are too many.
    """
    parents = {node: dag.parents(node) for node in dag.nodes}
    questions = {
        (a, b): [
            set(own) for size in range(len(shown) - 1) for own in combinations(set(shown) - {a, b}, size)
        ]
        for a, b in combinations(shown, 2)
    }
    answers = {
        (a, b): [are_separated(parents, [a], [b], given) for given in sets]
        for (a, b), sets in questions.items()
    }
    edges = [edge for edge, own in answers.items() if not any(own)]
    if len(edges) > most_edges:
        return None
    adjacent = {*edges, *(edge[::-1] for edge in edges)}

    def fits_so_far(marks):
        """Where two edges meet and their far ends have none, a separator says whether they collide."""
        return all(
            (marks[a, c] == marks[b, c] == ">") == (c not in questions[a, b][own.index(True)])
            for (a, b), own in answers.items()
            if (a, b) not in adjacent
            for c in shown
            if (a, c) in marks and (b, c) in marks
        )

    def is_equivalent(marks):
        own = {b: [a for a in shown if marks.get((b, a)) == "-"] for b in shown}
        if any(mark == ">" and b in reached(own, [a]) for (a, b), mark in marks.items()):
            return False
        for a, b in edges:
            if marks[a, b] == marks[b, a]:
                own |= {a: [*own[a], (a, b)], b: [*own[b], (a, b)], (a, b): []}
        return all(
            are_separated(own, [a], [b], given) == answer
            for (a, b), sets in questions.items()
            if (a, b) not in adjacent
            for given, answer in zip(sets, answers[a, b], strict=True)
        )

    graphs = [{}]
    for a, b in edges:
        grown = (
            marks | {(a, b): at_b, (b, a): at_a} for marks in graphs for at_a, at_b in ("->", ">-", ">>")
        )
        graphs = list(filter(fits_so_far, grown))
    shared = {end: set() for end in adjacent}
    for marks in graphs:
        if any(mark not in shared[end] for end, mark in marks.items()) and is_equivalent(marks):
            for end, mark in marks.items():
                shared[end].add(mark)
    return {end: "o" if len(own) > 1 else own.pop() for end, own in shared.items()}
