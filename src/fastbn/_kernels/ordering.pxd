from libc.stdint cimport int32_t, uint8_t, uint64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._kernels.pool cimport Pool


cdef class Ordering:
    cdef Pool pool
    cdef int n
    cdef vector[int] order, position
    cdef vector[int] chosen  # each child's best entry among those that the order allows
    cdef readonly double total
    cdef readonly double steps  # entries looked at: the measure of work
    cdef uint64_t random
    cdef vector[int] _queue, _moved
    cdef vector[uint8_t] _is_queued, _marks
    cdef vector[pair[int, double]] _events

    cdef int assign(self, Ordering other) except -1 nogil
    cdef int fit_all(self) except -1 nogil
    cdef int descend(self, const int32_t* flag) except -1 nogil
    cdef int enqueue(self, int v) except -1 nogil
    cdef int force(self, int child, int entry, bint spare_children) except -1 nogil
    cdef int move(self, int v, int target, bint wake) except -1 nogil
    cdef int reinsert(self, int v) except -1 nogil
    cdef int _first_allowed(self, int child, int entry, int without) noexcept nogil
    cdef int _choose(self, int child, int entry, bint wake) except -1 nogil
