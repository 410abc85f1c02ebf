from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from fastbn._runtime.set_index cimport SetIndex


cdef class SetSums:
    cdef int _words, _columns
    cdef SetIndex _bases
    cdef vector[uint64_t] _wanted
    cdef vector[Py_ssize_t] _offsets
    cdef vector[int64_t] _sums

    cdef int request(self, const int* members, int size) except -1 nogil
    cdef const int64_t* find(self, const int* members, int size) noexcept nogil
