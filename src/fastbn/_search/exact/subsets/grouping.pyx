"""Groups for pattern databases. The bound is tight when different groups gain little from each other."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, random_below
from fastbn._search.tuning cimport GROUPING_STARTS


@cython.final
cdef class Grouper:
    cdef int n
    cdef vector[double] affinity  # how much two variables can gain from each other
    cdef uint64_t random

    def __init__(self, sets):
        """A set's gain is shared among its parents."""
        cdef const double* scores = <const double*>address(sets.scores, 8)
        cdef const int64_t* first = <const int64_t*>address(sets.first, 8)
        cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
        cdef const int* members = <const int*>address(sets.members, 4)
        cdef int u, v, n = sets.variables
        cdef int64_t i, j
        cdef vector[double] shares
        cdef double share
        self.n = n
        with nogil:
            shares.resize(n * n)
            for v in range(n):
                for i in range(first[v], first[v + 1]):
                    share = (scores[i] - scores[first[v + 1] - 1]) / max(starts[i + 1] - starts[i], 1)
                    for j in range(starts[i], starts[i + 1]):
                        shares[v * n + members[j]] = max(shares[v * n + members[j]], share)
            for v in range(n):
                for u in range(n):
                    share = shares[v * n + u] + shares[u * n + v]
                    self.affinity.push_back(share * share)

    def partitions(self, int size, int count):
        """Each has groups of `size` and one of the rest, and cuts elsewhere than those before it."""
        cdef vector[double] weights = self.affinity
        cdef vector[int] labels, best
        cdef double cut, least
        cdef int u, v, start, n = self.n
        found = []
        for _ in range(count):
            with nogil:
                least = INFINITY
                for start in range(GROUPING_STARTS):
                    labels.clear()
                    for v in range(n):
                        labels.push_back(v // size)
                        u = random_below(&self.random, v + 1)
                        labels[u], labels[v] = labels[v], labels[u]
                    cut = improve(labels.data(), weights.data(), n, (n + size - 1) // size)
                    if start == 0 or cut < least:
                        least, best = cut, labels
                for v in range(n):
                    for u in range(n):
                        weights[v * n + u] *= 1 if best[u] == best[v] else 3
            groups = [[] for _ in range(0, n, size)]
            for v in range(n):
                groups[best[v]].append(v)
            found.append(tuple(map(tuple, groups)))
        return found


cdef double improve(int* labels, const double* weights, int n, int groups) except -1 nogil:
    """Swap pairs between groups while that lowers the weight of the cut, and return that weight."""
    cdef vector[double] pull  # of each variable towards each group
    cdef double gain, most, cut = 0
    cdef int u, v, a = 0, b = 0
    for _ in range(n):
        pull.assign(n * groups, 0)
        for v in range(n):
            for u in range(n):
                pull[v * groups + labels[u]] += weights[v * n + u]
        most = 0
        for v in range(n):
            for u in range(v):
                gain = pull[v * groups + labels[u]] - pull[v * groups + labels[v]] - 2 * weights[v * n + u]
                gain += pull[u * groups + labels[v]] - pull[u * groups + labels[u]]
                if gain > most and labels[u] != labels[v]:
                    most, a, b = gain, u, v
        if most == 0:
            break
        labels[a], labels[b] = labels[b], labels[a]
    for v in range(n):
        for u in range(v):
            cut += weights[v * n + u] if labels[u] != labels[v] else 0
    return cut
