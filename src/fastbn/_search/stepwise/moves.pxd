from libc.stdint cimport uint8_t, uint64_t
from libcpp.vector cimport vector

from fastbn._search.stepwise.families cimport Stepper


cdef cppclass Network:
    vector[int] order, position, family
    double total


cdef struct Change:
    int distance  # from which on it holds
    int child, family


cdef class Mover:
    cdef Stepper stepper
    cdef int n
    cdef uint64_t random
    cdef double tolerance
    cdef double reach  # the loss at which a sweep ends
    cdef Network now
    cdef vector[int] queue, tucked
    cdef vector[uint8_t] is_queued, is_tucked, is_below
    cdef vector[Change] changes[2]

    cdef void _add_up(self) noexcept nogil
    cdef int _wake(self, int v) except -1 nogil
    cdef int _choose(self, int child, int family, bint wake) except -1 nogil
    cdef int _exchange(self, int v) except -1 nogil
    cdef int _best_addition(self, int v, const int* stages, double* gain) noexcept nogil
    cdef bint _add(self, int v, int move, bint wake) except -1 nogil
    cdef int _reinsert(self, int v) except -1 nogil
    cdef int _move(self, int v, int target) except -1 nogil
    cdef int _sweep(self, int v, int end, double reach, double* most, int* ties, int* target) except -1 nogil
    cdef void _offer(
        self, double gain, int last, int count, int step, double* most, int* ties, int* target
    ) noexcept nogil
    cdef bint _is_required(self, int family, int parent) noexcept nogil
    cdef int _place(self, int v, int target, bint wake) except -1 nogil
    cdef int _tuck(self, int v, int u) except -1 nogil
