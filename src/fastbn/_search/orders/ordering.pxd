from libc.stdint cimport int32_t, uint8_t, uint64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._search.orders.pool cimport Pool, Watcher


cdef class Ordering:
    cdef Pool pool
    cdef int n
    cdef vector[int] order, position
    cdef vector[int] chosen  # each child's best entry among those that the order allows
    cdef vector[uint64_t] late  # in the pool's masks: each child's leading parents that come after it
    cdef readonly double total
    cdef readonly double steps  # the measure of work: an entry's mask is one step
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
    cdef int reinsert(self, int v, double temperature) except -1 nogil
    cdef uint64_t _from(self, int child, int position) noexcept nogil
    cdef int _last(self, int entry, int spared) noexcept nogil
    cdef int _first_allowed(self, int child, int entry) noexcept nogil
    cdef int _first_without(self, Watcher watcher, int parent) noexcept nogil
    cdef int _first_with(self, Watcher watcher, int parent) noexcept nogil
    cdef int _choose(self, int child, int entry, bint wake) except -1 nogil
