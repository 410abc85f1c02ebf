"""Parent sets from the sums of every subset of the variables, for scores that bounds prune poorly.

Constant variables come first and are left out: bit i of a mask is variable `constants + i`.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, flag_of
from fastbn._scores.parent_sets.scored_sets cimport ScoredSets, as_arrays, keep
from fastbn._scores.counting.partition cimport Partition
from fastbn._runtime.platform cimport lowest_bit, popcount, stopped
from fastbn._scores.counting.scorer cimport Scorer


@cython.final
cdef class Lattice:
    """One thread's view of `sums`, an int64 array of 2 ** n sets by the scorer's columns.

    They are of the records in which the variable `seen` is not blank, and serve it alone; or with -1, of all.
    """

    cdef Scorer scorer
    cdef object _sums, _flag
    cdef int64_t* sums
    cdef const int32_t* flag
    cdef int constants, n, seen, blank
    cdef const int* arity
    cdef vector[Partition] partitions
    cdef vector[vector[int64_t]] tables

    def __init__(self, Scorer scorer, int constants, sums, flag, int seen=-1):
        self.scorer, self._sums, self._flag = scorer, sums, flag
        self.sums, self.flag = <int64_t*>address(sums, 8), flag_of(flag)
        self.constants, self.n = constants, scorer.records.variables - constants
        self.arity = scorer.records.arity.data() + constants
        self.seen, self.blank = max(seen, 0), -1 if seen < 0 else scorer.blank[seen]
        self.partitions.resize(self.n + 1)
        self.tables.resize(self.n + 1)

    def sum_by_partitions(self, int free, uint64_t mask):
        """Fill the sets that agree with `mask` in all but the lowest `free` bits."""
        cdef vector[int] members = [self.constants + i for i in range(free, self.n) if mask >> i & 1]
        with nogil:
            self.scorer.splitter.divide_seen(
                members.data(), members.size(), self.seen, self.blank, &self.partitions[0], True
            )
            self._refine(0, free, mask)

    cdef inline double _scored_cells(self, double cells, uint64_t mask) noexcept nogil:
        """Less those of the blank state."""
        if self.blank < 0 or not mask >> (self.seen - self.constants) & 1:
            return cells
        return cells / (self.scorer.states[self.seen] + 1) * self.scorer.states[self.seen]

    cdef int _refine(self, int depth, int free, uint64_t mask) except -1 nogil:
        cdef int i, columns = self.scorer.columns
        cdef double cells = self.partitions[depth].cells
        self.partitions[depth].cells = self._scored_cells(cells, mask)
        for i in range(columns):
            self.sums[mask * columns + i] = self.scorer.total_of(i, &self.partitions[depth])
        self.partitions[depth].cells = cells
        for i in range(free):
            if stopped(self.flag):
                break
            self.scorer.splitter.refine(
                &self.partitions[depth], self.constants + i, &self.partitions[depth + 1], i > 0
            )
            self._refine(depth + 1, i, mask | 1ULL << i)
        return 0

    def sum_by_margins(self, int fixed, uint64_t mask):
        """Fill the sets that agree with `mask` in the lowest `fixed` bits, from their joint table."""
        cdef Py_ssize_t record, cell, cells = 1, inner = 1
        cdef int i
        cdef vector[int] members = [i for i in reversed(range(self.n)) if i >= fixed or mask >> i & 1]
        with nogil:
            for i in members:
                cells *= self.arity[i]
                inner *= self.arity[i] if i < fixed else 1
            self.tables[0].assign(cells, 0)
            for record in range(self.scorer.records.size):
                cell = 0
                for i in members:
                    cell = cell * self.arity[i] + self.scorer.records.column[self.constants + i][record]
                if self.scorer.records.column[self.seen][record] != self.blank:
                    self.tables[0][cell] += self.scorer.records.weight[record]
            self._sum_out(0, fixed, inner, cells, mask | (1ULL << self.n) - (1ULL << fixed))

    cdef int _sum_out(
        self, int depth, int first, Py_ssize_t inner, Py_ssize_t cells, uint64_t mask
    ) except -1 nogil:
        """Record this table, then drop each variable from `first` on. Lower variables vary fastest."""
        cdef int i, state, arity, columns = self.scorer.columns
        cdef Py_ssize_t outer, cell
        cdef const int64_t* source
        cdef int64_t* margin
        for i in range(columns):
            self.sums[mask * columns + i] = self.scorer.total(
                i, self._scored_cells(cells, mask), self.tables[depth].data(), cells
            )
        for i in range(first, self.n):
            if stopped(self.flag):
                break
            arity = self.arity[i]
            if <Py_ssize_t>self.tables[depth + 1].size() < cells // arity:
                self.tables[depth + 1].resize(cells // arity)
            for outer in range(cells // (arity * inner)):
                source = self.tables[depth].data() + outer * arity * inner
                margin = self.tables[depth + 1].data() + outer * inner
                for cell in range(inner):
                    margin[cell] = source[cell] + source[inner + cell]
                for state in range(2, arity):
                    for cell in range(inner):
                        margin[cell] += source[state * inner + cell]
            self._sum_out(depth + 1, i + 1, inner, cells // arity, mask & ~(1ULL << i))
            inner *= arity
        return 0

    def parent_sets(self, int child, required, optional, int most_optional, size_t most_sets):
        """The child's parent sets that beat all their subsets, once every sum is filled.

        The list is cut off when it passes `most_sets`.
        """
        cdef vector[int] parents = [v for v in required if v < self.constants]
        cdef int v, fixed = parents.size(), columns = self.scorer.columns
        cdef int column = self.scorer.configuration_column[child]
        cdef uint64_t base = 0, choices = 0, own = 0, chosen = 0, rest, index
        for v in required:
            base |= 1ULL << (v - self.constants) if v >= self.constants else 0
        for v in optional:
            choices |= 1ULL << (v - self.constants)
        if child >= self.constants:
            own = 1ULL << (child - self.constants)
        cdef vector[double] best
        cdef ScoredSets found
        cdef double q, score, rival
        with nogil:
            best.resize(1ULL << popcount(choices))
            for index in range(best.size()):
                if found.scores.size() > most_sets or (index % 4096 == 0 and stopped(self.flag)):
                    break
                if popcount(index) <= most_optional:
                    rival, rest = -INFINITY, index
                    while rest:
                        rival = max(rival, best[index ^ (rest & -rest)])
                        rest &= rest - 1
                    q, rest = 1, base | chosen
                    while rest:
                        q *= self.arity[lowest_bit(rest)]
                        rest &= rest - 1
                    rest = base | chosen
                    score = self.scorer.combine(
                        child, fixed + popcount(rest), q, self.sums[(rest | own) * columns],
                        self.sums[rest * columns + column],
                    )
                    best[index] = rival
                    if score > rival + self.scorer.tolerance:
                        best[index] = score
                        parents.resize(fixed)
                        while rest:
                            parents.push_back(self.constants + lowest_bit(rest))
                            rest &= rest - 1
                        keep(&found, score, parents.data(), parents.size())
                chosen = (chosen - choices) & choices
        return as_arrays(&found)
