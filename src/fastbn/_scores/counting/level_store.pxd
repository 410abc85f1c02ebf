from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from fastbn._runtime.set_index cimport SetIndex
from fastbn._scores.parent_sets.scored_sets cimport ScoredSets


cdef struct Range:
    int start, end


cdef union Word:
    Range range
    uint64_t rows
    int64_t sum
    double value


cdef struct Block:  # the sets that are one base and a later variable x, from `start` to before `end`
    int start, end
    uint64_t rows  # the positions in those sets whose variable, as the child, is live for some x
    const Word* sums  # the scorer's columns for each x; UNCOUNTED first, if they are not known
    const Word* limits  # for each x: the penalty from which no child can have the set, or a superset
    const Word* bests  # for each of `rows` and each x: the best score of a subset, or infinity if it is dead


cdef class Part:
    cdef vector[Word] words
    cdef vector[int] bases, children
    cdef vector[size_t] offsets
    cdef ScoredSets found
    cdef readonly object open_bounds
    cdef readonly double families, block_bytes
    cdef readonly bint is_whole


cdef class Level:
    cdef readonly int size
    cdef readonly tuple required
    cdef readonly double bytes
    cdef int columns
    cdef list _parts
    cdef SetIndex bases
    cdef vector[const Word*] _blocks

    cdef Block block(self, int number) noexcept nogil
    cdef int find_next(self, const int* base, int* place) noexcept nogil
