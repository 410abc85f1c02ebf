cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from fastbn._runtime.set_index cimport SetIndex
from fastbn._scores.family_scorer cimport FamilyScorer


cdef struct Move:  # to a family with one parent more, or one fewer
    float gain
    int parent
    int target  # -1 until it is first taken


cdef struct Family:
    double score
    int first, size, additions  # its moves: one for each parent, and then the additions that gain


@cython.final
cdef class Stepper:
    cdef int n, words, max_parents
    cdef object _optional, _flag
    cdef const uint8_t* optional
    cdef const int32_t* flag
    cdef FamilyScorer scorer
    cdef SetIndex keys
    cdef vector[Family] families
    cdef vector[Move] moves
    cdef vector[uint64_t] marks
    cdef vector[int] _key
    cdef vector[double] _gains
    cdef double steps

    cdef int find(self, int child, const int* parents, int size) except -1 nogil
    cdef int follow(self, int family, int move) except -1 nogil
    cdef int without(self, int family, int parent) except -1 nogil
    cdef int fit(self, int family, const int* position, int limit) except -1 nogil
    cdef size_t bytes(self) noexcept nogil
    cdef int clear(self) except -1 nogil

    cdef inline double score(self, int family) noexcept nogil:
        return self.families[family].score


cdef inline bint is_marked(Stepper stepper, int family, int v) noexcept nogil:
    """Whether v is a parent in the family, or would gain as one."""
    return stepper.marks[<size_t>family * stepper.words + (v >> 6)] >> (v & 63) & 1
